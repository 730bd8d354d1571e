#include "codegen/rw-commands.h"

#include "codegen/rw-c-emit.h"
#include "codegen/rw-compare.h"
#include "codegen/rw-describe.h"
#include "codegen/rw-files.h"
#include "codegen/rw-json-emit.h"
#include "codegen/rw-load.h"
#include "runtime/program/rw-input.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-limits.h"

static RwSchema *
load (const char *path, const RwArguments *arguments)
{
  return rw_schema_load (path, (const char *const *) arguments->include_dirs);
}

/* Escapes a path as Make and Ninja both read it. */
static void
append_make_path (GString *out, const char *path)
{
  for (const char *p = path; *p != '\0'; p++)
    {
      if (*p == ' ' || *p == '#' || *p == ':')
        g_string_append_c (out, '\\');
      else if (*p == '$')
        g_string_append_c (out, '$');
      g_string_append_c (out, *p);
    }
}

/* The empty rules keep Make going after an include is deleted. */
static void
write_dependencies (GString *out, const RwSchema *schema, const RwGeneratedFile outputs[2])
{
  append_make_path (out, outputs[0].path);
  g_string_append_c (out, ' ');
  append_make_path (out, outputs[1].path);
  g_string_append_c (out, ':');
  RW_FOR_EACH (RwIdlFile, file, schema->files)
    {
      g_string_append_c (out, ' ');
      append_make_path (out, file->source.path);
    }
  g_string_append_c (out, '\n');

  RW_FOR_EACH (RwIdlFile, file, schema->files)
    if (file != schema->root)
      {
        append_make_path (out, file->source.path);
        g_string_append (out, ":\n");
      }
}

/* A file's name ends up in #include lines, which have no escapes. */
static gboolean
check_file_names (const RwSchema *schema, GError **error)
{
  RW_FOR_EACH (RwIdlFile, file, schema->files)
    {
      g_autofree char *printable = rw_make_printable (file->name);
      if (strpbrk (file->name, "\"\\?") != NULL || !g_str_equal (printable, file->name))
        return rw_fail (error, RW_ERROR_INVALID, "%s: C cannot #include a file of this name",
                        file->source.path);
    }
  return TRUE;
}

static const char *
output_path (RwSchema *schema, const char *folder, const char *extension)
{
  const char *name = rw_schema_printf (schema, "%s.rw.%s", schema->root->name, extension);
  return g_str_equal (folder, ".") ? name
                                   : rw_schema_keep (schema, g_build_filename (folder, name, NULL));
}

gboolean
rw_command_c (const char *path, const RwArguments *arguments, GError **error)
{
  RwCNames names;
  g_autoptr (RwSchema) schema = load (path, arguments);
  if (schema == NULL || !check_file_names (schema, error) || !rw_c_names_init (&names, schema))
    return FALSE;

  g_autoptr (GString) source = g_string_new (NULL);
  g_autoptr (GString) header = g_string_new (NULL);
  g_autoptr (GString) dependencies = g_string_new (NULL);
  const RwGeneratedFile outputs[] = {
    { output_path (schema, arguments->output, "c"), source },
    { output_path (schema, arguments->output, "h"), header },
    { arguments->depfile, dependencies },
  };

  const char *export_macro = arguments->export_macro != NULL ? arguments->export_macro : "extern";
  rw_c_emit_source (&(RwCWriter){ &names, schema->root, export_macro, source });
  rw_c_emit_header (&(RwCWriter){ &names, schema->root, export_macro, header });
  write_dependencies (dependencies, schema, outputs);
  return rw_write_files (outputs, arguments->depfile != NULL ? 3 : 2, error);
}

gboolean
rw_command_json (const char *path, const RwArguments *arguments, GError **error)
{
  g_autoptr (RwSchema) schema = load (path, arguments);
  if (schema == NULL)
    return FALSE;

  const char *text = rw_json_emit (schema);
  if (text == NULL)
    return rw_fail (error, RW_ERROR_LIMIT, "%s: too large to write as JSON", path);
  return rw_write_stdout (text, strlen (text), error) && rw_write_stdout ("\n", 1, error);
}

gboolean
rw_command_check (const char *old_path, const char *new_path, const RwArguments *arguments,
                  GError **error)
{
  g_autoptr (RwSchema) before = load (old_path, arguments);
  g_autoptr (RwSchema) after = load (new_path, arguments);
  if (before == NULL || after == NULL)
    return FALSE;

  g_autoptr (GString) report = g_string_new (NULL);
  RwComparison comparison = rw_compare_schemas (before, after, report);
  guint count = comparison.n_breaking + (arguments->fails_on_json ? comparison.n_breaking_json : 0)
                + (arguments->fails_on_additions ? comparison.n_additions : 0);
  if (!rw_write_stdout (report->str, report->len, error))
    return FALSE;
  return count == 0
         || rw_fail (error, RW_ERROR_INVALID, "%u breaking change%s", count, count == 1 ? "" : "s");
}

static gboolean
transcode (const char *path, const RwArguments *arguments, RwProtocol from, RwProtocol to,
           GError **error)
{
  g_autoptr (RwSchema) schema = load (path, arguments);
  const RwIdlType *type
      = schema != NULL ? rw_schema_load_type (schema, "--type", arguments->type) : NULL;
  if (type == NULL)
    return FALSE;
  g_autoptr (GBytes) input = rw_read_stream (stdin, "standard input", RW_DEFAULT_MAX_BYTES, error);
  if (input == NULL)
    return FALSE;

  const RwDescriptor *descriptor = rw_describe_type (schema, type);
  g_autoptr (RwArena) arena = rw_arena_new ();
  gconstpointer value = rw_decode (descriptor, g_bytes_get_data (input, NULL),
                                   g_bytes_get_size (input), from, NULL, arena, error);
  if (value == NULL)
    return rw_fail_in (error, "standard input: ");

  g_autoptr (GBytes) output = rw_encode (descriptor, value, to, error);
  return output != NULL
         && rw_write_stdout (g_bytes_get_data (output, NULL), g_bytes_get_size (output), error);
}

gboolean
rw_command_decode (const char *path, const RwArguments *arguments, GError **error)
{
  return transcode (path, arguments, arguments->protocol, RW_PROTOCOL_JSON, error)
         && rw_write_stdout ("\n", 1, error);
}

gboolean
rw_command_encode (const char *path, const RwArguments *arguments, GError **error)
{
  return transcode (path, arguments, RW_PROTOCOL_JSON, arguments->protocol, error);
}
