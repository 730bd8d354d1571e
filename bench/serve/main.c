/* `recwire serve` on loopback, beside the in-process call and a bare echo of the same bytes. */
#include "bench.h"
#include "cli/timing.h"

#include <errno.h>
#include <stdio.h>

#define TARGET_RATIO 1.2
#define N_ROUNDS 20

#define N_MEMORY_CHECKPOINTS 5
#define CALLS_PER_CONNECTION 1000
#define FLAT_MEGABYTES 1.0

static const char *const parts[] = { "memory", "latency", "crowds", "deltas", "fleet", NULL };

static struct
{
  gint64 n_rows;
  double seconds;
  int n_requests;
  char *folder, *only;
} given = { 100000, 2, 100000, "/var/tmp", NULL };

typedef struct
{
  const char *name;
  RwContext *context; /* NULL for the echo */
  GArray *microseconds;
} Contender;

enum
{
  IN_PROCESS,
  ECHO,
  FIRST_SERVED,
  N_CONTENDERS = FIRST_SERVED + N_SERVERS,
};

void
give_up (GError *const *error)
{
  fprintf (stderr, "bench-serve: %s\n",
           error != NULL && *error != NULL ? (*error)->message : g_strerror (errno));
  exit (2);
}

static RwContext *
new_context (RwModel *model)
{
  g_autoptr (GError) error = NULL;
  RwContext *context = rw_context_new (model, NULL, &error);
  require (context != NULL, &error);
  return context;
}

static Contender
new_contender (const char *name, RwModel *model)
{
  return (Contender){ name, model != NULL ? new_context (model) : NULL,
                      g_array_new (FALSE, FALSE, sizeof (double)) };
}

static void
check_same_outputs (const Contender *contenders, Workload *workload)
{
  gsize size = workload->batch_size * N_TABLES * DIM * sizeof (float);
  workload_run (workload, contenders[IN_PROCESS].context, 0);
  g_autofree float *expected = g_memdup2 (workload->pooled, size);
  for (int i = FIRST_SERVED; i < N_CONTENDERS; i++)
    {
      memset (workload->pooled, 0, size);
      workload_run (workload, contenders[i].context, 0);
      g_autoptr (GError) error
          = g_error_new (RW_ERROR, RW_ERROR_INVALID, "%s: other outputs", contenders[i].name);
      require (memcmp ((guint8 *) expected, workload->pooled, size) == 0, &error);
    }
}

/* Calls fall due @interval apart, and are timed from then; with none, each follows the last.
 * Returns: the mean of their times. All three are in seconds. */
static double
take_turn (Contender *self, Workload *workload, Echo *echo, double interval, gsize *call)
{
  double due = read_seconds (CLOCK_MONOTONIC), end = due + given.seconds / N_ROUNDS, total = 0;
  gsize n_calls = 0;
  for (; due < end; n_calls++)
    {
      while (read_seconds (CLOCK_MONOTONIC) < due)
        continue;
      if (self->context != NULL)
        workload_run (workload, self->context, (*call)++);
      else
        echo_call (echo);

      double elapsed = read_seconds (CLOCK_MONOTONIC) - due, microseconds = 1e6 * elapsed;
      if (interval > 0)
        g_array_append_val (self->microseconds, microseconds);
      total += elapsed;
      due += interval > 0 ? interval : elapsed;
    }
  return total / (double) n_calls;
}

/* Contenders take short turns, so that a change in the machine's speed meets them all. The first
 * round warms up, and finds the rate that keeps the slowest half busy. Returns: that rate. */
