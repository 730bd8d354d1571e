/* Rows to floats and back. Quantisation follows FBGEMM's arithmetic step by step, in fp32 and with
 * nothing fused, because the stored bytes must equal its bytes. */
#include "kernels/cpu/rw-columns.h"
#include "kernels/cpu/rw-memory.h"
#include "kernels/cpu/rw-set.h"

#include <math.h>

/* FBGEMM adds this to a fused row's range before dividing by it. */
#define FUSED_EPSILON 1e-8F

/* The lanes of FBGEMM's search for a row's minimum. */
#define FBGEMM_LANES 8

/* Each row ends in a long chain of scalar steps, during which the next ones should be loading. */
#define PREFETCH_DISTANCE 2048

/* A float holds the sum of this many errors, however large the values. */
#define ERROR_RUN ((size_t) 256)

typedef struct
{
  float min, max;
} Range;

/* Values become codes as (value - bias) * inverse_scale. */
typedef struct
{
  RwScaleBias stored;
  float inverse_scale;
} Quantiser;

RW_INLINE RwVec
load_floats (const void *values, size_t column, size_t n_columns)
{
  const uint8_t *source = (const uint8_t *) values + column * sizeof (float);
  return rw_columns_load (RW_ROW_FP32, source, n_columns);
}

RW_INLINE void
decode_columns (RwRowFormat format, const uint8_t *row, RwScaleBias pair, size_t column,
                size_t n_columns, float *target)
{
  RwVec values = rw_columns_load (format, row + rw_column_offset (format, column), n_columns);

  if (rw_row_is_quantised (format))
    values = rw_vec_sort_codes (values, rw_row_value_bits (format)) * pair.scale + pair.bias;
  rw_columns_store (RW_ROW_FP32, (uint8_t *) target, values, n_columns);
}

/* Decodes columns [@column, @end) of a row to the start of @values. */
RW_INLINE void
decode_row (RwRowFormat format, const uint8_t *row, size_t dim, size_t column, size_t end,
            float *values)
{
  RwScaleBias pair = rw_row_load_scale_bias (format, row, dim);

  for (; column + RW_LANES <= end; column += RW_LANES, values += RW_LANES)
    decode_columns (format, row, pair, column, RW_LANES, values);
  if (column < end)
    decode_columns (format, row, pair, column, end - column, values);
}

RW_INLINE void
decode_rows (RwRowFormat format, RwRows rows, float *values)
{
  for (size_t i = 0; i < rows.n_rows; i++)
    decode_row (format, rows.data + i * rows.stride, rows.dim, 0, rows.dim, values + i * rows.dim);
}

void
rw_set_decode_rows (const RwRows *rows, float *values)
{
  switch (rows->format)
    {
#define DECODE(format)                   \
  case format:                           \
    decode_rows (format, *rows, values); \
    break;
      RW_FOR_EACH_FORMAT (DECODE)
    }
}

RW_INLINE float
largest_code (RwRowFormat format)
{
  return (float) ((1U << rw_row_value_bits (format)) - 1);
}

RW_INLINE void
encode_columns (RwRowFormat format, const void *values, Quantiser quantiser, size_t column,
                size_t n_columns, uint8_t *row)
{
  RwVec stored = load_floats (values, column, n_columns);

  if (rw_row_is_quantised (format))
    {
      stored = (stored - quantiser.stored.bias) * quantiser.inverse_scale;
      stored = rw_vec_max (stored, rw_vec_splat (0));
      stored = rw_vec_min (stored, rw_vec_splat (largest_code (format)));
    }
  rw_columns_store (format, row + rw_column_offset (format, column), stored, n_columns);
}

/* Stores a row's values or codes. Float formats ignore @quantiser. */
RW_INLINE void
encode_values (RwRowFormat format, const void *values, size_t dim, Quantiser quantiser,
               uint8_t *row)
{
  size_t column = 0, bits_in_last_byte = dim * rw_row_value_bits (format) % 8;

  for (; column + RW_LANES <= dim; column += RW_LANES)
    encode_columns (format, values, quantiser, column, RW_LANES, row);
  if (column < dim)
    encode_columns (format, values, quantiser, column, dim - column, row);
  if (bits_in_last_byte > 0)
    row[rw_row_bytes (format, dim) - 1] &= (1U << bits_in_last_byte) - 1;
}

void
rw_set_store_floats (uint8_t *target, RwRowFormat format, const void *values, size_t n_values)
{
  if (format == RW_ROW_FP16)
    encode_values (RW_ROW_FP16, values, n_values, (Quantiser){ 0 }, target);
  else if (format == RW_ROW_BF16)
    encode_values (RW_ROW_BF16, values, n_values, (Quantiser){ 0 }, target);
  else
    memcpy (target, values, n_values * sizeof (float));
}

/* A row whose minimum is zero may hold both signs of it, and the bias keeps one. FBGEMM takes the
 * last zero in its first lane that has any, or else the first in the columns left over. */
static float
choose_zero (const float *values, size_t dim)
{
  size_t column = dim - dim % FBGEMM_LANES;

  for (size_t lane = 0; lane < FBGEMM_LANES; lane++)
    for (size_t end = column; end > 0; end -= FBGEMM_LANES)
      if (values[end - FBGEMM_LANES + lane] == 0)
        return values[end - FBGEMM_LANES + lane];
  for (; column < dim; column++)
    if (values[column] == 0)
      return values[column];
  return 0;
}

