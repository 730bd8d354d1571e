/* Thrift bytes to values, by walking descriptors. */
#include "runtime/wire/rw-protocols.h"
#include "runtime/wire/rw-thrift-numbers.h"
#include "runtime/wire/rw-thrift-reader.h"

/* The recursive functions, which exist once for each protocol. */
typedef const guint8 *ReadNested (RwReader *self, const guint8 *cursor, const RwDescriptor *type,
                                  gpointer value);
static ReadNested read_binary_list, read_binary_map, read_binary_struct;
static ReadNested read_compact_list, read_compact_map, read_compact_struct;

static const guint8 *
read_bytes (RwReader *self, gboolean compact, const guint8 *cursor, RwBinary *value)
{
  gsize length;
  cursor = rw_read_byte_count (self, compact, cursor, &length);
  if (cursor == NULL)
    return NULL;
  guint8 *data = rw_builder_take (&self->builder, length, 1);
  if (data == NULL)
    return rw_reader_fail_at (self, cursor);
  *value = (RwBinary){ memcpy (data, cursor, length), length };
  return cursor + length;
}

static const guint8 *
read_uuid (RwReader *self, const guint8 *cursor, RwUuid *value)
{
  if (!rw_reader_has (self, cursor, sizeof *value))
    return NULL;
  memcpy (value, cursor, sizeof *value);
  return cursor + sizeof *value;
}

RW_INLINE const guint8 *
read_value (RwReader *self, gboolean compact, const guint8 *cursor, const RwDescriptor *type,
            gpointer value)
{
  switch (type->kind)
    {
    case RW_KIND_BOOL:
      return rw_read_bool (self, compact, cursor, value);
    case RW_KIND_I8:
      return rw_read_number (self, compact, cursor, RW_KIND_I8, 1, value);
    case RW_KIND_I16:
      return rw_read_number (self, compact, cursor, RW_KIND_I16, 2, value);
    case RW_KIND_I32:
    case RW_KIND_ENUM:
      return rw_read_number (self, compact, cursor, RW_KIND_I32, 4, value);
    case RW_KIND_I64:
      return rw_read_number (self, compact, cursor, RW_KIND_I64, 8, value);
    case RW_KIND_DOUBLE:
      return rw_read_number (self, compact, cursor, RW_KIND_DOUBLE, 8, value);
    case RW_KIND_STRING:
      return rw_read_string (self, compact, cursor, value);
    case RW_KIND_BINARY:
      return read_bytes (self, compact, cursor, value);
    case RW_KIND_UUID:
      return read_uuid (self, cursor, value);
    case RW_KIND_LIST:
    case RW_KIND_SET:
      return (compact ? read_compact_list : read_binary_list) (self, cursor, type, value);
    case RW_KIND_MAP:
      return (compact ? read_compact_map : read_binary_map) (self, cursor, type, value);
    default:
      return (compact ? read_compact_struct : read_binary_struct) (self, cursor, type, value);
    }
}

/* Checks a container's elements (or keys) against its header at @start, and takes their memory. */
RW_INLINE guint8 *
take_elements (RwReader *self, gboolean compact, const guint8 *start, const guint8 *cursor,
               guint code, const RwDescriptor *element, gsize length)
{
  RwWireType wire = rw_wire_type (compact, element->kind);
  if (G_UNLIKELY (code != wire.code)
      && !rw_check_element_code (self, compact, start, code, element, length))
    return NULL;
  if (!rw_reader_claim (self, cursor, length, wire.smallest_size))
    return NULL;

  guint8 *items = rw_builder_take (&self->builder, length, element->size);
  return items != NULL ? items : rw_reader_fail_at (self, cursor);
}

static const guint8 *
read_varints (RwReader *self, const guint8 *cursor, const RwDescriptor *element, RwAnyList list)
{
  gsize size = element->size;
  for (gsize i = 0;; i++)
    {
      i += rw_take_varints (&cursor, self->end, list.items + i * size, list.length - i, size);
      if (i == list.length)
        return cursor;
      cursor = rw_read_number (self, TRUE, cursor, element->kind, size, list.items + i * size);
      if (cursor == NULL)
        return rw_fault_in_null (&self->builder.fault, "[%zu]", i);
    }
}

