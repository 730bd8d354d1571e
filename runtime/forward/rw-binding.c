#include "runtime/forward/rw-binding.h"

#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

#define NOT_FOUND G_MAXSIZE

static gboolean
reserve_offsets (RwBinding *self, gsize n_bags, GError **error)
{
  return rw_scratch_reserve (&self->offsets, n_bags + 1, self->plan->n_features * sizeof (gint64),
                             error)
         || rw_fail_in (error, "the workspace for %zu samples: ", n_bags);
}

gboolean
rw_binding_init (RwBinding *self, const RwBackendSetup *setup, GError **error)
{
  *self = (RwBinding){
    .plan = setup->plan,
    .bounds = setup->bounds,
    .bags.features = g_new (RwFeatureBags, setup->plan->n_features),
    .keys = g_new (gsize, setup->plan->n_features),
  };
  return setup->gpu != RW_HOST || reserve_offsets (self, MAX (self->bounds->max_batch, 0), error);
}

void
rw_binding_clear (RwBinding *self)
{
  g_free (self->bags.features);
  g_free (self->keys);
  g_free (self->offsets.data);
}

/* Batches mostly list keys in the plan's order, so the feature at @place is tried before hashing.
 */
static gsize
find_feature (const RwPlan *plan, const char *name, gsize place)
{
  if (place < plan->n_features && g_str_equal (name, plan->features[place].name))
    return place;

  const RwPlanFeature *feature = g_hash_table_lookup (plan->features_by_name, name);
  return feature != NULL ? (gsize) (feature - plan->features) : NOT_FOUND;
}

/* TorchRec's eager module reads the last of a repeated key, and its sharded one the first. */
static gboolean
claim_place (gsize *found, gsize place, const char *list, const char *name, GError **error)
{
  if (*found != NOT_FOUND)
    return rw_fail (error, RW_ERROR_INVALID, "%s[%zu] repeats the key '%s'", list, place, name);
  *found = place;
  return TRUE;
}

