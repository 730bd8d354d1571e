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

/* The items in each array of the remap step. Those that the plan does not use have none. */
typedef struct
{
  gsize n_offsets, n_ids, n_weights; /* of the copy in which ids are mapped or dropped */
  gsize n_counted;                   /* the offsets that make each id of a sequence a bag */
} RwRemapSizes;

/* What a batch at @bounds needs. A feature with no bound counts as having no ids. */
RwRemapSizes rw_plan_measure_remap (const RwPlan *plan, const RwPlanBounds *bounds);

/* The bytes that a context on the CPU needs at @bounds, which must have a max_batch: each feature's
 * offsets, the remap step's arrays, and the pooled bags before inverse indices expand them. */
gboolean rw_plan_measure_workspace (const RwPlan *plan, const RwPlanBounds *bounds, gint64 *n_bytes,
                                    GError **error);
