/* Times recwire's Thrift codecs beside Apache's, and exits 1 if a target is missed.
 *
 * Each decode makes a new value and frees it. The peers reuse one output buffer, as their APIs
 * allow; rw_encode() allocates its result each time. */
#include "cli/timing.h"
#include "messages.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N_ROUNDS 21
#define SAMPLE_MICROSECONDS 2000.0
#define N_CASES (4 * N_MESSAGES)

#define TARGET_MEAN_OVER_CPP 4.0
#define TARGET_WORST_OVER_CPP 2.5
#define TARGET_MEAN_OVER_C_GLIB 15.0

enum
{
  RECWIRE,
  CPP,
  C_GLIB,
  N_CONTENDERS
};

static const Contender *const contenders[N_CONTENDERS]
    = { &recwire_contender, &apache_cpp_contender, &apache_c_glib_contender };

typedef struct
{
  double log_over_cpp, log_over_c_glib; /* sums over the cases */
  double worst_over_cpp;
} Score;

/* CPU time, which other programs on the machine disturb less than they do the wall clock. */
static double
microseconds (void)
{
  return 1e6 * read_seconds (CLOCK_THREAD_CPUTIME_ID);
}

static double
time_calls (const Contender *contender, gpointer state, gboolean encodes, guint n_calls)
{
  gsize size;
  double start = microseconds ();
  for (guint i = 0; i < n_calls; i++)
    if (encodes)
      contender->encode (state, &size);
    else
      contender->decode (state);
  return (microseconds () - start) / n_calls;
}

/* The first call warms the caches, and says how many more make a sample. */
static double
take_sample (const Contender *contender, gpointer state, gboolean encodes)
{
  double estimate = time_calls (contender, state, encodes, 1);
  return time_calls (contender, state, encodes, 1 + (guint) (SAMPLE_MICROSECONDS / (estimate + 1)));
}

static double
median (double samples[N_ROUNDS])
{
  qsort (samples, N_ROUNDS, sizeof (double), compare_doubles);
  return get_percentile (samples, N_ROUNDS, 50);
}

static void
print_case_name (const Input *input, gboolean encodes)
{
  static const char *const names[N_MESSAGES] = { "config", "batch", "footer" };
  printf ("%-6s %-7s %-6s", names[input->message], input->compact ? "compact" : "binary",
          encodes ? "encode" : "decode");
}

static void
run_case (const Input *input, gpointer *states, gboolean encodes, Score *score)
{
  double samples[N_CONTENDERS][N_ROUNDS], medians[N_CONTENDERS];
  for (gsize round = 0; round < N_ROUNDS; round++)
    for (gsize i = 0; i < N_CONTENDERS; i++)
      samples[i][round] = take_sample (contenders[i], states[i], encodes);
  for (gsize i = 0; i < N_CONTENDERS; i++)
    medians[i] = median (samples[i]);

  double over_cpp = medians[CPP] / medians[RECWIRE];
  double over_c_glib = medians[C_GLIB] / medians[RECWIRE];
  score->log_over_cpp += log (over_cpp);
  score->log_over_c_glib += log (over_c_glib);
  score->worst_over_cpp = MIN (score->worst_over_cpp, over_cpp);
  print_case_name (input, encodes);
  printf (" %9zu %9.1f %9.1f %9.1f %8.2fx %8.1fx\n", input->size, medians[RECWIRE], medians[CPP],
          medians[C_GLIB], over_cpp, over_c_glib);
}

/* Every library must write back exactly the bytes that it read. */
static gpointer
open_and_check (const Contender *contender, const Input *input)
{
  gpointer state = contender->open (input);
  gsize size;
  const guint8 *data = contender->encode (state, &size);
  if (size != input->size || memcmp (data, input->data, size) != 0)
    g_error ("%s wrote different bytes", contender->name);
  return state;
}

static void
run_message (Message message, gboolean compact, Score *score)
{
  g_autoptr (GBytes) bytes = message_encode (message, compact, 1);
  Input input = { message, compact, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes) };
  gpointer states[N_CONTENDERS];
  for (gsize i = 0; i < N_CONTENDERS; i++)
    states[i] = open_and_check (contenders[i], &input);

  run_case (&input, states, TRUE, score);
  run_case (&input, states, FALSE, score);
  for (gsize i = 0; i < N_CONTENDERS; i++)
    contenders[i]->close (states[i]);
}

/* Linear time gives about 1 here, and more as a message outgrows the caches; quadratic gives 10. */
static void
run_scaling (Message message, gboolean compact)
{
  GBytes *bytes[] = { message_encode (message, compact, 1), message_encode (message, compact, 10) };
  Input inputs[2];
  gpointer states[2];
  for (gsize i = 0; i < 2; i++)
    {
      inputs[i] = (Input){ message, compact, g_bytes_get_data (bytes[i], NULL),
                           g_bytes_get_size (bytes[i]) };
      states[i] = open_and_check (&recwire_contender, &inputs[i]);
    }

  for (int encodes = TRUE; encodes >= FALSE; encodes--)
    {
      double per_byte[2][N_ROUNDS];
      for (gsize round = 0; round < N_ROUNDS; round++)
        for (gsize i = 0; i < 2; i++)
          per_byte[i][round]
              = take_sample (&recwire_contender, states[i], encodes) / (double) inputs[i].size;
      print_case_name (&inputs[0], encodes);
      printf (" %9zu %8.2fx\n", inputs[1].size, median (per_byte[1]) / median (per_byte[0]));
    }

  for (gsize i = 0; i < 2; i++)
    {
      recwire_contender.close (states[i]);
      g_bytes_unref (bytes[i]);
    }
}

static gboolean
report (const char *what, double ratio, double target)
{
  printf ("%-28s %6.2fx, target %.1fx: %s\n", what, ratio, target,
          ratio >= target ? "met" : "MISSED");
  return ratio >= target;
}

int
main (void)
{
  /* Keep freed memory, so that no library pays for pages that another's frees gave back. */
  mallopt (M_MMAP_THRESHOLD, 32 << 20);
  mallopt (M_TRIM_THRESHOLD, 256 << 20);

  printf ("Thrift codecs: microseconds of CPU time, medians of %d interleaved rounds\n", N_ROUNDS);
  printf ("%-21s %9s %9s %9s %9s %9s %9s\n", "case", "bytes", contenders[RECWIRE]->name,
          contenders[CPP]->name, contenders[C_GLIB]->name, "vs C++", "vs c_glib");
  Score score = { .worst_over_cpp = INFINITY };
  for (Message message = MESSAGE_CONFIG; message < N_MESSAGES; message++)
    {
      run_message (message, FALSE, &score);
      run_message (message, TRUE, &score);
    }

  printf ("\nrecwire's time for each byte at ten times the size, over that at the usual size\n");
  for (Message message = MESSAGE_CONFIG; message < N_MESSAGES; message++)
    {
      run_scaling (message, FALSE);
      run_scaling (message, TRUE);
    }

  printf ("\n");
  gboolean met = report ("geometric mean over C++", exp (score.log_over_cpp / N_CASES),
                         TARGET_MEAN_OVER_CPP);
  met &= report ("worst case over C++", score.worst_over_cpp, TARGET_WORST_OVER_CPP);
  met &= report ("geometric mean over c_glib", exp (score.log_over_c_glib / N_CASES),
                 TARGET_MEAN_OVER_C_GLIB);
  return met ? EXIT_SUCCESS : EXIT_FAILURE;
}
