/* Uploading a plan in the form that the pooling kernel reads. */
#include "runtime/base/rw-memory.h"
#include "runtime/cuda/rw-cuda-workspace.h"

/* The least power of two that covers a row, within a warp. */
static guint32
count_lanes (const RwWeight *table)
{
  guint32 lane_values = RW_CUDA_LANE_VALUES (rw_row_value_bits (table->rows.format));
  guint32 lanes = RW_CUDA_MIN_LANES;
  while (lanes < RW_CUDA_WARP && (guint64) lanes * lane_values < table->rows.dim)
    lanes *= 2;
  return lanes;
}

/* Returns: how many parts it wrote. */
static gsize
write_parts (const RwBackendSetup *setup, gsize index, const RwCudaDestination *destinations,
             RwCudaPart *parts)
{
  const RwPlanLookup *lookup = &setup->plan->lookups[index];
  const RwWeight *table = rw_table_store_get (setup->tables, lookup->table);
  const RwWeight *positions = rw_table_store_get (setup->tables, lookup->position_weights);
  RwCudaPart part = {
    .table = table->gpu_table,
    .position_weights = positions != NULL ? (const float *) positions->gpu_table.data : NULL,
    .n_positions = positions != NULL ? positions->rows.dim : 0,
    .destinations = destinations,
    .n_destinations = lookup->destinations->len,
    .max_ids = setup->bounds->features[lookup->feature].max_ids, /* -1 becomes the most */
    .lookup = index,
    .slot = lookup->input,
    .lanes = count_lanes (lookup->table),
    .mean = lookup->mean,
    .weighted = lookup->weighted,
    .max = lookup->max,
    .is_partial = lookup->is_partial,
  };

  gsize n_parts = 0;
  for (; part.first_sample < RW_CUDA_TILE; part.first_sample += RW_CUDA_BLOCK / part.lanes)
    parts[n_parts++] = part;
  return n_parts;
}

static void
write_destinations (const RwPlan *plan, const GArray *places, RwCudaDestination *destinations)
{
  for (guint i = 0; i < places->len; i++)
    {
      RwPlanDestination place = g_array_index (places, RwPlanDestination, i);
      RwRowFormat format = plan->outputs[place.output].format;
      destinations[i] = (RwCudaDestination){
        .offset = rw_row_code_bytes (format, place.column),
        .slot = plan->n_inputs + place.output,
        .format = format,
      };
    }
}

gboolean
rw_cuda_plan_upload (RwCudaPlan *self, const RwBackendSetup *setup, GError **error)
{
  const RwPlan *plan = setup->plan;
  *self = (RwCudaPlan){ .n_slots = plan->n_inputs + plan->n_outputs };
  for (gsize i = 0; i < plan->n_lookups; i++)
    self->n_parts += count_lanes (plan->lookups[i].table) / RW_CUDA_MIN_LANES;

  gsize size = sizeof (RwCudaReport);
  gsize parts_at = rw_gpu_buffer_place (&size, self->n_parts, sizeof (RwCudaPart));
  gsize next_at = rw_gpu_buffer_place (&size, plan->n_destinations, sizeof (RwCudaDestination));
  gsize slots_at = rw_gpu_buffer_place (&size, self->n_slots, sizeof (RwCudaSlot));
  g_autofree guint8 *image = rw_try_allocate (size, 1, error);
  self->storage = image != NULL ? rw_gpu_buffer_new (setup->gpu, size, error) : NULL;
  if (self->storage == NULL)
    return FALSE;

  guint8 *data = self->storage->data;
  self->report = (RwCudaReport *) data;
  self->parts = (const RwCudaPart *) (data + parts_at);
  self->stored_slots = self->n_slots > RW_CUDA_MAX_SLOTS ? (RwCudaSlot *) (data + slots_at) : NULL;

  memset (image, 0, size);
  RwCudaPart *parts = (RwCudaPart *) (image + parts_at);
  for (gsize i = 0; i < plan->n_lookups; i++)
    {
      const GArray *places = plan->lookups[i].destinations;
      write_destinations (plan, places, (RwCudaDestination *) (image + next_at));
      parts += write_parts (setup, i, (const RwCudaDestination *) (data + next_at), parts);
      next_at += places->len * sizeof (RwCudaDestination);
    }
  return rw_gpu_copy (data, setup->gpu, image, RW_HOST, size, error);
}
