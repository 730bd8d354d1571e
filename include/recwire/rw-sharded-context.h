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
 * context can go on, unless it was a time-out: see rw_mpi_set_timeout().
 */
RW_AVAILABLE_IN_1_0
gboolean rw_sharded_context_forward (RwShardedContext *self, const RwKeyedJaggedTensor *batch,
                                     const DLTensor *outputs, gsize n_outputs, GError **error);

/**
 * rw_sharded_context_run:
 *
 * Collective. Like rw_sharded_context_forward(), into new buffers: on the CPU if @batch is, else on
 * the shard's device. Some ranks may call one of the two while the rest call the other.
 *
 * Returns: (transfer full) (nullable) (element-type RwKeyedTensor): the outputs, in order
 */
RW_AVAILABLE_IN_1_0
GPtrArray *rw_sharded_context_run (RwShardedContext *self, const RwKeyedJaggedTensor *batch,
                                   GError **error);

/* As for an RwContext. */
RW_AVAILABLE_IN_1_1
const char *rw_sharded_context_get_output_name (const RwShardedContext *self, gsize index);

/* These count as an RwContext does, in this rank's own batches. */
RW_AVAILABLE_IN_1_0
guint64 rw_sharded_context_get_n_bad_ids (const RwShardedContext *self);
RW_AVAILABLE_IN_1_0
guint64 rw_sharded_context_get_n_truncated_bags (const RwShardedContext *self);

/* Collective, since it frees the context's communicator. */
RW_AVAILABLE_IN_1_0
void rw_sharded_context_free (RwShardedContext *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwShardedContext, rw_sharded_context_free)

G_END_DECLS
