/* Memory on a GPU, and the ways to and from it. */
#pragma once

#include "runtime/base/rw-matrix.h"
#include "runtime/cuda/rw-gpu.h"

/* The driver aligns each allocation to this, so arrays that share an allocation do the same. */
#define RW_GPU_ALIGNMENT 256

/* The functions of a buffer enter its GPU themselves. */
typedef struct
{
  guint8 *data;
  gsize size;
  int gpu;
  gboolean is_pinned; /* host memory, which any GPU can reach at the same address */
} RwGpuBuffer;

/* If the GPU is full, the error gives the needed and the free bytes. RW_HOST gives ordinary memory
 * without the driver, so that one piece of code can serve both kinds of device. */
RwGpuBuffer *rw_gpu_buffer_new (int gpu, gsize size, GError **error);
RwGpuBuffer *rw_gpu_buffer_new_pinned (int gpu, gsize size, GError **error);

/* The argument is untyped so that this can be a GDestroyNotify. No queued work may still need it.
 */
void rw_gpu_buffer_free (gpointer buffer);

/* Of all the buffers that this process has pinned now. */
gsize rw_gpu_count_pinned_bytes (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwGpuBuffer, rw_gpu_buffer_free)

/* Places an array in a buffer that is being laid out, and adds to its @size. Sizes that do not fit
 * add up to one that cannot be allocated. */
gsize rw_gpu_buffer_place (gsize *size, gsize count, gsize item_size);

/* Copies between the host and a GPU, or from GPU to GPU, after the work on their default streams.
 * It waits for the copy. */
gboolean rw_gpu_copy (gpointer target, int target_gpu, gconstpointer source, int source_gpu,
                      gsize size, GError **error);

/* Fills @target, wherever it is, from compact rows on the host. It leaves what is between rows. */
gboolean rw_gpu_copy_matrix (const RwMatrix *target, const guint8 *rows, GError **error);

/* Two pinned buffers that take turns, so that the host fills one while the other is in flight.
 * It starts zeroed but for @gpu, which the caller enters before each call. */
typedef struct
{
  int gpu;
  guint turn;
  RwGpuBuffer *buffers[2];
  RwCuEvent sent[2];
} RwStaging;

/* Returns: (nullable): room for @size bytes, once the copy that last used it has finished. */
guint8 *rw_staging_begin (RwStaging *self, gsize size, GError **error);

/* Queues the copy of that room's first @size bytes. */
gboolean rw_staging_send (RwStaging *self, gpointer target, gsize size, RwCuStream stream,
                          GError **error);

/* Waits for the copies, and frees the buffers. */
void rw_staging_clear (RwStaging *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RwStaging, rw_staging_clear)
