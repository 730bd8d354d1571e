/* From a model and a caller's options to a placement, and from that to a shard plan. */
#include "runtime/base/rw-memory.h"
#include "runtime/base/rw-names.h"
#include "runtime/plan/rw-bounds.h"
#include "runtime/shard/rw-placement.h"
#include "runtime/wire/rw-fail.h"

static gboolean
apply_expectation (const RwPlan *plan, const RwExpectedIds *expected, double *ids, GError **error)
{
  if (!(expected->ids_per_sample >= 0 && expected->ids_per_sample <= RW_MAX_BOUND))
    return rw_fail (error, RW_ERROR_LIMIT, "a sample is expected to have from 0 to %d ids, not %g",
                    RW_MAX_BOUND, expected->ids_per_sample);
  if (expected->feature == NULL)
    {
      for (gsize i = 0; i < plan->n_features; i++)
        ids[i] = expected->ids_per_sample;
      return TRUE;
    }

  const RwPlanFeature *feature = g_hash_table_lookup (plan->features_by_name, expected->feature);
  if (feature == NULL)
    {
      g_autofree char *hint = rw_names_hint (plan->features_by_name, expected->feature);
      return rw_fail (error, RW_ERROR_NOT_FOUND,
                      "ids are expected of the feature '%s', which the model does not read%s",
                      expected->feature, hint);
    }
  ids[feature - plan->features] = expected->ids_per_sample;
  return TRUE;
}

/* Sets @ids to what a sample is expected to have of each feature. */
static gboolean
expect_ids (const RwModel *model, const RwShardOptions *options, double *ids, GError **error)
{
  g_autofree RwPlanBounds *bounds
      = rw_plan_bounds_new (model->plan, rw_model_get_bounds (model), error);
  if (bounds == NULL)
    return FALSE;
  for (gsize i = 0; i < model->plan->n_features; i++)
    ids[i] = bounds->features[i].max_ids < 0
                 ? 1
                 : (double) bounds->features[i].max_ids / (double) bounds->max_batch;

  /* A named feature wins, wherever it is in the list. */
  for (int named = FALSE; named <= TRUE; named++)
    for (gsize i = 0; i < options->n_expected_ids; i++)
      if ((options->expected_ids[i].feature != NULL) == named
          && !apply_expectation (model->plan, &options->expected_ids[i], ids, error))
        return FALSE;
  return TRUE;
}

static RwTableDemand *
list_demands (const RwPlan *plan, const GPtrArray *tables, const double *ids)
{
  RwTableDemand *demands = g_new0 (RwTableDemand, tables->len);
  g_autoptr (GHashTable) by_weight = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < tables->len; i++)
    {
      demands[i].table = tables->pdata[i];
      g_hash_table_insert (by_weight, tables->pdata[i], &demands[i]);
    }

  for (gsize i = 0; i < plan->n_lookups; i++)
    {
      const RwPlanLookup *lookup = &plan->lookups[i];
      RwTableDemand *demand = g_hash_table_lookup (by_weight, lookup->table);
      demand->lookups += ids[lookup->feature];
      demand->results
          += plan->inputs[lookup->input].is_sequence ? MAX (ids[lookup->feature], 1) : 1;
    }
  return demands;
}

/* Refuses what no placement could fit, and says what would help. */
static gboolean
check_room (const RwPlacementProblem *problem, GError **error)
{
  g_autofree char *memory = rw_shard_format_bytes (problem->memory);
  gboolean is_whole = problem->sharding != NULL && *problem->sharding == RW_SHARDING_TABLE;
  guint64 total = 0;
  for (gsize i = 0; i < problem->n_tables; i++)
    {
      const RwWeight *table = problem->tables[i].table;
      total += rw_weight_get_n_bytes (table);
      if (is_whole && rw_weight_get_n_bytes (table) > problem->memory)
        {
          g_autofree char *size = rw_shard_format_bytes (rw_weight_get_n_bytes (table));
          return rw_fail (error, RW_ERROR_LIMIT,
                          "the table '%s' takes %s, and so cannot fit whole in a rank's memory of "
                          "%s; let it be cut by row or column",
                          table->name, size, memory);
        }
    }

  guint64 needed = rw_divide_up (total, problem->n_ranks) + problem->vector_bytes;
  if (needed <= problem->memory)
    return TRUE;

  g_autofree char *size = rw_shard_format_bytes (total), *each = rw_shard_format_bytes (needed);
  return rw_fail (error, RW_ERROR_LIMIT,
                  "%s of tables cannot fit on %u rank%s with a memory of %s: each would need at "
                  "least %s",
                  size, problem->n_ranks, problem->n_ranks > 1 ? "s" : "", memory, each);
}

