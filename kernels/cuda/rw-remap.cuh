/* Raw ids to rows, and dropping padding. It is a launch of its own, ahead of pooling, because a
 * search waits for memory at every step: here each id has a thread to wait in. */
#pragma once

#include "kernels/cuda/rw-bags.cuh"

RW_DEVICE int64_t
map_id (const RwIdSlots &map, int64_t id)
{
  if (map.raw_ids == nullptr)
    return id;
  if (map.rows == nullptr)
    {
      RwIdProbe probe;
      return rw_id_start_probe (&map, id, &probe) ? rw_id_finish_probe (&map, &probe)
                                                  : rw_id_refuse (&map, id);
    }

  const int64_t *segment = rw_id_find_segment (&map, id);
  int64_t slot = segment[0], last = segment[1] - 1;
  for (int64_t length = segment[1] - slot; length > 1; length -= length / 2)
    slot = rw_id_step_search (map.raw_ids, id, slot, length / 2, last);
  return rw_id_finish_search (&map, id, slot, last);
}

/* Moves the ids that are not padding to the front of their run, as rows. Returns: their end.
 * Runs overlap only if the offsets fall, and such a batch is refused. */
RW_DEVICE uint64_t
remap_run (const RwCudaPool &job, const RwCudaRemap &remap, uint64_t first, uint64_t end)
{
  uint64_t layer = (remap.layer - 1) * job.n_ids, next = first;
#pragma unroll 1
  for (uint64_t place = first; place < end; place++)
    {
      auto id = static_cast<int64_t> (load_index (job.ids, place));
      if (remap.has_padding && id == remap.padding_id)
        continue;
      if (remap.has_padding && job.layers.weights != nullptr)
        store_contended (job.layers.weights, layer + next, load<float> (job.weights, place));
      store_contended (job.layers.ids, layer + next++, map_id (remap.map, id));
    }
  return next;
}

/* A thread takes a bag at a time if there is padding, and else an id. */
RW_KERNEL
__launch_bounds__ (RW_CUDA_BLOCK, 8) rw_cuda_remap (const __grid_constant__ RwCudaPool job)
{
  const RwCudaRemap &remap = job.remaps[blockIdx.x / job.blocks_per_remap];
  const RwCudaFeature feature = get_slot (job, remap.slot).feature;
  uint64_t begin = feature.first_bag, end = begin + feature.n_bags;
  if (!remap.has_padding)
    {
      begin = lesser (load_index (job.offsets, begin), job.n_ids);
      end = lesser (load_index (job.offsets, end), job.n_ids);
    }

  uint32_t thread = blockIdx.x % job.blocks_per_remap * RW_CUDA_BLOCK + threadIdx.x;
#pragma unroll 1
  for (uint64_t i = begin + thread; i < end; i += uint64_t{ job.blocks_per_remap } * RW_CUDA_BLOCK)
    {
      uint64_t first = remap.has_padding ? load_index (job.offsets, i) : i;
      uint64_t stop = remap.has_padding ? load_index (job.offsets, i + 1) : i + 1;
      if (is_sound (job, first, stop))
        stop = remap_run (job, remap, first, stop);
      if (remap.has_padding)
        store (job.layers.ends, uint64_t{ remap.layer - 1 } * job.n_bags + i, stop);
    }
}
