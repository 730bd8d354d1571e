/* Bound shape inference. It needs no weight's values, so it works on `meta`. */
#pragma once

#include "description.rw.h"
#include "runtime/plan/rw-bounds.h"

/* Infers the shape of every input, weight, pooled block and output. Weights are taken from
 * @blobs, which say how they are, or will be, stored. The result borrows names from both. */
gboolean rw_plan_infer_shapes (const RwPlan *plan, const RwPlanBounds *bounds,
                               const RwBlobList *blobs, RwArena *arena, RwShapeList *shapes,
                               GError **error);

/* What a context needs, for keys of up to @n_bags bags. */
typedef struct
{
  gsize n_offsets; /* gint64: each feature's bag boundaries */
  gsize n_pooled;  /* float: pooled bags, before inverse indices expand them */
  gsize n_bytes;   /* of both */
} RwWorkspaceSize;

gboolean rw_plan_measure_workspace (const RwPlan *plan, gsize n_bags, RwWorkspaceSize *size,
                                    GError **error);
