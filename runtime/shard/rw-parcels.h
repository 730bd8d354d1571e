/* What ranks send each other, and the buffers that hold it. */
#pragma once

#include "runtime/shard/rw-partition.h"
#include "runtime/shard/rw-peers.h"

/* Goes ahead of a request, so that its holder can make room. */
typedef struct
{
  guint64 n_bags; /* of each piece; 0 if nothing is asked */
  guint64 n_ids;
} RwRequestSize;

/* A request is these arrays, end to end: a KeyedJaggedTensor with a key for each of the holder's
 * pieces. Its reply is an fp32 matrix with a row for each bag, as wide as the holder. */
typedef struct
{
  gint64 *offsets;
  gint64 *ids;    /* rows of the slices, all good */
  float *weights; /* NULL unless the holder is weighted; unset in pieces that are not */
} RwRequest;

RwRequest rw_request_locate (guint8 *parcel, const RwHolder *holder, RwRequestSize size);

/* Memory that grows to the largest size asked of it, and keeps no contents. It starts zeroed. */
typedef struct
{
  gpointer data;
  gsize size;
} RwScratch;

gboolean rw_scratch_reserve (RwScratch *self, gsize count, gsize item_size, GError **error);

/* A parcel for each holder, or each rank, end to end. */
typedef struct
{
  RwScratch scratch;
  gsize n_parcels;
  gsize *starts; /* and the end */
} RwParcels;

void rw_parcels_init (RwParcels *self, gsize n_parcels);
void rw_parcels_clear (RwParcels *self);

/* Make room for requests of @sizes, or for their replies. Parcel i is for holders[i * step], so a
 * step of 0 gives every parcel the same holder. */
gboolean rw_parcels_fit_requests (RwParcels *self, const RwHolder *holders, gsize step,
                                  const RwRequestSize *sizes, GError **error);
gboolean rw_parcels_fit_replies (RwParcels *self, const RwHolder *holders, gsize step,
                                 const RwRequestSize *sizes, GError **error);

static inline gpointer
rw_parcels_get (const RwParcels *self, gsize index)
{
  return (guint8 *) self->scratch.data + self->starts[index];
}
