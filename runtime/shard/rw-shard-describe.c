/* What each rank holds under a plan. */
#include "runtime/base/rw-memory.h"
#include "runtime/shard/rw-shard-layout.h"
#include "runtime/wire/rw-fail.h"

/* Adds @shard to the description of each rank that holds it. */
static gboolean
give_shard (RwRankDescriptions *ranks, const RwShardLayout *layout, const RwTableShard *shard,
            RwArena *arena, GError **error)
{
  const RwTableLayout *table = g_hash_table_lookup (layout->by_weight, shard->table);
  double lookups = table->lookups * rw_table_shard_get_share (shard, layout->n_ranks);
  gint64 first_row = (gint64) shard->first_row, first_column = (gint64) shard->first_column;
  RwShardDescription borrowed = {
    .table_name = rw_string (shard->table->name),
    .sharding = table->sharding,
    .rows = &(RwShardRange){ first_row, first_row + (gint64) shard->n_rows },
    .columns = &(RwShardRange){ first_column, first_column + (gint64) shard->n_columns },
    .layout = rw_weight_get_layout (shard->table),
    .bytes = (gint64) rw_table_shard_get_n_bytes (shard),
    .lookups = lookups,
    .bytes_read = lookups * (double) rw_table_shard_get_stride (shard),
  };
  const RwShardDescription *copy
      = rw_copy (&rw_shard_description_descriptor, &borrowed, arena, error);
  if (copy == NULL)
    return FALSE;

  gboolean is_replica = shard->rank == RW_EVERY_RANK;
  RwRankDescription *rank = ranks->items + (is_replica ? 0 : shard->rank);
  for (gsize n_left = is_replica ? ranks->length : 1; n_left > 0; n_left--, rank++)
    {
      rank->shards.items[rank->shards.length++] = *copy;
      rank->bytes += copy->bytes;
      rank->lookups += copy->lookups;
      rank->bytes_read += copy->bytes_read;
    }
  return TRUE;
}

/* Gives each rank an empty list, with room for its shards. */
static gboolean
make_room (RwRankDescriptions *ranks, const RwShardLayout *layout, RwArena *arena, GError **error)
{
  if (!RW_LIST_ALLOCATE (ranks, layout->n_ranks, arena, error))
    return FALSE;

  gsize n_replicas = 0;
  for (guint i = 0; i < layout->shards->len; i++)
    {
      guint rank = g_array_index (layout->shards, RwTableShard, i).rank;
      ++*(rank == RW_EVERY_RANK ? &n_replicas : &ranks->items[rank].shards.length);
    }

  if (n_replicas * ranks->length > RW_MAX_TABLE_REPLICAS)
    return rw_fail (error, RW_ERROR_LIMIT,
                    "%zu replicated tables on %zu ranks are past the limit of %d replicas",
                    n_replicas, ranks->length, RW_MAX_TABLE_REPLICAS);

  for (gsize rank = 0; rank < ranks->length; rank++)
    {
      RwShardDescriptionList *shards = &ranks->items[rank].shards;
      if (!RW_LIST_ALLOCATE (shards, shards->length + n_replicas, arena, error))
        return FALSE;
      shards->length = 0;
    }
  return TRUE;
}

RwRankDescriptions *
rw_model_describe_shards (const RwModel *self, const RwShardPlan *plan, RwArena *arena,
                          GError **error)
{
  g_return_val_if_fail (self != NULL && plan != NULL && arena != NULL, NULL);

  g_autoptr (RwShardLayout) layout = rw_shard_layout_new (self, plan, error);
  RwRankDescriptions *ranks
      = layout != NULL ? rw_arena_alloc (arena, 1, sizeof *ranks, error) : NULL;
  if (ranks == NULL || !make_room (ranks, layout, arena, error))
    return NULL;

  gint64 vector_bytes = (gint64) rw_shard_count_vector_bytes (self);
  for (gsize rank = 0; rank < ranks->length; rank++)
    ranks->items[rank].bytes = vector_bytes;
  for (guint i = 0; i < layout->shards->len; i++)
    if (!give_shard (ranks, layout, &g_array_index (layout->shards, RwTableShard, i), arena, error))
      return NULL;
  return ranks;
}
