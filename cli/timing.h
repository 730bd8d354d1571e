/* Clocks and percentiles, for `recwire bench` and the programs in bench/. */
#pragma once

#include <glib.h>
#include <time.h>

/* GLib's clock counts whole microseconds, and a small batch takes less than one. */
static inline double
read_seconds (clockid_t clock_id)
{
  struct timespec now;
  clock_gettime (clock_id, &now);
  return (double) now.tv_sec + (double) now.tv_nsec * 1e-9;
}

static inline int
compare_doubles (gconstpointer a, gconstpointer b)
{
  double first = *(const double *) a, second = *(const double *) b;
  return (first > second) - (first < second);
}

/* By nearest rank, of at least one value. */
static inline double
get_percentile (const double *sorted, gsize n_values, gsize percent)
{
  return sorted[(n_values * percent + 99) / 100 - 1];
}
