/* Each search first folds the whole run into one word, in a loop with no exit that the compiler
 * can vectorise, and looks for the place only if that word shows a fault. The arithmetic is
 * unsigned, so that wild input wraps. */

/* GCC's -O2 neither lifts the test for the width out of these loops nor vectorises them. They are
 * so short that, unaligned, their speed would depend on where the linker happens to put them. */
#if defined(__OPTIMIZE__) && !defined(__clang__)
#pragma GCC optimize("O3", "align-loops=32")
#endif

#include "runtime/base/rw-integers.h"

static inline guint64
get_bits (RwIntegers self, gsize i)
{
  return (guint64) rw_integers_get (self, i);
}

static inline gboolean
is_negative (guint64 bits)
{
  return bits > G_MAXINT64;
}

gsize
rw_integers_add_up (RwIntegers self, gint64 *total)
{
  guint64 sum = 0, all_bits = 0;
  for (gsize i = 0; i < self.length; i++)
    {
      sum += get_bits (self, i);
      all_bits |= get_bits (self, i);
    }

  /* No element exceeds @all_bits, so this bounds the true sum. */
  guint64 bound;
  if (g_uint64_checked_mul (&bound, all_bits, self.length)
      && bound <= (guint64) (G_MAXINT64 - *total))
    {
      *total += (gint64) sum;
      return self.length;
    }

  for (gsize i = 0; i < self.length; i++)
    {
      gint64 element = rw_integers_get (self, i);
      if (element < 0 || element > G_MAXINT64 - *total)
        return i;
      *total += element;
    }
  return self.length;
}

gsize
rw_integers_find_fall (RwIntegers self)
{
  if (self.length == 0 || rw_integers_get (self, 0) < 0)
    return 0;

  guint64 signs = 0;
  for (gsize i = 1; i < self.length; i++)
    signs |= get_bits (self, i) | (get_bits (self, i) - get_bits (self, i - 1));
  if (!is_negative (signs))
    return self.length;

  gsize i = 1;
  while (i < self.length && rw_integers_get (self, i) >= rw_integers_get (self, i - 1))
    i++;
  return i;
}

gsize
rw_integers_find_outside (RwIntegers self, gsize limit)
{
  guint64 signs = 0, last = (guint64) limit - 1;
  for (gsize i = 0; i < self.length; i++)
    signs |= get_bits (self, i) | (last - get_bits (self, i));
  if (!is_negative (signs))
    return self.length;

  gsize i = 0;
  while (i < self.length && get_bits (self, i) < limit)
    i++;
  return i;
}

static inline guint64
get_step_error (RwIntegers lengths, RwIntegers offsets, gsize i)
{
  return get_bits (offsets, i + 1) - get_bits (offsets, i) - get_bits (lengths, i);
}

gsize
rw_integers_find_wrong_step (RwIntegers lengths, RwIntegers offsets)
{
  guint64 errors = 0;
  for (gsize i = 0; i < lengths.length; i++)
    errors |= get_step_error (lengths, offsets, i);
  if (errors == 0)
    return lengths.length;

  gsize i = 0;
  while (i < lengths.length && get_step_error (lengths, offsets, i) == 0)
    i++;
  return i;
}

void
rw_integers_widen (RwIntegers self, gint64 shift, gint64 *target)
{
  for (gsize i = 0; i < self.length; i++)
    target[i] = (gint64) (get_bits (self, i) + (guint64) shift);
}

gboolean
rw_integers_accumulate (RwIntegers self, gint64 start, gint64 *target)
{
  guint64 sum = (guint64) start, signs = 0;
  target[0] = start;
  for (gsize i = 0; i < self.length; i++)
    {
      guint64 element = get_bits (self, i);
      sum += element;
      signs |= element | sum;
      target[i + 1] = (gint64) sum;
    }
  return !is_negative (signs);
}
