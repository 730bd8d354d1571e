/* Writing a schema's C, and the list of the files that it came from. */
#include "codegen/rw-c-emit.h"
#include "runtime/program/rw-output-file.h"
#include "runtime/wire/rw-fail.h"

#include <errno.h>

typedef struct
{
  const char *path;
  const GString *contents;
} Output;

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
write_dependencies (GString *out, const RwSchema *schema, const Output outputs[2])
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

static gboolean
write_aside (const Output *output, GPtrArray *files, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (output->path);
  if (g_mkdir_with_parents (folder, 0777) != 0)
    return rw_fail (error, RW_ERROR_IO, "cannot write %s: %s", output->path, g_strerror (errno));

  RwOutputFile *file = rw_output_file_new (output->path, output->contents->len, NULL, NULL, error);
  if (file == NULL)
    return FALSE;
  g_ptr_array_add (files, file);
  return rw_output_file_append (file, output->contents->str, output->contents->len, error)
         && rw_output_file_finish (file, NULL, error);
}

/* No file is replaced until all are written in full. */
static gboolean
write_outputs (const Output *outputs, guint n_outputs, GError **error)
{
  g_autoptr (GPtrArray) files
      = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_output_file_free);
  gboolean ok = TRUE;
  for (guint i = 0; ok && i < n_outputs; i++)
    ok = write_aside (&outputs[i], files, error);
  for (guint i = 0; ok && i < n_outputs; i++)
    ok = rw_output_file_put_in_place (files->pdata[i], error);
  return ok;
}

gboolean
rw_c_write_files (RwSchema *schema, const char *folder, const char *depfile,
                  const char *export_macro, GError **error)
{
  RwCNames names;
  if (!check_file_names (schema, error) || !rw_c_names_init (&names, schema))
    return FALSE;

  g_autoptr (GString) source = g_string_new (NULL);
  g_autoptr (GString) header = g_string_new (NULL);
  g_autoptr (GString) dependencies = g_string_new (NULL);
  const Output outputs[] = {
    { output_path (schema, folder, "c"), source },
    { output_path (schema, folder, "h"), header },
    { depfile, dependencies },
  };
  rw_c_emit_source (&(RwCWriter){ &names, schema->root, export_macro, source });
  rw_c_emit_header (&(RwCWriter){ &names, schema->root, export_macro, header });
  write_dependencies (dependencies, schema, outputs);
  return write_outputs (outputs, depfile != NULL ? 3 : 2, error);
}
