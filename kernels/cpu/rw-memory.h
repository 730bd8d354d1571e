/* How the kernels treat the caches. */
#pragma once

#include "kernels/cpu/vec/rw-vec.h"
#include "kernels/rw-rows.h"

#include <stdbool.h>

/* An output of this size leaves a core's own caches before anyone reads it. */
#define RW_STREAM_MIN_BYTES ((size_t) 4 << 20)

/* Whether to stream @n_bytes into each of @n_rows rows. A partly streamed line is very slow. */
RW_INLINE bool
rw_should_stream (const uint8_t *base, size_t stride, size_t n_rows, size_t n_bytes)
{
  return n_rows * stride >= RW_STREAM_MIN_BYTES
         && ((uintptr_t) base | stride | n_bytes) % RW_CACHE_LINE == 0;
}

RW_INLINE void
rw_stream (uint8_t *target, const void *source, size_t n_bytes)
{
  for (size_t offset = 0; offset < n_bytes; offset += sizeof (RwVec))
    rw_vec_stream (target + offset, rw_vec_load ((const uint8_t *) source + offset));
}

/* Asks for the lines that hold @n_bytes at @address. It is an integer because it may come from an
 * unchecked id: a prefetch never faults, but a pointer may not leave its array. To spare
 * instructions, it takes it that whole lines start on a line, a power of two bytes on a multiple of
 * it, and anything else on a word. */
RW_INLINE void
rw_prefetch (uintptr_t address, size_t n_bytes)
{
#pragma GCC unroll 16
  for (size_t offset = 0; offset < n_bytes; offset += RW_CACHE_LINE)
    __builtin_prefetch ((const void *) (address + offset));
  if (n_bytes % RW_CACHE_LINE > sizeof (uint32_t) && (n_bytes & (n_bytes - 1)) != 0)
    __builtin_prefetch ((const void *) (address + n_bytes - 1));
}

RW_INLINE size_t
rw_index_bytes (bool is_64_bit)
{
  return is_64_bit ? sizeof (int64_t) : sizeof (int32_t);
}

/* An index of either width. A negative one becomes larger than any row count. */
RW_INLINE uint64_t
rw_index_at (const void *indices, bool are_64_bit, size_t place)
{
  return (uint64_t) (are_64_bit ? ((const int64_t *) indices)[place]
                                : ((const int32_t *) indices)[place]);
}
