/* What a child of fork can do with its parent's GPUs. It works with a real driver too. */
#include "tests/cuda/gpu-test.h"

#define BATCH "{'keys': ['a', 'b'], 'lengths': [2, 0, 2, 1], 'values': [0, 3, 0, 3, 1]}"
#define POOLED "5 41; 0 2"

static gboolean
runs_on (const char *path, const RwDevice *device, GError **error)
{
  g_autoptr (RwModel) model = rw_model_open (path, device, error);
  g_autoptr (RwContext) context = model != NULL ? rw_context_new (model, NULL, error) : NULL;
  g_autofree char *pooled = context != NULL ? try_run (context, BATCH, error) : NULL;
  return g_strcmp0 (pooled, POOLED) == 0;
}

/* It clears @error. */
static gboolean
blames_fork (gboolean has_succeeded, GError **error)
{
  g_autoptr (GError) cause = g_steal_pointer (error);
  return !has_succeeded && cause != NULL && cause->code == RW_ERROR_DEVICE
         && strstr (cause->message, "CUDA does not survive fork") != NULL;
}

static gboolean
runs_on_gpu (gpointer path)
{
  return runs_on (path, GPU (0), NULL);
}

static gboolean
runs_only_on_cpu (gpointer path)
{
  GError *error = NULL;
  return blames_fork (runs_on (path, GPU (0), &error), &error)
         && runs_on (path, &rw_device_cpu, NULL);
}

/* It runs first, while nothing has started CUDA. */
static void
child_may_start_cuda_unless_any_library_of_its_parent_has (void)
{
  gpointer path = (gpointer) export_counting_model (SMALL_MODEL, NULL);
  CHECK (runs_on (path, &rw_device_cpu, NULL));
  CHECK (holds_in_child (runs_on_gpu, path));

  CU (cuInit (0));
  CHECK (holds_in_child (runs_only_on_cpu, path));
  CHECK (runs_on_gpu (path));
  CHECK (holds_in_child (runs_only_on_cpu, path));
}

typedef struct
{
  RwModel *model;
  RwContext *context;
  RwKeyedJaggedTensor *batch;
  RwKeyedTensor *output;
  RwFence *fence;
  CUstream stream;
} Inherited;

static gboolean
queue (const Inherited *self, GError **error)
{
  return rw_context_forward_on_stream (self->context, self->batch,
                                       rw_keyed_tensor_get_values (self->output), 1, self->stream,
                                       error);
}

static void
free_all (Inherited *self)
{
  rw_fence_free (self->fence);
  rw_context_unref (self->context);
  rw_keyed_tensor_unref (self->output);
  rw_kjt_unref (self->batch);
  rw_model_unref (self->model);
}

static gboolean
every_use_fails_and_freeing_is_harmless (gpointer data)
{
  Inherited *self = data;
  GError *e = NULL;
  gboolean ok
      = blames_fork (try_run (self->context, BATCH, &e) != NULL, &e)
        && blames_fork (rw_context_run (self->context, self->batch, &e) != NULL, &e)
        && blames_fork (queue (self, &e), &e)
        && blames_fork (rw_context_wait (self->context, self->stream, &e), &e)
        && blames_fork (rw_context_new (self->model, NULL, &e) != NULL, &e)
        && blames_fork (rw_kjt_to_device (self->batch, &rw_device_cpu, &e) != NULL, &e)
        && blames_fork (rw_kjt_permute (self->batch, (gsize[]){ 1, 0 }, 2, &e) != NULL, &e)
        && blames_fork (rw_keyed_tensor_to_device (self->output, &rw_device_cpu, &e) != NULL, &e)
        && blames_fork (rw_fence_hold_back (self->fence, NULL, &e), &e)
        && blames_fork (rw_get_n_gpus (&e) > 0, &e);
  free_all (self);
  return ok;
}

/* The parent has work queued, and pinned memory for a table, a batch and an output. */
static void
inherited_objects_fail_in_the_child_and_go_on_in_the_parent (void)
{
  ENTER (scope, 0);
  GError *error = NULL;
  Inherited self = { .stream = scope.stream };
  self.model = rw_model_open_with_options (export_counting_model (SMALL_MODEL, NULL),
                                           &(RwOpenOptions){ .device = GPU (0), .gpu_memory = 512 },
                                           &error);
  REQUIRE_OK (self.model, error);
  self.context = new_context (self.model, (RwContextOptions){ 0 });
  self.batch = new_batch_on (BATCH, GPU (0));
  self.output = new_output_on (self.model, 2, GPU (0));
  CHECK_RUN (self.context, BATCH, POOLED);
  REQUIRE_OK (queue (&self, &error), error);
  self.fence = rw_fence_new (0, scope.stream, &error);
  REQUIRE_OK (self.fence, error);

  CHECK (holds_in_child (every_use_fails_and_freeing_is_harmless, &self));
  CHECK (rw_context_wait (self.context, scope.stream, NULL));
  CHECK (rw_fence_is_passed (self.fence));
  CHECK_MATRIX (self.output, POOLED);
  free_all (&self);
}

RW_TEST_MAIN (RW_TEST (child_may_start_cuda_unless_any_library_of_its_parent_has),
              RW_TEST (inherited_objects_fail_in_the_child_and_go_on_in_the_parent))
