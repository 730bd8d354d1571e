/* Putting tables where a GPU can read them: in its own memory, or in pinned host memory. */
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
lay_out (const RwWeight *weight)
{
  const RwRows *rows = &weight->rows;
  if (weight->kind == RW_WEIGHT_KIND_ID_MAP)
    return (RwCudaTable){ .n_rows = rows->n_rows, .dim = 1, .stride = sizeof (gint64) };

  RwRowFormat format = rows->format == RW_ROW_INT8_FUSED ? RW_ROW_INT8 : rows->format;
  gsize pair_bytes = get_scale_bias_bytes (format), bits = rw_row_value_bits (format);
  gsize code_bytes = rw_row_code_bytes (format, rows->dim), piece_bytes = RW_CUDA_LANE_BYTES (bits);

  /* Only a row of one piece has all its padding at the end, where scale and bias can use it. */
  gsize scale_at
      = rw_round_up (code_bytes, code_bytes < piece_bytes ? MAX (pair_bytes, 1) : piece_bytes);
  return (RwCudaTable){
    .n_rows = rows->n_rows,
    .dim = rows->dim,
    .stride = rw_round_up (scale_at + pair_bytes, piece_bytes),
    .scale_at = scale_at,
    .format = format,
  };
}

/* A row of zeros follows the last. */
guint64
rw_weight_measure_for_gpu (const RwWeight *weight)
{
  RwCudaTable table = lay_out (weight);
  return rw_round_up ((table.n_rows + 1) * table.stride, RW_GPU_ALIGNMENT);
}

static void
widen_scale_bias (guint8 *target, const guint8 *source)
{
  guint16 halves[2];
  memcpy (halves, source, sizeof halves);
  float floats[] = { rw_fp16_to_float (halves[0]), rw_fp16_to_float (halves[1]) };
  memcpy (target, floats, sizeof floats);
}

/* Deals a row's quads of columns round its pieces. @bits is a constant in each copy. */
G_ALWAYS_INLINE static inline void
deal_quads (guint8 *target, const guint8 *codes, gsize n_bytes, gsize bits)
{
  gsize quad_bytes = RW_CUDA_QUAD * bits / 8, piece_bytes = RW_CUDA_LANE_BYTES (bits);
  gsize row_bytes = rw_round_up (n_bytes, piece_bytes), at = 0;
  for (; n_bytes >= quad_bytes; n_bytes -= quad_bytes, codes += quad_bytes)
    {
      memcpy (target + at, codes, quad_bytes);
      at += piece_bytes;
      at = at < row_bytes ? at : at - row_bytes + quad_bytes;
    }
  if (n_bytes > 0)
    memcpy (target + at, codes, n_bytes);
}

static void
repack_codes (guint8 *target, const guint8 *codes, gsize n_bytes, RwRowFormat format)
{
  switch (rw_row_value_bits (format))
    {
#define DEAL(bits)                             \
  case bits:                                   \
    deal_quads (target, codes, n_bytes, bits); \
    break;
      DEAL (16)
      DEAL (8)
      DEAL (4)
      DEAL (2)
    default: /* a piece is one quad */
      memcpy (target, codes, n_bytes);
    }
}

static void
repack_rows (const RwRows *rows, const RwCudaTable *table, guint8 *target)
{
  gsize code_bytes = rw_row_code_bytes (rows->format, rows->dim);
  gsize pair_bytes = rw_row_scale_bias_bytes (rows->format);
  gboolean is_fused = rows->format == RW_ROW_INT8_FUSED;
  if (rows->format == RW_ROW_FP32 && code_bytes == rows->stride && code_bytes == table->stride)
    {
      memcpy (target, rows->data, rows->n_rows * code_bytes);
      return;
    }

  memset (target, 0, rows->n_rows * table->stride);
  for (gsize i = 0; i < rows->n_rows; i++, target += table->stride)
    {
      const guint8 *row = rows->data + i * rows->stride;
      repack_codes (target, is_fused ? row : row + pair_bytes, code_bytes, rows->format);
      if (rows->format == RW_ROW_INT8)
        widen_scale_bias (target + table->scale_at, row);
      else
        memcpy (target + table->scale_at, is_fused ? row + code_bytes : row, pair_bytes);
    }
}

/* Rows are checked as they are copied, and not all beforehand: those of a large file could leave
 * the page cache in between. */
static gboolean
copy_rows (const RwWeight *weight, guint64 first_row, guint64 n_rows, guint8 *target,
           GError **error)
{
  if (!rw_weight_check_rows (weight, first_row, n_rows, error))
    return FALSE;

  RwRows chunk = weight->rows;
  chunk.data += first_row * chunk.stride;
  chunk.n_rows = n_rows;
  if (weight->kind == RW_WEIGHT_KIND_ID_MAP)
    memcpy (target, chunk.data, n_rows * chunk.stride);
  else
    repack_rows (&chunk, &weight->gpu_table, target);
  return TRUE;
}

