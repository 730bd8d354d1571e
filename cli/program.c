#include "program.h"

#include "terminal.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>

enum
{
  EXIT_BAD_INPUT = 1,
  EXIT_BAD_USAGE = 2,
};

static void
print_overview (const Program *self, FILE *stream)
{
  fprintf (stream, "Usage: %s COMMAND ...\n\n%s\n\n", self->name, self->summary);
  for (gsize i = 0; i < self->n_commands; i++)
    fprintf (stream, "  %-8s %s\n", self->commands[i]->name, self->commands[i]->summary);
  fprintf (stream, "\n`%s COMMAND --help` shows a command's options and an example.\n", self->name);
}

static gboolean
run_with_arguments (const Program *self, const Command *command, char **argv, GError **error)
{
  g_autofree char *program = g_strconcat (self->name, " ", command->name, NULL);
  g_autofree char *example
      = g_strdup_printf ("Example:\n  %s%s %s\n", self->launcher != NULL ? self->launcher : "",
                         program, command->example);
  g_set_prgname (program);

  g_auto (GStrv) operands = NULL;
  const GOptionEntry operand_entries[] = {
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) parser = g_option_context_new (command->operands);
  g_option_context_set_summary (parser, command->summary);
  g_option_context_set_description (parser, example);
  g_option_context_add_main_entries (parser, command->options, NULL);
  g_option_context_add_main_entries (parser, operand_entries, NULL);

  g_auto (GStrv) arguments = g_strdupv (argv);
  if (!g_option_context_parse_strv (parser, &arguments, error))
    return FALSE;

  g_auto (GStrv) wanted = g_strsplit (command->operands, " ", -1);
  if ((operands != NULL ? g_strv_length (operands) : 0) != g_strv_length (wanted))
    return usage_error (error, "%s takes %s", command->name,
                        *wanted != NULL ? command->operands : "no operands");
  return command->run (operands, error);
}

/* Returns: the exit status. */
static int
run_named (const Program *self, const Command *command, char **argv)
{
  g_autoptr (GError) error = NULL;
  gboolean ok = run_with_arguments (self, command, argv, &error);
  clear_progress ();
  if (ok)
    return EXIT_SUCCESS;

  if (error->domain != G_OPTION_ERROR)
    {
      print_message ("%s", error->message);
      return EXIT_BAD_INPUT;
    }
  print_message ("%s; see `%s %s --help`", error->message, self->name, command->name);
  return EXIT_BAD_USAGE;
}

static int
dispatch (const Program *self, char **argv)
{
  const char *name = argv[0];
  for (gsize i = 0; i < self->n_commands; i++)
    if (g_strcmp0 (name, self->commands[i]->name) == 0)
      return run_named (self, self->commands[i], argv);

  if (name == NULL)
    {
      print_overview (self, stderr);
      return EXIT_BAD_USAGE;
    }
  if (g_str_equal (name, "--version"))
    printf ("%s %d.%d.%d\n", self->name, RW_VERSION_MAJOR, RW_VERSION_MINOR, RW_VERSION_MICRO);
  else if (g_strv_contains ((const char *[]){ "--help", "-h", "help", NULL }, name))
    print_overview (self, stdout);
  else
    {
      print_message ("there is no command '%s'; see `%s --help`", name, self->name);
      return EXIT_BAD_USAGE;
    }
  return EXIT_SUCCESS;
}

int
run_program (const Program *self, int argc, char **argv)
{
  /* GLib's help has a character beyond ASCII. Everything else is UTF-8 in any locale. */
  setlocale (LC_CTYPE, "C.UTF-8");

  /* Past a limit on file size, a write should fail with a message, not kill the process. */
  signal (SIGXFSZ, SIG_IGN);

  int status = dispatch (self, argc > 0 ? argv + 1 : argv);
  if (fflush (stdout) != 0 || ferror (stdout))
    {
      print_message ("cannot write the results: %s", g_strerror (errno));
      return EXIT_BAD_INPUT;
    }
  return status;
}
