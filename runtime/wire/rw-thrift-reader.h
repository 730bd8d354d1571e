/* The pieces of a Thrift message, read with every bound checked.
 *
 * Each function takes the cursor and gives the one after what it read, or NULL after a fault. */
#pragma once

#include "runtime/wire/rw-builder.h"
#include "runtime/wire/rw-bytes.h"
#include "runtime/wire/rw-thrift-format.h"

typedef struct
{
  RwBuilder builder;
  const guint8 *start;
  const guint8 *end;
  const guint8 *failed_at;
  gsize unclaimed; /* see rw_reader_claim() */
  gsize needed;    /* if the fault is that the input ends early, the least size that might do */
} RwReader;

typedef struct
{
  guint code; /* RW_THRIFT_STOP after the last field */
  gint16 id;
} RwFieldHeader;

typedef struct
{
  guint key_code; /* of a map */
  guint element_code;
  gsize length;
} RwContainerHeader;

/* Says where a fault that is already recorded lies, and gives NULL. */
#define rw_reader_fail_at(self, cursor) ((self)->failed_at = (cursor), NULL)

#define rw_reader_fail(self, cursor, ...)                                  \
  (rw_fault_set (&(self)->builder.fault, RW_ERROR_MALFORMED, __VA_ARGS__), \
   rw_reader_fail_at (self, cursor))

/* The fault that the input ends before the @size bytes at @cursor do. */
#define rw_reader_fail_short(self, cursor, size, ...)            \
  ((self)->needed = (gsize) ((cursor) - (self)->start) + (size), \
   rw_reader_fail (self, cursor, "the input is truncated" __VA_ARGS__))

RwReader rw_reader_make (RwBuilder builder, gconstpointer data, gsize size);

/* Moves the fault into @error, with its path and offset. */
void rw_reader_propagate (RwReader *self, GError **error);

/* The same for input that may go on, whose early end is RW_ERROR_INCOMPLETE. */
void rw_reader_propagate_prefix (RwReader *self, gsize max_bytes, GError **error);

/* Reads a varint of any length whose value fits @n_bits. */
const guint8 *rw_read_long_varint (RwReader *self, const guint8 *cursor, guint n_bits,
                                   guint64 *bits);

/* For elements that are not of @type: only a lenient reader takes them, and only other integers. */
gboolean rw_accept_other_elements (RwBuilder *builder, const RwDescriptor *type,
                                   gboolean found_integers, const char *found);

/* Checks the type @code of a container's keys or elements, where it is not simply @type's. Sets
 * @kind to that on the wire, which for a lenient reader may be another integer's. */
gboolean rw_check_element_code (RwReader *self, gboolean compact, const guint8 *cursor, guint code,
                                const RwDescriptor *type, gsize length, RwKind *kind);

/* Reads an integer of @kind into one of another @type, if it fits. */
const guint8 *rw_read_other_integer (RwReader *self, gboolean compact, const guint8 *cursor,
                                     RwKind kind, const RwDescriptor *type, gpointer value);

/* "i32", "list", or "an unknown type". */
const char *rw_wire_code_get_name (gboolean compact, guint code);

RW_INLINE gboolean
rw_reader_has (RwReader *self, const guint8 *cursor, gsize size)
{
  if (G_LIKELY (size <= (gsize) (self->end - cursor)))
    return TRUE;
  (void) rw_reader_fail_short (self, cursor, size, "");
  return FALSE;
}

/* Checks a container's declared length before any memory is taken for it. Its elements must fit in
 * the rest of the input. That alone would let each level of nesting declare the same bytes again,
 * so every element also claims one byte for itself: its first, or a struct's stop byte. */
