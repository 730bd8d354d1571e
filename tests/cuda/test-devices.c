/* What the runtime asks of the driver, seen from inside its double: which GPU it uses, when it
 * waits, and what it leaves behind. The double's GPUs are an H100, an A100, a T4 and a V100. */
#include "runtime/cuda/rw-gpu-placement.h"
#include "tests/cuda/double/rw-double.h"
#include "tests/cuda/gpu-test.h"

#include <pthread.h>
#include <stdio.h>

#define BATCH "{'keys': ['a', 'b'], 'lengths': [2, 0, 2, 1], 'values': [0, 3, 0, 3, 1]}"
#define POOLED "5 41; 0 2"

static CUcontext
get_current (void)
{
  CUcontext context;
  CU (cuCtxGetCurrent (&context));
  return context;
}

static void
check_nothing_left (void)
{
  RwDoubleCounts counts = rw_double_count ();
  CHECK_INT (counts.n_objects, 0);
  CHECK_INT (counts.n_queued, 0);
  CHECK_INT (counts.n_rejections, 0);
  CHECK (get_current () == NULL);
}

/* It runs first, since a GPU that has been used stays retained. */
static void
explicit_gpu_wins_and_no_other_is_touched (void)
{
  const char *path = export_counting_model (SMALL_MODEL, &(RwExportOptions){ .device = GPU (0) });
  g_autoptr (RwModel) model = open_on (path, GPU (1));
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  CHECK_RUN (context, BATCH, POOLED);
  CHECK_INT (rw_model_get_device (model)->id, 1);
  CHECK_STR (rw_model_get_warning (model), NULL);

  RwDoubleCounts counts = rw_double_count ();
  CHECK (counts.n_retains[0] == 0 && counts.n_bytes[0] == 0 && counts.n_bytes[1] > 0);
}

static char *
describe_record (RwModel *model, const RwExportOptions *options)
{
  GError *error = NULL;
  const char *path = rw_test_scratch_path ("saved.rwm");
  REQUIRE_OK (rw_model_export (model, path, options, &error), error);

  g_autoptr (RwModel) saved = open_on (path, &rw_device_meta);
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwModelDescription *description = rw_model_describe (saved, NULL, arena, NULL);
  return g_strdup_printf ("%s %s", description->device.data,
                          description->gpu != NULL ? description->gpu->name.data : "-");
}

static void
model_keeps_its_gpu_and_saving_asks_nothing (void)
{
  g_autoptr (RwModel) made
      = new_model (EBC ("'device': 'cuda:1', 'tables': [" TABLE ("t", 4, 2, "") "]"), NULL);
  gsize n_calls = rw_double_count ().n_calls;
  g_autofree char *first = describe_record (made, NULL);
  CHECK_STR (first, "cuda:1 Emulated A100");
  CHECK_INT (rw_double_count ().n_calls, n_calls);

  g_autoptr (RwModel) elsewhere = open_on (rw_test_scratch_path ("saved.rwm"), GPU (0));
  g_autofree char *second = describe_record (elsewhere, NULL);
  CHECK_STR (second, "cuda:1 Emulated A100");

  g_autofree char *third = describe_record (
      elsewhere, &(RwExportOptions){ sizeof (RwExportOptions), .device = GPU (7) });
  CHECK_STR (third, "cuda:7 -");
}

static void
modules_keep_their_string_and_share_their_weights (void)
{
  g_autoptr (GBytes) json
      = json_bytes (EBC ("'device': 'cuda:6', 'tables': [" TABLE ("t", 400, 2, "") "]"));
  GError *error = NULL;
  g_autoptr (RwModule) module = rw_deserialize (json, NULL, &error);
  REQUIRE_OK (module, error);
  CHECK_INT (rw_module_get_device (module)->id, 0);
  CHECK (strstr (rw_module_get_warning (module), "cuda:6") != NULL);
  g_autoptr (GBytes) saved = rw_serialize (module, RW_PROTOCOL_JSON, NULL);
  CHECK (memmem (g_bytes_get_data (saved, NULL), g_bytes_get_size (saved), "\"cuda:6\"", 8)
         != NULL);

  gsize n_bytes = rw_double_count ().n_bytes[0];
  g_autoptr (RwModelConfig) config = rw_model_config_new ();
  REQUIRE (n_bytes > 0 && rw_model_config_add_module (config, "", module, NULL));
  g_autoptr (RwModel) beside = rw_model_new (config, GPU (0), NULL);
  g_autoptr (RwModel) apart = rw_model_new (config, GPU (1), NULL);
  CHECK (beside != NULL && apart != NULL);
  CHECK_INT (rw_double_count ().n_bytes[0], n_bytes);
  CHECK_INT (rw_double_count ().n_bytes[1], n_bytes);
}

