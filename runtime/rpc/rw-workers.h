/* A fixed pool of threads that take turns to run one event loop, as leader and followers.
 *
 * The thread that finds a job leaves the loop and does the job itself, which spares it the two
 * wake-ups of a hand-over. Another takes up the loop if there are more jobs, or if that one takes
 * long. There is one thread more than may work at once, so the loop is never left for long.
 *
 * Only one thread is in the loop at a time, so what its callbacks use needs no lock. */
#pragma once

#include <event2/event.h>
#include <glib.h>

typedef struct _RwWorkers RwWorkers;

typedef struct
{
  GFunc work;            /* does a job, outside the loop */
  GFunc finish;          /* follows that, in the loop */
  GDestroyNotify notice; /* is called in the loop after rw_workers_wake(), and at other times */
  gpointer user_data;
} RwWorkersClient;

/* The loop does not run until it is started. */
RwWorkers *rw_workers_new (guint n_workers, const RwWorkersClient *client, GError **error);

/* Returns: how many workers it could start, or 0 with @error set. */
guint rw_workers_start (RwWorkers *self, GError **error);

/* Waits until it has been stopped, if it was started. The loop is then the caller's. */
void rw_workers_join (RwWorkers *self);
void rw_workers_free (RwWorkers *self);

struct event_base *rw_workers_get_loop (RwWorkers *self);

/* Any thread may call these two. */
void rw_workers_wake (RwWorkers *self);
guint rw_workers_count_queued (RwWorkers *self);

/* These two are for the loop's callbacks. A job is the `data` of @link. */
void rw_workers_add (RwWorkers *self, GList *link);
void rw_workers_stop (RwWorkers *self);
