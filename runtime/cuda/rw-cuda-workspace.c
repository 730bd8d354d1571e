#include "runtime/cuda/rw-cuda-workspace.h"

#include "runtime/cuda/rw-gpu-arrays.h"
#include "runtime/wire/rw-fail.h"

/* The driver copies to pageable memory through pinned buffers of its own, and overlaps the two
 * steps, but each such copy waits for the GPU. Smaller outputs do better to share one copy. */
#define LEAST_DIRECT_BYTES ((gsize) 64 << 10)

struct _RwCudaWorkspace
{
  const RwBackendSetup *setup;
  const RwCudaPlan *plan;
  RwStaging staging;

  RwGpuBuffer *offsets, *batch, *layers, *outputs, *pinned_outputs; /* each is nullable */
  gsize staged_size;   /* of this call's outputs that go through pinned memory */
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
      = 2 * old_size > size ? new_buffer (self->setup->gpu, 2 * old_size, NULL) : NULL;
  return roomy != NULL ? roomy : new_buffer (self->setup->gpu, size, error);
}

static gboolean
reserve (RwCudaWorkspace *self, RwGpuBuffer **buffer, gsize size, GError **error)
{
  gsize old_size = *buffer != NULL ? (*buffer)->size : 0;
  if (*buffer != NULL && old_size >= size)
    return TRUE;

  /* Only calls that wait use stand-ins for outputs, so nothing needs the old ones. */
  if (buffer == &self->outputs || buffer == &self->pinned_outputs)
    g_clear_pointer (buffer, rw_gpu_buffer_free);

  RwGpuBuffer *larger = new_larger (self, old_size, size, buffer == &self->pinned_outputs, error);
  if (larger == NULL)
    return rw_fail_in (error, "the workspace: ");
  if (*buffer != NULL)
    g_ptr_array_add (self->outgrown, *buffer);
  *buffer = larger;
  return TRUE;
}

static gboolean
reserve_offsets (RwCudaWorkspace *self, gsize n_bags, GError **error)
{
  return reserve (self, &self->offsets, rw_gpu_scan_measure (n_bags) * sizeof (gint64), error);
}

static gboolean
reserve_layers (RwCudaWorkspace *self, RwCudaPool *job, GError **error)
{
  gsize n_layers = self->plan->n_layers, n_padded = self->plan->has_padding ? n_layers : 0;
  gsize n_weighted = job->weights != NULL ? n_padded : 0, size = 0;
  if (n_layers == 0)
    return TRUE;

  rw_gpu_buffer_place (&size, job->n_ids, n_layers * sizeof (gint64));
  gsize weights_at = rw_gpu_buffer_place (&size, job->n_ids, n_weighted * sizeof (float));
  gsize ends_at = rw_gpu_buffer_place (&size, job->n_bags, n_padded * sizeof (guint64));
  if (!reserve (self, &self->layers, size, error))
    return FALSE;

  guint8 *data = self->layers->data;
  job->layers
      = (RwCudaLayers){ (gint64 *) data, n_weighted > 0 ? (float *) (data + weights_at) : NULL,
                        (guint64 *) (data + ends_at) };
  return TRUE;
}

RwCudaWorkspace *
rw_cuda_workspace_new (const RwBackendSetup *setup, const RwCudaPlan *plan, GError **error)
{
  RwCudaWorkspace *self = g_new (RwCudaWorkspace, 1);
  *self = (RwCudaWorkspace){
    .setup = setup,
    .plan = plan,
    .staging = { .gpu = setup->gpu },
    .outgrown = g_ptr_array_new_with_free_func (rw_gpu_buffer_free),
  };

  gsize n_bags = setup->plan->n_features * MAX (setup->bounds->max_batch, 0);
  if (!reserve_offsets (self, MIN (n_bags, RW_CUDA_MAX_BAGS), error))
    g_clear_pointer (&self, rw_cuda_workspace_free);
  return self;
}

void
rw_cuda_workspace_free (RwCudaWorkspace *self)
{
  rw_staging_clear (&self->staging);
  g_clear_pointer (&self->offsets, rw_gpu_buffer_free);
  g_clear_pointer (&self->batch, rw_gpu_buffer_free);
  g_clear_pointer (&self->layers, rw_gpu_buffer_free);
  g_clear_pointer (&self->outputs, rw_gpu_buffer_free);
  g_clear_pointer (&self->pinned_outputs, rw_gpu_buffer_free);
  g_ptr_array_unref (self->outgrown);
  g_free (self);
}

/* The arrays that pooling reads. */
enum
{
  IDS,
  WEIGHTS,
  INVERSE_INDICES,
  BOUNDARIES, /* offsets, or lengths */
  N_ARRAYS
};

static gsize
get_item_size (RwIntegers array)
{
  return array.is_64_bit ? 8 : 4;
}

