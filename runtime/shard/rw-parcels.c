#include "runtime/shard/rw-parcels.h"

#include "runtime/base/rw-memory.h"
#include "runtime/wire/rw-fail.h"

RwRequest
rw_request_locate (guint8 *parcel, const RwHolder *holder, RwRequestSize size)
{
  gint64 *offsets = (gint64 *) parcel, *ids = offsets + holder->n_pieces * size.n_bags + 1;
  return (RwRequest){ offsets, ids, holder->weighted ? (float *) (ids + size.n_ids) : NULL };
}

gboolean
rw_scratch_reserve (RwScratch *self, gsize count, gsize item_size, GError **error)
{
  gsize size;
  if (self->data != NULL && g_size_checked_mul (&size, count, item_size) && size <= self->size)
    return TRUE;

  /* The number of ids wanders from batch to batch, so it grows with some room to spare. */
  g_clear_pointer (&self->data, g_free);
  count = MAX (count, count + count / 8);
  self->data = rw_try_allocate (count, item_size, error);
  self->size = count * item_size;
  return self->data != NULL;
}

void
rw_parcels_init (RwParcels *self, gsize n_parcels)
{
  *self = (RwParcels){ .n_parcels = n_parcels, .starts = g_new0 (gsize, n_parcels + 1) };
}

void
rw_parcels_clear (RwParcels *self)
{
  g_free (self->scratch.data);
  g_free (self->starts);
}

/* Sizes are doubles, which cannot overflow, and are exact far past the limit. */
typedef double (*MeasureFunc) (const RwHolder *holder, RwRequestSize size);

static double
measure_request (const RwHolder *holder, RwRequestSize size)
{
  double n_offsets = (double) holder->n_pieces * (double) size.n_bags + 1;
  gsize id_bytes = sizeof (gint64) + (holder->weighted ? sizeof (float) : 0);
  return size.n_bags > 0 ? n_offsets * sizeof (gint64) + (double) size.n_ids * (double) id_bytes
                         : 0;
}

static double
measure_reply (const RwHolder *holder, RwRequestSize size)
{
  return (double) size.n_bags * (double) holder->width * sizeof (float);
}

static gboolean
fit (RwParcels *self, MeasureFunc measure, const RwHolder *holders, gsize step,
     const RwRequestSize *sizes, GError **error)
{
  for (gsize i = 0; i < self->n_parcels; i++)
    {
      double end = (double) self->starts[i] + measure (&holders[i * step], sizes[i]);
      if (end > (double) RW_MAX_EXCHANGE_BYTES)
        return rw_fail (error, RW_ERROR_LIMIT,
                        "past the limit of 128 GiB that a rank exchanges at once; run smaller "
                        "batches");
      self->starts[i + 1] = rw_round_up ((gsize) end, RW_PARCEL_UNIT);
    }
  return rw_scratch_reserve (&self->scratch, self->starts[self->n_parcels], 1, error);
}

gboolean
rw_parcels_fit_requests (RwParcels *self, const RwHolder *holders, gsize step,
                         const RwRequestSize *sizes, GError **error)
{
  return fit (self, measure_request, holders, step, sizes, error)
         || rw_fail_in (error, "the ids to exchange: ");
}

gboolean
rw_parcels_fit_replies (RwParcels *self, const RwHolder *holders, gsize step,
                        const RwRequestSize *sizes, GError **error)
{
  return fit (self, measure_reply, holders, step, sizes, error)
         || rw_fail_in (error, "the sums to exchange: ");
}
