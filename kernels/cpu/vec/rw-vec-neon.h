/* The vector layer for AArch64's Advanced SIMD. */
#pragma once

#include "kernels/cpu/vec/rw-vec-plain.h"

#include <arm_neon.h>

/* At most eight bytes, followed by zeros. */
RW_INLINE uint64_t
rw_load_word (const uint8_t *source, size_t n_bytes)
{
  uint64_t word = 0;
  memcpy (&word, source, n_bytes);
  return word;
}

RW_INLINE RwVec
rw_vec_splat (float value)
{
  return vdupq_n_f32 (value);
}

RW_INLINE RwVec
rw_vec_multiply_add (RwVec a, RwVec b, RwVec c)
{
  return vfmaq_f32 (c, a, b);
}

RW_INLINE RwVec
rw_vec_min (RwVec a, RwVec b)
{
  return vminq_f32 (a, b);
}

RW_INLINE RwVec
rw_vec_max (RwVec a, RwVec b)
{
  return vmaxq_f32 (a, b);
}

RW_INLINE RwVec
rw_vec_round (RwVec values)
{
  return vrndnq_f32 (values);
}

RW_INLINE float
rw_vec_least (RwVec values)
{
  return vminvq_f32 (values);
}

RW_INLINE float
rw_vec_total (RwVec values)
{
  return vaddvq_f32 (values);
}

RW_INLINE RwVec
rw_vec_load_fp16 (const uint8_t *source)
{
  return vcvt_f32_f16 (vreinterpret_f16_u8 (vld1_u8 (source)));
}

RW_INLINE RwVec
rw_vec_load_bf16 (const uint8_t *source)
{
  return (RwVec) vshll_n_u16 (vreinterpret_u16_u8 (vld1_u8 (source)), 16);
}

RW_INLINE void
rw_vec_store_fp16 (uint8_t *target, RwVec values)
{
  vst1_u8 (target, vreinterpret_u8_f16 (vcvt_f16_f32 (values)));
}

RW_INLINE void
rw_vec_store_bf16 (uint8_t *target, RwVec values)
{
  vst1_u8 (target, vreinterpret_u8_u16 (vmovn_u32 (rw_vec_round_to_bf16 (values))));
}

RW_INLINE RwVec
rw_vec_load_pair (const uint8_t *source)
{
  return (RwVec) vdupq_n_u64 (rw_load_word (source, 8));
}

RW_INLINE RwVec
rw_vec_load_fp16_pair (const uint8_t *source)
{
  return vcvt_f32_f16 (vreinterpret_f16_u32 (vdup_n_u32 ((uint32_t) rw_load_word (source, 4))));
}

RW_INLINE RwVec
rw_vec_splat_first (RwVec pair)
{
  return vdupq_laneq_f32 (pair, 0);
}

RW_INLINE RwVec
rw_vec_load_codes (const uint8_t *source, size_t bits)
{
  /* Loading straight into every lane spares a move between register files. */
  RwVecBits packed = bits == 8   ? (RwVecBits) vdupq_n_u32 ((uint32_t) rw_load_word (source, 4))
                     : bits == 4 ? (RwVecBits) vdupq_n_u16 ((uint16_t) rw_load_word (source, 2))
                                 : (RwVecBits) vdupq_n_u8 (*source);
  RwVecBits shifts = (RwVecBits){ 0, 1, 2, 3 } * (uint32_t) bits;
  return vcvtq_f32_u32 (packed >> shifts & ((1U << bits) - 1));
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
  RwVecBits shifts = (RwVecBits){ 0, 1, 2, 3 } * (uint32_t) bits;
  uint32_t packed = vaddvq_u32 ((RwVecBits) vcvtq_u32_f32 (codes) << shifts);
  memcpy (target, &packed, RW_LANES * bits / 8);
}
