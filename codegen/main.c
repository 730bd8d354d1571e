/* recwire-gen's command line. */
#include "codegen/rw-c-emit.h"
#include "codegen/rw-call.h"
#include "codegen/rw-generator.h"
#include "codegen/rw-transcode.h"
#include "runtime/program/rw-program.h"
#include "runtime/wire/rw-limits.h"

#include <recwire/rw-codec.h>

static struct
{
  char *export_macro, *type, *protocol;
  char *max_depth, *max_bytes, *max_memory;
  char **fail_on;
  gboolean is_lossless, is_lenient, is_stream;
  RwLoadOptions load;
  RwCOptions c;
  RwCallFlags call;
} given;

#define SCHEMA_OPTIONS                                                                         \
  LIST_OPTION ("include", 'I', &given.load.include_dirs, "DIR", "Look for includes here too"), \
      FLAG_OPTION ("allow-neg-keys", &given.load.keeps_low_ids,                                \
                   "Keep field ids below 1 as they are written")
#define LOAD_OPTIONS                                                             \
  SCHEMA_OPTIONS, LIST_OPTION ("annotations", 0, &given.load.side_files, "FILE", \
                               "Add the annotations in this side file")
#define LOSSLESS_OPTION \
  FLAG_OPTION ("lossless", &given.is_lossless, "Keep unknown fields, and which fields were absent")
#define LIMIT_OPTIONS(bytes_help, memory_help)                                             \
  FLAG_OPTION ("lenient", &given.is_lenient,                                               \
               "Allow strings that are not UTF-8, and elements of another integer width"), \
      TEXT_OPTION ("max-depth", 0, &given.max_depth, "N",                                  \
                   "The deepest nesting of structs and containers (default " G_STRINGIFY ( \
                       RW_DEFAULT_MAX_DEPTH) ")"),                                         \
      TEXT_OPTION ("max-bytes", 0, &given.max_bytes, "SIZE", bytes_help),                  \
      TEXT_OPTION ("max-memory", 0, &given.max_memory, "SIZE", memory_help)

static RwSchema *
load (const char *path)
{
  RwSchema *schema = rw_schema_load (path, &given.load);
  if (schema != NULL)
    schema->is_lossless = given.is_lossless;
  return schema;
}

static gboolean
write_c (char **operands, GError **error)
{
  const char *macro = given.export_macro != NULL ? given.export_macro : "extern";
  if (given.c.folder == NULL || *given.c.folder == '\0')
    return usage_error (error, "name the folder to write into with -o");
  if (!rw_idl_is_identifier (macro))
    return usage_error (error, "--export-macro takes a C identifier, not '%s'", macro);

  given.c.export_macro = macro;
  g_autoptr (RwSchema) schema = load (operands[0]);
  return schema != NULL && rw_c_write_files (schema, &given.c, error);
}

static gboolean
print_json (char **operands, GError **error)
{
  g_autoptr (RwSchema) schema = load (operands[0]);
  if (schema == NULL)
    return FALSE;

  const char *text = rw_json_emit (schema);
  if (text == NULL)
    return rw_fail (error, RW_ERROR_LIMIT, "%s: too large to write as JSON", operands[0]);
  puts (text);
  return TRUE;
}

static gboolean
check (char **operands, GError **error)
{
  static const char *const names[] = { "json", "additions", NULL };
  gboolean fails_on[2] = { FALSE };
  for (char **name = given.fail_on; name != NULL && *name != NULL; name++)
    {
      int choice = 0;
      if (!parse_choice ("--fail-on", *name, names, &choice, error))
        return FALSE;
      fails_on[choice] = TRUE;
    }

  g_autoptr (RwSchema) before = load (operands[0]);
  g_autoptr (RwSchema) after = load (operands[1]);
  if (before == NULL || after == NULL)
    return FALSE;

  g_autoptr (GString) report = g_string_new (NULL);
  RwComparison comparison = rw_compare_schemas (before, after, report);
  guint count = comparison.n_breaking + (fails_on[0] ? comparison.n_breaking_json : 0)
                + (fails_on[1] ? comparison.n_additions : 0);
  fputs (report->str, stdout);
  fflush (stdout); /* before the count, which goes to stderr */
  return count == 0
         || rw_fail (error, RW_ERROR_INVALID, "%u breaking change%s", count, count == 1 ? "" : "s");
}

static gboolean
parse_limits (RwLimits *limits, GError **error)
{
  guint64 max_depth = 0, max_bytes = 0, max_memory = 0;
  if (!parse_number ("--max-depth", given.max_depth, 1, RW_LARGEST_MAX_DEPTH, &max_depth, error)
      || !parse_size ("--max-bytes", given.max_bytes, (guint64) 1 << 31, &max_bytes, error)
      || !parse_size ("--max-memory", given.max_memory, G_MAXSSIZE, &max_memory, error))
    return FALSE;
  *limits = (RwLimits){ .max_depth = max_depth,
                        .max_bytes = max_bytes,
                        .max_memory = max_memory,
                        .lenient = given.is_lenient };
  return TRUE;
}

