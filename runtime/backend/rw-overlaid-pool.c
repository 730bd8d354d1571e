/* The kernels know nothing of overlays. A table and its overlays lie whole strides apart, so they
 * are shown as one table that spans them all, and each id is renumbered to where its row now is. */
#include "runtime/backend/rw-overlaid-pool.h"

typedef struct
{
  const RwCpuKernels *kernels;
  const RwPoolJob *given;
  guint64 n_rows; /* of the real table */

  const RwOverlay *overlays[RW_EARLIER_REVISIONS + 1]; /* the first that has a row is right */
  gsize n_overlays;
  gint64 table_start, overlay_starts[RW_EARLIER_REVISIONS + 1]; /* as rows of the span */

  RwPoolLookup lookup;
  RwPoolJob job;
  gsize n_pieces;
} Overlaid;

static void
span_rows (Overlaid *self)
{
  RwRows *table = &self->lookup.table;
  guintptr own = (guintptr) table->data, start = own, end = own + table->n_rows * table->stride;
  for (gsize i = 0; i < self->n_overlays; i++)
    {
      const RwOverlay *overlay = self->overlays[i];
      if ((guintptr) overlay->rows < start)
        start = (guintptr) (table->data = overlay->rows);
      end = MAX (end, (guintptr) overlay->rows + overlay->n_rows * table->stride);
    }

  table->n_rows = (end - start) / table->stride;
  self->table_start = (gint64) ((own - start) / table->stride);
  for (gsize i = 0; i < self->n_overlays; i++)
    self->overlay_starts[i]
        = (gint64) (((guintptr) self->overlays[i]->rows - start) / table->stride);
}

static gint64
renumber (const Overlaid *self, guint64 id)
{
  if (id >= self->n_rows && self->given->policy.bad_ids != RW_POOL_BAD_ID_ROW0)
    return -1;

  id = id < self->n_rows ? id : 0;
  for (gsize i = 0; i < self->n_overlays; i++)
    {
      gssize place = rw_overlay_find (self->overlays[i], id);
      if (place >= 0)
        return self->overlay_starts[i] + place;
    }
  return self->table_start + (gint64) id;
}

static RwPoolPlace
find_piece (const Overlaid *self, gsize piece)
{
  return piece < self->n_pieces ? (RwPoolPlace){ 0, self->lookup.n_bags * piece / self->n_pieces }
                                : (RwPoolPlace){ 1, 0 };
}

static void
renumber_piece (gsize piece, gpointer data)
{
  const Overlaid *self = data;
  gint64 first = self->lookup.offsets[0], last = self->lookup.offsets[self->lookup.n_bags];
  RwIntegers ids = { self->given->ids, last, self->given->ids_are_64_bit };
  gsize count = last - first, end = first + count * (piece + 1) / self->n_pieces;
  for (gsize i = first + count * piece / self->n_pieces; i < end; i++)
    ((gint64 *) self->job.ids)[i] = renumber (self, rw_integers_get (ids, i));
}

static void
pool_piece (gsize piece, gpointer data)
{
  const Overlaid *self = data;
  RwPoolReport unused = { .fault = RW_POOL_OK };
  self->kernels->pool (&self->job, find_piece (self, piece), find_piece (self, piece + 1), &unused);
}

static gboolean
pool_lookup (Overlaid *self, const RwBackendSetup *setup, gsize index, RwScratch *ids,
             GError **error)
{
  const RwPoolLookup *lookup = &self->given->lookups[index];
  self->lookup = *lookup;
  self->n_rows = lookup->table.n_rows;
  self->n_overlays = rw_table_store_list_overlays (setup->tables, setup->plan->lookups[index].table,
                                                   self->overlays);
  self->job = *self->given;
  self->job.lookups = &self->lookup;
  self->job.n_lookups = 1;

  gint64 end = lookup->offsets[lookup->n_bags];
  self->n_pieces
      = rw_work_count_pieces ((double) (end - lookup->offsets[0]) * (double) lookup->table.stride,
                              rw_thread_pool_get_n_threads (setup->threads));
  if (self->n_overlays > 0)
    {
      if (!rw_scratch_reserve (ids, end + 1, sizeof (gint64), error))
        return FALSE;
      self->job.ids = ids->data;
      self->job.ids_are_64_bit = true;
      self->job.policy.bad_ids = RW_POOL_BAD_ID_SKIP;
      span_rows (self);
      rw_thread_pool_run (setup->threads, self->n_pieces, renumber_piece, self);
    }
  rw_thread_pool_run (setup->threads, self->n_pieces, pool_piece, self);
  return TRUE;
}

gboolean
rw_pool_overlaid (const RwBackendSetup *setup, const RwCpuKernels *kernels, const RwPoolJob *job,
                  RwScratch *ids, RwPoolReport *report, GError **error)
{
  /* The report must speak of the ids as they came. */
  *report = (RwPoolReport){ .fault = RW_POOL_OK };
  kernels->check (job, report);

  Overlaid self = { .kernels = kernels, .given = job };
  for (gsize i = 0; report->fault == RW_POOL_OK && i < job->n_lookups; i++)
    if (job->lookups[i].n_bags > 0 && !pool_lookup (&self, setup, i, ids, error))
      return FALSE;
  return TRUE;
}
