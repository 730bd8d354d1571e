#include "runtime/forward/rw-binding.h"

#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

RwBinding *
rw_binding_new (const RwPlan *plan, const RwPlanBounds *bounds, int gpu)
{
  RwBinding *self = g_new (RwBinding, 1);
  *self = (RwBinding){
    .plan = plan,
    .bounds = bounds,
    .gpu = gpu,
    .features = g_new (RwBoundFeature, plan->n_features),
    .outputs = g_new (RwMatrix, plan->n_outputs),
  };
  return self;
}

void
rw_binding_free (RwBinding *self)
{
  g_free (self->features);
  g_free (self->outputs);
  g_free (self);
}

/* Returns: (nullable): the feature called @name. Batches mostly list keys in the plan's order, so
 * the one at @place is tried before hashing. */
static RwBoundFeature *
find_feature (const RwBinding *self, const char *name, gsize place)
{
  const RwPlan *plan = self->plan;
  if (place < plan->n_features && g_str_equal (name, plan->features[place].name))
    return &self->features[place];

  const RwPlanFeature *feature = g_hash_table_lookup (plan->features_by_name, name);
  return feature != NULL ? &self->features[feature - plan->features] : NULL;
}

/* Of a repeated key the last wins, as in TorchRec. */
static void
match_keys (RwBinding *self)
{
  for (gsize i = 0; i < self->plan->n_features; i++)
    self->features[i] = (RwBoundFeature){ RW_NO_KEY, RW_NO_KEY, 0 };

  for (gsize key = 0; key < rw_kjt_get_n_keys (self->batch); key++)
    {
      RwBoundFeature *feature = find_feature (self, rw_kjt_get_key (self->batch, key), key);
      if (feature != NULL)
        *feature = (RwBoundFeature){ key, RW_NO_KEY, rw_kjt_get_stride (self->batch, key) };
    }
  for (gsize key = 0; key < rw_kjt_get_n_inverse_keys (self->batch); key++)
    {
      RwBoundFeature *feature = find_feature (self, rw_kjt_get_inverse_key (self->batch, key), key);
      if (feature != NULL)
        feature->inverse_key = key;
    }
}

static gboolean
refuse_missing_feature (const RwBinding *self, const char *name, GError **error)
{
  RwSuggestion unused_key = { .word = name };
  for (gsize key = 0; key < rw_kjt_get_n_keys (self->batch); key++)
    if (find_feature (self, rw_kjt_get_key (self->batch, key), key) == NULL)
      rw_suggestion_consider (&unused_key, rw_kjt_get_key (self->batch, key));

  if (unused_key.best != NULL)
    return rw_fail (error, RW_ERROR_NOT_FOUND,
                    "the batch lacks the feature '%s'; is its key '%s' misspelt?", name,
                    unused_key.best);
  return rw_fail (error, RW_ERROR_NOT_FOUND, "the batch lacks the feature '%s'", name);
}

static gboolean
is_past (gint64 bound, guint64 count)
{
  return bound >= 0 && count > (guint64) bound;
}

static gboolean
check_feature (const RwBinding *self, gsize index, GError **error)
{
  const RwPlanFeature *feature = &self->plan->features[index];
  const RwBoundFeature *bound = &self->features[index];

  if (bound->key == RW_NO_KEY)
    return refuse_missing_feature (self, feature->name, error);
  if (bound->inverse_key == RW_NO_KEY && rw_kjt_get_inverse_indices (self->batch) != NULL)
    return rw_fail (error, RW_ERROR_NOT_FOUND, "inverse_indices lacks the feature '%s'",
                    feature->name);
  if (feature->weighted && rw_kjt_get_weights (self->batch) == NULL)
    return rw_fail (error, RW_ERROR_NOT_FOUND,
                    "the feature '%s' is weighted, but the batch has no weights", feature->name);
  if (is_past (self->bounds->max_batch, bound->n_bags))
    return rw_fail (error, RW_ERROR_LIMIT,
                    "the feature '%s' has %zu bags, past the max_batch of %" G_GINT64_FORMAT,
                    feature->name, bound->n_bags, self->bounds->max_batch);
  return TRUE;
}

