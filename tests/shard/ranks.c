#include "tests/shard/ranks.h"

#include <unistd.h>

#define MAX_RANKS 8

int rank, n_ranks;

int
run_on_ranks (int argc, char **argv, const RwTestCase *cases, gsize n_cases)
{
  int thread_level;
  MPI_Init_thread (NULL, NULL, MPI_THREAD_FUNNELED, &thread_level);
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  MPI_Comm_size (MPI_COMM_WORLD, &n_ranks);
  g_assert (n_ranks >= 2 && n_ranks <= MAX_RANKS);
  if (rank > 0)
    dup2 (STDERR_FILENO, STDOUT_FILENO);

  int status = rw_test_run (argc, argv, cases, n_cases);
  MPI_Finalize ();
  return status;
}

RwShardPlan *
plan_file (const char *path, const RwSharding *sharding, RwArena *arena)
{
  GError *error = NULL;
  g_autoptr (RwModel) model = rw_model_open (path, &rw_device_meta, &error);
  REQUIRE_OK (model, error);

  RwShardOptions options = { sizeof options, .sharding = sharding };
  RwShardPlan *plan = rw_model_plan_shards (model, n_ranks, &options, arena, &error);
  REQUIRE_OK (plan, error);
  return plan;
}

/* Cuts at multiples of @step, and shuffles. */
static void
cut_at_random (RwShardedTable *table, int total, int step, RwArena *arena)
{
  int n_shards = random_int (1, 6), start = 0;
  RwShard *shards = rw_arena_alloc (arena, n_shards, sizeof *shards, NULL);
  RwShardRange *ranges = rw_arena_alloc (arena, n_shards, sizeof *ranges, NULL);
  for (int i = 0; i < n_shards; i++)
    {
      int stop = i < n_shards - 1 ? random_int (start, total) / step * step : total;
      ranges[i] = (RwShardRange){ start, stop };
      start = stop;

      int other = random_int (0, i);
      shards[i] = shards[other];
      shards[other] = (RwShard){ .rank = random_int (0, n_ranks - 1) };
      *(table->sharding == RW_SHARDING_ROW ? &shards[other].rows : &shards[other].columns)
          = &ranges[i];
    }
  table->shards = (RwShardList){ shards, n_shards };
}

static int
find_column_step (const RwRankDescriptions *ranks, const RwShardedTable *table)
{
  for (gsize i = 0; i < ranks->length; i++)
    for (gsize j = 0; j < ranks->items[i].shards.length; j++)
      {
        const RwShardDescription *shard = &ranks->items[i].shards.items[j];
        if (g_str_equal (shard->table_name.data, table->name.data))
          return shard->layout == RW_ROW_LAYOUT_INT2   ? 4
                 : shard->layout == RW_ROW_LAYOUT_INT4 ? 2
                                                       : 1;
      }
  rw_test_stop (__FILE__, __LINE__, "a table is on no rank");
}

/* One that no planner would make: shards are uneven, empty, out of order and on any rank. */
static RwShardPlan *
plan_file_at_random (const char *path, RwArena *arena)
{
  RwShardPlan *plan = plan_file (path, &(RwSharding){ RW_SHARDING_TABLE }, arena);
  g_autoptr (RwModel) model = rw_model_open (path, &rw_device_meta, NULL);
  const RwRankDescriptions *ranks = rw_model_describe_shards (model, plan, arena, NULL);
  REQUIRE (ranks != NULL);

  for (gsize i = 0; i < plan->tables.length; i++)
    {
      RwShardedTable *table = &plan->tables.items[i];
      table->sharding = random_int (RW_SHARDING_TABLE, RW_SHARDING_REPLICATED);
      table->has.shards = table->sharding != RW_SHARDING_REPLICATED;
      if (table->sharding == RW_SHARDING_TABLE)
        table->shards.items->rank = random_int (0, n_ranks - 1);
      else if (table->sharding == RW_SHARDING_ROW)
        cut_at_random (table, (int) table->rows, 1, arena);
      else if (table->sharding == RW_SHARDING_COLUMN)
        cut_at_random (table, table->dim, find_column_step (ranks, table), arena);
    }
  return plan;
}

static RwShardedContext *
open_sharded (const char *path, const RwShardPlan *plan, const RwDevice *device,
              RwContextOptions options)
{
  GError *error = NULL;
  RwOpenOptions open = { sizeof open, .device = device };
  g_autoptr (RwModelShard) shard = rw_mpi_shard_open (MPI_COMM_WORLD, path, plan, &open, &error);
  REQUIRE_OK (shard, error);

  options.size = sizeof options;
  RwShardedContext *context = rw_mpi_context_new (MPI_COMM_WORLD, shard, &options, &error);
  REQUIRE_OK (context, error);
  return context;
}

RwShardedContext *
open_sharded_by (const char *path, RwSharding sharding, const RwDevice *device,
                 RwContextOptions options)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  return open_sharded (path, plan_file (path, &sharding, arena), device, options);
}

/* What the whole model makes of one round of batches. */
typedef struct
{
  GError *error;      /* of the first rank that has one */
  GPtrArray *outputs; /* this rank's, as are the counts */
  guint64 n_bad_ids, n_truncated_bags;
} Outcome;

