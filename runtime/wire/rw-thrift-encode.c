/* Values to Thrift bytes, by walking descriptors.
 *
 * Each function takes the cursor and gives the one after what it wrote, or NULL after a fault.
 * Whoever writes a field or an element first reserves HEADROOM, so headers and scalars need no
 * check of their own. */
#include "runtime/wire/rw-field-order.h"
#include "runtime/wire/rw-protocols.h"
#include "runtime/wire/rw-thrift-numbers.h"
#include "runtime/wire/rw-utf8.h"

#define HEADROOM 32 /* a field's header, and any scalar or container header */

typedef struct
{
  RwOutput output;
  RwFieldOrder order;
} Writer;

/* The recursive functions, which exist once for each protocol. */
typedef guint8 *WriteNested (Writer *self, guint8 *cursor, const RwDescriptor *type,
                             gconstpointer value);
static WriteNested write_binary_list, write_binary_map, write_binary_struct;
static WriteNested write_compact_list, write_compact_map, write_compact_struct;

RW_INLINE guint8 *
put_number (gboolean compact, guint8 *cursor, RwKind kind, gsize size, gconstpointer value)
{
  if (rw_kind_is_varint (compact, kind))
    return rw_put_varint (cursor, rw_zigzag (rw_integer_load (kind, value)));
  rw_copy_number (compact, cursor, value, size);
  return cursor + size;
}

RW_INLINE guint8 *
put_length (gboolean compact, guint8 *cursor, guint32 length)
{
  return compact ? rw_put_varint (cursor, length)
                 : put_number (FALSE, cursor, RW_KIND_I32, 4, &length);
}

RW_INLINE guint8
bool_byte (gboolean compact, const bool *value)
{
  return *value ? 1 : compact ? RW_COMPACT_FALSE : 0;
}

RW_INLINE gboolean
check_length (Writer *self, gconstpointer data, gsize length)
{
  return rw_check_length (data, length, &self->output.fault);
}

/* Writes the length of a string or binary, and reserves room for its bytes. */
RW_INLINE guint8 *
start_bytes (Writer *self, gboolean compact, guint8 *cursor, gconstpointer data, gsize length)
{
  if (!check_length (self, data, length))
    return NULL;
  return rw_output_reserve (&self->output, put_length (compact, cursor, length), length);
}

RW_INLINE guint8 *
write_string (Writer *self, gboolean compact, guint8 *cursor, RwString string)
{
  cursor = start_bytes (self, compact, cursor, string.data, string.length);
  if (cursor == NULL)
    return NULL;
  if (!rw_utf8_copy (cursor, (const guint8 *) string.data, string.length))
    return rw_fault_null (&self->output.fault, RW_ERROR_INVALID, RW_INVALID_UTF8);
  return cursor + string.length;
}

static guint8 *
leave_gap (Writer *self, gboolean compact, guint8 *cursor, RwBinary bytes)
{
  if (!check_length (self, bytes.data, bytes.length))
    return NULL;
  cursor = put_length (compact, cursor, bytes.length);
  RwGap gap = { cursor - self->output.start, bytes };
  g_array_append_val (self->output.gaps, gap);
  return cursor;
}

static guint8 *
write_bytes (Writer *self, gboolean compact, guint8 *cursor, RwBinary bytes)
{
  if (bytes.length >= RW_SMALLEST_GAP && self->output.gaps != NULL)
    return leave_gap (self, compact, cursor, bytes);

  cursor = start_bytes (self, compact, cursor, bytes.data, bytes.length);
  if (cursor == NULL || bytes.length == 0)
    return cursor;
  memcpy (cursor, bytes.data, bytes.length);
  return cursor + bytes.length;
}

RW_INLINE guint8 *
write_value (Writer *self, gboolean compact, guint8 *cursor, const RwDescriptor *type,
             gconstpointer value, RwKind kind)
{
  switch (kind)
    {
    case RW_KIND_BOOL:
      *cursor = bool_byte (compact, value);
      return cursor + 1;
    case RW_KIND_I8:
      return put_number (compact, cursor, RW_KIND_I8, 1, value);
    case RW_KIND_I16:
      return put_number (compact, cursor, RW_KIND_I16, 2, value);
    case RW_KIND_I32:
    case RW_KIND_ENUM:
      return put_number (compact, cursor, RW_KIND_I32, 4, value);
    case RW_KIND_I64:
      return put_number (compact, cursor, RW_KIND_I64, 8, value);
    case RW_KIND_DOUBLE:
      return put_number (compact, cursor, RW_KIND_DOUBLE, 8, value);
    case RW_KIND_STRING:
      return write_string (self, compact, cursor, *(const RwString *) value);
    case RW_KIND_BINARY:
      return write_bytes (self, compact, cursor, *(const RwBinary *) value);
    case RW_KIND_UUID:
      memcpy (cursor, value, sizeof (RwUuid));
      return cursor + sizeof (RwUuid);
    case RW_KIND_LIST:
    case RW_KIND_SET:
      return (compact ? write_compact_list : write_binary_list) (self, cursor, type, value);
    case RW_KIND_MAP:
      return (compact ? write_compact_map : write_binary_map) (self, cursor, type, value);
    default:
      return (compact ? write_compact_struct : write_binary_struct) (self, cursor, type, value);
    }
}

