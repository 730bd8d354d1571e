#include "runtime/modules/rw-tables.h"

#include "runtime/base/rw-names.h"
#include "runtime/wire/rw-fail.h"

#include <math.h>

gboolean
rw_tables_choose_layout (RwDataType type, RwRowLayout *layout, GError **error)
{
  static const RwRowLayout layouts[] = {
    [RW_DATA_TYPE_FP32] = RW_ROW_LAYOUT_FP32,
    [RW_DATA_TYPE_FP16] = RW_ROW_LAYOUT_FP16,
    [RW_DATA_TYPE_BF16] = RW_ROW_LAYOUT_BF16,
    [RW_DATA_TYPE_INT8] = RW_ROW_LAYOUT_INT8,
    [RW_DATA_TYPE_INT4] = RW_ROW_LAYOUT_INT4,
    [RW_DATA_TYPE_INT2] = RW_ROW_LAYOUT_INT2,
    /* TorchRec's EBC holds these as fp16. */
    [RW_DATA_TYPE_INT64] = RW_ROW_LAYOUT_FP16,
    [RW_DATA_TYPE_INT32] = RW_ROW_LAYOUT_FP16,
    [RW_DATA_TYPE_UINT8] = RW_ROW_LAYOUT_FP16,
    [RW_DATA_TYPE_NFP8] = RW_ROW_LAYOUT_FP16,
  };
  if ((guint) type >= G_N_ELEMENTS (layouts))
    return rw_fail (error, RW_ERROR_UNSUPPORTED, "the data_type %d is unknown", (int) type);
  *layout = layouts[type];
  return TRUE;
}

static gboolean
check_table (const RwTableConfig *table, gboolean is_pooled, GError **error)
{
  if (table->name.length == 0)
    return rw_fail (error, RW_ERROR_INVALID, "its name is empty");
  if (strchr (table->name.data, '.') != NULL)
    return rw_fail (error, RW_ERROR_INVALID, "its name holds a dot, which TorchRec forbids");
  if (table->num_embeddings < 1)
    return rw_fail (error, RW_ERROR_INVALID,
                    "num_embeddings is %" G_GINT64_FORMAT ", but must be at least 1",
                    table->num_embeddings);
  if (table->embedding_dim < 1)
    return rw_fail (error, RW_ERROR_INVALID, "embedding_dim is %d, but must be at least 1",
                    table->embedding_dim);
  if (is_pooled && table->pooling != RW_POOLING_SUM && table->pooling != RW_POOLING_MEAN)
    return rw_fail (error, RW_ERROR_UNSUPPORTED, "pooling must be SUM or MEAN%s",
                    table->pooling == RW_POOLING_NONE ? ", not NONE" : "");
  return TRUE;
}

static gboolean
declare_table (RwModule *module, const char *prefix, const RwTableConfig *table, gboolean is_pooled,
               GError **error)
{
  if (!check_table (table, is_pooled, error))
    return FALSE;

  g_autofree char *name = g_strconcat (prefix, ".", table->name.data, ".weight", NULL);
  if (rw_module_find_weight (module, name) != NULL)
    return rw_fail (error, RW_ERROR_INVALID, "an earlier table has the same name");

  double bound = sqrt (1.0 / (double) table->num_embeddings);
  RwTableSpec spec = {
    .name = name,
    .n_rows = table->num_embeddings,
    .dim = table->embedding_dim,
    .init_min = table->has.weight_init_min ? table->weight_init_min : -bound,
    .init_max = table->has.weight_init_max ? table->weight_init_max : bound,
  };
  return rw_tables_choose_layout (table->data_type, &spec.layout, error)
         && rw_module_add_table (module, &spec, error);
}

gboolean
rw_tables_declare (RwModule *module, const char *prefix, const RwTableConfigList *tables,
                   gboolean is_pooled, GError **error)
{
  if (tables->length == 0)
    return rw_fail (error, RW_ERROR_INVALID, "tables is empty");

  for (gsize i = 0; i < tables->length; i++)
    if (!declare_table (module, prefix, &tables->items[i], is_pooled, error))
      return rw_fail_in (error, "table '%s' (tables[%zu]): ", tables->items[i].name.data, i);
  return TRUE;
}