/* Returns false if a value is NaN or infinite. */
RW_INLINE bool
find_range (const float *values, size_t dim, Range *range)
{
  RwVec min = rw_vec_splat (dim > 0 ? values[0] : 0), max = min, zeros = rw_vec_splat (0);

  for (size_t column = 0; column < dim; column += RW_LANES)
    {
      RwVec some = min;

      if (dim >= RW_LANES) /* the last vector may overlap the one before */
        some = rw_vec_load (values + rw_size_min (column, dim - RW_LANES));
      else
        memcpy (&some, values, dim * sizeof (float));
      rw_prefetch ((uintptr_t) (values + column) + PREFETCH_DISTANCE, 1);
      min = rw_vec_min (min, some);
      max = rw_vec_max (max, some);
      zeros += some * 0; /* NaN, unless the values are finite */
    }

  *range = (Range){ rw_vec_least (min), -rw_vec_least (-max) };
  return rw_vec_total (zeros) == 0;
}

RW_INLINE float
round_to_fp16 (float value)
{
  uint8_t halves[sizeof (RwVec) / 2];

  rw_vec_store_fp16 (halves, rw_vec_splat (value));
  return rw_vec_load_fp16 (halves)[0];
}

RW_INLINE Quantiser
choose_quantiser (RwRowFormat format, const float *values, size_t dim, Range range)
{
  if (range.min == 0)
    range.min = choose_zero (values, dim);

  if (format == RW_ROW_INT8_FUSED)
    {
      float width = range.max == range.min ? 0 : range.max - range.min;
      return (Quantiser){ { width / 255, range.min }, 255 / (width + FUSED_EPSILON) };
    }

  float bias = round_to_fp16 (range.min);
  float scale = round_to_fp16 ((range.max - bias) / largest_code (format));
  if (scale == 0)
    scale = 1;
  return (Quantiser){ { scale, bias }, 1 / scale };
}

RW_INLINE bool
fits_format (RwRowFormat format, Range range, RwScaleBias pair)
{
  float largest = range.max > -range.min ? range.max : -range.min;

  if (format == RW_ROW_FP16)
    return isfinite (round_to_fp16 (largest));
  if (format == RW_ROW_BF16)
    return isfinite (rw_bf16_to_float (rw_bf16_from_float (largest)));
  return format == RW_ROW_FP32 || isfinite (pair.scale * largest_code (format) + pair.bias);
}

RW_INLINE void
store_scale_bias (RwRowFormat format, uint8_t *row, size_t dim, RwScaleBias pair)
{
  if (format == RW_ROW_INT8_FUSED)
    memcpy (row + dim, &pair, sizeof pair);
  else if (rw_row_is_quantised (format))
    {
      uint16_t halves[] = { rw_fp16_from_float (pair.scale), rw_fp16_from_float (pair.bias) };
      memcpy (row, halves, sizeof halves);
    }
}

/* Compares at most ERROR_RUN values. */
static void
add_errors (const float *values, const float *decoded, size_t n_values, RwRowErrors *errors)
{
  RwVec largest = rw_vec_splat (0), sum = largest;

  for (size_t column = 0; column < n_values; column += RW_LANES)
    {
      size_t n_columns = n_values - column;
      RwVec error
          = load_floats (values, column, n_columns) - load_floats (decoded, column, n_columns);

      error = rw_vec_max (error, -error);
      largest = rw_vec_max (largest, error);
      sum += error;
    }

  double worst = -rw_vec_least (-largest);
  errors->largest = worst > errors->largest ? worst : errors->largest;
  errors->sum += rw_vec_total (sum);
}

RW_INLINE void
measure_row (RwRowFormat format, const float *values, size_t dim, const uint8_t *row,
             RwRowErrors *errors)
{
  float decoded[ERROR_RUN];

  for (size_t column = 0; column < dim; column += ERROR_RUN)
    {
      size_t end = rw_size_min (column + ERROR_RUN, dim);

      decode_row (format, row, dim, column, end, decoded);
      add_errors (values + column, decoded, end - column, errors);
    }
}

RW_INLINE size_t
encode_rows (RwRowFormat format, const float *values, size_t n_rows, size_t dim, uint8_t *row,
             size_t stride, RwRowErrors *errors)
{
  size_t row_bytes = rw_row_bytes (format, dim);

  for (size_t i = 0; i < n_rows; i++, values += dim, row += stride)
    {
      Range range;
      Quantiser quantiser = { 0 };

      if (!find_range (values, dim, &range))
        return i;
      if (rw_row_is_quantised (format))
        quantiser = choose_quantiser (format, values, dim, range);
      if (!fits_format (format, range, quantiser.stored))
        return i;

      store_scale_bias (format, row, dim, quantiser.stored);
      encode_values (format, values, dim, quantiser, row);
      if (stride > row_bytes)
        memset (row + row_bytes, 0, stride - row_bytes);
      if (errors != NULL && format != RW_ROW_FP32)
        measure_row (format, values, dim, row, errors);
    }
  return n_rows;
}

size_t
rw_set_encode_rows (const float *values, size_t n_rows, size_t dim, RwRowFormat format,
                    uint8_t *rows, size_t stride, RwRowErrors *errors)
{
  switch (format)
    {
#define ENCODE(format) \
  case format:         \
    return encode_rows (format, values, n_rows, dim, rows, stride, errors);
      RW_FOR_EACH_FORMAT (ENCODE)
    }
  return 0;
}
