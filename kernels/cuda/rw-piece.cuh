/* The piece of a table's row that one lane loads, and how each format adds it to the sums. */
#pragma once

#include "kernels/cuda/rw-access.cuh"

template <RwRowFormat FORMAT, unsigned BITS> struct Piece
{
  static constexpr bool IS_QUANTISED = BITS <= 8;
  static constexpr unsigned N_VALUES = RW_CUDA_LANE_VALUES (BITS);
  static constexpr unsigned N_BYTES = RW_CUDA_LANE_BYTES (BITS);

  /* How many rows a lane asks for before it needs the first: what its registers allow. */
  static constexpr unsigned IN_FLIGHT = IS_QUANTISED ? 4 : 8;

  uint4 words = {};
  uint2 scale_bias = {};

  __device__ __forceinline__ void
  read (const uint8_t *row, uint32_t piece, uint32_t scale_at)
  {
    if constexpr (N_BYTES == 16)
      words = load<uint4> (row, piece);
    else if constexpr (N_BYTES == 8)
      {
        uint2 pair = load<uint2> (row, piece);
        words = uint4{ pair.x, pair.y, 0, 0 };
      }
    else
      words.x = load<uint32_t> (row, piece);

    if constexpr (BITS == 8)
      scale_bias = load<uint2> (row + scale_at);
    else if constexpr (IS_QUANTISED)
      scale_bias.x = load<uint32_t> (row + scale_at);
  }

  /* A float, or a code as one. */
  __device__ __forceinline__ float
  get (unsigned i) const
  {
    const uint32_t all[] = { words.x, words.y, words.z, words.w };
    uint32_t bits = all[i * BITS / 32] >> (i * BITS % 32);
    if constexpr (FORMAT == RW_ROW_FP32)
      return __uint_as_float (bits);
    else if constexpr (FORMAT == RW_ROW_FP16)
      return widen_fp16 (bits);
    else if constexpr (FORMAT == RW_ROW_BF16)
      return __uint_as_float (bits << 16);
    else /* The low bits of 2^23 count ones: exact, and cheaper than a conversion. */
      return __uint_as_float (0x4b000000U | (bits & ((1U << BITS) - 1))) - 0x1p23F;
  }

  /* Biases are summed apart from codes, which saves an addition for each value. */
  __device__ __forceinline__ void
  add_to (float (&sums)[N_VALUES], float &biases, float weight) const
  {
    if constexpr (IS_QUANTISED)
      {
        float scale = BITS == 8 ? __uint_as_float (scale_bias.x) : widen_fp16 (scale_bias.x);
        float bias = BITS == 8 ? __uint_as_float (scale_bias.y) : widen_fp16 (scale_bias.x >> 16);
        biases += weight * bias;
        weight *= scale;
      }
#pragma unroll
    for (unsigned i = 0; i < N_VALUES; i++)
      sums[i] = fmaf (weight, get (i), sums[i]);
  }

  RW_DEVICE void
  join_biases (float (&sums)[N_VALUES], float &biases)
  {
    if constexpr (IS_QUANTISED)
#pragma unroll
      for (float &sum : sums)
        sum += biases;
    biases = 0;
  }
};
