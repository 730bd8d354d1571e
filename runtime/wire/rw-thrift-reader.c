/* The reader's rarer paths: faults, long varints and unexpected types. */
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

void
rw_reader_propagate_prefix (RwReader *self, gsize max_bytes, GError **error)
{
  if (self->needed != 0)
    {
      g_clear_error (&self->builder.fault.cause);
      (void) rw_limits_want_more (self->needed, max_bytes, &self->builder.fault.cause);
    }
  rw_reader_propagate (self, error);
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

const char *
rw_wire_code_get_name (gboolean compact, guint code)
{
  RwKind kind;
  return rw_wire_code_find_kind (compact, code, &kind) ? rw_kind_get_name (kind)
                                                       : "an unknown type";
}

gboolean
rw_accept_other_elements (RwBuilder *builder, const RwDescriptor *type, gboolean found_integers,
                          const char *found)
{
  gboolean is_other_width = found_integers && rw_kind_is_integer (type->kind);
  return (is_other_width && builder->is_lenient)
         || rw_fault (&builder->fault, RW_ERROR_MALFORMED, RW_WRONG_ELEMENT_TYPE "%s", type->name,
                      found, is_other_width ? RW_LENIENT_HINT : "");
}

gboolean
rw_check_element_code (RwReader *self, gboolean compact, const guint8 *cursor, guint code,
                       const RwDescriptor *type, gsize length, RwKind *kind)
{
  *kind = type->kind;
  if (rw_wire_code_is (compact, code, type->kind) || rw_is_untyped_and_empty (code, length))
    return TRUE;

  gboolean is_integer = rw_wire_code_find_kind (compact, code, kind) && rw_kind_is_integer (*kind);
  if (rw_accept_other_elements (&self->builder, type, is_integer,
                                rw_wire_code_get_name (compact, code)))
    return TRUE;
  self->failed_at = cursor;
  return FALSE;
}

const guint8 *
rw_read_other_integer (RwReader *self, gboolean compact, const guint8 *cursor, RwKind kind,
                       const RwDescriptor *type, gpointer value)
{
  RwFixed found = { 0 };
  const guint8 *next = rw_read_fixed (self, compact, cursor, kind, &found);
  if (next != NULL
      && !rw_integer_store_checked (type, value, rw_integer_load (kind, &found),
                                    &self->builder.fault))
    return rw_reader_fail_at (self, cursor);
  return next;
}
