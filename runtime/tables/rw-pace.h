/* Work that shares its processor with lookups.
 *
 * Left alone, it would keep them waiting for a whole time slice at each turn. So it gives way after
 * every short step, which costs nothing where there is room. A busy server would starve it that
 * way, so after a while it stops being polite. */
#pragma once

#include <glib.h>
#include <sched.h>

/* Moving this much takes some tens of microseconds. */
#define RW_STEP_BYTES ((gsize) 64 << 10)

#define RW_POLITE_TIME (400 * G_TIME_SPAN_MILLISECOND)

/* At zero, it never gives way. */
typedef struct
{
  gint64 polite_until;
} RwPace;

static inline RwPace
rw_pace_start (void)
{
  return (RwPace){ g_get_monotonic_time () + RW_POLITE_TIME };
}

static inline void
rw_pace_give_way (RwPace self)
{
  if (g_get_monotonic_time () < self.polite_until)
    sched_yield ();
}

/* How many rows make a step. Finding one costs about as much as a cache line of it. */
static inline gsize
rw_pace_count_rows (gsize stride)
{
  return RW_STEP_BYTES / (stride + 64) + 1;
}