RW_INLINE gboolean
rw_reader_claim (RwReader *self, const guint8 *cursor, gsize length, gsize smallest_size)
{
  gsize rest = self->end - cursor;
  guint64 size = (guint64) length * smallest_size;
  if (G_UNLIKELY (size > rest || length > self->unclaimed))
    {
      (void) rw_reader_fail_short (self, cursor, MAX (size, rest + 1),
                                   ": it cannot hold the %zu elements declared", length);
      return FALSE;
    }
  self->unclaimed -= length;
  return TRUE;
}

RW_INLINE gboolean
rw_reader_descend (RwReader *self, const guint8 *cursor)
{
  if (G_LIKELY (rw_descend (&self->builder.depth_left, &self->builder.fault)))
    return TRUE;
  self->failed_at = cursor;
  return FALSE;
}

RW_INLINE const guint8 *
rw_read_varint (RwReader *self, const guint8 *cursor, guint n_bits, guint64 *bits)
{
  if (G_LIKELY (self->end - cursor >= 2))
    {
      if (cursor[0] < 0x80)
        {
          *bits = cursor[0];
          return cursor + 1;
        }
      if (cursor[1] < 0x80)
        {
          *bits = (cursor[0] & 0x7f) | cursor[1] << 7;
          return cursor + 2;
        }
    }

  /* A variable of its own keeps the caller's out of memory. */
  guint64 long_bits = 0;
  cursor = rw_read_long_varint (self, cursor, n_bits, &long_bits);
  *bits = long_bits;
  return cursor;
}

/* Reads a number of any kind, whose @size in C is a constant. */
RW_INLINE const guint8 *
rw_read_number (RwReader *self, gboolean compact, const guint8 *cursor, RwKind kind, gsize size,
                gpointer value)
{
  if (rw_kind_is_varint (compact, kind))
    {
      guint64 bits;
      cursor = rw_read_varint (self, cursor, 8 * size, &bits);
      rw_integer_store (kind, value, rw_unzigzag (bits));
      return cursor;
    }

  if (!rw_reader_has (self, cursor, size))
    return NULL;
  rw_copy_number (compact, value, cursor, size);
  return cursor + size;
}

/* Reads a bool that has a byte to itself. Old compact writers spell false as 0. */
RW_INLINE const guint8 *
rw_read_bool (RwReader *self, gboolean compact, const guint8 *cursor, bool *value)
{
  if (!rw_reader_has (self, cursor, 1))
    return NULL;
  if (G_UNLIKELY (*cursor > (compact ? RW_COMPACT_FALSE : 1)))
    return rw_reader_fail (self, cursor, "%u is not a bool", *cursor);
  *value = *cursor == 1;
  return cursor + 1;
}

/* Reads a bool, a number or a uuid. */
RW_INLINE const guint8 *
rw_read_fixed (RwReader *self, gboolean compact, const guint8 *cursor, RwKind kind, gpointer value)
{
  if (kind == RW_KIND_BOOL)
    return rw_read_bool (self, compact, cursor, value);
  if (kind != RW_KIND_UUID)
    return rw_read_number (self, compact, cursor, kind, rw_fixed_size (kind), value);
  if (!rw_reader_has (self, cursor, sizeof (RwUuid)))
    return NULL;
  memcpy (value, cursor, sizeof (RwUuid));
  return cursor + sizeof (RwUuid);
}

RW_INLINE const guint8 *
rw_read_length (RwReader *self, gboolean compact, const guint8 *cursor, gsize *length)
{
  guint64 bits = 0;
  guint32 fixed = 0;
  const guint8 *next = compact ? rw_read_varint (self, cursor, 32, &bits)
                               : rw_read_number (self, FALSE, cursor, RW_KIND_I32, 4, &fixed);
  *length = compact ? bits : fixed;
  if (G_UNLIKELY (next != NULL && *length > RW_THRIFT_MAX_LENGTH))
    return rw_reader_fail (self, cursor, "the declared length is negative: %d", (gint32) *length);
  return next;
}

