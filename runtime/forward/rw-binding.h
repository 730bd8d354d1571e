/* One call's batch and buffers, matched with a plan's features and outputs. */
#pragma once

#include "kernels/rw-pool.h"
#include "runtime/plan/rw-bounds.h"
#include "runtime/tensor/rw-tensor-private.h"

#include <recwire/rw-kjt.h>

#define RW_NO_KEY G_MAXSIZE

typedef struct
{
  gsize key;         /* its place in the batch */
  gsize inverse_key; /* its row of the inverse indices, or RW_NO_KEY if the batch has none */
  gsize n_bags;
} RwBoundFeature;

typedef struct
{
  const RwPlan *plan;
  const RwPlanBounds *bounds;
  int gpu; /* where the plan runs, or RW_HOST */

  const RwKeyedJaggedTensor *batch;
  gsize batch_size;
  gsize most_bags;          /* of any feature */
  RwBoundFeature *features; /* as the plan lists them */
  RwMatrix *outputs;
  gboolean is_expanded_elsewhere; /* a compute part has kept the batch's inverse indices */
} RwBinding;

/* @plan and @bounds are borrowed. */
RwBinding *rw_binding_new (const RwPlan *plan, const RwPlanBounds *bounds, int gpu);
void rw_binding_free (RwBinding *self);

/* Neither of these allocates unless it fails. */
gboolean rw_binding_set_batch (RwBinding *self, const RwKeyedJaggedTensor *batch, GError **error);
gboolean rw_binding_set_outputs (RwBinding *self, const DLTensor *outputs, gsize n_outputs,
                                 GError **error);

/* Checks a feature's count of ids against the bounds. */
gboolean rw_binding_check_n_ids (const RwBinding *self, gsize feature, gint64 n_ids,
                                 GError **error);

/* Where a feature's bags start, in an array with room for `most_bags + 1` offsets of each. */
static inline gint64 *
rw_binding_locate_offsets (const RwBinding *self, gint64 *offsets, gsize feature)
{
  return offsets + feature * (self->most_bags + 1);
}

/* Fills such an array from a batch on the host, and checks each feature's count of ids. */
gboolean rw_binding_write_offsets (const RwBinding *self, gint64 *offsets, GError **error);

/* Fails with what a kernel met. @value is the bad id, or the long bag's length. */
gboolean rw_binding_refuse_fault (const RwBinding *self, RwPoolFault fault, RwPoolPlace place,
                                  gint64 value, gboolean has_inverse_indices, GError **error);
