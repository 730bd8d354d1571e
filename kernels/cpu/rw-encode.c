/* Floats to rows. Quantisation follows FBGEMM's arithmetic step by step, in fp32 and with
 * nothing fused, because the stored bytes must equal its bytes. */
#include "kernels/cpu/rw-columns.h"
#include "kernels/cpu/rw-set.h"

#include <math.h>

/* FBGEMM adds this to a fused row's range before dividing by it. */
#define FUSED_EPSILON 1e-8F

/* The lanes of FBGEMM's search for a row's minimum. */
#define FBGEMM_LANES 8

/* The next rows load while these are worked on. */
#define PREFETCH_DISTANCE 8192

/* Choosing a row's scale is a long chain of scalar steps. Those of this many rows overlap. */
#define BLOCK_ROWS ((size_t) 4)

/* A float holds the sum of this many errors, however large the values. */
#define ERROR_RUN ((size_t) 256)

typedef struct
{
  float min, max;
} Range;

/* Values become codes as (value - bias) * inverse_scale. */
typedef struct
{
  float scale, bias, inverse_scale;
  bool clamps; /* a rounded scale or bias can leave a row's ends beyond the codes */
} Quantiser;

/* Absolute errors, lane by lane. */
typedef struct
{
  RwVec largest, sum;
} Errors;

/* The errors of many runs. */
typedef struct
{
  RwVec largest;
  double sum;
} Totals;

RW_INLINE RwVec
load_floats (const void *values, size_t column, size_t n_columns)
{
  const uint8_t *source = (const uint8_t *) values + column * sizeof (float);
  return rw_columns_load (RW_ROW_FP32, source, n_columns);
}

RW_INLINE float
largest_code (RwRowFormat format)
{
  return (float) ((1U << rw_row_value_bits (format)) - 1);
}

RW_INLINE void
add_errors (Errors *errors, RwVec differences)
{
  RwVec sizes = (RwVec) ((RwVecBits) differences & 0x7fffffff);

  errors->largest = rw_vec_max (errors->largest, sizes);
  errors->sum += sizes;
}

RW_INLINE RwVec
dequantise (RwRowFormat format, RwVec codes, Quantiser quantiser)
{
  if (format == RW_ROW_INT8_FUSED)
    return codes * quantiser.scale + quantiser.bias;

  /* A code times an fp16 scale is exact, so fusing changes nothing. */
  return rw_vec_multiply_add (codes, rw_vec_splat (quantiser.scale), rw_vec_splat (quantiser.bias));
}

/* For a row that needs no clamping. */
RW_INLINE void
encode_quad (RwRowFormat format, const void *values, Quantiser quantiser, size_t column,
             uint8_t *row, Errors *errors)
{
  RwVec codes[4];

#pragma GCC unroll 4
  for (size_t v = 0; v < 4; v++)
    {
      RwVec given = load_floats (values, column + v * RW_LANES, RW_LANES);

      codes[v] = rw_vec_round ((given - quantiser.bias) * quantiser.inverse_scale);
      add_errors (errors, given - dequantise (format, codes[v], quantiser));
    }
  rw_vec_store_quad (row + rw_column_offset (format, column), codes, rw_row_value_bits (format));
}

RW_INLINE void
encode_vector (RwRowFormat format, const void *values, Quantiser quantiser, size_t column,
               size_t n_columns, uint8_t *row, Errors *errors)
{
  uint8_t *target = row + rw_column_offset (format, column);
  RwVec given = load_floats (values, column, n_columns);

  if (rw_row_is_quantised (format))
    {
      RwVec codes
          = rw_vec_max ((given - quantiser.bias) * quantiser.inverse_scale, rw_vec_splat (0));
      codes = rw_vec_round (rw_vec_min (codes, rw_vec_splat (largest_code (format))));
      rw_columns_store (format, target, codes, n_columns);

      RwVec stored = dequantise (format, codes, quantiser);
      add_errors (errors, given - load_floats (&stored, 0, n_columns));
    }
  else
    {
      rw_columns_store (format, target, given, n_columns);
      add_errors (errors, given - rw_columns_load (format, target, n_columns));
    }
}

/* Stores columns [@column, @end) of a row. Float formats ignore @quantiser. */
RW_INLINE Errors
encode_run (RwRowFormat format, const void *values, Quantiser quantiser, size_t column, size_t end,
            uint8_t *row)
{
  Errors errors = { rw_vec_splat (0), rw_vec_splat (0) };

  if (rw_row_is_quantised (format) && !quantiser.clamps)
    for (; column + 4 * RW_LANES <= end; column += 4 * RW_LANES)
      encode_quad (format, values, quantiser, column, row, &errors);
  for (; column + RW_LANES <= end; column += RW_LANES)
    encode_vector (format, values, quantiser, column, RW_LANES, row, &errors);
  if (column < end)
    encode_vector (format, values, quantiser, column, end - column, row, &errors);
  return errors;
}

