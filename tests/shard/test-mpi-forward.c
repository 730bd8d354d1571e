/* Sharded forward gives what the whole model gives. */
#include "tests/shard/ranks.h"

#define POSITION_WEIGHTED                                                              \
  MODULE ("recwire.PooledEmbeddingArch",                                               \
          "'tables': [{'name': 't', 'num_embeddings': 8, 'embedding_dim': 1, "         \
          "'is_weighted': false, 'pooling': "                                          \
          "'MEAN', 'feature_names': ['a', 'b']}], 'embedding_groups': [{'name': 'g', " \
          "'features': ['a', 'b']}], 'feature_processor': {'max_feature_lengths': [['b', 3]]}")

static RwDevice
choose_cpu (void)
{
  return rw_device_cpu;
}

static void
test_random_models_plans_and_batches (void)
{
  const int n_models = 60;
  int n_succeeded = 0;
  for (int i = 0; i < n_models; i++)
    n_succeeded += check_random_model (choose_cpu);
  CHECK_MSG (n_succeeded > 2 * n_models, "only %d calls had outputs to compare", n_succeeded);
}

static const char *
export_fixture (const char *name)
{
  GError *error = NULL;
  g_autofree char *config_path = g_strdup_printf ("tests/fixtures/models/%s/config.json", name);
  g_autoptr (GBytes) json = rw_test_read_source_file (config_path);
  g_autoptr (RwModelConfig) config = rw_model_config_parse (json, &error);
  REQUIRE_OK (config, error);
  g_autoptr (RwModel) model = rw_model_new (config, &rw_device_meta, &error);
  REQUIRE_OK (model, error);

  g_autofree char *weights = g_strdup_printf ("%s/tests/fixtures/models/%s/weights.safetensors",
                                              g_getenv ("RECWIRE_SOURCE_DIR"), name);
  g_autoptr (RwWeightSource) source = rw_safetensors_open (weights, &error);
  REQUIRE_OK (source, error);
  const char *path = rw_test_scratch_path ("fixture.rwm");
  RwExportOptions options = { sizeof options, .source = source };
  REQUIRE_OK (rw_model_export (model, path, &options, &error), error);
  return path;
}

static void
check_fixture (const char *name)
{
  g_autofree char *batch_path = g_strdup_printf ("tests/fixtures/models/%s/batch.json", name);
  g_autoptr (GBytes) json = rw_test_read_source_file (batch_path);
  g_autoptr (GPtrArray) parsed = rw_kjt_parse_batches (json, NULL, NULL);
  g_autofree RwKeyedJaggedTensor **batches = g_new (RwKeyedJaggedTensor *, n_ranks);
  for (int i = 0; i < n_ranks; i++)
    batches[i] = parsed->pdata[0];

  const char *path = export_fixture (name);
  g_autoptr (RwModel) model = rw_model_open (path, &rw_device_cpu, NULL);
  g_autoptr (RwContext) whole = new_context (model, (RwContextOptions){ 0 });
  for (int sharding = RW_SHARDING_TABLE; sharding <= RW_SHARDING_REPLICATED; sharding++)
    {
      g_autoptr (RwShardedContext) sharded
          = open_sharded_by (path, sharding, &rw_device_cpu, (RwContextOptions){ 0 });
      CHECK_MSG (check_against_whole (sharded, whole, batches), "%s failed", name);
    }
}

/* The modules and wirings that random models lack. */
static void
test_fixtures_under_every_sharding (void)
{
  static const char *const names[] = {
    "ebc-shared-features", "ebc-variable-stride-ranks",     "fp-ebc-at-root",  "fp-ebc-per-feature",
    "regroup-fp-ebc",      "pea-positions-without-weights", "same-table-name",
  };
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    check_fixture (names[i]);
}

static void
check_sharded_run (RwShardedContext *context, const char *batch_json, const char *expected)
{
  GError *error = NULL;
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (batch_json);
  g_autoptr (GPtrArray) outputs = rw_sharded_context_run (context, batch, &error);
  REQUIRE_OK (outputs, error);
  g_autofree char *text = format_matrix (outputs->pdata[0]);
  CHECK_STR (text, expected);
}

/* Rows 7 and 0 are on different ranks. Row i holds i + 1, and positions weigh 1, 10 and 100. */
static void
test_mean_and_positions_are_of_the_whole_bag (void)
{
  const char *path = export_counting_model (POSITION_WEIGHTED, NULL);
  RwContextOptions options = { .bad_ids = RW_BAD_IDS_SKIP, .truncate = TRUE };
  g_autoptr (RwShardedContext) context
      = open_sharded_by (path, RW_SHARDING_ROW, &rw_device_cpu, options);

  /* (8 + 1 + 1 + 8) / 4, and (8 + 10 * 1) / 2. */
  check_sharded_run (context, "{'keys': ['a', 'b'], 'lengths': [4, 2], 'values': [7,0,0,7, 7,0]}",
                     "4.5 9");

  /* A skipped id keeps its place and counts; a truncated one does neither: (8 + 100 * 1) / 3. */
  check_sharded_run (context, "{'keys': ['b', 'a'], 'lengths': [4, 2], 'values': [7,9,0,7, -1,7]}",
                     "4 36");
  CHECK_INT (rw_sharded_context_get_n_bad_ids (context), 2);
  CHECK_INT (rw_sharded_context_get_n_truncated_bags (context), 1);
}

static void
test_only_some_ranks_have_weights_that_the_model_ignores (void)
{
  const char *path = export_counting_model (POSITION_WEIGHTED, NULL);
  g_autoptr (RwShardedContext) context
      = open_sharded_by (path, RW_SHARDING_ROW, &rw_device_cpu, (RwContextOptions){ 0 });
  check_sharded_run (context,
                     rank == 1 ? "{'keys': ['a', 'b'], 'lengths': [1, 1], 'values': [7, 2], "
                                 "'weights': [5, 5]}"
                               : "{'keys': ['a', 'b'], 'lengths': [1, 1], 'values': [7, 2]}",
                     "8 3");
}

