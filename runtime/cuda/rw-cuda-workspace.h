/* A context's memory on its GPU, and how batches and outputs that lie elsewhere pass through it.
 * The caller enters the GPU before each call. */
#pragma once

#include "runtime/backend/rw-backend.h"
#include "runtime/cuda/rw-gpu-memory.h"

/* A plan as the pooling kernel reads it. Its slots are the plan's inputs, and then its outputs.
 * The pointers are into @storage. */
typedef struct
{
  RwGpuBuffer *storage;
  const RwCudaPart *parts;
  gsize n_parts, n_slots;
  RwCudaReport *report;     /* it starts zeroed */
  RwCudaSlot *stored_slots; /* NULL if a launch can carry them */
} RwCudaPlan;

gboolean rw_cuda_plan_upload (RwCudaPlan *self, const RwBackendSetup *setup, GError **error);

typedef struct _RwCudaWorkspace RwCudaWorkspace;

/* Where a call's work is queued. */
typedef struct
{
  const RwGpu *gpu;
  RwCuStream stream;
  gboolean is_capturing;
} RwCudaQueue;

/* @setup is borrowed. */
RwCudaWorkspace *rw_cuda_workspace_new (const RwBackendSetup *setup, GError **error);

/* No queued work may still need it. */
void rw_cuda_workspace_free (RwCudaWorkspace *self);

/* Points @job and each input's slot at @bags, and queues what it takes to have them on the GPU,
 * with offsets. */
gboolean rw_cuda_workspace_load_bags (RwCudaWorkspace *self, RwCudaQueue queue, const RwBags *bags,
                                      RwCudaPool *job, RwCudaSlot *slots, GError **error);

/* Points a slot at each output, or at a stand-in for one that is on the host. */
gboolean rw_cuda_workspace_place_outputs (RwCudaWorkspace *self, RwCudaQueue queue,
                                          const RwMatrix *outputs, RwCudaSlot *slots,
                                          GError **error);

/* Queues the stand-ins' copy to pinned memory. */
gboolean rw_cuda_workspace_fetch_outputs (RwCudaWorkspace *self, RwCudaQueue queue, GError **error);

/* Once that copy has finished, hands the rows to the caller's buffers. */
void rw_cuda_workspace_deliver_outputs (const RwCudaWorkspace *self, const RwMatrix *outputs);
