#include "runtime/cuda/rw-cuda-plan.h"

#include "runtime/base/rw-memory.h"
#include "runtime/wire/rw-fail.h"

#include <inttypes.h>

/* The least power of two that covers a row, within a warp. */
static guint32
count_lanes (const RwCudaTable *table)
{
  guint32 lane_values = RW_CUDA_LANE_VALUES (rw_row_value_bits (table->format));
  guint32 lanes = RW_CUDA_MIN_LANES;
  while (lanes < RW_CUDA_WARP && lanes * lane_values < table->dim)
    lanes *= 2;
  return lanes;
}

/* Returns: how many parts it wrote. */
static gsize
write_parts (const RwBinding *binding, gsize index, const RwCudaDestination *destinations,
             RwCudaPart *parts)
{
  const RwPlanLookup *lookup = &binding->plan->lookups[index];
  const RwWeight *positions = lookup->position_weights;
  RwCudaPart part = {
    .table = lookup->table->gpu_table,
    .position_weights = positions != NULL ? (const float *) positions->gpu_table.data : NULL,
    .n_positions = positions != NULL ? positions->rows.dim : 0,
    .destinations = destinations,
    .n_destinations = lookup->destinations->len,
    .max_ids = binding->bounds->features[lookup->feature].max_ids, /* -1 becomes the most */
    .lookup = index,
    .slot = lookup->feature,
    .lanes = count_lanes (&lookup->table->gpu_table),
    .mean = lookup->mean,
    .weighted = lookup->weighted,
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
        .slot = plan->n_features + place.output,
        .format = format,
      };
    }
}

gboolean
rw_cuda_plan_upload (RwCudaPlan *self, const RwBinding *binding, GError **error)
{
  const RwPlan *plan = binding->plan;
  *self = (RwCudaPlan){ .n_slots = plan->n_features + plan->n_outputs };
  for (gsize i = 0; i < plan->n_lookups; i++)
    self->n_parts += count_lanes (&plan->lookups[i].table->gpu_table) / RW_CUDA_MIN_LANES;

  gsize size = sizeof (RwCudaReport);
  gsize parts_at = rw_gpu_buffer_place (&size, self->n_parts, sizeof (RwCudaPart));
  gsize next_at = rw_gpu_buffer_place (&size, plan->n_destinations, sizeof (RwCudaDestination));
  gsize slots_at = rw_gpu_buffer_place (&size, self->n_slots, sizeof (RwCudaSlot));
  g_autofree guint8 *image = rw_try_allocate (size, 1, error);
  self->storage = image != NULL ? rw_gpu_buffer_new (binding->gpu, size, error) : NULL;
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
      parts += write_parts (binding, i, (const RwCudaDestination *) (data + next_at), parts);
      next_at += places->len * sizeof (RwCudaDestination);
    }
  return rw_gpu_copy (data, binding->gpu, image, RW_HOST, size, error);
}

gboolean
rw_cuda_report_check (const RwCudaReport *report, const RwBinding *binding, GError **error)
{
  if (report->fault == RW_CUDA_FAULT_NONE)
    return TRUE;

  gsize feature = binding->plan->lookups[report->lookup].feature;
  const char *name = binding->plan->features[feature].name;
  RwPoolPlace place = { report->lookup, report->place };
  switch (report->fault)
    {
    case RW_CUDA_FAULT_BAD_TOTAL:
      return rw_fail (error, RW_ERROR_INVALID,
                      "the offsets, which end at %" PRId64
                      ", do not run from 0 to the number of values",
                      report->value);
    case RW_CUDA_FAULT_BAD_BAG:
      return rw_fail (error, RW_ERROR_INVALID,
                      "key '%s', bag %zu: its length of %" PRId64
                      " is negative, 2^31 or more, or leaves the values",
                      name, place.bag, report->value);
    case RW_CUDA_FAULT_BAD_PICK:
      return rw_fail (error, RW_ERROR_INVALID,
                      "key '%s', sample %zu: the inverse index %" PRId64
                      " is outside the key's stride",
                      name, place.bag, report->value);
    case RW_CUDA_FAULT_TOO_MANY_IDS:
      return rw_binding_check_n_ids (binding, feature, report->value, error);
    default:
      return rw_binding_refuse_fault (
          binding,
          report->fault == RW_CUDA_FAULT_BAD_ID ? RW_POOL_FAULT_BAD_ID : RW_POOL_FAULT_LONG_BAG,
          place, report->value, report->has_picks, error);
    }
}