void
rw_set_store_floats (uint8_t *target, RwRowFormat format, const void *values, size_t n_values)
{
  if (format == RW_ROW_FP16)
    encode_run (RW_ROW_FP16, values, (Quantiser){ 0 }, 0, n_values, target);
  else if (format == RW_ROW_BF16)
    encode_run (RW_ROW_BF16, values, (Quantiser){ 0 }, 0, n_values, target);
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
  RwVec last = rw_vec_splat (dim > 0 ? values[0] : 0);

  if (dim >= RW_LANES) /* it may overlap the vector before */
    last = rw_vec_load (values + dim - RW_LANES);
  else
    memcpy (&last, values, dim * sizeof (float));

  RwVec min = last, max = last, zeros = last * 0; /* NaN, unless the values are finite */
  for (size_t column = 0; column + RW_LANES < dim; column += RW_LANES)
    {
      RwVec some = rw_vec_load (values + column);

      __builtin_prefetch ((const void *) ((uintptr_t) (values + column) + PREFETCH_DISTANCE));
      min = rw_vec_min (min, some);
      max = rw_vec_max (max, some);
      zeros = rw_vec_multiply_add (some, rw_vec_splat (0), zeros);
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
make_quantiser (RwRowFormat format, Range range, float scale, float bias, float inverse_scale)
{
  bool fits = scale > 0 && (range.min - bias) * inverse_scale > -0.5F
              && (range.max - bias) * inverse_scale < largest_code (format) + 0.5F;
  return (Quantiser){ scale, bias, inverse_scale, .clamps = !fits };
}

RW_INLINE Quantiser
choose_quantiser (RwRowFormat format, const float *values, size_t dim, Range range)
{
  if (range.min == 0)
    range.min = choose_zero (values, dim);

  if (format == RW_ROW_INT8_FUSED)
    {
      float width = range.max == range.min ? 0 : range.max - range.min;
      return make_quantiser (format, range, width / 255, range.min, 255 / (width + FUSED_EPSILON));
    }

  float bias = round_to_fp16 (range.min);
  float scale = round_to_fp16 ((range.max - bias) / largest_code (format));
  if (scale == 0)
    scale = 1;
  return make_quantiser (format, range, scale, bias, 1 / scale);
}

RW_INLINE bool
fits_format (RwRowFormat format, Range range, Quantiser quantiser)
{
  float largest = range.max > -range.min ? range.max : -range.min;

  if (format == RW_ROW_FP16)
    return isfinite (round_to_fp16 (largest));
  if (format == RW_ROW_BF16)
    return isfinite (rw_bf16_to_float (rw_bf16_from_float (largest)));
  return format == RW_ROW_FP32
         || isfinite (quantiser.scale * largest_code (format) + quantiser.bias);
}

/* Returns how many of @n_rows can be stored. */
RW_INLINE size_t
prepare_rows (RwRowFormat format, const float *values, size_t n_rows, size_t dim,
              Quantiser *quantisers)
{
  Range ranges[BLOCK_ROWS];
  size_t n_finite = 0;

  while (n_finite < n_rows && find_range (values + n_finite * dim, dim, &ranges[n_finite]))
    n_finite++;

  for (size_t i = 0; i < n_finite; i++)
    {
      quantisers[i] = rw_row_is_quantised (format)
                          ? choose_quantiser (format, values + i * dim, dim, ranges[i])
                          : (Quantiser){ 0 };
      if (!fits_format (format, ranges[i], quantisers[i]))
        return i;
    }
  return n_finite;
}

/* Stores the scale and bias, and zeroes what is neither they nor a value. */
RW_INLINE void
finish_row (RwRowFormat format, Quantiser quantiser, size_t dim, uint8_t *row, size_t stride)
{
  size_t row_bytes = rw_row_bytes (format, dim);
  size_t bits_in_last_byte = dim * rw_row_value_bits (format) % 8;
  RwVec pair = { quantiser.scale, quantiser.bias };

  if (format == RW_ROW_INT8_FUSED)
    rw_columns_store (RW_ROW_FP32, row + dim, pair, 2);
  else if (rw_row_is_quantised (format))
    rw_columns_store (RW_ROW_FP16, row, pair, 2);

  if (bits_in_last_byte > 0)
    row[row_bytes - 1] &= (1U << bits_in_last_byte) - 1;
  if (stride > row_bytes)
    memset (row + row_bytes, 0, stride - row_bytes);
}

RW_INLINE void
encode_row (RwRowFormat format, const float *values, Quantiser quantiser, size_t dim, uint8_t *row,
            Totals *totals)
{
  for (size_t column = 0; column < dim; column += ERROR_RUN)
    {
      size_t end = rw_size_min (column + ERROR_RUN, dim);
      Errors errors = encode_run (format, values, quantiser, column, end, row);

      totals->largest = rw_vec_max (totals->largest, errors.largest);
      totals->sum += rw_vec_total (errors.sum);
    }
}

RW_INLINE size_t
encode_rows (RwRowFormat format, const float *values, size_t n_rows, size_t dim, uint8_t *row,
             size_t stride, RwRowErrors *errors)
{
  Totals totals = { rw_vec_splat (0), errors->sum };
  size_t done = 0;

  while (done < n_rows)
    {
      Quantiser quantisers[BLOCK_ROWS];
      size_t n_wanted = rw_size_min (n_rows - done, BLOCK_ROWS);
      size_t n_good = prepare_rows (format, values, n_wanted, dim, quantisers);

      for (size_t i = 0; i < n_good; i++, values += dim, row += stride)
        {
          encode_row (format, values, quantisers[i], dim, row, &totals);
          finish_row (format, quantisers[i], dim, row, stride);
        }
      done += n_good;
      if (n_good < n_wanted)
        break;
    }

  double largest = -rw_vec_least (-totals.largest);
  *errors = (RwRowErrors){ largest > errors->largest ? largest : errors->largest, totals.sum };
  return done;
}

size_t
rw_set_encode_rows (const float *values, size_t n_rows, size_t dim, RwRowFormat format,
                    uint8_t *rows, size_t stride, RwRowErrors *errors)
{
  RwRowErrors unwanted = { 0 };

  if (errors == NULL)
    errors = &unwanted;
  switch (format)
    {
#define ENCODE(format) \
  case format:         \
    return encode_rows (format, values, n_rows, dim, rows, stride, errors);
      RW_FOR_EACH_FORMAT (ENCODE)
    default:
      break;
    }
  return 0;
}
