/* How the kernels read and write. Batches, rows and outputs are reached only through load() and
 * store(), so the host emulation in tests/cuda sees every such address. */
#pragma once

#include "kernels/cuda/rw-cuda.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define RW_KERNEL extern "C" __global__ void
#define RW_DEVICE static __device__ __forceinline__

/* Every shuffle and vote names the whole warp, so before the last of them only a whole warp may
 * return. */
constexpr unsigned WHOLE_WARP = 0xffffffffU;

/* Element @index of an array of T that nothing writes while the kernel runs. */
template <typename T>
RW_DEVICE T
load (const void *array, uint64_t index = 0)
{
  return __ldg (static_cast<const T *> (array) + index);
}

/* A load that the compiler may not put off past the next __syncwarp(), as it may put off load(). */
template <typename T>
RW_DEVICE T
load_now (const void *address)
{
#ifdef __CUDACC__
  __builtin_assume (__isGlobal (address));
  return *static_cast<const T *> (address);
#else
  return load<T> (address);
#endif
}

template <typename T>
RW_DEVICE void
store (void *array, uint64_t index, T value)
{
  __stwb (static_cast<T *> (array) + index, value);
}

/* For a place that threads may race for, where it does not matter which of them wins. */
template <typename T>
RW_DEVICE void
store_contended (T *array, uint64_t index, T value)
{
  __stcg (array + index, value);
}

/* Asks for some bytes to be brought to the L2 cache. */
RW_DEVICE void
prefetch (const void *address)
{
#ifdef __CUDACC__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global (address)));
#else
  load<uint8_t> (address);
#endif
}

RW_DEVICE unsigned
get_lane_in_warp ()
{
  return threadIdx.x % RW_CUDA_WARP;
}

/* Gives back a value that is the same in every lane. The compiler then knows that it is, and keeps
 * what follows from it in registers that the warp shares. */
RW_DEVICE uint32_t
share (uint32_t value)
{
  return __shfl_sync (WHOLE_WARP, value, 0, RW_CUDA_WARP);
}

/* The compiler would otherwise widen @size ahead of a loop, and multiply in 64 bits within it. */
RW_DEVICE const uint8_t *
step_over (const uint8_t *data, uint32_t count, uint32_t size)
{
#ifdef __CUDACC__
  asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(data) : "r"(count), "r"(size));
  return data;
#else
  return data + uint64_t{ count } * size;
#endif
}

/* A negative index becomes a huge one, so one comparison checks both ends of a range. */
RW_DEVICE uint64_t
load_index (RwCudaIndices indices, uint64_t place)
{
  return indices.is_64_bit ? load<int64_t> (indices.data, place)
                           : load<int32_t> (indices.data, place);
}

template <typename T>
RW_DEVICE T
lesser (T a, T b)
{
  return a < b ? a : b;
}

template <typename T>
RW_DEVICE T
greater (T a, T b)
{
  return a > b ? a : b;
}

RW_DEVICE bool
is_aligned (const void *address, unsigned n_bytes)
{
  return reinterpret_cast<uintptr_t> (address) % n_bytes == 0;
}

RW_DEVICE unsigned
get_value_size (RwRowFormat format)
{
  return format == RW_ROW_FP32 ? 4 : 2;
}

RW_DEVICE float
widen_fp16 (uint32_t bits)
{
  return __half2float (__ushort_as_half (static_cast<uint16_t> (bits)));
}

RW_DEVICE uint32_t
narrow (RwRowFormat format, float value)
{
  return format == RW_ROW_FP16 ? __half_as_ushort (__float2half_rn (value))
                               : __bfloat16_as_ushort (__float2bfloat16_rn (value));
}

/* Stores four values, or the first @n_values if that is fewer: at once where @target allows. */
RW_DEVICE void
store_quad (uint8_t *target, RwRowFormat format, const float *values, unsigned n_values)
{
  bool is_vector = n_values >= 4 && is_aligned (target, 4 * get_value_size (format));
  if (format == RW_ROW_FP32)
    {
      if (is_vector)
        return store (target, 0, float4{ values[0], values[1], values[2], values[3] });
#pragma unroll
      for (unsigned i = 0; i < 4; i++)
        if (i < n_values)
          store (target, i, values[i]);
      return;
    }

  uint32_t halves[4];
#pragma unroll
  for (unsigned i = 0; i < 4; i++)
    halves[i] = narrow (format, values[i]);
  if (is_vector)
    return store (target, 0, uint2{ halves[0] | halves[1] << 16, halves[2] | halves[3] << 16 });
#pragma unroll
  for (unsigned i = 0; i < 4; i++)
    if (i < n_values)
      store (target, i, static_cast<uint16_t> (halves[i]));
}
