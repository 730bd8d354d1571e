/* Bounds on a batch, worked out for each feature of a plan, and the shapes that follow from them.
 * Neither needs a weight's values, so both work on `meta`. */
#pragma once

#include "description.rw.h"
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

/* Infers the shape of every input, weight, pooled block and output. Weights are taken from
 * @blobs, which say how they are, or will be, stored. The result borrows names from both. */
gboolean rw_plan_infer_shapes (const RwPlan *plan, const RwPlanBounds *bounds,
                               const RwBlobList *blobs, RwArena *arena, RwShapeList *shapes,
                               GError **error);

/* The bytes that a context on the CPU needs for keys of up to @n_bags bags: each feature's offsets,
 * and the pooled bags before inverse indices expand them. */
gboolean rw_plan_measure_workspace (const RwPlan *plan, gsize n_bags, gint64 *n_bytes,
                                    GError **error);
