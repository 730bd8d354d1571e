/* This host's GPUs, and working on one of them. Every function is safe on any thread. */
#pragma once

#include "kernels/cuda/rw-cuda.h"
#include "runtime/base/rw-matrix.h"
#include "runtime/base/rw-memory.h"
#include "runtime/cuda/rw-driver.h"

#include <recwire/rw-device.h>

/* A GPU whose primary context is the calling thread's current one. */
typedef struct _RwGpu RwGpu;

/**
 * rw_gpu_enter:
 *
 * Pushes the primary context of GPU @id, which the CUDA runtime and PyTorch use too. The first
 * call retains it and loads the kernels, for the rest of the process. Hold the result in a
 * g_autoptr(), so that every way out of the scope gives the caller's context and capture mode back.
 */
RwGpu *rw_gpu_enter (int id, GError **error);
void rw_gpu_leave (RwGpu *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwGpu, rw_gpu_leave)

/* Lets this thread allocate, free and wait although it is capturing a graph, until it has left
 * every GPU. It is for work that no graph need repeat. */
void rw_gpu_overlook_captures (const RwGpu *self);

/* Returns: (nullable): GPU @id, if it is there and usable. */
const RwGpuInfo *rw_gpu_require (int id, GError **error);

#define RW_KERNEL_ENUMERATOR(name, Type) RW_KERNEL_##name,
typedef enum
{
  RW_CUDA_KERNELS (RW_KERNEL_ENUMERATOR) RW_N_KERNELS
} RwKernel;

/* Queues a grid of @width x @height blocks. The driver copies @argument before this returns. */
gboolean rw_gpu_launch (const RwGpu *self, RwKernel kernel, guint64 width, guint height,
                        gconstpointer argument, RwCuStream stream, GError **error);

#define RW_LAUNCH(gpu, name, ...) rw_gpu_launch (gpu, RW_KERNEL_##name, __VA_ARGS__)

/* Waits for @stream even if queueing failed part of the way, since what it did queue may use memory
 * that is about to be freed. Returns: whether both succeeded; the first error is kept. */
gboolean rw_gpu_finish (RwCuStream stream, gboolean is_queued, GError **error);
