/* Dividing a pass among the warps of a grid. No result depends on how that is done. */
#pragma once

#include "runtime/cuda/rw-cuda-plan.h"

/* Returns: (nullable): the variant that the environment names, or else the default. */
const RwCudaShape *rw_cuda_choose_shape (GError **error);

/* The blocks that each kernel needs. */
typedef struct
{
  guint64 remap, pool;
} RwCudaGrids;

/* Fills in the shape of @job, which points at @bags already. */
RwCudaGrids rw_cuda_shape_job (const RwCudaShape *self, const RwCudaPlan *uploaded,
                               const RwPlan *plan, const RwBags *bags, RwCudaPool *job);
