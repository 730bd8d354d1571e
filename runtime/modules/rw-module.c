#include "runtime/base/rw-names.h"
#include "runtime/cuda/rw-cuda-backend.h"
#include "runtime/cuda/rw-gpu-choice.h"
#include "runtime/modules/rw-module-private.h"
#include "runtime/tables/rw-row-stream.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-value.h"

static void
free_slot (gpointer data)
{
  RwSlot *slot = data;
  g_clear_pointer (&slot->child, rw_module_unref);
  g_free (slot->name);
  g_free (slot->alias);
  g_free (slot);
}

static RwModule *
new_on_meta (const RwSerializerInterface *serializer, gconstpointer config, GError **error)
{
  g_autoptr (RwModule) self = g_new (RwModule, 1);
  *self = (RwModule){
    .serializer = serializer,
    .arena = rw_arena_new (),
    .device = rw_device_meta,
    .weights = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_weight_free),
    .weights_by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .slots = g_ptr_array_new_with_free_func (free_slot),
    .slots_by_name = g_hash_table_new (g_str_hash, g_str_equal),
  };
  g_atomic_ref_count_init (&self->references);

  self->config = rw_copy (serializer->config_type, config, self->arena, error);
  if (self->config == NULL || !rw_names_check (serializer->config_type, self->config, error)
      || !serializer->module_class->declare (self, error))
    return NULL;
  return g_steal_pointer (&self);
}

RwModule *
rw_module_new (const RwSerializerInterface *serializer, gconstpointer config,
               const RwDevice *device, GError **error)
{
  g_return_val_if_fail (serializer != NULL && config != NULL, NULL);

  g_autoptr (RwModule) self = new_on_meta (serializer, config, error);
  RwDevice chosen;
  if (self == NULL
      || !rw_device_choose (device, rw_module_get_recorded_device (self), &chosen, &self->warning,
                            error)
      || !rw_module_place (self, &chosen, NULL, error))
    return NULL;
  return g_steal_pointer (&self);
}

RwModule *
rw_module_copy (const RwModule *self, const char *path, GError **error)
{
  RwModule *copy = new_on_meta (self->serializer, self->config, error);
  for (guint i = 0; copy != NULL && i < copy->weights->len; i++)
    {
      RwWeight *weight = copy->weights->pdata[i];
      g_autofree char *declared_name = weight->name;
      weight->name = rw_names_join (path, declared_name);
    }
  return copy;
}

gboolean
rw_module_place (RwModule *self, const RwDevice *device, const RwModule *donor, GError **error)
{
  self->device = *device;
  if (device->type == RW_DEVICE_TYPE_META)
    return TRUE;

  for (guint i = 0; i < self->weights->len; i++)
    {
      const RwWeight *donated = donor != NULL ? donor->weights->pdata[i] : NULL;
      if (donated != NULL && donated->change_lock != NULL)
        return rw_fail (error, RW_ERROR_UNSUPPORTED,
                        "weight '%s' is in a model that takes deltas, so no other can share it",
                        donated->name);
      if (donated != NULL && donated->storage != NULL)
        rw_weight_share (self->weights->pdata[i], donated);
      else if (!rw_weight_initialise (self->weights->pdata[i], error))
        return FALSE;
    }
  return rw_weights_place (self->weights, device, error);
}

RwModule *
rw_module_ref (RwModule *self)
{
  g_atomic_ref_count_inc (&self->references);
  return self;
}

void
rw_module_unref (RwModule *self)
{
  if (!g_atomic_ref_count_dec (&self->references))
    return;

  g_hash_table_unref (self->slots_by_name);
  g_ptr_array_unref (self->slots);
  g_hash_table_unref (self->weights_by_name);
  g_ptr_array_unref (self->weights);
  rw_arena_free (self->arena);
  g_free (self->warning);
  g_free (self);
}

const char *
rw_module_get_type_name (const RwModule *self)
{
  return self->serializer->type_name;
}

gconstpointer
rw_module_get_config (const RwModule *self, const RwDescriptor *type)
{
  return type == self->serializer->config_type ? self->config : NULL;
}

