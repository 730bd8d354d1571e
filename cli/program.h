/* A program made of commands: its help, its options and its exit status. */
#pragma once

#include "cli.h"

typedef struct
{
  const char *name;
  const char *summary;
  const char *launcher; /* nullable: what its examples start with */
  const Command *const *commands;
  gsize n_commands;
} Program;

/* Returns: the exit status. */
int run_program (const Program *self, int argc, char **argv);
