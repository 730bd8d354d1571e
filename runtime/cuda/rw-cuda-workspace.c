#include "runtime/cuda/rw-cuda-workspace.h"

#include "runtime/cuda/rw-gpu-launches.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

struct _RwCudaWorkspace
{
  const RwBinding *binding;
  RwStaging staging;

  RwGpuBuffer *offsets, *batch, *outputs, *pinned_outputs; /* each is nullable */
  gsize outputs_size;                                      /* in this call */
  GPtrArray *outgrown; /* buffers that queued work, or a graph, may still use */
};

/* Doubling spares later growth, but is no reason to fail. */
static RwGpuBuffer *
new_larger (const RwCudaWorkspace *self, gsize old_size, gsize size, gboolean is_pinned,
            GError **error)
{
  RwGpuBuffer *(*new_buffer) (int, gsize, GError **)
      = is_pinned ? rw_gpu_buffer_new_pinned : rw_gpu_buffer_new;
  RwGpuBuffer *roomy
      = 2 * old_size > size ? new_buffer (self->binding->gpu, 2 * old_size, NULL) : NULL;
  return roomy != NULL ? roomy : new_buffer (self->binding->gpu, size, error);
}

static gboolean
reserve (RwCudaWorkspace *self, RwGpuBuffer **buffer, gsize size, gboolean is_capturing,
         GError **error)
{
  gsize old_size = *buffer != NULL ? (*buffer)->size : 0;
  if (*buffer != NULL && old_size >= size)
    return TRUE;
  if (is_capturing)
    return rw_fail (error, RW_ERROR_DEVICE,
                    "the workspace cannot grow while a graph is being captured; run a batch of "
                    "this size first");

  /* Only calls that wait use stand-ins for outputs, so nothing needs the old ones. */
  if (buffer == &self->outputs || buffer == &self->pinned_outputs)
    g_clear_pointer (buffer, rw_gpu_buffer_unref);

  RwGpuBuffer *larger = new_larger (self, old_size, size, buffer == &self->pinned_outputs, error);
  if (larger == NULL)
    return rw_fail_in (error, "the workspace: ");
  if (*buffer != NULL)
    g_ptr_array_add (self->outgrown, *buffer);
  *buffer = larger;
  return TRUE;
}

static gboolean
reserve_offsets (RwCudaWorkspace *self, gsize n_bags, gboolean is_capturing, GError **error)
{
  return reserve (self, &self->offsets, rw_gpu_scan_measure (n_bags) * sizeof (gint64),
                  is_capturing, error);
}

RwCudaWorkspace *
rw_cuda_workspace_new (const RwBinding *binding, GError **error)
{
  RwCudaWorkspace *self = g_new (RwCudaWorkspace, 1);
  *self = (RwCudaWorkspace){
    .binding = binding,
    .staging = { .gpu = binding->gpu },
    .outgrown = g_ptr_array_new_with_free_func (rw_gpu_buffer_unref),
  };

  gsize n_bags = binding->plan->n_features * MAX (binding->bounds->max_batch, 0);
  if (!reserve_offsets (self, MIN (n_bags, RW_CUDA_MAX_BAGS), FALSE, error))
    g_clear_pointer (&self, rw_cuda_workspace_free);
  return self;
}

void
rw_cuda_workspace_free (RwCudaWorkspace *self)
{
  rw_staging_clear (&self->staging);
  g_clear_pointer (&self->offsets, rw_gpu_buffer_unref);
  g_clear_pointer (&self->batch, rw_gpu_buffer_unref);
  g_clear_pointer (&self->outputs, rw_gpu_buffer_unref);
  g_clear_pointer (&self->pinned_outputs, rw_gpu_buffer_unref);
  g_ptr_array_unref (self->outgrown);
  g_free (self);
}

/* The arrays that pooling reads. */
enum
{
  IDS,
  WEIGHTS,
  PICKS,
  BOUNDARIES, /* offsets, or lengths */
  N_ARRAYS
};