const RwDevice *
rw_module_get_device (const RwModule *self)
{
  return &self->device;
}

const char *
rw_module_get_warning (const RwModule *self)
{
  return self->warning;
}

const char *
rw_module_get_recorded_device (const RwModule *self)
{
  const RwDescriptor *type = self->serializer->config_type;
  for (const RwField *field = type->fields; field < type->fields + type->n_fields; field++)
    if (field->type->kind == RW_KIND_STRING && g_str_equal (field->name, "device"))
      {
        const RwString *device = rw_field_get (field, self->config);
        return device != NULL && device->length > 0 ? device->data : NULL;
      }
  return NULL;
}

gsize
rw_module_get_n_weights (const RwModule *self)
{
  return self->weights->len;
}

const RwWeight *
rw_module_get_weight (const RwModule *self, gsize index)
{
  g_return_val_if_fail (index < self->weights->len, NULL);
  return self->weights->pdata[index];
}

const RwWeight *
rw_module_find_weight (const RwModule *self, const char *name)
{
  return g_hash_table_lookup (self->weights_by_name, name);
}

static gboolean
add_weight (RwModule *self, RwWeightKind kind, const RwTableSpec *spec, GError **error)
{
  g_return_val_if_fail (spec->name != NULL, FALSE);

  if (g_hash_table_contains (self->weights_by_name, spec->name))
    return rw_fail (error, RW_ERROR_INVALID, "two weights are named '%s'", spec->name);

  RwWeight *weight = rw_weight_new (spec->name, kind, spec->n_rows, spec->dim, spec->layout, error);
  if (weight == NULL)
    return FALSE;
  weight->init_min = spec->init_min;
  weight->init_max = spec->init_max;
  g_ptr_array_add (self->weights, weight);
  g_hash_table_insert (self->weights_by_name, g_strdup (spec->name), weight);
  return TRUE;
}

gboolean
rw_module_add_table (RwModule *self, const RwTableSpec *spec, GError **error)
{
  return add_weight (self, RW_WEIGHT_KIND_TABLE, spec, error);
}

gboolean
rw_module_add_vector (RwModule *self, const char *name, gint64 length, double init_value,
                      GError **error)
{
  RwTableSpec row = {
    .name = name,
    .n_rows = 1,
    .dim = length,
    .layout = RW_ROW_LAYOUT_FP32,
    .init_min = init_value,
    .init_max = init_value,
  };
  return add_weight (self, RW_WEIGHT_KIND_PRELOAD, &row, error);
}

RwWeight *
rw_module_add_ids (RwModule *self, const char *name, gint64 length, GError **error)
{
  RwTableSpec column = { .name = name, .n_rows = length, .dim = 1 };
  if (!add_weight (self, RW_WEIGHT_KIND_ID_MAP, &column, error))
    return NULL;
  return self->weights->pdata[self->weights->len - 1];
}

gboolean
rw_module_add_slot (RwModule *self, const char *name, const RwDescriptor *config_type,
                    GError **error)
{
  g_return_val_if_fail (name != NULL && *name != '\0', FALSE);

  if (g_hash_table_contains (self->slots_by_name, name))
    return rw_fail (error, RW_ERROR_INVALID, "two children are named '%s'", name);

  RwSlot *slot = g_new (RwSlot, 1);
  *slot = (RwSlot){ .name = g_strdup (name), .config_type = config_type };
  g_ptr_array_add (self->slots, slot);
  g_hash_table_insert (self->slots_by_name, slot->name, slot);
  return TRUE;
}

void
rw_module_set_slot_alias (RwModule *self, const char *name, const char *alias)
{
  RwSlot *slot = g_hash_table_lookup (self->slots_by_name, name);
  slot->alias = g_strdup (alias);
}

const RwModule *
rw_module_get_child (const RwModule *self, const char *name)
{
  const RwSlot *slot = g_hash_table_lookup (self->slots_by_name, name);
  return slot != NULL ? slot->child : NULL;
}
