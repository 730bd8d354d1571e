/* `recwire-mpi`. Rank 0 brings the batches and speaks for all; the others answer its lookups. */
#include "batches.h"
#include "files.h"
#include "program.h"
#include "running.h"
#include "terminal.h"

#include <recwire/rw-mpi.h>

/* What rank 0 tells the others to do next. */
enum
{
  RUN_BATCH,
  SUCCEED,
  FAIL,
};

static struct
{
  char *plan;
  RunningOptions running;
} given;

static int
share_order (int order)
{
  MPI_Bcast (&order, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return order;
}

static GPtrArray *
run_batch (gpointer context, RwKeyedJaggedTensor *batch, GError **error)
{
  share_order (RUN_BATCH);
  return rw_sharded_context_run (context, batch, error);
}

static gboolean
lead (const RwModel *model, RwShardedContext *context, const char *batch_path, RwBadIds bad_ids,
      GError **error)
{
  gboolean ok = run_batch_file (model, batch_path, run_batch, context, error);
  share_order (ok ? SUCCEED : FAIL);
  if (ok)
    print_warnings (model, bad_ids, rw_sharded_context_get_n_bad_ids (context),
                    rw_sharded_context_get_n_truncated_bags (context));
  return ok;
}

static gboolean
follow (RwShardedContext *context, GError **error)
{
  int order;
  while ((order = share_order (FAIL)) == RUN_BATCH)
    rw_sharded_context_forward (context, NULL, NULL, 0, NULL); /* rank 0 gets any error too */

  if (order == FAIL)
    g_set_error_literal (error, RW_ERROR, RW_ERROR_REMOTE, "rank 0 failed");
  return order == SUCCEED;
}

/* Returns: this process's rank. */
static int
start_mpi (void)
{
  /* A context's other threads never call MPI. */
  int thread_level, rank;
  MPI_Init_thread (NULL, NULL, MPI_THREAD_FUNNELED, &thread_level);
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  if (rank > 0)
    mute_messages ();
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
run_sharded (char **operands, GError **error)
{
  int rank = start_mpi ();
  if (given.plan == NULL)
    return usage_error (error, "name the plan, which `recwire plan` writes, with --plan");
  Running running;
  if (!parse_running (&given.running, &running, error))
    return FALSE;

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
  if (rank > 0)
    return follow (context, error);
  return lead (rw_model_shard_get_model (shard), context, operands[1], running.context.bad_ids,
               error);
}

static const Command run_sharded_command = {
  .name = "run",
  .operands = "M.rwm BATCH",
  .summary = "Load each rank's shards, and print from rank 0 what `recwire run` prints",
  .example = "model.rwm batch.json --plan plan.json",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("plan", 0, &given.plan, "PLAN.json", "Which rank holds what: see `recwire plan`"),
    RUNNING_OPTIONS (given.running),
    G_OPTION_ENTRY_NULL,
  },
  .run = run_sharded,
};

int
main (int argc, char **argv)
{
  const Program program = {
    .name = "recwire-mpi",
    .summary = "Runs a model that is spread over MPI ranks. Start it with mpirun.",
    .launcher = "mpirun -n 4 ",
    .commands = (const Command *[]){ &run_sharded_command },
    .n_commands = 1,
  };
  int status = run_program (&program, argc, argv);

  /* mpirun ends the job once any rank exits with a failure, so none leaves until rank 0 has said
   * why. */
  int is_started;
  MPI_Initialized (&is_started);
  if (is_started)
    {
      MPI_Barrier (MPI_COMM_WORLD);
      MPI_Finalize ();
    }
  return status;
}
