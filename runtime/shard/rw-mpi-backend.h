/* The back end of a sharded model. Each pass is collective: a rank asks the others for its own
 * batch's sums, and answers what they ask of its shards. */
#pragma once

#include "runtime/forward/rw-forward.h"
#include "runtime/shard/rw-model-shard-private.h"
#include "runtime/shard/rw-peers.h"

/* The factory's pointers are borrowed, and outlast its back ends. */
typedef struct
{
  RwBackendFactory parent;
  RwPeers *peers;
  const RwModelShard *shard;
  guint n_threads; /* that answer requests */
} RwMpiBackendFactory;

RwBackend *rw_mpi_backend_new (const RwBackendFactory *factory, const RwBackendSetup *setup,
                               GError **error);

/* Collective, after every pass, and in place of one for a rank that has no batch. It takes part in
 * the exchanges that this rank has missed, so that no other is left waiting.
 *
 * @failure is set if the pass failed here. Returns: whether it worked on every rank; if not, all
 * are left with the same @failure. */
gboolean rw_mpi_backend_finish (RwBackend *backend, GError **failure);
