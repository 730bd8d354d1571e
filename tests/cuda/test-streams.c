/* The stream form of forward, and CUDA graphs. */
#include "tests/cuda/gpu-test.h"

#include <pthread.h>

#define BATCH(a, b) "{'keys': ['a', 'b'], 'lengths': [1, 1], 'values': [" #a ", " #b "]}"
#define BY_OFFSETS(a, b) "{'keys': ['a', 'b'], 'offsets': [0, 1, 2], 'values': [" #a ", " #b "]}"

typedef struct
{
  Scope scope;
  RwModel *model;
  RwContext *context;
} Fixture;

static Fixture
fixture_open (const char *path, RwContextOptions options)
{
  RwModel *model = open_on (path, GPU (0));
  return (Fixture){ scope_enter (0), model, new_context (model, options) };
}

static Fixture
fixture_new (RwBadIds bad_ids)
{
  return fixture_open (export_counting_model (SMALL_MODEL, NULL),
                       (RwContextOptions){ .bad_ids = bad_ids });
}

static void
fixture_clear (Fixture *self)
{
  g_clear_pointer (&self->context, rw_context_unref);
  rw_model_unref (self->model);
  scope_leave (&self->scope);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Fixture, fixture_clear)

static gboolean
try_queue (Fixture *self, RwKeyedJaggedTensor *batch, RwKeyedTensor *output, GError **error)
{
  return rw_context_forward_on_stream (self->context, batch, rw_keyed_tensor_get_values (output), 1,
                                       self->scope.stream, error);
}

static void
queue (Fixture *self, RwKeyedJaggedTensor *batch, RwKeyedTensor *output)
{
  GError *error = NULL;
  REQUIRE_OK (try_queue (self, batch, output, &error), error);
}

static void
finish (Fixture *self)
{
  GError *error = NULL;
  REQUIRE_OK (rw_context_wait (self->context, self->scope.stream, &error), error);
}

static void
check_fault (Fixture *self, const char *phrase)
{
  GError *error = NULL;
  CHECK (!rw_context_wait (self->context, self->scope.stream, &error));
  CHECK_ERROR (error, RW_ERROR_BAD_ID, phrase);
}

/* Each batch is freed at once, and is larger than the last, so the staging is reused and grows. */
static void
host_batches_queue_up_on_two_streams (void)
{
  g_auto (Fixture) fixture = fixture_new (RW_BAD_IDS_ERROR);
  ENTER (other, 0);
  g_autoptr (GPtrArray) outputs
      = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_keyed_tensor_unref);
  for (int i = 0; i < 9; i++)
    {
      gint32 lengths[] = { i * 100, 0 };
      g_autofree gint32 *ids = g_new0 (gint32, lengths[0] + 1);
      RwKjtParts parts = { sizeof parts, (const char *[]){ "a", "b" }, 2,
                           RW_TENSOR (ids, lengths[0]), .lengths = RW_TENSOR (lengths, 2) };
      g_autoptr (RwKeyedJaggedTensor) batch = rw_kjt_new (&parts, NULL);
      g_ptr_array_add (outputs, new_output_on (fixture.model, 1, GPU (0)));

      GError *error = NULL;
      REQUIRE_OK (rw_context_forward_on_stream (
                      fixture.context, batch, rw_keyed_tensor_get_values (outputs->pdata[i]), 1,
                      i % 3 == 0 ? fixture.scope.stream : other.stream, &error),
                  error);
    }

  finish (&fixture);
  for (int i = 0; i < 9; i++)
    {
      g_autofree char *expected = g_strdup_printf ("%d 0", i * 100);
      CHECK_MATRIX (outputs->pdata[i], expected);
    }
}

static void
wait_reports_the_first_fault_once (void)
{
  g_auto (Fixture) fixture = fixture_new (RW_BAD_IDS_ERROR);
  g_autoptr (RwKeyedTensor) output = new_output_on (fixture.model, 1, GPU (0));
  const char *batches[] = { BATCH (0, 0), BATCH (0, 7), BATCH (9, 0), BATCH (1, 2) };
  for (gsize i = 0; i < G_N_ELEMENTS (batches); i++)
    {
      g_autoptr (RwKeyedJaggedTensor) batch = new_batch (batches[i]);
      queue (&fixture, batch, output);
    }

  check_fault (&fixture, "feature 'b', sample 0: id 7");
  CHECK_MATRIX (output, "2 3");
  finish (&fixture);
}

