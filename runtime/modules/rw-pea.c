/* PooledEmbeddingArch: tables, position weights and groups in one module. */
#include "runtime/base/rw-names.h"
#include "runtime/modules/rw-tables.h"
#include "runtime/wire/rw-fail.h"

#define PROCESSOR "feature_processor"

/* Returns: the tables without their weighting, borrowing all else; free it with g_free(). */
static RwTableConfig *
plain_tables (const RwPeaConfig *config)
{
  RwTableConfig *tables = g_new (RwTableConfig, config->tables.length);
  for (gsize i = 0; i < config->tables.length; i++)
    {
      const RwPeaTableConfig *table = &config->tables.items[i];
      tables[i] = (RwTableConfig){
        .num_embeddings = table->num_embeddings,
        .embedding_dim = table->embedding_dim,
        .name = table->name,
        .data_type = table->data_type,
        .feature_names = table->feature_names,
        .weight_init_max = table->weight_init_max,
        .weight_init_min = table->weight_init_min,
        .need_pos = table->need_pos,
        .pooling = table->pooling,
        .has.weight_init_max = table->has.weight_init_max,
        .has.weight_init_min = table->has.weight_init_min,
      };
    }
  return tables;
}

static gboolean
states_weighting (const RwPeaConfig *config)
{
  for (gsize i = 0; i < config->tables.length; i++)
    if (config->tables.items[i].has.is_weighted)
      return TRUE;
  return FALSE;
}

static GArray *
list_features (const RwModule *module, const RwPeaConfig *config)
{
  g_autofree RwTableConfig *tables = plain_tables (config);
  GArray *features
      = rw_tables_list_features (module, &(RwTableConfigList){ tables, config->tables.length });
  gboolean refuses_weights = !states_weighting (config);
  for (guint i = 0; i < features->len; i++)
    {
      RwTableFeature *feature = &g_array_index (features, RwTableFeature, i);
      feature->lookup.weighted = config->tables.items[feature->table_index].is_weighted;
      feature->lookup.position_weights
          = rw_position_weights_find (module, PROCESSOR, feature->lookup.feature);
      feature->lookup.refuses_weights = refuses_weights && feature->lookup.position_weights == NULL;
    }
  return features;
}

/* Returns: key -> RwLookup, borrowed from @features. */
static GHashTable *
index_by_key (GArray *features)
{
  GHashTable *by_key = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < features->len; i++)
    {
      RwTableFeature *feature = &g_array_index (features, RwTableFeature, i);
      g_hash_table_insert (by_key, feature->key, &feature->lookup);
    }
  return by_key;
}

static gboolean
refuse_unknown_feature (GHashTable *known, const char *name, GError **error)
{
  g_autofree char *hint = rw_names_hint (known, name);
  return rw_fail (error, RW_ERROR_NOT_FOUND, "no table reads the feature '%s'%s", name, hint);
}

static gboolean
check_group (const RwStringList *group, GHashTable *by_key, GHashTable *names, GError **error)
{
  if (group->length == 0)
    return rw_fail (error, RW_ERROR_INVALID, "it has no features");

  for (gsize i = 0; i < group->length; i++)
    {
      const char *key = group->items[i].data;
      if (g_hash_table_contains (by_key, key))
        continue;
      if (g_hash_table_contains (names, key))
        return rw_fail (error, RW_ERROR_INVALID,
                        "several tables read the feature '%s'; name one, as '%s@TABLE'", key, key);
      return refuse_unknown_feature (by_key, key, error);
    }
  return TRUE;
}

/* A feature that is really called `a@t` would have the key of table t's shared feature a. */
static gboolean
check_keys (const GArray *features, GHashTable *by_key, GError **error)
{
  for (guint i = 0; i < features->len; i++)
    {
      const RwTableFeature *feature = &g_array_index (features, RwTableFeature, i);
      const RwLookup *namesake = g_hash_table_lookup (by_key, feature->key);
      if (!g_str_equal (namesake->feature, feature->lookup.feature))
        return rw_fail (error, RW_ERROR_INVALID, "the features '%s' and '%s' would both be '%s'",
                        feature->lookup.feature, namesake->feature, feature->key);
    }
  return TRUE;
}

static gboolean
check_groups (const RwEmbeddingGroupList *groups, GArray *features, GError **error)
{
  if (groups->length == 0)
    return rw_fail (error, RW_ERROR_INVALID, "embedding_groups is empty");

  g_autoptr (GHashTable) by_key = index_by_key (features);
  if (!check_keys (features, by_key, error))
    return FALSE;

  g_autoptr (GHashTable) names = rw_tables_get_feature_names (features);
  g_autoptr (GHashTable) group_names = g_hash_table_new (g_str_hash, g_str_equal);
  for (const RwEmbeddingGroup *group = groups->items; group < groups->items + groups->length;
       group++)
    {
      if (!g_hash_table_add (group_names, (gpointer) group->name.data))
        return rw_fail (error, RW_ERROR_INVALID, "two groups are named '%s'", group->name.data);
      if (!check_group (&group->features, by_key, names, error))
        return rw_fail_in (error, "group '%s': ", group->name.data);
    }
  return TRUE;
}

static gboolean
declare_processor (RwModule *module, const RwPwPeaConfig *processor, const GArray *features,
                   GError **error)
{
  const RwStringI32Map *lengths = &processor->max_feature_lengths;
  g_autoptr (GHashTable) names = rw_tables_get_feature_names (features);
  for (gsize i = 0; i < lengths->length; i++)
    if (!g_hash_table_contains (names, lengths->keys[i].data))
      return refuse_unknown_feature (names, lengths->keys[i].data, error);
  return rw_position_weights_declare (module, PROCESSOR, lengths, error);
}

static gboolean
declare_pea (RwModule *module, GError **error)
{
  const RwPeaConfig *config = rw_module_get_config (module, &rw_pea_config_descriptor);
  g_autofree RwTableConfig *tables = plain_tables (config);
  if (!rw_tables_declare (module, "embedding_modules",
                          &(RwTableConfigList){ tables, config->tables.length }, TRUE, error))
    return FALSE;

  g_autoptr (GArray) features = list_features (module, config);
  if (config->feature_processor != NULL
      && !declare_processor (module, config->feature_processor, features, error))
    return rw_fail_in (error, PROCESSOR ": ");
  return check_groups (&config->embedding_groups, features, error);
}

static gboolean
lower_group (const RwEmbeddingGroup *group, GHashTable *by_key, RwPlanBuilder *builder,
             GError **error)
{
  if (!rw_plan_builder_begin_output (builder, group->name.data, RW_ROW_LAYOUT_FP32, error))
    return FALSE;

  for (gsize i = 0; i < group->features.length; i++)
    {
      const char *key = group->features.items[i].data;
      RwBlock *block
          = rw_plan_builder_add_lookup (builder, g_hash_table_lookup (by_key, key), error);
      if (block == NULL)
        return FALSE;
      rw_plan_builder_append_block (builder, key, block);
    }
  return TRUE;
}

static gboolean
lower_pea (const RwModule *module, RwPlanBuilder *builder, GError **error)
{
  const RwPeaConfig *config = rw_module_get_config (module, &rw_pea_config_descriptor);
  g_autoptr (GArray) features = list_features (module, config);
  g_autoptr (GHashTable) by_key = index_by_key (features);

  for (gsize i = 0; i < config->embedding_groups.length; i++)
    if (!lower_group (&config->embedding_groups.items[i], by_key, builder, error))
      return FALSE;
  return TRUE;
}

const RwModuleClass rw_pea_class = {
  .declare = declare_pea,
  .lower = lower_pea,
};
