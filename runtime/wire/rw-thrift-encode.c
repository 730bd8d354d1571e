/* Values to Thrift bytes, by walking descriptors. A generated struct's writer stands in for the
 * walk over its fields. */
#include "runtime/wire/rw-protocols.h"
#include "runtime/wire/rw-thrift-kept.h"
#include "runtime/wire/rw-thrift-numbers.h"
#include "runtime/wire/rw-thrift-writer.h"
#include "runtime/wire/rw-union.h"

/* Up to this many, a list's numbers are written sooner one by one than in bulk. */
#define FEW_NUMBERS 8

/* The recursive functions, which exist once for each protocol. */
typedef guint8 *WriteNested (RwOutput *self, guint8 *cursor, const RwDescriptor *type,
                             gconstpointer value);
static WriteNested write_binary_list, write_binary_map, write_binary_struct;
static WriteNested write_compact_list, write_compact_map, write_compact_struct;

RW_INLINE guint8 *
run_writer (RwOutput *self, gboolean compact, guint8 *cursor, const RwDescriptor *type,
            gconstpointer value)
{
  if (!rw_descend (&self->depth_left, &self->fault)
      || (cursor = rw_output_reserve (self, cursor, rw_writer_room (type->n_fields))) == NULL
      || (cursor = type->writers[compact](self, cursor, value)) == NULL)
    return NULL;
  self->depth_left++;
  *cursor = RW_THRIFT_STOP;
  return cursor + 1;
}

RW_INLINE guint8 *
write_value (RwOutput *self, gboolean compact, guint8 *cursor, const RwDescriptor *type,
             gconstpointer value, RwKind kind)
{
  switch (kind)
    {
    case RW_KIND_STRING:
      return rw_write_string (self, compact, cursor, *(const RwString *) value);
    case RW_KIND_BINARY:
      return rw_write_bytes (self, compact, cursor, *(const RwBinary *) value);
    case RW_KIND_LIST:
    case RW_KIND_SET:
      return (compact ? write_compact_list : write_binary_list) (self, cursor, type, value);
    case RW_KIND_MAP:
      return (compact ? write_compact_map : write_binary_map) (self, cursor, type, value);
    case RW_KIND_STRUCT:
    case RW_KIND_UNION:
      if (type->writers[compact] != NULL)
        return run_writer (self, compact, cursor, type, value);
      return (compact ? write_compact_struct : write_binary_struct) (self, cursor, type, value);
    default:
      return rw_put_fixed (compact, cursor, kind, value);
    }
}

RW_INLINE guint8 *
write_element (RwOutput *self, gboolean compact, guint8 *cursor, const RwDescriptor *type,
               gconstpointer value, RwKind kind)
{
  cursor = rw_output_reserve (self, cursor, RW_HEADROOM);
  return cursor != NULL ? write_value (self, compact, cursor, type, value, kind) : NULL;
}

static guint8 *
write_numbers (RwOutput *self, gboolean compact, guint8 *cursor, const RwDescriptor *element,
               RwAnyList list)
{
  gsize size = element->size;
  if (!rw_kind_is_varint (compact, element->kind))
    {
      cursor = rw_output_reserve (self, cursor, list.length * size);
      if (cursor == NULL)
        return NULL;
      rw_copy_numbers (compact, cursor, list.items, list.length, size);
      return cursor + list.length * size;
    }

  /* Room for the worst case all at once would be several times what is used. */
  for (gsize done = 0; done < list.length; done += RW_VARINT_RUN)
    {
      gsize count = MIN (list.length - done, RW_VARINT_RUN);
      cursor = rw_output_reserve (self, cursor, count * RW_VARINT_MAX_SIZE);
      if (cursor == NULL)
        return NULL;
      cursor = rw_put_varints (cursor, list.items + done * size, count, size);
    }
  return cursor;
}

RW_INLINE guint8 *
write_items (RwOutput *self, gboolean compact, guint8 *cursor, const RwDescriptor *element,
             RwAnyList list, RwKind kind)
{
  if (!rw_check_length (list.items, list.length, &self->fault)
      || !rw_descend (&self->depth_left, &self->fault))
    return NULL;

  cursor = rw_put_list_header (compact, cursor, rw_wire_type (compact, kind).code, list.length);
  if (rw_kind_is_number (kind) && list.length > FEW_NUMBERS)
    cursor = write_numbers (self, compact, cursor, element, list);
  else
    for (gsize i = 0; i < list.length; i++, list.items += element->size)
      {
        cursor = write_element (self, compact, cursor, element, list.items, kind);
        if (G_UNLIKELY (cursor == NULL))
          return rw_fault_in_null (&self->fault, "[%zu]", i);
      }
  self->depth_left++;
  return cursor;
}

