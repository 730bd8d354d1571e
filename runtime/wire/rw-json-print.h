/* The pieces of JSON text, spelled as Python's json.dumps() spells them.
 *
 * Each function takes the cursor and gives the one after what it wrote. NULL means a fault, and a
 * NULL cursor passes through, so that a run of calls needs one check. */
#pragma once

#include "runtime/wire/rw-json.h"
#include "runtime/wire/rw-output.h"

/* These two print @text as it is. */
RW_INLINE guint8 *
rw_print_span (RwOutput *output, guint8 *cursor, const char *text, gsize length)
{
  if (cursor == NULL || (cursor = rw_output_reserve (output, cursor, length)) == NULL)
    return NULL;
  return mempcpy (cursor, text, length);
}

#define rw_print_text(output, cursor, text) rw_print_span (output, cursor, text, strlen (text))

/* Prints the ", " that comes before every item but the first. */
RW_INLINE guint8 *
rw_print_separator (RwOutput *output, guint8 *cursor, gsize index)
{
  return index > 0 ? rw_print_text (output, cursor, ", ") : cursor;
}

guint8 *rw_print_integer (RwOutput *output, guint8 *cursor, gint64 value);
guint8 *rw_print_double (RwOutput *output, guint8 *cursor, double value);

/* @string is valid UTF-8, in which RW_JSON_NUL may stand for a NUL. */
guint8 *rw_print_string (RwOutput *output, guint8 *cursor, RwString string);

/* Prints a value's string, or refuses it. With @keeps_utf8 it has no escape that JSON does not
 * need. Otherwise a lenient output has one of \udc80 to \udcff for each byte that is not UTF-8. */
guint8 *rw_print_checked_string (RwOutput *output, guint8 *cursor, RwString string,
                                 gboolean keeps_utf8);

guint8 *rw_print_base64 (RwOutput *output, guint8 *cursor, RwBinary bytes);
guint8 *rw_print_uuid (RwOutput *output, guint8 *cursor, const RwUuid *uuid);

/* Prints a tree from rw_json_parse(), whose numbers keep their spelling. */
guint8 *rw_print_tree (RwOutput *output, guint8 *cursor, const cJSON *node);
