/* A plan as the kernels read it. */
#pragma once

#include "runtime/backend/rw-backend.h"
#include "runtime/cuda/rw-gpu-memory.h"

/* The parts that share a region of the grid. */
typedef struct
{
  gsize n_parts;
  guint32 fewest_groups; /* in a warp, of any of them */
} RwCudaParts;

/* Its slots are the plan's inputs, and then its outputs. The pointers are into @storage. */
typedef struct
{
  RwGpuBuffer *storage;
  const RwCudaPart *parts;
  RwCudaParts pooled, sequences;

  const RwCudaRemap *remaps;
  gsize n_remaps, n_layers;
  gboolean has_padding;

  gsize n_slots;
  RwCudaReport *report;     /* it starts zeroed */
  RwCudaSlot *stored_slots; /* NULL if a launch can carry them */
} RwCudaPlan;

/* Free its storage after a failure too. */
gboolean rw_cuda_plan_upload (RwCudaPlan *self, const RwBackendSetup *setup, GError **error);