RW_INLINE const guint8 *
read_items (RwReader *self, gboolean compact, const guint8 *cursor, const RwDescriptor *element,
            RwAnyList list)
{
  if (rw_kind_is_varint (compact, element->kind))
    return read_varints (self, cursor, element, list);
  if (rw_kind_is_number (element->kind))
    {
      rw_copy_numbers (compact, list.items, cursor, list.length, element->size);
      return cursor + list.length * element->size;
    }

  for (gsize i = 0; i < list.length; i++)
    {
      cursor = read_value (self, compact, cursor, element, list.items + i * element->size);
      if (cursor == NULL)
        return rw_fault_in_null (&self->builder.fault, "[%zu]", i);
    }
  return cursor;
}

RW_INLINE const guint8 *
read_list (RwReader *self, gboolean compact, const guint8 *start, const RwDescriptor *type,
           RwAnyList *value)
{
  RwContainerHeader header;
  const guint8 *cursor = rw_read_list_header (self, compact, start, &header);
  if (cursor == NULL || !rw_reader_descend (self, start))
    return NULL;

  RwAnyList list = { .length = header.length };
  list.items = take_elements (self, compact, start, cursor, header.element_code, type->element,
                              list.length);
  if (list.items == NULL)
    return NULL;
  *value = list;
  cursor = read_items (self, compact, cursor, type->element, list);
  self->builder.depth_left++;
  return cursor;
}

RW_INLINE const guint8 *
read_map (RwReader *self, gboolean compact, const guint8 *start, const RwDescriptor *type,
          RwAnyMap *map)
{
  RwContainerHeader header;
  const guint8 *cursor = rw_read_map_header (self, compact, start, &header);
  if (cursor == NULL || !rw_reader_descend (self, start))
    return NULL;

  const RwDescriptor *key = type->key, *element = type->element;
  map->length = header.length;
  map->keys = take_elements (self, compact, start, cursor, header.key_code, key, map->length);
  if (map->keys == NULL)
    return NULL;
  map->values
      = take_elements (self, compact, start, cursor, header.element_code, element, map->length);
  if (map->values == NULL)
    return NULL;

  for (gsize i = 0; i < header.length; i++)
    {
      cursor = read_value (self, compact, cursor, key, map->keys + i * key->size);
      if (cursor == NULL)
        return rw_fault_in_null (&self->builder.fault, "[%zu].key", i);
      cursor = read_value (self, compact, cursor, element, map->values + i * element->size);
      if (cursor == NULL)
        {
          rw_fault_add_entry (&self->builder.fault, type, map, i);
          return NULL;
        }
    }
  self->builder.depth_left++;
  return cursor;
}

/* Gives the index of the field with @id, or n_fields. Peers write fields in order, so the search
 * starts at @next, the index after the last field read. */
RW_INLINE gsize
find_field (const RwDescriptor *type, gint16 id, gsize next)
{
  for (gsize i = next; i < type->n_fields; i++)
    if (G_LIKELY (type->fields[i].id == id))
      return i;
  for (gsize i = 0; i < next; i++)
    if (type->fields[i].id == id)
      return i;
  return type->n_fields;
}

/* Skips a field that is unknown, or (as Apache does) one whose type has changed. */
static const guint8 *
skip_field (RwReader *self, gboolean compact, const guint8 *cursor, RwFieldHeader header,
            const RwDescriptor *type, gsize index)
{
  const RwField *field = index < type->n_fields ? &type->fields[index] : NULL;
  if (field != NULL && (field->flags & RW_FIELD_REQUIRED))
    {
      rw_fault_add_step (&self->builder.fault, ".%s", field->name);
      return rw_reader_fail (self, cursor, "wrong type for a required field: expected %s, found %s",
                             field->type->name, rw_wire_code_get_name (compact, header.code));
    }

  cursor = rw_skip_field (self, compact, cursor, header.code);
  if (cursor == NULL)
    rw_fault_add_step (&self->builder.fault, ".(field %d)", header.id);
  return cursor;
}

RW_INLINE const guint8 *
read_field (RwReader *self, gboolean compact, const guint8 *cursor, guint code,
            const RwField *field, guint8 *owner)
{
  gpointer value = rw_builder_set_field (&self->builder, field, owner);
  if (G_UNLIKELY (value == NULL))
    return rw_reader_fail_at (self, cursor);
  if (compact && field->type->kind == RW_KIND_BOOL)
    {
      *(bool *) value = code == RW_COMPACT_TRUE;
      return cursor;
    }
  return read_value (self, compact, cursor, field->type, value);
}

