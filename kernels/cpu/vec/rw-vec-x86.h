/* What the AVX2 and AVX-512 layers share. */
#pragma once

#include <immintrin.h>

typedef uint32_t RwVecBits __attribute__ ((vector_size (sizeof (RwVec))));

/* rw_bf16_from_float(), in the low half of each lane. */
RW_INLINE RwVecBits
rw_vec_round_to_bf16 (RwVec values)
{
  RwVecBits bits = (RwVecBits) values;
  RwVecBits is_nan = (RwVecBits) ((bits & 0x7fffffff) > RW_FP32_INFINITY);
  RwVecBits rounded = bits + 0x7fff + (bits >> 16 & 1);
  return ((is_nan & (bits | RW_FP32_QUIET_BIT)) | (~is_nan & rounded)) >> 16;
}

/* Stores the first RW_LANES bytes of @codes, in @bits each. */
RW_INLINE void
rw_vec_pack_codes (uint8_t *target, __m128i codes, size_t bits)
{
  /* Each round joins neighbours into one byte. */
#pragma GCC unroll 2
  for (size_t width = bits; width < 8; width *= 2)
    {
      codes = _mm_maddubs_epi16 (codes, _mm_set1_epi16 ((short) (1 | 0x100 << width)));
      codes = _mm_packus_epi16 (codes, codes);
    }
  memcpy (target, &codes, RW_LANES * bits / 8);
}

RW_INLINE void
rw_vec_load_fp16_pair (const uint8_t *source, float *first, float *second)
{
  __m128 pair = _mm_cvtph_ps (_mm_loadu_si32 (source));
  *first = pair[0];
  *second = pair[1];
}

RW_INLINE void
rw_vec_stream_fence (void)
{
  _mm_sfence ();
}
