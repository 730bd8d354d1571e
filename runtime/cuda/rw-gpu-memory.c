#include "runtime/cuda/rw-gpu-memory.h"

#include "runtime/base/rw-memory.h"
#include "runtime/wire/rw-fail.h"

static gsize n_pinned_bytes; /* atomic */

gsize
rw_gpu_count_pinned_bytes (void)
{
  return (gsize) g_atomic_pointer_get (&n_pinned_bytes);
}

static gboolean
allocate_on_gpu (RwGpuBuffer *self, GError **error)
{
  RwCuAddress address = 0;
  RwCuResult result = rw_driver.MemAlloc (&address, self->size);
  self->data = (guint8 *) (guintptr) address;

  size_t n_free, n_total;
  if (result == RW_CUDA_ERROR_OUT_OF_MEMORY
      && rw_driver.MemGetInfo (&n_free, &n_total) == RW_CUDA_SUCCESS)
    return rw_fail (error, RW_ERROR_NO_MEMORY,
                    "cuda:%d is out of memory: %zu bytes are needed, and %zu of its %zu are free",
                    self->gpu, self->size, n_free, n_total);
  return rw_driver_check (result, "cuMemAlloc", error);
}

static gboolean
allocate_pinned (RwGpuBuffer *self, GError **error)
{
  void *data;
  if (!RW_CU (error, MemHostAlloc, &data, self->size, RW_CU_MEMHOSTALLOC_PORTABLE))
    return rw_fail_in (error, "cannot pin %zu bytes of host memory: ", self->size);
  self->data = data;
  g_atomic_pointer_add (&n_pinned_bytes, (gssize) self->size);
  return TRUE;
}

static RwGpuBuffer *
new_buffer (int id, gsize size, gboolean is_pinned, GError **error)
{
  /* The driver refuses a size of 0. */
  RwGpuBuffer buffer = { NULL, MAX (size, 1), id, is_pinned };
  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  if (gpu == NULL)
    return NULL;

  rw_gpu_overlook_captures (gpu);
  if (!(is_pinned ? allocate_pinned : allocate_on_gpu) (&buffer, error))
    return NULL;
  return g_memdup2 (&buffer, sizeof buffer);
}

RwGpuBuffer *
rw_gpu_buffer_new (int gpu, gsize size, GError **error)
{
  if (gpu != RW_HOST)
    return new_buffer (gpu, size, FALSE, error);

  RwGpuBuffer buffer = { rw_try_allocate (size, 1, error), size, RW_HOST, FALSE };
  return buffer.data != NULL ? g_memdup2 (&buffer, sizeof buffer) : NULL;
}

RwGpuBuffer *
rw_gpu_buffer_new_pinned (int gpu, gsize size, GError **error)
{
  return new_buffer (gpu, size, TRUE, error);
}

void
rw_gpu_buffer_free (gpointer buffer)
{
  g_autofree RwGpuBuffer *self = buffer;
  if (self->gpu == RW_HOST)
    {
      g_free (self->data);
      return;
    }

  g_autoptr (RwGpu) gpu = rw_gpu_enter (self->gpu, NULL);
  if (gpu == NULL)
    return;

  /* A garbage collector frees when it likes, and that must not spoil a capture. */
  rw_gpu_overlook_captures (gpu);
  if (self->is_pinned)
    {
      rw_driver.MemFreeHost (self->data);
      g_atomic_pointer_add (&n_pinned_bytes, -(gssize) self->size);
    }
  else
    rw_driver.MemFree ((guintptr) self->data);
}

gsize
rw_gpu_buffer_place (gsize *size, gsize count, gsize item_size)
{
  gsize at = rw_round_up (*size, RW_GPU_ALIGNMENT), n_bytes;
  if (!g_size_checked_mul (&n_bytes, count, item_size) || !g_size_checked_add (size, at, n_bytes)
      || *size > G_MAXSSIZE)
    *size = G_MAXSSIZE;
  return at;
}

/* One of the two ends is on the host. */
static gboolean
copy_one_way (gpointer target, gconstpointer source, gsize size, int id, gboolean is_upload,
              GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  return gpu != NULL
         && (is_upload ? RW_CU (error, MemcpyHtoDAsync, (guintptr) target, source, size, NULL)
                       : RW_CU (error, MemcpyDtoHAsync, target, (guintptr) source, size, NULL))
         && RW_CU (error, StreamSynchronize, NULL);
}

gboolean
rw_gpu_copy (gpointer target, int target_gpu, gconstpointer source, int source_gpu, gsize size,
             GError **error)
{
  if (size == 0)
    return TRUE;
  if (source_gpu == RW_HOST && target_gpu == RW_HOST)
    {
      memcpy (target, source, size);
      return TRUE;
    }
  if (source_gpu == RW_HOST || target_gpu == RW_HOST)
    return copy_one_way (target, source, size, MAX (source_gpu, target_gpu), source_gpu == RW_HOST,
                         error);

  g_autofree gpointer between = rw_try_allocate (size, 1, error);
  return between != NULL && copy_one_way (between, source, size, source_gpu, FALSE, error)
         && copy_one_way (target, between, size, target_gpu, TRUE, error);
}

gboolean
rw_gpu_copy_matrix (const RwMatrix *target, const guint8 *rows, GError **error)
{
  gsize row_bytes = rw_row_bytes (target->format, target->n_columns);
  gsize rows_at_once = target->stride == row_bytes ? target->n_rows : 1;
  for (gsize row = 0; row < target->n_rows; row += rows_at_once)
    if (!rw_gpu_copy (target->data + row * target->stride, rw_matrix_get_gpu (target),
                      rows + row * row_bytes, RW_HOST, rows_at_once * row_bytes, error))
      return FALSE;
  return TRUE;
}

guint8 *
rw_staging_begin (RwStaging *self, gsize size, GError **error)
{
  RwCuEvent *sent = &self->sent[self->turn];
  if (*sent != NULL ? !RW_CU (error, EventSynchronize, *sent)
                    : !RW_CU (error, EventCreate, sent, RW_CU_EVENT_DISABLE_TIMING))
    return NULL;

  RwGpuBuffer **buffer = &self->buffers[self->turn];
  if (*buffer == NULL || (*buffer)->size < size)
    {
      /* Pinning is slow, so batches that creep upwards should not pay for it each time. */
      gsize roomy_size = *buffer != NULL ? MAX (size, (*buffer)->size / 2 * 3) : size;
      g_clear_pointer (buffer, rw_gpu_buffer_free);
      *buffer = rw_gpu_buffer_new_pinned (self->gpu, roomy_size, error);
    }
  return *buffer != NULL ? (*buffer)->data : NULL;
}

gboolean
rw_staging_send (RwStaging *self, gpointer target, gsize size, RwCuStream stream, GError **error)
{
  if (!RW_CU (error, MemcpyHtoDAsync, (guintptr) target, self->buffers[self->turn]->data, size,
              stream))
    return FALSE;

  if (!RW_CU (error, EventRecord, self->sent[self->turn], stream))
    {
      /* Nothing else would tell when the buffer is free again. */
      rw_driver.StreamSynchronize (stream);
      return FALSE;
    }
  self->turn ^= 1;
  return TRUE;
}

void
rw_staging_clear (RwStaging *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (self->buffers); i++)
    {
      if (self->sent[i] != NULL)
        {
          rw_driver.EventSynchronize (self->sent[i]);
          rw_driver.EventDestroy (g_steal_pointer (&self->sent[i]));
        }
      g_clear_pointer (&self->buffers[i], rw_gpu_buffer_free);
    }
}
