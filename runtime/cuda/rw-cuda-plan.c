#include "runtime/cuda/rw-cuda-plan.h"

#include "runtime/base/rw-memory.h"
#include "runtime/tables/rw-id-map.h"
#include "runtime/wire/rw-fail.h"

#include <inttypes.h>

/* The plan's storage, as it is written on the host. It is gone through twice: first with no memory,
 * which only measures it. */
typedef struct
{
  const RwBackendSetup *setup;
  guint32 *layers; /* of each input */
  guint8 *data;    /* nullable */
  guintptr on_gpu;
  gsize size;
} Image;

/* Returns: where a copy of @items will be on the GPU. With none, it leaves zeros there. */
static gpointer
append (Image *image, gconstpointer items, gsize count, gsize item_size)
{
  gsize at = rw_round_up (image->size, sizeof (guint64));
  image->size = at + count * item_size;
  if (image->data != NULL && items != NULL)
    memcpy (image->data + at, items, count * item_size);
  return (gpointer) (image->on_gpu + at);
}

static gconstpointer
find_on_gpu (const Image *image, const RwWeight *weight)
{
  return weight != NULL ? rw_table_store_get (image->setup->tables, weight)->gpu_table.data : NULL;
}

static void
write_remaps (RwCudaPlan *self, Image *image)
{
  const RwPlan *plan = image->setup->plan;
  g_autofree guint32 *n_layers = g_new0 (guint32, plan->n_features);
  g_autofree RwCudaRemap *remaps = g_new0 (RwCudaRemap, plan->n_inputs);
  g_autoptr (GHashTable) segments = g_hash_table_new (NULL, NULL);
  for (gsize i = 0; i < plan->n_inputs; i++)
    {
      const RwPlanInput *input = &plan->inputs[i];
      const RwIdMap *map = input->id_map;
      if (map == NULL && !input->has_padding)
        continue;

      RwCudaRemap *remap = &remaps[self->n_remaps++];
      remap->slot = i;
      remap->layer = image->layers[i] = ++n_layers[input->feature];
      remap->has_padding = input->has_padding;
      remap->padding_id = input->padding_id;
      self->n_layers = MAX (self->n_layers, remap->layer);
      self->has_padding |= input->has_padding;
      if (map == NULL)
        continue;

      if (!g_hash_table_contains (segments, map))
        g_hash_table_insert (segments, (gpointer) map,
                             append (image, map->segments, map->n_segments + 1, sizeof (gint64)));
      remap->map
          = rw_id_map_view (map, find_on_gpu (image, map->raw_ids), find_on_gpu (image, map->rows),
                            g_hash_table_lookup (segments, map));
    }
  self->remaps = append (image, remaps, self->n_remaps, sizeof *remaps);
}

static void
write_destinations (Image *image, const GArray *places, RwCudaPart *part)
{
  const RwPlan *plan = image->setup->plan;
  g_autofree RwCudaDestination *destinations = g_new (RwCudaDestination, places->len);
  for (guint i = 0; i < places->len; i++)
    {
      RwPlanDestination place = g_array_index (places, RwPlanDestination, i);
      RwRowFormat format = plan->outputs[place.output].format;
      destinations[i] = (RwCudaDestination){
        .offset = rw_row_code_bytes (format, place.column),
        .slot = plan->n_inputs + place.output,
        .format = format,
      };
      if (i == 0)
        part->first_destination = destinations[i];
    }

  part->destinations = append (image, destinations, places->len, sizeof *destinations);
  part->n_destinations = places->len;
  part->is_plain = places->len == 1 && part->first_destination.format == RW_ROW_FP32
                   && part->table.dim % RW_CUDA_QUAD == 0;
}

