#include "runtime/wire/rw-output.h"

#define FIRST_CAPACITY 256

static void
start_output (RwOutput *self, const RwLimits *limits)
{
  RwLimits filled;
  rw_limits_read (limits, &filled);
  *self = (RwOutput){
    .depth_left = filled.max_depth,
    .max_bytes = limits != NULL && limits->max_bytes != 0 ? limits->max_bytes : G_MAXSIZE,
    .is_lenient = filled.lenient,
  };
}

static gboolean
check_size (RwOutput *self, gsize size)
{
  return size <= self->max_bytes
         || rw_fault (&self->fault, RW_ERROR_LIMIT, "the output is past the limit of %zu bytes",
                      self->max_bytes);
}

static guint8 *
set_window (RwOutput *self, guint8 *start, gsize capacity)
{
  self->start = start;
  self->end = start + capacity;
  return start;
}

/* Makes @block the window, with @capacity bytes. After a fault it is as it was. */
static gboolean
resize (RwOutput *self, guint8 **block, gsize capacity)
{
  guint8 *start = capacity <= G_MAXSSIZE ? g_try_realloc (*block, capacity) : NULL;
  if (start == NULL)
    return rw_fault (&self->fault, RW_ERROR_NO_MEMORY, "no memory for %zu bytes of output",
                     capacity);
  *block = set_window (self, start, capacity);
  return TRUE;
}

guint8 *
rw_output_open (RwOutput *self, const RwLimits *limits)
{
  start_output (self, limits);
  return resize (self, &self->start, FIRST_CAPACITY) ? self->start : NULL;
}

/* Finds a window of at least @size bytes, in the caller's buffer if that still has them. */
static guint8 *
move_window (RwOutput *self, gsize size)
{
  RwSink *sink = self->sink;
  gsize last = MIN (sink->capacity, self->max_bytes);
  sink->is_in_scratch = sink->size >= last || size > last - sink->size;
  if (!sink->is_in_scratch)
    return set_window (self, sink->buffer + sink->size, last - sink->size);
  if (size <= sizeof sink->scratch)
    return set_window (self, sink->scratch, sizeof sink->scratch);
  return resize (self, &sink->large_scratch, size) ? self->start : NULL;
}

guint8 *
rw_output_open_sink (RwOutput *self, const RwLimits *limits, RwSink *sink, gpointer buffer,
                     gsize capacity)
{
  start_output (self, limits);
  self->sink = sink;
  sink->buffer = buffer;
  sink->capacity = capacity;
  sink->size = 0;
  sink->large_scratch = NULL;
  return move_window (self, 0);
}

static gboolean
drain (RwOutput *self, const guint8 *cursor)
{
  RwSink *sink = self->sink;
  gsize used = cursor - self->start;
  if (sink->is_in_scratch && used > 0 && sink->size + used <= sink->capacity)
    memcpy (sink->buffer + sink->size, self->start, used);
  sink->size += used;
  return check_size (self, sink->size);
}

guint8 *
rw_output_grow (RwOutput *self, const guint8 *cursor, gsize size)
{
  if (self->sink != NULL)
    return drain (self, cursor) ? move_window (self, size) : NULL;

  /* The margin keeps the few bytes that follow one large piece from doubling the buffer. */
  gsize used = cursor - self->start;
  gsize needed = used + MIN (size, G_MAXSSIZE) + FIRST_CAPACITY;
  if (!check_size (self, used) || !resize (self, &self->start, MAX (needed, 2 * used)))
    return NULL;
  return self->start + used;
}

guint8 *
rw_output_leave_gap (RwOutput *self, guint8 *cursor, RwBinary bytes)
{
  RwGap gap = { cursor - self->start, bytes };
  g_array_append_val (self->gaps, gap);
  return cursor;
}

GBytes *
rw_output_close (RwOutput *self, const guint8 *cursor, GError **error)
{
  rw_field_order_clear (&self->order);
  if (cursor != NULL && check_size (self, cursor - self->start))
    return g_bytes_new_take (self->start, cursor - self->start);

  g_free (self->start);
  rw_fault_propagate (&self->fault, error);
  return NULL;
}

gboolean
rw_output_close_sink (RwOutput *self, const guint8 *cursor, GError **error)
{
  rw_field_order_clear (&self->order);
  gboolean is_done = cursor != NULL && drain (self, cursor);
  g_free (self->sink->large_scratch);
  if (!is_done)
    rw_fault_propagate (&self->fault, error);
  return is_done;
}