static double
time_calls (Contender *contenders, Workload *workload, Echo *echo)
{
  gsize call = 0;
  double interval = 0;
  for (Contender *next = contenders; next < contenders + N_CONTENDERS; next++)
    {
      /* The first reading of each block of a table checks it. */
      for (gsize i = 0; next == &contenders[IN_PROCESS] && i < workload->batches->len; i++)
        workload_run (workload, next->context, i);
      double mean = take_turn (next, workload, echo, 0, &call);
      interval = MAX (interval, 2 * mean);
    }
  for (int round = 0; round < N_ROUNDS; round++)
    for (Contender *next = contenders; next < contenders + N_CONTENDERS; next++)
      take_turn (next, workload, echo, interval, &call);
  return 1 / interval;
}

/* Returns: the median. */
static double
print_timing (const Contender *contender)
{
  GArray *times = contender->microseconds;
  g_array_sort (times, compare_doubles);
  const double *sorted = (const double *) times->data;
  double median = get_percentile (sorted, times->len, 50);
  printf ("  %-14s %10.1f %10.1f", contender->name, median,
          get_percentile (sorted, times->len, 99));
  return median;
}

/* Returns: the worst ratio of a served call's median to those of the other two, added. */
static double
print_timings (const Contender *contenders)
{
  double floor = 0, worst = 0;
  printf ("  %-14s %10s %10s %14s\n", "", "p50, us", "p99, us", "p50 over sum");
  for (int i = 0; i < N_CONTENDERS; i++)
    {
      double median = print_timing (&contenders[i]);
      if (i < FIRST_SERVED)
        floor += median;
      else
        {
          printf (" %14.2f", median / floor);
          worst = MAX (worst, median / floor);
        }
      putchar ('\n');
    }
  return worst;
}

static double
compare_latency (const Stage *stage, gsize batch_size, gsize bag_length)
{
  Workload workload;
  workload_init (&workload, batch_size, bag_length, given.n_rows);

  /* A whole model's reply has the fewer names, so the echo gets that one. */
  Echo echo;
  echo_start (&echo, workload_measure_frames (&workload, stage->served[SERVED_WHOLE]));
  Contender contenders[N_CONTENDERS] = {
    new_contender ("in process", stage->local),
    new_contender ("socket echo", NULL),
    new_contender ("served whole", stage->remote[SERVED_WHOLE]),
    new_contender ("served split", stage->remote[SERVED_SPLIT]),
  };
  check_same_outputs (contenders, &workload);
  double rate = time_calls (contenders, &workload, &echo);

  printf ("\nBatch %zu, bags of %zu, %.0f a second: a request of %zu bytes, a reply of %zu\n",
          batch_size, bag_length, rate, echo.sizes.request, echo.sizes.reply);
  double worst = print_timings (contenders);

  for (int i = 0; i < N_CONTENDERS; i++)
    {
      g_clear_pointer (&contenders[i].context, rw_context_unref);
      g_array_unref (contenders[i].microseconds);
    }
  echo_stop (&echo);
  workload_clear (&workload);
  return worst;
}

/* Returns: the most that either side grew after the first checkpoint, in megabytes. */
static double
watch_memory (const Stage *stage)
{
  Workload workload;
  workload_init (&workload, 16, 20, given.n_rows);
  const char *pids[] = { g_subprocess_get_identifier (stage->servers[SERVED_SPLIT]), "self" };
  double first[] = { -1, -1 }, growth = 0;

  printf ("\nAnonymous memory, MB: batch 16, served split, a new connection every %d requests\n",
          CALLS_PER_CONNECTION);
  printf ("  %10s %10s %10s\n", "requests", "server", "client");
  g_autoptr (RwContext) context = NULL;
  for (int call = 1; call <= given.n_requests; call++)
    {
      if (call % CALLS_PER_CONNECTION == 1)
        g_clear_pointer (&context, rw_context_unref);
      context = context != NULL ? context : new_context (stage->remote[SERVED_SPLIT]);
      workload_run (&workload, context, call);
      if (call % (given.n_requests / N_MEMORY_CHECKPOINTS) != 0)
        continue;

      printf ("  %10d", call);
      for (gsize i = 0; i < G_N_ELEMENTS (pids); i++)
        {
          double megabytes = read_anonymous_megabytes (pids[i]);
          first[i] = first[i] < 0 ? megabytes : first[i];
          growth = MAX (growth, megabytes - first[i]);
          printf (" %10.2f", megabytes);
        }
      putchar ('\n');
    }
  workload_clear (&workload);
  return growth;
}

