/* A program made of commands: its help, its options, its input and its exit status. */
#pragma once

#include <glib.h>
#include <stdio.h>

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

/* The same for the name of an RwProtocol. */
gboolean parse_protocol (const char *option, const char *text, int *protocol, GError **error);

/* Returns: the plain decimal that starts @text, or NaN. @rest is what follows it. */
double read_decimal (const char *text, const char **rest);

gboolean parse_number (const char *option, const char *text, guint64 least, guint64 most,
                       guint64 *number, GError **error);

/* Bytes, from 1 to @most: "4096", "1.5M" or "64MiB". */
gboolean parse_size (const char *option, const char *text, guint64 most, guint64 *n_bytes,
                     GError **error);

/* Seconds, such as "2.5", from a millisecond to a day. A NULL @text changes nothing. */
gboolean parse_seconds (const char *option, const char *text, guint *milliseconds, GError **error);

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

/* These read all of a file or a pipe, up to @max_size, which is a whole number of MiB.
 * Errors name @path, or @name for a stream. */
GBytes *rw_read_file (const char *path, gsize max_size, GError **error);
GBytes *rw_read_stream (FILE *stream, const char *name, gsize max_size, GError **error);
