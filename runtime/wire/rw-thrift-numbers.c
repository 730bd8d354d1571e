#include "runtime/wire/rw-thrift-numbers.h"

#define HIGH_BITS G_GUINT64_CONSTANT (0x8080808080808080)

RW_INLINE RwKind
integer_kind (gsize size)
{
  return size == 2 ? RW_KIND_I16 : size == 4 ? RW_KIND_I32 : RW_KIND_I64;
}

RW_INLINE void
copy_big_endian (guint8 *to, const guint8 *from, gsize count, gsize size)
{
  for (gsize i = 0; i < count * size; i += size)
    rw_copy_number (FALSE, to + i, from + i, size);
}

void
rw_copy_numbers (gboolean compact, guint8 *to, const guint8 *from, gsize count, gsize size)
{
  if (size == 1 || G_BYTE_ORDER == (compact ? G_LITTLE_ENDIAN : G_BIG_ENDIAN))
    memcpy (to, from, count * size);
  else if (size == 2)
    copy_big_endian (to, from, count, 2);
  else if (size == 4)
    copy_big_endian (to, from, count, 4);
  else
    copy_big_endian (to, from, count, 8);
}

guint8 *
rw_put_varints (guint8 *cursor, const guint8 *items, gsize count, gsize size)
{
  for (gsize i = 0; i < count; i++)
    cursor = rw_put_varint (cursor,
                            rw_zigzag (rw_integer_load (integer_kind (size), items + i * size)));
  return cursor;
}

/* Closes the gaps between the seven-bit groups of a word. */
RW_INLINE guint64
pack_groups (guint64 word)
{
  word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
  word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
  return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

gsize
rw_take_varints (const guint8 **cursor, const guint8 *end, guint8 *items, gsize count, gsize size)
{
  const guint8 *next = *cursor;
  gsize i = 0;
  for (; i < count && end - next >= 8; i++)
    {
      guint64 word;
      rw_copy_number (TRUE, &word, next, 8);
      guint64 last_bytes = ~word & HIGH_BITS;
      if (last_bytes == 0)
        break;
      gsize length = __builtin_ctzll (last_bytes) / 8 + 1;
      guint64 bits = pack_groups (word & (last_bytes ^ (last_bytes - 1)));
      if (size < 8 && (length > 5 || bits >> (8 * size) != 0))
        break;
      rw_integer_store (integer_kind (size), items + i * size, rw_unzigzag (bits));
      next += length;
    }
  *cursor = next;
  return i;
}
