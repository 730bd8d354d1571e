#include "runtime/wire/rw-output.h"

#define FIRST_CAPACITY 256

static guint8 *
resize (RwOutput *self, gsize used, gsize capacity)
{
  guint8 *start = capacity <= G_MAXSSIZE ? g_try_realloc (self->start, capacity) : NULL;
  if (start == NULL)
    return rw_fault_null (&self->fault, RW_ERROR_NO_MEMORY, "no memory for %zu bytes of output",
                          capacity);
  self->start = start;
  self->end = start + capacity;
  return start + used;
}

guint8 *
rw_output_open (RwOutput *self, gsize max_depth)
{
  *self = (RwOutput){ .depth_left = max_depth };
  return resize (self, 0, FIRST_CAPACITY);
}

guint8 *
rw_output_grow (RwOutput *self, const guint8 *cursor, gsize size)
{
  /* The margin keeps the few bytes that follow one large piece from doubling the buffer. */
  gsize used = cursor - self->start;
  gsize needed = used + MIN (size, G_MAXSSIZE) + FIRST_CAPACITY;
  return resize (self, used, MAX (needed, 2 * used));
}

GBytes *
rw_output_close (RwOutput *self, const guint8 *cursor, GError **error)
{
  if (cursor != NULL)
    return g_bytes_new_take (self->start, cursor - self->start);

  g_free (self->start);
  rw_fault_propagate (&self->fault, error);
  return NULL;
}
