#include "runtime/rpc/rw-workers.h"

#include "runtime/wire/rw-fail.h"

#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* How long the loop may be left before a follower takes it up. One follower, the deputy, wakes this
 * often to look, which costs far less than being woken for each short job. */
#define PATIENCE G_TIME_SPAN_MILLISECOND

/* After so long with no job, the deputy sleeps like the others. */
#define QUIET_TIME (10 * PATIENCE)

struct _RwWorkers
{
  RwWorkersClient client;
  struct event_base *loop;
  int wake_fd;
  struct event *woken;
  pthread_t *threads;
  guint n_threads;

  /* Not a GMutex, which ThreadSanitizer misreads. It is for all that follows. */
  pthread_mutex_t lock;
  pthread_cond_t is_needed;
  GQueue queued, finished;
  guint n_working, max_working;
  gboolean has_leader, has_deputy, is_stopping;
  gint64 left_at; /* when the loop was last left */
};

static gboolean
can_work (const RwWorkers *self)
{
  return self->queued.length > 0 && self->n_working < self->max_working;
}

/* One turn of the loop, which waits only if there is nothing else to do. */
static void
lead (RwWorkers *self)
{
  self->has_leader = TRUE;
  for (GList *link; (link = g_queue_pop_head_link (&self->finished)) != NULL;)
    {
      pthread_mutex_unlock (&self->lock);
      self->client.finish (link->data, self->client.user_data);
      pthread_mutex_lock (&self->lock);
    }

  int flags = EVLOOP_ONCE | (can_work (self) ? EVLOOP_NONBLOCK : 0);
  pthread_mutex_unlock (&self->lock);
  event_base_loop (self->loop, flags);
  pthread_mutex_lock (&self->lock);
  self->has_leader = FALSE;
  self->left_at = g_get_monotonic_time ();
}

static void
work (RwWorkers *self)
{
  GList *link = g_queue_pop_head_link (&self->queued);
  self->n_working++;
  gboolean needs_another = can_work (self) || (!self->has_leader && !self->has_deputy);
  pthread_mutex_unlock (&self->lock);
  if (needs_another)
    pthread_cond_signal (&self->is_needed);

  self->client.work (link->data, self->client.user_data);

  pthread_mutex_lock (&self->lock);
  self->n_working--;
  g_queue_push_tail_link (&self->finished, link);
  if (self->has_leader && self->finished.length == 1)
    {
      pthread_mutex_unlock (&self->lock);
      rw_workers_wake (self);
      pthread_mutex_lock (&self->lock);
    }
}

static void
keep_watch (RwWorkers *self, gint64 until)
{
  self->has_deputy = TRUE;
  pthread_cond_timedwait (
      &self->is_needed, &self->lock,
      &(struct timespec){ until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000 });
  self->has_deputy = FALSE;
}

static void
follow (RwWorkers *self)
{
  while (!self->is_stopping && !can_work (self))
    {
      gint64 now = g_get_monotonic_time ();
      if (!self->has_leader && now >= self->left_at + PATIENCE)
        return;
      if (self->has_deputy || now >= self->left_at + QUIET_TIME)
        pthread_cond_wait (&self->is_needed, &self->lock);
      else
        keep_watch (self, (self->has_leader ? now : self->left_at) + PATIENCE);
    }
}

/* A turn of the loop comes between jobs, so that the queue holds all that has arrived. */
static gpointer
take_turns (gpointer workers)
{
  RwWorkers *self = workers;
  pthread_mutex_lock (&self->lock);
  for (gboolean has_led = FALSE; !self->is_stopping;)
    {
      has_led = !self->has_leader && !(has_led && can_work (self));
      if (has_led)
        lead (self);
      else if (can_work (self))
        work (self);
      else
        follow (self);
    }
  pthread_mutex_unlock (&self->lock);
  return NULL;
}

static void
notice (evutil_socket_t fd, G_GNUC_UNUSED short events, gpointer workers)
{
  RwWorkers *self = workers;
  eventfd_read (fd, &(eventfd_t){ 0 });
  self->client.notice (self->client.user_data);
}

/* libevent ends the process if it lacks descriptors for its own epoll and pipe. */
static gboolean
has_spare_descriptors (int fd)
{
  int copies[] = { dup (fd), dup (fd), dup (fd) };
  for (gsize i = 0; i < G_N_ELEMENTS (copies) && copies[i] >= 0; i++)
    close (copies[i]);
  return copies[G_N_ELEMENTS (copies) - 1] >= 0;
}

