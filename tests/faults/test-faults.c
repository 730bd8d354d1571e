/* Every allocation that may fail, and every call on a file, fails in turn. A job then gives a clear
 * error and leaves all as it was, or else its usual result. Under AddressSanitizer, that includes
 * the heap. */
#include "runtime/shard/rw-peers.h"
#include "tests/faults/faults.h"
#include "tests/support/rw-test.h"

#include <errno.h>
#include <glob.h>
#include <recwire/recwire.h>

#define FIXTURE "tests/fixtures/models/regroup-fp-ebc/"
#define OLD_CONTENTS "the old file"

/* What jobs start from. Those that write, write @outputs. */
static struct
{
  const char *model_path, *weights_path, *outputs[2];
  GBytes *config_json, *batch_json;
  RwModel *on_meta, *model;
  RwKeyedJaggedTensor *batch;
  GPtrArray *pooled;
} given;

/* Appends what it computes to @result. */
typedef gboolean (*Job) (GByteArray *result, int variant, GError **error);

static gboolean
append_bytes (GByteArray *result, GBytes *owned)
{
  g_autoptr (GBytes) bytes = owned;
  if (bytes != NULL)
    g_byte_array_append (result, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  return bytes != NULL;
}

static gboolean
append_tensor (GByteArray *result, const DLTensor *tensor)
{
  if (tensor != NULL)
    g_byte_array_append (result, tensor->data,
                         tensor->shape[0] * (tensor->ndim == 2 ? tensor->shape[1] : 1)
                             * (tensor->dtype.bits / 8));
  return tensor != NULL;
}

static gboolean
export_with_sample (const char *path, RwRowLayout layout, GError **error)
{
  DLTensor outputs[8];
  for (guint i = 0; i < MIN (given.pooled->len, G_N_ELEMENTS (outputs)); i++)
    outputs[i] = *rw_keyed_tensor_get_values (given.pooled->pdata[i]);

  g_autoptr (RwWeightSource) source = rw_safetensors_open (given.weights_path, error);
  const RwExportOptions options = {
    .size = sizeof options,
    .source = source,
    .layout = &layout,
    .bounds = &(RwBounds){ .max_batch = 64 },
    .sample = &(RwSample){ sizeof (RwSample), given.batch, outputs, given.pooled->len },
  };
  return source != NULL && rw_model_export (given.on_meta, path, &options, error);
}

static void
set_up (void)
{
  given.model_path = rw_test_scratch_path ("model.rwm");
  given.weights_path = rw_test_scratch_path ("weights.safetensors");
  given.outputs[0] = rw_test_scratch_path ("first");
  given.outputs[1] = rw_test_scratch_path ("second");
  given.config_json = rw_test_read_source_file (FIXTURE "config.json");
  given.batch_json = rw_test_read_source_file (FIXTURE "batch.json");

  GError *error = NULL;
  g_autoptr (RwModelConfig) config = rw_model_config_parse (given.config_json, &error);
  REQUIRE_OK (config, error);
  REQUIRE_OK (given.on_meta = rw_model_new (config, &rw_device_meta, &error), error);
  REQUIRE_OK (given.model = rw_model_new (config, &rw_device_cpu, &error), error);
  g_autoptr (GPtrArray) batches = rw_kjt_parse_batches (given.batch_json, NULL, &error);
  REQUIRE_OK (batches, error);
  given.batch = rw_kjt_ref (batches->pdata[0]);
  g_autoptr (RwContext) context = rw_context_new (given.model, NULL, &error);
  REQUIRE_OK (context && (given.pooled = rw_context_run (context, given.batch, &error)), error);
  REQUIRE_OK (rw_model_save_weights (given.model, given.weights_path, NULL, &error), error);
  REQUIRE_OK (export_with_sample (given.model_path, RW_ROW_LAYOUT_FP32, &error), error);
}

static void
tear_down (void)
{
  g_clear_pointer (&given.pooled, g_ptr_array_unref);
  g_clear_pointer (&given.batch, rw_kjt_unref);
  g_clear_pointer (&given.model, rw_model_unref);
  g_clear_pointer (&given.on_meta, rw_model_unref);
  g_clear_pointer (&given.batch_json, g_bytes_unref);
  g_clear_pointer (&given.config_json, g_bytes_unref);
}

static gboolean
is_old (const char *path)
{
  g_autoptr (GBytes) now = rw_test_read_file (path);
  return g_str_equal (g_bytes_get_data (now, NULL), OLD_CONTENTS);
}

static gsize
count_matches (const char *pattern)
{
  glob_t found;
  REQUIRE (glob (pattern, GLOB_PERIOD | GLOB_NOSORT, NULL, &found) == 0);
  gsize count = found.gl_pathc;
  globfree (&found);
  return count;
}

/* What a job could leave behind, other than heap. */
static char *
take_stock (void)
{
  g_autofree char *folder = g_path_get_dirname (given.model_path);
  g_autofree char *pattern = g_build_filename (folder, "*", NULL);
  g_autoptr (GBytes) mappings = rw_test_read_file ("/proc/self/maps");
  return g_strdup_printf ("%zu files, %zu descriptors, %s mapped", count_matches (pattern),
                          count_matches ("/proc/self/fd/*"),
                          strstr (g_bytes_get_data (mappings, NULL), folder) ? "some" : "none");
}

static void
check_failure (Fault fault, const GError *error)
{
  REQUIRE (fault.function != NULL && error != NULL);
  gboolean is_clear = fault.cause == ENOMEM
                          ? error->code == RW_ERROR_NO_MEMORY
                          : error->code == RW_ERROR_IO && strstr (error->message, "/recwire-test-")
                                && strstr (error->message, g_strerror (fault.cause));
  CHECK_MSG (is_clear, "%s failed, and the error is %d: %s", fault.function, error->code,
             error->message);

  /* Two files cannot be renamed at once. */
  gboolean is_between = g_str_equal (fault.function, "rename") && fault.n_renames == 1;
  CHECK_MSG (is_old (given.outputs[0]) && (is_between || is_old (given.outputs[1])),
             "%s failed, and an old file is gone", fault.function);
}

/* Returns: (nullable): the job's result and its files, if it succeeded. */
static GBytes *
attempt (Job job, int variant, FaultKind kind, guint n_good_calls, Fault *fault)
{
  for (gsize i = 0; i < G_N_ELEMENTS (given.outputs); i++)
    REQUIRE (g_file_set_contents_full (given.outputs[i], OLD_CONTENTS, -1,
                                       G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
  g_autofree char *before = take_stock ();
  g_autoptr (GByteArray) result = g_byte_array_new ();
  g_autoptr (GError) error = NULL;
  faults_start (kind, n_good_calls);
  gboolean succeeded = job (result, variant, &error);
  *fault = faults_stop ();

  g_autofree char *after = take_stock ();
  CHECK_STR (after, before);
  if (!succeeded)
    {
      REQUIRE_OK (fault->function != NULL, error);
      /* A second fault may stop the way round the first, and is then the one to report. */
      if (kind == FAULT_ONCE)
        check_failure (*fault, error);
      CHECK (error != NULL && is_old (given.outputs[0]));
      return NULL;
    }

  CHECK (error == NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (given.outputs); i++)
    append_bytes (result, rw_test_read_file (given.outputs[i]));
  return g_byte_array_free_to_bytes (g_steal_pointer (&result));
}

/* @function must be among those whose failure stops the job, or the linker has missed it. */
static void
fail_each_call (Job job, int variant, const char *function)
{
  set_up ();
  Fault fault;
  g_autoptr (GBytes) usual = attempt (job, variant, FAULT_SHORT, 0, &fault);
  gboolean has_met_function = FALSE;
  for (FaultKind kind = FAULT_ONCE; kind <= FAULT_LASTING; kind++)
    for (guint n_good_calls = 0; n_good_calls == 0 || fault.function != NULL; n_good_calls++)
      {
        g_autoptr (GBytes) result = attempt (job, variant, kind, n_good_calls, &fault);
        CHECK_MSG (result == NULL || g_bytes_equal (result, usual),
                   "call %u failed unnoticed, and changed the result", n_good_calls);
        has_met_function |= result == NULL && g_strcmp0 (fault.function, function) == 0;
      }
  CHECK_MSG (has_met_function, "no failure of %s stopped it", function);
  tear_down ();
}

static gboolean export(G_GNUC_UNUSED GByteArray *result, int layout, GError **error)
{
  return export_with_sample (given.outputs[0], layout, error);
}

static void
exporting (void)
{
  fail_each_call (export, RW_ROW_LAYOUT_FP32, "pwrite64");
  fail_each_call (export, RW_ROW_LAYOUT_INT4, "fsync");
}

static gboolean
save_weights (G_GNUC_UNUSED GByteArray *result, int packing, GError **error)
{
  const RwSaveWeightsOptions options
      = { sizeof options, &(RwRowLayout){ RW_ROW_LAYOUT_INT8 }, .packing = packing };
  return rw_model_save_weights (given.model, given.outputs[0], &options, error);
}

static void
saving_weights (void)
{
  fail_each_call (save_weights, RW_PACKING_SPLIT, "fallocate64");
}

static gboolean
split (G_GNUC_UNUSED GByteArray *result, G_GNUC_UNUSED int variant, GError **error)
{
  return rw_split_model_file (given.model_path, given.outputs[0], given.outputs[1], NULL, NULL,
                              error);
}

static void
splitting (void)
{
  fail_each_call (split, 0, "rename");
}

static gboolean
open_and_check (GByteArray *result, int load, GError **error)
{
  const RwOpenOptions options = { sizeof options, .load = load };
  g_autoptr (RwModel) model = rw_model_open_with_options (given.model_path, &options, error);
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwModelDescription *description
      = model != NULL ? rw_model_describe (model, NULL, arena, error) : NULL;
  return description != NULL
         && append_bytes (result,
                          rw_model_description_encode (description, RW_PROTOCOL_JSON, error))
         && rw_verify_model_file (given.model_path, NULL, NULL, error)
         && rw_model_replay_sample (model, &(RwReplayReport){ .size = sizeof (RwReplayReport) },
                                    error);
}

static void
opening_and_verifying (void)
{
  fail_each_call (open_and_check, RW_LOAD_MAP, "g_mapped_file_new_from_fd");
  fail_each_call (open_and_check, RW_LOAD_PREFAULT, "pread64");
  fail_each_call (open_and_check, RW_LOAD_HUGE_PAGES, "mmap64");
}

static gboolean
convert_config (GByteArray *result, int protocol, GError **error)
{
  g_autoptr (GBytes) bytes
      = rw_model_config_serialize (rw_model_get_config (given.on_meta), protocol, error);
  g_autoptr (RwModelConfig) config = bytes != NULL ? rw_model_config_parse (bytes, error) : NULL;
  return config != NULL && append_bytes (result, g_bytes_ref (bytes))
         && rw_model_config_save (config, given.outputs[0], protocol, error);
}

static void
encoding_and_decoding (void)
{
  fail_each_call (convert_config, RW_PROTOCOL_BINARY, "g_try_realloc");
  fail_each_call (convert_config, RW_PROTOCOL_COMPACT, "g_try_malloc");
  fail_each_call (convert_config, RW_PROTOCOL_JSON, "cJSON");
}

static gboolean
forward (GByteArray *result, int n_threads, GError **error)
{
  const RwContextOptions options = { sizeof options, .n_threads = n_threads };
  g_autoptr (RwModel) model
      = rw_model_new (rw_model_get_config (given.on_meta), &rw_device_cpu, error);
  g_autoptr (RwContext) context = model != NULL ? rw_context_new (model, &options, error) : NULL;
  if (context == NULL)
    return FALSE;

  g_autoptr (GPtrArray) outputs = rw_context_run (context, given.batch, error);
  for (guint i = 0; outputs != NULL && i < outputs->len; i++)
    append_tensor (result, rw_keyed_tensor_get_values (outputs->pdata[i]));
  if (outputs != NULL)
    return TRUE;

  /* The context can go on. */
  faults_stop ();
  g_autoptr (GPtrArray) again = rw_context_run (context, given.batch, NULL);
  CHECK (again != NULL);
  return FALSE;
}

static void
running (void)
{
  fail_each_call (forward, 1, "posix_memalign");
  fail_each_call (forward, 3, "pthread_create");
}

static gboolean
rearrange_batch (GByteArray *result, G_GNUC_UNUSED int variant, GError **error)
{
  g_autoptr (GPtrArray) batches = rw_kjt_parse_batches (given.batch_json, NULL, error);
  g_autoptr (RwKeyedJaggedTensor) permuted
      = batches != NULL ? rw_kjt_permute (batches->pdata[0], (gsize[]){ 1, 0, 1 }, 3, error) : NULL;
  g_autoptr (GPtrArray) parts
      = permuted != NULL ? rw_kjt_split (permuted, (gsize[]){ 1, 2 }, 2, error) : NULL;
  g_autoptr (RwKeyedJaggedTensor) joined
      = parts != NULL ? rw_kjt_concat ((const RwKeyedJaggedTensor *const *) parts->pdata, 2, error)
                      : NULL;
  return joined != NULL && append_tensor (result, rw_kjt_get_values (joined))
         && append_tensor (result, rw_kjt_get_offsets (joined, error));
}

static void
reading_and_rearranging_a_batch (void)
{
  fail_each_call (rearrange_batch, 0, "posix_memalign");
}

static gboolean
shard (G_GNUC_UNUSED GByteArray *result, int sharding, GError **error)
{
  const RwShardOptions options = { sizeof options, .sharding = &(RwSharding){ sharding } };
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwShardPlan *plan = rw_model_plan_shards (given.on_meta, 2, &options, arena, error);
  g_autoptr (RwModelShard) part
      = plan != NULL ? rw_model_shard_open (given.model_path, plan, 1, NULL, error) : NULL;
  return part != NULL && rw_model_describe_shards (given.on_meta, plan, arena, error) != NULL
         && rw_shard_plan_save (plan, given.outputs[0], error);
}

static void
planning_and_loading_shards (void)
{
  fail_each_call (shard, RW_SHARDING_ROW, "pread64");
  fail_each_call (shard, RW_SHARDING_COLUMN, "rw_arena_alloc");
}

RW_TEST_MAIN (RW_TEST (exporting), RW_TEST (saving_weights), RW_TEST (splitting),
              RW_TEST (opening_and_verifying), RW_TEST (encoding_and_decoding), RW_TEST (running),
              RW_TEST (reading_and_rearranging_a_batch), RW_TEST (planning_and_loading_shards))
