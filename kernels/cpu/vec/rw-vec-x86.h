/* What the AVX2 and AVX-512 layers share. */
#pragma once

#include <immintrin.h>

/* Stores the first @n_codes bytes of @codes, in @bits each. */
RW_INLINE void
rw_vec_pack_codes (uint8_t *target, __m128i codes, size_t n_codes, size_t bits)
{
  /* Each round joins neighbours into one byte. */
#pragma GCC unroll 2
  for (size_t width = bits; width < 8; width *= 2)
    {
      codes = _mm_maddubs_epi16 (codes, _mm_set1_epi16 ((short) (1 | 0x100 << width)));
      codes = _mm_packus_epi16 (codes, codes);
    }
  memcpy (target, &codes, n_codes * bits / 8);
}

RW_INLINE void
rw_vec_stream_fence (void)
{
  _mm_sfence ();
}
