/* A shard plan that has been checked against a model. */
#pragma once

#include "runtime/model/rw-model-private.h"

#include <recwire/rw-shard.h>

/* The rank of a replicated table's one shard. */
#define RW_EVERY_RANK G_MAXUINT

/* A plan lists a replicated table once, but its description lists it on every rank. */
#define RW_MAX_TABLE_REPLICAS (1 << 22)

/* A part of a table that is not empty. */
typedef struct
{
  const RwWeight *table;
  guint rank;
  guint64 first_row, n_rows;
  gsize first_column, n_columns;
} RwTableShard;

typedef struct
{
  RwSharding sharding;
  double lookups;
  GArray *shards; /* RwTableShard, by their first row or column; they cover the table exactly */
} RwTableLayout;

/* It borrows its tables from the model. */
typedef struct
{
  guint n_ranks;
  GArray *shards;        /* RwTableShard: of every table, in the order of rw_shard_list_tables() */
  GHashTable *by_weight; /* RwWeight * to RwTableLayout * */
} RwShardLayout;

RwShardLayout *rw_shard_layout_new (const RwModel *model, const RwShardPlan *plan, GError **error);
void rw_shard_layout_free (RwShardLayout *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwShardLayout, rw_shard_layout_free)

/* Plans that give every rank the same shards have the same hash. */
guint64 rw_shard_layout_hash (const RwShardLayout *self);

/* Returns: the shards of @rank on `meta`, for an RwSelection. */
GHashTable *rw_shard_layout_select (const RwShardLayout *self, guint rank);

/* Returns: the id of the fleet's shard that holds them. */
char *rw_shard_layout_name_rank (const RwShardLayout *self, guint rank);

static inline RwTableShard
rw_table_shard_of_whole (const RwWeight *table, guint rank)
{
  return (RwTableShard){ table, rank, 0, table->rows.n_rows, 0, table->rows.dim };
}

/* The bytes from row to row once it is loaded. Whole rows stay as they are in the file. */
static inline gsize
rw_table_shard_get_stride (const RwTableShard *self)
{
  const RwRows *rows = &self->table->rows;
  return self->n_columns == rows->dim ? rows->stride : rw_row_bytes (rows->format, self->n_columns);
}

static inline guint64
rw_table_shard_get_n_bytes (const RwTableShard *self)
{
  return self->n_rows * rw_table_shard_get_stride (self);
}

/* The part of its table's lookups that fall to one rank that holds it, if ids are uniform. */
static inline double
rw_table_shard_get_share (const RwTableShard *self, guint n_ranks)
{
  return self->rank == RW_EVERY_RANK ? 1.0 / n_ranks
                                     : (double) self->n_rows / (double) self->table->rows.n_rows;
}

static inline gboolean
rw_table_shard_is_on (const RwTableShard *self, guint rank)
{
  return self->rank == rank || self->rank == RW_EVERY_RANK;
}

/* Returns: (element-type RwWeight): the tables that some lookup reads, in file order. */
GPtrArray *rw_shard_list_tables (const RwModel *model);

/* The bytes of the position weights and the id maps, which every rank holds. */
guint64 rw_shard_count_vector_bytes (const RwModel *model);

gboolean rw_shard_check_n_ranks (gint64 n_ranks, GError **error);

/* "20.5 GB (20480000000 bytes)": two sizes that round alike can still be told apart. */
char *rw_shard_format_bytes (guint64 n_bytes);
