/* Values to a c_glib protocol, by walking descriptors. */
#include "runtime/bridge/rw-bridge.h"
#include "runtime/wire/rw-field-order.h"
#include "runtime/wire/rw-union.h"

typedef struct
{
  ThriftProtocol *protocol;
  RwFieldOrder order;
  RwFault fault;
} Writer;

/* Calls thrift_protocol_write_<what>(), and says whether it worked. */
#define PUT(self, what, ...)                                                              \
  rw_bridge_check_call (                                                                  \
      thrift_protocol_write_##what ((self)->protocol, __VA_ARGS__, &(self)->fault.cause), \
      &(self)->fault)
#define PUT_MARK(self, what)                                                                   \
  rw_bridge_check_call (thrift_protocol_write_##what ((self)->protocol, &(self)->fault.cause), \
                        &(self)->fault)

static gboolean write_value (Writer *self, const RwDescriptor *type, gconstpointer value);

static gboolean
write_list (Writer *self, const RwDescriptor *type, const RwAnyList *list)
{
  const RwDescriptor *element = type->element;
  ThriftType code = rw_kind_to_thrift_type (element->kind);
  gboolean is_set = type->kind == RW_KIND_SET;
  if (!(is_set ? PUT (self, set_begin, code, list->length)
               : PUT (self, list_begin, code, list->length)))
    return FALSE;

  for (gsize i = 0; i < list->length; i++)
    if (!write_value (self, element, list->items + i * element->size))
      return rw_fault_in (&self->fault, "[%zu]", i);
  return is_set ? PUT_MARK (self, set_end) : PUT_MARK (self, list_end);
}

static gboolean
write_map (Writer *self, const RwDescriptor *type, const RwAnyMap *map)
{
  const RwDescriptor *key = type->key, *element = type->element;
  if (!PUT (self, map_begin, rw_kind_to_thrift_type (key->kind),
            rw_kind_to_thrift_type (element->kind), map->length))
    return FALSE;

  for (gsize i = 0; i < map->length; i++)
    {
      if (!write_value (self, key, map->keys + i * key->size))
        return rw_fault_in (&self->fault, "[%zu].key", i);
      if (!write_value (self, element, map->values + i * element->size))
        {
          rw_fault_add_entry (&self->fault, type, map, i);
          return FALSE;
        }
    }
  return PUT_MARK (self, map_end);
}

static gboolean
write_field (Writer *self, const RwField *field, gconstpointer value)
{
  return PUT (self, field_begin, field->name, rw_kind_to_thrift_type (field->type->kind), field->id)
         && write_value (self, field->type, value) && PUT_MARK (self, field_end);
}

static gboolean
write_struct (Writer *self, const RwDescriptor *type, const guint8 *owner)
{
  if (!PUT (self, struct_begin, type->name))
    return FALSE;

  const RwField *fields = rw_field_order_get (&self->order, type);
  for (guint32 i = 0; i < type->n_fields; i++)
    {
      gconstpointer value = rw_field_get (&fields[i], owner);
      if (value != NULL && !rw_field_is_left_out (&fields[i], value)
          && !write_field (self, &fields[i], value))
        return rw_fault_in (&self->fault, ".%s", fields[i].name);
    }
  return PUT_MARK (self, field_stop) && PUT_MARK (self, struct_end);
}

static gboolean
write_value (Writer *self, const RwDescriptor *type, gconstpointer value)
{
  const RwString *string = value;
  const RwBinary *binary = value;
  switch (type->kind)
    {
    case RW_KIND_BOOL:
      return PUT (self, bool, *(const bool *) value);
    case RW_KIND_I8:
      return PUT (self, byte, *(const gint8 *) value);
    case RW_KIND_I16:
      return PUT (self, i16, *(const gint16 *) value);
    case RW_KIND_I32:
    case RW_KIND_ENUM:
      return PUT (self, i32, *(const gint32 *) value);
    case RW_KIND_I64:
      return PUT (self, i64, *(const gint64 *) value);
    case RW_KIND_DOUBLE:
      return PUT (self, double, *(const double *) value);
    case RW_KIND_STRING:
      return PUT (self, binary, (gpointer) string->data, string->length);
    case RW_KIND_BINARY:
      return PUT (self, binary, (gpointer) binary->data, binary->length);
    case RW_KIND_LIST:
    case RW_KIND_SET:
      return write_list (self, type, value);
    case RW_KIND_MAP:
      return write_map (self, type, value);
    default:
      return write_struct (self, type, value);
    }
}

/* A stream cannot take back half a value, so every check comes first. The encoder holds them all,
 * and is far quicker than the calls to the protocol that follow. */
static gboolean
check_value (const RwDescriptor *type, gconstpointer value, GError **error)
{
  gsize size;
  return rw_encoded_size (type, value, RW_PROTOCOL_COMPACT, NULL, &size, error);
}

gboolean
rw_thrift_write (const RwDescriptor *type, gconstpointer value, ThriftProtocol *protocol,
                 GError **error)
{
  g_return_val_if_fail (type != NULL && value != NULL, FALSE);
  g_return_val_if_fail (THRIFT_IS_PROTOCOL (protocol), FALSE);
  if (!rw_bridge_check_type (type, error) || !check_value (type, value, error))
    return FALSE;

  Writer writer = { .protocol = protocol };
  guint n_open = rw_bridge_count_open_structs (protocol);
  gboolean done = write_value (&writer, type, value);
  rw_field_order_clear (&writer.order);
  if (done)
    return TRUE;
  rw_bridge_drop_open_structs (protocol, n_open);
  rw_fault_propagate (&writer.fault, error);
  return FALSE;
}
