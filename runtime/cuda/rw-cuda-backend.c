/* Queues a pass, and reads back what its launches met. */
#include "runtime/cuda/rw-cuda-backend.h"

#include "runtime/base/rw-memory.h"
#include "runtime/cuda/rw-cuda-shape.h"
#include "runtime/cuda/rw-cuda-workspace.h"
#include "runtime/cuda/rw-gpu-arrays.h"
#include "runtime/wire/rw-fail.h"

typedef struct
{
  RwBackend parent;
  const RwBackendSetup *setup;
  const RwCudaShape *shape;
  RwCudaPlan plan;
  RwCudaWorkspace *workspace;
  RwGpuBuffer *report; /* pinned */

  RwCudaPool job;
  RwCudaSlot *slots;

  RwCuStream own_stream; /* for passes whose arrays are all on the host */
  RwCuEvent done;        /* follows the last pass that was on a stream and was not captured */
} CudaBackend;

static gsize
count_host_outputs (const CudaBackend *self, const RwPass *pass)
{
  gsize count = 0;
  for (gsize i = 0; i < self->setup->plan->n_outputs; i++)
    count += rw_matrix_get_gpu (&pass->outputs[i]) == RW_HOST;
  return count;
}

/* The default stream orders a pass after the work that made the caller's arrays. With none on this
 * GPU, it would only make the contexts of different threads take turns. */
static RwCuStream
choose_stream (const CudaBackend *self, const RwPass *pass)
{
  if (pass->is_on_stream)
    return pass->stream;
  gboolean is_apart = pass->bags->gpu != self->setup->gpu
                      && count_host_outputs (self, pass) == self->setup->plan->n_outputs;
  return is_apart ? self->own_stream : NULL;
}

/* Passes share the workspace, so each follows the last, whatever their streams. A graph cannot wait
 * for work outside it: whoever launches one orders it. */
static gboolean
open_queue (const CudaBackend *self, RwCudaQueue *queue, GError **error)
{
  unsigned status;
  if (queue->gpu == NULL || !RW_CU (error, StreamIsCapturing, queue->stream, &status))
    return FALSE;
  queue->is_capturing = status != RW_CU_STREAM_CAPTURE_STATUS_NONE;
  return queue->is_capturing || RW_CU (error, StreamWaitEvent, queue->stream, self->done, 0);
}

static gboolean
pass_slots (CudaBackend *self, RwCudaQueue queue, GError **error)
{
  if (self->plan.stored_slots != NULL)
    return rw_gpu_set_slots (queue.gpu, self->plan.stored_slots, self->slots, self->plan.n_slots,
                             queue.stream, error);
  memcpy (self->job.slots, self->slots, self->plan.n_slots * sizeof (RwCudaSlot));
  return TRUE;
}

/* With no bags and no rows, there is nothing to read or to write. */
static gboolean
is_empty (const RwPlan *plan, const RwBags *bags)
{
  gboolean has_bags = bags->batch_size > 0;
  for (gsize i = 0; i < plan->n_inputs; i++)
    has_bags |= bags->inputs[i].n_bags > 0
                || (bags->gpu != RW_HOST && bags->features[plan->inputs[i].feature].n_bags > 0);
  return !has_bags;
}

static gboolean
queue_job (CudaBackend *self, const RwPass *pass, RwCudaQueue queue, GError **error)
{
  const RwPlan *plan = self->setup->plan;
  const RwBags *bags = pass->bags;
  RwCudaPool *job = &self->job;
  if (!rw_cuda_workspace_place_outputs (self->workspace, pass->outputs,
                                        self->slots + plan->n_inputs, error))
    return FALSE;
  if (is_empty (plan, bags))
    return TRUE;

  job->call++;
  job->batch_size = bags->batch_size;
  job->has_variable_stride = bags->has_variable_stride;
  job->policy = pass->policy;
  if (!rw_cuda_workspace_load_bags (self->workspace, queue, bags, job, self->slots, error)
      || !pass_slots (self, queue, error))
    return FALSE;

  RwCudaGrids grids = rw_cuda_shape_job (self->shape, &self->plan, plan, bags, job);
  return (grids.remap == 0
          || RW_LAUNCH (queue.gpu, rw_cuda_remap, grids.remap, 1, job, queue.stream, error))
         && RW_LAUNCH (queue.gpu, rw_cuda_pool, grids.pool, 1, job, queue.stream, error);
}

