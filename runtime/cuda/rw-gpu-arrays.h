/* Operations on flat arrays that lie on a GPU. A function that takes an @id enters that GPU itself
 * and, unless it is given a stream, works on the default one and waits for it. The rest only queue.
 */
#pragma once

#include "kernels/rw-permute.h"
#include "runtime/base/rw-integers.h"
#include "runtime/cuda/rw-gpu-memory.h"

/* Replaces each of @places with that element of @array. It waits as often for one as for all. */
gboolean rw_gpu_pick_integers (int id, RwIntegers array, gint64 *places, gsize n_places,
                               GError **error);

/* Brings bytes to the host, after the work on @stream, and waits for them. */
gboolean rw_gpu_fetch (int id, gpointer target, gconstpointer source, gsize size, RwCuStream stream,
                       GError **error);

/* Returns: (nullable): a buffer that starts with the running sums of @lengths from 0, as int64. */
RwGpuBuffer *rw_gpu_lengths_to_offsets (int id, RwIntegers lengths, GError **error);

/* Copies runs of bags between the arrays that @job names, and writes all of the target's offsets.
 */
gboolean rw_gpu_copy_bags (int id, RwCudaPermuteKjt *job, const RwCudaKeyCopy *runs, gsize n_runs,
                           GError **error);

/* Copies the first @n_rows rows of each block, none of which is empty or has inverse indices.
 * @stream is nullable, and is passed by address because NULL is a stream too. */
gboolean rw_gpu_copy_blocks (int id, const RwBlockCopy *blocks, gsize n_blocks, gsize n_rows,
                             const gpointer *stream, GError **error);

/* How many int64 rw_gpu_scan() needs: the offsets, then its scratch space. */
static inline gsize
rw_gpu_scan_measure (gsize n_lengths)
{
  return n_lengths + 1 + RW_CUDA_MAX_SPANS;
}

/* Writes the running sum of @lengths, from 0. */
gboolean rw_gpu_scan (const RwGpu *gpu, RwCudaIndices lengths, gsize n_lengths, gpointer offsets,
                      RwCuStream stream, GError **error);

/* Writes @slots to the GPU by way of kernel arguments, which a graph can capture. */
gboolean rw_gpu_set_slots (const RwGpu *gpu, RwCudaSlot *target, const RwCudaSlot *slots,
                           gsize n_slots, RwCuStream stream, GError **error);
