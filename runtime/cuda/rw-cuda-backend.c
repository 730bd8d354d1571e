/* The CUDA back end: it queues a bound plan as one launch, and reads back what the launch met. */
#include "runtime/cuda/rw-cuda-plan.h"
#include "runtime/cuda/rw-cuda-workspace.h"
#include "runtime/cuda/rw-gpu-launches.h"
#include "runtime/forward/rw-executor.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

typedef struct
{
  RwExecutor parent;
  const RwBinding *binding;
  RwCudaPlan plan;
  RwCudaWorkspace *workspace;
  RwGpuBuffer *report; /* pinned */

  RwCudaPool job;
  RwCudaSlot *slots;

  RwCuStream own_stream; /* for calls whose arrays are all on the host */
  RwCuEvent done;        /* follows the last call that was not captured */
} Executor;

/* Calls share the workspace, so each follows the last, whatever their streams. A graph cannot wait
 * for work outside it: whoever launches one orders it. */
static gboolean
open_queue (const Executor *self, RwCudaQueue *queue, GError **error)
{
  unsigned status;
  if (!RW_CU (error, StreamIsCapturing, queue->stream, &status))
    return FALSE;
  queue->is_capturing = status != RW_CU_STREAM_CAPTURE_STATUS_NONE;
  return queue->is_capturing || RW_CU (error, StreamWaitEvent, queue->stream, self->done, 0);
}

static gboolean
size_job (Executor *self, GError **error)
{
  const RwBinding *binding = self->binding;
  gsize n_bags = rw_kjt_get_first_bag (binding->batch, rw_kjt_get_n_keys (binding->batch));
  if (MAX (n_bags, binding->batch_size) > RW_CUDA_MAX_BAGS)
    return rw_fail (error, RW_ERROR_LIMIT, "%zu bags or samples are past a GPU's limit of %u",
                    MAX (n_bags, binding->batch_size), RW_CUDA_MAX_BAGS);

  self->job.n_bags = n_bags;
  self->job.batch_size = binding->batch_size;
  self->job.n_tiles = rw_divide_up (MAX (binding->batch_size, binding->most_bags), RW_CUDA_TILE);
  for (gsize i = 0; i < binding->plan->n_features; i++)
    {
      const RwBoundFeature *feature = &binding->features[i];
      self->slots[i].feature = (RwCudaFeature){
        .first_bag = rw_kjt_get_first_bag (binding->batch, feature->key),
        .n_bags = feature->n_bags,
        .first_pick
        = feature->inverse_key != RW_NO_KEY ? feature->inverse_key * binding->batch_size : 0,
      };
    }
  return TRUE;
}

static gboolean
pass_slots (Executor *self, RwCudaQueue queue, GError **error)
{
  if (self->plan.stored_slots != NULL)
    return rw_gpu_set_slots (queue.gpu, self->plan.stored_slots, self->slots, self->plan.n_slots,
                             queue.stream, error);
  memcpy (self->job.slots, self->slots, self->plan.n_slots * sizeof (RwCudaSlot));
  return TRUE;
}

static gboolean
queue_job (Executor *self, RwCudaQueue queue, GError **error)
{
  RwCudaSlot *output_slots = self->slots + self->binding->plan->n_features;
  if (!size_job (self, error)
      || !rw_cuda_workspace_place_outputs (self->workspace, queue, output_slots, error))
    return FALSE;

  guint64 n_blocks = self->plan.n_parts * self->job.n_tiles;
  if (n_blocks == 0)
    return TRUE;

  self->job.call++;
  return rw_cuda_workspace_load_batch (self->workspace, queue, &self->job, error)
         && pass_slots (self, queue, error)
         && RW_LAUNCH (queue.gpu, rw_cuda_pool, n_blocks, 1, &self->job, queue.stream, error)
         && rw_cuda_workspace_fetch_outputs (self->workspace, queue, error);
}

/* Waits for the stream, and takes the report. It waits even if it fails. */
static gboolean
collect (Executor *self, RwCuStream stream, RwRepairs *repairs, GError **error)
{
  RwCudaReport *report = (RwCudaReport *) self->report->data;
  RwCuAddress on_gpu = (guintptr) self->plan.report;
  gboolean is_queued = RW_CU (error, MemcpyDtoHAsync, report, on_gpu, sizeof *report, stream)
                       && RW_CU (error, MemsetD8Async, on_gpu, 0, sizeof *report, stream);
  if (!rw_gpu_finish (stream, is_queued, error))
    return FALSE;

  if (!rw_cuda_report_check (report, self->binding, error))
    return FALSE;
  repairs->n_bad_ids += report->n_bad_ids;
  repairs->n_truncated_bags += report->n_truncated_bags;
  return TRUE;
}

static gsize
count_host_outputs (const RwBinding *binding)
{
  gsize count = 0;
  for (gsize i = 0; i < binding->plan->n_outputs; i++)
    count += rw_matrix_get_gpu (&binding->outputs[i]) == RW_HOST;
  return count;
}

