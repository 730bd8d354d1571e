/* Thrift bytes to values, by walking descriptors. */
#include "runtime/wire/rw-kept.h"
#include "runtime/wire/rw-protocols.h"
#include "runtime/wire/rw-thrift-kept.h"
#include "runtime/wire/rw-thrift-numbers.h"
#include "runtime/wire/rw-thrift-skip.h"

/* The recursive functions, which exist once for each protocol. */
typedef const guint8 *ReadNested (RwReader *self, const guint8 *cursor, const RwDescriptor *type,
                                  gpointer value);
static ReadNested read_binary_list, read_binary_map, read_binary_struct;
static ReadNested read_compact_list, read_compact_map, read_compact_struct;

/* @kind is @type's. Passing it spares the compiler from reading it again after each store. */
RW_INLINE const guint8 *
read_value (RwReader *self, gboolean compact, const guint8 *cursor, RwKind kind,
            const RwDescriptor *type, gpointer value)
{
  switch (kind)
    {
    case RW_KIND_STRING:
      return rw_read_string (self, compact, cursor, value);
    case RW_KIND_BINARY:
      return rw_read_bytes (self, compact, cursor, value);
    case RW_KIND_LIST:
    case RW_KIND_SET:
      return (compact ? read_compact_list : read_binary_list) (self, cursor, type, value);
    case RW_KIND_MAP:
      return (compact ? read_compact_map : read_binary_map) (self, cursor, type, value);
    case RW_KIND_STRUCT:
    case RW_KIND_UNION:
      return (compact ? read_compact_struct : read_binary_struct) (self, cursor, type, value);
    default:
      return rw_read_fixed (self, compact, cursor, kind, value);
    }
}

/* @found is the kind on the wire, which differs from @type's only between integers. */
RW_INLINE const guint8 *
read_element (RwReader *self, gboolean compact, const guint8 *cursor, RwKind found,
              const RwDescriptor *type, gpointer value)
{
  if (G_UNLIKELY (rw_kind_is_integer (found) && found != type->kind))
    return rw_read_other_integer (self, compact, cursor, found, type, value);
  return read_value (self, compact, cursor, found, type, value);
}

/* Checks a container's elements (or keys) against its header at @start, and takes their memory.
 * @found is their kind on the wire. */
RW_INLINE guint8 *
take_elements (RwReader *self, gboolean compact, const guint8 *start, const guint8 *cursor,
               guint code, const RwDescriptor *element, gsize length, RwKind *found)
{
  *found = element->kind;
  if (G_UNLIKELY (code != rw_wire_type (compact, *found).code)
      && !rw_check_element_code (self, compact, start, code, element, length, found))
    return NULL;
  if (!rw_reader_claim (self, cursor, length, rw_wire_type (compact, *found).smallest_size))
    return NULL;

  guint8 *items = rw_builder_take (&self->builder, length, element->size);
  return items != NULL ? items : rw_reader_fail_at (self, cursor);
}

RW_INLINE const guint8 *
read_each (RwReader *self, gboolean compact, const guint8 *cursor, RwKind found,
           const RwDescriptor *element, guint8 *items, gsize from, gsize to)
{
  gsize size = element->size;
  for (gsize i = from; i < to; i++)
    {
      cursor = read_element (self, compact, cursor, found, element, items + i * size);
      if (G_UNLIKELY (cursor == NULL))
        return rw_fault_in_null (&self->builder.fault, "[%zu]", i);
    }
  return cursor;
}

G_NO_INLINE static const guint8 *
read_varints (RwReader *self, const guint8 *cursor, const RwDescriptor *element, RwAnyList list)
{
  gsize size = element->size;
  for (gsize i = 0, count; i < list.length && cursor != NULL; i += count)
    {
      count = rw_take_varints (&cursor, self->end, list.items + i * size, list.length - i, size);
      if (count > 0)
        continue;

      /* What stopped it may well go on, as in a list of 64-bit hashes: do not try again soon. */
      count = MIN (list.length - i, (gsize) 4 * RW_VARINT_RUN);
      cursor = read_each (self, TRUE, cursor, element->kind, element, list.items, i, i + count);
    }
  return cursor;
}