/* All that the parts of a lookup have in common. */
static RwCudaPart
describe_lookup (Image *image, gsize index)
{
  const RwBackendSetup *setup = image->setup;
  const RwPlanLookup *lookup = &setup->plan->lookups[index];
  const RwWeight *table = rw_table_store_get (setup->tables, lookup->table);
  const RwWeight *positions = lookup->position_weights;
  gsize bits = rw_row_value_bits (table->rows.format);
  RwCudaPart part = {
    .table = table->gpu_table,
    .position_weights = find_on_gpu (image, positions),
    .n_positions = positions != NULL ? positions->rows.dim : 0,
    .max_ids = setup->bounds->features[lookup->feature].max_ids, /* -1 becomes the most */
    .lookup = index,
    .slot = lookup->input,
    .n_pieces = rw_divide_up (table->rows.dim, RW_CUDA_LANE_VALUES (bits)),
    .layer = image->layers[lookup->input],
    .mode = lookup->max                             ? RW_CUDA_MAX
            : lookup->weighted || positions != NULL ? RW_CUDA_WEIGHTED_SUM
                                                    : RW_CUDA_SUM,
    .mean = lookup->mean,
    .is_partial = lookup->is_partial,
    .is_sequence = setup->plan->inputs[lookup->input].is_sequence,
    .has_padding = setup->plan->inputs[lookup->input].has_padding,
    .is_pinned = table->is_pinned,
  };
  write_destinations (image, lookup->destinations, &part);
  return part;
}

/* A part's groups are the least power of two that covers it. */
static RwCudaParts
list_parts (Image *image, gboolean of_sequences, GArray *parts)
{
  const RwPlan *plan = image->setup->plan;
  RwCudaParts listed = { 0, RW_CUDA_WARP };
  for (gsize i = 0; i < plan->n_lookups; i++)
    {
      if (!plan->inputs[plan->lookups[i].input].is_sequence != !of_sequences)
        continue;
      for (RwCudaPart part = describe_lookup (image, i); part.first_piece < part.n_pieces;
           part.first_piece += RW_CUDA_WARP)
        {
          guint32 n_pieces
              = CLAMP (part.n_pieces - part.first_piece, RW_CUDA_MIN_LANES, RW_CUDA_WARP);
          part.lanes_log2 = g_bit_storage (n_pieces - 1);
          g_array_append_val (parts, part);
          listed.n_parts++;
          listed.fewest_groups
              = MIN (listed.fewest_groups, (guint32) RW_CUDA_WARP >> part.lanes_log2);
        }
    }
  return listed;
}

static RwCudaPlan
write_plan (Image *image)
{
  const RwPlan *plan = image->setup->plan;
  RwCudaPlan self = { .n_slots = plan->n_inputs + plan->n_outputs };
  image->size = 0;
  self.report = append (image, NULL, 1, sizeof (RwCudaReport));
  if (self.n_slots > RW_CUDA_MAX_SLOTS)
    self.stored_slots = append (image, NULL, self.n_slots, sizeof (RwCudaSlot));
  write_remaps (&self, image);

  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (RwCudaPart));
  self.pooled = list_parts (image, FALSE, parts);
  self.sequences = list_parts (image, TRUE, parts);
  self.parts = append (image, parts->data, parts->len, sizeof (RwCudaPart));
  return self;
}

static gboolean
check_tables (const RwPlan *plan, GError **error)
{
  for (const RwPlanLookup *at = plan->lookups; at < plan->lookups + plan->n_lookups; at++)
    if (at->table->rows.n_rows > RW_CUDA_MAX_ROWS)
      return rw_fail (error, RW_ERROR_LIMIT,
                      "'%s' has %" PRIu64 " rows, past a GPU's limit of %u; shard it by rows",
                      at->table->name, at->table->rows.n_rows, RW_CUDA_MAX_ROWS);
  return TRUE;
}

gboolean
rw_cuda_plan_upload (RwCudaPlan *self, const RwBackendSetup *setup, GError **error)
{
  *self = (RwCudaPlan){ 0 };
  if (!check_tables (setup->plan, error))
    return FALSE;

  g_autofree guint32 *layers = g_new0 (guint32, setup->plan->n_inputs);
  Image image = { setup, .layers = layers };
  write_plan (&image);
  g_autofree guint8 *data = rw_try_allocate (image.size, 1, error);
  RwGpuBuffer *storage = data != NULL ? rw_gpu_buffer_new (setup->gpu, image.size, error) : NULL;
  if (storage == NULL)
    return FALSE;

  image.data = memset (data, 0, image.size);
  image.on_gpu = (guintptr) storage->data;
  *self = write_plan (&image);
  self->storage = storage;
  return rw_gpu_copy (storage->data, setup->gpu, data, RW_HOST, image.size, error);
}
