/* Declaring a command's options, and refusing their values. */
#pragma once

#include <glib.h>

/* An error in this domain is bad usage, and exits with 2; any other exits with 1. */
#define usage_error(error, ...) \
  (g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, __VA_ARGS__), FALSE)

/* An option's value is taken as bytes, as a file name is, so that no locale can alter it. */
#define TEXT_OPTION(name, letter, variable, placeholder, help)          \
  {                                                                     \
    name, letter, 0, G_OPTION_ARG_FILENAME, variable, help, placeholder \
  }
#define LIST_OPTION(name, letter, variable, placeholder, help)                                \
  {                                                                                           \
    name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, variable, help " (repeatable)", placeholder \
  }
#define FLAG_OPTION(name, variable, help)               \
  {                                                     \
    name, 0, 0, G_OPTION_ARG_NONE, variable, help, NULL \
  }

/* Sets @choice to the place of @text, in any case, among the NULL-terminated @choices. A @text that
 * is NULL was not given, and changes nothing. */
gboolean parse_choice (const char *option, const char *text, const char *const *choices,
                       int *choice, GError **error);
