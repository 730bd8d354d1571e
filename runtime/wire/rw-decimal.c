/* The shortest digits of a double come from Raffaello Giulietti's Schubfach method. Searching with
 * printf() and strtod() is many times slower, and misses the shortest at some powers of two. */
#include "runtime/wire/rw-text.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

__extension__ typedef unsigned __int128 Wide;

#define FRACTION_BITS 52
#define SMALLEST_EXPONENT (-1074) /* of two, for a significand that is an integer */
#define SMALLEST_POWER (-292)     /* of ten, that any double needs */
#define LARGEST_POWER 324
#define N_LIMBS 14 /* 896 bits hold 5^324, and leave 128 after a division by 5^292 */

typedef struct
{
  guint64 digits;
  int exponent; /* of ten */
} Decimal;

/* The first 128 bits of each power of ten, rounded up. */
static Wide powers_of_ten[LARGEST_POWER - SMALLEST_POWER + 1];

/* Of an integer whose lowest limb is first. With more than 128 bits, none here is exact in 128. */
static Wide
leading_bits_rounded_up (const guint64 *limbs)
{
  int top = N_LIMBS - 1;
  while (limbs[top] == 0)
    top--;
  int spare = __builtin_clzll (limbs[top]);
  Wide bits = ((Wide) limbs[top] << 64 | (top >= 1 ? limbs[top - 1] : 0)) << spare;
  return top >= 2 ? (bits | (Wide) limbs[top - 2] >> (64 - spare)) + 1 : bits;
}

/* A power of ten has the same leading bits as that power of five. */
static void
compute_powers_of_ten (void)
{
  guint64 power[N_LIMBS] = { 1 };
  for (int n = 0; n <= LARGEST_POWER; n++)
    {
      powers_of_ten[n - SMALLEST_POWER] = leading_bits_rounded_up (power);
      Wide carry = 0;
      for (int i = 0; i < N_LIMBS; i++, carry >>= 64)
        {
          carry += (Wide) power[i] * 5;
          power[i] = (guint64) carry;
        }
    }

  guint64 inverse[N_LIMBS] = { [N_LIMBS - 1] = (guint64) 1 << 63 };
  for (int n = -1; n >= SMALLEST_POWER; n--)
    {
      Wide rest = 0;
      for (int i = N_LIMBS - 1; i >= 0; i--, rest %= 5)
        {
          rest = rest << 64 | inverse[i];
          inverse[i] = (guint64) (rest / 5);
        }
      powers_of_ten[n - SMALLEST_POWER] = leading_bits_rounded_up (inverse);
    }
}

/* power * factor / 2^128, made odd unless it is exact, so that comparisons stay exact. */
static guint64
scale (Wide power, guint64 factor)
{
  Wide product = (power >> 64) * factor + (((Wide) (guint64) power * factor) >> 64);
  return (guint64) (product >> 64) | ((guint64) product > 1);
}

/* The numbers that read back as significand * 2^exponent form an interval. Scaled by the right
 * power of ten, it holds at most one multiple of ten, and one or both of the nearest integers. */
static Decimal
find_shortest (guint64 significand, int exponent)
{
  gboolean is_lopsided
      = significand == (guint64) 1 << FRACTION_BITS && exponent > SMALLEST_EXPONENT;

  /* In fixed point: log10 (2), log10 (4 / 3) and log2 (10). */
  int k = (exponent * 1262611 - (is_lopsided ? 524031 : 0)) >> 22;
  int shift = exponent + ((-k * 1741647) >> 19) + 1;
  Wide power = powers_of_ten[-k - SMALLEST_POWER];

  /* These count quarters. Ties go to even, so an odd significand does not own its bounds. */
  guint64 odd = significand & 1;
  guint64 lowest = scale (power, (4 * significand - 2 + is_lopsided) << shift) + odd;
  guint64 exact = scale (power, 4 * significand << shift);
  guint64 highest = scale (power, (4 * significand + 2) << shift) - odd;

  guint64 units = exact / 4, tens = units / 10;
  gboolean below_fits = lowest <= 40 * tens, above_fits = 40 * (tens + 1) <= highest;
  if (tens > 0 && below_fits != above_fits)
    return (Decimal){ tens + above_fits, k + 1 };

  below_fits = lowest <= 4 * units;
  above_fits = 4 * (units + 1) <= highest;
  if (below_fits != above_fits)
    return (Decimal){ units + above_fits, k };
  gboolean above_is_nearer = exact + (units & 1) > 4 * units + 2;
  return (Decimal){ units + above_is_nearer, k };
}

/* @value is finite and not negative. */
static Decimal
to_decimal (double value)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (value == 0)
    return (Decimal){ 0, 0 };
  pthread_once (&once, compute_powers_of_ten);

  guint64 bits, hidden_bit = (guint64) 1 << FRACTION_BITS;
  memcpy (&bits, &value, sizeof bits);
  int biased = (int) (bits >> FRACTION_BITS);
  Decimal decimal = biased == 0 ? find_shortest (bits, SMALLEST_EXPONENT)
                                : find_shortest (hidden_bit | (bits & (hidden_bit - 1)),
                                                 SMALLEST_EXPONENT + biased - 1);
  for (; decimal.digits % 10 == 0; decimal.digits /= 10)
    decimal.exponent++;
  return decimal;
}

static char *
put_text (char *text, const char *piece, int length)
{
  memcpy (text, piece, length);
  return text + length;
}

static char *
put_zeros (char *text, int count)
{
  memset (text, '0', count);
  return text + count;
}

char *
rw_put_integer (char *text, gint64 value)
{
  char digits[RW_DECIMAL_MAX_SIZE];
  char *end = digits + sizeof digits, *first = end;
  guint64 magnitude = value < 0 ? -(guint64) value : (guint64) value;
  do
    *--first = (char) ('0' + magnitude % 10);
  while ((magnitude /= 10) != 0);
  if (value < 0)
    *--first = '-';
  return put_text (text, first, (int) (end - first));
}

static char *
put_scientific (char *text, const char *digits, int n_digits, int exponent)
{
  *text++ = digits[0];
  if (n_digits > 1)
    text = put_text (put_text (text, ".", 1), digits + 1, n_digits - 1);
  text = put_text (text, exponent < 0 ? "e-" : "e+", 2);
  text = put_zeros (text, ABS (exponent) < 10);
  return rw_put_integer (text, ABS (exponent));
}

/* @point says how many digits come before the decimal point. */
static char *
put_positional (char *text, const char *digits, int n_digits, int point)
{
  if (point <= 0)
    return put_text (put_zeros (put_text (text, "0.", 2), -point), digits, n_digits);
  if (point >= n_digits)
    return put_text (put_zeros (put_text (text, digits, n_digits), point - n_digits), ".0", 2);
  text = put_text (put_text (text, digits, point), ".", 1);
  return put_text (text, digits + point, n_digits - point);
}

char *
rw_put_double (char *text, double value)
{
  if (isnan (value))
    return put_text (text, "NaN", 3);
  if (signbit (value))
    *text++ = '-';
  if (isinf (value))
    return put_text (text, "Infinity", 8);

  Decimal decimal = to_decimal (fabs (value));
  char digits[RW_DECIMAL_MAX_SIZE];
  int n_digits = (int) (rw_put_integer (digits, (gint64) decimal.digits) - digits);
  int exponent = decimal.exponent + n_digits - 1;
  if (exponent < -4 || exponent >= 16)
    return put_scientific (text, digits, n_digits, exponent);
  return put_positional (text, digits, n_digits, exponent + 1);
}
