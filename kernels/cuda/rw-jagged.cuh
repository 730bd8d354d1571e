/* KeyedJaggedTensors: lengths to offsets, and permuting keys. Sums are modulo 2^64, so a negative
 * length makes offsets that fall, which pooling reports. */
#pragma once

#include "kernels/cuda/rw-access.cuh"

struct BlockSum
{
  uint64_t before; /* of the threads before this one */
  uint64_t total;
};

/* Every thread of the block calls this together. */
RW_DEVICE BlockSum
sum_over_block (uint64_t mine)
{
  constexpr unsigned N_WARPS = RW_CUDA_BLOCK / RW_CUDA_WARP;
  __shared__ uint64_t warp_totals[N_WARPS];
  unsigned warp = threadIdx.x / RW_CUDA_WARP, lane = threadIdx.x % RW_CUDA_WARP;

  uint64_t running = mine;
  for (unsigned distance = 1; distance < RW_CUDA_WARP; distance *= 2)
    {
      uint64_t earlier = __shfl_up_sync (WHOLE_WARP, running, distance);
      running += lane >= distance ? earlier : 0;
    }
  if (lane == RW_CUDA_WARP - 1)
    warp_totals[warp] = running;
  __syncthreads ();

  BlockSum sum = { running - mine, 0 };
  for (unsigned i = 0; i < N_WARPS; i++)
    {
      sum.before += i < warp ? warp_totals[i] : 0;
      sum.total += warp_totals[i];
    }
  __syncthreads (); /* before the next call overwrites the totals */
  return sum;
}

RW_KERNEL
rw_cuda_sum_lengths (const __grid_constant__ RwCudaScan job)
{
  uint64_t first = blockIdx.x * job.span, end = lesser (first + job.span, job.n_lengths), mine = 0;
  for (uint64_t i = first + threadIdx.x; i < end; i += RW_CUDA_BLOCK)
    mine += load_index (job.lengths, i);

  uint64_t total = sum_over_block (mine).total;
  if (threadIdx.x == 0)
    store (job.sums, blockIdx.x, total);
}

/* In each step, a thread takes a run of neighbouring lengths. */
RW_KERNEL
rw_cuda_write_offsets (const __grid_constant__ RwCudaScan job)
{
  constexpr uint64_t RUN = RW_CUDA_SCAN_STEP / RW_CUDA_BLOCK;
  uint64_t first = blockIdx.x * job.span, end = lesser (first + job.span, job.n_lengths);

  uint64_t earlier_spans = 0;
  for (unsigned i = threadIdx.x; i < blockIdx.x; i += RW_CUDA_BLOCK)
    earlier_spans += load<uint64_t> (job.sums, i);
  uint64_t start = sum_over_block (earlier_spans).total;
  if (blockIdx.x == 0 && threadIdx.x == 0)
    store (job.offsets, 0, start);

  for (uint64_t step = first; step < end; step += RUN * RW_CUDA_BLOCK)
    {
      uint64_t at = step + threadIdx.x * RUN, running[RUN], mine = 0;
#pragma unroll
      for (unsigned i = 0; i < RUN; i++)
        running[i] = mine += at + i < end ? load_index (job.lengths, at + i) : 0;

      BlockSum sum = sum_over_block (mine);
#pragma unroll
      for (unsigned i = 0; i < RUN; i++)
        if (at + i < end)
          store (job.offsets, at + i + 1, start + sum.before + running[i]);
      start += sum.total;
    }
}

RW_KERNEL
rw_cuda_permute_kjt (const __grid_constant__ RwCudaPermuteKjt job)
{
  const RwCudaKeyCopy key = job.keys[blockIdx.y];
  uint64_t first = uint64_t{ blockIdx.x } * RW_CUDA_BLOCK + threadIdx.x;
  uint64_t step = uint64_t{ gridDim.x } * RW_CUDA_BLOCK;

  for (uint64_t i = first + 1; i <= key.n_bags; i += step)
    store (job.target_offsets, key.target_bag + i,
           load_index (job.offsets, key.source_bag + i) - key.source_id + key.target_id);

  for (uint64_t i = first; i < key.n_ids; i += step)
    {
      uint64_t id = load_index (job.ids, key.source_id + i);
      if (job.ids.is_64_bit)
        store (job.target_ids, key.target_id + i, id);
      else
        store (job.target_ids, key.target_id + i, static_cast<uint32_t> (id));
      if (job.weights != nullptr)
        store (job.target_weights, key.target_id + i, load<float> (job.weights, key.source_id + i));
    }
}