RW_INLINE const guint8 *
read_items (RwReader *self, gboolean compact, const guint8 *cursor, RwKind found,
            const RwDescriptor *element, RwAnyList list)
{
  /* The commonest elements get loops of their own, which need not ask each one's kind. */
  if (found == RW_KIND_STRING)
    return read_each (self, compact, cursor, RW_KIND_STRING, element, list.items, 0, list.length);
  if (found == RW_KIND_STRUCT)
    return read_each (self, compact, cursor, RW_KIND_STRUCT, element, list.items, 0, list.length);

  gboolean is_plain = found == element->kind && rw_kind_is_number (found);
  gboolean is_varint = rw_kind_is_varint (compact, found);
  if (is_plain && is_varint && list.length >= RW_SHORTEST_VARINT_RUN)
    return read_varints (self, cursor, element, list);
  if (is_varint || !is_plain)
    return read_each (self, compact, cursor, found, element, list.items, 0, list.length);

  rw_copy_numbers (compact, list.items, cursor, list.length, element->size);
  return cursor + list.length * element->size;
}

RW_INLINE const guint8 *
read_list (RwReader *self, gboolean compact, const guint8 *start, const RwDescriptor *type,
           RwAnyList *value)
{
  RwContainerHeader header;
  const guint8 *cursor = rw_read_list_header (self, compact, start, &header);
  if (cursor == NULL || !rw_reader_descend (self, start))
    return NULL;

  RwKind found;
  RwAnyList list = { .length = header.length };
  list.items = take_elements (self, compact, start, cursor, header.element_code, type->element,
                              list.length, &found);
  if (list.items == NULL)
    return NULL;
  *value = list;
  cursor = read_items (self, compact, cursor, found, type->element, list);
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
  RwKind found_key, found_element;
  map->length = header.length;
  map->keys
      = take_elements (self, compact, start, cursor, header.key_code, key, map->length, &found_key);
  if (map->keys == NULL)
    return NULL;
  map->values = take_elements (self, compact, start, cursor, header.element_code, element,
                               map->length, &found_element);
  if (map->values == NULL)
    return NULL;

  for (gsize i = 0; i < header.length; i++)
    {
      cursor = read_element (self, compact, cursor, found_key, key, map->keys + i * key->size);
      if (cursor == NULL)
        return rw_fault_in_null (&self->builder.fault, "[%zu].key", i);
      cursor = read_element (self, compact, cursor, found_element, element,
                             map->values + i * element->size);
      if (cursor == NULL)
        {
          rw_fault_add_entry (&self->builder.fault, type, map, i);
          return NULL;
        }
    }
  self->builder.depth_left++;
  return cursor;
}

RW_INLINE const guint8 *
read_field (RwReader *self, gboolean compact, const guint8 *cursor, guint code, RwKind kind,
            const RwField *field, guint8 *owner)
{
  gpointer value = rw_builder_set_field (&self->builder, kind, field, owner);
  if (G_UNLIKELY (rw_kind_has_fields (kind) && value == NULL))
    cursor = rw_reader_fail_at (self, cursor);
  else if (compact && kind == RW_KIND_BOOL)
    *(bool *) value = code == RW_COMPACT_TRUE;
  else
    cursor = read_value (self, compact, cursor, kind, field->type, value);
  return G_LIKELY (cursor != NULL) ? cursor
                                   : rw_fault_in_null (&self->builder.fault, ".%s", field->name);
}

/* Gives the index of the field with @id, or n_fields. The search starts at @next. */
static gsize
find_field (const RwDescriptor *type, gint16 id, gsize next)
{
  for (gsize i = next; i < type->n_fields; i++)
    if (type->fields[i].id == id)
      return i;
  for (gsize i = 0; i < next; i++)
    if (type->fields[i].id == id)
      return i;
  return type->n_fields;
}

/* Skips a field that is unknown, or (as Apache does) one whose type has changed. It goes into
 * @kept, unless that is NULL. */
