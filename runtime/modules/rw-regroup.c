/* TorchRec's KTRegroupAsDict. It lowers to destinations alone, so it costs no second pass. */
#include "modules.rw.h"
#include "runtime/wire/rw-fail.h"

static gboolean
choose_output_type (const RwRegroupConfig *config, RwRowLayout *type, GError **error)
{
  switch (config->has.emb_dtype ? config->emb_dtype : RW_DATA_TYPE_FP32)
    {
    case RW_DATA_TYPE_FP32:
      *type = RW_ROW_LAYOUT_FP32;
      return TRUE;
    case RW_DATA_TYPE_FP16:
      *type = RW_ROW_LAYOUT_FP16;
      return TRUE;
    case RW_DATA_TYPE_BF16:
      *type = RW_ROW_LAYOUT_BF16;
      return TRUE;
    default:
      {
        const char *name = rw_enum_get_name (&rw_data_type_descriptor, config->emb_dtype);
        return rw_fail (error, RW_ERROR_UNSUPPORTED, "emb_dtype is %s, not FP32, FP16 or BF16",
                        name != NULL ? name : "unknown");
      }
    }
}

static gboolean
declare_regroup (RwModule *module, GError **error)
{
  const RwRegroupConfig *config = rw_module_get_config (module, &rw_regroup_config_descriptor);
  if (config->groups.length != config->keys.length)
    return rw_fail (error, RW_ERROR_INVALID, "there are %zu groups, but %zu keys to name them",
                    config->groups.length, config->keys.length);

  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  for (gsize i = 0; i < config->keys.length; i++)
    if (!g_hash_table_add (names, (gpointer) config->keys.items[i].data))
      return rw_fail (error, RW_ERROR_INVALID, "keys: two groups are named '%s'",
                      config->keys.items[i].data);
  return TRUE;
}

static gboolean
append_group (RwPlanBuilder *builder, const RwStringList *keys, GError **error)
{
  for (gsize i = 0; i < keys->length; i++)
    {
      RwBlock *block = rw_plan_builder_find_block (builder, keys->items[i].data, error);
      if (block == NULL)
        return FALSE;
      rw_plan_builder_append_block (builder, keys->items[i].data, block);
    }
  return TRUE;
}

static gboolean
lower_regroup (const RwModule *module, RwPlanBuilder *builder, GError **error)
{
  const RwRegroupConfig *config = rw_module_get_config (module, &rw_regroup_config_descriptor);
  RwRowLayout type;
  if (!choose_output_type (config, &type, error))
    return FALSE;

  for (gsize i = 0; i < config->groups.length; i++)
    {
      const char *name = config->keys.items[i].data;
      if (!rw_plan_builder_begin_output (builder, name, type, error)
          || !append_group (builder, &config->groups.items[i], error))
        return rw_fail_in (error, "group '%s': ", name);
    }
  return TRUE;
}

const RwModuleClass rw_regroup_class = {
  .declare = declare_regroup,
  .lower = lower_regroup,
  .reads_outputs = TRUE,
};
