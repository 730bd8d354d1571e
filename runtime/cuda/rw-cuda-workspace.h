/* A context's memory on its GPU, and how batches and outputs that lie elsewhere pass through it.
 * The caller enters the GPU before each call. */
#pragma once

#include "runtime/cuda/rw-cuda-plan.h"

typedef struct _RwCudaWorkspace RwCudaWorkspace;

/* Where a call's work is queued. */
typedef struct
{
  const RwGpu *gpu;
  RwCuStream stream;
  gboolean is_capturing;
} RwCudaQueue;

/* Both are borrowed. */
RwCudaWorkspace *rw_cuda_workspace_new (const RwBackendSetup *setup, const RwCudaPlan *plan,
                                        GError **error);

/* No queued work may still need it. */
void rw_cuda_workspace_free (RwCudaWorkspace *self);

/* Points @job and each input's slot at @bags, and queues what it takes to have them on the GPU,
 * with offsets, and with room to remap them. */
gboolean rw_cuda_workspace_load_bags (RwCudaWorkspace *self, RwCudaQueue queue, const RwBags *bags,
                                      RwCudaPool *job, RwCudaSlot *slots, GError **error);

/* Points a slot at each output, or at a stand-in for one that is on the host. */
gboolean rw_cuda_workspace_place_outputs (RwCudaWorkspace *self, const RwMatrix *outputs,
                                          RwCudaSlot *slots, GError **error);

/* Queues the stand-ins' copies to the host. Some may end before this returns. */
gboolean rw_cuda_workspace_fetch_outputs (RwCudaWorkspace *self, RwCuStream stream,
                                          const RwMatrix *outputs, GError **error);

/* Once those have finished, hands over the rows that did not go straight to the caller's buffers.
 */
void rw_cuda_workspace_deliver_outputs (const RwCudaWorkspace *self, const RwMatrix *outputs);
