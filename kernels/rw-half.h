/* One value at a time between fp32, fp16 and bf16. Narrowing rounds to nearest, ties to even.
 * A NaN turns quiet and keeps the top of its payload, as it does in x86's own conversions. */
#pragma once

#include <stdint.h>
#include <string.h>

#define RW_FP32_INFINITY 0x7f800000U
#define RW_FP32_QUIET_BIT 0x00400000U
#define RW_FP16_INFINITY 0x7c00U
#define RW_FP16_QUIET_BIT 0x0200U
#define RW_FP16_REBIAS ((127U - 15U) << 23) /* between the two formats' exponents */

static inline uint32_t
rw_float_to_bits (float value)
{
  uint32_t bits;
  memcpy (&bits, &value, sizeof bits);
  return bits;
}

static inline float
rw_float_from_bits (uint32_t bits)
{
  float value;
  memcpy (&value, &bits, sizeof value);
  return value;
}

/* @bits / 2^@shift, to nearest even. */
static inline uint32_t
rw_round_bits (uint32_t bits, unsigned shift)
{
  return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

static inline float
rw_fp16_to_float (uint16_t half)
{
  uint32_t sign = (half & 0x8000U) << 16, magnitude = half & 0x7fffU, bits;

  if (magnitude < 0x400)
    bits = rw_float_to_bits ((float) magnitude * 0x1p-24F);
  else if (magnitude < RW_FP16_INFINITY)
    bits = (magnitude << 13) + RW_FP16_REBIAS;
  else if (magnitude == RW_FP16_INFINITY)
    bits = RW_FP32_INFINITY;
  else
    bits = RW_FP32_INFINITY | RW_FP32_QUIET_BIT | magnitude << 13;
  return rw_float_from_bits (sign | bits);
}

static inline uint16_t
rw_fp16_from_float (float value)
{
  uint32_t sign = rw_float_to_bits (value) >> 16 & 0x8000U;
  uint32_t magnitude = rw_float_to_bits (value) & 0x7fffffffU, half;

  if (magnitude < rw_float_to_bits (0x1p-14F))
    /* Floats next to 0.5 are as far apart as subnormal halves, so the addition rounds. */
    half = rw_float_to_bits (rw_float_from_bits (magnitude) + 0.5F) - rw_float_to_bits (0.5F);
  else if (magnitude < rw_float_to_bits (0x1p16F))
    half = rw_round_bits (magnitude - RW_FP16_REBIAS, 13);
  else if (magnitude <= RW_FP32_INFINITY)
    half = RW_FP16_INFINITY;
  else
    half = RW_FP16_INFINITY | RW_FP16_QUIET_BIT | (magnitude >> 13 & 0x3ffU);
  return (uint16_t) (sign | half);
}

static inline float
rw_bf16_to_float (uint16_t half)
{
  return rw_float_from_bits ((uint32_t) half << 16);
}

static inline uint16_t
rw_bf16_from_float (float value)
{
  uint32_t bits = rw_float_to_bits (value);

  if ((bits & 0x7fffffffU) > RW_FP32_INFINITY)
    return (uint16_t) ((bits | RW_FP32_QUIET_BIT) >> 16);
  return (uint16_t) rw_round_bits (bits, 16);
}
