/* A model as plain data, for people and other programs. */
#include "runtime/base/rw-memory.h"
#include "runtime/cuda/rw-gpu-choice.h"
#include "runtime/cuda/rw-gpu-placement.h"
#include "runtime/model/rw-model-private.h"
#include "runtime/plan/rw-bounds.h"
#include "runtime/tables/rw-id-map.h"

gboolean
rw_model_list_blobs (const RwModel *self, RwArena *arena, RwBlobList *blobs, GError **error)
{
  if (!RW_LIST_ALLOCATE (blobs, self->tables.weights->len, arena, error))
    return FALSE;

  for (gsize i = 0; i < blobs->length; i++)
    {
      const RwWeight *weight = self->tables.weights->pdata[i];
      blobs->items[i] = (RwBlob){
        .name = rw_string (weight->name),
        .kind = weight->kind,
        .rows = (gint64) weight->rows.n_rows,
        .dim = (gint32) weight->rows.dim,
        .layout = rw_weight_get_layout (weight),
        .row_stride = (gint64) weight->rows.stride,
        .bytes = (gint64) rw_weight_get_n_bytes (weight),
      };
    }
  return TRUE;
}

static gboolean
describe_modules (const RwModelConfig *config, RwArena *arena, RwModuleDescriptionList *modules,
                  GError **error)
{
  if (!RW_LIST_ALLOCATE (modules, rw_model_config_get_n_modules (config), arena, error))
    return FALSE;

  for (gsize i = 0; i < modules->length; i++)
    modules->items[i] = (RwModuleDescription){
      .path = rw_string (rw_model_config_get_path (config, i)),
      .type_name = rw_string (rw_module_get_type_name (rw_model_config_get_module (config, i))),
    };
  return TRUE;
}

static gboolean
describe_output (const RwPlan *plan, const RwPlanOutput *output, RwArena *arena,
                 RwOutputDescription *description, GError **error)
{
  const RwPlanInput *sequence = rw_plan_find_sequence (plan, output);
  description->has.jagged_feature = sequence != NULL;
  if (sequence != NULL)
    description->jagged_feature = rw_string (plan->features[sequence->feature].name);
  description->name = rw_string (output->name);
  description->dtype = rw_string (rw_row_format_get_dtype_name (output->format));
  if (!RW_LIST_ALLOCATE (&description->keys, output->keys->len, arena, error)
      || !RW_LIST_ALLOCATE (&description->length_per_key, output->keys->len, arena, error))
    return FALSE;

  for (guint i = 0; i < output->keys->len; i++)
    {
      description->keys.items[i] = rw_string (output->keys->pdata[i]);
      description->length_per_key.items[i]
          = (gint64) g_array_index (output->length_per_key, gsize, i);
    }
  return TRUE;
}

static void
lower_limit (gint64 *limit, bool *has_limit, guint64 value)
{
  *limit = *has_limit ? MIN (*limit, (gint64) value) : (gint64) value;
  *has_limit = true;
}

static void
describe_features (const RwPlan *plan, RwFeatureDescription *features)
{
  for (gsize i = 0; i < plan->n_features; i++)
    features[i] = (RwFeatureDescription){
      .name = rw_string (plan->features[i].name),
      .is_weighted = plan->features[i].weighted,
    };

  for (gsize i = 0; i < plan->n_lookups; i++)
    {
      const RwPlanLookup *lookup = &plan->lookups[i];
      RwFeatureDescription *feature = &features[lookup->feature];
      const RwIdMap *map = plan->inputs[lookup->input].id_map;
      feature->has.id_map |= map != NULL;
      if (map != NULL)
        feature->id_map = rw_string (map->raw_ids->name);
      else
        lower_limit (&feature->rows, &feature->has.rows,
                     rw_weight_get_whole (lookup->table)->rows.n_rows);
      if (lookup->position_weights != NULL)
        lower_limit (&feature->max_length, &feature->has.max_length,
                     lookup->position_weights->rows.dim);
    }
}

static gboolean
describe_plan (const RwPlan *plan, RwArena *arena, RwModelDescription *description, GError **error)
{
  if (!RW_LIST_ALLOCATE (&description->features, plan->n_features, arena, error)
      || !RW_LIST_ALLOCATE (&description->outputs, plan->n_outputs, arena, error))
    return FALSE;

  describe_features (plan, description->features.items);
  for (gsize i = 0; i < plan->n_outputs; i++)
    if (!describe_output (plan, &plan->outputs[i], arena, &description->outputs.items[i], error))
      return FALSE;
  return TRUE;
}

static gboolean
describe_sample (const RwBatch *batch, RwArena *arena, RwModelDescription *description,
                 GError **error)
{
  description->sample = rw_arena_alloc (arena, 1, sizeof *description->sample, error);
  if (description->sample == NULL)
    return FALSE;
  description->sample->bags = (gint64) batch->lengths.length;
  description->sample->ids = (gint64) batch->values.length;
  return TRUE;
}

