/* The vector layer for AVX2 with FMA and F16C. */
#pragma once

#include "kernels/cpu/vec/rw-vec-x86.h"

RW_INLINE RwVec
rw_vec_splat (float value)
{
  return _mm256_set1_ps (value);
}

RW_INLINE RwVec
rw_vec_multiply_add (RwVec a, RwVec b, RwVec c)
{
  return _mm256_fmadd_ps (a, b, c);
}

RW_INLINE RwVec
rw_vec_min (RwVec a, RwVec b)
{
  return _mm256_min_ps (a, b);
}

RW_INLINE RwVec
rw_vec_max (RwVec a, RwVec b)
{
  return _mm256_max_ps (a, b);
}

RW_INLINE RwVec
rw_vec_round (RwVec values)
{
  return _mm256_round_ps (values, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

RW_INLINE float
rw_vec_least (RwVec values)
{
  __m128 four = _mm_min_ps (_mm256_castps256_ps128 (values), _mm256_extractf128_ps (values, 1));
  __m128 two = _mm_min_ps (four, _mm_movehl_ps (four, four));
  return _mm_min_ss (two, _mm_movehdup_ps (two))[0];
}

RW_INLINE float
rw_vec_total (RwVec values)
{
  __m128 four = _mm256_castps256_ps128 (values) + _mm256_extractf128_ps (values, 1);
  __m128 two = four + _mm_movehl_ps (four, four);
  return two[0] + two[1];
}

RW_INLINE __m128i
rw_vec_to_uint16 (__m256i values)
{
  return _mm_packus_epi32 (_mm256_castsi256_si128 (values), _mm256_extracti128_si256 (values, 1));
}

RW_INLINE RwVec
rw_vec_load_fp16 (const uint8_t *source)
{
  return _mm256_cvtph_ps (_mm_loadu_si128 ((const __m128i_u *) source));
}

RW_INLINE RwVec
rw_vec_load_bf16 (const uint8_t *source)
{
  __m256i halves = _mm256_cvtepu16_epi32 (_mm_loadu_si128 ((const __m128i_u *) source));
  return (RwVec) _mm256_slli_epi32 (halves, 16);
}

RW_INLINE void
rw_vec_store_fp16 (uint8_t *target, RwVec values)
{
  _mm_storeu_si128 ((__m128i_u *) target, _mm256_cvtps_ph (values, _MM_FROUND_TO_NEAREST_INT));
}

RW_INLINE void
rw_vec_store_bf16 (uint8_t *target, RwVec values)
{
  __m256i halves = (__m256i) rw_vec_round_to_bf16 (values);
  _mm_storeu_si128 ((__m128i_u *) target, rw_vec_to_uint16 (halves));
}

RW_INLINE RwVec
rw_vec_load_pair (const uint8_t *source)
{
  return (RwVec) _mm256_broadcastq_epi64 (_mm_loadu_si64 (source));
}

RW_INLINE RwVec
rw_vec_load_fp16_pair (const uint8_t *source)
{
  float both;
  memcpy (&both, source, sizeof both);
  return _mm256_cvtph_ps ((__m128i) _mm_set1_ps (both));
}

RW_INLINE RwVec
rw_vec_splat_first (RwVec pair)
{
  return _mm256_moveldup_ps (pair);
}

RW_INLINE RwVec
rw_vec_load_codes (const uint8_t *source, size_t bits)
{
  if (bits == 8)
    return _mm256_cvtepi32_ps (_mm256_cvtepu8_epi32 (_mm_loadu_si64 (source)));

  __m256i packed = bits == 4 ? _mm256_broadcastd_epi32 (_mm_loadu_si32 (source))
                             : _mm256_broadcastw_epi16 (_mm_loadu_si16 (source));
  RwVecBits shifts = (RwVecBits){ 0, 1, 2, 3, 4, 5, 6, 7 } * (uint32_t) bits;
  return _mm256_cvtepi32_ps ((__m256i) ((RwVecBits) packed >> shifts & ((1U << bits) - 1)));
}

#define RW_VEC_HAS_QUADS

/* One shuffle and one shift, which the four calls share, put a lane's four codes at the bottom of
 * its four bytes. Each vector then costs only a mask, since it leaves its codes where they are. */
RW_INLINE RwVec
rw_vec_load_quad (const uint8_t *source, size_t bits, size_t place)
{
  if (bits == 8)
    return rw_vec_load_codes (source + place * RW_LANES, bits);

  RwVecBits first_bits = (RwVecBits){ 0, 1, 2, 3, 4, 5, 6, 7 } * (uint32_t) bits;
  RwVecBits picks = first_bits / 8 * 0x01010101 + (uint32_t) bits * 0x03020100;
  __m256i packed = bits == 4
                       ? _mm256_broadcastsi128_si256 (_mm_loadu_si128 ((const __m128i_u *) source))
                       : _mm256_broadcastq_epi64 (_mm_loadu_si64 (source));
  RwVecBits codes = (RwVecBits) _mm256_shuffle_epi8 (packed, (__m256i) picks) >> first_bits % 8;
  return _mm256_cvtepi32_ps ((__m256i) (codes & ((1U << bits) - 1) << 8 * place));
}

RW_INLINE float
rw_vec_quad_unit (size_t bits, size_t place)
{
  return bits == 8 ? 1 : (float) (1U << 8 * place);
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
  __m128i words = rw_vec_to_uint16 (_mm256_cvtps_epi32 (codes));
  rw_vec_pack_codes (target, _mm_packus_epi16 (words, words), RW_LANES, bits);
}

RW_INLINE void
rw_vec_store_quad (uint8_t *target, const RwVec codes[4], size_t bits)
{
  __m256i low = _mm256_packus_epi32 (_mm256_cvtps_epi32 (codes[0]), _mm256_cvtps_epi32 (codes[1]));
  __m256i high = _mm256_packus_epi32 (_mm256_cvtps_epi32 (codes[2]), _mm256_cvtps_epi32 (codes[3]));

  __m256i bytes = _mm256_packus_epi16 (low, high);

  /* Packing works within halves, and so leaves runs of four codes out of order. */
  if (bits == 8)
    {
      __m256i order = _mm256_setr_epi32 (0, 4, 1, 5, 2, 6, 3, 7);
      rw_vec_store (target, (RwVec) _mm256_permutevar8x32_epi32 (bytes, order));
      return;
    }

  __m256i pairs = _mm256_maddubs_epi16 (bytes, _mm256_set1_epi16 ((short) (1 | 0x100 << bits)));
  pairs = _mm256_packus_epi16 (pairs, pairs);
  __m128i packed
      = _mm_unpacklo_epi16 (_mm256_castsi256_si128 (pairs), _mm256_extracti128_si256 (pairs, 1));
  rw_vec_pack_codes (target, packed, 2 * RW_LANES, 2 * bits);
}

RW_INLINE __m128i
rw_vec_load_under_16_bytes (const uint8_t *source, size_t n_bytes)
{
  __m128i bytes = _mm_setzero_si128 ();

  if (n_bytes & 1)
    bytes = _mm_cvtsi32_si128 (source[n_bytes & 14]);
  if (n_bytes & 2)
    bytes = _mm_unpacklo_epi16 (_mm_loadu_si16 (source + (n_bytes & 12)), bytes);
  if (n_bytes & 4)
    bytes = _mm_unpacklo_epi32 (_mm_loadu_si32 (source + (n_bytes & 8)), bytes);
  if (n_bytes & 8)
    bytes = _mm_unpacklo_epi64 (_mm_loadu_si64 (source), bytes);
  return bytes;
}

/* In pieces, because AVX2's masked load takes only whole lanes, and faults under QEMU on those
 * that it leaves out. */
RW_INLINE RwVec
rw_vec_load_bytes (const uint8_t *source, size_t n_bytes)
{
  __m128i last = rw_vec_load_under_16_bytes (source + (n_bytes & 16), n_bytes & 15);

  if (n_bytes & 16)
    return (RwVec) _mm256_set_m128i (last, _mm_loadu_si128 ((const __m128i_u *) source));
  return (RwVec) _mm256_set_m128i (_mm_setzero_si128 (), last);
}

RW_INLINE void
rw_vec_stream (uint8_t *target, RwVec values)
{
  _mm256_stream_ps ((float *) target, values);
}