static void
callers_context_is_kept_and_other_gpus_batches_are_moved (void)
{
  ENTER (scope, 2);
  CUcontext mine = get_current ();
  g_autoptr (RwModel) model = open_small_model (GPU (0));
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) first = new_batch_on (BATCH, GPU (2));
  g_autoptr (RwKeyedJaggedTensor) batch = move_batch (first, GPU (1));

  RwDoubleCounts before = rw_double_count ();
  GError *error = NULL;
  g_autoptr (GPtrArray) outputs = rw_context_run (context, batch, &error);
  REQUIRE_OK (outputs, error);
  CHECK_INT (rw_double_count ().n_pageable_copies, before.n_pageable_copies);
  CHECK_INT (rw_double_count ().n_pinned_uploads, before.n_pinned_uploads + 1);
  CHECK_INT (rw_keyed_tensor_get_values (outputs->pdata[0])->device.device_id, 0);
  CHECK_MATRIX (outputs->pdata[0], POOLED);

  g_autoptr (RwKeyedTensor) stray = new_output_on (model, 2, GPU (1));
  CHECK (!rw_context_forward (context, batch, rw_keyed_tensor_get_values (stray), 1, &error));
  CHECK_ERROR (error, RW_ERROR_DEVICE, "on cuda:0, not on cuda:1");
  CHECK (get_current () == mine);
}

static gpointer
run_often (gpointer model)
{
  g_autoptr (RwContext) context = rw_context_new (model, NULL, NULL);
  gsize n_right = 0;
  for (int i = 0; context != NULL && i < 20; i++)
    {
      g_autofree char *pooled = try_run (context, BATCH, NULL);
      n_right += g_strcmp0 (pooled, POOLED) == 0;
    }
  return GSIZE_TO_POINTER (get_current () == NULL ? n_right : 0);
}

static void
threads_share_models_on_several_gpus (void)
{
  RwModel *models[3];
  pthread_t threads[6];
  for (int i = 0; i < 3; i++)
    models[i] = open_small_model (GPU (i));
  for (int i = 0; i < 6; i++)
    REQUIRE (pthread_create (&threads[i], NULL, run_often, models[i % 3]) == 0);
  for (int i = 0; i < 6; i++)
    {
      gpointer n_right;
      pthread_join (threads[i], &n_right);
      CHECK_INT (GPOINTER_TO_SIZE (n_right), 20);
    }
  for (int i = 0; i < 3; i++)
    rw_model_unref (models[i]);
  check_nothing_left ();
}

static void
stream_form_neither_waits_nor_allocates_nor_copies (void)
{
  ENTER (scope, 0);
  g_autoptr (RwModel) model = open_small_model (GPU (0));
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  g_autoptr (RwKeyedTensor) output = new_output_on (model, 2, GPU (0));
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch_on (
      "{'keys': ['a', 'b'], 'offsets': [0, 2, 2, 4, 5], 'values': [0, 3, 0, 3, 1]}", GPU (0));

  RwDoubleCounts before = rw_double_count ();
  for (int i = 0; i < 5; i++)
    CHECK (rw_context_forward_on_stream (context, batch, rw_keyed_tensor_get_values (output), 1,
                                         scope.stream, NULL));
  RwDoubleCounts after = rw_double_count ();
  CHECK_INT (after.n_waits, before.n_waits);
  CHECK_INT (after.n_allocations, before.n_allocations);
  CHECK_INT (after.n_launches - before.n_launches, 5);
  CHECK_INT (after.n_queued, 5);

  CU (cuStreamSynchronize (scope.stream));
  CHECK_MATRIX (output, POOLED);
}