static const guint8 *
skip_field (RwReader *self, gboolean compact, const guint8 *cursor, RwFieldHeader header,
            const RwField *field, RwKept *kept)
{
  if (field != NULL && (field->flags & RW_FIELD_REQUIRED))
    {
      rw_fault_add_step (&self->builder.fault, ".%s", field->name);
      return rw_reader_fail (self, cursor, RW_WRONG_FIELD_TYPE, field->type->name,
                             rw_wire_code_get_name (compact, header.code));
    }

  RwUnknownField unknown = { .id = header.id };
  const guint8 *next = rw_skip_field (self, compact, cursor, header.code, &unknown.kind);
  if (next != NULL && kept != NULL)
    {
      guint8 code = header.code; /* the value of a compact bool */
      unknown.bytes = next > cursor ? (RwBinary){ cursor, next - cursor } : (RwBinary){ &code, 1 };
      if (!rw_kept_add (kept, &self->builder, rw_thrift_protocol (compact), unknown))
        next = rw_reader_fail_at (self, cursor);
    }
  return next != NULL ? next : rw_fault_in_null (&self->builder.fault, ".(field %d)", header.id);
}

/* How far a struct has been read: no required field before index `next` is missing. */
typedef struct
{
  gsize next;
  gint16 last_id;
} Progress;

/* Reads fields in any order up to the stop byte, and marks in @seen those that it stores. */
static const guint8 *
read_any_fields (RwReader *self, gboolean compact, const guint8 *cursor, const RwDescriptor *type,
                 guint8 *value, Progress progress, bool *seen)
{
  const guint8 *first = cursor;
  RwFieldHeader header = { .id = progress.last_id };
  while (cursor != NULL)
    {
      const guint8 *start = cursor;
      cursor = rw_read_field_header (self, compact, start, &header);
      if (cursor == NULL || header.code == RW_THRIFT_STOP)
        break;
      if (type->kind == RW_KIND_UNION && start != first)
        return rw_reader_fail (self, start, RW_SECOND_MEMBER, type->name);

      gsize index = find_field (type, header.id, progress.next);
      const RwField *field = index < type->n_fields ? &type->fields[index] : NULL;
      if (field != NULL && rw_wire_code_is (compact, header.code, field->type->kind))
        {
          cursor = read_field (self, compact, cursor, header.code, field->type->kind, field, value);
          seen[index] = true;
          progress.next = index + 1;
        }
      else
        cursor = skip_field (self, compact, cursor, header, field, rw_kept_of (type, value));
    }
  if (cursor == first + 1)
    rw_kept_note_no_fields (type, value);
  return cursor;
}

/* The general way to read a struct, or what is left of one. */
G_NO_INLINE static const guint8 *
finish_struct (RwReader *self, gboolean compact, const guint8 *cursor, const RwDescriptor *type,
               guint8 *value, Progress progress)
{
  bool few[64] = { false };
  g_autofree bool *many
      = type->n_fields > G_N_ELEMENTS (few) ? g_new0 (bool, type->n_fields) : NULL;
  bool *seen = many != NULL ? many : few;

  cursor = read_any_fields (self, compact, cursor, type, value, progress, seen);
  for (gsize i = progress.next; i < type->n_fields && cursor != NULL; i++)
    if (!seen[i] && !rw_builder_omit_field (&self->builder, &type->fields[i], value))
      {
        rw_fault_add_step (&self->builder.fault, ".%s", type->fields[i].name);
        return rw_reader_fail_at (self, cursor - 1);
      }
  return cursor;
}

/* Whether the header at @cursor is the one that a peer would write for this field. */
RW_INLINE gboolean
is_header_of (gboolean compact, const guint8 *cursor, RwKind kind, gint16 id, int last_id)
{
  if (compact)
    return id != last_id && rw_wire_code_is (TRUE, *cursor - 16 * (id - last_id), kind);

  gint16 found_id;
  rw_copy_number (FALSE, &found_id, cursor + 1, sizeof found_id);
  return found_id == id && rw_wire_code_is (FALSE, *cursor, kind);
}

typedef enum
{
  GO_ON,
  SURPRISED,
  FAILED,
} Outcome;

/* Reads @field if it comes next. */
RW_INLINE Outcome
try_field_of_kind (RwReader *self, gboolean compact, const guint8 **cursor, const RwField *field,
                   guint8 *owner, int *last_id, RwKind kind)
{
  const guint8 *header = *cursor;
  gssize header_size = compact ? 1 : 3;
  if (G_UNLIKELY (self->end - header < header_size))
    return SURPRISED;
  if (!is_header_of (compact, header, kind, field->id, *last_id))
    {
      rw_field_fill_empty_string (field, owner);
      return field->flags & RW_FIELD_REQUIRED ? SURPRISED : GO_ON;
    }

  *last_id = field->id;
  *cursor = read_field (self, compact, header + header_size, *header & 0x0f, kind, field, owner);
  return *cursor != NULL ? GO_ON : FAILED;
}

