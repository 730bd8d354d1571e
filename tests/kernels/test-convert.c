/* Encoding and decoding rows, against FBGEMM's formulas applied one value at a time. */
#include "kernels/rw-half.h"
#include "tests/kernels/rw-kernel-test.h"

#include <float.h>
#include <math.h>

static float
round_to_fp16 (float value)
{
  return rw_fp16_to_float (rw_fp16_from_float (value));
}

/* @row starts as zeros. */
static void
quantise_row (const float *values, size_t dim, RwRowFormat format, uint8_t *row)
{
  size_t bits = rw_row_value_bits (format);
  float min = values[0], max = values[0], top = (float) ((1 << bits) - 1), bias, inverse;
  uint8_t *codes = row;

  for (size_t i = 0; i < dim; i++)
    {
      min = MIN (min, values[i]);
      max = MAX (max, values[i]);
    }

  if (format == RW_ROW_INT8_FUSED)
    {
      bias = min;
      inverse = top / (max - min + 1e-8F);
      write_float (row + dim, RW_ROW_FP32, (max - min) / top);
      write_float (row + dim + 4, RW_ROW_FP32, bias);
    }
  else
    {
      bias = round_to_fp16 (min);
      float scale = round_to_fp16 ((max - bias) / top);
      scale = scale == 0 ? 1 : scale;
      inverse = 1 / scale;
      write_float (row, RW_ROW_FP16, scale);
      write_float (row + 2, RW_ROW_FP16, bias);
      codes += 4;
    }

  for (size_t i = 0; i < dim; i++)
    {
      float code = nearbyintf ((values[i] - bias) * inverse);
      codes[i * bits / 8] |= (unsigned) CLAMP (code, 0, top) << i * bits % 8;
    }
}

static void
encode_row (const float *values, size_t dim, RwRowFormat format, uint8_t *row)
{
  if (rw_row_scale_bias_bytes (format) > 0)
    quantise_row (values, dim, format, row);
  else
    for (size_t i = 0; i < dim; i++)
      write_float (row + rw_row_code_bytes (format, i), format, values[i]);
}

/* Ordinary, constant, narrow, tiny and huge rows, and ones full of ties. */
static void
fill_awkward_row (float *values, size_t dim, RwRowFormat format)
{
  size_t top = ((size_t) 1 << MIN (rw_row_value_bits (format), 8)) - 1;
  float centre = one_in (2) ? 0 : ldexpf (random_float (-1, 1), (int) random_size (0, 40) - 26);
  float spread = centre != 0 && one_in (4) ? 0 : ldexpf (1, (int) random_size (0, 44) - 30);
  bool ties = one_in (4);

  for (size_t i = 0; i < dim; i++)
    values[i]
        = ties ? (float) random_size (0, 2 * top) / 2 : centre + spread * random_float (-1, 1);
  if (ties)
    {
      values[random_size (0, dim - 1)] = 0;
      values[random_size (0, dim - 1)] = (float) top;
    }
}

static float
decode_value (const RwRows *rows, size_t row, size_t column)
{
  Stored stored = read_stored (rows, row, column);
  return (float) stored.scale * (float) stored.code + (float) stored.bias;
}

static void
check_random_encoding (RwRowFormat format)
{
  g_autoptr (Buffers) buffers = buffers_new ();
  size_t dim = random_dim (), n_rows = random_size (0, one_in (4) && dim < 1000 ? 40 : 8);
  size_t stride = rw_row_bytes (format, dim) + (one_in (2) ? 0 : random_size (1, 9));
  float *values = buffers_add (buffers, n_rows * dim * sizeof (float));
  uint8_t *actual = buffers_add (buffers, n_rows * stride);
  uint8_t *expected = memset (buffers_add (buffers, n_rows * stride), 0, n_rows * stride);
  const RwRowErrors earlier = { 1e-9, 1e-9 };
  RwRowErrors expected_errors = earlier;

  for (size_t row = 0; row < n_rows; row++)
    {
      fill_awkward_row (values + row * dim, dim, format);
      encode_row (values + row * dim, dim, format, expected + row * stride);
      for (size_t column = 0; column < dim; column++)
        {
          float decoded
              = decode_value (&(RwRows){ expected, n_rows, dim, stride, format }, row, column);
          double error = fabsf (decoded - values[row * dim + column]);
          expected_errors.largest = MAX (expected_errors.largest, error);
          expected_errors.sum += error;
        }
    }

  FOR_EACH_SET (set)
    {
      RwRowErrors errors = earlier;

      memset (actual, UNWRITTEN, n_rows * stride);
      CHECK_INT (set->encode_rows (values, n_rows, dim, format, actual, stride, &errors), n_rows);
      CHECK_MSG (memcmp (actual, expected, n_rows * stride) == 0, "%s: format %d, dim %zu",
                 set->name, format, dim);
      CHECK_NEAR (errors.largest, expected_errors.largest, 0);
      CHECK_NEAR (errors.sum, expected_errors.sum, 1e-5 * expected_errors.sum);
    }
}

