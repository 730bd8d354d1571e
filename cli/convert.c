#include "arguments.h"
#include "files.h"

#include <stdio.h>

static struct
{
  char *output, *to;
} given;

static gboolean
print_config (const RwModelConfig *config, RwProtocol protocol, GError **error)
{
  g_autoptr (GBytes) bytes = rw_model_config_serialize (config, protocol, error);
  if (bytes != NULL)
    fwrite (g_bytes_get_data (bytes, NULL), 1, g_bytes_get_size (bytes), stdout);
  return bytes != NULL;
}

static gboolean
convert_config (char **operands, GError **error)
{
  if (given.to == NULL)
    return usage_error (error, "name the protocol with --to");

  /* A config loses nothing by being converted in place; a model file would lose its weights. */
  const char *inputs[] = { is_model_path (operands[0]) ? operands[0] : NULL, NULL };
  gboolean is_printed
      = g_strcmp0 (given.output, "-") == 0 || g_strcmp0 (given.output, "/dev/stdout") == 0;
  int protocol;
  if (!parse_protocol ("--to", given.to, &protocol, error)
      || (!is_printed && !check_output ("-o", given.output, inputs, error)))
    return FALSE;

  g_autoptr (RwModelConfig) config = read_config (operands[0], error);
  if (config == NULL)
    return FALSE;
  if (is_printed)
    return print_config (config, protocol, error);
  return rw_model_config_save (config, given.output, protocol, error);
}

const Command convert_command = {
  .name = "convert",
  .operands = "CONFIG|M.rwm",
  .needs = "--to PROTOCOL -o FILE",
  .summary = "Write a config in TorchRec's JSON or in Thrift",
  .example = "recwire convert ebc.json --to compact -o ebc.compact",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("to", 0, &given.to, "PROTOCOL", "json, binary, compact or apache-json"),
    TEXT_OPTION ("output", 'o', &given.output, "FILE", "The file to write, or - for standard output"),
    G_OPTION_ENTRY_NULL,
  },
  .run = convert_config,
};
