#include "tests/faults/jobs.h"

#include <errno.h>
#include <glob.h>

#define OLD_CONTENTS "" /* which a file of any kind may replace */

Given given;

gboolean
append_bytes (GByteArray *result, GBytes *owned)
{
  g_autoptr (GBytes) bytes = owned;
  if (bytes != NULL)
    g_byte_array_append (result, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  return bytes != NULL;
}

gboolean
append_tensor (GByteArray *result, const DLTensor *tensor)
{
  if (tensor != NULL)
    g_byte_array_append (result, tensor->data,
                         tensor->shape[0] * (tensor->ndim == 2 ? tensor->shape[1] : 1)
                             * (tensor->dtype.bits / 8));
  return tensor != NULL;
}

gboolean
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

gboolean
append_outputs (GByteArray *result, GPtrArray *owned)
{
  g_autoptr (GPtrArray) outputs = owned;
  for (guint i = 0; outputs != NULL && i < outputs->len; i++)
    append_tensor (result, rw_keyed_tensor_get_values (outputs->pdata[i]));
  return outputs != NULL;
}

gboolean
run_and_recover (GByteArray *result, RwModel *model, const RwContextOptions *options,
                 GError **error)
{
  g_autoptr (RwContext) context = rw_context_new (model, options, error);
  if (context == NULL)
    return FALSE;

  if (append_outputs (result, rw_context_run (context, given.batch, error)))
    return TRUE;

  faults_stop ();
  CHECK (append_outputs (result, rw_context_run (context, given.batch, NULL)));
  return FALSE;
}

static GBytes *
read_from (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  return rw_test_read_source_file (path);
}

static void
set_up (const char *folder)
{
  given.model_path = rw_test_scratch_path ("model.rwm");
  given.weights_path = rw_test_scratch_path ("weights.safetensors");
  given.outputs[0] = rw_test_scratch_path ("first");
  given.outputs[1] = rw_test_scratch_path ("second");
  given.config_json = read_from (folder, "config.json");
  given.batch_json = read_from (folder, "batch.json");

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
  return g_bytes_get_size (now) == 0;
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

  /* Outside a lookup, a server can answer only with a TApplicationException. */
  gboolean is_servers = error->code == RW_ERROR_REMOTE && strstr (error->message, "no memory");
  gboolean is_clear = fault.cause == ENOMEM
                          ? error->code == RW_ERROR_NO_MEMORY || is_servers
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

static void
fail_each_call_on (const char *folder, Job job, int variant, const char *function)
{
  set_up (folder);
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

void
fail_each_call (Job job, int variant, const char *function)
{
  fail_each_call_on ("tests/fixtures/models/regroup-fp-ebc", job, variant, function);
  fail_each_call_on ("tests/modules/every-kind", job, variant, function);
}
