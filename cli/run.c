#include "arguments.h"
#include "running.h"
#include "runtime/program/rw-tls-flags.h"

#include <recwire/rw-remote.h>

static struct
{
  RunningOptions running;
  char **remote, *timeout;
  TlsFlags tls;
} given;

static gboolean
parse_remote (const Running *running, RwRemoteOptions *options, GError **error)
{
  if (given.remote == NULL && has_tls_flags (&given.tls))
    return usage_error (error, "certificates are for --remote");
  if (given.remote == NULL)
    return given.timeout == NULL || usage_error (error, "--timeout needs --remote");

  const RwDevice *device = running->open.device;
  if ((device != NULL && device->type != RW_DEVICE_TYPE_CPU) || given.running.load != NULL
      || given.running.gpu_memory != NULL)
    return usage_error (error, "with --remote the tables are the server's: give --device, "
                               "--gpu-memory and --load to `recwire serve`");
  return parse_seconds ("--timeout", given.timeout, &options->timeout_ms, error)
         && parse_tls (&given.tls, &options->tls, error);
}

static RwModel *
open_model (const char *path, const Running *running, GError **error)
{
  RwRemoteOptions remote = { 0 };
  if (!parse_remote (running, &remote, error))
    return NULL;
  if (given.remote == NULL)
    return rw_model_open_with_options (path, &running->open, error);

  g_autofree char *shards = g_strjoinv (";", given.remote);
  RwModel *model = rw_model_open_remote (path, shards, &remote, error);
  rw_tls_unref (remote.tls);
  return model;
}

static GPtrArray *
run_batch (gpointer context, RwKeyedJaggedTensor *batch, GError **error)
{
  return rw_context_run (context, batch, error);
}

static const char *
get_output_name (gpointer context, gsize index)
{
  return rw_context_get_output_name (context, index);
}

static gboolean
run_model (char **operands, GError **error)
{
  const char *model_path = operands[0], *batch_path = operands[1];
  Running running;
  if (!parse_running (&given.running, &running, error))
    return FALSE;

  g_autoptr (RwModel) model = open_model (model_path, &running, error);
  if (model == NULL)
    return FALSE;
  g_autoptr (RwContext) context = rw_context_new (model, &running.context, error);
  if (context == NULL)
    return fail_in_file (error, model_path);

  if (!run_batch_file (&(Runner){ context, run_batch, get_output_name }, batch_path, error))
    return FALSE;
  print_device_warning (model);
  print_counts (running.context.bad_ids, rw_context_get_n_bad_ids (context),
                rw_context_get_n_truncated_bags (context));
  return TRUE;
}

const Command run_command = {
  .name = "run",
  .operands = "M.rwm BATCH",
  .summary = "Pool a JSON batch, or a list of them, and print the outputs as JSON",
  .example = "recwire run model.rwm batch.json --threads 2 --bad-ids skip",
  .options = (const GOptionEntry[]){
    OUTPUTS_OPTION (given.running),
    RUNNING_OPTIONS (given.running),
    LIST_OPTION ("remote", 0, &given.remote, "HOST:PORT,...", "The server of the tables, and its replicas; repeat for each shard"),
    TEXT_OPTION ("timeout", 0, &given.timeout, "SECONDS", "How long to wait for each batch, with all its tries; default: 10"),
    TLS_OPTIONS (given.tls, "the server's certificate"),
    G_OPTION_ENTRY_NULL,
  },
  .run = run_model,
};