static gboolean
describe_delta (const RwDelta *delta, RwArena *arena, RwModelDescription *description,
                GError **error)
{
  description->delta = rw_arena_alloc (arena, 1, sizeof *description->delta, error);
  if (description->delta == NULL
      || !RW_LIST_ALLOCATE (&description->delta->rows, delta->blobs.length / 2, arena, error))
    return FALSE;

  description->has.revision_number = false;
  description->delta->follows = delta->follows;
  for (gsize i = 0; i < description->delta->rows.length; i++)
    description->delta->rows.items[i] = delta->blobs.items[2 * i + 1];
  return TRUE;
}

static gboolean
describe_storage (const RwModel *self, RwArena *arena, RwModelDescription *description,
                  GError **error)
{
  const RwManifest *manifest = self->manifest;
  if (manifest == NULL)
    return rw_model_list_blobs (self, arena, &description->blobs, error);

  description->model_id = manifest->model_id;
  description->file_bytes = manifest->file_bytes;
  description->has.model_id = description->has.file_bytes = true;
  description->part = manifest->part;
  description->has.part = manifest->has.part;
  description->shard = manifest->shard;
  description->blobs = manifest->blobs;
  description->metadata = manifest->metadata;
  if (manifest->recorded_device->capability != NULL)
    description->gpu = manifest->recorded_device;
  if (manifest->delta != NULL)
    return describe_delta (manifest->delta, arena, description, error);
  return manifest->sample == NULL
         || describe_sample (manifest->sample->input, arena, description, error);
}

static gboolean
describe_shapes (const RwPlan *plan, RwArena *arena, RwModelDescription *description,
                 GError **error)
{
  g_autofree RwPlanBounds *bounds = rw_plan_bounds_new (plan, description->bounds, error);
  if (bounds == NULL)
    return FALSE;

  description->has.context_bytes = bounds->max_batch >= 0;
  if (description->has.context_bytes
      && !rw_plan_measure_workspace (plan, bounds, &description->context_bytes, error))
    return FALSE;
  return rw_plan_infer_shapes (plan, bounds, &description->blobs, arena, &description->bound_shapes,
                               error);
}

static gboolean
describe_placement (const RwModel *self, RwArena *arena, RwModelDescription *description,
                    GError **error)
{
  return self->device.type != RW_DEVICE_TYPE_CUDA
         || (description->placement = rw_gpu_placement_new (self->tables.weights, arena, error))
                != NULL;
}

RwModelDescription *
rw_model_describe (const RwModel *self, const RwBounds *bounds, RwArena *arena, GError **error)
{
  g_return_val_if_fail (self != NULL && arena != NULL, NULL);

  /* This one borrows from the model and the caller; the copy stands alone. */
  g_autoptr (RwArena) scratch = rw_arena_new ();
  RwRevision revision = rw_model_get_revision (self);
  gboolean has_file = self->manifest != NULL;
  RwModelDescription description = {
    .identity = rw_string (self->identity),
    .revision = rw_string (revision.id),
    .revision_number = revision.number,
    .has = { .identity = true, .revision = has_file, .revision_number = has_file },
    .device = rw_string (self->recorded_device != NULL ? self->recorded_device : "cpu"),
    .bounds = (RwBounds *) (bounds != NULL ? bounds : rw_model_get_bounds (self)),
  };
  if (!describe_modules (self->config, scratch, &description.modules, error)
      || !describe_plan (self->plan, scratch, &description, error)
      || !describe_storage (self, scratch, &description, error)
      || !describe_placement (self, scratch, &description, error)
      || !describe_shapes (self->plan, scratch, &description, error))
    return NULL;
  return rw_copy (&rw_model_description_descriptor, &description, arena, error);
}

/* Chooses the GPU that opening the model would. */
static gboolean
choose_gpu (const RwModel *self, const RwDevice *wanted, RwDevice *chosen, GError **error)
{
  g_autofree char *warning = NULL;
  if (self->manifest != NULL)
    return rw_device_choose_by_record (wanted, self->manifest->recorded_device, chosen, &warning,
                                       error);
  return rw_device_choose (wanted, self->recorded_device, chosen, &warning, error);
}

RwGpuPlacement *
rw_model_plan_placement (const RwModel *self, const RwDevice *device, guint64 gpu_memory,
                         RwArena *arena, GError **error)
{
  g_return_val_if_fail (self != NULL && arena != NULL, NULL);

  RwDevice gpu = device != NULL ? *device : (RwDevice){ RW_DEVICE_TYPE_CUDA, RW_DEVICE_ANY_ID };
  if (gpu.type != RW_DEVICE_TYPE_CUDA)
    return rw_fail_null (error, RW_ERROR_DEVICE, "tables are placed only for cuda or cuda:N");
  if (self->manifest != NULL
      && (self->manifest->part == RW_MODEL_PART_COMPUTE || self->manifest->delta != NULL))
    return rw_fail_null (error, RW_ERROR_INVALID,
                         "a compute part or a delta has no tables to place on a GPU");

  RwDevice chosen = gpu;
  if (gpu_memory == 0 && !choose_gpu (self, &gpu, &chosen, error))
    return NULL;

  g_autoptr (RwArena) scratch = rw_arena_new ();
  const RwGpuPlacement *placement = rw_gpu_placement_plan (self->tables.weights, self->whole_plan,
                                                           chosen.id, gpu_memory, scratch, error);
  return placement != NULL ? rw_copy (&rw_gpu_placement_descriptor, placement, arena, error) : NULL;
}
