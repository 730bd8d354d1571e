/* TorchRec's FeatureProcessedEmbeddingBagCollection: an EBC whose weights come from positions. */
#include "runtime/base/rw-names.h"
#include "runtime/modules/rw-module-private.h"
#include "runtime/modules/rw-tables.h"
#include "runtime/wire/rw-fail.h"

#define EBC_SLOT "_embedding_bag_collection"
#define PROCESSORS_SLOT "_feature_processors"

static gboolean
declare_collection (RwModule *module, const RwFpEbcConfig *config, GError **error)
{
  if (config->features.length > 0)
    return rw_fail (error, RW_ERROR_INVALID, "features must be empty if is_fp_collection is true");
  if (!rw_module_add_slot (module, PROCESSORS_SLOT, &rw_pwc_config_descriptor, error))
    return FALSE;
  rw_module_set_slot_alias (module, PROCESSORS_SLOT, "feature_processor");
  return TRUE;
}

static gboolean
declare_fp_ebc (RwModule *module, GError **error)
{
  const RwFpEbcConfig *config = rw_module_get_config (module, &rw_fp_ebc_config_descriptor);
  if (!rw_module_add_slot (module, EBC_SLOT, &rw_ebc_config_descriptor, error))
    return FALSE;
  rw_module_set_slot_alias (module, EBC_SLOT, "");

  if (config->is_fp_collection)
    return declare_collection (module, config, error);

  for (gsize i = 0; i < config->features.length; i++)
    {
      g_autofree char *slot = rw_names_join (PROCESSORS_SLOT, config->features.items[i].data);
      if (!rw_module_add_slot (module, slot, &rw_pw_config_descriptor, error))
        return rw_fail_in (error, "features: ");
    }
  return TRUE;
}

/* A feature that the collection does not list is pooled unweighted, as in TorchRec. */
static void
apply_collection (const RwModule *collection, GArray *features)
{
  for (guint i = 0; i < features->len; i++)
    {
      RwLookup *lookup = &g_array_index (features, RwTableFeature, i).lookup;
      lookup->position_weights = rw_position_weights_find (collection, "", lookup->feature);
    }
}

static gboolean
apply_processors (const RwModule *module, const RwStringList *listed, GArray *features,
                  GError **error)
{
  g_autoptr (GHashTable) names = rw_tables_get_feature_names (features);
  for (gsize i = 0; i < listed->length; i++)
    if (!g_hash_table_contains (names, listed->items[i].data))
      return rw_fail (error, RW_ERROR_NOT_FOUND, "features lists '%s', which no table reads",
                      listed->items[i].data);

  for (guint i = 0; i < features->len; i++)
    {
      RwLookup *lookup = &g_array_index (features, RwTableFeature, i).lookup;
      g_autofree char *slot = rw_names_join (PROCESSORS_SLOT, lookup->feature);
      const RwModule *processor = rw_module_get_child (module, slot);
      if (processor == NULL)
        return rw_fail (error, RW_ERROR_NOT_FOUND, "features lacks '%s', which a table reads",
                        lookup->feature);
      lookup->position_weights = rw_module_get_weight (processor, 0);
    }
  return TRUE;
}

static gboolean
lower_fp_ebc (const RwModule *module, RwPlanBuilder *builder, GError **error)
{
  const RwFpEbcConfig *config = rw_module_get_config (module, &rw_fp_ebc_config_descriptor);
  const RwModule *ebc = rw_module_get_child (module, EBC_SLOT);
  const RwEbcConfig *ebc_config = rw_module_get_config (ebc, &rw_ebc_config_descriptor);
  if (!ebc_config->is_weighted)
    return rw_fail (error, RW_ERROR_INVALID, "its child '" EBC_SLOT "' must have is_weighted true");

  g_autoptr (GArray) features = rw_tables_list_features (ebc, &ebc_config->tables);
  if (config->is_fp_collection)
    apply_collection (rw_module_get_child (module, PROCESSORS_SLOT), features);
  else if (!apply_processors (module, &config->features, features, error))
    return FALSE;
  return rw_tables_lower (features, builder, error);
}

const RwModuleClass rw_fp_ebc_class = {
  .declare = declare_fp_ebc,
  .lower = lower_fp_ebc,
};
