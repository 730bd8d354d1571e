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

/* Nearly every thread's case, which is a plain copy and has no branches. */
RW_DEVICE void
copy_band (const RwCudaMove &move, const uint8_t *source, uint8_t *target)
{
  uint4 units[RW_CUDA_BAND];
#pragma unroll
  for (unsigned i = 0; i < RW_CUDA_BAND; i++)
    units[i] = load<uint4> (source + i * move.source_stride);
#pragma unroll
  for (unsigned i = 0; i < RW_CUDA_BAND; i++)
    store (target + i * move.target_stride, 0, units[i]);
}

RW_KERNEL
__launch_bounds__ (RW_CUDA_BLOCK) rw_cuda_permute (const __grid_constant__ RwCudaPermute job)
{
  uint64_t unit = uint64_t{ blockIdx.x % job.blocks_per_band } * RW_CUDA_BLOCK + threadIdx.x;
  uint64_t first_row = uint64_t{ blockIdx.x / job.blocks_per_band } * RW_CUDA_BAND;
  if (unit >= job.n_units)
    return;

  const RwCudaMove &move = job.moves[find_move (job, unit)];
  bool is_copy = move.target_format == move.source_format;
  uint64_t at = (unit - move.first_unit) * RW_CUDA_UNIT;
  const uint8_t *source = move.source + first_row * move.source_stride + at;
  uint8_t *target = move.target + first_row * move.target_stride + (is_copy ? at : at / 2);
  unsigned n_rows = lesser<uint64_t> (job.n_rows - first_row, RW_CUDA_BAND);
  unsigned n_bytes
      = lesser<uint64_t> (move.width * get_value_size (move.source_format) - at, RW_CUDA_UNIT);

  if (is_copy && n_rows == RW_CUDA_BAND && n_bytes == RW_CUDA_UNIT
      && is_aligned (source, RW_CUDA_UNIT) && is_aligned (target, RW_CUDA_UNIT)
      && (move.source_stride | move.target_stride) % RW_CUDA_UNIT == 0)
    return copy_band (move, source, target);

#pragma unroll 1
  for (; n_rows > 0; n_rows--, source += move.source_stride, target += move.target_stride)
    store_unit (move, target, load_unit (source, n_bytes), n_bytes);
}