static struct event_base *
new_loop (void)
{
  struct event_config *config = event_config_new ();
  if (config == NULL)
    return NULL;
  event_config_set_flag (config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
  struct event_base *loop = event_base_new_with_config (config);
  event_config_free (config);
  return loop;
}

RwWorkers *
rw_workers_new (guint n_workers, const RwWorkersClient *client, GError **error)
{
  RwWorkers *self = g_new (RwWorkers, 1);
  *self = (RwWorkers){ .client = *client,
                       .wake_fd = eventfd (0, EFD_CLOEXEC | EFD_NONBLOCK),
                       .threads = g_new (pthread_t, n_workers + 1),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .max_working = n_workers };
  pthread_condattr_t monotonic;
  pthread_condattr_init (&monotonic);
  pthread_condattr_setclock (&monotonic, CLOCK_MONOTONIC);
  pthread_cond_init (&self->is_needed, &monotonic);
  pthread_condattr_destroy (&monotonic);

  if (self->wake_fd >= 0 && has_spare_descriptors (self->wake_fd)
      && (self->loop = new_loop ()) != NULL)
    self->woken = event_new (self->loop, self->wake_fd, EV_READ | EV_PERSIST, notice, self);
  if (self->woken != NULL && event_add (self->woken, NULL) == 0)
    return self;

  rw_set_error (error, RW_ERROR_IO, "cannot start a server: %s", g_strerror (errno));
  rw_workers_free (self);
  return NULL;
}

/* Returns: 0, or an errno. After a failure the threads that were made end without a turn. */
static int
start_threads (RwWorkers *self, guint n_threads)
{
  int failure = 0;
  pthread_mutex_lock (&self->lock);
  while (self->n_threads < n_threads
         && (failure = pthread_create (&self->threads[self->n_threads], NULL, take_turns, self))
                == 0)
    self->n_threads++;
  self->max_working = MAX (n_threads - 1, 1);
  self->is_stopping = failure != 0;
  pthread_mutex_unlock (&self->lock);
  return failure;
}

/* If it cannot have all, it leaves half of those that it could have to the rest of the process. */
guint
rw_workers_start (RwWorkers *self, GError **error)
{
  int failure = 0;
  for (guint n_threads = self->max_working + 1; n_threads > 0;)
    {
      if ((failure = start_threads (self, n_threads)) == 0)
        return self->max_working;
      n_threads = MIN ((self->n_threads + 1) / 2, n_threads - 1);
      rw_workers_join (self);
    }
  rw_set_error (error, RW_ERROR_NO_MEMORY, "cannot start a thread: %s", g_strerror (failure));
  return 0;
}

void
rw_workers_join (RwWorkers *self)
{
  while (self->n_threads > 0)
    pthread_join (self->threads[--self->n_threads], NULL);
}

void
rw_workers_free (RwWorkers *self)
{
  g_clear_pointer (&self->woken, event_free);
  g_clear_pointer (&self->loop, event_base_free);
  if (self->wake_fd >= 0)
    close (self->wake_fd);
  pthread_cond_destroy (&self->is_needed);
  pthread_mutex_destroy (&self->lock);
  g_free (self->threads);
  g_free (self);
}

struct event_base *
rw_workers_get_loop (RwWorkers *self)
{
  return self->loop;
}

void
rw_workers_wake (RwWorkers *self)
{
  eventfd_write (self->wake_fd, 1);
}

guint
rw_workers_count_queued (RwWorkers *self)
{
  pthread_mutex_lock (&self->lock);
  guint length = self->queued.length;
  pthread_mutex_unlock (&self->lock);
  return length;
}

/* The first job is for the leader itself. */
void
rw_workers_add (RwWorkers *self, GList *link)
{
  pthread_mutex_lock (&self->lock);
  g_queue_push_tail_link (&self->queued, link);
  gboolean needs_another = self->queued.length > 1 && can_work (self);
  pthread_mutex_unlock (&self->lock);
  if (needs_another)
    pthread_cond_signal (&self->is_needed);
}

void
rw_workers_stop (RwWorkers *self)
{
  pthread_mutex_lock (&self->lock);
  self->is_stopping = TRUE;
  pthread_cond_broadcast (&self->is_needed);
  pthread_mutex_unlock (&self->lock);
}
