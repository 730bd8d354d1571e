#include "arguments.h"
#include "running.h"

static struct
{
  char *device, *gpu_memory;
  gboolean checksums_only;
} given;

static gboolean
replay_sample (const char *path, const RwOpenOptions *options, GError **error)
{
  g_autoptr (RwModel) model = rw_model_open_with_options (path, options, error);
  if (model == NULL)
    {
      g_prefix_error (error, "the checksums match, but the sample cannot be replayed: ");
      return FALSE;
    }
  print_device_warning (model);

  RwReplayReport report = { 0 };
  if (!rw_model_replay_sample (model, &report, error))
    return fail_in_file (error, path);

  g_autofree char *device_name = rw_device_to_string (rw_model_get_device (model));
  print_line ("%s: replayed a batch of %zu on %s: largest error %.3g, at most %.0f%% of tolerance",
              path, report.batch_size, device_name, report.largest_error,
              100 * report.largest_share);
  return TRUE;
}

static gboolean
verify_model (char **operands, GError **error)
{
  const char *path = operands[0];
  RwDevice storage;
  RwOpenOptions options = { 0 };
  if (given.checksums_only && (given.device != NULL || given.gpu_memory != NULL))
    return usage_error (error, "--checksums-only uses no device, so leave out %s",
                        given.device != NULL ? "--device" : "--gpu-memory");
  if (!parse_device (given.device, &storage, &options.device, error)
      || !parse_gpu_memory (given.gpu_memory, &options.gpu_memory, error)
      || !rw_verify_model_file (path, show_progress, NULL, error))
    return FALSE;

  g_autoptr (RwModel) head = rw_model_open (path, &rw_device_meta, error);
  if (head == NULL)
    return FALSE;
  if (!rw_model_has_sample (head) && options.device != NULL)
    print_message ("warning: %s holds no sample, so nothing ran on %s", path, given.device);
  if (rw_model_has_sample (head) && !given.checksums_only && !replay_sample (path, &options, error))
    return FALSE;

  print_line ("%s: OK", path);
  return TRUE;
}

const Command verify_command = {
  .name = "verify",
  .operands = "M.rwm",
  .summary = "Check every byte of a model file, and replay its sample if it holds one",
  .example = "recwire verify model.rwm",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("device", 0, &given.device, "D", "Where to replay; default: the recorded device"),
    GPU_MEMORY_OPTION (given.gpu_memory),
    FLAG_OPTION ("checksums-only", &given.checksums_only, "Replay nothing, and so need no device"),
    G_OPTION_ENTRY_NULL,
  },
  .run = verify_model,
};
