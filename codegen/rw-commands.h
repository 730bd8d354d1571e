/* What each subcommand does once its arguments are parsed. */
#pragma once

#include <glib.h>

typedef struct
{
  char **files;
  char **include_dirs;
  char *output;
  char *depfile;
  char *export_macro;
  char *type;
  char *protocol;
} RwArguments;

/* Each gives FALSE on failure, with @error set unless it has already said why on stderr. */
gboolean rw_command_c (const RwArguments *arguments, GError **error);
