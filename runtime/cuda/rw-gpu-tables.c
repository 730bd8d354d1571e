#include "runtime/cuda/rw-gpu-tables.h"

#include "kernels/rw-half.h"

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
upload_tables (const RwGpuBuffer *buffer, const RwRows *sources, const RwCudaTable *tables,
               gsize n_tables, GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (buffer->gpu, error);
  RwCuStream stream;
  if (gpu == NULL || !RW_CU (error, StreamCreate, &stream, RW_CU_STREAM_NON_BLOCKING))
    return FALSE;

  g_auto (RwStaging) staging = { .gpu = buffer->gpu };
  gsize chunk_bytes = MIN (buffer->size, CHUNK_BYTES);
  gboolean ok = TRUE;
  for (gsize i = 0; ok && i < n_tables; i++)
    ok = upload_table (&sources[i], &tables[i], &staging, chunk_bytes, stream, error);

  ok = rw_gpu_finish (stream, ok, error);
  rw_driver.StreamDestroy (stream);
  return ok;
}

RwGpuBuffer *
rw_gpu_upload_tables (int gpu, const RwRows *sources, RwCudaTable *tables, gsize n_tables,
                      GError **error)
{
  g_autofree gsize *places = g_new (gsize, n_tables);
  gsize size = 0;
  for (gsize i = 0; i < n_tables; i++)
    {
      tables[i] = lay_out (&sources[i]);
      places[i] = rw_gpu_buffer_place (&size, tables[i].n_rows + 1, tables[i].stride);
    }

  g_autoptr (RwGpuBuffer) buffer = rw_gpu_buffer_new (gpu, size, error);
  if (buffer == NULL)
    return NULL;
  for (gsize i = 0; i < n_tables; i++)
    tables[i].data = buffer->data + places[i];
  return upload_tables (buffer, sources, tables, n_tables, error) ? g_steal_pointer (&buffer)
                                                                  : NULL;
}