static void
first_fault_is_kept_however_many_calls_came_before (void)
{
  g_auto (Fixture) fixture = fixture_new (RW_BAD_IDS_ERROR);
  g_autoptr (RwKeyedTensor) output = new_output_on (fixture.model, 1, GPU (0));
  g_autoptr (RwKeyedJaggedTensor) sound = new_batch_on (BY_OFFSETS (0, 0), GPU (0));
  g_autoptr (RwKeyedJaggedTensor) first = new_batch_on (BY_OFFSETS (0, 7), GPU (0));
  g_autoptr (RwKeyedJaggedTensor) second = new_batch_on (BY_OFFSETS (9, 0), GPU (0));
  for (int i = 0; i < 1100; i++)
    queue (&fixture, sound, output);
  queue (&fixture, first, output);
  queue (&fixture, second, output);
  check_fault (&fixture, "id 7");
}

static void
context_waits_before_it_is_freed (void)
{
  g_auto (Fixture) fixture = fixture_new (RW_BAD_IDS_ERROR);
  g_autoptr (RwKeyedTensor) output = new_output_on (fixture.model, 1, GPU (0));
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch_on (BATCH (3, 1), GPU (0));
  queue (&fixture, batch, output);
  g_clear_pointer (&fixture.context, rw_context_unref);
  CHECK_MATRIX (output, "4 2");
}