static void
blocking_form_follows_the_default_stream (void)
{
  ENTER (scope, 0);
  g_autoptr (RwModel) model = open_small_model (GPU (0));
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch_on (BATCH, GPU (0));
  g_autoptr (RwKeyedTensor) output = new_output_on (model, 2, &rw_device_cpu);

  CU (cuMemsetD8Async ((guintptr) rw_kjt_get_values (batch)->data, 0, 5 * sizeof (gint64), NULL));
  CHECK (rw_context_forward (context, batch, rw_keyed_tensor_get_values (output), 1, NULL));
  CHECK_MATRIX (output, "2 11; 0 1");
}

static gsize
count_waits_to_permute (int n_keys)
{
  g_autoptr (RwKeyedJaggedTensor) on_host = new_random_batch ((BatchSpec){ n_keys, 2, 3, 0 });
  g_autoptr (RwKeyedJaggedTensor) batch = move_batch (on_host, GPU (0));
  REQUIRE (rw_kjt_get_offsets (batch, NULL) != NULL);

  gsize before = rw_double_count ().n_waits;
  g_autoptr (RwKeyedJaggedTensor) permuted = rw_kjt_permute (batch, (gsize[]){ 1, 0 }, 2, NULL);
  CHECK (permuted != NULL);
  return rw_double_count ().n_waits - before;
}

static void
permuting_many_keys_waits_no_more_than_permuting_two (void)
{
  CHECK_INT (count_waits_to_permute (150), count_waits_to_permute (2));
}

/* A sample's output takes 32 KiB. */
static void
large_host_output_is_copied_straight_to_its_buffer (void)
{
  g_autoptr (RwModel) model = open_on (
      export_counting_model (EBC ("'tables': [" TABLE ("t", 4, 8192, "") "]"), NULL), GPU (0));
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  const char *batches[] = { "{'keys': ['t'], 'lengths': [1], 'values': [2]}",
                            "{'keys': ['t'], 'lengths': [0, 1], 'values': [2]}" };
  for (gsize i = 0; i < G_N_ELEMENTS (batches); i++)
    {
      g_autoptr (RwKeyedJaggedTensor) batch = new_batch (batches[i]);
      gsize before = rw_double_count ().n_pageable_copies;
      g_autoptr (GPtrArray) outputs = rw_context_run (context, batch, NULL);
      REQUIRE (outputs != NULL);
      CHECK_INT (rw_double_count ().n_pageable_copies - before, i);
      CHECK (((float *) rw_keyed_tensor_get_values (outputs->pdata[0])->data)[i * 8192 + 8191]
             == 3);
    }
}

#define TABLE_OF_25_MB EBC ("'tables': [" TABLE ("t", 50000, 128, "") "]")

static void
tables_upload_in_overlapped_pinned_chunks (void)
{
  RwDoubleCounts before = rw_double_count ();
  g_autoptr (RwModel) model = open_on (export_counting_model (TABLE_OF_25_MB, NULL), GPU (0));
  RwDoubleCounts after = rw_double_count ();
  CHECK_INT (rw_model_get_device (model)->type, RW_DEVICE_TYPE_CUDA);
  CHECK_INT (after.n_pinned_uploads - before.n_pinned_uploads, 4);
  CHECK_INT (after.n_overlapped_uploads - before.n_overlapped_uploads, 3);
  CHECK_INT (after.n_pageable_copies, before.n_pageable_copies);
  CHECK_INT (after.n_objects, 1);
  CHECK_INT (after.n_queued, 0);
}

static void
table_larger_than_the_gpu_is_pinned_with_a_warning (void)
{
  g_autoptr (RwModel) model = open_on (export_counting_model (TABLE_OF_25_MB, NULL), GPU (2));
  CHECK (strstr (rw_model_get_warning (model), "do not fit on cuda:2") != NULL);
  CHECK_INT (rw_double_count ().n_pinned_bytes, 25600512);
  CHECK_INT (rw_double_count ().n_bytes[2], 0);
}