RW_INLINE guint8 *
write_list (RwOutput *self, gboolean compact, guint8 *cursor, const RwDescriptor *type,
            const RwAnyList *list)
{
  RW_RETURN_WITH_CONSTANT_KIND (type->element->kind, write_items, self, compact, cursor,
                                type->element, *list);
}

RW_INLINE guint8 *
write_map (RwOutput *self, gboolean compact, guint8 *cursor, const RwDescriptor *type,
           const RwAnyMap *map)
{
  if (!rw_check_length (map->keys, map->length, &self->fault)
      || !rw_check_length (map->values, map->length, &self->fault)
      || !rw_descend (&self->depth_left, &self->fault))
    return NULL;

  const RwDescriptor *key = type->key, *element = type->element;
  cursor = rw_put_map_header (compact, cursor, rw_wire_type (compact, key->kind).code,
                              rw_wire_type (compact, element->kind).code, map->length);
  for (gsize i = 0; i < map->length; i++)
    {
      cursor = write_element (self, compact, cursor, key, map->keys + i * key->size, key->kind);
      if (G_UNLIKELY (cursor == NULL))
        return rw_fault_in_null (&self->fault, "[%zu].key", i);
      cursor = write_element (self, compact, cursor, element, map->values + i * element->size,
                              element->kind);
      if (G_UNLIKELY (cursor == NULL))
        {
          rw_fault_add_entry (&self->fault, type, map, i);
          return NULL;
        }
    }
  self->depth_left++;
  return cursor;
}

RW_INLINE guint8 *
write_field_of_kind (RwOutput *self, gboolean compact, guint8 *cursor, const RwField *field,
                     const guint8 *owner, int *last_id, RwKind kind)
{
  gconstpointer value = rw_field_get_of_kind (field, owner, kind);
  if (value == NULL)
    return rw_kind_has_fields (kind) && (field->flags & RW_FIELD_REQUIRED)
               ? rw_fault_null (&self->fault, RW_ERROR_INVALID, RW_MISSING_FIELD)
               : cursor;

  if (rw_kind_has_fields (kind) && rw_field_is_left_out (field, value))
    return cursor;

  cursor = rw_write_field_header (self, compact, cursor, field->id, last_id, kind, value);
  if (cursor == NULL || (compact && kind == RW_KIND_BOOL))
    return cursor;
  return write_value (self, compact, cursor, field->type, value, kind);
}

RW_INLINE guint8 *
write_field (RwOutput *self, gboolean compact, guint8 *cursor, const RwField *field,
             const guint8 *owner, int *last_id)
{
  RW_RETURN_WITH_CONSTANT_KIND (field->type->kind, write_field_of_kind, self, compact, cursor,
                                field, owner, last_id);
}

G_NO_INLINE static guint8 *
write_lossless_fields (RwOutput *self, gboolean compact, guint8 *cursor, const RwDescriptor *type,
                       const guint8 *value)
{
  int last_id = 0;
  const RwField *field;
  const RwUnknownField *unknown;
  RwProtocol protocol = rw_kept_of (type, value)->protocol;
  RwFieldWalk walk
      = { .type = type, .owner = value, .sorted = rw_field_order_get (&self->order, type) };
  while (rw_field_walk_next (&walk, &field, &unknown))
    {
      cursor = field != NULL
                   ? write_field (self, compact, cursor, field, value, &last_id)
                   : rw_write_unknown_field (self, compact, cursor, protocol, unknown, &last_id);
      if (cursor == NULL)
        return rw_field_walk_add_step (&self->fault, field, unknown);
    }
  return cursor;
}

RW_INLINE guint8 *
write_fields (RwOutput *self, gboolean compact, guint8 *cursor, const RwDescriptor *type,
              const guint8 *value)
{
  int last_id = 0;
  const RwField *field = rw_field_order_get (&self->order, type);
  for (guint32 left = type->n_fields; left > 0; left--, field++)
    {
      cursor = write_field (self, compact, cursor, field, value, &last_id);
      if (G_UNLIKELY (cursor == NULL))
        return rw_fault_in_null (&self->fault, ".%s", field->name);
    }
  return cursor;
}

