/* What each subcommand does once its arguments are parsed. */
#pragma once

#include <recwire/rw-codec.h>

typedef struct
{
  char **include_dirs;
  char *output, *depfile, *export_macro;
  char *type;
  RwProtocol protocol;
  gboolean fails_on_json, fails_on_additions;
} RwArguments;

/* Each gives FALSE on failure, with @error set unless it has already said why on stderr. */
gboolean rw_command_c (const char *path, const RwArguments *arguments, GError **error);
gboolean rw_command_json (const char *path, const RwArguments *arguments, GError **error);
gboolean rw_command_check (const char *old_path, const char *new_path, const RwArguments *arguments,
                           GError **error);
gboolean rw_command_decode (const char *path, const RwArguments *arguments, GError **error);
gboolean rw_command_encode (const char *path, const RwArguments *arguments, GError **error);
