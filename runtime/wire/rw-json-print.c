#include "runtime/wire/rw-json-print.h"

#include "runtime/wire/rw-bytes.h"
#include "runtime/wire/rw-text.h"

#define LONGEST_CHARACTER 12 /* a surrogate pair */

static const char hex_digits[] = "0123456789abcdef";

static guint8 *
reserve (RwOutput *output, guint8 *cursor, gsize size)
{
  return cursor != NULL ? rw_output_reserve (output, cursor, size) : NULL;
}

guint8 *
rw_print_integer (RwOutput *output, guint8 *cursor, gint64 value)
{
  cursor = reserve (output, cursor, RW_DECIMAL_MAX_SIZE);
  return cursor != NULL ? (guint8 *) rw_put_integer ((char *) cursor, value) : NULL;
}

guint8 *
rw_print_double (RwOutput *output, guint8 *cursor, double value)
{
  cursor = reserve (output, cursor, RW_DECIMAL_MAX_SIZE);
  return cursor != NULL ? (guint8 *) rw_put_double ((char *) cursor, value) : NULL;
}

static guint8 *
put_hex_byte (guint8 *cursor, guint8 byte)
{
  *cursor++ = hex_digits[byte >> 4];
  *cursor++ = hex_digits[byte & 0x0f];
  return cursor;
}

static guint8 *
put_unicode_escape (guint8 *cursor, guint unit)
{
  *cursor++ = '\\';
  *cursor++ = 'u';
  return put_hex_byte (put_hex_byte (cursor, unit >> 8), unit & 0xff);
}

static guint8 *
put_escape (guint8 *cursor, gunichar character)
{
  static const char letters[0x80] = {
    ['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
    ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't',
  };
  if (character < 0x80 && letters[character] != '\0')
    {
      *cursor++ = '\\';
      *cursor++ = letters[character];
      return cursor;
    }
  if (character < 0x10000)
    return put_unicode_escape (cursor, character);
  cursor = put_unicode_escape (cursor, 0xd800 + ((character - 0x10000) >> 10));
  return put_unicode_escape (cursor, 0xdc00 + (character & 0x3ff));
}

/* A byte that is not UTF-8 is half of a surrogate pair, as with Python's surrogateescape. */
static gunichar
character_for_byte (guint8 byte)
{
  return byte < 0x80 ? byte : 0xdc00 + byte;
}

RW_INLINE guint8 *
print_characters (RwOutput *output, guint8 *cursor, const char *text, gsize length,
                  gboolean keeps_utf8)
{
  for (gsize i = 0; i < length;)
    {
      if ((cursor = reserve (output, cursor, LONGEST_CHARACTER)) == NULL)
        return NULL;
      const char *next = text + i;
      if ((g_ascii_isprint (*next) && *next != '"' && *next != '\\')
          || (keeps_utf8 && (guchar) *next >= 0x7f))
        {
          *cursor++ = text[i++];
          continue;
        }
      cursor = put_escape (cursor, *next == RW_JSON_NUL[0]
                                       ? character_for_byte (rw_json_unmask_byte (next))
                                       : g_utf8_get_char (next));
      i += g_utf8_next_char (next) - next;
    }
  return cursor;
}

guint8 *
rw_print_string (RwOutput *output, guint8 *cursor, RwString string)
{
  cursor = rw_print_text (output, cursor, "\"");
  cursor = print_characters (output, cursor, string.data, string.length, FALSE);
  return rw_print_text (output, cursor, "\"");
}

/* GLib stops at a NUL as it does at a fault. */
static guint8 *
print_any_bytes (RwOutput *output, guint8 *cursor, const char *text, gsize length)
{
  for (const char *end = text + length, *stop; text < end; text = stop + (stop < end))
    {
      g_utf8_validate_len (text, end - text, &stop);
      cursor = print_characters (output, cursor, text, stop - text, FALSE);
      if (stop < end && (cursor = reserve (output, cursor, LONGEST_CHARACTER)) != NULL)
        cursor = put_escape (cursor, character_for_byte (*stop));
    }
  return cursor;
}

guint8 *
rw_print_checked_string (RwOutput *output, guint8 *cursor, RwString string, gboolean keeps_utf8)
{
  if (!rw_check_span (string.data, string.length, &output->fault))
    return NULL;
  const char *text = string.length > 0 ? string.data : "";
  gboolean is_valid = rw_utf8_is_valid (text, string.length);
  if (!is_valid && !output->is_lenient)
    return rw_fault_null (&output->fault, RW_ERROR_INVALID, RW_INVALID_UTF8);

  cursor = rw_print_text (output, cursor, "\"");
  cursor = is_valid || keeps_utf8
               ? print_characters (output, cursor, text, string.length, keeps_utf8)
               : print_any_bytes (output, cursor, text, string.length);
  return rw_print_text (output, cursor, "\"");
}

guint8 *
rw_print_base64 (RwOutput *output, guint8 *cursor, RwBinary bytes)
{
  cursor = rw_print_text (output, cursor, "\"");
  /* There is room for the last quote too, so a caller can still reach the padding. */
  cursor = reserve (output, cursor, (MIN (bytes.length, G_MAXSSIZE) / 3 + 2) * 4);
  if (cursor != NULL && bytes.length > 0)
    {
      int state = 0, saved = 0;
      cursor += g_base64_encode_step (bytes.data, bytes.length, FALSE, (char *) cursor, &state,
                                      &saved);
      cursor += g_base64_encode_close (FALSE, (char *) cursor, &state, &saved);
    }
  return rw_print_text (output, cursor, "\"");
}

guint8 *
rw_print_uuid (RwOutput *output, guint8 *cursor, const RwUuid *uuid)
{
  cursor = reserve (output, rw_print_text (output, cursor, "\""), RW_UUID_TEXT_LENGTH);
  if (cursor == NULL)
    return NULL;
  return rw_print_text (output, (guint8 *) rw_put_uuid ((char *) cursor, uuid), "\"");
}

static guint8 *
print_children (RwOutput *output, guint8 *cursor, const cJSON *node)
{
  if (cursor == NULL || !rw_descend (&output->depth_left, &output->fault))
    return NULL;

  gboolean is_object = cJSON_IsObject (node);
  cursor = rw_print_text (output, cursor, is_object ? "{" : "[");
  gsize index = 0;
  for (const cJSON *child = node->child; child != NULL && cursor != NULL; child = child->next)
    {
      cursor = rw_print_separator (output, cursor, index++);
      if (is_object)
        {
          cursor = rw_print_string (output, cursor, rw_string (child->string));
          cursor = rw_print_text (output, cursor, ": ");
        }
      cursor = rw_print_tree (output, cursor, child);
    }
  output->depth_left++;
  return rw_print_text (output, cursor, is_object ? "}" : "]");
}

guint8 *
rw_print_tree (RwOutput *output, guint8 *cursor, const cJSON *node)
{
  if (cJSON_IsString (node))
    return rw_print_string (output, cursor, rw_string (node->valuestring));
  if (cJSON_IsNumber (node))
    return rw_print_span (output, cursor, node->valuestring,
                          rw_json_measure_number (node->valuestring));
  if (cJSON_IsBool (node))
    return rw_print_text (output, cursor, cJSON_IsTrue (node) ? "true" : "false");
  if (cJSON_IsNull (node))
    return rw_print_text (output, cursor, "null");
  return print_children (output, cursor, node);
}