static const char *
parse_arguments (int argc, char **argv)
{
  const GOptionEntry entries[] = {
    { "rows", 0, 0, G_OPTION_ARG_INT64, &given.n_rows, "Of each table", "N" },
    { "seconds", 0, 0, G_OPTION_ARG_DOUBLE, &given.seconds, "For each row of timings", "S" },
    { "requests", 0, 0, G_OPTION_ARG_INT, &given.n_requests, "To watch memory over", "N" },
    { "folder", 0, 0, G_OPTION_ARG_FILENAME, &given.folder, "Needs room for two models", "DIR" },
    { "only", 0, 0, G_OPTION_ARG_STRING, &given.only, "memory, latency, crowds, deltas or fleet",
      "PART" },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GError) error = NULL;
  g_autoptr (GOptionContext) parser = g_option_context_new ("RECWIRE");
  g_option_context_add_main_entries (parser, entries, NULL);
  require (g_option_context_parse (parser, &argc, &argv, &error), &error);

  error = g_error_new (RW_ERROR, RW_ERROR_INVALID, "a bad argument; see --help");
  require (argc == 2 && given.seconds > 0 && given.n_requests >= N_MEMORY_CHECKPOINTS
               && (given.only == NULL || g_strv_contains (parts, given.only)),
           &error);
  return argv[1];
}

static gboolean
is_wanted (const char *part)
{
  return given.only == NULL || g_str_equal (given.only, part);
}

static gboolean
measure_memory (const Stage *stage)
{
  double growth = watch_memory (stage);
  printf ("Memory flat, to within %.0f MB: %s (grew %.2f)\n", FLAT_MEGABYTES,
          growth <= FLAT_MEGABYTES ? "met" : "MISSED", growth);
  return growth <= FLAT_MEGABYTES;
}

static gboolean
measure_latency (const Stage *stage)
{
  double worst = 0;
  const gsize batch_sizes[] = { 16, 256 }, bag_lengths[] = { 20, 1 };
  for (gsize i = 0; i < G_N_ELEMENTS (bag_lengths); i++)
    for (gsize j = 0; j < G_N_ELEMENTS (batch_sizes); j++)
      {
        double ratio = compare_latency (stage, batch_sizes[j], bag_lengths[i]);
        worst = MAX (worst, ratio);
      }
  printf ("\np50 within %.1f times the in-process call and the echo, added: %s (worst %.2f)\n",
          TARGET_RATIO, worst <= TARGET_RATIO ? "met" : "MISSED", worst);
  return worst <= TARGET_RATIO;
}

int
main (int argc, char **argv)
{
  const char *recwire = parse_arguments (argc, argv);
  setlinebuf (stdout);
  Stage stage;
  stage_start (&stage, recwire, given.folder, given.n_rows);
  printf ("Serving on loopback: %d fp32 tables of %" G_GINT64_FORMAT " x %d\n", N_TABLES,
          given.n_rows, DIM);

  /* Memory comes first, while the server has seen no larger batch whose room could hide a leak. */
  gboolean is_met = !is_wanted ("memory") || measure_memory (&stage);
  is_met &= !is_wanted ("latency") || measure_latency (&stage);
  is_met &= !is_wanted ("crowds") || measure_crowds (&stage, given.n_rows, given.seconds);
  stage_stop (&stage);
  is_met
      &= !is_wanted ("fleet") || measure_fleet (recwire, given.folder, given.n_rows, given.seconds);
  is_met &= !is_wanted ("deltas") || measure_deltas (recwire, given.folder, given.n_rows);
  return !is_met;
}
