/* Arrays of int32 or int64 that came from a caller, and fast passes that check or convert them. */
#pragma once

#include <glib.h>

typedef struct
{
  const void *data;
  gsize length;
  gboolean is_64_bit;
} RwIntegers;

static inline gint64
rw_integers_get (RwIntegers self, gsize i)
{
  return self.is_64_bit ? ((const gint64 *) self.data)[i] : ((const gint32 *) self.data)[i];
}

static inline RwIntegers
rw_integers_slice (RwIntegers self, gsize first, gsize length)
{
  const guint8 *data = (const guint8 *) self.data + first * (self.is_64_bit ? 8 : 4);
  return (RwIntegers){ data, length, self.is_64_bit };
}

/* Each of the next four returns the place of the first element at fault, or the length if none is.
 */

/* Adds the elements to @total. One is at fault if it is negative, or takes @total past int64. */
gsize rw_integers_add_up (RwIntegers self, gint64 *total);

/* An element is at fault if it is negative, or less than the one before it. */
gsize rw_integers_find_fall (RwIntegers self);

/* An element is at fault if it is outside [0, @limit). */
gsize rw_integers_find_outside (RwIntegers self, gsize limit);

/* A length is at fault if it is not the step between its two @offsets. */
gsize rw_integers_find_wrong_step (RwIntegers lengths, RwIntegers offsets);

/* Writes each element plus @shift, modulo 2^64. */
void rw_integers_widen (RwIntegers self, gint64 shift, gint64 *target);

/* Writes @start and then each running sum from it. Gives FALSE if an element is negative or a sum
 * passes int64. */
gboolean rw_integers_accumulate (RwIntegers self, gint64 start, gint64 *target);
