/* The vector layer for AVX-512 F, BW, DQ and VL. */
#pragma once

#include "kernels/cpu/vec/rw-vec-x86.h"

RW_INLINE RwVec
rw_vec_splat (float value)
{
  return _mm512_set1_ps (value);
}

RW_INLINE RwVec
rw_vec_multiply_add (RwVec a, RwVec b, RwVec c)
{
  return _mm512_fmadd_ps (a, b, c);
}

RW_INLINE RwVec
rw_vec_min (RwVec a, RwVec b)
{
  return _mm512_min_ps (a, b);
}

RW_INLINE RwVec
rw_vec_max (RwVec a, RwVec b)
{
  return _mm512_max_ps (a, b);
}

RW_INLINE RwVec
rw_vec_round (RwVec values)
{
  return _mm512_maskz_roundscale_ps (0xffff, values, _MM_FROUND_TO_NEAREST_INT);
}

RW_INLINE float
rw_vec_least (RwVec values)
{
  return _mm512_reduce_min_ps (values);
}

RW_INLINE float
rw_vec_total (RwVec values)
{
  return _mm512_reduce_add_ps (values);
}

RW_INLINE RwVec
rw_vec_load_fp16 (const uint8_t *source)
{
  return _mm512_cvtph_ps (_mm256_loadu_si256 ((const __m256i_u *) source));
}

RW_INLINE RwVec
rw_vec_load_bf16 (const uint8_t *source)
{
  __m512i halves = _mm512_cvtepu16_epi32 (_mm256_loadu_si256 ((const __m256i_u *) source));
  return (RwVec) _mm512_slli_epi32 (halves, 16);
}

RW_INLINE void
rw_vec_store_fp16 (uint8_t *target, RwVec values)
{
  __m256i halves = _mm512_maskz_cvtps_ph (0xffff, values, _MM_FROUND_TO_NEAREST_INT);
  _mm256_storeu_si256 ((__m256i_u *) target, halves);
}

RW_INLINE void
rw_vec_store_bf16 (uint8_t *target, RwVec values)
{
  __m512i halves = (__m512i) rw_vec_round_to_bf16 (values);
  _mm256_storeu_si256 ((__m256i_u *) target, _mm512_cvtepi32_epi16 (halves));
}

RW_INLINE RwVec
rw_vec_load_pair (const uint8_t *source)
{
  return (RwVec) _mm512_broadcastq_epi64 (_mm_loadu_si64 (source));
}

RW_INLINE RwVec
rw_vec_load_fp16_pair (const uint8_t *source)
{
  return _mm512_cvtph_ps (_mm256_broadcastd_epi32 (_mm_loadu_si32 (source)));
}

RW_INLINE RwVec
rw_vec_splat_first (RwVec pair)
{
  return _mm512_moveldup_ps (pair);
}

/* A permutation reads only the low four bits of each index, so it masks and converts at once. */
RW_INLINE RwVec
rw_vec_load_codes (const uint8_t *source, size_t bits)
{
  const RwVecBits lanes = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

  if (bits == 8)
    return _mm512_cvtepi32_ps (_mm512_cvtepu8_epi32 (_mm_loadu_si128 ((const __m128i_u *) source)));

  /* Of 4-bit codes, even lanes see the first eight and odd lanes the rest. */
  RwVecBits shifted
      = bits == 4 ? (RwVecBits) _mm512_broadcastq_epi64 (_mm_loadu_si64 (source)) >> lanes / 2 * 4
                  : (RwVecBits) _mm512_broadcastd_epi32 (_mm_loadu_si32 (source)) >> lanes * 2;
  RwVec codes = __builtin_convertvector(lanes & ((1U << bits) - 1), RwVec);
  return _mm512_permutexvar_ps ((__m512i) shifted, codes);
}

RW_INLINE RwVec
rw_vec_sort_codes (RwVec codes, size_t bits)
{
  const RwVecBits evens_then_odds = { 0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15 };
  return bits == 4 ? (RwVec) _mm512_permutexvar_ps ((__m512i) evens_then_odds, codes) : codes;
}

RW_INLINE void
rw_vec_store_codes (uint8_t *target, RwVec codes, size_t bits)
{
  rw_vec_pack_codes (target, _mm512_cvtepi32_epi8 (_mm512_cvtps_epi32 (codes)), RW_LANES, bits);
}

RW_INLINE RwVec
rw_vec_load_bytes (const uint8_t *source, size_t n_bytes)
{
  return (RwVec) _mm512_maskz_loadu_epi8 ((UINT64_C (1) << n_bytes) - 1, source);
}

RW_INLINE void
rw_vec_stream (uint8_t *target, RwVec values)
{
  _mm512_stream_ps ((float *) target, values);
}
