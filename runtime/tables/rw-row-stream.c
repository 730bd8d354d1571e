#include "runtime/tables/rw-row-stream.h"

#include "runtime/base/rw-kernels.h"
#include "runtime/wire/rw-fail.h"

#include <math.h>

/* A chunk and its conversions stay in the second-level cache. */
#define CHUNK_VALUES ((gsize) 64 * 1024)

typedef struct
{
  const RwCpuKernels *kernels;
  const RwRowReader *reader;
  RwRowFormat format;
  RwRowErrors *errors;
  guint8 *read_rows, *converted_rows;
  float *values;
} Converter;

/* Returns: the place of the first NaN or infinity, or @n_values. */
static gsize
find_non_finite (const float *values, gsize n_values)
{
  gsize i = 0;
  while (i < n_values && isfinite (values[i]))
    i++;
  return i;
}

static gboolean
refuse_row (const Converter *self, guint64 row, const float *values, GError **error)
{
  const RwWeight *weight = self->reader->weight;
  gsize column = find_non_finite (values, weight->rows.dim);
  if (column == weight->rows.dim)
    rw_set_error (error, RW_ERROR_INVALID, "has values too large for %s",
                  rw_row_format_get_name (self->format));
  else
    rw_set_error (error, RW_ERROR_INVALID, "holds %s in column %zu",
                  isnan (values[column]) ? "NaN" : "an infinite value", column);

  if (self->reader->row_numbers != NULL)
    row = self->reader->row_numbers[row];
  rw_prefix_error (error, "weight '%s': row %" G_GUINT64_FORMAT " ", weight->name, row);
  if (self->reader->origin != NULL)
    rw_prefix_error (error, "%s: ", self->reader->origin);
  return FALSE;
}

/* Between the two 8-bit formats the codes stay, and only scale and bias move and change type.
 * Returns: how many rows it converted. */
static gsize
convert_scales (const Converter *self, gsize n_rows, gsize dim)
{
  const RwCpuKernels *kernels = self->kernels;
  gsize fused_bytes = rw_row_bytes (RW_ROW_INT8_FUSED, dim);
  gsize batched_bytes = rw_row_bytes (RW_ROW_INT8, dim), header_bytes = batched_bytes - dim;
  float scale_and_bias[2];

  for (gsize i = 0; i < n_rows; i++)
    if (self->format == RW_ROW_INT8_FUSED)
      {
        const guint8 *from = self->read_rows + i * batched_bytes;
        guint8 *after_codes
            = mempcpy (self->converted_rows + i * fused_bytes, from + header_bytes, dim);
        kernels->decode_rows (&(RwRows){ from, 1, 2, header_bytes, RW_ROW_FP16 }, scale_and_bias);
        memcpy (after_codes, scale_and_bias, sizeof scale_and_bias);
      }
    else
      {
        const guint8 *from = self->read_rows + i * fused_bytes;
        guint8 *to = self->converted_rows + i * batched_bytes;
        memcpy (to + header_bytes, from, dim);
        memcpy (scale_and_bias, from + dim, sizeof scale_and_bias);
        if (kernels->encode_rows (scale_and_bias, 1, 2, RW_ROW_FP16, to, header_bytes, NULL) == 0)
          return i;
      }
  return n_rows;
}

/* Returns: how many rows it converted before it met one that it cannot. */
static gsize
convert_rows (const Converter *self, const float *values, RwRows *chunk)
{
  RwRowFormat from = self->reader->format, to = self->format;
  gsize n_rows = chunk->n_rows, dim = chunk->dim;

  chunk->data = from == to ? self->read_rows : self->converted_rows;
  if (from == to)
    return find_non_finite (values, n_rows * dim) / dim;
  if (rw_row_value_bits (from) == 8 && rw_row_value_bits (to) == 8)
    return convert_scales (self, find_non_finite (values, n_rows * dim) / dim, dim);
  return self->kernels->encode_rows (values, n_rows, dim, to, self->converted_rows, chunk->stride,
                                     self->errors);
}

/* Reads the rows that @chunk counts, and points it at their converted form. */
static gboolean
convert_chunk (const Converter *self, guint64 first_row, RwRows *chunk, GError **error)
{
  RwRowFormat from = self->reader->format;
  gsize dim = chunk->dim;
  if (!self->reader->read (self->reader, first_row, chunk->n_rows, self->read_rows, error))
    return FALSE;

  RwRows read = { self->read_rows, chunk->n_rows, dim, rw_row_bytes (from, dim), from };
  const float *values = from == RW_ROW_FP32 ? (const float *) read.data : self->values;
  if (from != RW_ROW_FP32)
    self->kernels->decode_rows (&read, self->values);

  gsize n_good = convert_rows (self, values, chunk);
  return n_good == chunk->n_rows
         || refuse_row (self, first_row + n_good, values + n_good * dim, error);
}

