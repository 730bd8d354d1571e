/* A uuid as 8-4-4-4-12 hex digits. GLib can only check that form. */
#pragma once

#include <recwire/rw-descriptor.h>

#define RW_UUID_TEXT_LENGTH 36

static inline gboolean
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

/* Writes RW_UUID_TEXT_LENGTH characters, with no NUL, and gives their end. */
static inline char *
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