static gboolean
find_keys (RwBinding *self, const RwKeyedJaggedTensor *batch, GError **error)
{
  for (gsize i = 0; i < self->plan->n_features; i++)
    self->keys[i] = self->bags.features[i].inverse_row = NOT_FOUND;

  for (gsize key = 0; key < rw_kjt_get_n_keys (batch); key++)
    {
      const char *name = rw_kjt_get_key (batch, key);
      gsize feature = find_feature (self->plan, name, key);
      if (feature != NOT_FOUND && !claim_place (&self->keys[feature], key, "keys", name, error))
        return FALSE;
    }
  for (gsize row = 0; row < rw_kjt_get_n_inverse_keys (batch); row++)
    {
      const char *name = rw_kjt_get_inverse_key (batch, row);
      gsize feature = find_feature (self->plan, name, row);
      if (feature != NOT_FOUND
          && !claim_place (&self->bags.features[feature].inverse_row, row, "inverse keys", name,
                           error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
refuse_missing_feature (const RwPlan *plan, const RwKeyedJaggedTensor *batch, const char *name,
                        GError **error)
{
  RwSuggestion unused_key = { .word = name };
  for (gsize key = 0; key < rw_kjt_get_n_keys (batch); key++)
    if (find_feature (plan, rw_kjt_get_key (batch, key), key) == NOT_FOUND)
      rw_suggestion_consider (&unused_key, rw_kjt_get_key (batch, key));

  if (unused_key.best != NULL)
    return rw_fail (error, RW_ERROR_NOT_FOUND,
                    "the batch lacks the feature '%s'; is its key '%s' misspelt?", name,
                    unused_key.best);
  return rw_fail (error, RW_ERROR_NOT_FOUND, "the batch lacks the feature '%s'", name);
}

static gboolean
match_feature (RwBinding *self, const RwKeyedJaggedTensor *batch, gsize index, GError **error)
{
  const RwPlanFeature *feature = &self->plan->features[index];
  RwFeatureBags *bags = &self->bags.features[index];
  if (self->keys[index] == NOT_FOUND)
    return refuse_missing_feature (self->plan, batch, feature->name, error);
  bags->is_expanded = feature->is_pooled && self->bags.inverse_indices.data != NULL;
  if (bags->is_expanded && bags->inverse_row == NOT_FOUND)
    return rw_fail (error, RW_ERROR_NOT_FOUND, "inverse_indices lacks the feature '%s'",
                    feature->name);
  if (feature->weighted && self->bags.weights == NULL)
    return rw_fail (error, RW_ERROR_NOT_FOUND,
                    "the feature '%s' is weighted, but the batch has no weights", feature->name);

  bags->n_bags = rw_kjt_get_stride (batch, self->keys[index]);
  bags->first_bag = rw_kjt_get_first_bag (batch, self->keys[index]);
  self->bags.most_bags = MAX (self->bags.most_bags, bags->n_bags);
  if (rw_is_past_bound (self->bounds->max_batch, bags->n_bags))
    return rw_fail (error, RW_ERROR_LIMIT,
                    "the feature '%s' has %zu bags, past the max_batch of %" G_GINT64_FORMAT,
                    feature->name, bags->n_bags, self->bounds->max_batch);
  return TRUE;
}

static void
view_arrays (RwBags *bags, const RwKeyedJaggedTensor *batch)
{
  const DLTensor *weights = rw_kjt_get_weights (batch);
  const DLTensor *inverse_indices = rw_kjt_get_inverse_indices (batch);
  *bags = (RwBags){
    .gpu = rw_kjt_get_gpu (batch),
    .ids = rw_integers_from_tensor (rw_kjt_get_values (batch)),
    .weights = weights != NULL ? rw_tensor_get_data (weights) : NULL,
    .has_variable_stride = rw_kjt_has_variable_stride (batch) || inverse_indices != NULL,
    .features = bags->features,
  };
  bags->boundaries = rw_integers_from_tensor (rw_kjt_get_boundaries (batch, &bags->has_offsets));
  if (inverse_indices != NULL)
    bags->inverse_indices = rw_integers_from_tensor (inverse_indices);
}

/* Blocks need no common batch size. So a client can keep its inverse indices to itself, and send
 * each feature's distinct bags alone. */
static gboolean
has_row_for_each_bag (const RwBinding *self)
{
  return self->plan->gives_blocks && self->bags.inverse_indices.data == NULL;
}

/* Sequences need no common batch size, and nor do keys that nothing reads. */
static gboolean
find_batch_size (RwBinding *self, const RwKeyedJaggedTensor *batch, GError **error)
{
  RwBags *bags = &self->bags;
  if (bags->inverse_indices.data != NULL)
    return rw_kjt_get_batch_size (batch, &bags->batch_size, error);

  gboolean is_first = TRUE;
  for (gsize i = 0; !has_row_for_each_bag (self) && i < self->plan->n_features; i++)
    {
      if (!self->plan->features[i].is_pooled || self->keys[i] == NOT_FOUND)
        continue;
      gsize stride = rw_kjt_get_stride (batch, self->keys[i]);
      if (!is_first && stride != bags->batch_size)
        return rw_kjt_get_batch_size (batch, &stride, error); /* which refuses unequal strides */
      bags->batch_size = stride;
      is_first = FALSE;
    }
  return TRUE;
}

gboolean
rw_binding_match_keys (RwBinding *self, const RwKeyedJaggedTensor *batch, GError **error)
{
  view_arrays (&self->bags, batch);
  if (!find_keys (self, batch, error) || !find_batch_size (self, batch, error))
    return FALSE;
  if (rw_is_past_bound (self->bounds->max_batch, self->bags.batch_size))
    return rw_fail (error, RW_ERROR_LIMIT,
                    "the batch has %zu samples, past the max_batch of %" G_GINT64_FORMAT,
                    self->bags.batch_size, self->bounds->max_batch);

  for (gsize i = 0; i < self->plan->n_features; i++)
    if (!match_feature (self, batch, i, error))
      return FALSE;
  return TRUE;
}

/* Weights of 1, as rw_kjt_join() gives, mean the same whether or not they are applied. Those on a
 * GPU cannot be seen. */
static gboolean
check_weights (const RwBinding *self, gsize index, GError **error)
{
  const RwPlanFeature *feature = &self->plan->features[index];
  const RwFeatureBags *bags = &self->bags.features[index];
  if (!feature->refuses_weights || self->bags.weights == NULL)
    return TRUE;

  gboolean are_ones = self->bags.gpu == RW_HOST;
  for (gsize i = 0; are_ones && i < rw_feature_bags_count_ids (bags); i++)
    are_ones = self->bags.weights[bags->offsets[0] + i] == 1;
  if (!are_ones && feature->is_processed)
    return rw_fail (error, RW_ERROR_INVALID,
                    "the batch has weights for the feature '%s', which TorchRec's "
                    "PositionWeightedProcessor would read as positions; give it none",
                    feature->name);
  return are_ones
         || rw_fail (
             error, RW_ERROR_INVALID,
             "the batch has weights, but the config does not say whether the feature '%s' is "
             "weighted; export it with is_weighted true to apply them, or false to ignore them",
             feature->name);
}

gboolean
rw_binding_find_bags (RwBinding *self, const RwKeyedJaggedTensor *batch, GError **error)
{
  if (self->bags.gpu != RW_HOST)
    {
      for (gsize i = 0; i < self->plan->n_features; i++)
        if (!check_weights (self, i, error))
          return FALSE;
      return TRUE;
    }
  if (!reserve_offsets (self, self->bags.most_bags, error))
    return FALSE;

  gint64 *offsets = self->offsets.data;
  for (gsize i = 0; i < self->plan->n_features; i++)
    {
      RwFeatureBags *bags = &self->bags.features[i];
      bags->offsets = offsets;
      if (!rw_kjt_write_key_offsets (batch, self->keys[i], offsets, error)
          || !rw_plan_bounds_check_n_ids (self->bounds, self->plan, i,
                                          rw_feature_bags_count_ids (bags), error)
          || !check_weights (self, i, error)
          || (bags->is_expanded
              && !rw_kjt_check_inverse_row (batch, bags->inverse_row, self->keys[i], error)))
        return FALSE;
      offsets += bags->n_bags + 1;
    }
  return TRUE;
}

void
rw_binding_unbind (RwBinding *self)
{
  static const gint64 no_ids = 0;
  self->bags = (RwBags){ RW_HOST, { &no_ids, 0, TRUE }, .features = self->bags.features };
  for (gsize i = 0; i < self->plan->n_features; i++)
    self->bags.features[i] = (RwFeatureBags){ .offsets = &no_ids };
}

RwMatrix
rw_binding_measure_output (const RwBinding *self, gsize index)
{
  const RwPlanOutput *output = &self->plan->outputs[index];
  RwMatrix matrix = {
    .n_rows = self->bags.batch_size,
    .n_columns = output->width,
    .stride = rw_row_bytes (output->format, output->width),
    .format = output->format,
  };
  const RwPlanLookup *first = &self->plan->lookups[g_array_index (output->lookups, gsize, 0)];
  if (has_row_for_each_bag (self) || self->plan->inputs[first->input].is_sequence)
    matrix.n_rows = self->bags.inputs[first->input].n_bags;
  return matrix;
}
