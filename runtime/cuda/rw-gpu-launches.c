#include "runtime/cuda/rw-gpu-launches.h"

/* A thread that copies a key takes about this many of its ids. */
#define IDS_PER_THREAD 4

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
rw_gpu_permute (const RwGpu *gpu, const RwBlockCopy *blocks, gsize n_blocks, gsize n_rows,
                RwCuStream stream, GError **error)
{
  for (gsize first = 0; first < n_blocks; first += RW_CUDA_MAX_MOVES)
    if (!launch_moves (gpu, blocks + first, MIN (n_blocks - first, RW_CUDA_MAX_MOVES), n_rows,
                       stream, error))
      return FALSE;
  return TRUE;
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

gboolean
rw_gpu_copy_keys (const RwGpu *gpu, RwCudaPermuteKjt *job, const RwCudaKeyCopy *keys, gsize n_keys,
                  RwCuStream stream, GError **error)
{
  for (gsize first = 0; first < n_keys; first += RW_CUDA_MAX_KEYS)
    {
      guint height = MIN (n_keys - first, RW_CUDA_MAX_KEYS);
      guint64 most_items = 1;
      for (guint i = 0; i < height; i++)
        {
          job->keys[i] = keys[first + i];
          most_items = MAX (most_items, MAX (job->keys[i].n_bags, job->keys[i].n_ids));
        }

      guint64 width = rw_divide_up (most_items, (guint64) RW_CUDA_BLOCK * IDS_PER_THREAD);
      if (!RW_LAUNCH (gpu, rw_cuda_permute_kjt, width, height, job, stream, error))
        return FALSE;
    }
  return TRUE;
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
