/* The vector layer for any processor: the compiler picks the instructions. */
#pragma once

#include "kernels/cpu/vec/rw-vec-plain.h"

typedef int32_t RwVecInts __attribute__ ((vector_size (sizeof (RwVec))));
typedef uint16_t RwVecHalves __attribute__ ((vector_size (sizeof (RwVec) / 2)));

RW_INLINE RwVec
rw_vec_select (RwVecInts condition, RwVec if_true, RwVec if_false)
{
  return (RwVec) ((condition & (RwVecInts) if_true) | (~condition & (RwVecInts) if_false));
}

RW_INLINE RwVec
rw_vec_splat (float value)
{
  return (RwVec){ value, value, value, value };
}

RW_INLINE RwVec
rw_vec_multiply_add (RwVec a, RwVec b, RwVec c)
{
  return a * b + c;
}

RW_INLINE RwVec
rw_vec_min (RwVec a, RwVec b)
{
  return rw_vec_select (a < b, a, b);
}

RW_INLINE RwVec
rw_vec_max (RwVec a, RwVec b)
{
  return rw_vec_select (a > b, a, b);
}

RW_INLINE RwVec
rw_vec_round (RwVec values)
{
  return values + 0x1.8p23F - 0x1.8p23F; /* floats near it are one apart */
}

RW_INLINE float
rw_vec_least (RwVec values)
{
  RwVec pairs = rw_vec_min (values, (RwVec){ values[2], values[3], values[0], values[1] });
  return pairs[0] < pairs[1] ? pairs[0] : pairs[1];
}

RW_INLINE float
rw_vec_total (RwVec values)
{
  return (values[0] + values[2]) + (values[1] + values[3]);
}

RW_INLINE RwVecBits
rw_vec_load_halves (const uint8_t *source)
{
  RwVecHalves halves;
  memcpy (&halves, source, sizeof halves);
  return __builtin_convertvector(halves, RwVecBits);
}

/* rw_fp16_to_float() without its branches. */
RW_INLINE RwVec
rw_vec_load_fp16 (const uint8_t *source)
{
  RwVecBits halves = rw_vec_load_halves (source);
  RwVecInts magnitude = (RwVecInts) (halves & 0x7fff);
  RwVecBits normal = (RwVecBits) (magnitude << 13) + RW_FP16_REBIAS;
  RwVec subnormal = __builtin_convertvector(magnitude, RwVec) * 0x1p-24F;

  normal |= (RwVecBits) (magnitude >= (int32_t) RW_FP16_INFINITY) & RW_FP32_INFINITY;
  normal |= (RwVecBits) (magnitude > (int32_t) RW_FP16_INFINITY) & RW_FP32_QUIET_BIT;
  RwVec absolute = rw_vec_select (magnitude < 0x400, subnormal, (RwVec) normal);
  return (RwVec) ((RwVecBits) absolute | (halves & 0x8000) << 16);
}

RW_INLINE RwVec
rw_vec_load_bf16 (const uint8_t *source)
{
  return (RwVec) (rw_vec_load_halves (source) << 16);
}

RW_INLINE void
rw_vec_store_fp16 (uint8_t *target, RwVec values)
{
  uint16_t halves[RW_LANES];
  for (size_t i = 0; i < RW_LANES; i++)
    halves[i] = rw_fp16_from_float (values[i]);
  memcpy (target, halves, sizeof halves);
}

RW_INLINE void
rw_vec_store_bf16 (uint8_t *target, RwVec values)
{
  RwVecHalves halves = __builtin_convertvector(rw_vec_round_to_bf16 (values), RwVecHalves);
  memcpy (target, &halves, sizeof halves);
}

RW_INLINE RwVec
rw_vec_load_pair (const uint8_t *source)
{
  float pair[2];
  memcpy (pair, source, sizeof pair);
  return (RwVec){ pair[0], pair[1], pair[0], pair[1] };
}

RW_INLINE RwVec
rw_vec_load_fp16_pair (const uint8_t *source)
{
  uint32_t pairs[2];
  memcpy (&pairs[0], source, sizeof *pairs);
  pairs[1] = pairs[0];
  return rw_vec_load_fp16 ((const uint8_t *) pairs);
}

RW_INLINE RwVec
rw_vec_splat_first (RwVec pair)
{
  return rw_vec_splat (pair[0]);
}

RW_INLINE RwVec
rw_vec_load_codes (const uint8_t *source, size_t bits)
{
  if (bits == 8)
    return __builtin_convertvector(((RwVecInts){ source[0], source[1], source[2], source[3] }),
                                   RwVec);

  /* Not every processor shifts lanes by different counts: mask in place, then scale down. */
  int32_t packed = bits == 4 ? source[0] | source[1] << 8 : source[0];
  RwVecInts units = { 1, 1 << bits, 1 << 2 * bits, 1 << 3 * bits };
  RwVecInts in_place = packed & units * ((1 << bits) - 1);
  return __builtin_convertvector(in_place, RwVec) * (1 / __builtin_convertvector(units, RwVec));
}

RW_INLINE RwVec
rw_vec_sort_codes (RwVec codes, size_t bits)
{
  (void) bits;
  return codes;
}

RW_INLINE void
rw_vec_store_codes (uint8_t *target, RwVec codes, size_t bits)
{
  RwVecBits whole = (RwVecBits) __builtin_convertvector(codes, RwVecInts);
  uint32_t packed = 0;

  for (size_t i = 0; i < RW_LANES; i++)
    packed |= whole[i] << i * bits;
  for (size_t i = 0; i < RW_LANES * bits / 8; i++)
    target[i] = (uint8_t) (packed >> i * 8);
}
