/* All that is written by hand for a module: what weights it has, and what it computes. */
#include "shared.rw.h"

static gboolean
declare (RwModule *module, GError **error)
{
  const AcmeSharedEmbeddingConfig *config
      = rw_module_get_config (module, &acme_shared_embedding_config_descriptor);
  if (config->features.length == 0)
    {
      g_set_error (error, RW_ERROR, RW_ERROR_INVALID, "features is empty");
      return FALSE;
    }

  RwTableSpec table = {
    .name = "weight",
    .n_rows = config->num_embeddings,
    .dim = config->embedding_dim,
    .layout = RW_ROW_LAYOUT_FP32,
    .init_min = 0.5,
    .init_max = 0.5,
  };
  return rw_module_add_table (module, &table, error);
}

static gboolean
lower (const RwModule *module, RwPlanBuilder *builder, GError **error)
{
  const AcmeSharedEmbeddingConfig *config
      = rw_module_get_config (module, &acme_shared_embedding_config_descriptor);

  for (gsize i = 0; i < config->features.length; i++)
    {
      const char *feature = config->features.items[i].data;
      RwLookup lookup = {
        .feature = feature,
        .table = rw_module_find_weight (module, "weight"),
      };
      RwBlock *block = rw_plan_builder_add_lookup (builder, &lookup, error);
      if (block == NULL
          || !rw_plan_builder_begin_output (builder, feature, RW_ROW_LAYOUT_FP32, error))
        return FALSE;
      rw_plan_builder_append_block (builder, feature, block);
    }
  return TRUE;
}

const RwModuleClass acme_shared_embedding_class = {
  .declare = declare,
  .lower = lower,
};
