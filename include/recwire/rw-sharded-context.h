/* Running a model that is spread over ranks. rw_mpi_context_new(), in <recwire/rw-mpi.h>, makes the
 * context. See docs/sharding.md. */
#pragma once

#include "rw-context.h"
#include "rw-shard.h"

G_BEGIN_DECLS

/* One rank's workspace and threads. One thread may use it at a time.
 *
 * A "collective" function must be called by every rank, in the same order. If it fails on one, it
 * fails on all, with the error of the lowest such rank after "rank N: ". */
typedef struct _RwShardedContext RwShardedContext;

/**
 * rw_sharded_context_forward:
 * @batch: (nullable): this rank's own, as rw_context_forward() takes it; %NULL for no samples
 * @outputs: (array length=n_outputs): this rank's own; ignored if @batch is %NULL
 *
 * Collective. Gives what rw_context_forward() would on the whole model, to rounding. Ranks' batches
 * need have nothing in common. After a failure, the buffers' contents are unspecified and the
 * context can go on.
 */
RW_AVAILABLE_IN_0_1
gboolean rw_sharded_context_forward (RwShardedContext *self, RwKeyedJaggedTensor *batch,
                                     const DLTensor *outputs, gsize n_outputs, GError **error);

/**
 * rw_sharded_context_run:
 *
 * Collective. Like rw_sharded_context_forward(), into new buffers: on the CPU if @batch is, else on
 * the shard's device. Some ranks may call one of the two while the rest call the other.
 *
 * Returns: (transfer full) (nullable) (element-type RwKeyedTensor): the outputs, in order
 */
RW_AVAILABLE_IN_0_1
GPtrArray *rw_sharded_context_run (RwShardedContext *self, RwKeyedJaggedTensor *batch,
                                   GError **error);

/* These count as an RwContext does, in this rank's own batches. */
RW_AVAILABLE_IN_0_1
guint64 rw_sharded_context_get_n_bad_ids (const RwShardedContext *self);
RW_AVAILABLE_IN_0_1
guint64 rw_sharded_context_get_n_truncated_bags (const RwShardedContext *self);

/* Collective, since it frees the context's communicator. */
RW_AVAILABLE_IN_0_1
void rw_sharded_context_free (RwShardedContext *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwShardedContext, rw_sharded_context_free)

/* Parcels start and end on multiples of this many bytes. */
#define RW_PARCEL_UNIT 64

/* The most that a rank sends, or receives, in one exchange: 128 GiB. MPI counts in an int. */
#define RW_MAX_EXCHANGE_BYTES ((guint64) G_MAXINT32 * RW_PARCEL_UNIT)

/* All that a sharded context needs of the other ranks. librecwire-mpi implements it. */
typedef struct _RwPeers RwPeers;
struct _RwPeers
{
  gsize size; /* sizeof (RwPeers) */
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
RW_AVAILABLE_IN_0_1
RwShardedContext *rw_sharded_context_new (RwPeers *peers, RwModelShard *shard,
                                          const RwContextOptions *options, GError **error);

G_END_DECLS