typedef struct
{
  const guint8 *data; /* NULL if the batch lacks it */
  gsize length, item_size;
} Array;

static Array
array_from_tensor (const DLTensor *tensor)
{
  if (tensor == NULL)
    return (Array){ 0 };
  return (Array){ tensor->data, rw_tensor_count (tensor), tensor->dtype.bits / 8 };
}

static RwCudaIndices
array_to_indices (Array array)
{
  return (RwCudaIndices){ array.data, array.item_size == sizeof (gint64) };
}

/* The host works the offsets out as it copies, which saves the GPU a launch. */
static gboolean
gather_from_host (const RwKeyedJaggedTensor *batch, const Array *arrays, guint8 *room,
                  const gsize *places, GError **error)
{
  for (gsize i = 0; i < BOUNDARIES; i++)
    if (arrays[i].length > 0)
      memcpy (room + places[i], arrays[i].data, arrays[i].length * arrays[i].item_size);

  gint64 *offsets = (gint64 *) (room + places[BOUNDARIES]);
  for (gsize key = 0; key < rw_kjt_get_n_keys (batch); key++)
    if (!rw_kjt_write_key_offsets (batch, key, offsets + rw_kjt_get_first_bag (batch, key), error))
      return FALSE;
  return TRUE;
}

static gboolean
gather_from_gpu (int gpu, const Array *arrays, guint8 *room, const gsize *places, GError **error)
{
  for (gsize i = 0; i < N_ARRAYS; i++)
    if (!rw_gpu_copy (room + places[i], RW_HOST, arrays[i].data, gpu,
                      arrays[i].length * arrays[i].item_size, error))
      return FALSE;
  return TRUE;
}

/* Sends @arrays to the GPU in one copy, and points them at their new places. */
static gboolean
move_batch (RwCudaWorkspace *self, RwCudaQueue queue, Array *arrays, GError **error)
{
  if (queue.is_capturing)
    return rw_fail (error, RW_ERROR_DEVICE, "a graph can capture only a batch that is on cuda:%d",
                    self->binding->gpu);

  gsize size = 0, places[N_ARRAYS];
  for (gsize i = 0; i < N_ARRAYS; i++)
    places[i] = rw_gpu_buffer_place (&size, arrays[i].length, arrays[i].item_size);
  guint8 *room = reserve (self, &self->batch, size, FALSE, error)
                     ? rw_staging_begin (&self->staging, size, error)
                     : NULL;

  const RwKeyedJaggedTensor *batch = self->binding->batch;
  int source = rw_kjt_get_gpu (batch);
  if (room == NULL
      || !(source == RW_HOST ? gather_from_host (batch, arrays, room, places, error)
                             : gather_from_gpu (source, arrays, room, places, error)))
    return FALSE;

  for (gsize i = 0; i < N_ARRAYS; i++)
    if (arrays[i].data != NULL)
      arrays[i].data = self->batch->data + places[i];
  return rw_staging_send (&self->staging, self->batch->data, size, queue.stream, error);
}

static gboolean
scan_lengths (RwCudaWorkspace *self, RwCudaQueue queue, Array *boundaries, GError **error)
{
  Array lengths = *boundaries;
  if (!reserve_offsets (self, lengths.length, queue.is_capturing, error))
    return FALSE;

  *boundaries = (Array){ self->offsets->data, lengths.length + 1, sizeof (gint64) };
  return rw_gpu_scan (queue.gpu, array_to_indices (lengths), lengths.length, self->offsets->data,
                      queue.stream, error);
}

