/* Bounds on a batch, worked out for each feature of a plan. */
#pragma once

#include "runtime/plan/rw-plan-private.h"
#include "shapes.rw.h"

/* The most samples, and the most ids a sample, that a bound may name. */
#define RW_MAX_BOUND G_MAXINT32

typedef struct
{
  gint64 max_ids; /* in a whole batch; -1 for any number */
  RwDimType dim_type;
} RwFeatureBound;

typedef struct
{
  gint64 max_batch;          /* -1 for any number */
  RwFeatureBound features[]; /* as the plan lists them */
} RwPlanBounds;

/* @bounds is nullable. Free the result with g_free(). */
RwPlanBounds *rw_plan_bounds_new (const RwPlan *plan, const RwBounds *bounds, GError **error);

static inline gboolean
rw_is_past_bound (gint64 bound, guint64 count)
{
  return bound >= 0 && count > (guint64) bound;
}

/* Checks how many ids a feature of @plan has in a batch. */
gboolean rw_plan_bounds_check_n_ids (const RwPlanBounds *self, const RwPlan *plan, gsize feature,
                                     guint64 n_ids, GError **error);
