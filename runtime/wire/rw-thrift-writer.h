/* The pieces of a Thrift message, written.
 *
 * Each function takes the cursor and gives the one after what it wrote, or NULL after a fault.
 * Whoever writes a field or an element first reserves RW_HEADROOM, so the rw_put_ functions need no
 * check of their own. Those for values of fixed size are in rw-put.h. */
#pragma once

#include "runtime/wire/rw-bytes.h"
#include "runtime/wire/rw-output.h"
#include "runtime/wire/rw-thrift-format.h"

RW_INLINE guint8 *
rw_put_length (gboolean compact, guint8 *cursor, guint32 length)
{
  return compact ? rw_put_varint (cursor, length)
                 : rw_put_number (FALSE, cursor, RW_KIND_I32, 4, &length);
}

RW_INLINE guint8 *
rw_put_list_header (gboolean compact, guint8 *cursor, guint8 code, gsize length)
{
  *cursor++ = compact ? MIN (length, RW_COMPACT_LONG_LIST) << 4 | code : code;
  return compact && length < RW_COMPACT_LONG_LIST ? cursor
                                                  : rw_put_length (compact, cursor, length);
}

RW_INLINE guint8 *
rw_put_map_header (gboolean compact, guint8 *cursor, guint8 key_code, guint8 element_code,
                   gsize length)
{
  if (!compact)
    {
      *cursor++ = key_code;
      *cursor++ = element_code;
    }
  cursor = rw_put_length (compact, cursor, length);
  if (compact && length > 0)
    *cursor++ = key_code << 4 | element_code;
  return cursor;
}

RW_INLINE guint8 *
rw_write_string (RwOutput *output, gboolean compact, guint8 *cursor, RwString string)
{
  if (!rw_check_length (string.data, string.length, &output->fault))
    return NULL;
  cursor
      = rw_output_reserve (output, rw_put_length (compact, cursor, string.length), string.length);
  if (cursor == NULL)
    return NULL;
  if (!rw_utf8_copy (cursor, (const guint8 *) string.data, string.length) && !output->is_lenient)
    return rw_fault_null (&output->fault, RW_ERROR_INVALID, RW_INVALID_UTF8);
  return cursor + string.length;
}

RW_INLINE guint8 *
rw_write_bytes (RwOutput *output, gboolean compact, guint8 *cursor, RwBinary bytes)
{
  if (!rw_check_length (bytes.data, bytes.length, &output->fault))
    return NULL;
  cursor = rw_put_length (compact, cursor, bytes.length);
  if (G_UNLIKELY (bytes.length >= RW_SMALLEST_GAP && output->gaps != NULL))
    return rw_output_leave_gap (output, cursor, bytes);
  return rw_output_append (output, cursor, bytes);
}

/* Reserves RW_HEADROOM too. */
RW_INLINE guint8 *
rw_write_field_header (RwOutput *output, gboolean compact, guint8 *cursor, gint16 id, int *last_id,
                       RwKind kind, gconstpointer value)
{
  cursor = rw_output_reserve (output, cursor, RW_HEADROOM);
  return cursor != NULL ? rw_put_field_header (compact, cursor, id, last_id, kind, value) : NULL;
}

RW_INLINE guint8 *
rw_write_stop (RwOutput *output, guint8 *cursor)
{
  cursor = rw_output_reserve (output, cursor, 1);
  if (cursor != NULL)
    *cursor++ = RW_THRIFT_STOP;
  return cursor;
}
