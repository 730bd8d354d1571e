/* Planning which rank holds which part of a model, and loading one rank's part.
 * See docs/sharding.md. Every function is safe on any thread. */
#pragma once

#include "rw-archive.h"
#include "sharding.rw.h"

G_BEGIN_DECLS

#define RW_MAX_RANKS 4096
#define RW_MAX_SHARDS (1 << 19) /* in one plan */

/* How long a feature's bags are expected to be. */
typedef struct
{
  const char *feature; /* %NULL for every feature that is not named */
  double ids_per_sample;
} RwExpectedIds;

/* A member left at zero takes its default. */
typedef struct
{
  gsize size;                 /* ignored */
  guint64 memory;             /* the most bytes of weights on a rank; default: no limit */
  const RwSharding *sharding; /* of every table; default: chosen for each */

  /* The default for a feature is the model's bound on its ids, or else 1. */
  const RwExpectedIds *expected_ids;
  gsize n_expected_ids;
} RwShardOptions;

/**
 * rw_model_plan_shards:
 * @options: (nullable)
 *
 * Spreads the tables over @n_ranks, so that each holds and reads about as many bytes as the others.
 * It works on `meta`, and equal arguments give equal plans.
 *
 * Returns: (transfer none) (nullable): a plan that @arena owns, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwShardPlan *rw_model_plan_shards (const RwModel *self, guint n_ranks,
                                   const RwShardOptions *options, RwArena *arena, GError **error);

/**
 * rw_model_describe_shards:
 *
 * Checks @plan against the model, which may be on `meta`, and lists what each rank would hold.
 *
 * Returns: (transfer none) (nullable): a list that @arena owns, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwRankDescriptions *rw_model_describe_shards (const RwModel *self, const RwShardPlan *plan,
                                              RwArena *arena, GError **error);

/* Writes JSON with a shard on each line, for people to edit. rw_shard_plan_decode() reads it. */
RW_AVAILABLE_IN_1_0
gboolean rw_shard_plan_save (const RwShardPlan *self, const char *path, GError **error);

/**
 * rw_split_model_file_by_plan:
 * @remote_path: gains each rank's number, so "remote.rwm" gives "remote-0.rwm" and so on
 * @progress: (nullable)
 *
 * As rw_split_model_file(), but with a remote part for each rank of @plan, which holds that rank's
 * shards: see docs/fleets.md. No file appears until all are written.
 */
RW_AVAILABLE_IN_1_1
gboolean rw_split_model_file_by_plan (const char *path, const RwShardPlan *plan,
                                      const char *compute_path, const char *remote_path,
                                      RwProgressFunc progress, gpointer user_data, GError **error);

/* One rank's part of a model. rw_mpi_shard_open() makes it, and an RwShardedContext runs it. It is
 * immutable, so any number of threads may share one. */
typedef struct _RwModelShard RwModelShard;

RW_AVAILABLE_IN_1_0
RwModelShard *rw_model_shard_ref (RwModelShard *self);

RW_AVAILABLE_IN_1_0
void rw_model_shard_unref (RwModelShard *self);

/* Returns: (transfer none): the whole model on `meta`, for its outputs and its warning. */
RW_AVAILABLE_IN_1_0
RwModel *rw_model_shard_get_model (const RwModelShard *self);

/* Returns: where this rank's weights are. */
RW_AVAILABLE_IN_1_0
const RwDevice *rw_model_shard_get_device (const RwModelShard *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwModelShard, rw_model_shard_unref)

G_END_DECLS
