/* What memory alone allows: loops that move the bytes of a lookup or a permutation, and compute
 * nothing. They look inside the model, so that they touch the very pages that it does.
 *
 * A batch's rows are read in their order, but are dealt out evenly to its bags. The same bytes
 * move however ragged the bags are, and the end of a bag is never a mispredicted branch. */
#include "kernels/cpu/rw-memory.h"
#include "runtime/backend/rw-thread-pool.h"
#include "runtime/model/rw-model-private.h"

#define MAX_TARGETS 2

/* The most cache lines in a row. Each number up to it has a copy of the loops. */
#define MAX_LINES 8

/* Some processors drop a prefetch when they are busy, so asking again nearer the row can pay. */
#define MAX_ASKS 3

typedef struct
{
  const RwPlan *plan;
  RwThreadPool *pool;
  gsize n_threads;
  gsize n_lines, last_byte; /* of a row, in every table */

  /* The current call. */
  const guintptr *rows;
  gsize batch_size;
  gsize length, n_longer; /* of a bag, and how many of the first bags have a row more */
  guint8 *const *outputs;
  gsize lookahead; /* rows */
  gsize n_asks;    /* prefetches of each line; 0 for none */
  gsize burst;     /* rows whose pages are touched together, ahead of time; 0 for none */
} Limit;

Limit *limit_new (const RwModel *model, gint64 n_threads, GError **error);
void limit_free (Limit *self);
gboolean limit_find_tables (const RwModel *model, guintptr *addresses, gint64 *strides);
gboolean limit_run (Limit *self, const guintptr *rows, gint64 n_rows, gint64 batch_size,
                    guint8 *const *outputs, gint64 lookahead, gint64 n_asks, gint64 burst);
gboolean limit_copy (const guint8 *source, guint8 *target, gint64 n_bytes);

/* The most lines that one of @rows lies in. */
static gsize
count_lines (const RwRows *rows)
{
  gsize bits = (guintptr) rows->data | rows->stride | RW_CACHE_LINE, alignment = bits & -bits;
  gsize end = RW_CACHE_LINE - alignment + rw_row_bytes (rows->format, rows->dim);
  return (end + RW_CACHE_LINE - 1) / RW_CACHE_LINE;
}

static gboolean
has_loops (const RwPlanLookup *lookup, const RwRows *first)
{
  const RwRows *rows = &lookup->table->rows;
  return rows->format == first->format && rows->dim == first->dim && rows->stride == first->stride
         && count_lines (rows) == count_lines (first) && count_lines (rows) <= MAX_LINES
         && rows->dim * sizeof (float) % RW_CACHE_LINE == 0
         && lookup->destinations->len <= MAX_TARGETS;
}

Limit *
limit_new (const RwModel *model, gint64 n_threads, GError **error)
{
  const RwRows *first = &model->plan->lookups[0].table->rows;
  for (gsize i = 0; i < model->plan->n_lookups; i++)
    if (!has_loops (&model->plan->lookups[i], first))
      {
        g_set_error (error, RW_ERROR, RW_ERROR_UNSUPPORTED, "the limit has no loop for lookup %zu",
                     i);
        return NULL;
      }

  Limit self = { .plan = model->plan,
                 .pool = rw_thread_pool_new (n_threads, error),
                 .n_threads = n_threads,
                 .n_lines = count_lines (first),
                 .last_byte = rw_row_bytes (first->format, first->dim) - 1 };
  return self.pool != NULL ? g_memdup2 (&self, sizeof self) : NULL;
}

void
limit_free (Limit *self)
{
  rw_thread_pool_free (self->pool);
  g_free (self);
}

/* Where the rows of each lookup lie. */
gboolean
limit_find_tables (const RwModel *model, guintptr *addresses, gint64 *strides)
{
  for (gsize i = 0; i < model->plan->n_lookups; i++)
    {
      const RwRows *rows = &model->plan->lookups[i].table->rows;
      addresses[i] = (guintptr) rows->data;
      strides[i] = (gint64) rows->stride;
    }
  return TRUE;
}

RW_INLINE void
fill (guint8 *target, gsize n_bytes, RwVec values, gboolean stream)
{
  for (const guint8 *end = target + n_bytes; target < end; target += RW_CACHE_LINE)
#pragma GCC unroll 4
    for (gsize offset = 0; offset < RW_CACHE_LINE; offset += sizeof values)
      if (stream)
        rw_vec_stream (target + offset, values);
      else
        rw_vec_store (target + offset, values);
}

RW_INLINE const guint8 *
find_line (guintptr row, gsize line, gsize n_lines, gsize last_byte)
{
  return (const guint8 *) (row + (line + 1 < n_lines ? line * RW_CACHE_LINE : last_byte));
}

