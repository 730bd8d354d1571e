/* Floats to rows. Quantisation follows FBGEMM's arithmetic step by step, in fp32 and with
 * nothing fused, because the stored bytes must equal its bytes. */
#include "kernels/cpu/rw-columns.h"
#include "kernels/cpu/rw-memory.h"
#include "kernels/cpu/rw-set.h"

#include <math.h>

/* FBGEMM adds this to a fused row's range before dividing by it. */
#define FUSED_EPSILON 1e-8F

/* The lanes of FBGEMM's search for a row's minimum. */
#define FBGEMM_LANES 8

/* The next rows load while these are encoded. Finding a range is so quick that the processor would
 * drop prefetches made at its pace. */
#define PREFETCH_DISTANCE 8192

/* Choosing a row's scale is a long chain of steps. A block of rows takes them together, each row in
 * a lane of its own. */
#define BLOCK_ROWS RW_LANES

/* A float holds the sum of this many errors, however large the values. Those of a block's rows are
 * divided by their number, so that it holds them all. */
#define ERROR_RUN ((size_t) 256)

/* Values become codes as (value - bias) * inverse_scale. */
typedef struct
{
  float scale, bias, inverse_scale;
  bool clamps; /* a rounded scale or bias can leave a row's ends beyond the codes */
} Quantiser;

/* Those of a block's rows. A lane of @clamps or @fits is all ones for true. */
typedef struct
{
  RwVec scale, bias, inverse_scale;
  RwVecBits clamps, fits;
} Quantisers;

/* Absolute errors, lane by lane. */
typedef struct
{
  RwVec largest, sum;
} Errors;

RW_INLINE RwVec
load_floats (const void *values, size_t column, size_t n_columns)
{
  const uint8_t *source = (const uint8_t *) values + column * sizeof (float);
  return rw_columns_load (RW_ROW_FP32, source, n_columns);
}

