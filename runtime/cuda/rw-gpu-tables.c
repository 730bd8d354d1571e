/* Putting tables on a GPU. */
#include "runtime/cuda/rw-cuda-backend.h"

#include "kernels/rw-half.h"
#include "runtime/base/rw-device-private.h"
#include "runtime/cuda/rw-gpu-memory.h"
#include "runtime/tables/rw-weight-private.h"

/* Large enough for the bus to reach its speed, and to hold the widest row. */
#define CHUNK_BYTES ((gsize) 8 << 20)

static gsize
get_scale_bias_bytes (RwRowFormat format)
{
  return format == RW_ROW_INT8 ? 2 * sizeof (float) : rw_row_scale_bias_bytes (format);
}

static RwCudaTable
lay_out (const RwRows *rows)
{
  RwRowFormat format = rows->format == RW_ROW_INT8_FUSED ? RW_ROW_INT8 : rows->format;
  gsize pair_bytes = get_scale_bias_bytes (format), bits = rw_row_value_bits (format);
  gsize scale_at = rw_round_up (rw_row_code_bytes (format, rows->dim), MAX (pair_bytes, 1));
  return (RwCudaTable){
    .n_rows = rows->n_rows,
    .dim = rows->dim,
    .stride = rw_round_up (scale_at + pair_bytes, RW_CUDA_LANE_BYTES (bits)),
    .scale_at = scale_at,
    .format = format,
  };
}

static void
widen_scale_bias (guint8 *target, const guint8 *source)
{
  guint16 halves[2];
  memcpy (halves, source, sizeof halves);
  float floats[] = { rw_fp16_to_float (halves[0]), rw_fp16_to_float (halves[1]) };
  memcpy (target, floats, sizeof floats);
}

static void
repack_rows (const RwRows *rows, const RwCudaTable *table, guint8 *target)
{
  gsize code_bytes = rw_row_code_bytes (rows->format, rows->dim);
  gsize pair_bytes = rw_row_scale_bias_bytes (rows->format);
  gboolean is_fused = rows->format == RW_ROW_INT8_FUSED;
  if (pair_bytes == 0 && code_bytes == rows->stride && code_bytes == table->stride)
    {
      memcpy (target, rows->data, rows->n_rows * code_bytes);
      return;
    }

  memset (target, 0, rows->n_rows * table->stride);
  for (gsize i = 0; i < rows->n_rows; i++, target += table->stride)
    {
      const guint8 *row = rows->data + i * rows->stride;
      memcpy (target, is_fused ? row : row + pair_bytes, code_bytes);
      if (rows->format == RW_ROW_INT8)
        widen_scale_bias (target + table->scale_at, row);
      else
        memcpy (target + table->scale_at, is_fused ? row + code_bytes : row, pair_bytes);
    }
}

/* While one chunk crosses the bus, the next is read from the mapped file and repacked. */
static gboolean
upload_table (const RwRows *source, const RwCudaTable *table, RwStaging *staging, gsize chunk_bytes,
              RwCuStream stream, GError **error)
{
  RwRows chunk = *source;
  for (guint64 first = 0; first < source->n_rows; first += chunk.n_rows)
    {
      chunk.data = source->data + first * source->stride;
      chunk.n_rows = MIN (source->n_rows - first, chunk_bytes / table->stride);
      guint8 *room = rw_staging_begin (staging, chunk_bytes, error);
      if (room == NULL)
        return FALSE;

      repack_rows (&chunk, table, room);
      if (!rw_staging_send (staging, (guint8 *) table->data + first * table->stride,
                            chunk.n_rows * table->stride, stream, error))
        return FALSE;
    }
  return RW_CU (error, MemsetD8Async, (guintptr) table->data + table->n_rows * table->stride, 0,
                table->stride, stream);
}

static gboolean
upload_tables (const RwGpuBuffer *buffer, const GPtrArray *weights, GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (buffer->gpu, error);
  RwCuStream stream;
  if (gpu == NULL || !RW_CU (error, StreamCreate, &stream, RW_CU_STREAM_NON_BLOCKING))
    return FALSE;

  g_auto (RwStaging) staging = { .gpu = buffer->gpu };
  gsize chunk_bytes = MIN (buffer->size, CHUNK_BYTES);
  gboolean ok = TRUE;
  for (guint i = 0; ok && i < weights->len; i++)
    {
      const RwWeight *weight = weights->pdata[i];
      ok = rw_weight_check_rows (weight, 0, weight->rows.n_rows, error)
           && upload_table (&weight->rows, &weight->gpu_table, &staging, chunk_bytes, stream,
                            error);
    }

  ok = rw_gpu_finish (stream, ok, error);
  rw_driver.StreamDestroy (stream);
  return ok;
}

static gsize
place_table (gsize *size, const RwCudaTable *table)
{
  return rw_gpu_buffer_place (size, table->n_rows + 1, table->stride);
}

/* They go in one allocation, so a GPU that is too small says so at once, and of the whole need. */
static gboolean
upload (const GPtrArray *weights, int gpu, GError **error)
{
  RwWeight **first = (RwWeight **) weights->pdata, **end = first + weights->len;
  gsize size = 0;
  for (RwWeight **weight = first; weight < end; weight++)
    {
      (*weight)->gpu_table = lay_out (&(*weight)->rows);
      place_table (&size, &(*weight)->gpu_table);
    }

  RwGpuBuffer *buffer = rw_gpu_buffer_new (gpu, size, error);
  if (buffer == NULL)
    return FALSE;
  g_autoptr (GBytes) storage
      = g_bytes_new_with_free_func (buffer->data, size, rw_gpu_buffer_free, buffer);
  size = 0;
  for (RwWeight **weight = first; weight < end; weight++)
    (*weight)->gpu_table.data = buffer->data + place_table (&size, &(*weight)->gpu_table);
  if (!upload_tables (buffer, weights, error))
    return FALSE;

  for (RwWeight **weight = first; weight < end; weight++)
    {
      (*weight)->gpu_storage = g_bytes_ref (storage);
      (*weight)->gpu = gpu;
    }
  return TRUE;
}

gboolean
rw_weights_place (const GPtrArray *weights, const RwDevice *device, GError **error)
{
  int gpu = rw_device_get_gpu (device);
  g_autoptr (GPtrArray) missing = g_ptr_array_new ();
  for (guint i = 0; i < weights->len; i++)
    {
      RwWeight *weight = weights->pdata[i];
      if (weight->gpu != gpu)
        g_clear_pointer (&weight->gpu_storage, g_bytes_unref);
      if (weight->gpu_storage == NULL && gpu != RW_HOST && weight->kind != RW_WEIGHT_KIND_ID_MAP)
        g_ptr_array_add (missing, weight);
    }
  return missing->len == 0 || upload (missing, gpu, error);
}
