#include "runtime/backend/rw-thread-pool.h"

#include "runtime/wire/rw-fail.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Waking a thread takes about as long as a small batch, so an idle one watches for the next batch
 * for this long before it sleeps. */
#define WATCH_MICROSECONDS 200

struct _RwThreadPool
{
  pid_t process;
  pthread_t *helpers;
  guint n_helpers;

  /* The current run. A helper reads these only while it holds a piece, so they cannot change. */
  RwPieceFunc func;
  gpointer user_data;
  gsize n_pieces;

  atomic_size_t n_unclaimed, n_unfinished;
  atomic_uint n_started, n_sleeping;
  atomic_bool stopping;
  pthread_mutex_t lock;
  pthread_cond_t wake;
};

static void
work_through_pieces (RwThreadPool *self)
{
  gsize left = atomic_load (&self->n_unclaimed);
  while (left > 0)
    if (atomic_compare_exchange_weak (&self->n_unclaimed, &left, left - 1))
      {
        self->func (self->n_pieces - left, self->user_data);
        atomic_fetch_sub (&self->n_unfinished, 1);
        left = atomic_load (&self->n_unclaimed);
      }
}

static gboolean
has_news (RwThreadPool *self)
{
  return atomic_load (&self->n_unclaimed) > 0 || atomic_load (&self->stopping);
}

static void
wait_for_news (RwThreadPool *self)
{
  gint64 deadline = g_get_monotonic_time () + WATCH_MICROSECONDS;
  while (!has_news (self) && g_get_monotonic_time () < deadline)
    sched_yield ();
  if (has_news (self))
    return;

  pthread_mutex_lock (&self->lock);
  atomic_fetch_add (&self->n_sleeping, 1);
  if (!has_news (self))
    pthread_cond_wait (&self->wake, &self->lock);
  atomic_fetch_sub (&self->n_sleeping, 1);
  pthread_mutex_unlock (&self->lock);
}

static void
wake_helpers (RwThreadPool *self)
{
  if (atomic_load (&self->n_sleeping) == 0)
    return;
  pthread_mutex_lock (&self->lock);
  pthread_cond_broadcast (&self->wake);
  pthread_mutex_unlock (&self->lock);
}

static void *
help (void *pool)
{
  RwThreadPool *self = pool;
  atomic_fetch_add (&self->n_started, 1);
  while (!atomic_load (&self->stopping))
    {
      work_through_pieces (self);
      wait_for_news (self);
    }
  return NULL;
}

/* Returns: 0, or an errno. */
static int
start_helpers (RwThreadPool *self, guint n_helpers)
{
  /* Helpers inherit this mask, so that the program's signals go to its own threads. */
  sigset_t all, previous;
  sigfillset (&all);
  sigdelset (&all, SIGBUS); /* blocked, a fault in a mapped table would skip any handler */
  pthread_sigmask (SIG_SETMASK, &all, &previous);

  int failure = 0;
  while (self->n_helpers < n_helpers
         && (failure = pthread_create (&self->helpers[self->n_helpers], NULL, help, self)) == 0)
    self->n_helpers++;

  pthread_sigmask (SIG_SETMASK, &previous, NULL);

  /* Starting a thread takes time and may allocate, neither of which belongs in the first batch. */
  while (atomic_load (&self->n_started) < self->n_helpers)
    sched_yield ();
  return failure;
}

RwThreadPool *
rw_thread_pool_new (guint n_threads, GError **error)
{
  RwThreadPool *self = g_new0 (RwThreadPool, 1);
  self->process = getpid ();
  self->helpers = g_new (pthread_t, n_threads - 1);
  pthread_mutex_init (&self->lock, NULL);
  pthread_cond_init (&self->wake, NULL);

  int failure = start_helpers (self, n_threads - 1);
  if (failure != 0)
    {
      rw_thread_pool_free (self);
      return rw_fail_null (error, RW_ERROR_NO_MEMORY, "cannot start %u threads: %s", n_threads,
                           g_strerror (failure));
    }
  return self;
}

void
rw_thread_pool_free (RwThreadPool *self)
{
  if (self->process == getpid ())
    {
      atomic_store (&self->stopping, TRUE);
      wake_helpers (self);
      for (guint i = 0; i < self->n_helpers; i++)
        pthread_join (self->helpers[i], NULL);
      pthread_cond_destroy (&self->wake);
      pthread_mutex_destroy (&self->lock);
    }
  g_free (self->helpers);
  g_free (self);
}

void
rw_thread_pool_run (RwThreadPool *self, gsize n_pieces, RwPieceFunc func, gpointer user_data)
{
  if (n_pieces == 1 || self->process != getpid ())
    {
      for (gsize piece = 0; piece < n_pieces; piece++)
        func (piece, user_data);
      return;
    }

  self->func = func;
  self->user_data = user_data;
  self->n_pieces = n_pieces;
  atomic_store (&self->n_unfinished, n_pieces);
  atomic_store (&self->n_unclaimed, n_pieces);
  wake_helpers (self);

  work_through_pieces (self);
  while (atomic_load (&self->n_unfinished) > 0)
    sched_yield ();
}

guint
rw_thread_pool_get_n_threads (const RwThreadPool *self)
{
  return self->n_helpers + 1;
}
