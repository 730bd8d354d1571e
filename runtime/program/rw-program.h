/* A program made of commands: its help, its options and its exit status. */
#pragma once

#include "runtime/program/rw-options.h"

typedef struct
{
  const char *name;
  const char *operands; /* as help shows them, a word each */
  const char *needs;    /* nullable: the options that help shows after them */
  const char *summary;
  const char *example; /* a line for the shell; the tests run it */
  const GOptionEntry *options;

  /* It may fail with no @error, if it has already said why. */
  gboolean (*run) (char **operands, GError **error);
} Command;

typedef struct
{
  const char *name;
  const char *summary;
  const Command *const *commands; /* ends with NULL; the first one's example is the program's */
} Program;

/* Returns: the exit status. It never exits, so a caller can clean up after --help too. */
int run_program (const Program *self, char **argv);