static void
random_rows_encode_to_the_reference_bytes (void)
{
  for (size_t round = 0; round < 1400; round++)
    check_random_encoding (round % RW_N_ROW_FORMATS);
}

static void
random_rows_decode_to_the_reference_values (void)
{
  for (size_t round = 0; round < 700; round++)
    {
      g_autoptr (Buffers) buffers = buffers_new ();
      RwRows rows
          = random_rows (buffers, round % RW_N_ROW_FORMATS, random_size (0, 4), random_dim ());

      FOR_EACH_SET (set)
        {
          float *values = buffers_add (buffers, rows.n_rows * rows.dim * sizeof (float));
          size_t n_wrong = 0;

          set->decode_rows (&rows, values);
          for (size_t i = 0; i < rows.n_rows * rows.dim; i++)
            n_wrong += values[i] != decode_value (&rows, i / rows.dim, i % rows.dim);
          CHECK_MSG (n_wrong == 0, "%s: format %d, dim %zu", set->name, rows.format, rows.dim);
        }
    }
}

static void
a_known_row_has_fbgemms_bytes (void)
{
  const float values[] = { -1, 0.25F, 0.75F, 6.5F };
  const uint8_t expected[] = { 0x00, 0x38, 0x00, 0xbc, 0x20, 0xf4 };

  FOR_EACH_SET (set)
    {
      uint8_t row[sizeof expected] = { 0 };
      CHECK_INT (set->encode_rows (values, 1, 4, RW_ROW_INT4, row, sizeof row, NULL), 1);
      CHECK (memcmp (row, expected, sizeof row) == 0);
    }
}

/* Whether the bias is -0, for a row of 20 ones but for a -0 and a +0. */
static bool
bias_is_negative (const RwCpuKernels *set, size_t negative_column, size_t positive_column)
{
  float values[20];
  uint8_t row[24];

  for (size_t i = 0; i < G_N_ELEMENTS (values); i++)
    values[i] = i == negative_column ? -0.0F : i == positive_column ? 0.0F : 1;
  set->encode_rows (values, 1, G_N_ELEMENTS (values), RW_ROW_INT8, row, sizeof row, NULL);
  return signbit (read_stored (&(RwRows){ row, 1, 20, sizeof row, RW_ROW_INT8 }, 0, 0).bias);
}

static void
a_zero_bias_has_fbgemms_sign (void)
{
  const size_t winner_and_loser[][2] = { { 0, 1 }, { 8, 1 }, { 8, 0 }, { 7, 16 }, { 17, 18 } };

  FOR_EACH_SET (set)
    for (size_t i = 0; i < G_N_ELEMENTS (winner_and_loser); i++)
      {
        CHECK (bias_is_negative (set, winner_and_loser[i][0], winner_and_loser[i][1]));
        CHECK (!bias_is_negative (set, winner_and_loser[i][1], winner_and_loser[i][0]));
      }
}

/* Otherwise its sign would depend on the order in which a set compares the zeros. */
static void
a_fused_row_of_zeros_has_a_scale_of_plus_zero (void)
{
  for (size_t round = 0; round < 200; round++)
    {
      size_t dim = random_size (1, 40);
      float values[40];
      uint8_t row[48];

      for (size_t i = 0; i < dim; i++)
        values[i] = one_in (2) ? -0.0F : 0.0F;
      FOR_EACH_SET (set)
        {
          set->encode_rows (values, 1, dim, RW_ROW_INT8_FUSED, row, sizeof row, NULL);
          CHECK (all_bytes_are (row, dim + sizeof (float), 0));
        }
    }
}

/* Whether every set stores all the rows, or else stops at the one that holds the two values. */
static bool
accepts (RwRowFormat format, float first, float second)
{
  size_t dim = random_dim () + 1, column = random_size (0, dim - 1), n_stored = SIZE_MAX;
  size_t stride = rw_row_bytes (format, dim), n_rows = 35, row = random_size (0, n_rows - 1);
  g_autofree float *values = g_new0 (float, n_rows *dim);
  g_autofree uint8_t *rows = g_malloc (n_rows * stride);

  values[row * dim + column] = first;
  values[row * dim + (column + 1) % dim] = second;
  FOR_EACH_SET (set)
    {
      RwRowErrors errors = { 0 };
      size_t count = set->encode_rows (values, n_rows, dim, format, rows, stride, &errors);
      CHECK (count == n_rows || (errors.largest == 0 && errors.sum == 0)); /* those of the zeros */
      CHECK (n_stored != SIZE_MAX ? count == n_stored : count == row || count == n_rows);
      n_stored = count;
    }
  return n_stored == n_rows;
}

