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

static const Command *const commands[] = {
  &export_command,  &inspect_command, &verify_command,  &run_command,
  &convert_command, &weights_command, &devices_command,
};

static void
print_overview (FILE *stream)
{
  fputs ("Usage: recwire COMMAND ...\n\n"
         "Exports TorchRec's embedding modules to one file, and runs them.\n\n",
         stream);
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    fprintf (stream, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
  fputs ("\n`recwire COMMAND --help` shows a command's options and an example.\n", stream);
}

static gboolean
run_with_arguments (const Command *command, char **argv, GError **error)
{
  g_autofree char *program = g_strconcat ("recwire ", command->name, NULL);
  g_autofree char *example = g_strdup_printf ("Example:\n  %s %s\n", program, command->example);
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
run_named (const Command *command, char **argv)
{
  g_autoptr (GError) error = NULL;
  gboolean ok = run_with_arguments (command, argv, &error);
  clear_progress ();
  if (ok)
    return EXIT_SUCCESS;

  if (error->domain != G_OPTION_ERROR)
    {
      print_message ("%s", error->message);
      return EXIT_BAD_INPUT;
    }
  print_message ("%s; see `recwire %s --help`", error->message, command->name);
  return EXIT_BAD_USAGE;
}

static int
dispatch (char **argv)
{
  const char *name = argv[0];
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_strcmp0 (name, commands[i]->name) == 0)
      return run_named (commands[i], argv);

  if (name == NULL)
    {
      print_overview (stderr);
      return EXIT_BAD_USAGE;
    }
  if (g_str_equal (name, "--version"))
    printf ("recwire %d.%d.%d\n", RW_VERSION_MAJOR, RW_VERSION_MINOR, RW_VERSION_MICRO);
  else if (g_strv_contains ((const char *[]){ "--help", "-h", "help", NULL }, name))
    print_overview (stdout);
  else
    {
      print_message ("there is no command '%s'; see `recwire --help`", name);
      return EXIT_BAD_USAGE;
    }
  return EXIT_SUCCESS;
}

int
main (int argc, char **argv)
{
  /* GLib's help has a character beyond ASCII. Everything else is UTF-8 in any locale. */
  setlocale (LC_CTYPE, "C.UTF-8");

  /* Past a limit on file size, a write should fail with a message, not kill the process. */
  signal (SIGXFSZ, SIG_IGN);

  int status = dispatch (argc > 0 ? argv + 1 : argv);
  if (fflush (stdout) != 0 || ferror (stdout))
    {
      print_message ("cannot write the results: %s", g_strerror (errno));
      return EXIT_BAD_INPUT;
    }
  return status;
}
