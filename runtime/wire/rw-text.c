#include "runtime/wire/rw-text.h"

#include "runtime/wire/rw-fail.h"

#include <string.h>

#define LONGEST_QUOTE 80 /* characters */

/* Zeroed, so the text ends in a NUL however much of it is used. */
static char *
allocate_text (gsize length, GError **error)
{
  char *text = g_try_malloc0 (length + 1);
  if (text == NULL)
    return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory for %zu bytes of text", length);
  return text;
}

static gunichar
utf16_unit (const guint8 *bytes, gboolean big_endian)
{
  return big_endian ? bytes[0] << 8 | bytes[1] : bytes[1] << 8 | bytes[0];
}

/* g_utf16_to_utf8() would stop silently at a NUL, and needs aligned units in the host's order. A
 * lone surrogate is copied as it is, for the caller's validation to find. */
static char *
convert_utf16 (const guint8 *bytes, gsize size, gboolean big_endian, gsize *length, GError **error)
{
  if (size % 2 != 0)
    return rw_fail_null (error, RW_ERROR_MALFORMED, "UTF-16 text ends inside a character");
  char *text = allocate_text (size / 2 * 3, error);
  if (text == NULL)
    return NULL;

  *length = 0;
  for (gsize i = 0; i < size; i += 2)
    {
      gunichar character = utf16_unit (bytes + i, big_endian);
      gunichar next = i + 2 < size ? utf16_unit (bytes + i + 2, big_endian) : 0;
      if ((character & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00)
        {
          character = 0x10000 + ((character & 0x3ff) << 10) + (next & 0x3ff);
          i += 2;
        }
      *length += g_unichar_to_utf8 (character, text + *length);
    }
  return text;
}

static char *
copy_utf8 (const guint8 *bytes, gsize size, gsize *length, GError **error)
{
  char *text = allocate_text (size, error);
  if (text != NULL && size > 0)
    memcpy (text, bytes, size);
  *length = size;
  return text;
}

const char *
rw_text_identify (gconstpointer data, gsize size)
{
#define START(bytes) (bytes), sizeof (bytes) - 1
  static const struct
  {
    const char *start;
    gsize size;
    const char *kind;
  } kinds[] = {
    { START ("version https://git-lfs"), "a Git LFS pointer; run `git lfs pull`" },
    { START ("<!DOCTYPE html"), "a web page; download the raw file" },
    { START ("<!doctype html"), "a web page; download the raw file" },
    { START ("\x1f\x8b\x08"), "compressed with gzip; unpack it" },
    { START ("PK\x03\x04"), "a zip archive, as torch.save writes" },
    { START ("{\\rtf"), "rich text; save it as plain text" },
    { START ("\xff\xfe\0\0"), "UTF-32; save it as UTF-8" },
    { START ("\0\0\xfe\xff"), "UTF-32; save it as UTF-8" },
  };
#undef START
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (size >= kinds[i].size && memcmp (data, kinds[i].start, kinds[i].size) == 0)
      return kinds[i].kind;
  return NULL;
}

gboolean
rw_text_is_curly_quote (gunichar character)
{
  return character >= 0x2018 && character <= 0x201f;
}

static char *
convert (const guint8 *bytes, gsize size, gsize *length, GError **error)
{
  const char *kind = rw_text_identify (bytes, size);
  if (kind != NULL)
    return rw_fail_null (error, RW_ERROR_MALFORMED, "it is %s", kind);

  /* A tool that reads a BOM as text and then adds its own leaves two. */
  gsize start = 0;
  while (size - start >= 3 && memcmp (bytes + start, "\xef\xbb\xbf", 3) == 0)
    start += 3;
  if (start > 0)
    return copy_utf8 (bytes + start, size - start, length, error);
  if (size >= 2 && (memcmp (bytes, "\xfe\xff", 2) == 0 || memcmp (bytes, "\xff\xfe", 2) == 0))
    return convert_utf16 (bytes + 2, size - 2, bytes[0] == 0xfe, length, error);

  /* Without a BOM, an ASCII first character shows UTF-16 by its zero byte. */
  if (size >= 2 && size % 2 == 0 && (bytes[0] == 0) != (bytes[1] == 0))
    return convert_utf16 (bytes, size, bytes[0] == 0, length, error);
  return copy_utf8 (bytes, size, length, error);
}

char *
rw_text_to_utf8 (gconstpointer data, gsize size, gsize *length, GError **error)
{
  gsize text_length;
  g_autofree char *text = convert (data, size, &text_length, error);
  if (text == NULL)
    return NULL;

  const char *invalid;
  if (!g_utf8_validate_len (text, text_length, &invalid))
    {
      g_autofree char *position = rw_text_describe_position (text, invalid - text);
      return rw_fail_null (error, RW_ERROR_MALFORMED, "%s: %s", position,
                           *invalid == '\0'
                               ? "a NUL byte, so this is not text"
                               : "the text is not valid UTF-8 or UTF-16; save it as UTF-8");
    }
  if (length != NULL)
    *length = text_length;
  return g_steal_pointer (&text);
}

char *
rw_text_describe_position (const char *text, gsize offset)
{
  gsize line = 1, column = 1;
  for (gsize i = 0; i < offset; i++)
    if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n'))
      {
        line++;
        column = 1;
      }
    else if ((text[i] & 0xc0) != 0x80)
      column++;
  return g_strdup_printf ("line %zu, column %zu", line, column);
}

char *
rw_text_escape (const char *text, gsize length, guint max_characters)
{
  GString *escaped = g_string_new (NULL);
  gsize i = 0;
  for (guint count = 0; i < length && count < max_characters; count++)
    {
      gunichar character = g_utf8_get_char_validated (text + i, (gssize) (length - i));
      if (g_unichar_validate (character) && g_unichar_isprint (character)
          && !rw_is_control (character))
        {
          g_string_append_unichar (escaped, character);
          i += g_unichar_to_utf8 (character, NULL);
        }
      else
        g_string_append_printf (escaped, "\\x%02x", (guint8) text[i++]);
    }
  g_string_append (escaped, i < length ? "..." : "");
  return g_string_free (escaped, FALSE);
}

char *
rw_text_quote (const char *text, gsize length)
{
  g_autofree char *escaped = rw_text_escape (text, length, LONGEST_QUOTE);
  return g_strconcat ("'", escaped, "'", NULL);
}

gboolean
rw_uuid_parse (const char *text, RwUuid *uuid)
{
  if (!g_uuid_string_is_valid (text))
    return FALSE;
  for (gsize i = 0; i < sizeof uuid->bytes; i++, text += 2)
    {
      text += *text == '-';
      uuid->bytes[i] = g_ascii_xdigit_value (text[0]) * 16 + g_ascii_xdigit_value (text[1]);
    }
  return TRUE;
}

char *
rw_put_uuid (char *text, const RwUuid *uuid)
{
  static const char digits[] = "0123456789abcdef";
  for (gsize i = 0; i < sizeof uuid->bytes; i++)
    {
      if (i == 4 || i == 6 || i == 8 || i == 10)
        *text++ = '-';
      *text++ = digits[uuid->bytes[i] >> 4];
      *text++ = digits[uuid->bytes[i] & 0x0f];
    }
  return text;
}
