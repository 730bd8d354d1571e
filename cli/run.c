#include "files.h"
#include "results.h"
#include "running.h"
#include "terminal.h"

static RunningOptions given;

static void
print_warnings (const RwModel *model, const RwContext *context, RwBadIds bad_ids)
{
  guint64 n_bad_ids = rw_context_get_n_bad_ids (context);
  guint64 n_truncated = rw_context_get_n_truncated_bags (context);

  if (rw_model_get_warning (model) != NULL)
    print_message ("warning: %s", rw_model_get_warning (model));
  if (n_bad_ids > 0)
    print_message ("warning: ids outside their tables, %s: %" G_GUINT64_FORMAT,
                   bad_ids == RW_BAD_IDS_SKIP ? "skipped" : "read as row 0", n_bad_ids);
  if (n_truncated > 0)
    print_message ("warning: bags truncated to their position weights: %" G_GUINT64_FORMAT,
                   n_truncated);
}

/* Every batch runs before anything is printed, so that a bad one leaves no partial output. */
static gboolean
run_batches (const RwModel *model, RwContext *context, GBytes *json, GError **error)
{
  gboolean is_list;
  g_autoptr (GPtrArray) batches = rw_kjt_parse_batches (json, &is_list, error);
  if (batches == NULL)
    return FALSE;

  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autofree RwRunResult *results = g_new0 (RwRunResult, batches->len);
  for (guint i = 0; i < batches->len; i++)
    {
      g_autoptr (GPtrArray) outputs = rw_context_run (context, batches->pdata[i], error);
      if (outputs == NULL || !collect_result (model, outputs, arena, &results[i], error))
        {
          if (is_list)
            g_prefix_error (error, "batch %u: ", i);
          return FALSE;
        }
    }

  if (is_list)
    return print_json (&rw_run_results_descriptor, &(RwRunResults){ results, batches->len }, error);
  return print_json (&rw_run_result_descriptor, results, error);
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

  g_autoptr (GBytes) json = read_small_file (batch_path, error);
  if (json == NULL)
    return FALSE;
  if (!run_batches (model, context, json, error))
    return fail_in_file (error, batch_path);

  print_warnings (model, context, running.context.bad_ids);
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
