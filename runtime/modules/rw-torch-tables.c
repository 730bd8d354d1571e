/* PyTorch's nn.Embedding and nn.EmbeddingBag. Each reads the feature that its path names. */
#include "runtime/modules/rw-tables.h"
#include "runtime/wire/rw-fail.h"

/* The feature of a lone module, which has no path: what PyTorch calls its argument. */
#define LONE_FEATURE "input"

/* PyTorch draws from the standard normal distribution. This uniform one has the same variance. */
#define INITIAL_BOUND 1.7320508075688772

static gboolean
declare_weight (RwModule *module, gint64 n_rows, gint32 dim, RwDataType type, GError **error)
{
  RwTableSpec spec = {
    .name = "weight",
    .n_rows = n_rows,
    .dim = dim,
    .init_min = -INITIAL_BOUND,
    .init_max = INITIAL_BOUND,
  };
  return rw_tables_choose_layout (type, &spec.layout, error)
         && rw_module_add_table (module, &spec, error);
}

/* @lookup lacks its feature and its table. */
static gboolean
lower_lookup (const RwModule *module, RwLookup lookup, RwPlanBuilder *builder, GError **error)
{
  const char *path = rw_plan_builder_get_path (builder);
  lookup.feature = *path != '\0' ? path : LONE_FEATURE;
  lookup.table = rw_module_get_weight (module, 0);

  const char *name = lookup.is_sequence ? lookup.feature : NULL;
  RwBlock *block = rw_plan_builder_add_lookup (builder, &lookup, error);
  if (block == NULL || !rw_plan_builder_begin_output (builder, name, RW_ROW_LAYOUT_FP32, error))
    return FALSE;
  rw_plan_builder_append_block (builder, lookup.feature, block);
  return TRUE;
}

static gboolean
declare_embedding (RwModule *module, GError **error)
{
  const RwEmbeddingConfig *config = rw_module_get_config (module, &rw_embedding_config_descriptor);
  return declare_weight (module, config->num_embeddings, config->embedding_dim, config->data_type,
                         error);
}

static gboolean
lower_embedding (const RwModule *module, RwPlanBuilder *builder, GError **error)
{
  return lower_lookup (module, (RwLookup){ .is_sequence = TRUE }, builder, error);
}

static gboolean
declare_embedding_bag (RwModule *module, GError **error)
{
  const RwEmbeddingBagConfig *config
      = rw_module_get_config (module, &rw_embedding_bag_config_descriptor);
  if (rw_enum_get_name (&rw_bag_mode_descriptor, config->mode) == NULL)
    return rw_fail (error, RW_ERROR_UNSUPPORTED, "the mode %d is unknown", (int) config->mode);
  if (config->is_weighted && config->mode != RW_BAG_MODE_SUM)
    return rw_fail (error, RW_ERROR_INVALID, "only the mode sum takes weights, as in PyTorch");
  if (config->has.padding_idx
      && (config->num_embeddings < 1 || config->padding_idx < -config->num_embeddings
          || config->padding_idx >= config->num_embeddings))
    return rw_fail (error, RW_ERROR_INVALID, "padding_idx is not one of the table's rows");
  return declare_weight (module, config->num_embeddings, config->embedding_dim, config->data_type,
                         error);
}

static gboolean
lower_embedding_bag (const RwModule *module, RwPlanBuilder *builder, GError **error)
{
  const RwEmbeddingBagConfig *config
      = rw_module_get_config (module, &rw_embedding_bag_config_descriptor);
  RwLookup lookup = {
    .mean = config->mode == RW_BAG_MODE_MEAN,
    .max = config->mode == RW_BAG_MODE_MAX,
    .weighted = config->is_weighted,
    .refuses_weights = !config->has.is_weighted && config->mode == RW_BAG_MODE_SUM,
    .has_padding = config->has.padding_idx,
    .padding_id = config->padding_idx + (config->padding_idx < 0 ? config->num_embeddings : 0),
  };
  return lower_lookup (module, lookup, builder, error);
}

const RwModuleClass rw_embedding_class = { .declare = declare_embedding, .lower = lower_embedding };
const RwModuleClass rw_embedding_bag_class
    = { .declare = declare_embedding_bag, .lower = lower_embedding_bag };
