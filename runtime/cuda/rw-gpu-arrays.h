/* Whole operations on flat arrays that lie on a GPU. Each function enters GPU @id itself. Unless it
 * is given a stream, it works on the default one and waits for it. */
#pragma once

#include "kernels/rw-permute.h"
#include "runtime/base/rw-integers.h"
#include "runtime/cuda/rw-gpu-memory.h"

/* Brings element @i of @array to the host. */
gboolean rw_gpu_read_integer (int id, RwIntegers array, gsize i, gint64 *value, GError **error);

/* Returns: (nullable): a buffer that starts with the running sums of @lengths from 0, as int64. */
RwGpuBuffer *rw_gpu_lengths_to_offsets (int id, RwIntegers lengths, GError **error);

/* Copies runs of bags between the arrays that @job names, and writes all of the target's offsets.
 */
gboolean rw_gpu_copy_bags (int id, RwCudaPermuteKjt *job, const RwCudaKeyCopy *runs, gsize n_runs,
                           GError **error);

/* Copies the first @n_rows rows of each block, none of which is empty. @stream is nullable, and is
 * passed by address because NULL is a stream too. */
gboolean rw_gpu_copy_blocks (int id, const RwBlockCopy *blocks, gsize n_blocks, gsize n_rows,
                             const gpointer *stream, GError **error);