/* A server that reloads pins its tables twice, and the ranks of a job share a machine. */
static void
room_to_pin_allows_for_other_models_and_processes (void)
{
  const char *root = rw_test_scratch_path ("host");
  g_autofree char *folder = g_build_filename (root, "proc", NULL);
  g_autofree char *meminfo = g_build_filename (folder, "meminfo", NULL);
  guint64 room = rw_find_room_to_pin (root);
  g_autoptr (RwModel) model = open_on (export_counting_model (TABLE_OF_25_MB, NULL), GPU (2));
  CHECK_INT (room - rw_find_room_to_pin (root), 25600512);
  g_clear_pointer (&model, rw_model_unref);
  CHECK_INT (rw_find_room_to_pin (root), room);

  CHECK (g_mkdir_with_parents (folder, 0700) == 0);
  CHECK (g_file_set_contents (meminfo, "MemFree:  5 kB\nMemAvailable:    1000 kB\n", -1, NULL));
  CHECK_INT (rw_find_room_to_pin (root), 921600);
  CHECK (remove (meminfo) == 0 && remove (folder) == 0 && remove (root) == 0);
}

/* The GPU has 16 MiB, and the table takes 10. */
static void
gpu_that_others_have_filled_gives_needed_and_free_bytes (void)
{
  const char *path
      = export_counting_model (EBC ("'tables': [" TABLE ("t", 20479, 128, "") "]"), NULL);
  g_autoptr (RwModel) first = open_on (path, GPU (2));
  GError *error = NULL;
  CHECK (rw_model_open (path, GPU (2), &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_NO_MEMORY, "cuda:2", "10485760 bytes are needed", "6291456 of its",
               "limit on GPU memory");
  g_clear_pointer (&first, rw_model_unref);
  check_nothing_left ();
}

static gboolean
frees_without_the_driver (gpointer context)
{
  gsize n_calls = rw_double_count ().n_calls;
  gboolean has_run = try_run (context, BATCH, NULL) != NULL;
  rw_context_unref (context);
  return !has_run && rw_double_count ().n_calls == n_calls;
}

/* Another thread may have held one of the driver's locks at the fork. */
static void
child_of_fork_never_calls_the_driver (void)
{
  RwModel *model = open_small_model (GPU (0));
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });
  rw_model_unref (model);
  CHECK_RUN (context, BATCH, POOLED);
  CHECK (holds_in_child (frees_without_the_driver, context));
}

/* Each sample's output takes 1 MiB. */
static gboolean
run_samples (RwContext *context, int n_samples, GError **error)
{
  gint32 zeros[32] = { 0 };
  RwKjtParts parts = { sizeof parts, (const char *[]){ "t" }, 1, RW_TENSOR (zeros, 0),
                       .lengths = RW_TENSOR (zeros, n_samples) };
  g_autoptr (RwKeyedJaggedTensor) batch = rw_kjt_new (&parts, NULL);
  g_autoptr (GPtrArray) outputs = rw_context_run (context, batch, error);
  return outputs != NULL;
}

/* The GPU has 16 MiB, and the table takes 2. */
static void
workspace_grows_to_all_that_fits (void)
{
  g_autoptr (RwModel) model = open_on (
      export_counting_model (EBC ("'tables': [" TABLE ("t", 1, 262144, "") "]"), NULL), GPU (2));
  g_autoptr (RwContext) context = new_context (model, (RwContextOptions){ 0 });

  GError *error = NULL;
  REQUIRE_OK (run_samples (context, 8, &error), error);
  REQUIRE_OK (run_samples (context, 9, &error), error);
  CHECK (!run_samples (context, 15, &error));
  CHECK_ERROR (error, RW_ERROR_NO_MEMORY, "workspace", "15728640 bytes are needed");
  REQUIRE_OK (run_samples (context, 1, &error), error);
}

/* Enough for the scan to take two launches. */
static gboolean
derive_many_offsets (GError **error)
{
  static const gint32 zeros[1025];
  RwKjtParts parts = { sizeof parts, (const char *[]){ "a" }, 1, RW_TENSOR (zeros, 0),
                       .lengths = RW_TENSOR (zeros, G_N_ELEMENTS (zeros)) };
  g_autoptr (RwKeyedJaggedTensor) on_host = rw_kjt_new (&parts, NULL);
  g_autoptr (RwKeyedJaggedTensor) batch = rw_kjt_to_device (on_host, GPU (0), error);
  return batch != NULL && rw_kjt_get_offsets (batch, error) != NULL;
}

