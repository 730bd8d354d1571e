/* The calls that allocate and copy. */
#include "machine.h"

#include <cstring>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr size_t ARENA_SIZE = size_t{ 64 } << 30, ALIGNMENT = 256;

/* New memory holds NaNs and negative numbers, as far as this. Past it, pages stay untouched. */
constexpr size_t MAX_SPOILT_BYTES = size_t{ 1 } << 20;

static void *
to_pointer (CUdeviceptr address)
{
  return reinterpret_cast<void *> (address);
}

/* Its pages are zeros, and take no memory until they are touched. */
template <typename T>
static void
reserve_once (T *&addresses, size_t count, int protection)
{
  if (addresses != nullptr)
    return;
  void *start = mmap (nullptr, count * sizeof (T), protection,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    throw Failure{ CUDA_ERROR_OUT_OF_MEMORY };
  addresses = static_cast<T *> (start);
}

/* Gives a block that is out of reach, with a gap after it. */
static uint8_t *
add_block (Memory &memory, size_t size, size_t alignment)
{
  reserve_once (memory.arena, ARENA_SIZE, PROT_NONE);
  reserve_once (memory.touches, ARENA_SIZE / 2, PROT_READ | PROT_WRITE);
  size_t span = (size / alignment + 2) * alignment;
  if (size > ARENA_SIZE || span > ARENA_SIZE - memory.arena_used)
    throw Failure{ CUDA_ERROR_OUT_OF_MEMORY };

  uint8_t *data = memory.arena + memory.arena_used;
  memory.arena_used += span;
  memory.blocks[reinterpret_cast<uintptr_t> (data)] = size;
  ASAN_POISON_MEMORY_REGION (data + size, span - size);
  machine ().counts.n_allocations++;
  machine ().counts.n_objects++;
  return data;
}

static size_t
count_free_bytes (const Gpu &gpu)
{
  return gpu.capacity - machine ().counts.n_bytes[gpu.id];
}

CUresult
cuMemGetInfo (size_t *free, size_t *total)
{
  return serve (Call::ordinary, [&] {
    *free = count_free_bytes (current_gpu ());
    *total = current_gpu ().capacity;
  });
}

CUresult
cuMemAlloc (CUdeviceptr *dptr, size_t bytesize)
{
  return serve (Call::allocation, [&] {
    Gpu &gpu = current_gpu ();
    require_no_capture ();
    require (bytesize > 0, CUDA_ERROR_INVALID_VALUE);
    if (bytesize > count_free_bytes (gpu))
      throw Failure{ CUDA_ERROR_OUT_OF_MEMORY };

    uint8_t *data = add_block (gpu.memory, bytesize, ALIGNMENT);
    run_on (gpu, [&] { memset (data, 0xff, std::min (bytesize, MAX_SPOILT_BYTES)); });
    *dptr = reinterpret_cast<CUdeviceptr> (data);
    machine ().counts.n_bytes[gpu.id] += bytesize;
  });
}

CUresult
cuMemFree (CUdeviceptr dptr)
{
  return serve (Call::infallible, [&] {
    Gpu &gpu = current_gpu ();
    require_no_capture ();
    auto block = gpu.memory.blocks.extract (dptr);
    require (!block.empty (), CUDA_ERROR_INVALID_VALUE);
    ASAN_POISON_MEMORY_REGION (to_pointer (dptr), std::min (block.mapped (), MAX_SPOILT_BYTES));
    machine ().counts.n_bytes[gpu.id] -= block.mapped ();
    machine ().counts.n_objects--;
    machine ().counts.n_waits++;
  });
}

CUresult
cuMemHostAlloc (void **pp, size_t bytesize, unsigned Flags)
{
  return serve (Call::allocation, [&] {
    current_gpu ();
    require_no_capture ();
    require (bytesize > 0 && Flags == CU_MEMHOSTALLOC_PORTABLE, CUDA_ERROR_INVALID_VALUE);
    *pp = add_block (machine ().pinned, bytesize, getpagesize ());
    mprotect (*pp, bytesize, PROT_READ | PROT_WRITE);
    madvise (*pp, bytesize, MADV_DONTFORK);
    memset (*pp, 0xff, std::min (bytesize, MAX_SPOILT_BYTES));
    machine ().counts.n_pinned_bytes += bytesize;
  });
}

CUresult
cuMemFreeHost (void *p)
{
  return serve (Call::infallible, [&] {
    current_gpu ();
    require_no_capture ();
    auto block = machine ().pinned.blocks.extract (reinterpret_cast<uintptr_t> (p));
    require (!block.empty (), CUDA_ERROR_INVALID_VALUE);
    madvise (p, block.mapped (), MADV_DONTNEED);
    mprotect (p, block.mapped (), PROT_NONE);
    machine ().counts.n_pinned_bytes -= block.mapped ();
    machine ().counts.n_objects--;
    machine ().counts.n_waits++;
  });
}

/* One end of a copy. It must still be there when the copy runs. */
struct Range
{
  const Blocks *owner; /* null for pageable memory */
  void *data;
  size_t size;

  bool
  is_held () const
  {
    return owner == nullptr || owner->hold (reinterpret_cast<uintptr_t> (data), size);
  }
};

static Range
require_on_gpu (const Stream &stream, CUdeviceptr address, size_t size)
{
  Range range{ &stream.gpu->memory.blocks, to_pointer (address), size };
  require (range.is_held (), CUDA_ERROR_INVALID_VALUE);
  return range;
}

static Range
require_on_host (const Stream &stream, const void *data, size_t size)
{
  Machine &m = machine ();
  auto address = reinterpret_cast<uintptr_t> (data);
  for (const Gpu &gpu : m.gpus)
    require (!gpu.memory.spans (address), CUDA_ERROR_INVALID_VALUE);

  Range range{ m.pinned.spans (address) ? &m.pinned.blocks : nullptr, const_cast<void *> (data),
               size };
  require (data != nullptr && range.is_held (), CUDA_ERROR_INVALID_VALUE);
  if (range.owner == nullptr)
    {
      require (stream.capture == CU_STREAM_CAPTURE_STATUS_NONE,
               CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
      m.counts.n_pageable_copies++;
      m.counts.n_waits++;
    }
  return range;
}

static void
enqueue_copy (Stream &stream, Range target, Range source)
{
  enqueue (stream, [=] {
    if (target.is_held () && source.is_held ())
      memcpy (target.data, source.data, source.size);
    else
      fault (CUDA_ERROR_ILLEGAL_ADDRESS);
  });
}

CUresult
cuMemcpyHtoDAsync (CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount, CUstream hStream)
{
  return serve (Call::ordinary, [&] {
    Stream &stream = find_stream (hStream);
    Range target = require_on_gpu (stream, dstDevice, ByteCount);
    Range source = require_on_host (stream, srcHost, ByteCount);
    machine ().counts.n_pinned_uploads += source.owner != nullptr;
    machine ().counts.n_overlapped_uploads += !stream.steps.empty ();
    enqueue_copy (stream, target, source);
  });
}

CUresult
cuMemcpyDtoHAsync (void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
  return serve (Call::ordinary, [&] {
    Stream &stream = find_stream (hStream);
    Range source = require_on_gpu (stream, srcDevice, ByteCount);
    enqueue_copy (stream, require_on_host (stream, dstHost, ByteCount), source);
  });
}

CUresult
cuMemsetD8Async (CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
  return serve (Call::ordinary, [&] {
    Stream &stream = find_stream (hStream);
    enqueue (stream, [uc, target = require_on_gpu (stream, dstDevice, N)] {
      if (target.is_held ())
        memset (target.data, uc, target.size);
      else
        fault (CUDA_ERROR_ILLEGAL_ADDRESS);
    });
  });
}