static void
test_forward_writes_only_its_own_columns (void)
{
  const char *path = export_counting_model (POSITION_WEIGHTED, NULL);
  g_autoptr (RwShardedContext) context
      = open_sharded_by (path, RW_SHARDING_TABLE, &rw_device_cpu, (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) batch
      = new_batch ("{'keys': ['a', 'b'], 'lengths': [1, 0, 1, 1], 'values': [1, 2, 3]}");

  float wide[] = { -1, -1, -1, -1, -1, -1 }, expected[] = { 2, 3, -1, 0, 4, -1 };
  DLTensor *output = RW_TENSOR (wide, 2, 2);
  output->strides = (int64_t[]){ 3, 1 };
  GError *error = NULL;
  REQUIRE_OK (rw_sharded_context_forward (context, batch, output, 1, &error), error);
  for (gsize i = 0; i < G_N_ELEMENTS (wide); i++)
    CHECK_NEAR (wide[i], expected[i], 0);
}

static void
test_ranks_may_choose_different_outputs (void)
{
  const char *path = export_counting_model (SEQUENCE_AND_RAW_IDS, NULL);
  const char *outputs[] = { rank % 2 ? "word" : "mc", NULL };
  for (int sharding = RW_SHARDING_TABLE; sharding <= RW_SHARDING_REPLICATED; sharding++)
    {
      g_autoptr (RwShardedContext) context = open_sharded_by (
          path, sharding, &rw_device_cpu, (RwContextOptions){ .outputs = outputs });
      CHECK_STR (rw_sharded_context_get_output_name (context, 0), outputs[0]);
      if (rank % 2)
        check_sharded_run (context, "{'keys': ['word'], 'lengths': [3], 'values': [3, 0, 1]}",
                           "4; 1; 2");
      else
        check_sharded_run (context, "{'keys': ['user'], 'lengths': [2, 1], 'values': [2, 4, -7]}",
                           "5; 4");
    }
}

/* Shards of a megabyte or more are mapped, from offsets inside a page, or read in several chunks.
 */
static void
test_large_shards_however_they_are_loaded (void)
{
  const char *path
      = export_counting_model (EBC ("'tables': [" TABLE ("t", 100003, 13, "") "]"), NULL);
  g_autoptr (RwModel) model = rw_model_open (path, &rw_device_cpu, NULL);
  g_autoptr (RwContext) whole = new_context (model, (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (
      "{'keys': ['t'], 'lengths': [1, 1, 2, 2, 2], 'values': [0, 100002, 25000, 25001, 33334, "
      "33335, 50001, 50002]}");
  RwKeyedJaggedTensor *batches[] = { batch, batch, batch, batch, batch, batch, batch, batch };

  g_autoptr (RwArena) arena = rw_arena_new ();
  for (int sharding = RW_SHARDING_ROW; sharding <= RW_SHARDING_COLUMN; sharding++)
    for (int load = RW_LOAD_PREFAULT; load <= RW_LOAD_ON_DEMAND; load++)
      {
        GError *error = NULL;
        const RwShardPlan *plan = plan_file (path, &(RwSharding){ sharding }, arena);
        RwOpenOptions options = { sizeof options, .load = load };
        g_autoptr (RwModelShard) shard
            = rw_mpi_shard_open (MPI_COMM_WORLD, path, plan, &options, &error);
        REQUIRE_OK (shard, error);
        g_autoptr (RwShardedContext) sharded
            = rw_mpi_context_new (MPI_COMM_WORLD, shard, NULL, &error);
        REQUIRE_OK (sharded, error);
        CHECK (check_against_whole (sharded, whole, batches));
      }
}

/* Even and odd ranks each run a model of their own, numbered backwards. */
static void
test_any_communicator_will_do (void)
{
  MPI_Comm half;
  int size;
  MPI_Comm_split (MPI_COMM_WORLD, rank % 2, -rank, &half);
  MPI_Comm_size (half, &size);

  GError *error = NULL;
  const char *path
      = export_counting_model (rank % 2 ? EBC ("'tables': [" TABLE ("t", 9, 1, "") "]")
                                        : EBC ("'tables': [" TABLE ("t", 5, 2, "") "]"),
                               NULL);
  g_autoptr (RwModel) model = rw_model_open (path, &rw_device_meta, NULL);
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwShardPlan *plan = rw_model_plan_shards (model, size, NULL, arena, NULL);
  g_autoptr (RwModelShard) shard = rw_mpi_shard_open (half, path, plan, NULL, &error);
  REQUIRE_OK (shard, error);
  g_autoptr (RwShardedContext) context = rw_mpi_context_new (half, shard, NULL, &error);
  REQUIRE_OK (context, error);

  MPI_Comm_free (&half);
  check_sharded_run (context, "{'keys': ['t'], 'lengths': [2], 'values': [0, 4]}",
                     rank % 2 ? "6" : "6 6");
}

RANKS_TEST_MAIN (RW_TEST (test_random_models_plans_and_batches),
                 RW_TEST (test_fixtures_under_every_sharding),
                 RW_TEST (test_mean_and_positions_are_of_the_whole_bag),
                 RW_TEST (test_only_some_ranks_have_weights_that_the_model_ignores),
                 RW_TEST (test_forward_writes_only_its_own_columns),
                 RW_TEST (test_ranks_may_choose_different_outputs),
                 RW_TEST (test_large_shards_however_they_are_loaded),
                 RW_TEST (test_any_communicator_will_do))
