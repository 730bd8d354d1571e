/* TorchRec's EmbeddingCollection: a row for each id, and an output for each feature. */
#include "runtime/modules/rw-tables.h"
#include "runtime/wire/rw-fail.h"

static gboolean
declare_ec (RwModule *module, GError **error)
{
  const RwEcConfig *config = rw_module_get_config (module, &rw_ec_config_descriptor);
  for (gsize i = 0; i < config->tables.length; i++)
    if (config->tables.items[i].embedding_dim != config->tables.items[0].embedding_dim)
      return rw_fail (error, RW_ERROR_INVALID, "the tables '%s' and '%s' differ in embedding_dim",
                      config->tables.items[0].name.data, config->tables.items[i].name.data);
  return rw_tables_declare (module, "embeddings", &config->tables, FALSE, error);
}

static gboolean
lower_ec (const RwModule *module, RwPlanBuilder *builder, GError **error)
{
  const RwEcConfig *config = rw_module_get_config (module, &rw_ec_config_descriptor);
  g_autoptr (GArray) features = rw_tables_list_features (module, &config->tables);
  return rw_tables_lower_sequences (features, builder, error);
}

const RwModuleClass rw_ec_class = { .declare = declare_ec, .lower = lower_ec };
