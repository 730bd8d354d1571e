/* Copying blocks of columns between matrices: pooled permutation and regrouping.
 *
 * The moves' source rows are cut into units and laid end to end. Neighbouring threads take
 * neighbouring units, and each loads its unit of a whole band of rows before it stores any. */
#pragma once

#include "kernels/cuda/rw-access.cuh"

RW_DEVICE uint32_t
find_move (const RwCudaPermute &job, uint64_t unit)
{
  uint32_t low = 0, high = job.n_moves;
  while (high - low > 1)
    {
      uint32_t middle = (low + high) / 2;
      if (job.moves[middle].first_unit <= unit)
        low = middle;
      else
        high = middle;
    }
  return low;
}

/* The first @n_bytes of a unit, which are all that may be touched. */
RW_DEVICE uint4
load_unit (const uint8_t *source, unsigned n_bytes)
{
  if (n_bytes == RW_CUDA_UNIT && is_aligned (source, RW_CUDA_UNIT))
    return load<uint4> (source);

  uint32_t words[4] = {};
  bool by_words = is_aligned (source, 4) && n_bytes % 4 == 0;
#pragma unroll
  for (unsigned i = 0; i < 4; i++)
    if (by_words && i * 4 < n_bytes)
      words[i] = load<uint32_t> (source, i);
#pragma unroll
  for (unsigned i = 0; i < 8; i++)
    if (!by_words && i * 2 < n_bytes)
      words[i / 2] |= static_cast<uint32_t> (load<uint16_t> (source, i)) << (i % 2 * 16);
  return uint4{ words[0], words[1], words[2], words[3] };
}

RW_DEVICE void
store_unit (const RwCudaMove &move, uint8_t *target, uint4 unit, unsigned n_bytes)
{
  if (move.source_format == RW_ROW_FP32)
    {
      const float values[] = { __uint_as_float (unit.x), __uint_as_float (unit.y),
                               __uint_as_float (unit.z), __uint_as_float (unit.w) };
      return store_quad (target, move.target_format, values, n_bytes / 4);
    }
  if (n_bytes == RW_CUDA_UNIT && is_aligned (target, RW_CUDA_UNIT))
    return store (target, 0, unit);

  const uint32_t words[] = { unit.x, unit.y, unit.z, unit.w };
#pragma unroll
  for (unsigned i = 0; i < 8; i++)
    if (i * 2 < n_bytes)
      store (target, i, static_cast<uint16_t> (words[i / 2] >> (i % 2 * 16)));
}

RW_KERNEL
__launch_bounds__ (RW_CUDA_BLOCK) rw_cuda_permute (const __grid_constant__ RwCudaPermute job)
{
  uint64_t unit = uint64_t{ blockIdx.x % job.blocks_per_band } * RW_CUDA_BLOCK + threadIdx.x;
  uint64_t first_row = uint64_t{ blockIdx.x / job.blocks_per_band } * RW_CUDA_BAND;
  if (unit >= job.n_units)
    return;

  const RwCudaMove move = job.moves[find_move (job, unit)];
  uint64_t value_size = get_value_size (move.source_format);
  uint64_t source_at = (unit - move.first_unit) * RW_CUDA_UNIT;
  uint64_t target_at = move.target_format == move.source_format ? source_at : source_at / 2;
  unsigned n_bytes = lesser<uint64_t> (move.width * value_size - source_at, RW_CUDA_UNIT);

  uint4 units[RW_CUDA_BAND] = {};
#pragma unroll
  for (unsigned i = 0; i < RW_CUDA_BAND; i++)
    if (first_row + i < job.n_rows)
      units[i]
          = load_unit (move.source + (first_row + i) * move.source_stride + source_at, n_bytes);
#pragma unroll
  for (unsigned i = 0; i < RW_CUDA_BAND; i++)
    if (first_row + i < job.n_rows)
      store_unit (move, move.target + (first_row + i) * move.target_stride + target_at, units[i],
                  n_bytes);
}
