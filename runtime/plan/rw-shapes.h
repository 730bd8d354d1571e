/* Bound shape inference. It needs no weight's values, so it works on `meta`. */
#pragma once

#include "description.rw.h"
#include "runtime/plan/rw-bounds.h"

/* Infers the shape of every input, weight, pooled block and output. Weights are taken from
 * @blobs, which say how they are, or will be, stored. The result borrows names from both. */
gboolean rw_plan_infer_shapes (const RwPlan *plan, const RwPlanBounds *bounds,
                               const RwBlobList *blobs, RwArena *arena, RwShapeList *shapes,
                               GError **error);

/* The bytes that a context on the CPU needs for keys of up to @n_bags bags: each feature's offsets,
 * and the pooled bags before inverse indices expand them. */
gboolean rw_plan_measure_workspace (const RwPlan *plan, gsize n_bags, gint64 *n_bytes,
                                    GError **error);
