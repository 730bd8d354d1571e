/* TorchRec's EmbeddingBagCollection. */
#include "runtime/modules/rw-tables.h"

static gboolean
declare_ebc (RwModule *module, GError **error)
{
  const RwEbcConfig *config = rw_module_get_config (module, &rw_ebc_config_descriptor);
  return rw_tables_declare (module, "embedding_bags", &config->tables, TRUE, error);
}

GArray *
rw_ebc_list_features (const RwModule *module)
{
  const RwEbcConfig *config = rw_module_get_config (module, &rw_ebc_config_descriptor);
  GArray *features = rw_tables_list_features (module, &config->tables);
  for (guint i = 0; i < features->len; i++)
    {
      RwLookup *lookup = &g_array_index (features, RwTableFeature, i).lookup;
      lookup->weighted = config->is_weighted;
      lookup->refuses_weights = !config->has.is_weighted;
    }
  return features;
}

static gboolean
lower_ebc (const RwModule *module, RwPlanBuilder *builder, GError **error)
{
  g_autoptr (GArray) features = rw_ebc_list_features (module);
  return rw_tables_lower (features, builder, error);
}

const RwModuleClass rw_ebc_class = {
  .declare = declare_ebc,
  .lower = lower_ebc,
};
