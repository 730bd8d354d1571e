/* Work that shares its processor with lookups.
 *
 * Left alone, it would keep them waiting for a whole time slice at each turn. So it gives way after
 * every short step, and rests if that was wanted. Where there is room, this costs nothing. A busy
 * server would starve it that way, so after a while it stops being polite. */
#pragma once

#include <glib.h>
#include <sched.h>

/* Moving this much takes some tens of microseconds. */
#define RW_STEP_BYTES ((gsize) 64 << 10)

#define RW_POLITE_TIME (400 * G_TIME_SPAN_MILLISECOND)
#define RW_LONG_YIELD 50 /* microseconds */
#define RW_REST (2 * G_TIME_SPAN_MILLISECOND)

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
  gint64 now = g_get_monotonic_time ();
  if (now >= self.polite_until)
    return;

  /* If another thread took its turn, the processor is in demand, and requests may be queueing. */
  sched_yield ();
  if (g_get_monotonic_time () - now > RW_LONG_YIELD)
    g_usleep (RW_REST);
}

/* How many rows make a step. Finding one costs about as much as a cache line of it. */
static inline gsize
rw_pace_count_rows (gsize stride)
{
  return RW_STEP_BYTES / (stride + 64) + 1;
}
