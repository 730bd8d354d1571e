/* A shard plan that has been checked against a model. */
#pragma once

#include "runtime/model/rw-model-private.h"

#include <recwire/rw-shard.h>

/* The rank of a replicated table's one slice. */
#define RW_EVERY_RANK G_MAXUINT

/* A part of a table that is not empty. */
typedef struct
{
  const RwWeight *table;
  guint rank;
  guint64 first_row, n_rows;
  gsize first_column, n_columns;
} RwSlice;

typedef struct
{
  RwSharding sharding;
  double lookups;
  GArray *slices; /* RwSlice, by their first row or column; they cover the table exactly */
} RwTableLayout;

/* It borrows its tables from the model. */
typedef struct
{
  guint n_ranks;
  GPtrArray *tables;     /* RwTableLayout, in the order of rw_shard_list_tables() */
  GHashTable *by_weight; /* RwWeight * to RwTableLayout * */
} RwShardLayout;

RwShardLayout *rw_shard_layout_new (const RwModel *model, const RwShardPlan *plan, GError **error);
void rw_shard_layout_free (RwShardLayout *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwShardLayout, rw_shard_layout_free)

/* Plans that give every rank the same slices have the same hash. */
guint64 rw_shard_layout_hash (const RwShardLayout *self);

static inline RwSlice
rw_slice_of_whole (const RwWeight *table, guint rank)
{
  return (RwSlice){ table, rank, 0, table->rows.n_rows, 0, table->rows.dim };
}

/* The bytes from row to row once it is loaded. Whole rows stay as they are in the file. */
static inline gsize
rw_slice_get_stride (const RwSlice *self)
{
  const RwRows *rows = &self->table->rows;
  return self->n_columns == rows->dim ? rows->stride : rw_row_bytes (rows->format, self->n_columns);
}

static inline guint64
rw_slice_get_n_bytes (const RwSlice *self)
{
  return self->n_rows * rw_slice_get_stride (self);
}

/* The part of its table's lookups that fall to one rank that holds it, if ids are uniform. */
static inline double
rw_slice_get_share (const RwSlice *self, guint n_ranks)
{
  return self->rank == RW_EVERY_RANK ? 1.0 / n_ranks
                                     : (double) self->n_rows / (double) self->table->rows.n_rows;
}

static inline gboolean
rw_slice_is_on (const RwSlice *self, guint rank)
{
  return self->rank == rank || self->rank == RW_EVERY_RANK;
}

/* Returns: (element-type RwWeight): the tables that some lookup reads, in file order. */
GPtrArray *rw_shard_list_tables (const RwModel *model);

/* The bytes of the position weights, which every rank holds. */
guint64 rw_shard_count_vector_bytes (const RwModel *model);

gboolean rw_shard_check_n_ranks (gint64 n_ranks, GError **error);

/* "20.5 GB (20480000000 bytes)": two sizes that round alike can still be told apart. */
char *rw_shard_format_bytes (guint64 n_bytes);
