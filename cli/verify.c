#include "terminal.h"

static gboolean
verify_model (char **operands, GError **error)
{
  if (!rw_verify_model_file (operands[0], show_progress, NULL, error))
    return FALSE;
  print_line ("%s: OK", operands[0]);
  return TRUE;
}

const Command verify_command = {
  .name = "verify",
  .operands = "M.rwm",
  .summary = "Check every byte of a model file, tables included",
  .example = "model.rwm",
  .options = (const GOptionEntry[]){ G_OPTION_ENTRY_NULL },
  .run = verify_model,
};