/* The kernel wants offsets that run from 0 to the number of ids, so those two go round the
 * features'. Any ids of keys that no feature reads then lie in bags that nothing pools. */
static void
gather_offsets (const RwCudaWorkspace *self, const RwBags *bags, gint64 *offsets, RwCudaSlot *slots)
{
  gsize next = 0;
  offsets[next++] = 0;
  for (gsize i = 0; i < self->setup->plan->n_inputs; i++)
    {
      const RwFeatureBags *feature = &bags->inputs[i];
      gsize n_bags = slots[i].feature.n_bags;
      slots[i].feature.first_bag = next;
      memcpy (offsets + next, feature->offsets, n_bags * sizeof *offsets);
      offsets[next + n_bags] = feature->offsets[feature->n_bags];
      next += n_bags + 1;
    }
  offsets[next] = (gint64) bags->ids.length;
}

/* Sends @arrays to the GPU in one copy, and points them at their new places. */
static gboolean
move_bags (RwCudaWorkspace *self, RwCudaQueue queue, const RwBags *bags, RwIntegers *arrays,
           RwCudaSlot *slots, GError **error)
{
  if (queue.is_capturing)
    return rw_fail (error, RW_ERROR_DEVICE, "a graph can capture only a batch that is on cuda:%d",
                    self->setup->gpu);

  gsize size = 0, places[N_ARRAYS];
  for (gsize i = 0; i < N_ARRAYS; i++)
    places[i] = rw_gpu_buffer_place (&size, arrays[i].length, get_item_size (arrays[i]));
  guint8 *room = reserve (self, &self->batch, size, error)
                     ? rw_staging_begin (&self->staging, size, error)
                     : NULL;
  if (room == NULL)
    return FALSE;

  for (gsize i = 0; i < N_ARRAYS; i++)
    {
      if (i == BOUNDARIES && bags->gpu == RW_HOST)
        gather_offsets (self, bags, (gint64 *) (room + places[i]), slots);
      else if (!rw_gpu_copy (room + places[i], RW_HOST, arrays[i].data, bags->gpu,
                             arrays[i].length * get_item_size (arrays[i]), error))
        return FALSE;
      if (arrays[i].data != NULL || i == BOUNDARIES)
        arrays[i].data = self->batch->data + places[i];
    }
  return rw_staging_send (&self->staging, self->batch->data, size, queue.stream, error);
}

static RwCudaIndices
to_indices (RwIntegers array)
{
  return (RwCudaIndices){ array.data, array.is_64_bit };
}

static gboolean
scan_lengths (RwCudaWorkspace *self, RwCudaQueue queue, RwIntegers *boundaries, GError **error)
{
  RwIntegers lengths = *boundaries;
  if (!reserve_offsets (self, lengths.length, error))
    return FALSE;

  *boundaries = (RwIntegers){ self->offsets->data, lengths.length + 1, TRUE };
  return rw_gpu_scan (queue.gpu, to_indices (lengths), lengths.length, self->offsets->data,
                      queue.stream, error);
}

/* Of a sequence, the kernel reads only the first offset and the last. So from the host it comes as
 * one bag. */
static RwCudaFeature
describe_input (const RwPlan *plan, const RwBags *bags, gsize index)
{
  const RwFeatureBags *input = &bags->inputs[index];
  if (!plan->inputs[index].is_sequence)
    return (RwCudaFeature){ input->first_bag, input->n_bags,
                            .first_inverse_index = input->is_expanded
                                                       ? input->inverse_row * bags->batch_size
                                                       : RW_CUDA_NO_INDICES };

  gsize n_bags = bags->gpu == RW_HOST ? 1 : bags->features[plan->inputs[index].feature].n_bags;
  return (RwCudaFeature){ input->first_bag, n_bags, .n_rows = input->n_bags };
}

