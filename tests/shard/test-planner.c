/* The planner's promises on random models, and loading a rank's part. Neither needs MPI. */
#include "runtime/shard/rw-peers.h"
#include "tests/runtime/random-model.h"

#include <math.h>

#define ONE_TABLE EBC ("'tables': [" TABLE ("t", 300000, 8, "") "]")

/* Sizes spread over many orders of magnitude, as real tables' do. */
static RwModel *
new_uneven_model (int least_rows)
{
  static const char *const types[] = { "FP32", "FP16", "INT8", "INT4", "INT2" };
  g_autoptr (GString) json = g_string_new (NULL);
  for (int i = 0, n = random_int (1, 30); i < n; i++)
    {
      int rows = least_rows + (int) pow (10, g_rand_double_range (rw_test_rand (), 0, 8));
      int dim = PICK (1, 7, 16, 64, 128, 250, 1024);
      g_string_append_printf (
          json, "%s{'name': 't%d', 'num_embeddings': %d, 'embedding_dim': %d, 'data_type': '%s'}",
          i > 0 ? ", " : "", i, rows, dim, types[random_int (0, 4)]);
    }
  g_autofree char *config = g_strdup_printf (EBC ("'tables': [%s]"), json->str);
  return new_model (config, &rw_device_meta);
}

static gint64
count_bytes (const RwModel *model, RwArena *arena)
{
  const RwBlobList *blobs = &rw_model_describe (model, NULL, arena, NULL)->blobs;
  gint64 n_bytes = 0;
  for (gsize i = 0; i < blobs->length; i++)
    n_bytes += blobs->items[i].bytes;
  return n_bytes;
}

/* Describing a plan checks that it covers every table once, within its memory. */
static const RwRankDescriptions *
plan_and_describe (const RwModel *model, int n_ranks, RwShardOptions options, RwArena *arena)
{
  GError *error = NULL;
  options.size = sizeof options;
  const RwShardPlan *plan = rw_model_plan_shards (model, n_ranks, &options, arena, &error);
  REQUIRE_OK (plan, error);
  const RwRankDescriptions *ranks = rw_model_describe_shards (model, plan, arena, &error);
  REQUIRE_OK (ranks, error);
  CHECK_INT (ranks->length, n_ranks);
  return ranks;
}

static void
test_every_sharding_gives_a_valid_plan (void)
{
  for (int i = 0; i < 100; i++)
    {
      g_autoptr (RwModel) model = new_uneven_model (0);
      g_autoptr (RwArena) arena = rw_arena_new ();
      RwSharding sharding = random_int (RW_SHARDING_TABLE, RW_SHARDING_REPLICATED);
      RwShardOptions options = { .sharding = one_in (2) ? &sharding : NULL };
      const RwRankDescriptions *ranks
          = plan_and_describe (model, PICK (1, 2, 3, 8, 50), options, arena);

      const RwShardDescriptionList *shards = &ranks->items->shards;
      for (gsize j = 0; options.sharding != NULL && j < shards->length; j++)
        CHECK_INT (shards->items[j].sharding, sharding);
    }
}

static void
test_ranks_hold_and_read_about_as_much (void)
{
  for (int i = 0; i < 100; i++)
    {
      g_autoptr (RwModel) model = new_uneven_model (1000);
      g_autoptr (RwArena) arena = rw_arena_new ();
      int n_ranks = one_in (4) ? random_int (33, 300) : random_int (2, 16);
      RwExpectedIds expected[] = { { "t0", PICK (0, 100, 5000) }, { NULL, 100 } };
      RwShardOptions options = { .expected_ids = expected, .n_expected_ids = 2 };
      const RwRankDescriptions *ranks = plan_and_describe (model, n_ranks, options, arena);

      /* A rank's own batch counts towards its reads: twice its blocks, over all the ranks. */
      const RwBlobList *tables = &rw_model_describe (model, NULL, arena, NULL)->blobs;
      double own = 0, read = 0, share = (double) count_bytes (model, arena) / n_ranks;
      for (gsize j = 0; j < tables->length; j++)
        {
          own += 2.0 * tables->items[j].dim * sizeof (float) / n_ranks;
          read += expected[j > 0].ids_per_sample * (double) tables->items[j].row_stride / n_ranks;
        }
      for (int rank = 0; rank < n_ranks; rank++)
        {
          CHECK_NEAR (MAX ((double) ranks->items[rank].bytes / share, 1), 1, 0.125);
          CHECK_NEAR (MAX ((ranks->items[rank].bytes_read + own) / (read + own), 1), 1, 0.125);
        }
    }
}

/* No row is wider than 4 kB, and rows are the finest cut. */
static void
test_it_fits_whenever_there_is_a_row_to_spare (void)
{
  for (int i = 0; i < 100; i++)
    {
      g_autoptr (RwModel) model = new_uneven_model (16);
      g_autoptr (RwArena) arena = rw_arena_new ();
      int n_ranks = random_int (2, 16);
      gint64 share = count_bytes (model, arena) / n_ranks, memory = share + 8192;
      const RwRankDescriptions *ranks
          = plan_and_describe (model, n_ranks, (RwShardOptions){ .memory = memory }, arena);
      for (int rank = 0; rank < n_ranks; rank++)
        CHECK (ranks->items[rank].bytes <= memory);

      GError *error = NULL;
      RwShardOptions options = { sizeof options, .memory = share - 1 };
      CHECK (rw_model_plan_shards (model, n_ranks, &options, arena, &error) == NULL);
      CHECK_ERROR (error, RW_ERROR_LIMIT, "cannot fit", "each would need at least");
    }
}

