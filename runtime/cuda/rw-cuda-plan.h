/* A plan as the pooling kernel reads it, and that kernel's report in the plan's terms.
 * Its slots are the plan's features, and then its outputs. */
#pragma once

#include "runtime/cuda/rw-gpu-memory.h"
#include "runtime/forward/rw-binding.h"

/* The pointers are into @storage. */
typedef struct
{
  RwGpuBuffer *storage;
  const RwCudaPart *parts;
  gsize n_parts, n_slots;
  RwCudaReport *report;     /* it starts zeroed */
  RwCudaSlot *stored_slots; /* NULL if a launch can carry them */
} RwCudaPlan;

gboolean rw_cuda_plan_upload (RwCudaPlan *self, const RwBinding *binding, GError **error);

/* Fails if @report, which is on the host, holds a fault. */
gboolean rw_cuda_report_check (const RwCudaReport *report, const RwBinding *binding,
                               GError **error);
