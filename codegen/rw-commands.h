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
  gboolean json;
} RwArguments;

/* Each gives FALSE on failure, with @error set unless it has already said why on stderr. */
gboolean rw_command_c (const RwArguments *arguments, GError **error);
gboolean rw_command_json (const RwArguments *arguments, GError **error);
gboolean rw_command_check (const RwArguments *arguments, GError **error);
gboolean rw_command_decode (const RwArguments *arguments, GError **error);
gboolean rw_command_encode (const RwArguments *arguments, GError **error);