RW_INLINE guint8 *
write_struct (RwOutput *self, gboolean compact, guint8 *cursor, const RwDescriptor *type,
              const guint8 *value)
{
  if (!rw_descend (&self->depth_left, &self->fault)
      || (type->kind == RW_KIND_UNION && !rw_check_one_member (type, value, &self->fault)))
    return NULL;
  cursor = type->flags & RW_DESCRIPTOR_LOSSLESS
               ? write_lossless_fields (self, compact, cursor, type, value)
               : write_fields (self, compact, cursor, type, value);
  self->depth_left++;
  return cursor != NULL ? rw_write_stop (self, cursor) : NULL;
}

#define SPECIALISE(name, body, compact)                                                      \
  G_NO_INLINE static guint8 *name (RwOutput *self, guint8 *cursor, const RwDescriptor *type, \
                                   gconstpointer value)                                      \
  {                                                                                          \
    return body (self, compact, cursor, type, value);                                        \
  }

SPECIALISE (write_binary_list, write_list, FALSE)
SPECIALISE (write_binary_map, write_map, FALSE)
SPECIALISE (write_binary_struct, write_struct, FALSE)
SPECIALISE (write_compact_list, write_list, TRUE)
SPECIALISE (write_compact_map, write_map, TRUE)
SPECIALISE (write_compact_struct, write_struct, TRUE)

RW_INLINE guint8 *
write_for_writer (RwOutput *self, gboolean compact, guint8 *cursor, const RwField *field,
                  gconstpointer value, gsize room, RwKind kind)
{
  if (G_UNLIKELY (rw_kind_has_fields (kind) && value == NULL))
    cursor = rw_fault_null (&self->fault, RW_ERROR_INVALID, RW_MISSING_FIELD);
  else
    cursor = write_value (self, compact, cursor, field->type, value, kind);
  if (G_UNLIKELY (cursor == NULL))
    return rw_fault_in_null (&self->fault, ".%s", field->name);
  return rw_output_reserve (self, cursor, room);
}

#define VALUE_WRITER(name, compact, kind)                                                         \
  static guint8 *name (RwOutput *self, guint8 *cursor, const RwField *field, gconstpointer value, \
                       gsize room)                                                                \
  {                                                                                               \
    return write_for_writer (self, compact, cursor, field, value, room, kind);                    \
  }

#define VALUE_WRITERS(protocol, compact)                    \
  VALUE_WRITER (protocol##_string, compact, RW_KIND_STRING) \
  VALUE_WRITER (protocol##_bytes, compact, RW_KIND_BINARY)  \
  VALUE_WRITER (protocol##_list, compact, RW_KIND_LIST)     \
  VALUE_WRITER (protocol##_map, compact, RW_KIND_MAP)       \
  VALUE_WRITER (protocol##_struct, compact, RW_KIND_STRUCT)

#define BY_KIND(protocol)                                                      \
  {                                                                            \
    [RW_KIND_STRING] = protocol##_string, [RW_KIND_BINARY] = protocol##_bytes, \
    [RW_KIND_LIST] = protocol##_list, [RW_KIND_SET] = protocol##_list,         \
    [RW_KIND_MAP] = protocol##_map, [RW_KIND_STRUCT] = protocol##_struct,      \
    [RW_KIND_UNION] = protocol##_struct,                                       \
  }

VALUE_WRITERS (binary, FALSE)
VALUE_WRITERS (compact, TRUE)

const RwValueWriter rw_value_writers[2][RW_KIND_UNION + 1]
    = { BY_KIND (binary), BY_KIND (compact) };

guint8 *
rw_thrift_write_value (RwOutput *output, gboolean compact, guint8 *cursor, const RwDescriptor *type,
                       gconstpointer value)
{
  return write_element (output, compact, cursor, type, value, type->kind);
}

guint8 *
rw_thrift_encode (RwOutput *output, gboolean compact, guint8 *cursor, const RwDescriptor *type,
                  gconstpointer value)
{
  if (rw_original_still_holds (output, compact, type, value))
    return rw_output_append (output, cursor, rw_kept_of (type, value)->original);
  return rw_thrift_write_value (output, compact, cursor, type, value);
}
