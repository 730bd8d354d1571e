/* recwire-gen's command line. */
#include "codegen/rw-commands.h"
#include "codegen/rw-schema.h"
#include "runtime/program/rw-program.h"

static RwArguments arguments;

/* The values that are parsed into @arguments. */
static struct
{
  char *protocol;
  char **fail_on;
} given;

#define INCLUDE_OPTION \
  LIST_OPTION ("include", 'I', &arguments.include_dirs, "DIR", "Look for includes here too")

static gboolean
write_c (char **operands, GError **error)
{
  if (arguments.output == NULL || *arguments.output == '\0')
    return usage_error (error, "name the folder to write into with -o");
  if (arguments.export_macro != NULL && !rw_idl_is_identifier (arguments.export_macro))
    return usage_error (error, "--export-macro takes a C identifier, not '%s'",
                        arguments.export_macro);
  return rw_command_c (operands[0], &arguments, error);
}

static gboolean
print_json (char **operands, GError **error)
{
  return rw_command_json (operands[0], &arguments, error);
}

static gboolean
check (char **operands, GError **error)
{
  static const char *const names[] = { "json", "additions", NULL };
  gboolean *const flags[] = { &arguments.fails_on_json, &arguments.fails_on_additions };
  for (char **name = given.fail_on; name != NULL && *name != NULL; name++)
    {
      int choice = 0;
      if (!parse_choice ("--fail-on", *name, names, &choice, error))
        return FALSE;
      *flags[choice] = TRUE;
    }
  return rw_command_check (operands[0], operands[1], &arguments, error);
}

static gboolean
parse_codec_options (GError **error)
{
  static const char *const names[] = { "binary", "compact", NULL };
  if (arguments.type == NULL)
    return usage_error (error, "name the value's type with --type");
  if (given.protocol == NULL)
    return usage_error (error, "name the protocol with --protocol");

  int choice = 0;
  gboolean ok = parse_choice ("--protocol", given.protocol, names, &choice, error);
  arguments.protocol = choice == 0 ? RW_PROTOCOL_BINARY : RW_PROTOCOL_COMPACT;
  return ok;
}

static gboolean
decode (char **operands, GError **error)
{
  return parse_codec_options (error) && rw_command_decode (operands[0], &arguments, error);
}

static gboolean
encode (char **operands, GError **error)
{
  return parse_codec_options (error) && rw_command_encode (operands[0], &arguments, error);
}

static const Command c_command = {
  .name = "c",
  .operands = "FILE",
  .needs = "-o DIR",
  .summary = "Write NAME.rw.h and NAME.rw.c for a schema",
  .example = "recwire-gen c shop.thrift -I idl -o generated",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("output", 'o', &arguments.output, "DIR", "The folder to write into"),
    TEXT_OPTION ("depfile", 0, &arguments.depfile, "FILE", "List the files read, for Make or Ninja"),
    TEXT_OPTION ("export-macro", 0, &arguments.export_macro, "NAME", "Start declarations with NAME instead of extern"),
    INCLUDE_OPTION,
    G_OPTION_ENTRY_NULL,
  },
  .run = write_c,
};

static const Command json_command = {
  .name = "json",
  .operands = "FILE",
  .summary = "Print a schema as JSON IDL",
  .example = "recwire-gen json shop.thrift > shop.json",
  .options = (const GOptionEntry[]){ INCLUDE_OPTION, G_OPTION_ENTRY_NULL },
  .run = print_json,
};

static const Command check_command = {
  .name = "check",
  .operands = "OLD NEW",
  .summary = "Name each change that stored data or old readers would notice; fail if one breaks",
  .example = "recwire-gen check released/shop.thrift shop.thrift --fail-on json",
  .options = (const GOptionEntry[]){
    LIST_OPTION ("fail-on", 0, &given.fail_on, "KIND", "Also fail on these changes: json or additions"),
    INCLUDE_OPTION,
    G_OPTION_ENTRY_NULL,
  },
  .run = check,
};

static const GOptionEntry codec_options[] = {
  TEXT_OPTION ("type", 0, &arguments.type, "TYPE",
               "The value's type, such as Order or list<Order>"),
  TEXT_OPTION ("protocol", 0, &given.protocol, "PROTOCOL", "binary or compact"),
  INCLUDE_OPTION,
  G_OPTION_ENTRY_NULL,
};

static const Command decode_command = {
  .name = "decode",
  .operands = "FILE",
  .needs = "--type TYPE --protocol PROTOCOL",
  .summary = "Turn a value's Thrift bytes on standard input into JSON",
  .example = "recwire-gen decode shop.thrift --type Order --protocol compact < order.bin",
  .options = codec_options,
  .run = decode,
};

static const Command encode_command = {
  .name = "encode",
  .operands = "FILE",
  .needs = "--type TYPE --protocol PROTOCOL",
  .summary = "Turn a value's JSON on standard input into Thrift bytes",
  .example
  = "recwire-gen encode shop.thrift --type Order --protocol compact < order.json > order.bin",
  .options = codec_options,
  .run = encode,
};

static const Program program = {
  .name = "recwire-gen",
  .summary = "Generates C from Thrift IDL. Each schema is a .thrift file or JSON IDL.",
  .commands = (const Command *const[]){ &c_command, &json_command, &check_command, &decode_command,
                                        &encode_command, NULL },
};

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

int
main (G_GNUC_UNUSED int argc, char **argv)
{
  g_auto (GStrv) words = split_include_flags (argv);
  return run_program (&program, words);
}