RW_INLINE Outcome
try_field (RwReader *self, gboolean compact, const guint8 **cursor, const RwField *field,
           guint8 *owner, int *last_id)
{
  RW_RETURN_WITH_CONSTANT_KIND (field->type->kind, try_field_of_kind, self, compact, cursor, field,
                                owner, last_id);
}

/* Nearly every struct arrives with known fields in declared order, so this follows the descriptor
 * and only compares the input with it. At the first surprise, finish_struct() takes over. */
RW_INLINE const guint8 *
read_fields (RwReader *self, gboolean compact, const guint8 *cursor, const RwDescriptor *type,
             guint8 *value)
{
  int last_id = 0;
  gsize left = type->n_fields;
  for (const RwField *field = type->fields; left > 0; left--, field++)
    {
      Outcome outcome = try_field (self, compact, &cursor, field, value, &last_id);
      if (G_UNLIKELY (outcome == FAILED))
        return NULL;
      if (G_UNLIKELY (outcome == SURPRISED))
        break;
    }

  if (G_LIKELY (left == 0 && cursor < self->end && *cursor == RW_THRIFT_STOP))
    return cursor + 1;
  return finish_struct (self, compact, cursor, type, value,
                        (Progress){ type->n_fields - left, (gint16) last_id });
}

RW_INLINE const guint8 *
read_struct (RwReader *self, gboolean compact, const guint8 *cursor, const RwDescriptor *type,
             guint8 *value)
{
  if (!rw_reader_descend (self, cursor))
    return NULL;
  rw_struct_start (type, value);
  cursor = type->kind == RW_KIND_STRUCT && !(type->flags & RW_DESCRIPTOR_LOSSLESS)
               ? read_fields (self, compact, cursor, type, value)
               : finish_struct (self, compact, cursor, type, value, (Progress){ 0 });
  self->builder.depth_left++;
  return cursor;
}

/* Left free to inline these into one another, clang would take minutes over this file. */
#define SPECIALISE(name, body, compact)                                            \
  G_NO_INLINE static const guint8 *name (RwReader *self, const guint8 *cursor,     \
                                         const RwDescriptor *type, gpointer value) \
  {                                                                                \
    return body (self, compact, cursor, type, value);                              \
  }

SPECIALISE (read_binary_list, read_list, FALSE)
SPECIALISE (read_binary_map, read_map, FALSE)
SPECIALISE (read_binary_struct, read_struct, FALSE)
SPECIALISE (read_compact_list, read_list, TRUE)
SPECIALISE (read_compact_map, read_map, TRUE)
SPECIALISE (read_compact_struct, read_struct, TRUE)

gpointer
rw_thrift_read_value (RwReader *self, gboolean compact, const RwDescriptor *type, gsize *used)
{
  gpointer value = rw_builder_take (&self->builder, 1, type->size);
  if (value == NULL)
    return rw_reader_fail_at (self, self->start);

  const guint8 *cursor = read_value (self, compact, self->start, type->kind, type, value);
  if (cursor == NULL)
    return NULL;
  *used = cursor - self->start;
  if ((type->flags & RW_DESCRIPTOR_LOSSLESS)
      && !rw_keep_original (&self->builder, compact, type, value, (RwBinary){ self->start, *used }))
    return rw_reader_fail_at (self, self->start);
  return value;
}

gpointer
rw_thrift_decode (RwBuilder builder, gboolean compact, const RwDescriptor *type, gconstpointer data,
                  gsize size, GError **error)
{
  gsize used = 0;
  RwReader reader = rw_reader_make (builder, data, size);
  gpointer value = rw_thrift_read_value (&reader, compact, type, &used);
  if (value != NULL && used != size)
    value
        = rw_reader_fail (&reader, reader.start + used, "trailing bytes follow the %s", type->name);
  if (value == NULL)
    rw_reader_propagate (&reader, error);
  return value;
}
