/* Model files through the C API. The command's tests cover safetensors and quantised layouts. */
#include "tests/runtime/models.h"

#include <unistd.h>

#define MODEL                                                                                \
  MODULE ("PooledEmbeddingArch",                                                             \
          "'tables': [" TABLE ("a", 5, 3, "") ", " TABLE (                                   \
              "b", 4, 1, "") "], "                                                           \
                             "'embedding_groups': [{'name': 'g', 'features': ['a', 'b']}], " \
                             "'feature_processor': {'max_feature_lengths': [['a', 2]]}")
#define BATCH "{'keys': ['a', 'b'], 'lengths': [2, 1], 'values': [0, 3, 2]}"
#define OUTPUT "41 41 41 3"

static void
write_file (const char *path, gconstpointer data, gsize size)
{
  REQUIRE (
      g_file_set_contents_full (path, data, (gssize) size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static gboolean
opens (const char *path, const RwDevice *device)
{
  g_autoptr (RwModel) model = rw_model_open (path, device, NULL);
  return model != NULL;
}

static gboolean
holds (const RwBlob *blob, gsize byte)
{
  return (gint64) byte >= blob->offset && (gint64) byte < blob->offset + blob->bytes;
}

/* Damage to the magic or to the version looks like another kind of file, or like a later one. */
static RwError
get_code_for_damage (const guint8 *file, gsize byte)
{
  if (byte < 8)
    return RW_ERROR_MALFORMED;
  return byte < 12 && (byte > 8 || file[8] != 0) ? RW_ERROR_UNSUPPORTED : RW_ERROR_CORRUPT;
}

static void
every_altered_byte_is_found_by_whoever_reads_it (void)
{
  g_autoptr (RwModel) model = open_counting_model (MODEL, NULL);
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwBlob *preload = rw_model_describe (model, NULL, arena, NULL)->blobs.items;
  REQUIRE (preload->kind == RW_WEIGHT_KIND_PRELOAD);

  gsize size;
  g_autofree guint8 *file
      = g_bytes_unref_to_data (rw_test_read_file (rw_test_scratch_path ("counting.rwm")), &size);
  gsize head_size = 24 + (file[12] | file[13] << 8);
  const char *path = rw_test_scratch_path ("altered.rwm");

  for (gsize byte = 0; byte < size; byte++)
    {
      guint8 bit = 1 << g_rand_int_range (rw_test_rand (), 0, 8);
      file[byte] ^= bit;
      write_file (path, file, size);
      RwError code = get_code_for_damage (file, byte);
      file[byte] ^= bit;

      GError *error = NULL;
      CHECK_MSG (!rw_verify_model_file (path, NULL, NULL, &error), "verify missed byte %zu", byte);
      CHECK_ERROR (error, code, path);
      CHECK_INT (opens (path, &rw_device_meta), byte >= head_size);
      CHECK_INT (opens (path, &rw_device_cpu), byte >= head_size && !holds (preload, byte));
    }
}

static void
every_truncation_is_refused (void)
{
  const char *path = export_counting_model (MODEL, NULL);
  g_autoptr (GBytes) file = rw_test_read_file (path);
  CHECK (rw_verify_model_file (path, NULL, NULL, NULL));

  for (gssize size = (gssize) g_bytes_get_size (file) - 1; size >= 0; size--)
    {
      GError *error = NULL;
      REQUIRE (truncate (path, size) == 0);
      CHECK (rw_model_open (path, &rw_device_meta, &error) == NULL);
      CHECK_ERROR (error, RW_ERROR_CORRUPT, path, "truncated");
    }
}

static void
an_open_model_keeps_its_weights_when_its_file_is_replaced (void)
{
  g_autoptr (RwModel) model = open_counting_model (MODEL, NULL);
  const char *path = rw_test_scratch_path ("counting.rwm");
  RwExportOptions options = { .size = sizeof options, .init_seed = &(guint64){ 1 } };
  GError *error = NULL;
  REQUIRE_OK (rw_model_export (model, path, &options, &error), error);

  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  CHECK_RUN (context, BATCH, OUTPUT);
}

static void
exporting_an_opened_model_gives_the_same_file (void)
{
  RwStringStringMap metadata
      = { (RwString[]){ rw_string ("run") }, (RwString[]){ rw_string ("7") }, 1 };
  RwExportOptions first = {
    .layout = &(RwRowLayout){ RW_ROW_LAYOUT_INT4 },
    .bounds = &(RwBounds){ .max_batch = 9 },
    .device = &(RwDevice){ RW_DEVICE_TYPE_CUDA, 3 },
    .metadata = &metadata,
  };
  const char *path = export_counting_model (MODEL, &first),
             *copy = rw_test_scratch_path ("copy.rwm");
  GError *error = NULL;
  g_autoptr (RwModel) model = rw_model_open (path, &rw_device_cpu, &error);
  REQUIRE_OK (model, error);
  REQUIRE_OK (rw_model_export (model, copy, NULL, &error), error);

  g_autoptr (GBytes) original = rw_test_read_file (path);
  g_autoptr (GBytes) copied = rw_test_read_file (copy);
  CHECK (g_bytes_equal (original, copied));
}

static void
a_damaged_table_is_not_passed_on (void)
{
  const char *path = export_counting_model (MODEL, NULL), *copy = rw_test_scratch_path ("copy");
  gsize size;
  g_autofree guint8 *file = g_bytes_unref_to_data (rw_test_read_file (path), &size);
  file[size - 2] ^= 1;
  write_file (path, file, size);

  GError *error = NULL;
  g_autoptr (RwModel) model = rw_model_open (path, NULL, &error);
  REQUIRE_OK (model, error);
  CHECK (!rw_model_export (model, copy, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_CORRUPT, "embedding_modules.b.weight");
  CHECK (!rw_model_save_weights (model, copy, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_CORRUPT, "embedding_modules.b.weight");
  CHECK (!g_file_test (copy, G_FILE_TEST_EXISTS));
}

static gboolean
cancel_halfway (guint64 done, guint64 total, gpointer n_calls)
{
  ++*(int *) n_calls;
  return done < total / 2;
}

static void
a_cancelled_export_leaves_the_old_file (void)
{
  const char *path = export_counting_model (MODEL, NULL);
  g_autoptr (GBytes) before = rw_test_read_file (path);
  g_autoptr (RwModel) large
      = new_model (EBC ("'tables': [" TABLE ("t", 40000, 64, "") "]"), &rw_device_meta);

  int n_calls = 0;
  RwExportOptions options = { .size = sizeof options,
                              .init_seed = &(guint64){ 1 },
                              .progress = cancel_halfway,
                              .user_data = &n_calls };
  GError *error = NULL;
  CHECK (!rw_model_export (large, path, &options, &error));
  CHECK_ERROR (error, RW_ERROR_CANCELLED, path);
  CHECK (n_calls > 1);

  g_autoptr (GBytes) after = rw_test_read_file (path);
  CHECK (g_bytes_equal (before, after));
}

static void
rows_keep_their_places_across_chunks (void)
{
  g_autoptr (RwModel) model
      = open_counting_model (EBC ("'tables': [" TABLE ("t", 300000, 3, "") "]"), NULL);
  const RwWeight *table
      = rw_module_get_weight (rw_model_config_get_module (rw_model_get_config (model), 0), 0);
  gsize n_wrong = 0;
  for (guint64 row = 0; row < rw_weight_get_n_rows (table); row++)
    {
      float values[3];
      n_wrong += !rw_weight_read_rows (table, row, 1, values, NULL)
                 || values[0] != (float) (row + 1) || values[2] != values[0];
    }
  CHECK_INT (n_wrong, 0);

  g_autoptr (RwArena) arena = rw_arena_new ();
  CHECK_INT (rw_model_describe (model, NULL, arena, NULL)->blobs.items[0].offset, 2 << 20);
}

static void
an_export_needs_one_source_of_weights (void)
{
  g_autoptr (RwModel) model = new_model (MODEL, &rw_device_meta);
  const char *path = rw_test_scratch_path ("model.rwm");
  RwExportOptions both = { .size = sizeof both, .init_seed = &(guint64){ 1 }, .no_weights = TRUE };
  GError *error = NULL;

  CHECK (!rw_model_export (model, path, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_DEVICE, "meta");
  CHECK (!rw_model_export (model, path, &both, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "only one");
}

static gint64
count_resident_kilobytes (void)
{
  g_autofree char *status = NULL;
  REQUIRE (g_file_get_contents ("/proc/self/status", &status, NULL, NULL));
  const char *line = strstr (status, "VmRSS:");
  REQUIRE (line != NULL);
  return g_ascii_strtoll (line + strlen ("VmRSS:"), NULL, 10);
}

static void
only_a_plain_mapping_leaves_the_tables_unread (void)
{
  const gint64 table_kilobytes = 32000;
  const char *path
      = export_counting_model (EBC ("'tables': [" TABLE ("t", 32000, 256, "") "]"), NULL);

  for (RwLoad load = RW_LOAD_AUTO; load <= RW_LOAD_ON_DEMAND; load++)
    {
      GError *error = NULL;
      RwOpenOptions options = { sizeof options, .load = load };
      gint64 before = count_resident_kilobytes ();
      g_autoptr (RwModel) model = rw_model_open_with_options (path, &options, &error);
      REQUIRE_OK (model, error);
      CHECK_INT (count_resident_kilobytes () - before > table_kilobytes / 2,
                 load == RW_LOAD_PREFAULT || load == RW_LOAD_HUGE_PAGES);
      CHECK_INT (rw_model_get_load (model), load == RW_LOAD_AUTO ? RW_LOAD_MAP : load);
    }

  GError *error = NULL;
  CHECK (!rw_model_open_with_options (path, &(RwOpenOptions){ sizeof (RwOpenOptions), .load = 5 },
                                      &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "RwLoad");
}

/* It has one table of packed rows, and cannot tell whether it has the tensor that labels it. */
static gboolean
describe_or_fail (RwWeightSource *source, const char *name, RwTensorInfo *info, GError **error)
{
  *info = (RwTensorInfo){ { kDLUInt, 8, 1 }, 2, { 5, 16 } };
  if (g_str_equal (name, source->label))
    g_set_error (error, RW_ERROR, RW_ERROR_IO, "the disk failed");
  else if (!g_str_equal (name, "m.embedding_bags.a.weight"))
    g_set_error (error, RW_ERROR, RW_ERROR_NOT_FOUND, "no %s", name);
  else
    return TRUE;
  return FALSE;
}

static gboolean
read_zeros (G_GNUC_UNUSED RwWeightSource *source, G_GNUC_UNUSED const char *name,
            G_GNUC_UNUSED guint64 offset, gsize size, gpointer buffer, G_GNUC_UNUSED GError **error)
{
  memset (buffer, 0, size);
  return TRUE;
}

static void
a_source_that_fails_is_not_taken_to_lack_a_tensor (void)
{
  g_autoptr (RwModel) model = new_model (
      "{'modules': {"
      "'m': {'typename': 'FeatureProcessedEmbeddingBagCollection', "
      "      'metadata_dict': {'is_fp_collection': true, 'features': []}}, "
      "'m._feature_processors': {'typename': 'PositionWeightedModuleCollection', "
      "      'metadata_dict': {'max_feature_lengths': []}}, "
      "'m._embedding_bag_collection': {'typename': 'EmbeddingBagCollection', "
      "      'metadata_dict': {'is_weighted': true, 'tables': ["
      "        {'name': 'a', 'num_embeddings': 5, 'embedding_dim': 4, 'data_type': 'INT8'}]}}}}",
      &rw_device_meta);
  RwWeightSource source
      = { sizeof source, "nothing", describe_or_fail, read_zeros, NULL, NULL, NULL };
  const RwExportOptions options = { sizeof options, .source = &source };
  const char *path = rw_test_scratch_path ("model.rwm");
  GError *error = NULL;
  REQUIRE_OK (rw_model_export (model, path, &options, &error), error);

  const char *probed[] = { "m._embedding_bag_collection.embedding_bags.a.weight",
                           "m.embedding_bags.a.weight", "m.embedding_bags.a.weight_qscale" };
  for (gsize i = 0; i < G_N_ELEMENTS (probed); i++)
    {
      source.label = probed[i];
      CHECK (!rw_model_export (model, path, &options, &error));
      CHECK_ERROR (error, RW_ERROR_IO, "the disk failed");
    }
}

static void
a_part_never_replaces_its_whole_model (void)
{
  const char *path = export_counting_model (EBC ("'tables': [" TABLE ("a", 4, 1, "") "]"), NULL);
  g_autofree char *other = g_strconcat (path, ".part", NULL);
  GError *error = NULL;
  CHECK (!rw_split_model_file (path, path, other, NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "would replace the whole model");
  CHECK (!rw_split_model_file (path, other, path, NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "would replace the whole model");
}

RW_TEST_MAIN (RW_TEST (a_part_never_replaces_its_whole_model),
              RW_TEST (a_source_that_fails_is_not_taken_to_lack_a_tensor),
              RW_TEST (only_a_plain_mapping_leaves_the_tables_unread),
              RW_TEST (every_altered_byte_is_found_by_whoever_reads_it),
              RW_TEST (every_truncation_is_refused),
              RW_TEST (an_open_model_keeps_its_weights_when_its_file_is_replaced),
              RW_TEST (exporting_an_opened_model_gives_the_same_file),
              RW_TEST (a_damaged_table_is_not_passed_on),
              RW_TEST (a_cancelled_export_leaves_the_old_file),
              RW_TEST (rows_keep_their_places_across_chunks),
              RW_TEST (an_export_needs_one_source_of_weights))
