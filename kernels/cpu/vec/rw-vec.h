/* The vector layer: all that the kernels know of an instruction set.
 *
 * A layer defines RwVec, a GNU C vector of RW_LANES floats on which + - * / work, and the functions
 * declared here. Addresses need no alignment, and exactly RW_LANES values or codes are touched. */
#pragma once

#include "kernels/rw-half.h"

#include <stddef.h>

/* For functions whose constant arguments, such as a format, must fold away in each caller. */
#define RW_INLINE static inline __attribute__ ((always_inline))

#if defined RW_SET_AVX512
#define RW_LANES ((size_t) 16)
#define RW_VEC_LAYER "kernels/cpu/vec/rw-vec-avx512.h"
#elif defined RW_SET_AVX2
#define RW_LANES ((size_t) 8)
#define RW_VEC_LAYER "kernels/cpu/vec/rw-vec-avx2.h"
#else
#define RW_LANES ((size_t) 4)
#define RW_VEC_LAYER "kernels/cpu/vec/rw-vec-portable.h"
#endif

typedef float RwVec __attribute__ ((vector_size (RW_LANES * sizeof (float))));

RW_INLINE RwVec rw_vec_splat (float value);
RW_INLINE RwVec rw_vec_multiply_add (RwVec a, RwVec b, RwVec c); /* fused, if that is fast */
RW_INLINE RwVec rw_vec_min (RwVec a, RwVec b);
RW_INLINE RwVec rw_vec_max (RwVec a, RwVec b);

/* Across the lanes. */
RW_INLINE float rw_vec_least (RwVec values);
RW_INLINE float rw_vec_total (RwVec values);

/* These give the same bits as kernels/rw-half.h. */
RW_INLINE RwVec rw_vec_load_fp16 (const uint8_t *source);
RW_INLINE RwVec rw_vec_load_bf16 (const uint8_t *source);
RW_INLINE void rw_vec_store_fp16 (uint8_t *target, RwVec values);
RW_INLINE void rw_vec_store_bf16 (uint8_t *target, RwVec values);
RW_INLINE void rw_vec_load_fp16_pair (const uint8_t *source, float *first, float *second);

/* Codes of 8, 4 or 2 bits come in whichever lane order is fastest. Sorting puts them, or sums of
 * them, in column order. Storing takes values in column order and in range, and rounds to even. */
RW_INLINE RwVec rw_vec_load_codes (const uint8_t *source, size_t bits);
RW_INLINE RwVec rw_vec_sort_codes (RwVec codes, size_t bits);
RW_INLINE void rw_vec_store_codes (uint8_t *target, RwVec codes, size_t bits);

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

#include RW_VEC_LAYER