gboolean
rw_binding_set_batch (RwBinding *self, const RwKeyedJaggedTensor *batch, GError **error)
{
  self->batch = batch;
  self->is_expanded_elsewhere = self->plan->gives_blocks && rw_kjt_has_variable_stride (batch);
  if (!rw_kjt_get_batch_size (batch, &self->batch_size, error))
    return FALSE;
  if (is_past (self->bounds->max_batch, self->batch_size))
    return rw_fail (error, RW_ERROR_LIMIT,
                    "the batch has %zu samples, past the max_batch of %" G_GINT64_FORMAT,
                    self->batch_size, self->bounds->max_batch);

  match_keys (self);
  self->most_bags = 0;
  for (gsize i = 0; i < self->plan->n_features; i++)
    {
      if (!check_feature (self, i, error))
        return FALSE;
      self->most_bags = MAX (self->most_bags, self->features[i].n_bags);
    }
  return TRUE;
}

gboolean
rw_binding_check_n_ids (const RwBinding *self, gsize feature, gint64 n_ids, GError **error)
{
  gint64 max_ids = self->bounds->features[feature].max_ids, max_batch = self->bounds->max_batch;
  if (is_past (max_ids, n_ids))
    return rw_fail (
        error, RW_ERROR_LIMIT,
        "the feature '%s' has %" G_GINT64_FORMAT " ids, past the bound of %" G_GINT64_FORMAT
        " (max_batch %" G_GINT64_FORMAT " x max_ids %" G_GINT64_FORMAT ")",
        self->plan->features[feature].name, n_ids, max_ids, max_batch, max_ids / max_batch);
  return TRUE;
}

gboolean
rw_binding_write_offsets (const RwBinding *self, gint64 *offsets, GError **error)
{
  for (gsize i = 0; i < self->plan->n_features; i++)
    {
      const RwBoundFeature *feature = &self->features[i];
      gint64 *own = rw_binding_locate_offsets (self, offsets, i);
      if (!rw_kjt_write_key_offsets (self->batch, feature->key, own, error)
          || !rw_binding_check_n_ids (self, i, own[feature->n_bags] - own[0], error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
set_output (RwBinding *self, gsize index, const DLTensor *tensor, GError **error)
{
  const RwPlanOutput *output = &self->plan->outputs[index];
  RwMatrix *matrix = &self->outputs[index];
  int gpu = rw_tensor_get_gpu (tensor) != RW_HOST ? self->gpu : RW_HOST;
  if (!rw_matrix_from_tensor (gpu, tensor, "its buffer", matrix, error))
    return FALSE;

  if (matrix->n_rows != self->batch_size || matrix->n_columns != output->width
      || matrix->format != output->format)
    return rw_fail (error, RW_ERROR_SHAPE, "its buffer is %s [%zu, %zu], but must be %s [%zu, %zu]",
                    rw_row_format_get_name (matrix->format), matrix->n_rows, matrix->n_columns,
                    rw_row_format_get_name (output->format), self->batch_size, output->width);
  return TRUE;
}

gboolean
rw_binding_set_outputs (RwBinding *self, const DLTensor *outputs, gsize n_outputs, GError **error)
{
  if (n_outputs != self->plan->n_outputs)
    return rw_fail (error, RW_ERROR_SHAPE, "the model has %zu outputs, but there are %zu buffers",
                    self->plan->n_outputs, n_outputs);

  for (gsize i = 0; i < n_outputs; i++)
    if (!set_output (self, i, &outputs[i], error))
      return rw_fail_in (error, "output '%s': ", self->plan->outputs[i].name);
  return TRUE;
}

gboolean
rw_binding_refuse_fault (const RwBinding *self, RwPoolFault fault, RwPoolPlace place, gint64 value,
                         gboolean has_inverse_indices, GError **error)
{
  const RwPlanLookup *lookup = &self->plan->lookups[place.lookup];
  if (fault == RW_POOL_FAULT_BAD_ID)
    rw_set_error (error, RW_ERROR_BAD_ID,
                  "id %" G_GINT64_FORMAT " is outside '%s', which has %" G_GUINT64_FORMAT " rows",
                  value, lookup->table->name, lookup->table->rows.n_rows);
  else
    rw_set_error (error, RW_ERROR_BAD_ID,
                  "its %" G_GINT64_FORMAT " ids are more than the %zu position weights of '%s'",
                  value, lookup->position_weights->rows.dim, lookup->position_weights->name);

  /* Under inverse indices, one bag stands for any number of samples. */
  return rw_fail_in (error, "feature '%s', %s %zu: ", self->plan->features[lookup->feature].name,
                     has_inverse_indices || self->is_expanded_elsewhere ? "bag" : "sample",
                     place.bag);
}