RW_INLINE void
prefetch_floats (const void *values, size_t column, size_t n_vectors)
{
  rw_prefetch ((uintptr_t) values + column * sizeof (float) + PREFETCH_DISTANCE,
               n_vectors * sizeof (RwVec));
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
  errors->sum = rw_vec_multiply_add (sizes, rw_vec_splat (1.0F / BLOCK_ROWS), errors->sum);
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

  prefetch_floats (values, column, 4);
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

  prefetch_floats (values, column, 1);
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
RW_INLINE void
encode_run (RwRowFormat format, const void *values, Quantiser quantiser, size_t column, size_t end,
            uint8_t *row, Errors *errors)
{
  if (rw_row_is_quantised (format) && !quantiser.clamps)
    for (; column + 4 * RW_LANES <= end; column += 4 * RW_LANES)
      encode_quad (format, values, quantiser, column, row, errors);
  for (; column + RW_LANES <= end; column += RW_LANES)
    encode_vector (format, values, quantiser, column, RW_LANES, row, errors);
  if (column < end)
    encode_vector (format, values, quantiser, column, end - column, row, errors);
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

/* Finds a row's least and largest value. It may overlook a NaN. */
RW_INLINE void
find_range (const float *values, size_t dim, float *least, float *largest)
{
  RwVec last = rw_vec_splat (dim > 0 ? values[0] : 0);
  size_t column = 0;

  if (dim >= RW_LANES) /* it may overlap the vector before */
    last = rw_vec_load (values + dim - RW_LANES);
  else
    memcpy (&last, values, dim * sizeof (float));

  RwVec min = last, max = last;
  for (; column + 4 * RW_LANES <= dim; column += 4 * RW_LANES)
    {
      const float *quad = values + column;
      RwVec a = rw_vec_load (quad), b = rw_vec_load (quad + RW_LANES);
      RwVec c = rw_vec_load (quad + 2 * RW_LANES), d = rw_vec_load (quad + 3 * RW_LANES);

      min = rw_vec_min (min, rw_vec_min (rw_vec_min (a, b), rw_vec_min (c, d)));
      max = rw_vec_max (max, rw_vec_max (rw_vec_max (a, b), rw_vec_max (c, d)));
    }
  for (; column + RW_LANES < dim; column += RW_LANES)
    {
      RwVec some = rw_vec_load (values + column);

      min = rw_vec_min (min, some);
      max = rw_vec_max (max, some);
    }

  *least = rw_vec_least (min);
  *largest = -rw_vec_least (-max);
  if (*least == 0)
    *least = choose_zero (values, dim);
}

static size_t
count_rows_before_nan (const float *values, size_t n_rows, size_t dim)
{
  for (size_t i = 0; i < n_rows * dim; i++)
    if (isnan (values[i]))
      return i / dim;
  return n_rows;
}

/* As @format would store them. */
RW_INLINE RwVec
round_to (RwRowFormat format, RwVec values)
{
  uint8_t stored[sizeof (RwVec)];

  rw_columns_store (format, stored, values, RW_LANES);
  return rw_columns_load (format, stored, RW_LANES);
}

RW_INLINE RwVecBits
are_finite (RwVec values)
{
  return (RwVecBits) (values * 0 == 0);
}

RW_INLINE Quantisers
choose_quantisers (RwRowFormat format, RwVec min, RwVec max)
{
  Quantisers self = { 0 };
  float top = largest_code (format);

  if (format == RW_ROW_INT8_FUSED)
    {
      RwVec width = (RwVec) ((RwVecBits) (max - min) & (RwVecBits) (max != min)); /* never -0 */

      self.scale = width / top;
      self.bias = min;
      self.inverse_scale = top / (width + FUSED_EPSILON);
    }
  else
    {
      self.bias = round_to (RW_ROW_FP16, min);
      self.scale = round_to (RW_ROW_FP16, (max - self.bias) / top);
      self.scale += (RwVec) ((RwVecBits) rw_vec_splat (1) & (RwVecBits) (self.scale == 0));
      self.inverse_scale = 1 / self.scale;
    }

  self.clamps = (RwVecBits) ~((self.scale > 0) & ((min - self.bias) * self.inverse_scale > -0.5F)
                              & ((max - self.bias) * self.inverse_scale < top + 0.5F));
  self.fits = are_finite (self.scale * top + self.bias);
  return self;
}

/* Returns how many of a block's @n_rows have a range that can be stored. */
RW_INLINE size_t
prepare_block (RwRowFormat format, const float *values, size_t n_rows, size_t dim,
               Quantisers *quantisers)
{
  float least[BLOCK_ROWS] = { 0 }, largest[BLOCK_ROWS] = { 0 };

  for (size_t i = 0; i < n_rows; i++)
    find_range (values + i * dim, dim, &least[i], &largest[i]);

  RwVec min = rw_vec_load (least), max = rw_vec_load (largest);
  if (rw_row_is_quantised (format))
    *quantisers = choose_quantisers (format, min, max);
  else
    *quantisers = (Quantisers){ .fits = are_finite (round_to (format, rw_vec_max (max, -min))) };

  for (size_t i = 0; i < n_rows; i++)
    if (!quantisers->fits[i])
      return i;
  return n_rows;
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

RW_INLINE Quantiser
get_quantiser (const Quantisers *all, size_t row)
{
  return (Quantiser){ all->scale[row], all->bias[row], all->inverse_scale[row], all->clamps[row] };
}

RW_INLINE void
encode_block (RwRowFormat format, const float *values, const Quantisers *quantisers, size_t n_rows,
              size_t dim, uint8_t *rows, size_t stride, RwRowErrors *totals)
{
  for (size_t column = 0; column < dim; column += ERROR_RUN)
    {
      Errors errors = { rw_vec_splat (0), rw_vec_splat (0) };

      for (size_t i = 0; i < n_rows; i++)
        encode_run (format, values + i * dim, get_quantiser (quantisers, i), column,
                    rw_size_min (column + ERROR_RUN, dim), rows + i * stride, &errors);

      double largest = -rw_vec_least (-errors.largest);
      totals->largest = largest > totals->largest ? largest : totals->largest;
      totals->sum += (double) rw_vec_total (errors.sum) * BLOCK_ROWS;
    }
  for (size_t i = 0; i < n_rows; i++)
    finish_row (format, get_quantiser (quantisers, i), dim, rows + i * stride, stride);
}

/* Returns how many of a block's @n_rows it stored. */
RW_INLINE size_t
try_block (RwRowFormat format, const float *values, size_t n_rows, size_t dim, uint8_t *rows,
           size_t stride, RwRowErrors *errors)
{
  Quantisers quantisers;

  n_rows = prepare_block (format, values, n_rows, dim, &quantisers);
  encode_block (format, values, &quantisers, n_rows, dim, rows, stride, errors);
  return n_rows;
}

RW_INLINE size_t
encode_rows (RwRowFormat format, const float *values, size_t n_rows, size_t dim, uint8_t *rows,
             size_t stride, RwRowErrors *errors)
{
  size_t done = 0;

  while (done < n_rows)
    {
      RwRowErrors with_block = *errors;
      size_t n_wanted = rw_size_min (n_rows - done, BLOCK_ROWS);
      size_t n_good = try_block (format, values + done * dim, n_wanted, dim, rows + done * stride,
                                 stride, &with_block);

      /* A NaN shows only in the errors. The work then ends at its row, and the block is done again.
       */
      size_t n_numbers = isnan (with_block.sum)
                             ? count_rows_before_nan (values + done * dim, n_good, dim)
                             : n_good;
      if (n_numbers < n_wanted)
        n_rows = done + n_numbers;
      if (n_numbers == n_good)
        {
          *errors = with_block;
          done += n_good;
        }
    }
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
