/* The piece of a table's row that one lane loads, and how it joins the pieces before it. */
#pragma once

#include "kernels/cuda/rw-access.cuh"

/* As a literal, it would take the one place for a constant in __byte_perm(), and each selector
 * would need a register. */
static __constant__ uint32_t bits_of_2_to_23 = 0x4b000000U;

template <RwRowFormat FORMAT, unsigned BITS> struct Piece
{
  static constexpr bool IS_QUANTISED = BITS <= 8;
  static constexpr unsigned N_VALUES = RW_CUDA_LANE_VALUES (BITS);
  static constexpr unsigned N_BYTES = RW_CUDA_LANE_BYTES (BITS);

  uint4 words;
  uint2 scale_bias;

  __device__ __forceinline__ void
  read (const uint8_t *piece, const uint8_t *pair)
  {
    if constexpr (N_BYTES == 16)
      words = load_now<uint4> (piece);
    else if constexpr (N_BYTES == 8)
      {
        uint2 half = load_now<uint2> (piece);
        words.x = half.x, words.y = half.y;
      }
    else
      words.x = load_now<uint32_t> (piece);

    if constexpr (BITS == 8)
      scale_bias = load_now<uint2> (pair);
    else if constexpr (IS_QUANTISED)
      scale_bias.x = load_now<uint32_t> (pair);
  }

  /* A float, or a code as one. */
  __device__ __forceinline__ float
  get (unsigned i) const
  {
    unsigned index = i * BITS / 32, bit = i * BITS % 32;
    uint32_t word = index == 0 ? words.x : index == 1 ? words.y : index == 2 ? words.z : words.w;
    if constexpr (FORMAT == RW_ROW_FP32)
      return __uint_as_float (word);
    else if constexpr (FORMAT == RW_ROW_FP16)
      return widen_fp16 (word >> bit);
    else if constexpr (FORMAT == RW_ROW_BF16)
      return __uint_as_float (bit == 0 ? word << 16 : word & 0xffff0000U);
    else
      {
        /* One mask leaves a code in each byte. As the low byte of 2^23 a code counts ones, which is
         * exact, and cheaper than a conversion. */
        uint32_t codes = word >> bit % 8 & 0x01010101U * ((1U << BITS) - 1);
        return __uint_as_float (__byte_perm (codes, bits_of_2_to_23, 0x7440U + bit / 8)) - 0x1p23F;
      }
  }

  __device__ __forceinline__ float
  get_scale () const
  {
    return BITS == 8 ? __uint_as_float (scale_bias.x) : widen_fp16 (scale_bias.x);
  }

  __device__ __forceinline__ float
  get_bias () const
  {
    return BITS == 8 ? __uint_as_float (scale_bias.y) : widen_fp16 (scale_bias.x >> 16);
  }
};

/* Biases are summed apart from codes, which saves an addition for each value. The two sums grow
 * with opposite signs, so they are joined after this many rows, before the cancellation costs
 * precision. The CPU does the same, and gives the same bits. */
constexpr uint32_t BIAS_RUN = 32;

/* A lane's share of a bag's sum. */
template <typename P, bool WEIGHTED> struct Sum
{
  using Row = P;
  static constexpr bool IS_WEIGHTED = WEIGHTED;

  /* How many rows a lane asks for before it needs the first: what its registers allow. */
  static constexpr unsigned IN_FLIGHT = WEIGHTED && P::N_VALUES > RW_CUDA_QUAD ? 4 : 8;

  float values[P::N_VALUES] = {};
  float biases = 0;

  __device__ __forceinline__ void
  add (const P &row, float weight)
  {
    if constexpr (P::IS_QUANTISED)
      {
        biases += weight * row.get_bias ();
        weight *= row.get_scale ();
      }
#pragma unroll
    for (unsigned i = 0; i < P::N_VALUES; i++)
      values[i] = fmaf (weight, row.get (i), values[i]);
  }

  __device__ __forceinline__ void
  end_run ()
  {
    if constexpr (P::IS_QUANTISED)
#pragma unroll
      for (float &value : values)
        value += biases;
    biases = 0;
  }

  __device__ __forceinline__ void
  end_bag (const RwCudaPart &)
  {
  }
};

/* A lane's share of a bag's largest values. A row that is skipped comes with a weight of 0. */
template <typename P> struct Largest
{
  using Row = P;
  static constexpr bool IS_WEIGHTED = true;
  static constexpr unsigned IN_FLIGHT = 2;

  float values[P::N_VALUES] = {};
  bool is_empty = true;

  __device__ __forceinline__ void
  add (const P &row, float weight)
  {
    if (weight == 0)
      return;
    Sum<P, false> decoded;
    decoded.add (row, 1);
    decoded.end_run ();
#pragma unroll
    for (unsigned i = 0; i < P::N_VALUES; i++)
      values[i] = is_empty ? decoded.values[i] : fmaxf (values[i], decoded.values[i]);
    is_empty = false;
  }

  __device__ __forceinline__ void
  end_run ()
  {
  }

  __device__ __forceinline__ void
  end_bag (const RwCudaPart &part)
  {
    if (is_empty && part.is_partial)
#pragma unroll
      for (float &value : values)
        value = -INFINITY;
  }
};
