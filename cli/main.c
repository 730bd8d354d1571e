#include "cli.h"

static const Program program = {
  .name = "recwire",
  .summary = "Exports TorchRec's embedding modules to one file, and runs them.",
  .commands
  = (const Command *const[]){ &export_command, &inspect_command, &verify_command, &run_command,
                              &convert_command, &weights_command, &devices_command, &bench_command,
                              &plan_command, &split_command, &serve_command, &delta_command,
                              &apply_command, NULL },
};

int
main (G_GNUC_UNUSED int argc, char **argv)
{
  return run_program (&program, argv);
}
