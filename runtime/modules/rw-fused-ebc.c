/* TorchRec's FusedEmbeddingBagCollection: an EBC that FBGEMM's training kernels pool. */
#include "runtime/modules/rw-tables.h"
#include "runtime/wire/rw-fail.h"

static guint
get_kernel (const RwTableConfig *table)
{
  return 2 * (guint) table->data_type + (table->pooling == RW_POOLING_MEAN);
}

/* TorchRec's eager module puts the blocks of each kernel together, but leaves their keys in the
 * config's order. Its sharded one keeps each block with its key. */
static gboolean
check_order (const RwTableConfigList *tables, GError **error)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  for (gsize i = 0; i < tables->length; i++)
    {
      guint kernel = get_kernel (&tables->items[i]);
      if (!g_hash_table_add (seen, GUINT_TO_POINTER (kernel))
          && kernel != get_kernel (&tables->items[i - 1]))
        return rw_fail (error, RW_ERROR_UNSUPPORTED,
                        "the table '%s' is apart from others of its pooling and data_type, so "
                        "TorchRec gives its columns under other keys unless it is sharded",
                        tables->items[i].name.data);
    }
  return TRUE;
}

static gboolean
declare_fused_ebc (RwModule *module, GError **error)
{
  const RwFusedEbcConfig *config = rw_module_get_config (module, &rw_fused_ebc_config_descriptor);
  gsize n_tables = config->tables.length;
  g_autofree RwTableConfig *tables = g_memdup2 (config->tables.items, n_tables * sizeof *tables);
  for (gsize i = 0; i < n_tables; i++)
    tables[i].data_type = RW_DATA_TYPE_FP32;
  return rw_tables_declare (module, "embedding_bags", &(RwTableConfigList){ tables, n_tables },
                            TRUE, error)
         && check_order (&config->tables, error);
}

static gboolean
lower_fused_ebc (const RwModule *module, RwPlanBuilder *builder, GError **error)
{
  const RwFusedEbcConfig *config = rw_module_get_config (module, &rw_fused_ebc_config_descriptor);
  g_autoptr (GArray) features = rw_tables_list_features (module, &config->tables);
  rw_tables_set_weighted (features, config->has.is_weighted, config->is_weighted);
  return rw_tables_lower (features, builder, error);
}

const RwModuleClass rw_fused_ebc_class = { .declare = declare_fused_ebc, .lower = lower_fused_ebc };
