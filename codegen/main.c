/* recwire-gen: parses the command line, and runs a subcommand. */
#include "codegen/rw-commands.h"
#include "codegen/rw-diagnostics.h"
#include "codegen/rw-schema.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

#include <locale.h>
#include <stdio.h>

enum
{
  STATUS_OK = 0,
  STATUS_FAILED = 1,
  STATUS_BAD_USAGE = 2,
};

typedef enum
{
  PLAIN_OPTIONS,
  C_OPTIONS,
  CHECK_OPTIONS,
  CODEC_OPTIONS,
} OptionSet;

typedef struct
{
  const char *name;
  const char *usage;
  const char *summary;
  const char *example;
  guint n_files;
  OptionSet options;
  gboolean (*run) (const RwArguments *arguments, GError **error);
} Command;

static const Command commands[] = {
  { "c", "FILE -o DIR", "Write NAME.rw.h and NAME.rw.c for a schema.",
    "recwire-gen c shop.thrift -I idl -o build", 1, C_OPTIONS, rw_command_c },
  { "json", "FILE", "Print a schema as JSON IDL.", "recwire-gen json shop.thrift > shop.json", 1,
    PLAIN_OPTIONS, rw_command_json },
  { "check", "OLD NEW",
    "Name each change that breaks stored data or old readers; exit 1 if there is one.",
    "recwire-gen check released/shop.thrift shop.thrift", 2, CHECK_OPTIONS, rw_command_check },
  { "decode", "FILE --type T --protocol binary|compact",
    "Turn a value's Thrift bytes on stdin into JSON on stdout.",
    "recwire-gen decode shop.thrift --type Order --protocol compact < order.bin", 1, CODEC_OPTIONS,
    rw_command_decode },
  { "encode", "FILE --type T --protocol binary|compact",
    "Turn a value's JSON on stdin into Thrift bytes on stdout.",
    "echo '{\"id\": 7}' | recwire-gen encode shop.thrift --type Order --protocol compact > "
    "order.bin",
    1, CODEC_OPTIONS, rw_command_encode },
};

static void
print_help (FILE *stream)
{
  fputs ("Usage: recwire-gen COMMAND [OPTION...]\n\n"
         "Generates C from Thrift IDL. Each FILE is a .thrift file or JSON IDL.\n\nCommands:\n",
         stream);
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    fprintf (stream, "  %s %s\n      %s\n", commands[i].name, commands[i].usage,
             commands[i].summary);

  fputs ("\nExamples:\n", stream);
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    fprintf (stream, "  %s\n", commands[i].example);
  fputs ("\n`recwire-gen COMMAND --help` lists a command's options.\n"
         "The exit status is 0 on success, 1 on bad input or a failure, and 2 on bad usage.\n",
         stream);
}

static void
clear_arguments (RwArguments *arguments)
{
  g_strfreev (arguments->files);
  g_strfreev (arguments->include_dirs);
  g_free (arguments->output);
  g_free (arguments->depfile);
  g_free (arguments->export_macro);
  g_free (arguments->type);
  g_free (arguments->protocol);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RwArguments, clear_arguments)

static GOptionContext *
make_context (const Command *command, RwArguments *arguments)
{
  const GOptionEntry plain_entries[] = {
    { "include", 'I', 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->include_dirs,
      "Look for includes in DIR too; may be repeated", "DIR" },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->files, NULL, NULL },
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry c_entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &arguments->output, "Write into DIR", "DIR" },
    { "depfile", 0, 0, G_OPTION_ARG_FILENAME, &arguments->depfile,
      "List the files read, for Make or Ninja", "FILE" },
    { "export-macro", 0, 0, G_OPTION_ARG_STRING, &arguments->export_macro,
      "Start declarations with NAME instead of extern", "NAME" },
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry check_entries[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &arguments->json,
      "Fail on changes that break only JSON, too", NULL },
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry codec_entries[] = {
    { "type", 't', 0, G_OPTION_ARG_FILENAME, &arguments->type,
      "The value's type: a name, or a type such as 'list<Order>'", "TYPE" },
    { "protocol", 'p', 0, G_OPTION_ARG_STRING, &arguments->protocol, "The Thrift protocol",
      "binary|compact" },
    G_OPTION_ENTRY_NULL,
  };

  const GOptionEntry *const entries[] = {
    [C_OPTIONS] = c_entries, [CHECK_OPTIONS] = check_entries, [CODEC_OPTIONS] = codec_entries
  };

  g_autofree char *example = g_strdup_printf ("Example:\n  %s\n", command->example);
  GOptionContext *context = g_option_context_new (command->usage);
  g_option_context_set_summary (context, command->summary);
  g_option_context_set_description (context, example);
  if (command->options != PLAIN_OPTIONS)
    g_option_context_add_main_entries (context, entries[command->options], NULL);
  g_option_context_add_main_entries (context, plain_entries, NULL);
  return context;
}

