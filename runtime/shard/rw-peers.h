/* What librecwire-mpi builds on: one rank's part of a model, and its way to the other ranks. */
#pragma once

#include "runtime/wire/rw-fail.h"

#include <recwire/rw-sharded-context.h>

/* rw_mpi_shard_open() for any @rank, and with no word to the others. */
RW_PRIVATE_EXPORT
RwModelShard *rw_model_shard_open (const char *path, const RwShardPlan *plan, guint rank,
                                   const RwOpenOptions *options, GError **error);

/* Buffers start and end on multiples of this many bytes. */
#define RW_EXCHANGE_UNIT 64

/* The most that a rank sends, or receives, in one exchange: 128 GiB. MPI counts in an int. */
#define RW_MAX_EXCHANGE_BYTES ((guint64) G_MAXINT32 * RW_EXCHANGE_UNIT)

/* All that a sharded context needs of the other ranks. librecwire-mpi implements it. */
typedef struct _RwPeers RwPeers;
struct _RwPeers
{
  guint rank, n_ranks;

  /* Collective. Sends each other rank r the bytes of @sent from sent_starts[r] to
   * sent_starts[r + 1], and puts what comes from it in @received likewise. With no starts, each
   * rank has one unit. It fails only if the ranks have lost touch, and then replaces @error. */
  gboolean (*exchange) (RwPeers *self, gconstpointer sent, const gsize *sent_starts,
                        gpointer received, const gsize *received_starts, GError **error);

  /* Collective. Returns whether every rank is @ok. A rank that is not has set @error, which is
   * never %NULL; all are left with the error that a collective function gives. */
  gboolean (*agree) (RwPeers *self, gboolean ok, GError **error);

  /* Fails after a time-out. The buffers of every exchange must then be left as they are. */
  gboolean (*check_in_touch) (GError **error);

  void (*free) (RwPeers *self);
};

/* rw_mpi_context_new() on any @peers, which it takes, on failure too. */
RW_PRIVATE_EXPORT
RwShardedContext *rw_sharded_context_new (RwPeers *peers, RwModelShard *shard,
                                          const RwContextOptions *options, GError **error);
