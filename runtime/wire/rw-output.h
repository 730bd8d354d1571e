/* A growing buffer that reports a failed allocation, where GString and GByteArray would abort.
 * The writer keeps its own cursor, so that it can stay in a register. */
#pragma once

#include "runtime/wire/rw-value.h"

/* Below this, copying a binary costs less than sending it as a piece of its own. */
#define RW_SMALLEST_GAP 1024

/* A binary that the output leaves out, and the place where it belongs. */
typedef struct
{
  gsize offset;
  RwBinary bytes;
} RwGap;

typedef struct
{
  guint8 *start;
  guint8 *end;
  gsize depth_left;
  GArray *gaps; /* RwGap; NULL if every binary is to be copied */
  RwFault fault;
} RwOutput;

/* Gives the first cursor, or NULL after a fault. */
guint8 *rw_output_open (RwOutput *self, gsize max_depth);

RW_COLD guint8 *rw_output_grow (RwOutput *self, const guint8 *cursor, gsize size);

/* Makes room for @size bytes at @cursor. Gives the cursor, perhaps moved, or NULL after a fault. */
RW_INLINE guint8 *
rw_output_reserve (RwOutput *self, guint8 *cursor, gsize size)
{
  if (G_UNLIKELY (size > (gsize) (self->end - cursor)))
    return rw_output_grow (self, cursor, size);
  return rw_not_null (cursor);
}

/* Gives the bytes before @cursor. If that is NULL, drops them and reports the fault. */
GBytes *rw_output_close (RwOutput *self, const guint8 *cursor, GError **error);