RW_INLINE guint8 *
write_element (Writer *self, gboolean compact, guint8 *cursor, const RwDescriptor *type,
               gconstpointer value, RwKind kind)
{
  cursor = rw_output_reserve (&self->output, cursor, HEADROOM);
  return cursor != NULL ? write_value (self, compact, cursor, type, value, kind) : NULL;
}

static guint8 *
write_numbers (Writer *self, gboolean compact, guint8 *cursor, const RwDescriptor *element,
               RwAnyList list)
{
  gsize size = element->size;
  if (!rw_kind_is_varint (compact, element->kind))
    {
      cursor = rw_output_reserve (&self->output, cursor, list.length * size);
      if (cursor == NULL || list.length == 0)
        return cursor;
      rw_copy_numbers (compact, cursor, list.items, list.length, size);
      return cursor + list.length * size;
    }

  /* Room for the worst case all at once would be several times what is used. */
  for (gsize done = 0; done < list.length; done += RW_VARINT_RUN)
    {
      gsize count = MIN (list.length - done, RW_VARINT_RUN);
      cursor = rw_output_reserve (&self->output, cursor, count * RW_VARINT_MAX_SIZE);
      if (cursor == NULL)
        return NULL;
      cursor = rw_put_varints (cursor, list.items + done * size, count, size);
    }
  return cursor;
}

RW_INLINE guint8 *
put_list_header (gboolean compact, guint8 *cursor, RwKind element_kind, gsize length)
{
  guint8 code = rw_wire_type (compact, element_kind).code;
  *cursor++ = compact ? MIN (length, RW_COMPACT_LONG_LIST) << 4 | code : code;
  return compact && length < RW_COMPACT_LONG_LIST ? cursor : put_length (compact, cursor, length);
}

RW_INLINE guint8 *
write_items (Writer *self, gboolean compact, guint8 *cursor, const RwDescriptor *element,
             RwAnyList list, RwKind kind)
{
  if (!check_length (self, list.items, list.length)
      || !rw_descend (&self->output.depth_left, &self->output.fault))
    return NULL;

  cursor = put_list_header (compact, cursor, kind, list.length);
  if (rw_kind_is_number (kind))
    cursor = write_numbers (self, compact, cursor, element, list);
  else
    for (gsize i = 0; i < list.length; i++, list.items += element->size)
      {
        cursor = write_element (self, compact, cursor, element, list.items, kind);
        if (G_UNLIKELY (cursor == NULL))
          return rw_fault_in_null (&self->output.fault, "[%zu]", i);
      }
  self->output.depth_left++;
  return cursor;
}

RW_INLINE guint8 *
write_list (Writer *self, gboolean compact, guint8 *cursor, const RwDescriptor *type,
            const RwAnyList *list)
{
  RW_RETURN_WITH_CONSTANT_KIND (type->element->kind, write_items, self, compact, cursor,
                                type->element, *list);
}

RW_INLINE guint8 *
put_map_header (gboolean compact, guint8 *cursor, const RwDescriptor *type, gsize length)
{
  guint8 key_code = rw_wire_type (compact, type->key->kind).code;
  guint8 element_code = rw_wire_type (compact, type->element->kind).code;
  if (!compact)
    {
      *cursor++ = key_code;
      *cursor++ = element_code;
    }
  cursor = put_length (compact, cursor, length);
  if (compact && length > 0)
    *cursor++ = key_code << 4 | element_code;
  return cursor;
}

RW_INLINE guint8 *
write_map (Writer *self, gboolean compact, guint8 *cursor, const RwDescriptor *type,
           const RwAnyMap *map)
{
  if (!check_length (self, map->keys, map->length) || !check_length (self, map->values, map->length)
      || !rw_descend (&self->output.depth_left, &self->output.fault))
    return NULL;

  const RwDescriptor *key = type->key, *element = type->element;
  cursor = put_map_header (compact, cursor, type, map->length);
  for (gsize i = 0; i < map->length; i++)
    {
      cursor = write_element (self, compact, cursor, key, map->keys + i * key->size, key->kind);
      if (G_UNLIKELY (cursor == NULL))
        return rw_fault_in_null (&self->output.fault, "[%zu].key", i);
      cursor = write_element (self, compact, cursor, element, map->values + i * element->size,
                              element->kind);
      if (G_UNLIKELY (cursor == NULL))
        {
          rw_fault_add_entry (&self->output.fault, type, map, i);
          return NULL;
        }
    }
  self->output.depth_left++;
  return cursor;
}

