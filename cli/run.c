#include "batches.h"
#include "running.h"

static RunningOptions given;

static GPtrArray *
run_batch (gpointer context, RwKeyedJaggedTensor *batch, GError **error)
{
  return rw_context_run (context, batch, error);
}

static gboolean
run_model (char **operands, GError **error)
{
  const char *model_path = operands[0], *batch_path = operands[1];
  Running running;
  if (!parse_running (&given, &running, error))
    return FALSE;

  g_autoptr (RwModel) model = rw_model_open_with_options (model_path, &running.open, error);
  if (model == NULL)
    return FALSE;
  g_autoptr (RwContext) context = rw_context_new (model, &running.context, error);
  if (context == NULL)
    return fail_in_file (error, model_path);

  if (!run_batch_file (model, batch_path, run_batch, context, error))
    return FALSE;
  print_warnings (model, running.context.bad_ids, rw_context_get_n_bad_ids (context),
                  rw_context_get_n_truncated_bags (context));
  return TRUE;
}

const Command run_command = {
  .name = "run",
  .operands = "M.rwm BATCH",
  .summary = "Pool a JSON batch, or a list of them, and print the outputs as JSON",
  .example = "model.rwm batch.json --threads 2 --bad-ids skip",
  .options = (const GOptionEntry[]){
    RUNNING_OPTIONS (given),
    G_OPTION_ENTRY_NULL,
  },
  .run = run_model,
};
