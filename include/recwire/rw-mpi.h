/* librecwire-mpi: sharded forward over an MPI communicator. See docs/sharding.md.
 *
 * A function that takes a communicator is collective, as <recwire/rw-sharded-context.h> defines
 * that, and needs MPI to be running. recwire calls MPI only from the thread that called it. */
#pragma once

#include "recwire.h"

#include <mpi.h>

G_BEGIN_DECLS

/**
 * rw_mpi_shard_open:
 * @plan: for as many ranks as @comm has; checked against the model, and not needed afterwards
 * @options: (nullable): the device may not be `meta`. Column-wise shards are copied, whatever the
 *   way of loading.
 *
 * Like rw_model_open(), but brings in only the position weights and the shards of this process's
 * rank in @comm. Given the device `cuda` with no id, the ranks of a host take its usable GPUs in
 * turn.
 *
 * Returns: (transfer full) (nullable): this rank's part of the model, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwModelShard *rw_mpi_shard_open (MPI_Comm comm, const char *path, const RwShardPlan *plan,
                                 const RwOpenOptions *options, GError **error);

/**
 * rw_mpi_context_new:
 * @comm: duplicated
 * @shard: referenced
 * @options: (nullable): ranks may differ in them. Bounds and policies apply to a rank's own batch.
 *
 * Fails unless the ranks have the same model and plan, and each its own part. Free the context
 * before MPI_Finalize().
 *
 * Returns: (transfer full) (nullable): the context, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwShardedContext *rw_mpi_context_new (MPI_Comm comm, RwModelShard *shard,
                                      const RwContextOptions *options, GError **error);

/**
 * rw_mpi_agree:
 * @ok: whether a step of the caller's own, such as reading the plan, worked on this rank
 * @error: (nullable): already set, unless @ok
 *
 * Makes that step collective, so that a rank which fails leaves no other waiting for it.
 *
 * Returns: whether it worked on every rank
 */
RW_AVAILABLE_IN_1_0
gboolean rw_mpi_agree (MPI_Comm comm, gboolean ok, GError **error);

/**
 * rw_mpi_set_timeout:
 * @milliseconds: 0 for the default, which is a minute; %G_MAXUINT is as good as none
 *
 * Sets how long this process waits for another rank in a forward pass. The functions above wait 30
 * times as long for the others to come, or to load.
 *
 * A call that waits longer fails with %RW_ERROR_TIMEOUT, and so does every later one in the
 * process. End the job with MPI_Abort() then, since MPI_Finalize() would wait for ever.
 */
RW_AVAILABLE_IN_1_0
void rw_mpi_set_timeout (guint milliseconds);

/* Returns: that time-out, in milliseconds. */
RW_AVAILABLE_IN_1_0
guint rw_mpi_get_timeout (void);

/* MPI_Wait() for a request of the caller's own, with that time-out. */
RW_AVAILABLE_IN_1_0
gboolean rw_mpi_wait (MPI_Request *request, GError **error);

G_END_DECLS