static void
test_bad_arguments (void)
{
  g_autoptr (RwModel) model = new_model (ONE_TABLE, &rw_device_meta);
  g_autoptr (RwArena) arena = rw_arena_new ();
  GError *error = NULL;
  CHECK (!rw_model_plan_shards (model, 0, NULL, arena, &error));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "from 1 to 4096 ranks, not 0");
  CHECK (!rw_model_plan_shards (model, RW_MAX_RANKS + 1, NULL, arena, &error));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "from 1 to 4096 ranks, not 4097");

  RwShardOptions options = { sizeof options, .sharding = &(RwSharding){ 9 } };
  CHECK (!rw_model_plan_shards (model, 2, &options, arena, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "9 is not an RwSharding");

  options = (RwShardOptions){ sizeof options, .expected_ids = &(RwExpectedIds){ "t", NAN },
                              .n_expected_ids = 1 };
  CHECK (!rw_model_plan_shards (model, 2, &options, arena, &error));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "ids, not nan");
}

static RwModelShard *
open_half (const char *path, guint rank, RwOpenOptions options, GError **error)
{
  g_autoptr (RwModel) model = new_model (ONE_TABLE, &rw_device_meta);
  g_autoptr (RwArena) arena = rw_arena_new ();
  options.size = sizeof options;
  return rw_model_shard_open (path, rw_model_plan_shards (model, 2, NULL, arena, NULL), rank,
                              &options, error);
}

static guint64
count_mapped_bytes (const char *path)
{
  g_autofree char *maps = NULL;
  REQUIRE (g_file_get_contents ("/proc/self/maps", &maps, NULL, NULL));
  g_auto (GStrv) lines = g_strsplit (maps, "\n", -1);
  guint64 n_bytes = 0;
  for (char **line = lines; *line != NULL; line++)
    if (g_str_has_suffix (*line, path))
      {
        char *dash;
        guint64 start = g_ascii_strtoull (*line, &dash, 16);
        n_bytes += g_ascii_strtoull (dash + 1, NULL, 16) - start;
      }
  return n_bytes;
}

static void
test_a_rank_maps_only_its_own_rows (void)
{
  const char *path = export_counting_model (ONE_TABLE, NULL);
  GError *error = NULL;
  RwModelShard *shard = open_half (path, 1, (RwOpenOptions){ 0 }, &error);
  REQUIRE_OK (shard, error);
  CHECK_NEAR ((double) count_mapped_bytes (path), 150000.0 * 8 * sizeof (float), 2 << 16);
  CHECK_INT (rw_model_shard_get_device (shard)->type, RW_DEVICE_TYPE_CPU);
  CHECK_INT (rw_model_get_device (rw_model_shard_get_model (shard))->type, RW_DEVICE_TYPE_META);

  rw_model_shard_unref (shard);
  CHECK_INT (count_mapped_bytes (path), 0);
}

static void
test_what_cannot_be_loaded (void)
{
  const char *path = export_counting_model (ONE_TABLE, NULL);
  GError *error = NULL;
  CHECK (!open_half (path, 2, (RwOpenOptions){ 0 }, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, path, "it has no rank 2");
  CHECK (!open_half (path, 0, (RwOpenOptions){ .device = &rw_device_meta }, &error));
  CHECK_ERROR (error, RW_ERROR_DEVICE, "cannot be on meta");

  const char *compute = rw_test_scratch_path ("c.rwm"), *remote = rw_test_scratch_path ("r.rwm");
  REQUIRE_OK (rw_split_model_file (path, compute, remote, NULL, NULL, &error), error);
  CHECK (!open_half (compute, 0, (RwOpenOptions){ 0 }, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "a part of a split model");

  CHECK (!rw_model_shard_open (path, &(RwShardPlan){ .ranks = 0 }, 0, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "the shard plan is refused", "ranks, not 0");

  g_autoptr (RwModel) model = new_model (ONE_TABLE, &rw_device_meta);
  RwExportOptions options = { sizeof options, .no_weights = TRUE };
  REQUIRE_OK (rw_model_export (model, path, &options, &error), error);
  CHECK (!open_half (path, 0, (RwOpenOptions){ 0 }, &error));
  CHECK_ERROR (error, RW_ERROR_NOT_FOUND, "exported with no weights");
}

RW_TEST_MAIN (RW_TEST (test_every_sharding_gives_a_valid_plan),
              RW_TEST (test_ranks_hold_and_read_about_as_much),
              RW_TEST (test_it_fits_whenever_there_is_a_row_to_spare), RW_TEST (test_bad_arguments),
              RW_TEST (test_a_rank_maps_only_its_own_rows), RW_TEST (test_what_cannot_be_loaded))
