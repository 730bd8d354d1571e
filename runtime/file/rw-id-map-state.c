/* Beside an id map, TorchRec's state_dict records how its slots are laid out. */
#include "modules.rw.h"
#include "runtime/file/rw-state-dict.h"
#include "runtime/model/rw-model-private.h"
#include "runtime/modules/rw-module-private.h"

/* TorchRec pads a map's segments to this length, with -1. */
#define MAX_RECORD 1025

typedef struct
{
  gint64 values[MAX_RECORD];
  gsize length; /* 0 if the state_dict has no such tensor */
} Record;

/* Reads the tensor called @name of the module whose weight is at @key. */
static gboolean
read_record (RwWeightSource *source, const char *key, const char *name, Record *record,
             GError **error)
{
  const char *dot = strrchr (key, '.');
  g_autofree char *path = g_strdup_printf ("%.*s%s", dot ? (int) (dot + 1 - key) : 0, key, name);
  gboolean is_there;
  RwTensorInfo info = { 0 };
  record->length = 0;
  if (!rw_weight_source_probe (source, path, &is_there, error)
      || (is_there && !source->describe (source, path, &info, error)))
    return FALSE;
  if (!is_there)
    return TRUE;

  gboolean is_vector = info.n_dims == 1 || (info.n_dims == 2 && info.dims[1] == 1);
  if (!is_vector || info.dtype.code != kDLInt || info.dtype.bits != 64 || info.dims[0] < 1
      || info.dims[0] > MAX_RECORD)
    return rw_fail (error, RW_ERROR_SHAPE, "%s: '%s' must be 1 to %d values of int64",
                    source->label, path, MAX_RECORD);
  if (!source->read (source, path, 0, info.dims[0] * sizeof (gint64), record->values, error))
    return FALSE;

  while (record->length < (gsize) info.dims[0] && record->values[record->length] >= 0)
    record->length++;
  return TRUE;
}

static char *
format_values (const gint64 *values, gsize length)
{
  GString *text = g_string_new (NULL);
  for (gsize i = 0; i < length; i++)
    g_string_append_printf (text, "%s%" G_GINT64_FORMAT, i > 0 ? ", " : "", values[i]);
  return g_string_free (text, FALSE);
}

static gboolean
check_record (const Record *record, const char *field, const gint64 *values, gsize length,
              GError **error)
{
  g_autofree char *recorded = format_values (record->values, record->length);
  g_autofree char *given = format_values (values, length);
  return record->length == 0 || g_str_equal (recorded, given)
         || rw_fail (error, RW_ERROR_INVALID, "it was saved with the %s %s, but its config has %s",
                     field, recorded, given);
}

static RwModule *
complete_mch (RwModule *module, RwWeightSource *source, const char *key, GError **error)
{
  RwMchConfig config = *(const RwMchConfig *) module->config;
  RwI64List *segments = &config.output_segments;
  Record record;
  if (!read_record (source, key, "_output_segments_tensor", &record, error))
    return NULL;

  if (segments->length == 0 && record.length > 2)
    *segments = (RwI64List){ .items = record.values, .length = record.length };
  else if (!check_record (&record, "output_segments", module->id_map->segments,
                          module->id_map->n_segments + 1, error))
    return NULL;
  return rw_module_new (module->serializer, &config, &rw_device_meta, error);
}

static RwModule *
complete_module (RwModule *module, RwWeightSource *source, char *const *keys, GError **error)
{
  const RwIdMap *map = module->id_map;
  if (map != NULL && map->rows != NULL)
    return complete_mch (module, source, keys[map->raw_ids->place], error);

  Record record;
  if (map != NULL
      && !(read_record (source, keys[map->raw_ids->place], "_hash_zch_bucket", &record, error)
           && check_record (&record, "total_num_buckets", &(gint64){ (gint64) map->n_segments }, 1,
                            error)))
    return NULL;
  return rw_module_ref (module);
}

static gboolean
copy_inputs (RwModelConfig *to, const RwModelConfig *from, GError **error)
{
  for (guint i = 0; i < from->entries->len; i++)
    {
      const RwModelEntry *entry = from->entries->pdata[i];
      if (entry->inputs != NULL
          && !rw_model_config_set_inputs (to, entry->path, (const char **) entry->inputs, error))
        return FALSE;
    }
  return TRUE;
}

RwModelConfig *
rw_model_complete_config (const RwModel *self, RwWeightSource *source, const char *prefix,
                          GError **error)
{
  g_return_val_if_fail (self != NULL && source != NULL, NULL);

  g_auto (GStrv) keys = rw_model_find_weights (self, source, prefix, error);
  if (keys == NULL)
    return NULL;

  g_autoptr (RwModelConfig) config = rw_model_config_new ();
  for (guint i = 0; i < self->config->entries->len; i++)
    {
      const RwModelEntry *entry = self->config->entries->pdata[i];
      g_autoptr (RwModule) module = complete_module (entry->module, source, keys, error);
      if (module == NULL)
        rw_prefix_error (error, "%s: the id map '%s': ", source->label, entry->path);
      if (module == NULL || !rw_model_config_add_module (config, entry->path, module, error))
        return NULL;
    }
  return copy_inputs (config, self->config, error) ? g_steal_pointer (&config) : NULL;
}
