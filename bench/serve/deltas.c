/* Deltas of 100,000 rows, one a second, to a server that is at half of its capacity. */
#include "bench.h"
#include "cli/timing.h"
#include "load.h"

#include <glib/gstdio.h>
#include <math.h>
#include <recwire/rw-remote.h>
#include <signal.h>
#include <stdio.h>

#define DELTA_ROWS 100000
#define N_ROUNDS 9
#define ROUND_SECONDS 1.0
#define N_CONNECTIONS 100
#define IN_FLIGHT_AT_PEAK 64
#define TARGET_SECONDS 1.0
#define TARGET_P99_RATIO 1.5

/* The weights in training: every value is the number of the step. */
typedef struct
{
  RwWeightSource parent;
  gint64 n_rows;
  float step;
} Training;

static gboolean
describe_table (RwWeightSource *source, const char *name, RwTensorInfo *info, GError **error)
{
  *info = (RwTensorInfo){ { kDLFloat, 32, 1 }, 2, { ((Training *) source)->n_rows, DIM } };
  if (!g_str_has_suffix (name, ".weight"))
    g_set_error (error, RW_ERROR, RW_ERROR_NOT_FOUND, "there is no tensor %s", name);
  return g_str_has_suffix (name, ".weight");
}

static gboolean
read_table (RwWeightSource *source, G_GNUC_UNUSED const char *name, G_GNUC_UNUSED guint64 offset,
            gsize size, gpointer values, G_GNUC_UNUSED GError **error)
{
  for (gsize i = 0; i < size / sizeof (float); i++)
    ((float *) values)[i] = ((Training *) source)->step;
  return TRUE;
}

/* The rows are distinct, and spread evenly over the tables and at random within each. */
static void
note_rows (RwDeltaWriter *writer, gint64 n_rows, GRand *random)
{
  gint64 gap = MAX (n_rows / (DELTA_ROWS / N_TABLES + 1), 1);
  for (int i = 0; i < DELTA_ROWS; i++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *feature = g_strdup_printf ("table_%d", i % N_TABLES);
      gint64 row = (i / N_TABLES * gap + (gint64) (g_rand_double (random) * (double) gap)) % n_rows;
      require (rw_delta_writer_note_ids (writer, feature, &row, 1, &error), &error);
    }
}

static char *
name_delta (const char *folder, int round, gboolean has_arrived)
{
  return g_strdup_printf ("%s/%s%d.rwm", folder, has_arrived ? "" : ".", round);
}

static void
write_deltas (const char *model, const char *folder, gint64 n_rows)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (RwDeltaWriter) writer = rw_delta_writer_new (model, &error);
  require (writer != NULL, &error);
  Training training
      = { { .label = "training", .describe = describe_table, .read = read_table }, n_rows, 0 };
  for (int round = 0; round < N_ROUNDS; round++)
    {
      g_autofree char *path = name_delta (folder, round, FALSE);
      training.step++;
      note_rows (writer, n_rows, random);
      require (rw_delta_writer_write (writer, path,
                                      &(RwExportOptions){ .source = &training.parent }, &error),
               &error);
    }
}

typedef struct
{
  const char *folder;
  RwContext *context;
  Workload probe;
  int round;
  double seconds[N_ROUNDS]; /* from each rename to the first answer at its revision */
} Courier;

static gpointer
deliver (gpointer data)
{
  Courier *self = data;
  g_autofree char *hidden = name_delta (self->folder, self->round, FALSE);
  g_autofree char *path = name_delta (self->folder, self->round, TRUE);
  g_usleep (G_USEC_PER_SEC / 10);
  double start = read_seconds (CLOCK_MONOTONIC);
  require (g_rename (hidden, path) == 0, NULL);
  do
    {
      g_usleep (G_USEC_PER_SEC / 100);
      workload_run (&self->probe, self->context, 0);
      self->seconds[self->round] = read_seconds (CLOCK_MONOTONIC) - start;
    }
  while (rw_context_get_revision (self->context).number <= self->round
         && self->seconds[self->round] < 10 * TARGET_SECONDS);
  g_unlink (path);
  return NULL;
}

static double
sort_and_take (double values[N_ROUNDS], int place)
{
  qsort (values, N_ROUNDS, sizeof *values, compare_doubles);
  return values[place];
}