static void
begin_capture (Fixture *self)
{
  CU (cuStreamBeginCapture (self->scope.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

static CUgraphExec
end_capture (Fixture *self, gsize *n_nodes)
{
  CUgraph graph;
  CUgraphExec runnable;
  CU (cuStreamEndCapture (self->scope.stream, &graph));
  CU (cuGraphGetNodes (graph, NULL, n_nodes));
  CU (cuGraphInstantiate (&runnable, graph, 0));
  CU (cuGraphDestroy (graph));
  return runnable;
}

static void
graph_is_one_launch_and_reads_new_ids (void)
{
  g_auto (Fixture) fixture = fixture_new (RW_BAD_IDS_SKIP);
  g_autoptr (RwKeyedTensor) output = new_output_on (fixture.model, 1, GPU (0));
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch_on (BY_OFFSETS (0, 0), GPU (0));

  gsize n_nodes;
  begin_capture (&fixture);
  queue (&fixture, batch, output);
  CUgraphExec graph = end_capture (&fixture, &n_nodes);
  CHECK_INT (n_nodes, 1);

  const char *expected[] = { "3 1", "4 2", "0 3" };
  for (gint64 i = 0; i < 3; i++)
    {
      overwrite (rw_kjt_get_values (batch), (gint64[]){ i + 2, i }, 2 * sizeof (gint64));
      CU (cuGraphLaunch (graph, fixture.scope.stream));
      finish (&fixture);
      CHECK_MATRIX (output, expected[i]);
      CHECK_INT (rw_context_get_n_bad_ids (fixture.context), i == 2);
    }
  CU (cuGraphExecDestroy (graph));
}

static void
fault_of_a_graph_comes_when_it_runs_not_when_it_was_captured (void)
{
  g_auto (Fixture) fixture = fixture_new (RW_BAD_IDS_ERROR);
  g_autoptr (RwKeyedTensor) output = new_output_on (fixture.model, 1, GPU (0));
  g_autoptr (RwKeyedJaggedTensor) captured = new_batch_on (BY_OFFSETS (0, 7), GPU (0));
  g_autoptr (RwKeyedJaggedTensor) direct = new_batch_on (BY_OFFSETS (9, 0), GPU (0));

  gsize n_nodes;
  begin_capture (&fixture);
  queue (&fixture, captured, output);
  CUgraphExec graph = end_capture (&fixture, &n_nodes);

  queue (&fixture, direct, output);
  CU (cuGraphLaunch (graph, fixture.scope.stream));
  check_fault (&fixture, "id 9");

  CU (cuGraphLaunch (graph, fixture.scope.stream));
  queue (&fixture, direct, output);
  check_fault (&fixture, "id 7");
  CU (cuGraphExecDestroy (graph));
}

/* The later calls have other keys in other orders, and make the workspace grow. */
static void
graph_outlasts_other_calls (void)
{
  const int feature_counts[] = { 3, 3, 3, 250 };
  for (gsize i = 0; i < G_N_ELEMENTS (feature_counts); i++)
    {
      BatchSpec spec = { feature_counts[i], 2, 3, 0 };
      g_auto (Fixture) fixture
          = fixture_open (export_random_pooled_model (spec.n_features, 2), (RwContextOptions){ 0 });
      g_autoptr (RwKeyedJaggedTensor) on_host = new_random_batch (spec);
      g_autoptr (RwKeyedJaggedTensor) batch = move_batch (on_host, GPU (0));
      g_autoptr (GPtrArray) expected = rw_context_run (fixture.context, on_host, NULL);
      g_autoptr (GPtrArray) outputs = rw_context_run (fixture.context, batch, NULL);
      REQUIRE (expected != NULL && outputs != NULL);

      DLTensor buffers[3];
      for (guint j = 0; j < outputs->len; j++)
        buffers[j] = *rw_keyed_tensor_get_values (outputs->pdata[j]);
      gsize n_nodes;
      begin_capture (&fixture);
      CHECK (rw_context_forward_on_stream (fixture.context, batch, buffers, outputs->len,
                                           fixture.scope.stream, NULL));
      CUgraphExec graph = end_capture (&fixture, &n_nodes);

      spec.batch_size = 900 / spec.n_features;
      g_autoptr (RwKeyedJaggedTensor) larger = new_random_batch (spec);
      g_autoptr (RwKeyedJaggedTensor) larger_on_gpu = move_batch (larger, GPU (0));
      g_autoptr (GPtrArray) unused = rw_context_run (fixture.context, larger_on_gpu, NULL);
      REQUIRE (unused != NULL);

      overwrite (&buffers[0], "spoilt", 6);
      CU (cuGraphLaunch (graph, fixture.scope.stream));
      finish (&fixture);
      for (guint j = 0; j < outputs->len; j++)
        CHECK (matrices_agree (outputs->pdata[j], expected->pdata[j], 0));
      CU (cuGraphExecDestroy (graph));
    }
}

static void
what_cannot_be_captured_is_refused_and_spoils_nothing (void)
{
  g_auto (Fixture) fixture = fixture_new (RW_BAD_IDS_ERROR);
  g_autoptr (RwKeyedTensor) output = new_output_on (fixture.model, 1, GPU (0));
  g_autoptr (RwKeyedJaggedTensor) on_host = new_batch (BATCH (1, 2));

  GError *error = NULL;
  gsize n_nodes;
  begin_capture (&fixture);
  CHECK (!try_queue (&fixture, on_host, output, &error));
  CHECK_ERROR (error, RW_ERROR_DEVICE, "only a batch that is on cuda:0");
  CHECK (!rw_context_wait (fixture.context, fixture.scope.stream, &error));
  CHECK_ERROR (error, RW_ERROR_DEVICE, "being captured");
  CU (cuGraphExecDestroy (end_capture (&fixture, &n_nodes)));
  CHECK_INT (n_nodes, 0);
}

static void
workspace_grows_during_a_capture (void)
{
  g_auto (Fixture) fixture = fixture_new (RW_BAD_IDS_ERROR);
  g_autoptr (RwKeyedTensor) output = new_output_on (fixture.model, 1, GPU (0));
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch_on (BATCH (1, 2), GPU (0));

  gsize n_nodes;
  begin_capture (&fixture);
  queue (&fixture, batch, output);
  CUgraphExec graph = end_capture (&fixture, &n_nodes);
  CU (cuGraphLaunch (graph, fixture.scope.stream));
  finish (&fixture);
  CHECK_MATRIX (output, "2 3");
  CU (cuGraphExecDestroy (graph));
}

static gpointer
open_run_and_close (gpointer path)
{
  g_autoptr (RwModel) model = rw_model_open (path, GPU (0), NULL);
  g_autoptr (RwContext) context = model != NULL ? rw_context_new (model, NULL, NULL) : NULL;
  return context != NULL ? try_run (context, BATCH (3, 1), NULL) : NULL;
}

/* By default, a capture forbids every thread of the process to allocate or wait. */
static void
capture_and_another_threads_model_leave_each_other_alone (void)
{
  const char *path = export_counting_model (SMALL_MODEL, NULL);
  g_auto (Fixture) fixture = fixture_open (path, (RwContextOptions){ 0 });
  g_autofree gpointer pooled = NULL;
  pthread_t thread;
  gsize n_nodes;

  begin_capture (&fixture);
  REQUIRE (pthread_create (&thread, NULL, open_run_and_close, (gpointer) path) == 0);
  pthread_join (thread, &pooled);
  CHECK_STR (pooled, "4 2");
  CU (cuGraphExecDestroy (end_capture (&fixture, &n_nodes)));
}

static CUstreamCaptureMode
swap_capture_mode (CUstreamCaptureMode mode)
{
  CU (cuThreadExchangeStreamCaptureMode (&mode));
  return mode;
}

static void
callers_capture_mode_is_honoured_and_kept (void)
{
  g_auto (Fixture) fixture = fixture_new (RW_BAD_IDS_ERROR);
  CHECK_INT (swap_capture_mode (CU_STREAM_CAPTURE_MODE_RELAXED), CU_STREAM_CAPTURE_MODE_GLOBAL);

  gsize n_nodes;
  begin_capture (&fixture);
  g_autoptr (RwKeyedTensor) output = new_output_on (fixture.model, 1, GPU (0));
  CHECK (output != NULL);
  CU (cuGraphExecDestroy (end_capture (&fixture, &n_nodes)));
  CHECK_INT (swap_capture_mode (CU_STREAM_CAPTURE_MODE_GLOBAL), CU_STREAM_CAPTURE_MODE_RELAXED);
}

/* It runs first, so that the kernels are yet to be loaded. */
static void
first_call_of_a_process_can_be_captured (void)
{
  ENTER (scope, 0);
  CUdeviceptr rows;
  CU (cuMemAlloc (&rows, 4 * sizeof (float)));
  DLTensor *input = RW_TENSOR ((float *) rows, 1, 2),
           *output = RW_TENSOR ((float *) rows + 2, 1, 2);
  input->device.device_type = output->device.device_type = kDLCUDA;
  overwrite (input, (float[]){ 1, 2 }, 2 * sizeof (float));

  gint32 edges[] = { 0, 1, 2 }, order[] = { 1, 0 };
  Fixture fixture = { .scope = scope };
  gsize n_nodes;
  begin_capture (&fixture);
  CHECK (rw_permute_duplicate_pooled_embs_on_stream (
      input, RW_TENSOR (edges, 3), RW_TENSOR (order, 2), output, scope.stream, NULL));
  CUgraphExec graph = end_capture (&fixture, &n_nodes);
  CU (cuGraphLaunch (graph, scope.stream));
  CU (cuStreamSynchronize (scope.stream));

  g_autoptr (RwKeyedTensor) result
      = rw_keyed_tensor_new ((const char *[]){ "a" }, (gsize[]){ 2 }, 1, output, NULL, NULL, NULL);
  CHECK_MATRIX (result, "2 1");
  CU (cuGraphExecDestroy (graph));
  CU (cuMemFree (rows));
}

static void
data_on_the_wrong_side_is_refused (void)
{
  g_auto (Fixture) fixture = fixture_new (RW_BAD_IDS_ERROR);
  g_autoptr (RwModel) cpu_model = open_small_model (&rw_device_cpu);
  g_autoptr (RwContext) cpu = new_context (cpu_model, (RwContextOptions){ 0 });
  g_autoptr (RwKeyedTensor) host_output = new_output_on (cpu_model, 1, &rw_device_cpu);
  g_autoptr (RwKeyedTensor) gpu_output = new_output_on (cpu_model, 1, GPU (0));
  g_autoptr (RwKeyedJaggedTensor) on_host = new_batch (BATCH (1, 2));
  g_autoptr (RwKeyedJaggedTensor) on_gpu = move_batch (on_host, GPU (0));

  GError *error = NULL;
  CHECK (!try_queue (&fixture, on_gpu, host_output, &error));
  CHECK_ERROR (error, RW_ERROR_DEVICE, "every output must be on cuda:0");
  CHECK (rw_context_run (cpu, on_gpu, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_DEVICE, "batch in CPU memory, not on cuda:0");
  CHECK (!rw_context_forward (cpu, on_host, rw_keyed_tensor_get_values (gpu_output), 1, &error));
  CHECK_ERROR (error, RW_ERROR_DEVICE, "in CPU memory, not on cuda:0");
  CHECK (!rw_context_wait (cpu, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_DEVICE, "no streams");
}

static void
raw_ids_are_queued_from_the_host (void)
{
  const char *outputs[] = { "mc", NULL };
  g_auto (Fixture) fixture = fixture_open (export_counting_model (SEQUENCE_AND_RAW_IDS, NULL),
                                           (RwContextOptions){ .outputs = outputs });
  g_autoptr (RwKeyedJaggedTensor) first
      = new_batch ("{'keys': ['user'], 'lengths': [2], 'values': [2, 4]}");
  g_autoptr (RwKeyedJaggedTensor) second
      = new_batch ("{'keys': ['user'], 'lengths': [1], 'values': [4]}");
  g_autoptr (RwKeyedTensor) first_output = new_output_on (fixture.model, 1, GPU (0));
  g_autoptr (RwKeyedTensor) second_output = new_output_on (fixture.model, 1, GPU (0));
  queue (&fixture, first, first_output);
  queue (&fixture, second, second_output);
  finish (&fixture);
  CHECK_MATRIX (first_output, "5");
  CHECK_MATRIX (second_output, "2");
}

static void
graph_remaps_ids_and_gives_sequences (void)
{
  g_auto (Fixture) fixture
      = fixture_open (export_counting_model (SEQUENCE_AND_RAW_IDS, NULL), (RwContextOptions){ 0 });
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch_on (
      "{'keys': ['user', 'word'], 'offsets': [0, 2, 5], 'values': [2, 4, 3, 0, 1]}", GPU (0));
  g_autoptr (GPtrArray) outputs = rw_context_run (fixture.context, batch, NULL);
  REQUIRE (outputs != NULL && outputs->len == 2);
  guint word = rw_context_get_jagged_feature (fixture.context, 0) == NULL;
  CHECK_MATRIX (outputs->pdata[word], "4; 1; 2");
  CHECK_MATRIX (outputs->pdata[1 - word], "5");

  gsize n_nodes;
  DLTensor buffers[] = { *rw_keyed_tensor_get_values (outputs->pdata[0]),
                         *rw_keyed_tensor_get_values (outputs->pdata[1]) };
  begin_capture (&fixture);
  CHECK (rw_context_forward_on_stream (fixture.context, batch, buffers, 2, fixture.scope.stream,
                                       NULL));
  CUgraphExec graph = end_capture (&fixture, &n_nodes);
  CHECK_INT (n_nodes, 2);

  overwrite (rw_kjt_get_values (batch), (gint64[]){ 0, 4, 2, 2, 0 }, 5 * sizeof (gint64));
  CU (cuGraphLaunch (graph, fixture.scope.stream));
  finish (&fixture);
  CHECK_MATRIX (outputs->pdata[word], "3; 3; 1");
  CHECK_MATRIX (outputs->pdata[1 - word], "6");

  GError *error = NULL;
  overwrite (rw_kjt_get_offsets (batch, NULL), (gint64[]){ 0, 1 }, 2 * sizeof (gint64));
  CU (cuGraphLaunch (graph, fixture.scope.stream));
  CHECK (!rw_context_wait (fixture.context, fixture.scope.stream, &error));
  CHECK_ERROR (error, RW_ERROR_SHAPE, "'word' has 4 ids", "a row for each");
  CU (cuGraphExecDestroy (graph));
}

RW_TEST_MAIN (RW_TEST (first_call_of_a_process_can_be_captured),
              RW_TEST (host_batches_queue_up_on_two_streams),
              RW_TEST (wait_reports_the_first_fault_once),
              RW_TEST (first_fault_is_kept_however_many_calls_came_before),
              RW_TEST (fault_of_a_graph_comes_when_it_runs_not_when_it_was_captured),
              RW_TEST (context_waits_before_it_is_freed),
              RW_TEST (graph_is_one_launch_and_reads_new_ids), RW_TEST (graph_outlasts_other_calls),
              RW_TEST (what_cannot_be_captured_is_refused_and_spoils_nothing),
              RW_TEST (workspace_grows_during_a_capture),
              RW_TEST (capture_and_another_threads_model_leave_each_other_alone),
              RW_TEST (callers_capture_mode_is_honoured_and_kept),
              RW_TEST (data_on_the_wrong_side_is_refused),
              RW_TEST (raw_ids_are_queued_from_the_host),
              RW_TEST (graph_remaps_ids_and_gives_sequences))
