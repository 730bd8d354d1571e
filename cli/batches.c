#include "running.h"

#include "files.h"

/* Every batch runs before anything is printed, so that a bad one leaves no partial output. */
static gboolean
run_batches (const RwModel *model, GBytes *json, RunFunc run, gpointer context, GError **error)
{
  gboolean is_list;
  g_autoptr (GPtrArray) batches = rw_kjt_parse_batches (json, &is_list, error);
  if (batches == NULL)
    return FALSE;

  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autofree RwRunResult *results = g_new0 (RwRunResult, batches->len);
  for (guint i = 0; i < batches->len; i++)
    {
      g_autoptr (GPtrArray) outputs = run (context, batches->pdata[i], error);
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

gboolean
run_batch_file (const RwModel *model, const char *path, RunFunc run, gpointer context,
                GError **error)
{
  g_autoptr (GBytes) json = read_small_file (path, error);
  return json != NULL
         && (run_batches (model, json, run, context, error) || fail_in_file (error, path));
}

void
print_counts (RwBadIds bad_ids, guint64 n_bad_ids, guint64 n_truncated)
{
  if (n_bad_ids > 0)
    print_message ("warning: ids outside their tables, %s: %" G_GUINT64_FORMAT,
                   bad_ids == RW_BAD_IDS_SKIP ? "skipped" : "read as row 0", n_bad_ids);
  if (n_truncated > 0)
    print_message ("warning: bags truncated to their position weights: %" G_GUINT64_FORMAT,
                   n_truncated);
}
