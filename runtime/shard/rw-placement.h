/* Cutting tables into shards, and spreading those evenly over ranks. */
#pragma once

#include "runtime/shard/rw-shard-layout.h"

typedef struct
{
  const RwWeight *table;
  double lookups; /* the rows that a sample is expected to read */
  double results; /* the rows that come back for a sample: one for a bag, or for each id of a
                     sequence */
} RwTableDemand;

typedef struct
{
  const RwTableDemand *tables;
  gsize n_tables;
  guint n_ranks;
  guint64 memory;             /* of a rank; G_MAXUINT64 for no limit */
  guint64 vector_bytes;       /* on every rank */
  const RwSharding *sharding; /* nullable: of every table */
} RwPlacementProblem;

typedef struct
{
  RwSharding sharding;
  gsize first_shard, n_shards;
} RwTablePlacement;

typedef struct
{
  RwTablePlacement *tables; /* as the problem lists them */
  GArray *shards;           /* RwTableShard */
  guint64 most_bytes;       /* on any rank */
  double imbalance;         /* the most that a rank holds or reads, over an even share */
} RwPlacement;

/* Returns: (nullable): the best placement found, which may not fit; NULL if even the coarsest has
 * more than RW_MAX_SHARDS shards. */
RwPlacement *rw_placement_find (const RwPlacementProblem *problem);
void rw_placement_free (RwPlacement *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwPlacement, rw_placement_free)