/* Rounds with a delta alternate with rounds without, and the medians of each are compared. */
static gboolean
compare_rounds (Crowd *crowd, Courier *courier, const char *pid)
{
  double rate = crowd_run (crowd, INFINITY, IN_FLIGHT_AT_PEAK, ROUND_SECONDS).served_per_second / 2;
  double p99[2][N_ROUNDS];
  guint64 n_unserved = 0;
  printf ("  at %.0f requests/s of batch 16, bags of 20\n", rate);
  printf ("  %14s %14s %12s %12s\n", "p99 before, us", "p99 with, us", "visible, ms", "memory, MB");
  for (int i = 0; i < N_ROUNDS; i++)
    {
      LoadResult before = crowd_run (crowd, rate, G_MAXUINT, ROUND_SECONDS);
      courier->round = i;
      GThread *thread = g_thread_new ("courier", deliver, courier);
      LoadResult with = crowd_run (crowd, rate, G_MAXUINT, ROUND_SECONDS);
      g_thread_join (thread);
      n_unserved += before.n_shed + before.n_failed + with.n_shed + with.n_failed;
      printf ("  %14.0f %14.0f %12.0f %12.0f\n", p99[0][i] = before.p99, p99[1][i] = with.p99,
              1000 * courier->seconds[i], read_anonymous_megabytes (pid));
    }

  double ratio = sort_and_take (p99[1], N_ROUNDS / 2) / sort_and_take (p99[0], N_ROUNDS / 2);
  double slowest = sort_and_take (courier->seconds, N_ROUNDS - 1);
  gboolean is_met = slowest <= TARGET_SECONDS && ratio <= TARGET_P99_RATIO && n_unserved == 0;
  printf ("Visible within a second, p99 within %.1f times, and no request failed: %s (%.0f ms, "
          "%.2f, %" G_GUINT64_FORMAT ")\n",
          TARGET_P99_RATIO, is_met ? "met" : "MISSED", 1000 * slowest, ratio, n_unserved);
  return is_met;
}

static gboolean
load_server (const char *model, const char *folder, const char *address, const char *pid,
             gint64 n_rows)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RwModel) client = rw_model_open_remote (model, address, NULL, &error);
  Courier courier = { folder, .context = client ? rw_context_new (client, NULL, &error) : NULL };
  require (courier.context != NULL, &error);
  Workload workload;
  workload_init (&workload, 16, 20, n_rows);
  workload_init (&courier.probe, 1, 20, n_rows);
  g_autoptr (GPtrArray) frames = workload_encode_frames (&workload, client);
  Crowd *crowd = crowd_new (address, N_CONNECTIONS, frames);

  cpu_set_t all;
  require (sched_getaffinity (0, sizeof all, &all) == 0, NULL);
  share_processors (pid, &all);
  gboolean is_met = compare_rounds (crowd, &courier, pid);
  pin_threads ("self", &all);

  crowd_free (crowd);
  workload_clear (&workload);
  workload_clear (&courier.probe);
  rw_context_unref (courier.context);
  return is_met;
}

static double
measure_megabytes (const char *path)
{
  GStatBuf status;
  require (g_stat (path, &status) == 0, NULL);
  return (double) status.st_size / 1e6;
}

gboolean
measure_deltas (const char *recwire, const char *parent, gint64 n_rows)
{
  g_autofree char *folder = g_build_filename (parent, "recwire-bench-XXXXXX", NULL);
  require (g_mkdtemp (folder) != NULL, NULL);
  g_autofree char *model = g_build_filename (folder, "model.rwm", NULL);
  g_autofree char *first = name_delta (folder, 0, FALSE);
  export_model (model, n_rows);
  write_deltas (model, folder, n_rows);
  printf ("\nDeltas: %d rows in %.1f MB, against an export of %.1f MB\n", DELTA_ROWS,
          measure_megabytes (first), measure_megabytes (model));

  g_autoptr (GSubprocess) server = NULL;
  g_autofree char *address = start_server_with (recwire, model, "127.0.0.1:0", folder, &server);
  gboolean is_met
      = load_server (model, folder, address, g_subprocess_get_identifier (server), n_rows);

  g_autoptr (GError) error = NULL;
  g_subprocess_send_signal (server, SIGTERM);
  require (g_subprocess_wait_check (server, NULL, &error), &error);
  g_unlink (model);
  g_rmdir (folder);
  return is_met;
}
