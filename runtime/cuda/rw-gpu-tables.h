/* Putting tables on a GPU, in the layout that its kernels read. */
#pragma once

#include "runtime/cuda/rw-gpu-memory.h"

/* Returns: (nullable): one buffer that holds all of @sources, which @tables then describe. */
RwGpuBuffer *rw_gpu_upload_tables (int gpu, const RwRows *sources, RwCudaTable *tables,
                                   gsize n_tables, GError **error);