static gboolean
submit (RwBackend *backend, const RwPass *pass, GError **error)
{
  CudaBackend *self = (CudaBackend *) backend;
  if (pass->is_on_stream && count_host_outputs (self, pass) > 0)
    return rw_fail (error, RW_ERROR_DEVICE,
                    "on a stream, every output must be on cuda:%d; rw_context_forward() also "
                    "writes to CPU memory",
                    self->setup->gpu);

  g_autoptr (RwGpu) gpu = rw_gpu_enter (self->setup->gpu, error);
  RwCudaQueue queue = { .gpu = gpu, .stream = choose_stream (self, pass) };
  if (!open_queue (self, &queue, error))
    return FALSE;

  /* Whatever a failure left queued must be waited for too: by the next pass, or else now. */
  gboolean ok = queue_job (self, pass, queue, error);
  if (queue.is_capturing || (ok && !pass->is_on_stream))
    return ok;
  if (pass->is_on_stream && RW_CU (ok ? error : NULL, EventRecord, self->done, queue.stream))
    return ok;
  rw_driver.StreamSynchronize (queue.stream);
  return FALSE;
}

/* Waits for the stream, and takes the report. It waits even if it fails. */
static gboolean
collect (CudaBackend *self, const RwPass *pass, RwCuStream stream, RwOutcome *outcome,
         GError **error)
{
  RwCudaReport *report = (RwCudaReport *) self->report->data;
  RwCuAddress on_gpu = (guintptr) self->plan.report;
  gboolean is_queued
      = RW_CU (error, MemcpyDtoHAsync, report, on_gpu, sizeof *report, stream)
        && RW_CU (error, MemsetD8Async, on_gpu, 0, sizeof *report, stream)
        && (pass->is_on_stream
            || rw_cuda_workspace_fetch_outputs (self->workspace, stream, pass->outputs, error));
  if (!rw_gpu_finish (stream, is_queued, error))
    return FALSE;

  outcome->has_variable_stride = report->has_variable_stride;
  outcome->report = (RwPoolReport){
    report->fault,     { report->lookup, report->place }, report->value,
    report->n_bad_ids, report->n_truncated_bags,
  };
  return TRUE;
}

static gboolean
wait_for (RwBackend *backend, const RwPass *pass, RwOutcome *outcome, GError **error)
{
  CudaBackend *self = (CudaBackend *) backend;
  g_autoptr (RwGpu) gpu = rw_gpu_enter (self->setup->gpu, error);
  RwCudaQueue queue = { .gpu = gpu, .stream = choose_stream (self, pass) };
  if (gpu == NULL || (pass->is_on_stream && !open_queue (self, &queue, error)))
    return FALSE;
  if (queue.is_capturing)
    return rw_fail (error, RW_ERROR_DEVICE, "cannot wait for a stream that is being captured");
  rw_gpu_overlook_captures (gpu);
  if (!collect (self, pass, queue.stream, outcome, error))
    return FALSE;

  if (!pass->is_on_stream)
    rw_cuda_workspace_deliver_outputs (self->workspace, pass->outputs);
  return TRUE;
}

static void
free_backend (RwBackend *backend)
{
  CudaBackend *self = (CudaBackend *) backend;
  g_autoptr (RwGpu) gpu = rw_gpu_enter (self->setup->gpu, NULL);
  if (gpu != NULL)
    rw_gpu_overlook_captures (gpu);
  if (self->done != NULL)
    {
      rw_driver.EventSynchronize (self->done);
      rw_driver.EventDestroy (self->done);
    }
  if (self->own_stream != NULL)
    rw_driver.StreamDestroy (self->own_stream);

  g_clear_pointer (&self->workspace, rw_cuda_workspace_free);
  g_clear_pointer (&self->plan.storage, rw_gpu_buffer_free);
  g_clear_pointer (&self->report, rw_gpu_buffer_free);
  g_free (self->slots);
  g_free (self);
}

static gboolean
allocate (CudaBackend *self, GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (self->setup->gpu, error);
  if (gpu == NULL || !RW_CU (error, StreamCreate, &self->own_stream, RW_CU_STREAM_NON_BLOCKING)
      || !RW_CU (error, EventCreate, &self->done, RW_CU_EVENT_DISABLE_TIMING)
      || !rw_cuda_plan_upload (&self->plan, self->setup, error))
    return FALSE;

  self->report = rw_gpu_buffer_new_pinned (self->setup->gpu, sizeof (RwCudaReport), error);
  self->workspace
      = self->report != NULL ? rw_cuda_workspace_new (self->setup, &self->plan, error) : NULL;
  return self->workspace != NULL;
}

RwBackend *
rw_cuda_backend_new (const RwBackendSetup *setup, GError **error)
{
  CudaBackend *self = g_new (CudaBackend, 1);
  *self = (CudaBackend){ { "cuda", TRUE, TRUE, submit, wait_for, free_backend }, .setup = setup };
  g_autoptr (RwBackend) backend = &self->parent;
  if ((self->shape = rw_cuda_choose_shape (error)) == NULL || !allocate (self, error))
    return NULL;

  self->slots = g_new (RwCudaSlot, self->plan.n_slots);
  self->job = (RwCudaPool){
    .parts = self->plan.parts,
    .report = self->plan.report,
    .remaps = self->plan.remaps,
    .stored_slots = self->plan.stored_slots,
  };
  return g_steal_pointer (&backend);
}