/* A byte of every cache line. With a constant @n_lines and @n_asks, the inner loops unroll. */
RW_INLINE guint
touch_rows (const guintptr *rows, gsize n_rows, const gsize *distances, gsize n_asks, gsize n_lines,
            gsize last_byte)
{
  guint sum = 0;
  for (gsize i = 0; i < n_rows; i++)
    {
#pragma GCC unroll 3
      for (gsize ask = 0; ask < n_asks; ask++)
#pragma GCC unroll 8
        for (gsize line = 0; line < n_lines; line++)
          __builtin_prefetch (find_line (rows[i + distances[ask]], line, n_lines, last_byte));
#pragma GCC unroll 8
      for (gsize line = 0; line < n_lines; line++)
        sum += *find_line (rows[i], line, n_lines, last_byte);
    }
  return sum;
}

static gsize
find_targets (const Limit *self, const RwPlanLookup *lookup, RwPoolTarget *targets)
{
  gsize n_targets = lookup->destinations->len;
  for (gsize i = 0; i < n_targets; i++)
    {
      RwPlanDestination place = g_array_index (lookup->destinations, RwPlanDestination, i);
      targets[i].base = self->outputs[place.output] + place.column * sizeof (float);
      targets[i].stride = self->plan->outputs[place.output].width * sizeof (float);
    }
  return n_targets;
}

RW_INLINE void
run_bags (const Limit *self, gsize index, gsize n_lines, gsize n_asks)
{
  const RwPlanLookup *lookup = &self->plan->lookups[index];
  RwPoolTarget targets[MAX_TARGETS] = { 0 };
  gsize n_targets = find_targets (self, lookup, targets);
  gsize n_bytes = lookup->table->rows.dim * sizeof (float), last_byte = self->last_byte;
  gsize n_bags = self->batch_size, first_bag = index * n_bags, burst = self->burst;
  gsize shortest = self->length, n_longer = self->n_longer;
  const guintptr *rows = self->rows + first_bag * shortest + MIN (first_bag, n_longer);
  const guintptr *touched = rows;
  const gsize distances[MAX_ASKS] = { self->lookahead, self->lookahead / 2, self->lookahead / 6 };
  gboolean stream = rw_should_stream (targets->base, targets->stride, n_bags, n_bytes);

  for (gsize bag = 0; bag < n_bags; bag++)
    {
      if (burst > 0 && touched < rows + burst)
        for (; touched < rows + 2 * burst; touched++)
          __builtin_prefetch ((const void *) *touched, 0, 1);

      gsize length = shortest + (first_bag + bag < n_longer);
      guint sum = touch_rows (rows, length, distances, n_asks, n_lines, last_byte);
      rows += length;
      for (gsize i = 0; i < n_targets; i++)
        fill (targets[i].base + bag * targets[i].stride, n_bytes, rw_vec_splat ((float) sum),
              stream);
    }
}

static void
run_lookup (const Limit *self, gsize index)
{
#pragma GCC unroll 8
  for (gsize n_lines = 1; n_lines <= MAX_LINES; n_lines++)
#pragma GCC unroll 4
    for (gsize n_asks = 0; n_asks <= MAX_ASKS; n_asks++)
      if (n_lines == self->n_lines && n_asks == self->n_asks)
        run_bags (self, index, n_lines, n_asks);
}

/* Every lookup has about as many rows, so a thread's share is a run of whole lookups. */
static void
run_share (gsize share, gpointer limit)
{
  const Limit *self = limit;
  gsize n_lookups = self->plan->n_lookups, end = n_lookups * (share + 1) / self->n_threads;

  for (gsize i = n_lookups * share / self->n_threads; i < end; i++)
    run_lookup (self, i);
  rw_vec_stream_fence ();
}

/* @rows are addresses. At least @lookahead more, and twice @burst, must follow the last. */
gboolean
limit_run (Limit *self, const guintptr *rows, gint64 n_rows, gint64 batch_size,
           guint8 *const *outputs, gint64 lookahead, gint64 n_asks, gint64 burst)
{
  gsize n_bags = self->plan->n_lookups * batch_size;

  self->rows = rows;
  self->batch_size = batch_size;
  self->length = n_rows / n_bags;
  self->n_longer = n_rows % n_bags;
  self->outputs = outputs;
  self->lookahead = lookahead;
  self->n_asks = n_asks;
  self->burst = burst;
  rw_thread_pool_run (self->pool, self->n_threads, run_share, self);
  return TRUE;
}

gboolean
limit_copy (const guint8 *source, guint8 *target, gint64 n_bytes)
{
  for (gint64 offset = 0; offset < n_bytes; offset += sizeof (RwVec))
    rw_vec_stream (target + offset, rw_vec_load (source + offset));
  rw_vec_stream_fence ();
  return TRUE;
}
