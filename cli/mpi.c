/* `recwire-mpi`. Rank 0 brings the batches and speaks for all; the others answer its lookups. */
#include "files.h"
#include "orders.h"
#include "running.h"

#include <stdio.h>

/* A longer warning is cut short on its way to rank 0. */
#define WARNING_BYTES 1024

static struct
{
  char *plan, *timeout;
  RunningOptions running;
} given;

static GPtrArray *
run_batch (gpointer context, RwKeyedJaggedTensor *batch, GError **error)
{
  return_to_ranks ();
  share_order (RUN_BATCH);
  GPtrArray *outputs = rw_sharded_context_run (context, batch, error);
  end_job_if_timed_out (*error);
  leave_ranks_waiting ();
  return outputs;
}

static const char *
get_output_name (gpointer context, gsize index)
{
  return rw_sharded_context_get_output_name (context, index);
}

/* Ranks may be on hosts with other GPUs. Each warning is printed once, for its first rank. */
static void
collect_device_warnings (const RwModel *model)
{
  char own[WARNING_BYTES] = "";
  if (rw_model_get_warning (model) != NULL)
    g_strlcpy (own, rw_model_get_warning (model), sizeof own);

  int n_ranks;
  MPI_Comm_size (MPI_COMM_WORLD, &n_ranks);
  g_autofree char *all = g_malloc0_n (n_ranks, sizeof own);
  MPI_Request request;
  MPI_Igather (own, sizeof own, MPI_CHAR, all, sizeof own, MPI_CHAR, 0, MPI_COMM_WORLD, &request);
  wait_or_end_job (&request);

  print_device_warning (model);
  g_autoptr (GHashTable) said = g_hash_table_new (g_str_hash, g_str_equal);
  for (int rank = 0; rank < n_ranks; rank++)
    {
      char *warning = all + rank * sizeof own;
      if (g_hash_table_add (said, warning) && rank > 0 && *warning != '\0')
        print_message ("warning: rank %d: %s", rank, warning);
    }
}

static gboolean
lead (const RwModel *model, RwShardedContext *context, const char *batch_path, RwBadIds bad_ids,
      GError **error)
{
  leave_ranks_waiting ();
  gboolean ok
      = run_batch_file (&(Runner){ context, run_batch, get_output_name }, batch_path, error);
  fflush (stdout);
  return_to_ranks ();
  share_order (ok ? SUCCEED : FAIL);
  if (!ok)
    return FALSE;

  collect_device_warnings (model);
  print_counts (bad_ids, rw_sharded_context_get_n_bad_ids (context),
                rw_sharded_context_get_n_truncated_bags (context));
  return TRUE;
}

static gboolean
follow (const RwModel *model, RwShardedContext *context, GError **error)
{
  Order order;
  while ((order = share_order (NO_ORDER)) == NO_ORDER || order == RUN_BATCH)
    if (order == RUN_BATCH)
      {
        g_autoptr (GError) failure = NULL; /* rank 0 gets any other than a time-out too */
        rw_sharded_context_forward (context, NULL, NULL, 0, &failure);
        end_job_if_timed_out (failure);
      }

  if (order == FAIL)
    g_set_error_literal (error, RW_ERROR, RW_ERROR_REMOTE, "rank 0 failed");
  else
    collect_device_warnings (model);
  return order == SUCCEED;
}

static gboolean
is_mpi_started (void)
{
  int is_started;
  MPI_Initialized (&is_started);
  return is_started;
}

/* Returns: this process's rank. */
static int
start_mpi (void)
{
  /* Only the heartbeat calls MPI from another thread, and never at the same time. */
  int thread_level, rank;
  if (!is_mpi_started ())
    MPI_Init_thread (NULL, NULL, MPI_THREAD_SERIALIZED, &thread_level);
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  if (rank > 0)
    mute_terminal ();
  return rank;
}

/* Loading would find the same faults, but the library does not know the plan's file. */
static gboolean
check_plan (const char *model_path, const RwShardPlan *plan, GError **error)
{
  g_autoptr (RwModel) model = rw_model_open (model_path, &rw_device_meta, error);
  g_autoptr (RwArena) arena = rw_arena_new ();
  return model != NULL
         && (rw_model_describe_shards (model, plan, arena, error) != NULL
             || fail_in_file (error, given.plan));
}

static gboolean
load_and_run (char **operands, GError **error)
{
  int rank = start_mpi ();
  if (given.plan == NULL)
    return usage_error (error, "name the plan, which `recwire plan` writes, with --plan");
  Running running;
  guint timeout_ms = 0;
  if (!parse_running (&given.running, &running, error)
      || !parse_seconds ("--timeout", given.timeout, &timeout_ms, error))
    return FALSE;
  rw_mpi_set_timeout (timeout_ms);

  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwShardPlan *plan = read_shard_plan (given.plan, arena, error);
  gboolean ok = plan != NULL && (rank > 0 || check_plan (operands[0], plan, error));
  if (!rw_mpi_agree (MPI_COMM_WORLD, ok, error))
    return FALSE;

  g_autoptr (RwModelShard) shard
      = rw_mpi_shard_open (MPI_COMM_WORLD, operands[0], plan, &running.open, error);
  g_autoptr (RwShardedContext) context
      = shard != NULL ? rw_mpi_context_new (MPI_COMM_WORLD, shard, &running.context, error) : NULL;
  if (context == NULL)
    return FALSE;

  const RwModel *model = rw_model_shard_get_model (shard);
  if (rank > 0)
    return follow (model, context, error);
  return lead (model, context, operands[1], running.context.bad_ids, error);
}

static gboolean
run_sharded (char **operands, GError **error)
{
  gboolean ok = load_and_run (operands, error);
  end_job_if_timed_out (*error);
  return ok;
}

static const Command run_sharded_command = {
  .name = "run",
  .operands = "M.rwm BATCH",
  .needs = "--plan PLAN.json",
  .summary = "Load each rank's shards, and print from rank 0 what `recwire run` prints",
  .example = "mpirun -n 2 recwire-mpi run model.rwm batch.json --plan plan.json",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("plan", 0, &given.plan, "PLAN.json", "Which rank holds what: see `recwire plan`"),
    TEXT_OPTION ("timeout", 0, &given.timeout, "SECONDS", "How long to wait for another rank; default 60"),
    OUTPUTS_OPTION (given.running),
    RUNNING_OPTIONS (given.running),
    G_OPTION_ENTRY_NULL,
  },
  .run = run_sharded,
};

static const Program program = {
  .name = "recwire-mpi",
  .summary = "Runs a model that is spread over MPI ranks. Start it with mpirun.",
  .commands = (const Command *const[]){ &run_sharded_command, NULL },
};

/* By what Open MPI's, MPICH's and Slurm's launchers set. */
static gboolean
has_launcher (void)
{
  return g_getenv ("PMIX_RANK") != NULL || g_getenv ("PMI_RANK") != NULL;
}

int
main (G_GNUC_UNUSED int argc, char **argv)
{
  /* Help and bad usage are rank 0's to print too. With no launcher they need no MPI, which would
   * start a daemon. */
  if (has_launcher ())
    start_mpi ();
  int status = run_program (&program, argv);

  /* mpirun ends the job once any rank exits with a failure, so none leaves until rank 0 has said
   * why. */
  if (is_mpi_started ())
    {
      share_order (NO_ORDER);
      MPI_Finalize ();
    }
  return status;
}
