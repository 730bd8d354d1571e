#include "program.h"

static const Command *const commands[] = {
  &export_command,  &inspect_command, &verify_command,  &run_command,
  &convert_command, &weights_command, &devices_command, &bench_command,
  &plan_command,    &split_command,   &serve_command,
};

int
main (int argc, char **argv)
{
  const Program program = {
    .name = "recwire",
    .summary = "Exports TorchRec's embedding modules to one file, and runs them.",
    .commands = commands,
    .n_commands = G_N_ELEMENTS (commands),
  };
  return run_program (&program, argc, argv);
}
