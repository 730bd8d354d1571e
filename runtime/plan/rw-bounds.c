#include "runtime/plan/rw-bounds.h"

#include "runtime/base/rw-names.h"
#include "runtime/wire/rw-fail.h"

#include <inttypes.h>

static gboolean
check_bound (const char *name, gint64 bound, GError **error)
{
  if (bound < 1 || bound > RW_MAX_BOUND)
    return rw_fail (error, RW_ERROR_LIMIT, "%s is %" G_GINT64_FORMAT ", but must be from 1 to %d",
                    name, bound, RW_MAX_BOUND);
  return TRUE;
}

static gboolean
apply_own_limit (RwPlanBounds *self, const RwPlan *plan, RwString feature_name, gint64 limit,
                 GError **error)
{
  g_autofree char *name
      = g_strndup (feature_name.data ? feature_name.data : "", feature_name.length);
  const RwPlanFeature *feature = g_hash_table_lookup (plan->features_by_name, name);
  if (feature == NULL && plan->is_selected)
    return TRUE;
  if (feature == NULL)
    {
      g_autofree char *hint = rw_names_hint (plan->features_by_name, name);
      return rw_fail (error, RW_ERROR_NOT_FOUND,
                      "max_ids names the feature '%s', which the model does not read%s", name,
                      hint);
    }
  if (!check_bound ("max_ids", limit, error))
    return rw_fail_in (error, "feature '%s': ", name);

  self->features[feature - plan->features]
      = (RwFeatureBound){ self->max_batch * limit, RW_DIM_TYPE_BATCH_OF_FEATURE_MAX };
  return TRUE;
}

RwPlanBounds *
rw_plan_bounds_new (const RwPlan *plan, const RwBounds *bounds, GError **error)
{
  if (bounds != NULL
      && (!check_bound ("max_batch", bounds->max_batch, error)
          || (bounds->has.max_ids && !check_bound ("max_ids", bounds->max_ids, error))))
    return NULL;

  RwFeatureBound general = { -1, RW_DIM_TYPE_UNKNOWN };
  if (bounds != NULL && bounds->has.max_ids)
    general = (RwFeatureBound){ bounds->max_batch * bounds->max_ids,
                                RW_DIM_TYPE_BATCH_OF_FEATURE_MAX_DEFAULT };

  g_autofree RwPlanBounds *self
      = g_malloc (sizeof (RwPlanBounds) + plan->n_features * sizeof (RwFeatureBound));
  self->max_batch = bounds != NULL ? bounds->max_batch : -1;
  for (gsize i = 0; i < plan->n_features; i++)
    self->features[i] = general;

  for (gsize i = 0; bounds != NULL && i < bounds->max_ids_by_feature.length; i++)
    if (!apply_own_limit (self, plan, bounds->max_ids_by_feature.keys[i],
                          bounds->max_ids_by_feature.values[i], error))
      return NULL;
  return g_steal_pointer (&self);
}

gboolean
rw_plan_bounds_check_n_ids (const RwPlanBounds *self, const RwPlan *plan, gsize feature,
                            guint64 n_ids, GError **error)
{
  gint64 max_ids = self->features[feature].max_ids;
  return !rw_is_past_bound (max_ids, n_ids)
         || rw_fail (error, RW_ERROR_LIMIT,
                     "the feature '%s' has %" PRIu64 " ids, past the bound of %" PRId64
                     " (max_batch %" PRId64 " x max_ids %" PRId64 ")",
                     plan->features[feature].name, n_ids, max_ids, self->max_batch,
                     max_ids / self->max_batch);
}

/* It stops at G_MAXSSIZE, which is more than can be allocated. */
static gsize
add_product (gsize sum, gsize count, gsize size)
{
  return size > 0 && count > (G_MAXSSIZE - sum) / size ? G_MAXSSIZE : sum + count * size;
}

RwRemapSizes
rw_plan_measure_remap (const RwPlan *plan, const RwPlanBounds *bounds)
{
  gboolean is_copied = FALSE, is_weighted = FALSE, has_sequence = FALSE;
  gsize n_ids = 1; /* an array that is used is never empty */
  for (gsize i = 0; i < plan->n_inputs; i++)
    {
      const RwPlanInput *input = &plan->inputs[i];
      n_ids = add_product (n_ids, MAX (bounds->features[input->feature].max_ids, 0), 1);
      is_copied |= input->id_map != NULL || input->has_padding;
      is_weighted |= plan->features[input->feature].weighted;
      has_sequence |= input->is_sequence;
    }
  return (RwRemapSizes){
    .n_offsets = is_copied ? plan->n_inputs * (MAX (bounds->max_batch, 0) + 1) : 0,
    .n_ids = is_copied ? n_ids : 0,
    .n_weights = is_copied && is_weighted ? n_ids : 0,
    .n_counted = has_sequence ? n_ids : 0,
  };
}

gboolean
rw_plan_measure_workspace (const RwPlan *plan, const RwPlanBounds *bounds, gint64 *n_bytes,
                           GError **error)
{
  RwRemapSizes remap = rw_plan_measure_remap (plan, bounds);
  gsize size = add_product (0, bounds->max_batch + 1, plan->n_features * sizeof (gint64));
  size = add_product (size, bounds->max_batch, plan->pooled_width * sizeof (float));
  size = add_product (size, remap.n_offsets, sizeof (gint64));
  size = add_product (size, remap.n_ids, sizeof (gint64));
  size = add_product (size, remap.n_weights, sizeof (float));
  size = add_product (size, remap.n_counted, sizeof (gint64));

  *n_bytes = (gint64) size;
  return size < G_MAXSSIZE
         || rw_fail (error, RW_ERROR_LIMIT,
                     "the workspace for %" PRId64 " samples would not fit in memory",
                     bounds->max_batch);
}