/* Reads to the stop byte, and sets a bit of @seen for each field that it stores. */
RW_INLINE const guint8 *
read_fields (RwReader *self, gboolean compact, const guint8 *cursor, const RwDescriptor *type,
             guint8 *value, guint64 *seen)
{
  const guint8 *first = cursor;
  RwFieldHeader header = { 0 };
  for (gsize next = 0;;)
    {
      const guint8 *start = cursor;
      cursor = rw_read_field_header (self, compact, start, &header);
      if (cursor == NULL || header.code == RW_THRIFT_STOP)
        return cursor;
      if (G_UNLIKELY (type->kind == RW_KIND_UNION && start != first))
        return rw_reader_fail (self, start, RW_SECOND_MEMBER, type->name);

      gsize index = find_field (type, header.id, next);
      if (G_UNLIKELY (index == type->n_fields
                      || !rw_wire_code_is (compact, header.code, type->fields[index].type->kind)))
        {
          if ((cursor = skip_field (self, compact, cursor, header, type, index)) == NULL)
            return NULL;
          continue;
        }

      cursor = read_field (self, compact, cursor, header.code, &type->fields[index], value);
      if (G_UNLIKELY (cursor == NULL))
        return rw_fault_in_null (&self->builder.fault, ".%s", type->fields[index].name);
      seen[index / 64] |= (guint64) 1 << index % 64;
      next = index + 1;
    }
}

RW_INLINE gboolean
omit_unseen_fields (RwReader *self, const RwDescriptor *type, guint8 *value, const guint64 *seen)
{
  for (gsize base = 0; base < type->n_fields; base += 64)
    for (guint64 unseen = ~seen[base / 64]; unseen != 0; unseen &= unseen - 1)
      {
        gsize index = base + __builtin_ctzll (unseen);
        if (index >= type->n_fields)
          break;
        if (!rw_builder_omit_field (&self->builder, &type->fields[index], value))
          return rw_fault_in (&self->builder.fault, ".%s", type->fields[index].name);
      }
  return TRUE;
}

RW_INLINE const guint8 *
read_struct (RwReader *self, gboolean compact, const guint8 *cursor, const RwDescriptor *type,
             guint8 *value)
{
  if (!rw_reader_descend (self, cursor))
    return NULL;
  rw_struct_start (type, value);

  guint64 one_word = 0;
  guint64 *seen = type->n_fields <= 64 ? &one_word : g_new0 (guint64, type->n_fields / 64 + 1);
  cursor = read_fields (self, compact, cursor, type, value, seen);
  if (cursor != NULL && !omit_unseen_fields (self, type, value, seen))
    cursor = rw_reader_fail_at (self, cursor - 1);
  if (seen != &one_word)
    g_free (seen);

  self->builder.depth_left++;
  return cursor;
}

#define SPECIALISE(name, body, compact)                                                      \
  static const guint8 *name (RwReader *self, const guint8 *cursor, const RwDescriptor *type, \
                             gpointer value)                                                 \
  {                                                                                          \
    return body (self, compact, cursor, type, value);                                        \
  }

SPECIALISE (read_binary_list, read_list, FALSE)
SPECIALISE (read_binary_map, read_map, FALSE)
SPECIALISE (read_binary_struct, read_struct, FALSE)
SPECIALISE (read_compact_list, read_list, TRUE)
SPECIALISE (read_compact_map, read_map, TRUE)
SPECIALISE (read_compact_struct, read_struct, TRUE)

static gpointer
read_whole_input (RwReader *self, gboolean compact, const RwDescriptor *type)
{
  gpointer value = rw_builder_take (&self->builder, 1, type->size);
  if (value == NULL)
    return rw_reader_fail_at (self, self->start);

  const guint8 *cursor = read_value (self, compact, self->start, type, value);
  if (cursor == NULL)
    return NULL;
  if (cursor != self->end)
    return rw_reader_fail (self, cursor, "trailing bytes follow the %s", type->name);
  return value;
}

gpointer
rw_thrift_decode (RwBuilder builder, gboolean compact, const RwDescriptor *type, gconstpointer data,
                  gsize size, GError **error)
{
  RwReader reader = rw_reader_make (builder, data, size);
  gpointer value = read_whole_input (&reader, compact, type);
  if (value == NULL)
    rw_reader_propagate (&reader, error);
  return value;
}