/* Nearly every call that the runtime can make of the driver. */
static gboolean
do_everything (const char *path, GError **error)
{
  if (!derive_many_offsets (error))
    return FALSE;

  const RwOpenOptions partly_pinned = { .device = GPU (2), .gpu_memory = 512 };
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (BATCH);
  g_autoptr (RwKeyedJaggedTensor) far = rw_kjt_to_device (batch, GPU (0), error);
  g_autoptr (RwKeyedJaggedTensor) swapped
      = far ? rw_kjt_permute (far, (gsize[]){ 1, 0 }, 2, error) : NULL;
  g_autoptr (RwModel) model
      = swapped ? rw_model_open_with_options (path, &partly_pinned, error) : NULL;
  g_autoptr (RwKeyedTensor) output
      = model ? rw_model_new_output (model, 0, 2, GPU (2), error) : NULL;
  g_autoptr (RwContext) context = output ? rw_context_new (model, NULL, error) : NULL;
  g_autofree char *blocking = context ? try_run (context, BATCH, error) : NULL;
  if (blocking == NULL
      || !rw_context_forward_on_stream (context, swapped, rw_keyed_tensor_get_values (output), 1,
                                        NULL, error)
      || !rw_context_wait (context, NULL, error))
    return FALSE;

  g_autoptr (RwKeyedTensor) result = rw_keyed_tensor_to_device (output, &rw_device_cpu, error);
  if (result == NULL)
    return FALSE;
  CHECK_STR (blocking, POOLED);
  CHECK_MATRIX (result, POOLED);
  return TRUE;
}

static void
fail_each_call_in_turn (const char *path)
{
  gsize n_failures = 0;
  for (gsize nth = 1;; nth++)
    {
      g_autoptr (GError) error = NULL;
      rw_double_fail_call (nth);
      gboolean ok = do_everything (path, &error);
      gboolean was_injected = rw_double_fail_call (0) == 0;

      CHECK (ok == (error == NULL));
      CHECK (error == NULL || error->code == RW_ERROR_DEVICE || error->code == RW_ERROR_NO_MEMORY);
      check_nothing_left ();
      n_failures += !ok;
      if (!was_injected)
        {
          CHECK (ok);
          break;
        }
    }
  CHECK (n_failures > 50);
}

/* It runs early, so that starting the GPUs fails too. A GPU starts only once, so the first pass
 * then counts past as many other calls, which the second reaches. */
static void
any_call_may_fail_and_nothing_leaks (void)
{
  const char *path = export_counting_model (SMALL_MODEL, NULL);
  REQUIRE (rw_get_n_gpus (NULL) == 4);
  fail_each_call_in_turn (path);
  fail_each_call_in_turn (path);
  CHECK (rw_double_count ().n_retains[0] == 1 && rw_double_count ().n_retains[2] == 1);
}

RW_TEST_MAIN (RW_TEST (explicit_gpu_wins_and_no_other_is_touched),
              RW_TEST (any_call_may_fail_and_nothing_leaks),
              RW_TEST (model_keeps_its_gpu_and_saving_asks_nothing),
              RW_TEST (modules_keep_their_string_and_share_their_weights),
              RW_TEST (callers_context_is_kept_and_other_gpus_batches_are_moved),
              RW_TEST (threads_share_models_on_several_gpus),
              RW_TEST (stream_form_neither_waits_nor_allocates_nor_copies),
              RW_TEST (blocking_form_follows_the_default_stream),
              RW_TEST (permuting_many_keys_waits_no_more_than_permuting_two),
              RW_TEST (large_host_output_is_copied_straight_to_its_buffer),
              RW_TEST (tables_upload_in_overlapped_pinned_chunks),
              RW_TEST (workspace_grows_to_all_that_fits),
              RW_TEST (table_larger_than_the_gpu_is_pinned_with_a_warning),
              RW_TEST (room_to_pin_allows_for_other_models_and_processes),
              RW_TEST (gpu_that_others_have_filled_gives_needed_and_free_bytes),
              RW_TEST (child_of_fork_never_calls_the_driver))
