/* Sizing and queueing the kernels that need no plan. None of these waits or allocates. */
#pragma once

#include "kernels/rw-permute.h"
#include "runtime/cuda/rw-gpu.h"

/* Copies the first @n_rows rows of each block. The blocks have no inverse indices, and are not
 * empty. */
gboolean rw_gpu_permute (const RwGpu *gpu, const RwBlockCopy *blocks, gsize n_blocks, gsize n_rows,
                         RwCuStream stream, GError **error);

/* How many int64 rw_gpu_scan() needs: the offsets, then its scratch space. */
static inline gsize
rw_gpu_scan_measure (gsize n_lengths)
{
  return n_lengths + 1 + RW_CUDA_MAX_SPANS;
}

/* Writes the running sum of @lengths, from 0. */
gboolean rw_gpu_scan (const RwGpu *gpu, RwCudaIndices lengths, gsize n_lengths, gpointer offsets,
                      RwCuStream stream, GError **error);

/* Copies @keys between the arrays that @job names. */
gboolean rw_gpu_copy_keys (const RwGpu *gpu, RwCudaPermuteKjt *job, const RwCudaKeyCopy *keys,
                           gsize n_keys, RwCuStream stream, GError **error);

/* Writes @slots to the GPU by way of kernel arguments, which a graph can capture. */
gboolean rw_gpu_set_slots (const RwGpu *gpu, RwCudaSlot *target, const RwCudaSlot *slots,
                           gsize n_slots, RwCuStream stream, GError **error);
