#include "runtime/base/rw-names.h"
#include "runtime/model/rw-model-config-private.h"
#include "runtime/modules/rw-module-private.h"
#include "runtime/wire/rw-fail.h"

static void
free_entry (gpointer data)
{
  RwModelEntry *entry = data;
  rw_module_unref (entry->module);
  g_strfreev (entry->inputs);
  g_free (entry->path);
  g_free (entry);
}

RwModelConfig *
rw_model_config_new (void)
{
  RwModelConfig *self = g_new (RwModelConfig, 1);
  g_atomic_ref_count_init (&self->references);
  self->entries = g_ptr_array_new_with_free_func (free_entry);
  self->entries_by_path = g_hash_table_new (g_str_hash, g_str_equal);
  return self;
}

RwModelConfig *
rw_model_config_ref (RwModelConfig *self)
{
  g_atomic_ref_count_inc (&self->references);
  return self;
}

void
rw_model_config_unref (RwModelConfig *self)
{
  if (!g_atomic_ref_count_dec (&self->references))
    return;
  g_hash_table_unref (self->entries_by_path);
  g_ptr_array_unref (self->entries);
  g_free (self);
}

gboolean
rw_model_config_add_module (RwModelConfig *self, const char *path, RwModule *module, GError **error)
{
  g_return_val_if_fail (self != NULL && path != NULL && module != NULL, FALSE);

  if (!g_utf8_validate (path, -1, NULL))
    return rw_fail (error, RW_ERROR_INVALID, "a module's path is not UTF-8");
  if (g_hash_table_contains (self->entries_by_path, path))
    return rw_fail (error, RW_ERROR_INVALID, "two modules have the path '%s'", path);

  RwModelEntry *entry = g_new (RwModelEntry, 1);
  *entry = (RwModelEntry){ .path = g_strdup (path), .module = rw_module_ref (module) };
  g_ptr_array_add (self->entries, entry);
  g_hash_table_insert (self->entries_by_path, entry->path, entry);
  return TRUE;
}

static RwModelEntry *
find_entry (const RwModelConfig *self, const char *path, GError **error)
{
  RwModelEntry *entry = g_hash_table_lookup (self->entries_by_path, path);
  if (entry != NULL)
    return entry;

  g_autofree char *hint = rw_names_hint (self->entries_by_path, path);
  return rw_fail_null (error, RW_ERROR_NOT_FOUND, "there is no module at '%s'%s", path, hint);
}

/* A path that is unknown is left for find_entry() to refuse. */
static gboolean
is_one_processor (const RwModelConfig *self, const char *const *paths)
{
  if (paths[0] == NULL || paths[1] != NULL)
    return FALSE;
  const RwModelEntry *entry = g_hash_table_lookup (self->entries_by_path, paths[0]);
  return entry == NULL || entry->module->serializer->module_class->process != NULL;
}

gboolean
rw_model_config_set_inputs (RwModelConfig *self, const char *path, const char *const *input_paths,
                            GError **error)
{
  g_return_val_if_fail (self != NULL && path != NULL && input_paths != NULL, FALSE);

  RwModelEntry *entry = find_entry (self, path, error);
  if (entry == NULL)
    return FALSE;
  if (!entry->module->serializer->module_class->reads_outputs
      && !is_one_processor (self, input_paths))
    return rw_fail (error, RW_ERROR_INVALID,
                    "the module '%s' is no regroup, and so has no inputs but one processor", path);

  for (const char *const *input = input_paths; *input != NULL; input++)
    if (find_entry (self, *input, error) == NULL)
      return FALSE;

  g_strfreev (entry->inputs);
  entry->inputs = g_strdupv ((char **) input_paths);
  return TRUE;
}

gsize
rw_model_config_get_n_modules (const RwModelConfig *self)
{
  return self->entries->len;
}

const char *
rw_model_config_get_path (const RwModelConfig *self, gsize index)
{
  g_return_val_if_fail (index < self->entries->len, NULL);
  return ((const RwModelEntry *) self->entries->pdata[index])->path;
}

RwModule *
rw_model_config_get_module (const RwModelConfig *self, gsize index)
{
  g_return_val_if_fail (index < self->entries->len, NULL);
  return ((const RwModelEntry *) self->entries->pdata[index])->module;
}
