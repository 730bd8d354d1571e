/* Counts in whole units. */
#pragma once

#include <glib.h>

static inline guint64
rw_divide_up (guint64 count, guint64 unit)
{
  return count / unit + (count % unit != 0);
}

static inline guint64
rw_round_up (guint64 count, guint64 unit)
{
  return rw_divide_up (count, unit) * unit;
}
