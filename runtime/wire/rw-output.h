/* Where encoded bytes go: a growing buffer that reports a failed allocation, where GString and
 * GByteArray would abort, or a caller's own buffer. The writer keeps its own cursor, so that it can
 * stay in a register. */
#pragma once

#include "runtime/wire/rw-bytes.h"
#include "runtime/wire/rw-field-order.h"

/* Below this, copying a binary costs less than sending it as a piece of its own. */
#define RW_SMALLEST_GAP 1024

/* A binary that the output leaves out, and the place where it belongs. */
typedef struct
{
  gsize offset;
  RwBinary bytes;
} RwGap;

/* A caller's buffer. Writers reserve more than they use, so near its end they write into scratch
 * memory, which is copied over if it fits and otherwise only counted. */
typedef struct _RwSink
{
  guint8 *buffer;
  gsize capacity;
  gsize size; /* of the output before the present window */
  gboolean is_in_scratch;
  guint8 *large_scratch;
  guint8 scratch[4096];
} RwSink;

typedef struct _RwOutput
{
  guint8 *start;
  guint8 *end;
  gsize depth_left;
  gsize max_bytes;
  gboolean is_lenient;
  GArray *gaps;         /* RwGap; NULL if every binary is to be copied */
  struct _RwSink *sink; /* NULL if the buffer grows */
  RwFieldOrder order;
  RwFault fault;
} RwOutput;

/* These give the first cursor, or NULL after a fault. @limits is nullable. */
guint8 *rw_output_open (RwOutput *self, const RwLimits *limits);
guint8 *rw_output_open_sink (RwOutput *self, const RwLimits *limits, RwSink *sink, gpointer buffer,
                             gsize capacity);

RW_COLD guint8 *rw_output_grow (RwOutput *self, const guint8 *cursor, gsize size);

/* Makes room for @size bytes at @cursor. Gives the cursor, perhaps moved, or NULL after a fault.
 * What was written before may then be out of reach. */
RW_INLINE guint8 *
rw_output_reserve (RwOutput *self, guint8 *cursor, gsize size)
{
  if (G_UNLIKELY (size > (gsize) (self->end - cursor)))
    return rw_output_grow (self, cursor, size);
  return rw_not_null (cursor);
}

/* Gives the cursor after a copy of @bytes, or NULL after a fault. */
RW_INLINE guint8 *
rw_output_append (RwOutput *self, guint8 *cursor, RwBinary bytes)
{
  cursor = rw_output_reserve (self, cursor, bytes.length);
  return cursor != NULL ? rw_copy_bytes (cursor, bytes.data, bytes.length) + bytes.length : NULL;
}

/* Lists @bytes in the output's gaps instead, and gives @cursor. */
guint8 *rw_output_leave_gap (RwOutput *self, guint8 *cursor, RwBinary bytes);

/* Gives the bytes before @cursor. If that is NULL, drops them and reports the fault. */
GBytes *rw_output_close (RwOutput *self, const guint8 *cursor, GError **error);

/* Leaves the size of the whole output in the sink, whether or not it fitted. */
gboolean rw_output_close_sink (RwOutput *self, const guint8 *cursor, GError **error);
