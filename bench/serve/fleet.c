/* Three shards of two replicas, while servers are killed, frozen and started again. */
#include "bench.h"
#include "load.h"

#include <glib/gstdio.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#define N_SHARDS 3
#define N_REPLICAS 2
#define N_CALLERS 8
#define RATE 500.0

#define BATCH_SIZE 16
#define N_BATCHES 64
#define N_VALUES ((gsize) BATCH_SIZE * N_TABLES * DIM)

/* Row shards add in another order. The values are about 0.01. */
#define TOLERANCE 1e-7

#define LONGEST_OUTAGE_MS 500

typedef struct
{
  char *path, *address;
  GSubprocess *process;
} Server;

typedef struct
{
  const char *recwire;
  Server servers[N_SHARDS][N_REPLICAS];
  RwModel *model;
  Workload workload;
  float *expected; /* for each of the first N_BATCHES */
  atomic_uint n_wrong;
} Fleet;

typedef struct
{
  Fleet *fleet;
  RwContext *context;
  float *pooled;
} Caller;

static gboolean
look_up (RwContext *context, const Workload *workload, gsize batch, float *pooled)
{
  g_autoptr (GError) error = NULL;
  const DLTensor *output = RW_TENSOR (pooled, BATCH_SIZE, (gint64) N_TABLES * DIM);
  if (!rw_context_forward (context, workload->batches->pdata[batch], output, 1, &error))
    fprintf (stderr, "%s\n", error->message);
  return error == NULL;
}

static gboolean
call_and_check (gpointer caller, gsize call)
{
  Caller *self = caller;
  if (!look_up (self->context, &self->fleet->workload, call % N_BATCHES, self->pooled))
    return FALSE;

  const float *expected = self->fleet->expected + call % N_BATCHES * N_VALUES;
  gboolean is_right = TRUE;
  for (gsize i = 0; i < N_VALUES; i++)
    is_right &= fabsf (self->pooled[i] - expected[i]) <= TOLERANCE;
  self->fleet->n_wrong += !is_right;
  return TRUE;
}

static void
start (const Fleet *fleet, Server *server)
{
  g_autofree char *asked = server->address;
  server->address = start_server (fleet->recwire, server->path, asked, &server->process);
}

static void
kill_server (Server *server)
{
  g_subprocess_force_exit (server->process);
  g_subprocess_wait (server->process, NULL, NULL);
  g_object_unref (server->process);
}

static void
expect_outputs (Fleet *self, RwModel *local)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RwContext) context = rw_context_new (local, NULL, &error);
  require (context != NULL, &error);
  self->expected = g_new (float, N_BATCHES *N_VALUES);
  for (gsize i = 0; i < N_BATCHES; i++)
    require (look_up (context, &self->workload, i, self->expected + i * N_VALUES), NULL);
}

/* The shards' files stay in @folder, for restarts. */
static void
start_fleet (Fleet *self, const char *folder, gint64 n_rows)
{
  g_autofree char *whole = g_build_filename (folder, "whole.rwm", NULL);
  g_autofree char *compute = g_build_filename (folder, "compute.rwm", NULL);
  g_autofree char *remote = g_build_filename (folder, "remote", NULL);
  export_model (whole, n_rows);

  g_autoptr (GError) error = NULL;
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (RwModel) local = rw_model_open (whole, NULL, &error);
  const RwShardPlan *plan
      = local != NULL ? rw_model_plan_shards (local, N_SHARDS, NULL, arena, &error) : NULL;
  require (plan != NULL
               && rw_split_model_file_by_plan (whole, plan, compute, remote, NULL, NULL, &error),
           &error);
  expect_outputs (self, local);
  g_unlink (whole);

  g_autoptr (GString) addresses = g_string_new (NULL);
  for (int shard = 0; shard < N_SHARDS; shard++)
    for (int replica = 0; replica < N_REPLICAS; replica++)
      {
        Server *server = &self->servers[shard][replica];
        *server = (Server){ g_strdup_printf ("%s-%d", remote, shard),
                            .address = g_strdup ("127.0.0.1:0") };
        start (self, server);
        g_string_append (addresses, replica > 0 ? "," : shard > 0 ? ";" : "");
        g_string_append (addresses, server->address);
      }
  self->model = rw_model_open_remote (compute, addresses->str, NULL, &error);
  require (self->model != NULL, &error);
  g_unlink (compute);
}