/* Reads the length of a string or binary, and checks that its bytes follow. */
RW_INLINE const guint8 *
rw_read_byte_count (RwReader *self, gboolean compact, const guint8 *cursor, gsize *length)
{
  cursor = rw_read_length (self, compact, cursor, length);
  if (G_UNLIKELY (cursor != NULL && *length > (gsize) (self->end - cursor)))
    return rw_reader_fail_short (self, cursor, *length, ": it cannot hold the %zu bytes declared",
                                 *length);
  return cursor;
}

RW_INLINE const guint8 *
rw_read_string (RwReader *self, gboolean compact, const guint8 *cursor, RwString *value)
{
  gsize length;
  cursor = rw_read_byte_count (self, compact, cursor, &length);
  if (cursor == NULL)
    return NULL;

  guint8 *data = rw_builder_take (&self->builder, length + 1, 1);
  if (data == NULL)
    return rw_reader_fail_at (self, cursor);
  if (!rw_utf8_copy (data, cursor, length) && !self->builder.is_lenient)
    return rw_reader_fail (self, cursor, RW_INVALID_UTF8);
  data[length] = '\0';
  *value = (RwString){ (const char *) data, length };
  return cursor + length;
}

RW_INLINE const guint8 *
rw_read_bytes (RwReader *self, gboolean compact, const guint8 *cursor, RwBinary *value)
{
  RwBinary bytes;
  bytes.data = cursor = rw_read_byte_count (self, compact, cursor, &bytes.length);
  if (cursor == NULL)
    return NULL;
  if (!rw_builder_hold (&self->builder, &bytes))
    return rw_reader_fail_at (self, cursor);
  *value = bytes;
  return cursor + bytes.length;
}

/* On entry, @header holds the id of the struct's previous field, or zero. */
RW_INLINE const guint8 *
rw_read_field_header (RwReader *self, gboolean compact, const guint8 *cursor, RwFieldHeader *header)
{
  if (!rw_reader_has (self, cursor, 1))
    return NULL;
  guint first = *cursor;
  header->code = compact ? first & 0x0f : first;
  if (header->code == RW_THRIFT_STOP)
    return first == 0 ? cursor + 1 : rw_reader_fail (self, cursor, "a field has no type");

  int delta = (int) first >> 4;
  if (!compact || G_UNLIKELY (delta == 0))
    return rw_read_number (self, compact, cursor + 1, RW_KIND_I16, 2, &header->id);
  if (G_UNLIKELY (header->id + delta > G_MAXINT16))
    return rw_reader_fail (self, cursor, "field id %d is too large", header->id + delta);
  header->id = (gint16) (header->id + delta);
  return cursor + 1;
}

RW_INLINE const guint8 *
rw_read_list_header (RwReader *self, gboolean compact, const guint8 *cursor,
                     RwContainerHeader *header)
{
  if (!rw_reader_has (self, cursor, 1))
    return NULL;
  header->element_code = compact ? *cursor & 0x0f : *cursor;
  header->length = *cursor >> 4;
  if (compact && header->length != RW_COMPACT_LONG_LIST)
    return cursor + 1;
  return rw_read_length (self, compact, cursor + 1, &header->length);
}

RW_INLINE const guint8 *
rw_read_map_header (RwReader *self, gboolean compact, const guint8 *cursor,
                    RwContainerHeader *header)
{
  *header = (RwContainerHeader){ 0 };
  if (!compact)
    {
      if (!rw_reader_has (self, cursor, 2))
        return NULL;
      header->key_code = cursor[0];
      header->element_code = cursor[1];
      return rw_read_length (self, FALSE, cursor + 2, &header->length);
    }

  /* An empty compact map has no types. */
  cursor = rw_read_length (self, TRUE, cursor, &header->length);
  if (cursor == NULL || header->length == 0)
    return cursor;
  if (!rw_reader_has (self, cursor, 1))
    return NULL;
  header->key_code = *cursor >> 4;
  header->element_code = *cursor & 0x0f;
  return cursor + 1;
}
