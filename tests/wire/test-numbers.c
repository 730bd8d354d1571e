/* The bulk conversions against a byte-at-a-time reference. Built once for each instruction set. */
#include "runtime/wire/rw-thrift-numbers.h"
#include "tests/support/rw-test.h"

static const RwKind kinds[] = { [2] = RW_KIND_I16, [4] = RW_KIND_I32, [8] = RW_KIND_I64 };

/* Integers of every width up to @n_bits. */
static guint8 *
random_integers (gsize count, gsize size, int n_bits)
{
  GRand *rand = rw_test_rand ();
  guint8 *items = g_malloc (count * size);
  for (gsize i = 0; i < count; i++)
    {
      guint64 high = g_rand_int (rand);
      gint64 bits = (gint64) (high << 32 | g_rand_int (rand));
      rw_integer_store (kinds[size], items + i * size,
                        bits >> (63 - g_rand_int_range (rand, 0, n_bits)));
    }
  return items;
}

static GBytes *
reference_varints (const guint8 *items, gsize count, gsize size)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  for (gsize i = 0; i < count; i++)
    {
      gint64 integer = rw_integer_load (kinds[size], items + i * size);
      guint64 rest = integer >= 0 ? 2 * (guint64) integer : 2 * (guint64) (-(integer + 1)) + 1;
      do
        g_byte_array_append (bytes, &(guint8){ rest % 128 + (rest >= 128 ? 128 : 0) }, 1);
      while ((rest /= 128) > 0);
    }
  return g_bytes_new (bytes->data, bytes->len);
}

static void
check_putting (const guint8 *items, gsize count, gsize size)
{
  g_autoptr (GBytes) expected = reference_varints (items, count, size);
  guint8 *output = g_malloc (count * RW_VARINT_MAX_SIZE);
  g_autoptr (GBytes) actual
      = g_bytes_new_take (output, rw_put_varints (output, items, count, size) - output);
  CHECK (g_bytes_equal (actual, expected));
}

static void
varints_are_written_at_every_length_and_width (void)
{
  for (gsize size = 2; size <= 8; size *= 2)
    for (gsize count = 1; count <= RW_VARINT_RUN; count++)
      {
        g_autofree guint8 *items = random_integers (count, size, 1 + (int) (count % (8 * size)));
        check_putting (items, count, size);
      }
}

/* One integer decides whether its run is written two to a word, one to a word, or by bytes. */
static void
varints_are_written_on_each_side_of_a_power_of_two (void)
{
  for (gsize i = 0; i < (gsize) 4 * 63; i++)
    {
      gint64 power = (gint64) 1 << i / 4, items[16] = { 1, -100, 10000 };
      items[i % 16] = (i & 2 ? -power : power) - (gint64) (i & 1);
      check_putting ((const guint8 *) items, G_N_ELEMENTS (items), sizeof *items);
    }
}

static void
check_taking (gsize size, int n_bits, gsize count, gsize n_following)
{
  g_autofree guint8 *items = random_integers (count + n_following, size, n_bits);
  g_autoptr (GBytes) input = reference_varints (items, count + n_following, size);
  const guint8 *start = g_bytes_get_data (input, NULL), *cursor = start;
  g_autofree guint8 *output = g_malloc (count * size);
  gsize n_read = rw_take_varints (&cursor, start + g_bytes_get_size (input), output, count, size);

  REQUIRE (n_read <= count);
  g_autoptr (GBytes) consumed = reference_varints (items, n_read, size);
  CHECK_INT (cursor - start, g_bytes_get_size (consumed));
  CHECK (memcmp (output, items, n_read * size) == 0);
  if (n_bits <= 56 && count >= RW_SHORTEST_VARINT_RUN && n_following > 8)
    CHECK (n_read > 0);
}

static void
varints_are_read_at_every_length_and_width (void)
{
  for (gsize size = 2; size <= 8; size *= 2)
    for (int n_bits = 1; n_bits <= (int) (8 * size); n_bits++)
      for (gsize count = 1; count < 400; count += count < 80 ? 1 : 37)
        {
          check_taking (size, n_bits, count, 0);
          check_taking (size, n_bits, count, 100);
        }
}

static void
fixed_numbers_are_big_endian_at_every_length (void)
{
  for (gsize size = 2; size <= 8; size *= 2)
    for (gsize count = 1; count < 70; count++)
      {
        g_autofree guint8 *items = random_integers (count, size, (int) (8 * size));
        g_autofree guint8 *output = g_malloc (count * size);
        rw_copy_numbers (FALSE, output, items, count, size);
        for (gsize i = 0; i < count * size; i++)
          CHECK_INT (output[i], (guint8) (rw_integer_load (kinds[size], items + i / size * size)
                                          >> 8 * (size - 1 - i % size)));
      }
}

RW_TEST_MAIN (RW_TEST (varints_are_written_at_every_length_and_width),
              RW_TEST (varints_are_written_on_each_side_of_a_power_of_two),
              RW_TEST (varints_are_read_at_every_length_and_width),
              RW_TEST (fixed_numbers_are_big_endian_at_every_length))
