/* The vector layer: all that the kernels know of an instruction set.
 *
 * RwVec is a GNU C vector of RW_LANES floats, on which + - * / work. A layer defines the functions
 * declared here. Addresses need no alignment, and exactly RW_LANES values or codes are touched. */
#pragma once

#include "kernels/rw-half.h"

#include <stddef.h>

/* For functions whose constant arguments, such as a format, must fold away in each caller.
 * A sanitizer takes minutes over all those copies, and finds as much in one. */
#ifdef RW_SANITIZED
#define RW_INLINE static inline
#define RW_FLATTEN
#else
#define RW_INLINE static inline __attribute__ ((always_inline))
#define RW_FLATTEN __attribute__ ((flatten))
#endif

#if defined RW_SET_AVX512
#define RW_LANES ((size_t) 16)
#define RW_VEC_LAYER "kernels/cpu/vec/rw-vec-avx512.h"
#elif defined RW_SET_AVX2
#define RW_LANES ((size_t) 8)
#define RW_VEC_LAYER "kernels/cpu/vec/rw-vec-avx2.h"
#elif defined RW_SET_NEON
#define RW_LANES ((size_t) 4)
#define RW_VEC_LAYER "kernels/cpu/vec/rw-vec-neon.h"
#else
#define RW_LANES ((size_t) 4)
#define RW_VEC_LAYER "kernels/cpu/vec/rw-vec-portable.h"
#endif

typedef float RwVec __attribute__ ((vector_size (RW_LANES * sizeof (float))));
typedef uint32_t RwVecBits __attribute__ ((vector_size (sizeof (RwVec))));

RW_INLINE RwVec rw_vec_splat (float value);
RW_INLINE RwVec rw_vec_multiply_add (RwVec a, RwVec b, RwVec c); /* fused, if that is fast */
RW_INLINE RwVec rw_vec_min (RwVec a, RwVec b);
RW_INLINE RwVec rw_vec_max (RwVec a, RwVec b);
RW_INLINE RwVec rw_vec_round (RwVec values); /* to even; their size is below 2^22 */

/* Across the lanes. */
RW_INLINE float rw_vec_least (RwVec values);
RW_INLINE float rw_vec_total (RwVec values);

/* These give the same bits as kernels/rw-half.h. */
RW_INLINE RwVec rw_vec_load_fp16 (const uint8_t *source);
RW_INLINE RwVec rw_vec_load_bf16 (const uint8_t *source);
RW_INLINE void rw_vec_store_fp16 (uint8_t *target, RwVec values);
RW_INLINE void rw_vec_store_bf16 (uint8_t *target, RwVec values);

/* Two numbers, in turns through all the lanes; and every lane of such a vector set to the first. */
RW_INLINE RwVec rw_vec_load_pair (const uint8_t *source);
RW_INLINE RwVec rw_vec_load_fp16_pair (const uint8_t *source);
RW_INLINE RwVec rw_vec_splat_first (RwVec pair);

/* Codes of 8, 4 or 2 bits come in whichever lane order is fastest. Sorting puts them, or sums of
 * them, in column order. Storing takes whole numbers in column order and in range. */
RW_INLINE RwVec rw_vec_load_codes (const uint8_t *source, size_t bits);
RW_INLINE RwVec rw_vec_sort_codes (RwVec codes, size_t bits);
RW_INLINE void rw_vec_store_codes (uint8_t *target, RwVec codes, size_t bits);

/* A quad is four vectors of codes. Loading gives the one at @place times its unit, a power of two.
 * A layer that gains by handling four at once defines these, and RW_VEC_HAS_QUADS. */
RW_INLINE RwVec rw_vec_load_quad (const uint8_t *source, size_t bits, size_t place);
RW_INLINE float rw_vec_quad_unit (size_t bits, size_t place);
RW_INLINE void rw_vec_store_quad (uint8_t *target, const RwVec codes[4], size_t bits);

/* Fewer bytes than a vector has, followed by zeros. */
RW_INLINE RwVec rw_vec_load_bytes (const uint8_t *source, size_t n_bytes);

/* A store that bypasses the caches, to an aligned address. A kernel that streams ends with the
 * fence, after which other threads see the values. */
RW_INLINE void rw_vec_stream (uint8_t *target, RwVec values);
RW_INLINE void rw_vec_stream_fence (void);

RW_INLINE RwVec
rw_vec_load (const void *source)
{
  RwVec values;
  memcpy (&values, source, sizeof values);
  return values;
}

RW_INLINE void
rw_vec_store (void *target, RwVec values)
{
  memcpy (target, &values, sizeof values);
}

/* rw_bf16_from_float(), in the low half of each lane. */
RW_INLINE RwVecBits
rw_vec_round_to_bf16 (RwVec values)
{
  RwVecBits bits = (RwVecBits) values;
  RwVecBits is_nan = (RwVecBits) ((bits & 0x7fffffff) > RW_FP32_INFINITY);
  RwVecBits rounded = bits + 0x7fff + (bits >> 16 & 1);
  return ((is_nan & (bits | RW_FP32_QUIET_BIT)) | (~is_nan & rounded)) >> 16;
}

#include RW_VEC_LAYER

#ifndef RW_VEC_HAS_QUADS

RW_INLINE RwVec
rw_vec_load_quad (const uint8_t *source, size_t bits, size_t place)
{
  return rw_vec_load_codes (source + place * RW_LANES * bits / 8, bits);
}

RW_INLINE float
rw_vec_quad_unit (size_t bits, size_t place)
{
  (void) bits;
  (void) place;
  return 1;
}

RW_INLINE void
rw_vec_store_quad (uint8_t *target, const RwVec codes[4], size_t bits)
{
#pragma GCC unroll 4
  for (size_t place = 0; place < 4; place++)
    rw_vec_store_codes (target + place * RW_LANES * bits / 8, codes[place], bits);
}

#endif
