#include "load.h"

#include "bench.h"
#include "cli/timing.h"

#include <math.h>
#include <pthread.h>
#include <sys/prctl.h>

void
schedule_start (Schedule *self, double rate, double seconds)
{
  double now = read_seconds (CLOCK_MONOTONIC);
  *self = (Schedule){ .rate = rate,
                      .start = now,
                      .end = now + seconds,
                      .next_due = now,
                      .random = g_rand_new_with_seed (1),
                      .microseconds = g_array_new (FALSE, FALSE, sizeof (double)) };

  /* Otherwise each sleep may last 50 microseconds longer. New threads inherit it. */
  prctl (PR_SET_TIMERSLACK, 1UL);
}

double
schedule_take (Schedule *self)
{
  double due = self->next_due;
  self->next_due -= log (1 - g_rand_double (self->random)) / self->rate;
  return due;
}

void
schedule_note_served (Schedule *self, double due)
{
  double microseconds = 1e6 * (read_seconds (CLOCK_MONOTONIC) - due);
  g_array_append_val (self->microseconds, microseconds);
}

LoadResult
schedule_finish (Schedule *self)
{
  g_autoptr (GArray) times = self->microseconds;
  LoadResult result = self->result;
  result.n_served = times->len;
  result.served_per_second = times->len / (read_seconds (CLOCK_MONOTONIC) - self->start);
  g_array_sort (times, compare_doubles);
  result.p50 = times->len > 0 ? get_percentile ((double *) times->data, times->len, 50) : NAN;
  result.p99 = times->len > 0 ? get_percentile ((double *) times->data, times->len, 99) : NAN;
  g_rand_free (self->random);
  return result;
}

typedef struct
{
  CallFunc func;
  gpointer *callers; /* that no thread has taken */
  pthread_mutex_t lock;
  Schedule schedule;
  gsize n_calls;
} Calls;

static void
sleep_until (double time)
{
  struct timespec end = { (time_t) time, (long) (fmod (time, 1) * 1e9) };
  clock_nanosleep (CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
}

static gpointer
keep_calling (gpointer calls)
{
  Calls *self = calls;
  pthread_mutex_lock (&self->lock);
  gpointer caller = *self->callers++;
  while (self->schedule.next_due < self->schedule.end)
    {
      double due = schedule_take (&self->schedule);
      gsize call = self->n_calls++;
      pthread_mutex_unlock (&self->lock);
      sleep_until (due);
      gboolean ok = self->func (caller, call);
      pthread_mutex_lock (&self->lock);
      if (ok)
        schedule_note_served (&self->schedule, due);
      self->schedule.result.n_failed += !ok;
    }
  pthread_mutex_unlock (&self->lock);
  return NULL;
}

LoadResult
load_call (CallFunc func, gpointer *callers, guint n_callers, double rate, double seconds)
{
  Calls self = { func, callers, .lock = PTHREAD_MUTEX_INITIALIZER };
  g_autofree pthread_t *threads = g_new (pthread_t, n_callers);
  schedule_start (&self.schedule, rate, seconds);
  for (guint i = 0; i < n_callers; i++)
    require (pthread_create (&threads[i], NULL, keep_calling, &self) == 0, NULL);
  for (guint i = 0; i < n_callers; i++)
    pthread_join (threads[i], NULL);
  return schedule_finish (&self.schedule);
}