static void
clear_feature (gpointer feature)
{
  g_free (((RwTableFeature *) feature)->key);
}

static void
append_features (GArray *features, const RwTableConfig *table, gsize index, const RwWeight *weight)
{
  gboolean is_implied = table->feature_names.length == 0;
  const RwString *names = is_implied ? &table->name : table->feature_names.items;

  for (gsize i = 0; i < (is_implied ? 1 : table->feature_names.length); i++)
    {
      RwTableFeature feature = {
        .table_index = index,
        .lookup
        = { .feature = names[i].data, .table = weight, .mean = table->pooling == RW_POOLING_MEAN },
      };
      g_array_append_val (features, feature);
    }
}

static void
assign_keys (GArray *features, const RwTableConfigList *tables)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) shared = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < features->len; i++)
    {
      gpointer name = (gpointer) g_array_index (features, RwTableFeature, i).lookup.feature;
      if (!g_hash_table_add (seen, name))
        g_hash_table_add (shared, name);
    }

  for (guint i = 0; i < features->len; i++)
    {
      RwTableFeature *feature = &g_array_index (features, RwTableFeature, i);
      const char *name = feature->lookup.feature;
      feature->key
          = g_hash_table_contains (shared, name)
                ? g_strconcat (name, "@", tables->items[feature->table_index].name.data, NULL)
                : g_strdup (name);
    }
}

GArray *
rw_tables_list_features (const RwModule *module, const RwTableConfigList *tables)
{
  GArray *features = g_array_new (FALSE, FALSE, sizeof (RwTableFeature));
  g_array_set_clear_func (features, clear_feature);
  for (gsize i = 0; i < tables->length; i++)
    append_features (features, &tables->items[i], i, rw_module_get_weight (module, i));
  assign_keys (features, tables);
  return features;
}

void
rw_tables_set_weighted (GArray *features, gboolean is_stated, gboolean is_weighted)
{
  for (guint i = 0; i < features->len; i++)
    {
      RwLookup *lookup = &g_array_index (features, RwTableFeature, i).lookup;
      lookup->weighted = is_weighted;
      lookup->refuses_weights = !is_stated;
    }
}

GHashTable *
rw_tables_get_feature_names (const GArray *features)
{
  GHashTable *names = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < features->len; i++)
    g_hash_table_add (names, (gpointer) g_array_index (features, RwTableFeature, i).lookup.feature);
  return names;
}

gboolean
rw_tables_lower (const GArray *features, RwPlanBuilder *builder, GError **error)
{
  if (!rw_plan_builder_begin_output (builder, NULL, RW_ROW_LAYOUT_FP32, error))
    return FALSE;

  for (guint i = 0; i < features->len; i++)
    {
      const RwTableFeature *feature = &g_array_index (features, RwTableFeature, i);
      RwBlock *block = rw_plan_builder_add_lookup (builder, &feature->lookup, error);
      if (block == NULL)
        return FALSE;
      rw_plan_builder_append_block (builder, feature->key, block);
    }
  return TRUE;
}

gboolean
rw_tables_lower_sequences (const GArray *features, RwPlanBuilder *builder, GError **error)
{
  for (guint i = 0; i < features->len; i++)
    {
      const RwTableFeature *feature = &g_array_index (features, RwTableFeature, i);
      RwLookup lookup = feature->lookup;
      lookup.mean = FALSE;
      lookup.is_sequence = TRUE;

      g_autofree char *name = rw_names_join (rw_plan_builder_get_path (builder), feature->key);
      RwBlock *block = rw_plan_builder_add_lookup (builder, &lookup, error);
      if (block == NULL || !rw_plan_builder_begin_output (builder, name, RW_ROW_LAYOUT_FP32, error))
        return FALSE;
      rw_plan_builder_append_block (builder, feature->key, block);
    }
  return TRUE;
}
