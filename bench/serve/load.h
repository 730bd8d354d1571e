/* Open-loop load. Requests fall due at random at a given rate, whatever the server is doing, and
 * each is timed from when it was due. So a server that stalls cannot hide the requests that would
 * have come meanwhile. */
#pragma once

#include <glib.h>

typedef struct
{
  double served_per_second;
  double p50, p99; /* of those that were served, in microseconds */
  guint64 n_served, n_shed, n_failed;
} LoadResult;

/* A Poisson process, which is the same at every run, and how long its requests took. */
typedef struct
{
  double rate, start, end;
  double next_due; /* in read_seconds (CLOCK_MONOTONIC), as the two above */
  GRand *random;
  GArray *microseconds;
  LoadResult result;
} Schedule;

void schedule_start (Schedule *self, double rate, double seconds);

/* Returns: when the next request is due, and moves on from it. */
double schedule_take (Schedule *self);
void schedule_note_served (Schedule *self, double due);
LoadResult schedule_finish (Schedule *self);

/* Makes request number @call. Returns: whether it succeeded. */
typedef gboolean (*CallFunc) (gpointer caller, gsize call);

/* Load from blocking calls, with a thread for each of @callers. */
LoadResult load_call (CallFunc func, gpointer *callers, guint n_callers, double rate,
                      double seconds);

/* Many connections to a lookup server on loopback, which one thread drives. */
typedef struct Crowd Crowd;

/* @frames (element-type GBytes) are lookups in the framed binary protocol, and are sent in turn.
 * Each connection has made one call when this returns. */
Crowd *crowd_new (const char *address, guint n_connections, GPtrArray *frames);
void crowd_free (Crowd *self);

/* Each request goes to the connection that has been free the longest. It waits, with its clock
 * running, while @most_in_flight are unanswered; so a rate of INFINITY finds the peak. */
LoadResult crowd_run (Crowd *self, double rate, guint most_in_flight, double seconds);
