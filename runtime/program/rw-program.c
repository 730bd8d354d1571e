#include "runtime/program/rw-program.h"

#include "runtime/program/rw-terminal.h"
#include "runtime/wire/rw-text.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <recwire/rw-codec.h>
#include <recwire/rw-version.h>
#include <signal.h>

#define SECONDS_IN_A_DAY 86400

enum
{
  EXIT_BAD_INPUT = 1,
  EXIT_BAD_USAGE = 2,
};

gboolean
parse_choice (const char *option, const char *text, const char *const *choices, int *choice,
              GError **error)
{
  if (text == NULL)
    return TRUE;

  for (int i = 0; choices[i] != NULL; i++)
    if (g_ascii_strcasecmp (text, choices[i]) == 0)
      {
        *choice = i;
        return TRUE;
      }

  g_autofree char *list = g_strjoinv (", ", (char **) choices);
  return usage_error (error, "%s takes one of %s, not '%s'", option, list, text);
}

double
read_decimal (const char *text, const char **rest)
{
  char *end;
  double number = g_ascii_strtod (text, &end);
  *rest = end;
  return end > text && (gsize) (end - text) == strspn (text, "0123456789.") ? number : NAN;
}

gboolean
parse_number (const char *option, const char *text, guint64 least, guint64 most, guint64 *number,
              GError **error)
{
  if (text != NULL && !g_ascii_string_to_unsigned (text, 10, least, most, number, NULL))
    return usage_error (error,
                        "%s takes a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
                        ", not '%s'",
                        option, least, most, text);
  return TRUE;
}

/* Returns: the bytes in "K", "MB" or "GiB", in any case; or NaN. */
static double
read_unit (const char *unit)
{
  static const char prefixes[] = "KMGTP";
  const char *prefix = *unit != '\0' ? strchr (prefixes, g_ascii_toupper (*unit)) : NULL;
  gboolean is_binary = prefix != NULL && g_ascii_tolower (unit[1]) == 'i';
  const char *rest = unit + (prefix != NULL) + is_binary;
  if (*rest != '\0' && g_ascii_strcasecmp (rest, "B") != 0)
    return NAN;
  return prefix != NULL ? pow (is_binary ? 1024 : 1000, (double) (prefix - prefixes + 1)) : 1;
}

gboolean
parse_size (const char *option, const char *text, guint64 most, guint64 *n_bytes, GError **error)
{
  if (text == NULL)
    return TRUE;

  const char *unit;
  double size = read_decimal (text, &unit);
  size = round (size * read_unit (unit + (*unit == ' ')));
  if (isnan (size) || size < 1)
    return usage_error (error, "%s takes a size such as 4096, 1.5M or 64MiB, not '%s'", option,
                        text);
  if (size > (double) most)
    return usage_error (error, "%s takes at most %" G_GUINT64_FORMAT " bytes, not '%s'", option,
                        most, text);
  *n_bytes = (guint64) size;
  return TRUE;
}

gboolean
parse_seconds (const char *option, const char *text, guint *milliseconds, GError **error)
{
  if (text == NULL)
    return TRUE;

  const char *rest;
  double seconds = read_decimal (text, &rest);
  if (*rest != '\0' || isnan (seconds) || seconds < 0.001 || seconds > SECONDS_IN_A_DAY)
    return usage_error (error, "%s takes seconds, from 0.001 to %d, not '%s'", option,
                        SECONDS_IN_A_DAY, text);
  *milliseconds = (guint) round (seconds * 1000);
  return TRUE;
}

gboolean
parse_protocol (const char *option, const char *text, int *protocol, GError **error)
{
  static const char *const names[] = {
    [RW_PROTOCOL_BINARY] = "binary",
    [RW_PROTOCOL_COMPACT] = "compact",
    [RW_PROTOCOL_JSON] = "json",
    [RW_PROTOCOL_APACHE_JSON] = "apache-json",
    NULL,
  };
  return parse_choice (option, text, names, protocol, error);
}

static void
print_overview (const Program *self, FILE *stream)
{
  const char *example = self->commands[0]->example;
  g_autoptr (GString) text = g_string_new (NULL);
  g_string_printf (text, "Usage:\n  %s COMMAND ...\n  %s --version\n\n%s\n\nCommands:\n",
                   self->name, self->name, self->summary);
  for (const Command *const *command = self->commands; *command != NULL; command++)
    g_string_append_printf (text, "  %-8s %s\n", (*command)->name, (*command)->summary);
  g_string_append_printf (
      text,
      "\nExample:\n  %s\n\n"
      "`%s COMMAND --help` shows a command's options and an example.\n"
      "The exit status is 0 on success, 1 on bad input or a failure, and 2 on bad usage.\n",
      example, self->name);
  print_text (stream, text->str);
}

