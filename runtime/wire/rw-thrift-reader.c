/* The reader's rarer paths: long varints, unexpected types, and fields that the schema lacks. */
#include "runtime/wire/rw-thrift-reader.h"

RwReader
rw_reader_make (RwBuilder builder, gconstpointer data, gsize size)
{
  /* A NULL cursor would mean a fault. */
  const guint8 *start = data != NULL ? data : "";
  return (RwReader){ .builder = builder, .start = start, .end = start + size, .unclaimed = size };
}

void
rw_reader_propagate (RwReader *self, GError **error)
{
  g_autoptr (GError) cause = NULL;
  rw_fault_propagate (&self->builder.fault, &cause);
  rw_set_error (error, cause->code, "%s" RW_AT_OFFSET, cause->message,
                (gsize) (self->failed_at - self->start));
}

const guint8 *
rw_read_long_varint (RwReader *self, const guint8 *cursor, guint n_bits, guint64 *bits)
{
  /* Peers write an i16 as they do an i32, so it too may be padded to five bytes. */
  gsize max_size = n_bits == 64 ? RW_VARINT_MAX_SIZE : 5;
  guint64 sum = 0;
  for (gsize i = 0; i < max_size; i++)
    {
      if (!rw_reader_has (self, cursor, i + 1))
        return NULL;
      sum |= (guint64) (cursor[i] & 0x7f) << (7 * i);
      if (cursor[i] >= 0x80)
        continue;

      if (n_bits == 64 ? i == RW_VARINT_MAX_SIZE - 1 && cursor[i] > 1 : sum >> n_bits != 0)
        return rw_reader_fail (self, cursor, "the varint does not fit in %u bits", n_bits);
      *bits = sum;
      return cursor + i + 1;
    }
  return rw_reader_fail (self, cursor, "the varint is longer than %zu bytes", max_size);
}

gboolean
rw_wire_code_find_kind (gboolean compact, guint code, RwKind *kind)
{
  for (*kind = RW_KIND_BOOL; *kind <= RW_KIND_STRUCT; ++*kind)
    if (rw_wire_code_is (compact, code, *kind))
      return TRUE;
  return FALSE;
}

const char *
rw_wire_code_get_name (gboolean compact, guint code)
{
  RwKind kind;
  return rw_wire_code_find_kind (compact, code, &kind) ? rw_kind_get_name (kind)
                                                       : "an unknown type";
}

/* Some writers give an empty container no element type. */
static gboolean
is_untyped_and_empty (guint code, gsize length)
{
  return code == RW_THRIFT_STOP && length == 0;
}

gboolean
rw_check_element_code (RwReader *self, gboolean compact, const guint8 *cursor, guint code,
                       const RwDescriptor *type, gsize length)
{
  if (rw_wire_code_is (compact, code, type->kind) || is_untyped_and_empty (code, length))
    return TRUE;
  (void) rw_reader_fail (self, cursor, RW_WRONG_ELEMENT_TYPE, type->name,
                         rw_wire_code_get_name (compact, code));
  return FALSE;
}

static gboolean
find_kind_to_skip (RwReader *self, gboolean compact, const guint8 *cursor, guint code, gsize length,
                   RwKind *kind)
{
  if (rw_wire_code_find_kind (compact, code, kind) || is_untyped_and_empty (code, length))
    return TRUE;
  (void) rw_reader_fail (self, cursor, RW_UNKNOWN_CODE, code);
  return FALSE;
}

static const guint8 *skip_value (RwReader *self, gboolean compact, const guint8 *cursor,
                                 RwKind kind);

static const guint8 *
skip_struct (RwReader *self, gboolean compact, const guint8 *cursor)
{
  RwFieldHeader header = { 0 };
  for (;;)
    {
      cursor = rw_read_field_header (self, compact, cursor, &header);
      if (cursor == NULL || header.code == RW_THRIFT_STOP)
        return cursor;
      cursor = rw_skip_field (self, compact, cursor, header.code);
      if (cursor == NULL)
        return rw_fault_in_null (&self->builder.fault, ".(field %d)", header.id);
    }
}

static const guint8 *
skip_container (RwReader *self, gboolean compact, const guint8 *start, gboolean is_map)
{
  RwContainerHeader header;
  RwKind key = RW_KIND_BOOL, element;
  const guint8 *cursor = is_map ? rw_read_map_header (self, compact, start, &header)
                                : rw_read_list_header (self, compact, start, &header);
  if (cursor == NULL
      || (is_map && !find_kind_to_skip (self, compact, start, header.key_code, header.length, &key))
      || !find_kind_to_skip (self, compact, start, header.element_code, header.length, &element)
      || !rw_reader_claim (self, cursor, header.length, 1))
    return NULL;

  for (gsize i = 0; i < header.length; i++)
    if ((is_map && (cursor = skip_value (self, compact, cursor, key)) == NULL)
        || (cursor = skip_value (self, compact, cursor, element)) == NULL)
      return rw_fault_in_null (&self->builder.fault, "[%zu]", i);
  return cursor;
}

static const guint8 *
skip_nested (RwReader *self, gboolean compact, const guint8 *cursor, RwKind kind)
{
  if (!rw_reader_descend (self, cursor))
    return NULL;
  cursor = kind == RW_KIND_STRUCT ? skip_struct (self, compact, cursor)
                                  : skip_container (self, compact, cursor, kind == RW_KIND_MAP);
  self->builder.depth_left++;
  return cursor;
}

static const guint8 *
skip_value (RwReader *self, gboolean compact, const guint8 *cursor, RwKind kind)
{
  if (rw_kind_is_nested (kind))
    return skip_nested (self, compact, cursor, kind);

  bool unused_bool;
  if (kind == RW_KIND_BOOL)
    return rw_read_bool (self, compact, cursor, &unused_bool);

  /* It may be a binary, so its bytes are not checked as text. */
  gsize size;
  if (kind == RW_KIND_STRING)
    {
      cursor = rw_read_byte_count (self, compact, cursor, &size);
      return cursor != NULL ? cursor + size : NULL;
    }

  guint64 unused_bits;
  size = rw_wire_type (FALSE, kind).smallest_size;
  if (rw_kind_is_varint (compact, kind))
    return rw_read_varint (self, cursor, 8 * size, &unused_bits);
  return rw_reader_has (self, cursor, size) ? cursor + size : NULL;
}

const guint8 *
rw_skip_field (RwReader *self, gboolean compact, const guint8 *cursor, guint code)
{
  RwKind kind;
  if (!find_kind_to_skip (self, compact, cursor, code, 1, &kind))
    return NULL;
  return compact && kind == RW_KIND_BOOL ? cursor : skip_value (self, compact, cursor, kind);
}
