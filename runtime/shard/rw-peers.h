/* What librecwire-mpi builds on: one rank's part of a model, and its way to the other ranks. */
#pragma once

#include "runtime/wire/rw-private-export.h"

#include <recwire/rw-sharded-context.h>

/**
 * rw_model_shard_open:
 * @plan: checked against the model, and not needed afterwards
 * @options: (nullable): the device may not be `meta`. Column-wise shards are copied, whatever the
 *   way of loading.
 *
 * Like rw_model_open(), but brings in only the position weights and the shards of @rank.
 *
 * Returns: (transfer full) (nullable): that rank's part, or %NULL with @error set
 */
RW_PRIVATE_EXPORT
RwModelShard *rw_model_shard_open (const char *path, const RwShardPlan *plan, guint rank,
                                   const RwOpenOptions *options, GError **error);

/* Parcels start and end on multiples of this many bytes. */
#define RW_PARCEL_UNIT 64

/* The most that a rank sends, or receives, in one exchange: 128 GiB. MPI counts in an int. */
#define RW_MAX_EXCHANGE_BYTES ((guint64) G_MAXINT32 * RW_PARCEL_UNIT)

/* All that a sharded context needs of the other ranks. librecwire-mpi implements it. */
typedef struct _RwPeers RwPeers;
struct _RwPeers
{
  guint rank, n_ranks;

  /* Collective. Sends each rank r the bytes of @sent from sent_starts[r] to sent_starts[r + 1], and
   * puts what comes from it in @received likewise. It fails only if the ranks have lost touch. */
  gboolean (*exchange) (RwPeers *self, gconstpointer sent, const gsize *sent_starts,
                        gpointer received, const gsize *received_starts, GError **error);

  /* Collective. Returns whether every rank is @ok. A rank that is not has set @error, which is
   * never %NULL; all are left with the error that a collective function gives. */
  gboolean (*agree) (RwPeers *self, gboolean ok, GError **error);

  void (*free) (RwPeers *self);
};

/**
 * rw_sharded_context_new:
 * @peers: (transfer full): freed on failure too
 * @shard: referenced
 * @options: (nullable): ranks may differ in them. Bounds and policies apply to a rank's own batch.
 *
 * Collective. Fails unless the ranks have the same model and plan, and each its own part.
 *
 * Returns: (transfer full) (nullable): the context, or %NULL with @error set
 */
RW_PRIVATE_EXPORT
RwShardedContext *rw_sharded_context_new (RwPeers *peers, RwModelShard *shard,
                                          const RwContextOptions *options, GError **error);
