/* Shards on GPUs, which the driver's double plays. */
#include "tests/cuda/double/rw-double.h"
#include "tests/cuda/gpu-test.h"
#include "tests/shard/ranks.h"

#define ONE_TABLE EBC ("'tables': [" TABLE ("t", 6000, 16, "") "]")
#define ONE_TABLE_BYTES (sizeof (float) * 6000 * 16)
#define BATCH "{'keys': ['t'], 'lengths': [2, 1], 'values': [0, 5999, 3000]}"

static RwDevice
choose_any (void)
{
  return one_in (4) ? rw_device_cpu : *GPU (random_int (0, 1));
}

static void
test_random_models_on_any_devices (void)
{
  const int n_models = 12;
  int n_succeeded = 0;
  for (int i = 0; i < n_models; i++)
    n_succeeded += check_random_model (choose_any);
  CHECK_MSG (n_succeeded > n_models, "only %d calls had outputs to compare", n_succeeded);
  CHECK (rw_double_count ().n_launches > 0);
  CHECK_INT (rw_double_count ().n_rejections, 0);
  CHECK_INT (rw_double_count ().n_objects, 0);
}

static void
test_ranks_take_gpus_in_turn_and_upload_only_their_share (void)
{
  const char *path = export_counting_model (ONE_TABLE, NULL);
  g_autoptr (RwArena) arena = rw_arena_new ();
  for (int sharding = RW_SHARDING_ROW; sharding <= RW_SHARDING_COLUMN; sharding++)
    {
      GError *error = NULL;
      const RwShardPlan *plan = plan_file (path, &(RwSharding){ sharding }, arena);
      RwOpenOptions options = { sizeof options, .device = GPU (RW_DEVICE_ANY_ID) };
      g_autoptr (RwModelShard) shard
          = rw_mpi_shard_open (MPI_COMM_WORLD, path, plan, &options, &error);
      REQUIRE_OK (shard, error);
      CHECK_INT (rw_model_shard_get_device (shard)->id, rank % 2);

      RwModel *model = rw_model_shard_get_model (shard);
      gint64 share = rw_model_describe_shards (model, plan, arena, NULL)->items[rank].bytes;
      CHECK (share <= (gint64) ONE_TABLE_BYTES / 2);
      CHECK_NEAR ((double) rw_double_count ().n_bytes[rank % 2], (double) share, 512);
      CHECK_INT (rw_double_count ().n_bytes[1 - rank % 2], 0);
    }
}

static void
test_each_rank_pins_the_shards_that_pass_its_limit (void)
{
  const char *path = export_counting_model (
      EBC ("'tables': [" TABLE ("large", 6000, 16, "") ", " TABLE ("small", 600, 16, "") "]"),
      NULL);
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwShardPlan *plan = plan_file (path, &(RwSharding){ RW_SHARDING_ROW }, arena);
  GError *error = NULL;
  RwOpenOptions options = { .device = GPU (0), .gpu_memory = ONE_TABLE_BYTES / 10 };
  g_autoptr (RwModelShard) shard = rw_mpi_shard_open (MPI_COMM_WORLD, path, plan, &options, &error);
  REQUIRE_OK (shard, error);

  RwDoubleCounts counts = rw_double_count ();
  CHECK (counts.n_bytes[0] > 0 && counts.n_bytes[0] <= options.gpu_memory);
  CHECK_NEAR ((double) counts.n_pinned_bytes, 10.0 * (double) counts.n_bytes[0], 1024);
}

static void
test_outputs_on_a_gpu_with_room_between_rows (void)
{
  const char *path = export_counting_model (EBC ("'tables': [" TABLE ("t", 6000, 1, "") "]"), NULL);
  g_autoptr (RwShardedContext) context
      = open_sharded_by (path, RW_SHARDING_ROW, GPU (0), (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch_on (BATCH, GPU (0));

  float values[] = { -1, -2, -3, -4 };
  g_autoptr (RwKeyedTensor) on_host
      = rw_keyed_tensor_new ((const char *[]){ "other", "t" }, (gsize[]){ 1, 1 }, 2,
                             RW_TENSOR (values, 2, 2), NULL, NULL, NULL);
  g_autoptr (RwKeyedTensor) wide = move_matrix (on_host, GPU (0));
  g_autoptr (RwKeyedTensor) column = rw_keyed_tensor_view_key (wide, "t", NULL);

  GError *error = NULL;
  REQUIRE_OK (
      rw_sharded_context_forward (context, batch, rw_keyed_tensor_get_values (column), 1, &error),
      error);
  CHECK_MATRIX (wide, "-1 6001; -3 3001");
}

/* Rank 1's driver fails at each call of a forward in turn: before, between and after exchanges. */
static void
test_a_driver_failure_on_one_rank_fails_all (void)
{
  const char *path = export_counting_model (ONE_TABLE, NULL);
  g_autoptr (RwShardedContext) context
      = open_sharded_by (path, RW_SHARDING_ROW, GPU (0), (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch_on (BATCH, GPU (0));

  gsize nth = 0;
  g_autoptr (GPtrArray) outputs = NULL;
  while (outputs == NULL && ++nth < 1000)
    {
      GError *error = NULL;
      rw_double_fail_call (rank == 1 ? nth : 0);
      outputs = rw_sharded_context_run (context, batch, &error);
      rw_double_fail_call (0);
      if (outputs == NULL)
        CHECK (g_str_has_prefix (error->message, "rank 1: "));
      g_clear_error (&error);
    }
  CHECK_MSG (nth > 10, "only %zu calls were made to fail", nth);
  REQUIRE (outputs != NULL);

  g_autofree char *text = format_matrix (outputs->pdata[0]);
  CHECK (g_str_has_prefix (text, "6001 6001 ") && g_str_has_suffix (text, " 3001 3001"));
}

RANKS_TEST_MAIN (RW_TEST (test_random_models_on_any_devices),
                 RW_TEST (test_ranks_take_gpus_in_turn_and_upload_only_their_share),
                 RW_TEST (test_each_rank_pins_the_shards_that_pass_its_limit),
                 RW_TEST (test_outputs_on_a_gpu_with_room_between_rows),
                 RW_TEST (test_a_driver_failure_on_one_rank_fails_all))
