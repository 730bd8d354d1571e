#include "running.h"

#include "files.h"

static gboolean
run_batches (const Runner *runner, RwBatchReader *reader, GError **error)
{
  gboolean is_list = rw_batch_reader_is_list (reader);
  g_autoptr (GString) pending = g_string_new (is_list ? "[" : "");
  for (gsize i = 0;; i++)
    {
      g_autoptr (RwKeyedJaggedTensor) batch = NULL;
      if (!rw_batch_reader_next (reader, &batch, error))
        return FALSE;
      if (batch == NULL)
        break;

      g_string_append (pending, i > 0 ? ", " : "");
      g_autoptr (GPtrArray) outputs = runner->run (runner->context, batch, error);
      if (outputs == NULL || !append_result (runner, outputs, pending, error))
        {
          if (is_list)
            g_prefix_error (error, "batch %zu: ", i);
          return FALSE;
        }
    }
  puts (g_string_append (pending, is_list ? "]" : "")->str);
  return TRUE;
}

gboolean
run_batch_file (const Runner *runner, const char *path, GError **error)
{
  GBytes *json = read_small_file (path, error);
  if (json == NULL)
    return FALSE;
  g_autoptr (RwBatchReader) reader = rw_batch_reader_new (json, error);
  g_bytes_unref (json);
  return (reader != NULL && run_batches (runner, reader, error)) || fail_in_file (error, path);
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