/* Ids are never converted. A map that is out of order would find the wrong rows, so it is refused.
 */
static gboolean
stream_ids (const RwRowReader *reader, RwRowSink sink, gpointer user_data, GError **error)
{
  const RwWeight *weight = reader->weight;
  const gint64 *segment = weight->ids.sorted_segments;
  g_autofree gint64 *ids = g_new (gint64, CHUNK_VALUES);
  RwRows chunk = { (const guint8 *) ids, 0, 1, sizeof *ids, RW_ROW_INT64 };
  gint64 last = 0;
  for (guint64 row = 0; row < weight->rows.n_rows; row += chunk.n_rows)
    {
      chunk.n_rows = MIN (CHUNK_VALUES, weight->rows.n_rows - row);
      if (!reader->read (reader, row, chunk.n_rows, (guint8 *) ids, error))
        return FALSE;
      for (gsize i = 0; segment != NULL && i < chunk.n_rows; last = ids[i++])
        if (row + i == (guint64) *segment)
          segment++;
        else if (ids[i] < last)
          return rw_fail (error, RW_ERROR_INVALID,
                          "weight '%s' is out of order at slot %" G_GUINT64_FORMAT
                          "; if it was trained sharded, its module needs those output_segments",
                          weight->name, row + i);
      if (!sink (&chunk, user_data, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
rw_row_stream (const RwRowReader *reader, RwRowFormat format, RwRowErrors *errors, RwRowSink sink,
               gpointer user_data, GError **error)
{
  if (format == RW_ROW_INT64)
    return stream_ids (reader, sink, user_data, error);
  const RwCpuKernels *kernels = rw_choose_cpu_kernels (error);
  if (kernels == NULL)
    return FALSE;

  guint64 n_rows = reader->weight->rows.n_rows;
  gsize dim = reader->weight->rows.dim;
  gsize chunk_rows = CLAMP (CHUNK_VALUES / dim, 1, n_rows);
  RwRows chunk = { .dim = dim, .stride = rw_row_bytes (format, dim), .format = format };

  /* RW_MAX_DIM bounds these. */
  g_autofree guint8 *read_rows = g_malloc_n (chunk_rows, rw_row_bytes (reader->format, dim));
  g_autofree guint8 *converted_rows = g_malloc_n (chunk_rows, chunk.stride);
  g_autofree float *values = g_new (float, chunk_rows *dim);
  Converter converter = { kernels, reader, format, errors, read_rows, converted_rows, values };

  for (guint64 row = 0; row < n_rows; row += chunk.n_rows)
    {
      chunk.n_rows = MIN (chunk_rows, n_rows - row);
      if (!convert_chunk (&converter, row, &chunk, error) || !sink (&chunk, user_data, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
rw_row_reader_gather (const RwRowReader *self, const guint64 *rows, gsize n_rows, float *values,
                      GError **error)
{
  const RwCpuKernels *kernels = rw_choose_cpu_kernels (error);
  if (kernels == NULL)
    return FALSE;

  gsize dim = self->weight->rows.dim, row_bytes = rw_row_bytes (self->format, dim);
  g_autofree guint8 *row = g_malloc (row_bytes);
  for (gsize i = 0; i < n_rows; i++)
    {
      if (rows[i] >= self->weight->rows.n_rows)
        return rw_fail (error, RW_ERROR_BAD_ID, "weight '%s' has no row %" G_GUINT64_FORMAT,
                        self->weight->name, rows[i]);
      if (!self->read (self, rows[i], 1, row, error))
        return FALSE;
      kernels->decode_rows (&(RwRows){ row, 1, dim, row_bytes, self->format }, values + i * dim);
    }
  return TRUE;
}

static gboolean
read_stored_rows (const RwRowReader *self, guint64 first_row, gsize n_rows, guint8 *rows,
                  GError **error)
{
  if (!rw_weight_check_rows (self->weight, first_row, n_rows, error))
    return FALSE;

  const RwRows *stored = &self->weight->rows;
  gsize row_bytes = rw_row_bytes (stored->format, stored->dim);
  for (gsize i = 0; i < n_rows; i++)
    memcpy (rows + i * row_bytes, stored->data + (first_row + i) * stored->stride, row_bytes);
  return rw_weight_check_file (self->weight, error);
}

RwRowReader *
rw_row_reader_new_stored (const RwWeight *weight, GError **error)
{
  if (!rw_weight_check_has_values (weight, error))
    return NULL;

  RwRowReader reader
      = { .weight = weight, .format = weight->rows.format, .read = read_stored_rows };
  return g_memdup2 (&reader, sizeof reader);
}