/* The values' sum overflows, and so would that of the errors. */
static void
rows_of_huge_values_are_stored_and_measured (void)
{
  enum
  {
    N_ROWS = 16,
    DIM = 600
  };
  static float values[N_ROWS * DIM];
  static uint8_t rows[N_ROWS * DIM * 2];

  for (size_t i = 0; i < G_N_ELEMENTS (values); i++)
    values[i] = 0x1.01p127F;
  FOR_EACH_SET (set)
    {
      RwRowErrors errors = { 0 };
      CHECK_INT (
          set->encode_rows (values, N_ROWS, DIM, RW_ROW_BF16, rows, sizeof rows / N_ROWS, &errors),
          N_ROWS);
      CHECK_NEAR (errors.largest, 0x1p119, 0);
      CHECK_NEAR (errors.sum, 0x1p119 * N_ROWS * DIM, 0);
    }
}

static void
encoding_stops_at_a_row_that_is_not_finite (void)
{
  for (size_t round = 0; round < 140; round++)
    {
      RwRowFormat format = round % RW_N_ROW_FORMATS;

      CHECK (accepts (format, 1, -1));
      CHECK (!accepts (format, NAN, 0));
      CHECK (!accepts (format, INFINITY, 0));
      CHECK (!accepts (format, -INFINITY, 0));
    }
}

/* The rows before @row are stored and measured as they would be alone. */
static void
check_stop (const RwCpuKernels *set, RwRowFormat format, size_t row, float spoiler)
{
  size_t dim = random_size (1, 300), stride = rw_row_bytes (format, dim), n_rows = 40;
  g_autofree float *values = g_new (float, n_rows *dim);
  g_autofree uint8_t *actual = g_malloc (n_rows * stride);
  g_autofree uint8_t *expected = g_malloc (n_rows * stride);
  RwRowErrors errors = { 0 }, expected_errors = { 0 };

  for (size_t i = 0; i < n_rows * dim; i++)
    values[i] = random_float (-1, 1);
  values[row * dim + random_size (0, dim - 1)] = spoiler;
  values[random_size ((row + 1) * dim, n_rows * dim - 1)] = one_in (2) ? NAN : INFINITY;

  CHECK_INT (set->encode_rows (values, row, dim, format, expected, stride, &expected_errors), row);
  CHECK_INT (set->encode_rows (values, n_rows, dim, format, actual, stride, &errors), row);
  CHECK (memcmp (actual, expected, row * stride) == 0);
  CHECK_NEAR (errors.largest, expected_errors.largest, 0);
  CHECK_NEAR (errors.sum, expected_errors.sum, 0);
}

static void
the_rows_before_a_stop_are_stored_and_measured (void)
{
  for (RwRowFormat format = 0; format < RW_N_ROW_FORMATS; format++)
    for (size_t row = 0; row < 34; row++)
      FOR_EACH_SET (set)
        {
          check_stop (set, format, row, NAN);
          check_stop (set, format, row, -INFINITY);
        }
}

static void
encoding_stops_at_a_row_that_would_overflow (void)
{
  CHECK (accepts (RW_ROW_FP32, FLT_MAX, -FLT_MAX));
  CHECK (accepts (RW_ROW_FP16, 65519, -65519));
  CHECK (!accepts (RW_ROW_FP16, 65520, 0));
  CHECK (!accepts (RW_ROW_FP16, -65520, 0));
  CHECK (accepts (RW_ROW_BF16, 3e38F, -3e38F));
  CHECK (!accepts (RW_ROW_BF16, -FLT_MAX, 0));
  CHECK (accepts (RW_ROW_INT8, 1e7F, -65519));
  CHECK (!accepts (RW_ROW_INT8, 0, -65520));
  CHECK (!accepts (RW_ROW_INT4, 1e7F, 0));
  CHECK (!accepts (RW_ROW_INT2, 2e5F, 0));
  CHECK (accepts (RW_ROW_INT8_FUSED, 1e38F, -1e38F));
  CHECK (!accepts (RW_ROW_INT8_FUSED, 2e38F, -2e38F));
}

static void
rows_past_four_gibibytes_decode (void)
{
  g_autoptr (Buffers) buffers = buffers_new ();
  size_t stride = (size_t) 3 << 30;
  uint8_t *data = buffers_add_sparse (buffers, 2 * stride + 2);

  write_float (data + 2 * stride, RW_ROW_FP16, 7);
  FOR_EACH_SET (set)
    {
      float values[3] = { 0 };
      set->decode_rows (&(RwRows){ data, 3, 1, stride, RW_ROW_FP16 }, values);
      CHECK_NEAR (values[2], 7, 0);
    }
}

RW_TEST_MAIN (RW_TEST (random_rows_encode_to_the_reference_bytes),
              RW_TEST (random_rows_decode_to_the_reference_values),
              RW_TEST (a_known_row_has_fbgemms_bytes), RW_TEST (a_zero_bias_has_fbgemms_sign),
              RW_TEST (a_fused_row_of_zeros_has_a_scale_of_plus_zero),
              RW_TEST (encoding_stops_at_a_row_that_is_not_finite),
              RW_TEST (the_rows_before_a_stop_are_stored_and_measured),
              RW_TEST (encoding_stops_at_a_row_that_would_overflow),
              RW_TEST (rows_of_huge_values_are_stored_and_measured),
              RW_TEST (rows_past_four_gibibytes_decode))