static gboolean
check_arguments (const Command *command, const RwArguments *arguments, GError **error)
{
  guint n_files = arguments->files != NULL ? g_strv_length (arguments->files) : 0;
  if (n_files != command->n_files)
    return rw_fail (error, RW_ERROR_INVALID, "expected %s, but got %u",
                    command->n_files == 1 ? "one file" : "two files", n_files);
  if (command->options == C_OPTIONS && (arguments->output == NULL || *arguments->output == '\0'))
    return rw_fail (error, RW_ERROR_INVALID, "-o DIR is missing");
  if (arguments->export_macro != NULL && !rw_idl_is_identifier (arguments->export_macro))
    return rw_fail (error, RW_ERROR_INVALID, "--export-macro needs a C identifier");
  if (command->options != CODEC_OPTIONS)
    return TRUE;

  if (arguments->type == NULL)
    return rw_fail (error, RW_ERROR_INVALID, "--type is missing");
  if (g_strcmp0 (arguments->protocol, "binary") != 0
      && g_strcmp0 (arguments->protocol, "compact") != 0)
    return rw_fail (error, RW_ERROR_INVALID, "--protocol must be binary or compact");
  return TRUE;
}

/* GOption lacks the -Ifolder that C compilers take, so split it in two. */
static char **
split_include_flags (char **argv)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  for (char **word = argv; *word != NULL; word++)
    if (g_str_has_prefix (*word, "-I") && (*word)[2] != '\0')
      g_strv_builder_add_many (words, "-I", *word + 2, NULL);
    else
      g_strv_builder_add (words, *word);
  return g_strv_builder_end (words);
}

static int
run_command (const Command *command, char **argv)
{
  g_auto (RwArguments) arguments = { 0 };
  g_autoptr (GError) error = NULL;
  g_autoptr (GOptionContext) context = make_context (command, &arguments);
  g_auto (GStrv) words = split_include_flags (argv);
  g_autofree char *name = g_strconcat ("recwire-gen ", command->name, NULL);
  g_set_prgname (name);

  if (!g_option_context_parse_strv (context, &words, &error)
      || !check_arguments (command, &arguments, &error))
    {
      rw_print_error ("%s: %s", name, error->message);
      rw_print_error ("Usage: %s %s", name, command->usage);
      return STATUS_BAD_USAGE;
    }
  if (command->run (&arguments, &error))
    return STATUS_OK;
  if (error != NULL)
    rw_print_error ("recwire-gen: %s", error->message);
  return STATUS_FAILED;
}

int
main (int argc, char **argv)
{
  (void) setlocale (LC_CTYPE, "");
  if (argc < 2)
    {
      print_help (stderr);
      return STATUS_BAD_USAGE;
    }
  if (g_strv_contains ((const char *const[]){ "--help", "-h", "help", NULL }, argv[1]))
    {
      print_help (stdout);
      return STATUS_OK;
    }
  if (g_str_equal (argv[1], "--version"))
    {
      printf ("recwire-gen %d.%d.%d\n", RW_VERSION_MAJOR, RW_VERSION_MINOR, RW_VERSION_MICRO);
      return STATUS_OK;
    }

  RwSuggestion suggestion = { .word = argv[1] };
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      if (g_str_equal (argv[1], commands[i].name))
        return run_command (&commands[i], argv + 1);
      rw_suggestion_consider (&suggestion, commands[i].name);
    }

  g_autofree char *hint = rw_suggestion_to_hint (&suggestion);
  rw_print_error ("recwire-gen: unknown command '%s'%s", argv[1], hint);
  rw_print_error ("`recwire-gen --help` lists the commands.");
  return STATUS_BAD_USAGE;
}
