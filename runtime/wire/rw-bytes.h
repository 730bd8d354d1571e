/* Copying binaries and strings, and checking strings, which are UTF-8 that may hold NULs. */
#pragma once

#include "runtime/wire/rw-value.h"

static inline gboolean
rw_utf8_is_valid (const char *text, gsize length)
{
  /* GLib stops at a NUL as it does at a fault. */
  const char *end = text + length, *stop;
  while (!g_utf8_validate_len (text, end - text, &stop))
    {
      if (*stop != '\0')
        return FALSE;
      text = stop + 1;
    }
  return TRUE;
}

/* Copies up to eight bytes, and gives them. */
RW_INLINE guint64
rw_copy_word (guint8 *to, const guint8 *from, gsize offset, gsize size)
{
  guint64 word = 0;
  memcpy (&word, from + offset, size);
  memcpy (to + offset, &word, size);
  return word;
}

/* Copies bytes as overlapping words, which for a few is faster than a call. Gives the words' OR. */
RW_INLINE guint64
rw_copy_words (guint8 *to, const guint8 *from, gsize length)
{
  guint64 bits = 0;
  if (length >= 8)
    {
      bits = rw_copy_word (to, from, 0, 8) | rw_copy_word (to, from, length - 8, 8);
      for (gsize i = 8; G_UNLIKELY (i + 8 < length); i += 8)
        bits |= rw_copy_word (to, from, i, 8);
    }
  else if (length >= 4)
    bits = rw_copy_word (to, from, 0, 4) | rw_copy_word (to, from, length - 4, 4);
  else
    for (gsize i = 0; i < length; i++)
      bits |= rw_copy_word (to, from, i, 1);
  return bits;
}

RW_INLINE guint8 *
rw_copy_bytes (guint8 *to, const guint8 *from, gsize length)
{
  if (length > 32)
    return memcpy (to, from, length);
  rw_copy_words (to, from, length);
  return to;
}

/* Copies a string and says whether it is valid. Most are ASCII, which the copy shows on its way. */
RW_INLINE gboolean
rw_utf8_copy (guint8 *to, const guint8 *from, gsize length)
{
  return G_LIKELY ((rw_copy_words (to, from, length) & 0x8080808080808080) == 0)
         || rw_utf8_is_valid ((const char *) from, length);
}
