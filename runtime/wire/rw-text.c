#include "runtime/wire/rw-text.h"

#include "runtime/wire/rw-fail.h"

#include <string.h>

#define LONGEST_QUOTE 80 /* characters */

char *
rw_text_new (gconstpointer data, gsize size, GError **error)
{
  const char *bytes = size > 0 ? data : "", *start = bytes, *end = bytes + size, *invalid;

  /* A tool that reads a byte order mark as text, and then adds its own, leaves two. */
  while (end - start >= 3 && memcmp (start, "\xef\xbb\xbf", 3) == 0)
    start += 3;
  if (!g_utf8_validate_len (start, end - start, &invalid))
    {
      g_autofree char *position = rw_text_describe_position (start, invalid - start);
      return rw_fail_null (error, RW_ERROR_MALFORMED,
                           "%s: this is not UTF-8 text (at byte offset %td); save it as UTF-8",
                           position, invalid - bytes);
    }

  char *text = g_try_malloc0 (end - start + 1);
  if (text == NULL)
    return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory for %zu bytes of text", size);
  return memcpy (text, start, end - start);
}

gboolean
rw_text_is_curly_quote (gunichar character)
{
  return character >= 0x2018 && character <= 0x201f;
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