RW_COLD static guint8 *
put_long_compact_header (guint8 *cursor, guint8 code, gint16 id)
{
  *cursor = code;
  return rw_put_varint (cursor + 1, rw_zigzag (id));
}

RW_INLINE guint8 *
put_field_header (gboolean compact, guint8 *cursor, guint8 code, gint16 id, int last_id)
{
  if (!compact)
    {
      *cursor = code;
      return put_number (FALSE, cursor + 1, RW_KIND_I16, 2, &id);
    }

  int delta = id - last_id;
  if (delta <= 0 || delta > RW_COMPACT_MAX_DELTA)
    return rw_not_null (put_long_compact_header (cursor, code, id));
  *cursor = delta * 16 + code;
  return cursor + 1;
}

RW_INLINE guint8 *
write_field_of_kind (Writer *self, gboolean compact, guint8 *cursor, const RwField *field,
                     const guint8 *owner, int *last_id, RwKind kind)
{
  gconstpointer value = rw_field_get_of_kind (field, owner, kind);
  if (value == NULL)
    return rw_kind_has_fields (kind) && (field->flags & RW_FIELD_REQUIRED)
               ? rw_fault_null (&self->output.fault, RW_ERROR_INVALID, RW_MISSING_FIELD)
               : cursor;

  cursor = rw_output_reserve (&self->output, cursor, HEADROOM);
  if (cursor == NULL)
    return NULL;

  gint16 id = field->id;
  gboolean is_in_header = compact && kind == RW_KIND_BOOL;
  guint8 code = is_in_header ? bool_byte (TRUE, value) : rw_wire_type (compact, kind).code;
  cursor = put_field_header (compact, cursor, code, id, *last_id);
  *last_id = id;
  return is_in_header ? cursor : write_value (self, compact, cursor, field->type, value, kind);
}

RW_INLINE guint8 *
write_field (Writer *self, gboolean compact, guint8 *cursor, const RwField *field,
             const guint8 *owner, int *last_id)
{
  RW_RETURN_WITH_CONSTANT_KIND (field->type->kind, write_field_of_kind, self, compact, cursor,
                                field, owner, last_id);
}

RW_INLINE guint8 *
write_struct (Writer *self, gboolean compact, guint8 *cursor, const RwDescriptor *type,
              const guint8 *value)
{
  if (!rw_descend (&self->output.depth_left, &self->output.fault)
      || (type->kind == RW_KIND_UNION && !rw_check_union (type, value, &self->output.fault)))
    return NULL;

  int last_id = 0;
  const RwField *field = rw_field_order_get (&self->order, type);
  for (guint32 left = type->n_fields; left > 0; left--, field++)
    {
      cursor = write_field (self, compact, cursor, field, value, &last_id);
      if (G_UNLIKELY (cursor == NULL))
        return rw_fault_in_null (&self->output.fault, ".%s", field->name);
    }

  self->output.depth_left++;
  cursor = rw_output_reserve (&self->output, cursor, 1);
  if (cursor != NULL)
    *cursor++ = RW_THRIFT_STOP;
  return cursor;
}

#define SPECIALISE(name, body, compact)                                                    \
  G_NO_INLINE static guint8 *name (Writer *self, guint8 *cursor, const RwDescriptor *type, \
                                   gconstpointer value)                                    \
  {                                                                                        \
    return body (self, compact, cursor, type, value);                                      \
  }

SPECIALISE (write_binary_list, write_list, FALSE)
SPECIALISE (write_binary_map, write_map, FALSE)
SPECIALISE (write_binary_struct, write_struct, FALSE)
SPECIALISE (write_compact_list, write_list, TRUE)
SPECIALISE (write_compact_map, write_map, TRUE)
SPECIALISE (write_compact_struct, write_struct, TRUE)

guint8 *
rw_thrift_encode (RwOutput *output, gboolean compact, guint8 *cursor, const RwDescriptor *type,
                  gconstpointer value)
{
  Writer writer = { .output = *output };
  cursor = write_element (&writer, compact, cursor, type, value, type->kind);
  rw_field_order_clear (&writer.order);
  *output = writer.output;
  return cursor;
}