static Outcome
run_whole (RwContext *whole, RwKeyedJaggedTensor *const *batches)
{
  Outcome outcome = { 0 };
  for (int i = 0; i < n_ranks && outcome.error == NULL; i++)
    {
      if (batches[i] == NULL)
        continue;

      guint64 n_bad_ids = rw_context_get_n_bad_ids (whole);
      guint64 n_truncated_bags = rw_context_get_n_truncated_bags (whole);
      g_autoptr (RwKeyedJaggedTensor) batch = rw_kjt_to_device (batches[i], &rw_device_cpu, NULL);
      g_autoptr (GPtrArray) outputs = rw_context_run (whole, batch, &outcome.error);
      g_prefix_error (&outcome.error, "rank %d: ", i);
      if (i == rank)
        {
          outcome.outputs = g_steal_pointer (&outputs);
          outcome.n_bad_ids = rw_context_get_n_bad_ids (whole) - n_bad_ids;
          outcome.n_truncated_bags = rw_context_get_n_truncated_bags (whole) - n_truncated_bags;
        }
    }
  return outcome;
}

gboolean
check_against_whole (RwShardedContext *sharded, RwContext *whole,
                     RwKeyedJaggedTensor *const *batches)
{
  Outcome expected = run_whole (whole, batches);
  g_autoptr (GPtrArray) expected_outputs = expected.outputs;
  g_autoptr (GError) expected_error = expected.error;
  guint64 n_bad_ids = rw_sharded_context_get_n_bad_ids (sharded);
  guint64 n_truncated_bags = rw_sharded_context_get_n_truncated_bags (sharded);

  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) outputs = rw_sharded_context_run (sharded, batches[rank], &error);
  CHECK_STR (error ? error->message : NULL, expected_error ? expected_error->message : NULL);
  CHECK_INT (error ? error->code : 0, expected_error ? expected_error->code : 0);
  CHECK_INT (outputs == NULL, expected_error != NULL);
  CHECK_INT (rw_sharded_context_get_n_bad_ids (sharded) - n_bad_ids,
             outputs != NULL ? expected.n_bad_ids : 0);
  CHECK_INT (rw_sharded_context_get_n_truncated_bags (sharded) - n_truncated_bags,
             outputs != NULL ? expected.n_truncated_bags : 0);

  for (guint i = 0; outputs != NULL && i < outputs->len; i++)
    if (expected_outputs != NULL)
      matrices_agree (outputs->pdata[i], expected_outputs->pdata[i], 2e-5);
    else
      CHECK_INT (rw_keyed_tensor_get_values (outputs->pdata[i])->shape[0], 0);
  return outputs != NULL;
}

static gboolean
check_random_batches (RwShardedContext *sharded, RwContext *whole, int n_features,
                      const RwContextOptions *options, RwDevice (*choose_device) (void))
{
  RwKeyedJaggedTensor *batches[MAX_RANKS] = { 0 };
  for (int i = 0; i < n_ranks; i++)
    {
      if (one_in (8))
        continue;

      gboolean has_long_bags = one_in (options->truncate ? 2 : 20);
      gboolean has_bad_ids = one_in (options->bad_ids != RW_BAD_IDS_ERROR ? 2 : 20);
      g_autoptr (RwKeyedJaggedTensor) batch = new_random_batch ((BatchSpec){
          .n_features = n_features,
          .batch_size = PICK (0, 1, 2, 7, 33),
          .longest = has_long_bags ? 2 * RANDOM_POSITIONS : PICK (0, 3, RANDOM_POSITIONS),
          .bad_id_one_in = has_bad_ids ? 10 : 0,
      });
      RwDevice device = choose_device ();
      batches[i] = rw_kjt_to_device (batch, i == rank ? &device : &rw_device_cpu, NULL);
      REQUIRE (batches[i] != NULL);
    }

  gboolean ok = check_against_whole (sharded, whole, batches);
  for (int i = 0; i < n_ranks; i++)
    g_clear_pointer (&batches[i], rw_kjt_unref);
  return ok;
}

int
check_random_model (RwDevice (*choose_device) (void))
{
  int n_features = random_int (1, 6);
  const char *path = export_random_model (n_features, 0);
  g_autoptr (RwArena) arena = rw_arena_new ();
  RwSharding sharding = random_int (RW_SHARDING_TABLE, RW_SHARDING_REPLICATED);
  const RwShardPlan *plan = one_in (3) ? plan_file (path, one_in (4) ? NULL : &sharding, arena)
                                       : plan_file_at_random (path, arena);

  RwDevice devices[MAX_RANKS];
  for (int i = 0; i < n_ranks; i++)
    devices[i] = choose_device ();
  RwContextOptions options = { .n_threads = PICK (1, 1, 2) };
  options.bad_ids = random_int (RW_BAD_IDS_ERROR, RW_BAD_IDS_ROW0);
  options.truncate = one_in (2);
  g_autoptr (RwShardedContext) sharded = open_sharded (path, plan, &devices[rank], options);
  g_autoptr (RwModel) model = rw_model_open (path, &rw_device_cpu, NULL);
  g_autoptr (RwContext) whole = new_context (model, options);

  int n_succeeded = 0;
  for (int i = 0; i < 3; i++)
    n_succeeded += check_random_batches (sharded, whole, n_features, &options, choose_device);
  return n_succeeded;
}
