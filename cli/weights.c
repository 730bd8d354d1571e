#include "arguments.h"
#include "files.h"

static struct
{
  char *output, *dtype, *packing;
} given;

static gboolean
save_weights (char **operands, GError **error)
{
  RwSaveWeightsOptions options = { .progress = show_progress };
  RwRowLayout layout;
  if (!parse_dtype (given.dtype, &layout, &options.layout, error)
      || !parse_packing (given.packing, &options.packing, error)
      || !check_output ("-o", given.output, (const char *const *) operands, error))
    return FALSE;

  g_autoptr (RwModel) model = rw_model_open (operands[0], &rw_device_cpu, error);
  if (model == NULL)
    return FALSE;
  if (rw_model_save_weights (model, given.output, &options, error))
    return TRUE;
  g_prefix_error (error, "cannot save the weights of %s: ", operands[0]);
  return FALSE;
}

const Command weights_command = {
  .name = "weights",
  .operands = "M.rwm",
  .needs = "-o FILE",
  .summary = "Write a model's weights as safetensors, under TorchRec's state_dict keys",
  .example = "recwire weights model.rwm -o weights.safetensors",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("output", 'o', &given.output, "FILE", "The file to write"),
    TEXT_OPTION ("dtype", 0, &given.dtype, "TYPE", "Convert every table to fp32, fp16, bf16, int8, int4 or int2"),
    TEXT_OPTION ("packing", 0, &given.packing, "PACKING", "How to lay quantised rows: table-batched, split or fused"),
    G_OPTION_ENTRY_NULL,
  },
  .run = save_weights,
};
