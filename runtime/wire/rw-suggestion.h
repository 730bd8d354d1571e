/* "Did you mean ...?" Part of `text_dep`. */
#pragma once

#include <glib.h>

/* Finds the known name nearest to a misspelt one:
 *
 *   RwSuggestion suggestion = { .word = misspelt };
 *   for (...) rw_suggestion_consider (&suggestion, name);
 *   g_autofree char *hint = rw_suggestion_to_hint (&suggestion);
 */
typedef struct
{
  const char *word;
  const char *best; /* NULL until a name is near enough */
  guint distance;
} RwSuggestion;

void rw_suggestion_consider (RwSuggestion *self, const char *name);

/* "; did you mean 'name'?", or "" if no name was near. */
char *rw_suggestion_to_hint (const RwSuggestion *self);
