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
  rw_tables_set_weighted (features, config->has.is_weighted, config->is_weighted);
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