gboolean
rw_cuda_workspace_load_bags (RwCudaWorkspace *self, RwCudaQueue queue, const RwBags *bags,
                             RwCudaPool *job, RwCudaSlot *slots, GError **error)
{
  RwIntegers on_host = { NULL, 2, TRUE };
  gsize most_rows = bags->batch_size;
  for (gsize i = 0; i < self->setup->plan->n_inputs; i++)
    {
      slots[i].feature = describe_input (self->setup->plan, bags, i);
      on_host.length += (gsize) slots[i].feature.n_bags + 1;
      most_rows = MAX (most_rows, bags->inputs[i].n_bags);
    }

  RwIntegers arrays[N_ARRAYS] = {
    [IDS] = bags->ids,
    [WEIGHTS] = { bags->weights, bags->weights != NULL ? bags->ids.length : 0, FALSE },
    [INVERSE_INDICES] = bags->inverse_indices,
    [BOUNDARIES] = bags->gpu == RW_HOST ? on_host : bags->boundaries,
  };
  gboolean has_offsets = bags->gpu == RW_HOST || bags->has_offsets;
  gsize n_bags = arrays[BOUNDARIES].length - (has_offsets ? 1 : 0);
  if (MAX (n_bags, most_rows) > RW_CUDA_MAX_BAGS)
    return rw_fail (error, RW_ERROR_LIMIT, "%zu bags or samples are past a GPU's limit of %u",
                    MAX (n_bags, most_rows), RW_CUDA_MAX_BAGS);
  if ((bags->gpu != self->setup->gpu && !move_bags (self, queue, bags, arrays, slots, error))
      || (!has_offsets && !scan_lengths (self, queue, &arrays[BOUNDARIES], error)))
    return FALSE;

  job->ids = to_indices (arrays[IDS]);
  job->n_ids = arrays[IDS].length;
  job->weights = arrays[WEIGHTS].data;
  job->inverse_indices = to_indices (arrays[INVERSE_INDICES]);
  job->offsets = to_indices (arrays[BOUNDARIES]);
  job->n_bags = n_bags;
  return reserve_layers (self, job, error);
}

static gsize
get_row_bytes (const RwMatrix *matrix)
{
  return matrix->n_columns * rw_matrix_get_value_size (matrix);
}

typedef enum
{
  IN_PLACE,
  STAGED, /* through the workspace's pinned memory */
  DIRECT, /* copied straight to the caller's buffer */
} Route;

static Route
choose_route (const RwMatrix *output)
{
  gsize row_bytes = get_row_bytes (output);
  if (rw_matrix_get_gpu (output) != RW_HOST || output->n_rows == 0)
    return IN_PLACE;
  gboolean is_compact = output->stride == row_bytes || output->n_rows == 1;
  return is_compact && output->n_rows * row_bytes >= LEAST_DIRECT_BYTES ? DIRECT : STAGED;
}

/* Stand-ins are compact, and follow one another: the staged ones, and then the rest. */
static gsize
place_stand_in (gsize *size, const RwMatrix *output)
{
  return rw_gpu_buffer_place (size, output->n_rows, get_row_bytes (output));
}

static gsize
measure_stand_ins (const RwCudaWorkspace *self, const RwMatrix *outputs, Route route, gsize size)
{
  for (gsize i = 0; i < self->setup->plan->n_outputs; i++)
    if (choose_route (&outputs[i]) == route)
      place_stand_in (&size, &outputs[i]);
  return size;
}

gboolean
rw_cuda_workspace_place_outputs (RwCudaWorkspace *self, const RwMatrix *outputs, RwCudaSlot *slots,
                                 GError **error)
{
  self->staged_size = measure_stand_ins (self, outputs, STAGED, 0);
  gsize size = measure_stand_ins (self, outputs, DIRECT, self->staged_size);
  if ((size > 0 && !reserve (self, &self->outputs, size, error))
      || (self->staged_size > 0
          && !reserve (self, &self->pinned_outputs, self->staged_size, error)))
    return FALSE;

  gsize ends[] = { [STAGED] = 0, [DIRECT] = self->staged_size };
  for (gsize i = 0; i < self->setup->plan->n_outputs; i++)
    {
      Route route = choose_route (&outputs[i]);
      slots[i].output = (RwCudaOutput){ outputs[i].data, outputs[i].stride };
      if (route != IN_PLACE)
        slots[i].output = (RwCudaOutput){
          self->outputs->data + place_stand_in (&ends[route], &outputs[i]),
          get_row_bytes (&outputs[i]),
        };
    }
  return TRUE;
}

gboolean
rw_cuda_workspace_fetch_outputs (RwCudaWorkspace *self, RwCuStream stream, const RwMatrix *outputs,
                                 GError **error)
{
  gsize end = self->staged_size;
  if (end > 0
      && !RW_CU (error, MemcpyDtoHAsync, self->pinned_outputs->data, (guintptr) self->outputs->data,
                 end, stream))
    return FALSE;

  for (gsize i = 0; i < self->setup->plan->n_outputs; i++)
    if (choose_route (&outputs[i]) == DIRECT)
      {
        gsize at = place_stand_in (&end, &outputs[i]);
        if (!RW_CU (error, MemcpyDtoHAsync, outputs[i].data, (guintptr) self->outputs->data + at,
                    end - at, stream))
          return FALSE;
      }
  return TRUE;
}

void
rw_cuda_workspace_deliver_outputs (const RwCudaWorkspace *self, const RwMatrix *outputs)
{
  gsize size = 0;
  for (gsize i = 0; i < self->setup->plan->n_outputs; i++)
    if (choose_route (&outputs[i]) == STAGED)
      rw_gpu_copy_matrix (&outputs[i],
                          self->pinned_outputs->data + place_stand_in (&size, &outputs[i]), NULL);
}
