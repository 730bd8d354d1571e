/* What memory alone allows: loops that move the bytes of a lookup or a permutation, and compute
 * nothing. They look inside the model, so that they touch the very pages that it does. */
#include "kernels/cpu/rw-memory.h"
#include "runtime/backend/rw-thread-pool.h"
#include "runtime/model/rw-model-private.h"

/* Threads share each lookup in this many parts, since one lookup may hold half of the ids. */
#define PARTS_PER_LOOKUP 2

#define MAX_TARGETS 2

/* Each has a copy of the loops. */
static const gsize row_sizes[] = { 36, 68, 128, 132, 256, 512 };

typedef struct
{
  const RwPlan *plan;
  RwThreadPool *pool;
  gsize n_threads;

  /* The current call. */
  const guintptr *rows;
  const gint64 *bag_lengths; /* by lookup */
  gsize batch_size, lookahead;
  guint8 *const *outputs;
  gsize burst; /* rows whose pages are touched together, ahead of time; 0 for none */
} Limit;

Limit *limit_new (const RwModel *model, gint64 n_threads, GError **error);
void limit_free (Limit *self);
gboolean limit_find_rows (const Limit *self, guintptr *ids, const gint64 *n_ids);
gboolean limit_run (Limit *self, const guintptr *rows, const gint64 *bag_lengths, gint64 batch_size,
                    guint8 *const *outputs, gint64 lookahead, gint64 burst);
gboolean limit_copy (const guint8 *source, guint8 *target, gint64 n_bytes);

static gboolean
has_loops (const RwPlanLookup *lookup)
{
  for (gsize i = 0; i < G_N_ELEMENTS (row_sizes); i++)
    if (lookup->table->rows.stride == row_sizes[i])
      return lookup->destinations->len <= MAX_TARGETS;
  return FALSE;
}

Limit *
limit_new (const RwModel *model, gint64 n_threads, GError **error)
{
  for (gsize i = 0; i < model->plan->n_lookups; i++)
    if (!has_loops (&model->plan->lookups[i]))
      {
        g_set_error (error, RW_ERROR, RW_ERROR_UNSUPPORTED, "the limit has no loop for lookup %zu",
                     i);
        return NULL;
      }

  Limit self = { model->plan, rw_thread_pool_new (n_threads, error), .n_threads = n_threads };
  return self.pool != NULL ? g_memdup2 (&self, sizeof self) : NULL;
}

void
limit_free (Limit *self)
{
  rw_thread_pool_free (self->pool);
  g_free (self);
}

/* Turns @ids, of which each lookup has @n_ids, into the addresses of their rows. */
gboolean
limit_find_rows (const Limit *self, guintptr *ids, const gint64 *n_ids)
{
  for (gsize i = 0; i < self->plan->n_lookups; i++)
    {
      const RwRows *table = &self->plan->lookups[i].table->rows;
      for (const guintptr *end = ids + n_ids[i]; ids < end; ids++)
        *ids = (guintptr) table->data + *ids * table->stride;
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

/* A byte of every cache line. With a constant @n_bytes, the loops unroll. */
RW_INLINE guint
touch_rows (const guintptr *rows, gsize n_rows, gsize lookahead, gsize n_bytes)
{
  guint sum = 0;
  for (gsize i = 0; i < n_rows; i++)
    {
      const guint8 *row = (const guint8 *) rows[i];
      rw_prefetch (rows[i + lookahead], n_bytes);
#pragma GCC unroll 8
      for (gsize offset = 0; offset < n_bytes; offset += RW_CACHE_LINE)
        sum += row[offset];
      if (n_bytes % RW_CACHE_LINE > sizeof (guint32))
        sum += row[n_bytes - 1];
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
run_bags (const Limit *self, gsize index, const guintptr *rows, gsize begin, gsize end,
          gsize row_bytes)
{
  const RwPlanLookup *lookup = &self->plan->lookups[index];
  RwPoolTarget targets[MAX_TARGETS] = { 0 };
  gsize n_targets = find_targets (self, lookup, targets);
  gsize length = self->bag_lengths[index], n_bytes = lookup->table->rows.dim * sizeof (float);
  gsize lookahead = self->lookahead, burst = self->burst, n_touched = begin * length;
  gboolean stream = rw_should_stream (targets->base, targets->stride, self->batch_size, n_bytes);

  for (gsize bag = begin; bag < end; bag++)
    {
      if (burst > 0 && n_touched < bag * length + burst)
        for (gsize stop = bag * length + 2 * burst; n_touched < stop; n_touched++)
          __builtin_prefetch ((const void *) rows[n_touched], 0, 1);

      guint sum = touch_rows (rows + bag * length, length, lookahead, row_bytes);
      for (gsize i = 0; i < n_targets; i++)
        fill (targets[i].base + bag * targets[i].stride, n_bytes, rw_vec_splat ((float) sum),
              stream);
    }
}

static void
run_lookup (const Limit *self, gsize index, gsize begin, gsize end)
{
  const guintptr *rows = self->rows;
  for (gsize i = 0; i < index; i++)
    rows += self->bag_lengths[i] * self->batch_size;

  gsize row_bytes = self->plan->lookups[index].table->rows.stride;
#pragma GCC unroll 6
  for (gsize i = 0; i < G_N_ELEMENTS (row_sizes); i++)
    if (row_bytes == row_sizes[i])
      run_bags (self, index, rows, begin, end, row_sizes[i]);
}

static void
run_piece (gsize piece, gpointer limit)
{
  const Limit *self = limit;
  gsize part = piece % PARTS_PER_LOOKUP;

  if (self->n_threads > 1)
    run_lookup (self, piece / PARTS_PER_LOOKUP, self->batch_size * part / PARTS_PER_LOOKUP,
                self->batch_size * (part + 1) / PARTS_PER_LOOKUP);
  else
    for (gsize i = 0; i < self->plan->n_lookups; i++)
      run_lookup (self, i, 0, self->batch_size);
  rw_vec_stream_fence ();
}

gboolean
limit_run (Limit *self, const guintptr *rows, const gint64 *bag_lengths, gint64 batch_size,
           guint8 *const *outputs, gint64 lookahead, gint64 burst)
{
  self->rows = rows;
  self->bag_lengths = bag_lengths;
  self->batch_size = batch_size;
  self->outputs = outputs;
  self->lookahead = lookahead;
  self->burst = burst;

  gsize n_pieces = self->n_threads > 1 ? self->plan->n_lookups * PARTS_PER_LOOKUP : 1;
  rw_thread_pool_run (self->pool, n_pieces, run_piece, self);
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
