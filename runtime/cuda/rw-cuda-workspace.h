/* A context's memory on its GPU, and how batches and outputs that lie elsewhere pass through it.
 * The caller enters the GPU before each call. */
#pragma once

#include "runtime/cuda/rw-gpu-memory.h"
#include "runtime/forward/rw-binding.h"

typedef struct _RwCudaWorkspace RwCudaWorkspace;

/* Where a call's work is queued. */
typedef struct
{
  const RwGpu *gpu;
  RwCuStream stream;
  gboolean is_capturing;
} RwCudaQueue;

/* @binding is borrowed. */
RwCudaWorkspace *rw_cuda_workspace_new (const RwBinding *binding, GError **error);

/* No queued work may still need it. */
void rw_cuda_workspace_free (RwCudaWorkspace *self);

/* Points @job at the bound batch, and queues what it takes to have it on the GPU, with offsets. */
gboolean rw_cuda_workspace_load_batch (RwCudaWorkspace *self, RwCudaQueue queue, RwCudaPool *job,
                                       GError **error);

/* Points a slot at each bound output, or at a stand-in for one that is on the host. */
gboolean rw_cuda_workspace_place_outputs (RwCudaWorkspace *self, RwCudaQueue queue,
                                          RwCudaSlot *slots, GError **error);

/* Queues the stand-ins' copy to pinned memory. */
gboolean rw_cuda_workspace_fetch_outputs (RwCudaWorkspace *self, RwCudaQueue queue, GError **error);

/* Once that copy has finished, hands the rows to the caller's buffers. */
void rw_cuda_workspace_deliver_outputs (const RwCudaWorkspace *self);
