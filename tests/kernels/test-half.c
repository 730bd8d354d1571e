/* Every fp16 and bf16 value, and every boundary between two of them, in scalar and vector code. */
#include "kernels/rw-half.h"
#include "tests/kernels/rw-kernel-test.h"

#include <float.h>
#include <math.h>

#define N_HALVES 0x10000

static const RwRowFormat formats[] = { RW_ROW_FP16, RW_ROW_BF16 };

static void
check_widening (RwRowFormat format)
{
  g_autofree uint16_t *halves = g_new (uint16_t, N_HALVES);
  g_autofree float *scalar = g_new (float, N_HALVES), *vector = g_new (float, N_HALVES);
  size_t n_wrong = 0;

  for (size_t i = 0; i < N_HALVES; i++)
    {
      halves[i] = (uint16_t) i;
      scalar[i] = (format == RW_ROW_FP16 ? rw_fp16_to_float : rw_bf16_to_float) (halves[i]);

      double expected = half_value (format, halves[i]);
      n_wrong += isnan (expected) ? !isnan (scalar[i]) : scalar[i] != expected;
      n_wrong += rw_float_to_bits (scalar[i]) >> 31 != i >> 15;
    }
  CHECK_INT (n_wrong, 0);

  FOR_EACH_SET (set)
    {
      set->decode_rows (&(RwRows){ (uint8_t *) halves, 1, N_HALVES, 0, format }, vector);
      CHECK_MSG (memcmp ((void *) vector, (void *) scalar, N_HALVES * sizeof (float)) == 0,
                 "%s widens format %d differently", set->name, format);
    }
}

static void
every_half_widens_exactly (void)
{
  for (size_t i = 0; i < G_N_ELEMENTS (formats); i++)
    check_widening (formats[i]);
}

typedef struct
{
  GArray *floats, *halves;
} Cases;

static void
add_case (Cases *cases, float value, unsigned half)
{
  float floats[] = { value, -value };
  uint16_t halves[] = { (uint16_t) half, (uint16_t) (half | 0x8000) };

  g_array_append_vals (cases->floats, floats, 2);
  g_array_append_vals (cases->halves, halves, 2);
}

static void
list_narrowing_cases (RwRowFormat format, Cases *cases)
{
  uint16_t infinity = format == RW_ROW_FP16 ? 0x7c00 : 0x7f80;
  unsigned quiet_nan = format == RW_ROW_FP16 ? 0x7e00 : 0x7fc0;

  for (uint16_t half = 0; half < infinity; half++)
    {
      /* The step past the largest finite value equals the one before it. */
      uint16_t lower = MIN (half, infinity - 2);
      double step = half_value (format, lower + 1) - half_value (format, lower);
      float value = (float) half_value (format, half), tie = (float) (value + step / 2);

      add_case (cases, value, half);
      add_case (cases, nextafterf (value, INFINITY), half);
      add_case (cases, nextafterf (tie, 0), half);
      add_case (cases, tie, half + half % 2);
      add_case (cases, nextafterf (tie, INFINITY), half + 1);
    }
  add_case (cases, FLT_MAX, infinity);
  add_case (cases, INFINITY, infinity);
  add_case (cases, rw_float_from_bits (0x7fc00000), quiet_nan);
  add_case (cases, rw_float_from_bits (0x7f800001), quiet_nan);
  add_case (cases, rw_float_from_bits (0x7fffffff), 0x7fff);
}

static void
check_narrowing (RwRowFormat format)
{
  g_autoptr (GArray) floats = g_array_new (FALSE, FALSE, sizeof (float));
  g_autoptr (GArray) expected = g_array_new (FALSE, FALSE, sizeof (uint16_t));
  list_narrowing_cases (format, &(Cases){ floats, expected });

  size_t n_bytes = expected->len * sizeof (uint16_t);
  g_autofree uint8_t *actual = g_malloc (n_bytes);
  for (size_t i = 0; i < floats->len; i++)
    write_float (actual + i * sizeof (uint16_t), format, g_array_index (floats, float, i));
  CHECK (memcmp (actual, expected->data, n_bytes) == 0);

  FOR_EACH_SET (set)
    {
      RwBlockCopy copy = { .source = (uint8_t *) floats->data,
                           .source_format = RW_ROW_FP32,
                           .target = memset (actual, UNWRITTEN, n_bytes),
                           .target_format = format,
                           .width = floats->len };
      set->permute (&copy, 1, 0, 1);
      CHECK_MSG (memcmp (actual, expected->data, n_bytes) == 0, "%s narrows format %d wrongly",
                 set->name, format);
    }
}

static void
floats_narrow_to_the_nearest_even (void)
{
  for (size_t i = 0; i < G_N_ELEMENTS (formats); i++)
    check_narrowing (formats[i]);
}

RW_TEST_MAIN (RW_TEST (every_half_widens_exactly), RW_TEST (floats_narrow_to_the_nearest_even))