gboolean
rw_cuda_workspace_load_batch (RwCudaWorkspace *self, RwCudaQueue queue, RwCudaPool *job,
                              GError **error)
{
  const RwKeyedJaggedTensor *batch = self->binding->batch;
  gboolean has_offsets;
  Array arrays[N_ARRAYS] = {
    [IDS] = array_from_tensor (rw_kjt_get_values (batch)),
    [WEIGHTS] = array_from_tensor (rw_kjt_get_weights (batch)),
    [PICKS] = array_from_tensor (rw_kjt_get_inverse_indices (batch)),
    [BOUNDARIES] = array_from_tensor (rw_kjt_get_boundaries (batch, &has_offsets)),
  };
  if (rw_kjt_get_gpu (batch) == RW_HOST)
    {
      arrays[BOUNDARIES].length = job->n_bags + 1;
      arrays[BOUNDARIES].item_size = sizeof (gint64);
      has_offsets = TRUE;
    }

  if ((rw_kjt_get_gpu (batch) != self->binding->gpu && !move_batch (self, queue, arrays, error))
      || (!has_offsets && !scan_lengths (self, queue, &arrays[BOUNDARIES], error)))
    return FALSE;

  job->ids = array_to_indices (arrays[IDS]);
  job->n_ids = arrays[IDS].length;
  job->weights = (const float *) arrays[WEIGHTS].data;
  job->picks = array_to_indices (arrays[PICKS]);
  job->offsets = array_to_indices (arrays[BOUNDARIES]);
  return TRUE;
}

static gsize
get_row_bytes (const RwMatrix *matrix)
{
  return matrix->n_columns * rw_matrix_get_value_size (matrix);
}

/* Stand-ins are compact, and follow one another. */
static gsize
place_stand_in (gsize *size, const RwMatrix *output)
{
  return rw_gpu_buffer_place (size, output->n_rows, get_row_bytes (output));
}

gboolean
rw_cuda_workspace_place_outputs (RwCudaWorkspace *self, RwCudaQueue queue, RwCudaSlot *slots,
                                 GError **error)
{
  const RwMatrix *outputs = self->binding->outputs;
  gsize n_outputs = self->binding->plan->n_outputs, size = 0;
  for (gsize i = 0; i < n_outputs; i++)
    if (rw_matrix_get_gpu (&outputs[i]) == RW_HOST)
      place_stand_in (&size, &outputs[i]);
  if (size > 0
      && !(reserve (self, &self->outputs, size, queue.is_capturing, error)
           && reserve (self, &self->pinned_outputs, size, queue.is_capturing, error)))
    return FALSE;

  self->outputs_size = 0;
  for (gsize i = 0; i < n_outputs; i++)
    if (rw_matrix_get_gpu (&outputs[i]) != RW_HOST || size == 0)
      slots[i].output = (RwCudaOutput){ outputs[i].data, outputs[i].stride };
    else
      slots[i].output = (RwCudaOutput){
        self->outputs->data + place_stand_in (&self->outputs_size, &outputs[i]),
        get_row_bytes (&outputs[i]),
      };
  return TRUE;
}

gboolean
rw_cuda_workspace_fetch_outputs (RwCudaWorkspace *self, RwCudaQueue queue, GError **error)
{
  return self->outputs_size == 0
         || RW_CU (error, MemcpyDtoHAsync, self->pinned_outputs->data,
                   (guintptr) self->outputs->data, self->outputs_size, queue.stream);
}

void
rw_cuda_workspace_deliver_outputs (const RwCudaWorkspace *self)
{
  gsize size = 0;
  for (gsize i = 0; self->outputs_size > 0 && i < self->binding->plan->n_outputs; i++)
    {
      const RwMatrix *output = &self->binding->outputs[i];
      if (rw_matrix_get_gpu (output) != RW_HOST)
        continue;

      const guint8 *rows = self->pinned_outputs->data + place_stand_in (&size, output);
      gsize row_bytes = get_row_bytes (output);
      for (gsize row = 0; row < output->n_rows; row++)
        memcpy (output->data + row * output->stride, rows + row * row_bytes, row_bytes);
    }
}