static guint8 *
find_row (const RwCudaTable *table, guint64 row)
{
  return (guint8 *) table->data + row * table->stride;
}

static gboolean
pin_tables (const RwGpuBuffer *buffer, const GPtrArray *weights, GError **error)
{
  for (guint i = 0; i < weights->len; i++)
    {
      const RwWeight *weight = weights->pdata[i];
      const RwCudaTable *table = &weight->gpu_table;
      guint64 chunk_rows = MIN (buffer->size, CHUNK_BYTES) / table->stride;
      for (guint64 first = 0; first < table->n_rows; first += chunk_rows)
        if (!copy_rows (weight, first, MIN (table->n_rows - first, chunk_rows),
                        find_row (table, first), error))
          return FALSE;
      memset (find_row (table, table->n_rows), 0, table->stride);
    }
  return TRUE;
}

/* While one chunk crosses the bus, the next is read from the mapped file and repacked. */
static gboolean
upload_table (const RwWeight *weight, RwStaging *staging, gsize chunk_bytes, RwCuStream stream,
              GError **error)
{
  const RwCudaTable *table = &weight->gpu_table;
  for (guint64 first = 0, n_rows; first < table->n_rows; first += n_rows)
    {
      n_rows = MIN (table->n_rows - first, chunk_bytes / table->stride);
      guint8 *room = rw_staging_begin (staging, chunk_bytes, error);
      if (room == NULL || !copy_rows (weight, first, n_rows, room, error)
          || !rw_staging_send (staging, find_row (table, first), n_rows * table->stride, stream,
                               error))
        return FALSE;
    }
  return RW_CU (error, MemsetD8Async, (guintptr) find_row (table, table->n_rows), 0, table->stride,
                stream);
}

static gboolean
upload_tables (const RwGpuBuffer *buffer, const GPtrArray *weights, GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (buffer->gpu, error);
  RwCuStream stream;
  if (gpu == NULL || !RW_CU (error, StreamCreate, &stream, RW_CU_STREAM_NON_BLOCKING))
    return FALSE;

  g_auto (RwStaging) staging = { .gpu = buffer->gpu };
  gboolean ok = TRUE;
  for (guint i = 0; ok && i < weights->len; i++)
    ok = upload_table (weights->pdata[i], &staging, MIN (buffer->size, CHUNK_BYTES), stream, error);

  ok = rw_gpu_finish (stream, ok, error);
  rw_driver.StreamDestroy (stream);
  return ok;
}

static gsize
place_table (gsize *size, const RwCudaTable *table)
{
  return rw_gpu_buffer_place (size, table->n_rows + 1, table->stride);
}

static RwGpuBuffer *
allocate_on_gpu (int gpu, gsize size, GError **error)
{
  g_autoptr (GError) cause = NULL;
  RwGpuBuffer *buffer = rw_gpu_buffer_new (gpu, size, &cause);
  if (buffer == NULL)
    rw_set_error (error, cause->code, "%s%s", cause->message,
                  cause->code == RW_ERROR_NO_MEMORY
                      ? "; to keep some tables in host memory, open their file with a lower "
                        "limit on GPU memory"
                      : "");
  return buffer;
}

/* They go in one allocation, so a memory that is too small says so at once, and of the whole need.
 */
static gboolean
place_together (const GPtrArray *weights, int gpu, gboolean is_pinned, GError **error)
{
  if (weights->len == 0)
    return TRUE;

  RwWeight **first = (RwWeight **) weights->pdata, **end = first + weights->len;
  gsize size = 0;
  for (RwWeight **weight = first; weight < end; weight++)
    {
      (*weight)->gpu_table = lay_out (*weight);
      place_table (&size, &(*weight)->gpu_table);
    }

  RwGpuBuffer *buffer = (is_pinned ? rw_gpu_buffer_new_pinned : allocate_on_gpu) (gpu, size, error);
  if (buffer == NULL)
    return FALSE;
  g_autoptr (GBytes) storage
      = g_bytes_new_with_free_func (buffer->data, size, rw_gpu_buffer_free, buffer);
  size = 0;
  for (RwWeight **weight = first; weight < end; weight++)
    (*weight)->gpu_table.data = buffer->data + place_table (&size, &(*weight)->gpu_table);
  if (!(is_pinned ? pin_tables : upload_tables) (buffer, weights, error))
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
  g_autoptr (GPtrArray) to_upload = g_ptr_array_new ();
  g_autoptr (GPtrArray) to_pin = g_ptr_array_new ();
  for (guint i = 0; i < weights->len; i++)
    {
      RwWeight *weight = weights->pdata[i];
      if (weight->gpu != gpu)
        g_clear_pointer (&weight->gpu_storage, g_bytes_unref);
      if (weight->gpu_storage == NULL && gpu != RW_HOST)
        g_ptr_array_add (weight->is_pinned ? to_pin : to_upload, weight);
    }
  return place_together (to_upload, gpu, FALSE, error) && place_together (to_pin, gpu, TRUE, error);
}
