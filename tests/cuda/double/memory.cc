/* The calls that allocate and copy. */
#include "machine.h"

#include <cstring>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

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

static size_t
count_free_bytes (const Gpu &gpu)
{
  return gpu.capacity - machine ().counts.n_bytes[gpu.id];
}

static void
count_allocation ()
{
  machine ().counts.n_allocations++;
  machine ().counts.n_objects++;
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
    reserve_once (gpu.arena, ARENA_SIZE, PROT_NONE);
    reserve_once (gpu.touches, ARENA_SIZE / 2, PROT_READ | PROT_WRITE);

    size_t span = (bytesize / ALIGNMENT + 2) * ALIGNMENT;
    if (bytesize > count_free_bytes (gpu) || span > ARENA_SIZE - gpu.arena_used)
      throw Failure{ CUDA_ERROR_OUT_OF_MEMORY };

    uint8_t *data = gpu.arena + gpu.arena_used;
    gpu.arena_used += span;
    run_on (gpu, [&] { memset (data, 0xff, std::min (bytesize, MAX_SPOILT_BYTES)); });
    ASAN_POISON_MEMORY_REGION (data + bytesize, span - bytesize);

    *dptr = reinterpret_cast<CUdeviceptr> (data);
    gpu.blocks[*dptr] = bytesize;
    machine ().counts.n_bytes[gpu.id] += bytesize;
    count_allocation ();
  });
}

CUresult
cuMemFree (CUdeviceptr dptr)
{
  return serve (Call::infallible, [&] {
    Gpu &gpu = current_gpu ();
    require_no_capture ();
    auto block = gpu.blocks.extract (dptr);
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
    if ((*pp = malloc (bytesize)) == nullptr)
      throw Failure{ CUDA_ERROR_OUT_OF_MEMORY };
    memset (*pp, 0xff, std::min (bytesize, MAX_SPOILT_BYTES));
    machine ().pinned[reinterpret_cast<uintptr_t> (*pp)] = bytesize;
    count_allocation ();
  });
}

CUresult
cuMemFreeHost (void *p)
{
  return serve (Call::infallible, [&] {
    current_gpu ();
    require_no_capture ();
    require (machine ().pinned.erase (reinterpret_cast<uintptr_t> (p)) > 0,
             CUDA_ERROR_INVALID_VALUE);
    free (p);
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
  Range range{ &stream.gpu->blocks, to_pointer (address), size };
  require (range.is_held (), CUDA_ERROR_INVALID_VALUE);
  return range;
}

static Range
require_on_host (const Stream &stream, const void *data, size_t size)
{
  Machine &m = machine ();
  auto address = reinterpret_cast<uintptr_t> (data);
  for (const Gpu &gpu : m.gpus)
    require (address - reinterpret_cast<uintptr_t> (gpu.arena) >= gpu.arena_used,
             CUDA_ERROR_INVALID_VALUE);

  Range range{ m.pinned.hold (address, 1) ? &m.pinned : nullptr, const_cast<void *> (data), size };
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