static RwPlacement *
place (const RwPlacementProblem *problem, GError **error)
{
  if (!check_room (problem, error))
    return NULL;

  g_autoptr (RwPlacement) placement = rw_placement_find (problem);
  if (placement == NULL)
    return rw_fail_null (error, RW_ERROR_LIMIT, "the plan would be past the limit of %d shards",
                         RW_MAX_SHARDS);
  if (placement->most_bytes <= problem->memory)
    return g_steal_pointer (&placement);

  g_autofree char *memory = rw_shard_format_bytes (problem->memory);
  g_autofree char *most = rw_shard_format_bytes (placement->most_bytes);
  return rw_fail_null (error, RW_ERROR_LIMIT,
                       "found no way to fit the tables in a memory of %s%s: the closest puts %s on "
                       "one rank",
                       memory, problem->sharding != NULL ? " with that sharding" : "", most);
}

static gboolean
write_shard (const RwTableShard *shard, RwSharding sharding, RwArena *arena, RwShard *entry,
             GError **error)
{
  entry->rank = (gint32) shard->rank;
  if (sharding == RW_SHARDING_TABLE)
    return TRUE;

  RwShardRange *range = rw_arena_alloc (arena, 1, sizeof *range, error);
  if (range == NULL)
    return FALSE;

  gboolean by_row = sharding == RW_SHARDING_ROW;
  range->start = (gint64) (by_row ? shard->first_row : shard->first_column);
  range->stop = range->start + (gint64) (by_row ? shard->n_rows : shard->n_columns);
  *(by_row ? &entry->rows : &entry->columns) = range;
  return TRUE;
}

static gboolean
write_table (const RwTableDemand *demand, const RwPlacement *placement, gsize index, RwArena *arena,
             RwShardedTable *entry, GError **error)
{
  const RwTablePlacement *cut = &placement->tables[index];
  *entry = (RwShardedTable){
    .rows = (gint64) demand->table->rows.n_rows,
    .dim = (gint32) demand->table->rows.dim,
    .sharding = cut->sharding,
    .lookups = demand->lookups,
    .has = { .lookups = true, .shards = cut->sharding != RW_SHARDING_REPLICATED },
  };
  if (!rw_arena_format (arena, &entry->name, error, "%s", demand->table->name)
      || !RW_LIST_ALLOCATE (&entry->shards, entry->has.shards ? cut->n_shards : 0, arena, error))
    return FALSE;

  const RwTableShard *shards = &g_array_index (placement->shards, RwTableShard, cut->first_shard);
  for (gsize i = 0; i < entry->shards.length; i++)
    if (!write_shard (&shards[i], cut->sharding, arena, &entry->shards.items[i], error))
      return FALSE;
  return TRUE;
}

static RwShardPlan *
write_plan (const RwPlacementProblem *problem, const RwPlacement *placement, RwArena *arena,
            GError **error)
{
  RwShardPlan *plan = rw_arena_alloc (arena, 1, sizeof *plan, error);
  if (plan == NULL || !RW_LIST_ALLOCATE (&plan->tables, problem->n_tables, arena, error))
    return NULL;

  plan->ranks = (gint32) problem->n_ranks;
  plan->has.memory = problem->memory <= G_MAXINT64;
  plan->memory = plan->has.memory ? (gint64) problem->memory : 0;
  for (gsize i = 0; i < problem->n_tables; i++)
    if (!write_table (&problem->tables[i], placement, i, arena, &plan->tables.items[i], error))
      return NULL;
  return plan;
}

static gboolean
read_options (const RwModel *model, const RwShardOptions *given, RwShardOptions *options,
              GError **error)
{
  *options = given != NULL ? *given : (RwShardOptions){ 0 };
  if (options->sharding != NULL && (guint) *options->sharding > RW_SHARDING_REPLICATED)
    return rw_fail (error, RW_ERROR_INVALID, "%d is not an RwSharding", (int) *options->sharding);
  if (model->plan->n_lookups == 0)
    return rw_fail (error, RW_ERROR_INVALID,
                    "the model reads no tables, so there is none to place");
  return TRUE;
}

RwShardPlan *
rw_model_plan_shards (const RwModel *self, guint n_ranks, const RwShardOptions *options,
                      RwArena *arena, GError **error)
{
  g_return_val_if_fail (self != NULL && arena != NULL, NULL);

  RwShardOptions checked;
  g_autofree double *ids = g_new0 (double, self->plan->n_features);
  if (!rw_shard_check_n_ranks (n_ranks, error) || !read_options (self, options, &checked, error)
      || !expect_ids (self, &checked, ids, error))
    return NULL;

  g_autoptr (GPtrArray) tables = rw_shard_list_tables (self);
  g_autofree RwTableDemand *demands = list_demands (self->plan, tables, ids);
  RwPlacementProblem problem = {
    .tables = demands,
    .n_tables = tables->len,
    .n_ranks = n_ranks,
    .memory = checked.memory > 0 ? checked.memory : G_MAXUINT64,
    .vector_bytes = rw_shard_count_vector_bytes (self),
    .sharding = checked.sharding,
  };
  g_autoptr (RwPlacement) placement = place (&problem, error);
  return placement != NULL ? write_plan (&problem, placement, arena, error) : NULL;
}
