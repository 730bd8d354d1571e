/* Ten thousand connections against a hundred, and twice the load that the server can take. */
#include "bench.h"
#include "cli/timing.h"
#include "load.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>

#define FEW 100
#define MANY 10000
#define MAX_THREADS 39
#define TARGET_P99_RATIO 1.5
#define TARGET_SHARE 0.9
#define BUDGET_MEGABYTES 1074.0

/* Enough to keep the server busy, and too few to be shed. */
#define IN_FLIGHT_AT_PEAK 64
#define N_ROUNDS 5

typedef struct
{
  const char *address, *pid;
  GPtrArray *frames;
  double seconds;
} Trial;

void
pin_threads (const char *pid, const cpu_set_t *processors)
{
  g_autofree char *path = g_build_filename ("/proc", pid, "task", NULL);
  g_autoptr (GDir) threads = g_dir_open (path, 0, NULL);
  for (const char *id; threads != NULL && (id = g_dir_read_name (threads)) != NULL;)
    sched_setaffinity ((pid_t) g_ascii_strtoull (id, NULL, 10), sizeof *processors, processors);
}

/* One thread makes the load, so the server gets one other processor, which that can overwhelm. */
void
share_processors (const char *server_pid, const cpu_set_t *all)
{
  const char *pids[] = { server_pid, "self" };
  for (int processor = 0, n_done = 0; processor < CPU_SETSIZE && n_done < 2; processor++)
    if (CPU_ISSET (processor, all))
      {
        cpu_set_t one;
        CPU_ZERO (&one);
        CPU_SET (processor, &one);
        pin_threads (pids[n_done++], &one);
      }
}

typedef struct
{
  double peak[N_ROUNDS], p50[N_ROUNDS], p99[N_ROUNDS];
  double n_threads, megabytes;
  guint64 n_unserved;
} Rounds;

static double
get_median (double values[N_ROUNDS])
{
  qsort (values, N_ROUNDS, sizeof *values, compare_doubles);
  return values[N_ROUNDS / 2];
}

/* @rate is half of the first peak that was found. */
static void
run_round (const Trial *trial, guint n_connections, double *rate, int round, Rounds *rounds)
{
  Crowd *crowd = crowd_new (trial->address, n_connections, trial->frames);
  LoadResult peak = crowd_run (crowd, INFINITY, IN_FLIGHT_AT_PEAK, trial->seconds / 2);
  *rate = *rate > 0 ? *rate : peak.served_per_second / 2;
  LoadResult steady = crowd_run (crowd, *rate, G_MAXUINT, trial->seconds / 2);
  rounds->peak[round] = peak.served_per_second;
  rounds->p50[round] = steady.p50;
  rounds->p99[round] = steady.p99;
  rounds->n_unserved += peak.n_shed + peak.n_failed + steady.n_shed + steady.n_failed;
  rounds->n_threads = read_status (trial->pid, "Threads:");
  rounds->megabytes = read_anonymous_megabytes (trial->pid);
  crowd_free (crowd);
}

static void
print_rounds (guint n_connections, Rounds *rounds)
{
  printf ("  %11u %12.0f %10.1f %10.1f %8.0f %10.1f %9" G_GUINT64_FORMAT "\n", n_connections,
          get_median (rounds->peak), get_median (rounds->p50), get_median (rounds->p99),
          rounds->n_threads, rounds->megabytes, rounds->n_unserved);
}

static gboolean
compare_crowds (const Trial *trial)
{
  Rounds few = { 0 }, many = { 0 };
  double rate = 0;
  for (int round = 0; round < N_ROUNDS; round++)
    {
      run_round (trial, FEW, &rate, round, &few);
      run_round (trial, MANY, &rate, round, &many);
    }
  printf ("\nConnections: batch 16, bags of 20; the peak, and latency at %.0f requests/s\n", rate);
  printf ("  %11s %12s %10s %10s %8s %10s %9s\n", "connections", "peak/s", "p50, us", "p99, us",
          "threads", "memory, MB", "unserved");
  print_rounds (FEW, &few);
  print_rounds (MANY, &many);

  double ratio = get_median (many.p99) / get_median (few.p99);
  double share = get_median (many.peak) / get_median (few.peak);
  gboolean is_met = ratio <= TARGET_P99_RATIO && share >= TARGET_SHARE
                    && many.n_threads <= MAX_THREADS && many.n_unserved == 0;
  printf ("p99 within %.1f times, %.0f%% of the peak, and under 40 threads: %s (%.2f, %.0f%%)\n",
          TARGET_P99_RATIO, 100 * TARGET_SHARE, is_met ? "met" : "MISSED", ratio, 100 * share);
  return is_met;
}

/* The memory is the most that the server has ever had resident, less its mapped tables. */
static gboolean
overload (const Trial *trial)
{
  Crowd *crowd = crowd_new (trial->address, MANY, trial->frames);
  double capacities[N_ROUNDS], shares[N_ROUNDS];
  LoadResult result = { 0 };
  guint64 n_failed = 0;
  printf ("\nOverload: the same batches on %d connections, at twice the capacity\n", MANY);
  printf ("  %12s %12s %12s %10s %10s\n", "capacity/s", "served/s", "shed/s", "p50, ms", "p99, ms");
  for (int i = 0; i < N_ROUNDS; i++)
    {
      capacities[i]
          = crowd_run (crowd, INFINITY, IN_FLIGHT_AT_PEAK, trial->seconds / 2).served_per_second;
      result = crowd_run (crowd, 2 * capacities[i], G_MAXUINT, 1.5 * trial->seconds);
      shares[i] = result.served_per_second / capacities[i];
      n_failed += result.n_failed;
      printf ("  %12.0f %12.0f %12.0f %10.1f %10.1f\n", capacities[i], result.served_per_second,
              (double) result.n_shed / (1.5 * trial->seconds), result.p50 / 1000,
              result.p99 / 1000);
    }
  crowd_free (crowd);

  double megabytes
      = (read_status (trial->pid, "VmHWM:") - read_status (trial->pid, "RssFile:")) * 1024 / 1e6;
  double share = get_median (shares);
  gboolean is_met = share >= TARGET_SHARE && megabytes <= BUDGET_MEGABYTES && n_failed == 0;
  printf ("%.0f%% of the capacity served, within the budget of memory: %s (%.0f%%, %.0f MB)\n",
          100 * TARGET_SHARE, is_met ? "met" : "MISSED", 100 * share, megabytes);
  return is_met;
}

gboolean
measure_crowds (const Stage *stage, gint64 n_rows, double seconds)
{
  Workload workload;
  workload_init (&workload, 16, 20, n_rows);
  g_autoptr (GPtrArray) frames = workload_encode_frames (&workload, stage->served[SERVED_WHOLE]);
  Trial trial = { stage->addresses[SERVED_WHOLE],
                  g_subprocess_get_identifier (stage->servers[SERVED_WHOLE]), frames, seconds };

  cpu_set_t all;
  require (sched_getaffinity (0, sizeof all, &all) == 0, NULL);
  share_processors (trial.pid, &all);
  gboolean is_met = compare_crowds (&trial);
  is_met &= overload (&trial);
  pin_threads (trial.pid, &all);
  pin_threads ("self", &all);
  workload_clear (&workload);
  return is_met;
}