static gboolean
transcode (const char *path, gboolean to_json, GError **error)
{
  if (given.type == NULL)
    return usage_error (error, "name the value's type with --type");
  if (given.protocol == NULL)
    return usage_error (error, "name the protocol with --protocol");
  int from = RW_PROTOCOL_JSON, to = RW_PROTOCOL_JSON;
  RwLimits limits;
  if (!parse_protocol ("--protocol", given.protocol, to_json ? &from : &to, error)
      || !parse_limits (&limits, error))
    return FALSE;

  g_autoptr (RwSchema) schema = load (path);
  const RwIdlType *type
      = schema != NULL ? rw_schema_load_type (schema, "--type", given.type) : NULL;
  if (type == NULL)
    return FALSE;
  RwTranscoding transcoding = { rw_describe_type (schema, type), from, to, limits };
  return (given.is_stream ? rw_transcode_stream : rw_transcode_one) (&transcoding, error);
}

static gboolean
decode (char **operands, GError **error)
{
  return transcode (operands[0], TRUE, error);
}

static gboolean
encode (char **operands, GError **error)
{
  return transcode (operands[0], FALSE, error);
}

static const Command c_command = {
  .name = "c",
  .operands = "FILE",
  .needs = "-o DIR",
  .summary = "Write NAME.rw.h and NAME.rw.c for a schema",
  .example = "recwire-gen c shop.thrift -r -I idl -o generated",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("output", 'o', &given.c.folder, "DIR", "The folder to write into"),
    { "recurse", 'r', 0, G_OPTION_ARG_NONE, &given.c.recurses, "Write the C of its includes too", NULL },
    FLAG_OPTION ("qualify", &given.c.qualifies, "Make C names unique, by namespace or else by file"),
    TEXT_OPTION ("depfile", 0, &given.c.depfile, "FILE", "List the files read, for Make or Ninja"),
    TEXT_OPTION ("export-macro", 0, &given.export_macro, "NAME", "Start declarations with NAME instead of extern"),
    LOSSLESS_OPTION,
    LOAD_OPTIONS,
    G_OPTION_ENTRY_NULL,
  },
  .run = write_c,
};

static const Command json_command = {
  .name = "json",
  .operands = "FILE",
  .summary = "Print a schema as JSON IDL",
  .example = "recwire-gen json shop.thrift > shop.json",
  .options = (const GOptionEntry[]){ LOAD_OPTIONS, G_OPTION_ENTRY_NULL },
  .run = print_json,
};

static const Command check_command = {
  .name = "check",
  .operands = "OLD NEW",
  .summary = "Name each change that stored data or old readers would notice; fail if one breaks",
  .example = "recwire-gen check released/shop.thrift shop.thrift --fail-on json",
  .options = (const GOptionEntry[]){
    LIST_OPTION ("fail-on", 0, &given.fail_on, "KIND", "Also fail on these changes: json or additions"),
    SCHEMA_OPTIONS,
    G_OPTION_ENTRY_NULL,
  },
  .run = check,
};

static const GOptionEntry codec_options[] = {
  TEXT_OPTION ("type", 0, &given.type, "TYPE", "The value's type, such as Order or list<Order>"),
  TEXT_OPTION ("protocol", 0, &given.protocol, "PROTOCOL", "binary, compact or apache-json"),
  FLAG_OPTION ("stream", &given.is_stream,
               "Take any number of values, with a line of JSON for each"),
  LOSSLESS_OPTION,
  LIMIT_OPTIONS ("The largest value in the input (default 100MiB)",
                 "The most memory for a decoded value"),
  LOAD_OPTIONS,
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

#ifdef HAVE_RPC
static gboolean
call (char **operands, GError **error)
{
  RwRpcClientOptions options;
  if (!rw_call_read_flags (&given.call, &options, error) || !parse_limits (&options.limits, error))
    return FALSE;
  g_autoptr (RwTls) tls = NULL;
  if (!parse_tls (&given.call.tls, &tls, error))
    return FALSE;
  options.tls = tls;
  g_autoptr (RwSchema) schema = load (operands[0]);
  return schema != NULL && rw_call (schema, operands[1], operands[2], &options, error);
}

static const Command call_command = {
  .name = "call",
  .operands = "FILE HOST:PORT SERVICE.METHOD",
  .summary = "Call a service with the JSON arguments on standard input, and print its reply",
  .example = "recwire-gen call shop.thrift 127.0.0.1:9090 Till.total < arguments.json",
  .options = (const GOptionEntry[]){
    TEXT_OPTION ("protocol", 0, &given.call.protocol, "PROTOCOL", "binary (the default), compact or apache-json"),
    TEXT_OPTION ("transport", 0, &given.call.transport, "TRANSPORT", "framed (the default), unframed, header or http"),
    FLAG_OPTION ("zlib", &given.call.zlib, "Compress with zlib"),
    TEXT_OPTION ("multiplex", 0, &given.call.service, "NAME", "The service's name on a multiplexed server"),
    TEXT_OPTION ("http-path", 0, &given.call.http_path, "PATH", "Post to this path instead of /"),
    TEXT_OPTION ("timeout", 0, &given.call.timeout, "SECONDS", "How long to wait for the reply (default 10)"),
    TLS_OPTIONS (given.call.tls, "the server's certificate"),
    LIMIT_OPTIONS ("The largest reply (default 64MiB)", "The most memory for the decoded reply (default 512MiB)"),
    LOAD_OPTIONS,
    G_OPTION_ENTRY_NULL,
  },
  .run = call,
};
#endif

static const Program program = {
  .name = "recwire-gen",
  .summary = "Generates C from Thrift IDL. Each schema is a .thrift file or JSON IDL.",
  .commands = (const Command *const[]){ &c_command, &json_command, &check_command, &decode_command,
                                        &encode_command,
#ifdef HAVE_RPC
                                        &call_command,
#endif
                                        NULL },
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
