#include "runtime/cuda/rw-gpu-arrays.h"

#include "runtime/cuda/rw-gpu-launches.h"

gboolean
rw_gpu_read_integer (int id, RwIntegers array, gsize i, gint64 *value, GError **error)
{
  gconstpointer element = rw_integers_slice (array, i, 1).data;
  if (array.is_64_bit)
    return rw_gpu_copy (value, RW_HOST, element, id, sizeof *value, error);

  gint32 narrow = 0;
  gboolean ok = rw_gpu_copy (&narrow, RW_HOST, element, id, sizeof narrow, error);
  *value = narrow;
  return ok;
}

RwGpuBuffer *
rw_gpu_lengths_to_offsets (int id, RwIntegers lengths, GError **error)
{
  gsize size = 0;
  rw_gpu_buffer_place (&size, rw_gpu_scan_measure (lengths.length), sizeof (gint64));
  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  g_autoptr (RwGpuBuffer) offsets = gpu != NULL ? rw_gpu_buffer_new (id, size, error) : NULL;
  if (offsets == NULL)
    return NULL;

  RwCudaIndices source = { lengths.data, lengths.is_64_bit };
  gboolean is_queued = rw_gpu_scan (gpu, source, lengths.length, offsets->data, NULL, error);
  return rw_gpu_finish (NULL, is_queued, error) ? g_steal_pointer (&offsets) : NULL;
}

gboolean
rw_gpu_copy_bags (int id, RwCudaPermuteKjt *job, const RwCudaKeyCopy *runs, gsize n_runs,
                  GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  if (gpu == NULL)
    return FALSE;

  /* The kernel writes the offset at which each bag ends, so nothing else would write the first. */
  gboolean is_queued
      = RW_CU (error, MemsetD8Async, (guintptr) job->target_offsets, 0, sizeof (gint64), NULL)
        && rw_gpu_copy_keys (gpu, job, runs, n_runs, NULL, error);
  return rw_gpu_finish (NULL, is_queued, error);
}

gboolean
rw_gpu_copy_blocks (int id, const RwBlockCopy *blocks, gsize n_blocks, gsize n_rows,
                    const gpointer *stream, GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  if (gpu == NULL)
    return FALSE;
  if (stream != NULL)
    return rw_gpu_permute (gpu, blocks, n_blocks, n_rows, *stream, error);
  return rw_gpu_finish (NULL, rw_gpu_permute (gpu, blocks, n_blocks, n_rows, NULL, error), error);
}
