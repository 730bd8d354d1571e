#include "recwire_modules_types.h"
#include "tests/interop/c-glib-cases.h"

static void
fill_ebc (gpointer value)
{
  RecwireEbcConfig *ebc = value;
  RecwireTableConfig *users = append_new (ebc->tables, RECWIRE_TYPE_TABLE_CONFIG);
  users->num_embeddings = 5000000000;
  users->embedding_dim = 64;
  users->name = g_strdup ("users");
  users->data_type = RECWIRE_DATA_TYPE_FP16;
  APPEND_STRINGS (users->feature_names, "id", "página");
  SET (users, weight_init_max, 0.5);
  SET (users, weight_init_min, -0.25);
  users->need_pos = TRUE;
  users->pooling = RECWIRE_POOLING_MEAN;

  RecwireTableConfig *items = append_new (ebc->tables, RECWIRE_TYPE_TABLE_CONFIG);
  items->num_embeddings = 100;
  items->embedding_dim = 8;
  items->name = g_strdup ("items");
  APPEND_STRINGS (items->feature_names, "item");

  ebc->is_weighted = ebc->__isset_is_weighted = TRUE;
  SET (ebc, device, g_strdup ("cuda:1"));
}

static gboolean
is_users_table (const RecwireTableConfig *table)
{
  return table->num_embeddings == 5000000000 && table->embedding_dim == 64
         && is_text (table->name, "users") && table->data_type == RECWIRE_DATA_TYPE_FP16
         && HOLDS_STRINGS (table->feature_names, "id", "página") && table->weight_init_max == 0.5
         && table->weight_init_min == -0.25 && table->need_pos
         && table->pooling == RECWIRE_POOLING_MEAN;
}

static gboolean
is_items_table (const RecwireTableConfig *table)
{
  return table->num_embeddings == 100 && table->embedding_dim == 8 && is_text (table->name, "items")
         && table->data_type == RECWIRE_DATA_TYPE_FP32
         && HOLDS_STRINGS (table->feature_names, "item") && !table->__isset_weight_init_max
         && !table->__isset_weight_init_min && !table->need_pos
         && table->pooling == RECWIRE_POOLING_SUM;
}

static gboolean
is_ebc (gconstpointer value)
{
  const RecwireEbcConfig *ebc = value;
  return ebc->tables->len == 2 && is_users_table (ebc->tables->pdata[0])
         && is_items_table (ebc->tables->pdata[1]) && ebc->is_weighted
         && is_text (ebc->device, "cuda:1");
}

static void
fill_pea (gpointer value)
{
  RecwirePeaConfig *pea = value;
  RecwirePeaTableConfig *table = append_new (pea->tables, RECWIRE_TYPE_PEA_TABLE_CONFIG);
  table->num_embeddings = 1000;
  table->embedding_dim = 16;
  table->name = g_strdup ("users");
  APPEND_STRINGS (table->feature_names, "a", "b");
  table->is_weighted = table->__isset_is_weighted = TRUE;

  RecwireEmbeddingGroup *both = append_new (pea->embedding_groups, RECWIRE_TYPE_EMBEDDING_GROUP);
  both->name = g_strdup ("both");
  APPEND_STRINGS (both->features, "a", "b");
  RecwireEmbeddingGroup *one = append_new (pea->embedding_groups, RECWIRE_TYPE_EMBEDDING_GROUP);
  one->name = g_strdup ("one");
  APPEND_STRINGS (one->features, "b");

  g_hash_table_insert (pea->feature_processor->max_feature_lengths, g_strdup ("a"),
                       BOX (gint32, 20));
  pea->__isset_feature_processor = TRUE;
}

static gboolean
is_pea_table (const RecwirePeaTableConfig *table)
{
  return table->num_embeddings == 1000 && table->embedding_dim == 16
         && is_text (table->name, "users") && table->data_type == RECWIRE_DATA_TYPE_FP32
         && HOLDS_STRINGS (table->feature_names, "a", "b") && !table->__isset_weight_init_max
         && !table->__isset_weight_init_min && !table->need_pos
         && table->pooling == RECWIRE_POOLING_SUM && table->is_weighted;
}

static gboolean
is_pea (gconstpointer value)
{
  const RecwirePeaConfig *pea = value;
  if (pea->tables->len != 1 || pea->embedding_groups->len != 2)
    return FALSE;

  const RecwireEmbeddingGroup *both = pea->embedding_groups->pdata[0];
  const RecwireEmbeddingGroup *one = pea->embedding_groups->pdata[1];
  const gint32 *length = only_value (pea->feature_processor->max_feature_lengths, "a");
  return is_pea_table (pea->tables->pdata[0]) && is_text (both->name, "both")
         && HOLDS_STRINGS (both->features, "a", "b") && is_text (one->name, "one")
         && HOLDS_STRINGS (one->features, "b") && length != NULL && *length == 20
         && !pea->__isset_device;
}

const CGlibCase c_glib_module_cases[] = {
  { "ebc", recwire_ebc_config_get_type, fill_ebc, is_ebc },
  { "pea", recwire_pea_config_get_type, fill_pea, is_pea },
  { 0 },
};