static gboolean
run (RwExecutor *executor, RwRepairs *repairs, GError **error)
{
  Executor *self = (Executor *) executor;
  const RwBinding *binding = self->binding;

  /* The default stream orders the call after the work that made the caller's arrays. With none on
   * this GPU, it would only make the contexts of different threads take turns. */
  gboolean is_apart = rw_kjt_get_gpu (binding->batch) != binding->gpu
                      && count_host_outputs (binding) == binding->plan->n_outputs;
  g_autoptr (RwGpu) gpu = rw_gpu_enter (binding->gpu, error);
  RwCudaQueue queue = { .gpu = gpu, .stream = is_apart ? self->own_stream : NULL };
  if (gpu == NULL || !open_queue (self, &queue, error))
    return FALSE;

  if (!queue_job (self, queue, error))
    {
      rw_driver.StreamSynchronize (queue.stream);
      return FALSE;
    }
  if (!collect (self, queue.stream, repairs, error))
    return FALSE;
  rw_cuda_workspace_deliver_outputs (self->workspace);
  return TRUE;
}

static gboolean
enqueue (RwExecutor *executor, gpointer stream, GError **error)
{
  Executor *self = (Executor *) executor;
  if (count_host_outputs (self->binding) > 0)
    return rw_fail (error, RW_ERROR_DEVICE,
                    "on a stream, every output must be on cuda:%d; rw_context_forward() also "
                    "writes to CPU memory",
                    self->binding->gpu);

  g_autoptr (RwGpu) gpu = rw_gpu_enter (self->binding->gpu, error);
  RwCudaQueue queue = { .gpu = gpu, .stream = stream };
  if (gpu == NULL || !open_queue (self, &queue, error))
    return FALSE;

  /* Whatever a failure left queued must be waited for too. */
  gboolean ok = queue_job (self, queue, error);
  if (queue.is_capturing || RW_CU (ok ? error : NULL, EventRecord, self->done, stream))
    return ok;
  rw_driver.StreamSynchronize (stream);
  return FALSE;
}

static gboolean
wait_for (RwExecutor *executor, gpointer stream, RwRepairs *repairs, GError **error)
{
  Executor *self = (Executor *) executor;
  g_autoptr (RwGpu) gpu = rw_gpu_enter (self->binding->gpu, error);
  RwCudaQueue queue = { .gpu = gpu, .stream = stream };
  if (gpu == NULL || !open_queue (self, &queue, error))
    return FALSE;
  if (queue.is_capturing)
    return rw_fail (error, RW_ERROR_DEVICE, "cannot wait for a stream that is being captured");
  return collect (self, stream, repairs, error);
}

static void
free_executor (RwExecutor *executor)
{
  Executor *self = (Executor *) executor;
  G_GNUC_UNUSED g_autoptr (RwGpu) gpu = rw_gpu_enter (self->binding->gpu, NULL);
  if (self->done != NULL)
    {
      rw_driver.EventSynchronize (self->done);
      rw_driver.EventDestroy (self->done);
    }
  if (self->own_stream != NULL)
    rw_driver.StreamDestroy (self->own_stream);

  g_clear_pointer (&self->workspace, rw_cuda_workspace_free);
  g_clear_pointer (&self->plan.storage, rw_gpu_buffer_unref);
  g_clear_pointer (&self->report, rw_gpu_buffer_unref);
  g_free (self->slots);
  g_free (self);
}

static gboolean
allocate (Executor *self, GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (self->binding->gpu, error);
  if (gpu == NULL || !RW_CU (error, StreamCreate, &self->own_stream, RW_CU_STREAM_NON_BLOCKING)
      || !RW_CU (error, EventCreate, &self->done, RW_CU_EVENT_DISABLE_TIMING)
      || !rw_cuda_plan_upload (&self->plan, self->binding, error))
    return FALSE;

  self->report = rw_gpu_buffer_new_pinned (self->binding->gpu, sizeof (RwCudaReport), error);
  self->workspace = self->report != NULL ? rw_cuda_workspace_new (self->binding, error) : NULL;
  return self->workspace != NULL;
}

RwExecutor *
rw_cuda_executor_new (const RwBinding *binding, const RwContextOptions *options, GError **error)
{
  Executor *self = g_new (Executor, 1);
  *self = (Executor){
    .parent = { "cuda", run, enqueue, wait_for, free_executor },
    .binding = binding,
  };
  g_autoptr (RwExecutor) executor = &self->parent;
  if (!allocate (self, error))
    return NULL;

  self->slots = g_new (RwCudaSlot, self->plan.n_slots);
  self->job = (RwCudaPool){
    .parts = self->plan.parts,
    .report = self->plan.report,
    .bad_ids = rw_bad_ids_to_rule (options->bad_ids),
    .truncate = options->truncate,
    .stored_slots = self->plan.stored_slots,
  };
  return g_steal_pointer (&executor);
}
