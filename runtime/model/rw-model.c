#include "runtime/cuda/rw-gpu-choice.h"
#include "runtime/model/rw-model-private.h"
#include "runtime/modules/rw-module-private.h"
#include "runtime/tensor/rw-tensor-private.h"
#include "runtime/wire/rw-fail.h"

static gboolean
copy_modules (RwModel *self, const RwModelConfig *config, GError **error)
{
  if (config->entries->len == 0)
    return rw_fail (error, RW_ERROR_INVALID, "there are no modules");

  for (guint i = 0; i < config->entries->len; i++)
    {
      const RwModelEntry *entry = config->entries->pdata[i];
      g_autoptr (RwModule) copy = rw_module_copy (entry->module, entry->path, error);
      if (copy == NULL || !rw_model_config_add_module (self->config, entry->path, copy, error))
        return FALSE;
      ((RwModelEntry *) self->config->entries->pdata[i])->inputs = g_strdupv (entry->inputs);
    }
  return TRUE;
}

static void
collect_weights (RwModel *self, RwWeightKind kind)
{
  for (gsize i = 0; i < rw_model_config_get_n_modules (self->config); i++)
    {
      const GPtrArray *weights = rw_model_config_get_module (self->config, i)->weights;
      for (guint j = 0; j < weights->len; j++)
        if (((const RwWeight *) weights->pdata[j])->kind == kind)
          rw_table_store_add (&self->tables, weights->pdata[j]);
    }
}

static gboolean
check_weights (const RwModel *self, GError **error)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  guint64 fp32_bytes = 0;
  for (guint i = 0; i < self->tables.weights->len; i++)
    {
      const RwWeight *weight = self->tables.weights->pdata[i];
      if (!g_hash_table_add (names, weight->name))
        return rw_fail (error, RW_ERROR_INVALID, "two weights are named '%s'", weight->name);

      fp32_bytes += weight->rows.n_rows * weight->rows.dim * sizeof (float);
      if (fp32_bytes > RW_MAX_WEIGHT_BYTES)
        return rw_fail (error, RW_ERROR_LIMIT, "the weights are past the limit of 1 PiB");
    }
  return TRUE;
}

/* `meta` says least about where a model ran, so any other device comes before it. */
static const char *
find_recorded_device (const RwModelConfig *config)
{
  const char *found = NULL;
  for (gsize i = 0; i < rw_model_config_get_n_modules (config); i++)
    {
      const char *device = rw_module_get_recorded_device (rw_model_config_get_module (config, i));
      if (device != NULL && (found == NULL || g_str_equal (found, "meta")))
        found = device;
    }
  return found;
}

RwModel *
rw_model_new_on_meta (const RwModelConfig *config, GError **error)
{
  g_autoptr (RwModel) self = g_new (RwModel, 1);
  *self = (RwModel){
    .config = rw_model_config_new (),
    .device = rw_device_meta,
    .recorded_device = g_strdup (find_recorded_device (config)),
  };
  g_atomic_ref_count_init (&self->references);
  rw_table_store_init (&self->tables);
  if (!copy_modules (self, config, error))
    return NULL;

  collect_weights (self, RW_WEIGHT_KIND_PRELOAD);
  collect_weights (self, RW_WEIGHT_KIND_ID_MAP);
  collect_weights (self, RW_WEIGHT_KIND_TABLE);
  if (!check_weights (self, error))
    return NULL;

  self->plan = self->whole_plan = rw_wire_and_lower (self->config, error);
  if (self->plan == NULL)
    return NULL;
  self->identity = rw_plan_identify (self->plan);
  return g_steal_pointer (&self);
}

gboolean
rw_model_check_is_no_shard (const RwModel *self, GError **error)
{
  return self->table_shards == NULL
         || rw_fail (
             error, RW_ERROR_INVALID,
             "it is one shard of a fleet, and lacks the others' rows; use the file that was split");
}

void
rw_model_set_device (RwModel *self, const RwDevice *device)
{
  self->device = *device;
  for (gsize i = 0; i < rw_model_config_get_n_modules (self->config); i++)
    rw_model_config_get_module (self->config, i)->device = *device;
}

