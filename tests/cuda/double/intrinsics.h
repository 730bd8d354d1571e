/* What nvcc gives a kernel, for the host's compiler. */
#pragma once

#include "grid.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <utility>

#undef __shared__
#undef __launch_bounds__
#undef __grid_constant__
#undef __constant__
#define __constant__
#define __shared__ static /* blocks run one after another */
#define __launch_bounds__(...)
#define __grid_constant__

template <typename To, typename From>
To
copy_bits (From from)
{
  To to{};
  memcpy (&to, &from, std::min (sizeof to, sizeof from));
  return to;
}

inline float
__uint_as_float (unsigned bits)
{
  return copy_bits<float> (bits);
}

template <typename T>
T
__ldg (const T *address)
{
  T value{};
  if (check_kernel_access (Access::load, address, sizeof value))
    memcpy (&value, address, sizeof value);
  return value;
}

template <typename T>
void
__stwb (T *address, T value)
{
  if (check_kernel_access (Access::store, address, sizeof value))
    memcpy (address, &value, sizeof value);
}

template <typename T>
void
__stcs (T *address, T value)
{
  __stwb (address, value);
}

/* The kernels use this one where threads may race for a place. */
template <typename T>
void
__stcg (T *address, T value)
{
  if (check_kernel_access (Access::atomic, address, sizeof value))
    memcpy (address, &value, sizeof value);
}

/* A selector's fourth bit would spread the byte's sign, which __byte_perm() leaves out. */
inline unsigned
__byte_perm (unsigned low, unsigned high, unsigned selectors)
{
  uint64_t bytes = uint64_t{ high } << 32 | low;
  unsigned result = 0;
  for (unsigned i = 0; i < 4; i++)
    result |= (bytes >> (selectors >> 4 * i & 7) * 8 & 0xff) << 8 * i;
  return result;
}

inline unsigned
__popc (unsigned bits)
{
  return __builtin_popcount (bits);
}

inline unsigned
__ffs (int bits)
{
  return __builtin_ffs (bits);
}

/* Fibers switch only at barriers and warp calls, so these are atomic as they stand. */

template <typename T>
bool
may_change (T *address)
{
  return check_kernel_access (Access::atomic, address, sizeof (T));
}

template <typename T>
T
atomicExch (T *address, T value)
{
  return may_change (address) ? std::exchange (*address, value) : 0;
}

template <typename T>
T
atomicAdd (T *address, T value)
{
  return may_change (address) ? std::exchange (*address, *address + value) : 0;
}

template <typename T>
T
atomicCAS (T *address, T expected, T value)
{
  return may_change (address) ? std::exchange (*address, *address == expected ? value : *address)
                              : 0;
}

inline void
__threadfence ()
{
}

inline void
__syncthreads (int line = __builtin_LINE())
{
  meet_block (line);
}

inline unsigned
get_lane ()
{
  return threadIdx.x % WARP_SIZE;
}

template <typename T>
T
read_lane (unsigned mask, T value, unsigned lane, int line)
{
  return copy_bits<T> (meet_warp (mask, copy_bits<uint64_t> (value), line)[lane]);
}

template <typename T>
T
__shfl_sync (unsigned mask, T value, unsigned source, unsigned width, int line = __builtin_LINE())
{
  return read_lane (mask, value, get_lane () / width * width + source % width, line);
}

template <typename T>
T
__shfl_xor_sync (unsigned mask, T value, unsigned distance, int line = __builtin_LINE())
{
  return read_lane (mask, value, (get_lane () ^ distance) % WARP_SIZE, line);
}

template <typename T>
T
__shfl_up_sync (unsigned mask, T value, unsigned distance, int line = __builtin_LINE())
{
  return read_lane (mask, value, get_lane () - (get_lane () >= distance ? distance : 0), line);
}

inline unsigned
__ballot_sync (unsigned mask, bool vote, int line = __builtin_LINE())
{
  const uint64_t *votes = meet_warp (mask, vote, line);
  unsigned ballot = 0;
  for (unsigned lane = 0; lane < WARP_SIZE; lane++)
    ballot |= votes[lane] << lane;
  return ballot;
}

inline bool
__any_sync (unsigned mask, bool vote, int line = __builtin_LINE())
{
  return __ballot_sync (mask, vote, line) != 0;
}

inline void
__syncwarp (int line = __builtin_LINE())
{
  meet_warp (0xffffffffU, 0, line);
}
