#include "running.h"

static const char *const load_names[] = {
  [RW_LOAD_AUTO] = "auto", [RW_LOAD_PREFAULT] = "prefault",   [RW_LOAD_HUGE_PAGES] = "huge-pages",
  [RW_LOAD_MAP] = "map",   [RW_LOAD_ON_DEMAND] = "on-demand", NULL,
};

static const char *const bad_ids_names[] = {
  [RW_BAD_IDS_ERROR] = "error",
  [RW_BAD_IDS_SKIP] = "skip",
  [RW_BAD_IDS_ROW0] = "row0",
  NULL,
};

gboolean
parse_running (RunningOptions *given, Running *running, GError **error)
{
  const RwDevice *device = NULL;
  guint64 n_threads = 1, gpu_memory = 0;
  int load = RW_LOAD_AUTO, bad_ids = RW_BAD_IDS_ERROR;
  gboolean ok = parse_device (given->device, &running->device, &device, error)
                && parse_gpu_memory (given->gpu_memory, &gpu_memory, error)
                && parse_choice ("--load", given->load, load_names, &load, error)
                && parse_number ("--threads", given->threads, 1, RW_MAX_THREADS, &n_threads, error)
                && parse_choice ("--bad-ids", given->bad_ids, bad_ids_names, &bad_ids, error);

  if (given->outputs != NULL)
    {
      g_autofree char *names = g_strjoinv (",", given->outputs);
      g_strfreev (given->outputs);
      given->outputs = g_strsplit (names, ",", -1);
    }

  running->open = (RwOpenOptions){ .device = device, .load = load, .gpu_memory = gpu_memory };
  running->context = (RwContextOptions){
    .n_threads = n_threads,
    .bad_ids = bad_ids,
    .truncate = given->truncate,
    .outputs = (const char *const *) given->outputs,
  };
  return ok;
}

void
print_device_warning (const RwModel *model)
{
  if (rw_model_get_warning (model) != NULL)
    print_message ("warning: %s", rw_model_get_warning (model));
}
