/* The names of modules, weights and features. */
#pragma once

#include "runtime/wire/rw-fail.h"

#include <recwire/wire.h>

/* Refuses a value that holds a NUL in any string, so that each can be used as a C string. */
gboolean rw_names_check (const RwDescriptor *type, gconstpointer value, GError **error);

/* Gives "path.name", or whichever of the two is not empty. */
char *rw_names_join (const char *path, const char *name);

/* Gives "; did you mean 'name'?" for the key of @names that is nearest to @word, or "". */
char *rw_names_hint (GHashTable *names, const char *word);

/* Says which module an error is about, unless it is the root, and gives FALSE. */
#define rw_fail_in_module(error, path) \
  (*(path) != '\0' ? (rw_prefix_error (error, "module '%s': ", path), FALSE) : FALSE)
