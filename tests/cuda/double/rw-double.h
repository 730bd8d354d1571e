/* A test double of libcuda.so.1, which runs the kernels on the host. These are its extra calls.
 *
 * $RECWIRE_DOUBLE_GPUS lists its GPUs as "name,major.minor,MiB[,prohibited];...", and
 * $RECWIRE_DOUBLE_VERSION sets the driver's version. It is as strict as the API allows:
 * - queued work runs only when something waits for it, and freeing memory is no such wait;
 * - the host cannot touch a GPU's memory, nor a kernel any but its own GPU's and pinned memory,
 *   where it has no atomics;
 * - in a child of fork every call fails, or hangs if another thread was in one, and pinned memory
 *   is not mapped;
 * - a kernel's stray or misaligned access fails the context, as on hardware;
 * - so does a race: a launch that stores to some bytes, and loads or stores them once more. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C"
{
#endif

#define RW_DOUBLE_MAX_GPUS 8

  typedef struct
  {
    /* So far. */
    size_t n_calls, n_allocations, n_launches;
    size_t n_waits; /* calls that may block on a GPU */
    size_t n_pinned_uploads, n_pageable_copies;
    size_t n_overlapped_uploads; /* queued while their stream still had work to do */
    size_t n_rejections;         /* wrong calls and faults; not those injected, or out of memory */

    /* Now. */
    size_t n_objects; /* allocations, streams, events and graphs */
    size_t n_queued, n_pinned_bytes;
    size_t n_retains[RW_DOUBLE_MAX_GPUS], n_bytes[RW_DOUBLE_MAX_GPUS];
  } RwDoubleCounts;

  RwDoubleCounts rw_double_count (void);

  /* Makes the @nth call from now fail, counting from 1, unless it only releases something or
   * switches contexts. Returns how many calls were left of the last such countdown. */
  size_t rw_double_fail_call (size_t nth);

  /* Undoes the failure of every context that a kernel's fault has caused. */
  void rw_double_forgive (void);

#ifdef __cplusplus
}
#endif