RwModel *
rw_model_new (const RwModelConfig *config, const RwDevice *device, GError **error)
{
  g_return_val_if_fail (config != NULL, NULL);

  g_autoptr (RwModel) self = rw_model_new_on_meta (config, error);
  if (self == NULL
      || !rw_device_choose (device, self->recorded_device, &self->device, &self->warning, error))
    return NULL;

  for (gsize i = 0; i < rw_model_config_get_n_modules (config); i++)
    if (!rw_module_place (rw_model_config_get_module (self->config, i), &self->device,
                          rw_model_config_get_module (config, i), error))
      return NULL;
  return g_steal_pointer (&self);
}

RwModel *
rw_model_ref (RwModel *self)
{
  g_atomic_ref_count_inc (&self->references);
  return self;
}

void
rw_model_unref (RwModel *self)
{
  if (!g_atomic_ref_count_dec (&self->references))
    return;

  if (self->remote_tables != NULL)
    self->remote_tables->free (self->remote_tables);
  if (self->plan != self->whole_plan)
    rw_plan_free (self->plan);
  g_clear_pointer (&self->whole_plan, rw_plan_free);
  g_clear_pointer (&self->manifest_arena, rw_arena_free);
  rw_table_store_clear (&self->tables);
  g_clear_pointer (&self->table_shards, g_hash_table_unref);
  rw_model_config_unref (self->config);
  g_free (self->recorded_device);
  g_free (self->identity);
  g_free (self->warning);
  g_free (self);
}

const RwModelConfig *
rw_model_get_config (const RwModel *self)
{
  return self->config;
}

const char *
rw_model_get_id (const RwModel *self)
{
  return self->manifest != NULL ? self->manifest->model_id.data : NULL;
}

const char *
rw_model_get_identity (const RwModel *self)
{
  return self->identity;
}

RwRevision
rw_model_get_revision (const RwModel *self)
{
  return rw_table_store_get_revision (&self->tables);
}

const RwDevice *
rw_model_get_device (const RwModel *self)
{
  return &self->device;
}

const char *
rw_model_get_warning (const RwModel *self)
{
  return self->warning;
}

const RwBounds *
rw_model_get_bounds (const RwModel *self)
{
  return self->manifest != NULL ? self->manifest->bounds : NULL;
}

gsize
rw_model_get_n_outputs (const RwModel *self)
{
  return self->plan->n_outputs;
}

const char *
rw_model_get_output_name (const RwModel *self, gsize index)
{
  g_return_val_if_fail (index < self->plan->n_outputs, NULL);
  return self->plan->outputs[index].name;
}

const RwWeight *
rw_model_find_weight (const RwModel *self, const char *name, GError **error)
{
  for (guint i = 0; i < self->tables.weights->len; i++)
    if (g_str_equal (((const RwWeight *) self->tables.weights->pdata[i])->name, name))
      return self->tables.weights->pdata[i];
  return rw_fail_null (error, RW_ERROR_NOT_FOUND, "the model has no weight '%s'", name);
}

const char *
rw_model_get_jagged_feature (const RwModel *self, gsize index)
{
  g_return_val_if_fail (index < self->plan->n_outputs, NULL);

  const RwPlanInput *sequence = rw_plan_find_sequence (self->plan, &self->plan->outputs[index]);
  return sequence != NULL ? self->plan->features[sequence->feature].name : NULL;
}

RwKeyedTensor *
rw_model_new_output (const RwModel *self, gsize index, gsize batch_size, const RwDevice *device,
                     GError **error)
{
  g_return_val_if_fail (index < self->plan->n_outputs, NULL);
  return rw_plan_output_new_tensor (&self->plan->outputs[index], batch_size, device, error);
}

RwKeyedTensor *
rw_plan_output_new_tensor (const RwPlanOutput *output, gsize n_rows, const RwDevice *device,
                           GError **error)
{
  return rw_keyed_tensor_new_empty ((const char *const *) output->keys->pdata,
                                    (const gsize *) output->length_per_key->data, output->keys->len,
                                    n_rows, rw_row_format_to_dtype (output->format), device, error);
}
