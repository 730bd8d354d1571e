/* What the commands of `recwire` share. They use the public API alone. */
#pragma once

#include <recwire/recwire.h>

/* An error in this domain is bad usage, and exits with 2; any other exits with 1. */
#define usage_error(error, ...) \
  (g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, __VA_ARGS__), FALSE)

#define fail_in_file(error, path) (g_prefix_error (error, "%s: ", path), FALSE)

typedef struct
{
  const char *name;
  const char *operands; /* as help shows them, a word each */
  const char *summary;
  const char *example;
  const GOptionEntry *options;
  gboolean (*run) (char **operands, GError **error);
} Command;

extern const Command plan_command, split_command, serve_command;
extern const Command export_command, inspect_command, verify_command, run_command, convert_command,
    weights_command, devices_command, bench_command;

/* An option's value is taken as bytes, as a file name is, so that no locale can alter it. */
#define TEXT_OPTION(name, letter, variable, placeholder, help)          \
  {                                                                     \
    name, letter, 0, G_OPTION_ARG_FILENAME, variable, help, placeholder \
  }
#define FLAG_OPTION(name, variable, help)               \
  {                                                     \
    name, 0, 0, G_OPTION_ARG_NONE, variable, help, NULL \
  }
