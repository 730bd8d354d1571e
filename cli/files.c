#include "files.h"

#include "runtime/program/rw-program.h"

#include <sys/stat.h>

/* The limit also stops a weights file, given by mistake, from being read whole. */
GBytes *
read_small_file (const char *path, GError **error)
{
  if (g_str_equal (path, "-"))
    return rw_read_stream (stdin, path, RW_DEFAULT_MAX_BYTES, error);
  if (!rw_is_model_file (path))
    return rw_read_file (path, RW_DEFAULT_MAX_BYTES, error);

  g_set_error (error, RW_ERROR, RW_ERROR_MALFORMED, "%s: expected JSON, found a model file", path);
  return NULL;
}

gboolean
is_model_path (const char *path)
{
  return g_str_has_suffix (path, ".rwm") || rw_is_model_file (path);
}

RwModelConfig *
read_config (const char *path, GError **error)
{
  if (is_model_path (path))
    {
      g_autoptr (RwModel) model = rw_model_open (path, &rw_device_meta, error);
      return model != NULL ? rw_model_config_ref ((RwModelConfig *) rw_model_get_config (model))
                           : NULL;
    }

  g_autoptr (GBytes) bytes = read_small_file (path, error);
  if (bytes == NULL)
    return NULL;
  RwModelConfig *config = rw_model_config_parse (bytes, error);
  if (config == NULL)
    g_prefix_error (error, "%s: ", path);
  return config;
}

RwShardPlan *
read_shard_plan (const char *path, RwArena *arena, GError **error)
{
  g_autoptr (GBytes) json = read_small_file (path, error);
  if (json == NULL)
    return NULL;

  RwShardPlan *plan = rw_shard_plan_decode (g_bytes_get_data (json, NULL), g_bytes_get_size (json),
                                            RW_PROTOCOL_JSON, NULL, arena, error);
  if (plan == NULL)
    g_prefix_error (error, "%s: ", path);
  return plan;
}

RwModel *
load_on_meta (const char *path, GError **error)
{
  if (is_model_path (path))
    return rw_model_open (path, &rw_device_meta, error);

  g_autoptr (RwModelConfig) config = read_config (path, error);
  if (config == NULL)
    return NULL;
  RwModel *model = rw_model_new (config, &rw_device_meta, error);
  if (model == NULL)
    g_prefix_error (error, "%s: ", path);
  return model;
}

gboolean
check_output (const char *option, const char *path, const char *const *inputs, GError **error)
{
  if (path == NULL || *path == '\0')
    return usage_error (error, "name the file to write with %s", option);
  if (g_str_equal (path, "-"))
    return usage_error (error, "%s takes a file: this command cannot write to standard output",
                        option);

  struct stat output, input;
  for (; *inputs != NULL; inputs++)
    if (stat (path, &output) == 0 && stat (*inputs, &input) == 0 && output.st_dev == input.st_dev
        && output.st_ino == input.st_ino)
      return usage_error (error, "%s would replace the input %s", option, *inputs);
  return TRUE;
}
