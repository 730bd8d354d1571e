#include "runtime/cuda/rw-gpu-arrays.h"

/* A thread that copies a key takes about this many of its ids. */
#define IDS_PER_THREAD 4

gboolean
rw_gpu_fetch (int id, gpointer target, gconstpointer source, gsize size, RwCuStream stream,
              GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  if (gpu == NULL)
    return FALSE;
  gboolean is_queued
      = size == 0 || RW_CU (error, MemcpyDtoHAsync, target, (guintptr) source, size, stream);
  return rw_gpu_finish (stream, is_queued, error);
}

gboolean
rw_gpu_scan (const RwGpu *gpu, RwCudaIndices lengths, gsize n_lengths, gpointer offsets,
             RwCuStream stream, GError **error)
{
  guint64 n_steps = MAX (rw_divide_up (n_lengths, RW_CUDA_SCAN_STEP), 1);
  guint64 steps_per_span = rw_divide_up (n_steps, RW_CUDA_MAX_SPANS);
  guint64 n_spans = rw_divide_up (n_steps, steps_per_span);
  RwCudaScan job = {
    .lengths = lengths,
    .n_lengths = n_lengths,
    .span = steps_per_span * RW_CUDA_SCAN_STEP,
    .sums = (guint64 *) offsets + n_lengths + 1,
    .offsets = offsets,
  };
  return (n_spans == 1 || RW_LAUNCH (gpu, rw_cuda_sum_lengths, n_spans, 1, &job, stream, error))
         && RW_LAUNCH (gpu, rw_cuda_write_offsets, n_spans, 1, &job, stream, error);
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

static gboolean
launch_keys (const RwGpu *gpu, RwCudaPermuteKjt *job, const RwCudaKeyCopy *keys, guint n_keys,
             GError **error)
{
  guint64 most_items = 1;
  for (guint i = 0; i < n_keys; i++)
    {
      job->keys[i] = keys[i];
      most_items = MAX (most_items, MAX (keys[i].n_bags, keys[i].n_ids));
    }

  guint64 width = rw_divide_up (most_items, (guint64) RW_CUDA_BLOCK * IDS_PER_THREAD);
  return RW_LAUNCH (gpu, rw_cuda_permute_kjt, width, n_keys, job, NULL, error);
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
      = RW_CU (error, MemsetD8Async, (guintptr) job->target_offsets, 0, sizeof (gint64), NULL);
  for (gsize first = 0; is_queued && first < n_runs; first += RW_CUDA_MAX_KEYS)
    is_queued = launch_keys (gpu, job, runs + first, MIN (n_runs - first, RW_CUDA_MAX_KEYS), error);
  return rw_gpu_finish (NULL, is_queued, error);
}

/* To the kernel that permutes keys, each place is a key with one id and no bags. */
static gboolean
queue_picks (const RwGpu *gpu, RwIntegers array, const gint64 *places, gsize n_places,
             gpointer picked, GError **error)
{
  RwCudaPermuteKjt job = { .ids = { array.data, array.is_64_bit }, .target_ids = picked };
  for (gsize first = 0; first < n_places; first += RW_CUDA_MAX_KEYS)
    {
      guint n_keys = MIN (n_places - first, RW_CUDA_MAX_KEYS);
      for (gsize i = 0; i < n_keys; i++)
        job.keys[i]
            = (RwCudaKeyCopy){ .source_id = places[first + i], .target_id = first + i, .n_ids = 1 };
      if (!RW_LAUNCH (gpu, rw_cuda_permute_kjt, 1, n_keys, &job, NULL, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
rw_gpu_pick_integers (int id, RwIntegers array, gint64 *places, gsize n_places, GError **error)
{
  gsize size = n_places * (array.is_64_bit ? sizeof (gint64) : sizeof (gint32));
  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  g_autofree gpointer values = gpu != NULL ? rw_try_allocate (size, 1, error) : NULL;
  g_autoptr (RwGpuBuffer) picked = values != NULL ? rw_gpu_buffer_new (id, size, error) : NULL;
  if (picked == NULL)
    return FALSE;

  gboolean is_queued
      = queue_picks (gpu, array, places, n_places, picked->data, error)
        && RW_CU (error, MemcpyDtoHAsync, values, (guintptr) picked->data, size, NULL);
  if (!rw_gpu_finish (NULL, is_queued, error))
    return FALSE;
  rw_integers_widen ((RwIntegers){ values, n_places, array.is_64_bit }, 0, places);
  return TRUE;
}

static gboolean
launch_moves (const RwGpu *gpu, const RwBlockCopy *blocks, guint n_blocks, gsize n_rows,
              RwCuStream stream, GError **error)
{
  RwCudaPermute job = { .n_rows = n_rows, .n_moves = n_blocks };
  for (guint i = 0; i < n_blocks; i++)
    {
      const RwBlockCopy *block = &blocks[i];
      job.moves[i] = (RwCudaMove){
        .source = block->source,
        .target = block->target,
        .source_stride = block->source_stride,
        .target_stride = block->target_stride,
        .width = block->width,
        .first_unit = job.n_units,
        .source_format = block->source_format,
        .target_format = block->target_format,
      };
      job.n_units
          += rw_divide_up (rw_row_code_bytes (block->source_format, block->width), RW_CUDA_UNIT);
    }

  guint64 blocks_per_band = rw_divide_up (job.n_units, RW_CUDA_BLOCK);
  job.blocks_per_band = blocks_per_band;
  return RW_LAUNCH (gpu, rw_cuda_permute, blocks_per_band * rw_divide_up (n_rows, RW_CUDA_BAND), 1,
                    &job, stream, error);
}

gboolean
rw_gpu_copy_blocks (int id, const RwBlockCopy *blocks, gsize n_blocks, gsize n_rows,
                    const gpointer *stream, GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  if (gpu == NULL)
    return FALSE;

  gboolean is_queued = TRUE;
  for (gsize first = 0; is_queued && first < n_blocks; first += RW_CUDA_MAX_MOVES)
    is_queued = launch_moves (gpu, blocks + first, MIN (n_blocks - first, RW_CUDA_MAX_MOVES),
                              n_rows, stream != NULL ? *stream : NULL, error);
  return stream != NULL ? is_queued : rw_gpu_finish (NULL, is_queued, error);
}

gboolean
rw_gpu_set_slots (const RwGpu *gpu, RwCudaSlot *target, const RwCudaSlot *slots, gsize n_slots,
                  RwCuStream stream, GError **error)
{
  for (gsize first = 0; first < n_slots; first += RW_CUDA_MAX_SLOTS)
    {
      RwCudaSetSlots job
          = { .target = target + first, .n_slots = MIN (n_slots - first, RW_CUDA_MAX_SLOTS) };
      memcpy (job.slots, slots + first, job.n_slots * sizeof (RwCudaSlot));
      if (!RW_LAUNCH (gpu, rw_cuda_set_slots, 1, 1, &job, stream, error))
        return FALSE;
    }
  return TRUE;
}