/* GOption's own --help would exit. */
static GOptionContext *
make_parser (const Command *command, char ***operands, gboolean *wants_help)
{
  const GOptionEntry common[] = {
    { "help", 'h', 0, G_OPTION_ARG_NONE, wants_help, "Show this help", NULL },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, operands, NULL, NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_autofree char *usage = g_strjoin (" ", command->operands, command->needs, NULL);
  g_autofree char *example = g_strconcat ("Example:\n  ", command->example, NULL);

  GOptionContext *parser = g_option_context_new (usage);
  g_option_context_set_help_enabled (parser, FALSE);
  g_option_context_set_summary (parser, command->summary);
  g_option_context_set_description (parser, example);
  g_option_context_add_main_entries (parser, command->options, NULL);
  g_option_context_add_main_entries (parser, common, NULL);
  return parser;
}

/* Rewords GOption's error for the first long option in @argv that @command lacks. */
static void
suggest_option (const Command *command, char **argv, GError **error)
{
  for (; *argv != NULL; argv++)
    {
      if (!g_str_has_prefix (*argv, "--"))
        continue;

      g_autofree char *name = g_strndup (*argv + 2, strcspn (*argv + 2, "="));
      RwSuggestion suggestion = { .word = name };
      const GOptionEntry *entry = command->options;
      for (; entry->long_name != NULL && !g_str_equal (entry->long_name, name); entry++)
        rw_suggestion_consider (&suggestion, entry->long_name);

      if (entry->long_name == NULL && suggestion.best != NULL)
        {
          g_clear_error (error);
          (void) usage_error (error, "there is no option --%s (did you mean --%s?)", name,
                              suggestion.best);
          return;
        }
    }
}

static gboolean
parse_and_run (const Command *command, char **argv, GError **error)
{
  g_auto (GStrv) operands = NULL;
  gboolean wants_help = FALSE;
  g_autoptr (GOptionContext) parser = make_parser (command, &operands, &wants_help);
  g_auto (GStrv) arguments = g_strdupv (argv);
  if (!g_option_context_parse_strv (parser, &arguments, error))
    {
      if (g_error_matches (*error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
        suggest_option (command, argv, error);
      return FALSE;
    }
  if (wants_help)
    {
      g_autofree char *help = g_option_context_get_help (parser, TRUE, NULL);
      print_text (stdout, help);
      return TRUE;
    }

  g_auto (GStrv) wanted = g_strsplit (command->operands, " ", -1);
  if ((operands != NULL ? g_strv_length (operands) : 0) != g_strv_length (wanted))
    return usage_error (error, "%s takes %s", command->name,
                        *wanted != NULL ? command->operands : "no operands");
  return command->run (operands, error);
}

static int
run_command (const Program *self, const Command *command, char **argv)
{
  g_autofree char *title = g_strconcat (self->name, " ", command->name, NULL);
  g_set_prgname (title);

  g_autoptr (GError) error = NULL;
  gboolean ok = parse_and_run (command, argv, &error);
  clear_progress ();
  if (ok)
    return EXIT_SUCCESS;

  if (error != NULL && error->domain == G_OPTION_ERROR)
    {
      print_message ("%s; see `%s --help`", error->message, title);
      return EXIT_BAD_USAGE;
    }
  if (error != NULL)
    print_message ("%s", error->message);
  return EXIT_BAD_INPUT;
}

/* @argv starts with a command's name. */
static int
find_and_run (const Program *self, char **argv)
{
  RwSuggestion suggestion = { .word = argv[0] };
  for (const Command *const *command = self->commands; *command != NULL; command++)
    {
      if (g_str_equal (argv[0], (*command)->name))
        return run_command (self, *command, argv);
      rw_suggestion_consider (&suggestion, (*command)->name);
    }

  if (suggestion.best != NULL)
    print_message ("there is no command '%s'; did you mean '%s'?", argv[0], suggestion.best);
  else
    print_message ("there is no command '%s'; see `%s --help`", argv[0], self->name);
  return EXIT_BAD_USAGE;
}

static int
dispatch (const Program *self, char **argv)
{
  if (argv[0] == NULL)
    {
      print_overview (self, stderr);
      return EXIT_BAD_USAGE;
    }

  gboolean wants_help = g_strv_contains ((const char *[]){ "--help", "-h", "help", NULL }, argv[0]);
  if (wants_help && argv[1] != NULL)
    return find_and_run (self, (char *[]){ argv[1], "--help", NULL });
  if (wants_help)
    print_overview (self, stdout);
  else if (g_str_equal (argv[0], "--version"))
    print_line ("%s %d.%d.%d", self->name, RW_VERSION_MAJOR, RW_VERSION_MINOR, RW_VERSION_MICRO);
  else
    return find_and_run (self, argv);
  return EXIT_SUCCESS;
}

int
run_program (const Program *self, char **argv)
{
  /* GLib's help has a character beyond ASCII. Everything else is UTF-8 in any locale. */
  setlocale (LC_CTYPE, "C.UTF-8");
  g_set_application_name (self->name);

  /* Past a limit on file size, a write should fail with a message, not kill the process. */
  signal (SIGXFSZ, SIG_IGN);

  int status = dispatch (self, argv[0] != NULL ? argv + 1 : argv);
  if ((fflush (stdout) != 0 || ferror (stdout)) && status == EXIT_SUCCESS)
    {
      print_message ("cannot write the results: %s", g_strerror (errno));
      return EXIT_BAD_INPUT;
    }
  return status;
}