static void
stop_fleet (Fleet *self)
{
  for (int shard = 0; shard < N_SHARDS; shard++)
    for (Server *server = self->servers[shard]; server < self->servers[shard] + N_REPLICAS;
         server++)
      {
        kill_server (server);
        g_unlink (server->path);
        g_free (server->path);
        g_free (server->address);
      }
  rw_model_unref (self->model);
  g_free (self->expected);
}

/* One replica of some shards is lost for a while. One in three hangs until it is killed. Returns:
 * how many. */
static guint
cause_outage (Fleet *self, GRand *random)
{
  Server *victims[N_SHARDS];
  guint n_victims = g_rand_int_range (random, 1, N_SHARDS + 1),
        first = g_rand_int_range (random, 0, N_SHARDS);
  for (guint i = 0; i < n_victims; i++)
    {
      victims[i] = &self->servers[(first + i) % N_SHARDS][g_rand_int_range (random, 0, N_REPLICAS)];
      g_subprocess_send_signal (victims[i]->process,
                                g_rand_int_range (random, 0, 3) == 0 ? SIGSTOP : SIGKILL);
    }

  g_usleep (g_rand_int_range (random, 0, LONGEST_OUTAGE_MS) * G_TIME_SPAN_MILLISECOND);
  for (guint i = 0; i < n_victims; i++)
    {
      kill_server (victims[i]);
      start (self, victims[i]);
    }
  return n_victims;
}

typedef struct
{
  gpointer callers[N_CALLERS];
  double seconds;
  LoadResult result;
  atomic_bool is_over;
} Load;

static gpointer
offer_load (gpointer load)
{
  Load *self = load;
  self->result = load_call (call_and_check, self->callers, N_CALLERS, RATE, self->seconds);
  self->is_over = true;
  return NULL;
}

/* This thread starts the servers, since each ends with the thread that started it.
 * Returns: whether every request got the right values. */
static gboolean
run_trial (Fleet *self, Caller *callers, gboolean has_outages, double seconds)
{
  Load load = { .seconds = seconds };
  for (int i = 0; i < N_CALLERS; i++)
    load.callers[i] = &callers[i];
  self->n_wrong = 0;

  GThread *thread = g_thread_new ("load", offer_load, &load);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint n_lost = 0;
  while (has_outages && !load.is_over)
    n_lost += cause_outage (self, random);
  g_thread_join (thread);

  printf ("  %12u %10" G_GUINT64_FORMAT " %10.1f %10.1f %8" G_GUINT64_FORMAT " %8u\n", n_lost,
          load.result.n_served, load.result.p50, load.result.p99, load.result.n_failed,
          self->n_wrong);
  return load.result.n_served > 0 && load.result.n_failed == 0 && self->n_wrong == 0;
}

gboolean
measure_fleet (const char *recwire, const char *folder, gint64 n_rows, double seconds)
{
  g_autofree char *own_folder = g_build_filename (folder, "recwire-bench-XXXXXX", NULL);
  require (g_mkdtemp (own_folder) != NULL, NULL);
  Fleet self = { .recwire = recwire };
  workload_init (&self.workload, BATCH_SIZE, 20, n_rows);
  start_fleet (&self, own_folder, n_rows);

  Caller callers[N_CALLERS];
  for (int i = 0; i < N_CALLERS; i++)
    {
      g_autoptr (GError) error = NULL;
      callers[i]
          = (Caller){ &self, rw_context_new (self.model, NULL, &error), g_new (float, N_VALUES) };
      require (callers[i].context != NULL && call_and_check (&callers[i], 0),
               &error); /* connects */
    }

  printf ("\nA fleet: %d shards of %d replicas; batch %d, bags of 20, %.0f requests/s\n", N_SHARDS,
          N_REPLICAS, BATCH_SIZE, RATE);
  printf ("  %12s %10s %10s %10s %8s %8s\n", "servers lost", "served", "p50, us", "p99, us",
          "failed", "wrong");
  gboolean is_met = run_trial (&self, callers, FALSE, 2 * seconds);
  is_met &= run_trial (&self, callers, TRUE, 10 * seconds);
  printf ("No failed request and no wrong value: %s\n", is_met ? "met" : "MISSED");

  for (int i = 0; i < N_CALLERS; i++)
    {
      rw_context_unref (callers[i].context);
      g_free (callers[i].pooled);
    }
  stop_fleet (&self);
  workload_clear (&self.workload);
  g_rmdir (own_folder);
  return is_met;
}
