#include "codegen/rw-generator.h"

#include "codegen/rw-check.h"
#include "runtime/program/rw-program.h"
#include "runtime/program/rw-terminal.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

#include <stdlib.h>

#define MAX_SIZE ((gsize) 8 << 20)
#define MAX_FILES 1000
#define MAX_INCLUDE_DEPTH 64

typedef struct
{
  RwSchema *schema;
  const char *const *include_dirs;
  GHashTable *files_by_name;
  GPtrArray *stack; /* the files being read, outermost first */
  gsize size;       /* of all files so far */
} Loader;

static void load_includes (Loader *self, RwIdlFile *file);

/* A path less its extension. */
static const char *
strip_extension (RwSchema *schema, const char *path)
{
  const char *dot = strrchr (path, '.');
  if (dot == NULL || strchr (dot, '/') != NULL)
    return path;
  return rw_schema_printf (schema, "%.*s", (int) (dot - path), path);
}

static const char *
name_of (RwSchema *schema, const char *path)
{
  return strip_extension (schema, rw_schema_keep (schema, g_path_get_basename (path)));
}

/* Turns CRLF and CR into LF, in place, and gives the new length. */
static gsize
normalise_line_ends (char *text)
{
  char *out = text;
  for (const char *p = text; *p != '\0'; p++)
    if (*p != '\r')
      *out++ = *p;
    else if (p[1] != '\n')
      *out++ = '\n';
  *out = '\0';
  return out - text;
}

static gboolean
read_source (Loader *self, const char *path, RwSource *source, GError **error)
{
  g_autoptr (GBytes) bytes = rw_read_file (path, MAX_SIZE, error);
  if (bytes == NULL)
    return FALSE;
  self->size += g_bytes_get_size (bytes);
  if (self->size > MAX_SIZE)
    return rw_fail (error, RW_ERROR_LIMIT, "%s: takes the schema past the limit of %zu MiB", path,
                    MAX_SIZE >> 20);

  char *text = rw_text_new (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), error);
  if (text == NULL)
    return rw_fail_in (error, "%s: ", path);
  rw_schema_keep (self->schema, text);

  source->path = path;
  source->text = text;
  source->length = normalise_line_ends (text);
  const char *extension = strrchr (path, '.');
  source->is_json = (extension != NULL && g_ascii_strcasecmp (extension, ".json") == 0)
                    || text[strspn (text, " \t\n")] == '{';
  return TRUE;
}

static RwIdlFile *
load_file (Loader *self, const char *path, GError **error)
{
  RwSchema *schema = self->schema;
  RwIdlFile *file = rw_schema_new_node (schema, RwIdlFile);
  if (!read_source (self, path, &file->source, error))
    return NULL;

  file->name = name_of (schema, path);
  file->namespaces = rw_schema_new_array (schema);
  file->includes = rw_schema_new_array (schema);
  file->definitions = rw_schema_new_array (schema);
  g_hash_table_insert (self->files_by_name, (gpointer) file->name, file);

  if (file->source.is_json)
    rw_parse_json_idl (schema, file);
  else
    rw_parse_thrift (schema, file);

  g_ptr_array_add (self->stack, file);
  load_includes (self, file);
  g_ptr_array_remove_index (self->stack, self->stack->len - 1);
  g_ptr_array_add (schema->files, file);
  return file;
}

static const char *
find_in_folder (RwSchema *schema, const char *folder, const char *name)
{
  const char *path = name;
  if (!g_path_is_absolute (name) && !g_str_equal (folder, "."))
    path = rw_schema_keep (schema, g_build_filename (folder, name, NULL));
  return g_file_test (path, G_FILE_TEST_IS_REGULAR) ? path : NULL;
}

static const char *
search (Loader *self, const RwIdlFile *includer, const char *name)
{
  g_autofree char *beside = g_path_get_dirname (includer->source.path);
  const char *path = find_in_folder (self->schema, beside, name);
  for (const char *const *dir = self->include_dirs; path == NULL && dir != NULL && *dir != NULL;
       dir++)
    path = find_in_folder (self->schema, *dir, name);
  return path;
}

/* JSON IDL prefers its includes as JSON IDL, which may all have been written to one folder. */
static const char *
find_include (Loader *self, const RwIdlFile *includer, const char *name)
{
  RwSchema *schema = self->schema;
  const char *path = NULL;
  if (includer->source.is_json)
    {
      path = search (self, includer,
                     rw_schema_printf (schema, "%s.json", strip_extension (schema, name)));
      if (path == NULL)
        path
            = search (self, includer, rw_schema_printf (schema, "%s.json", name_of (schema, name)));
    }
  return path != NULL ? path : search (self, includer, name);
}

/* Whether two files of one name are the same schema, perhaps once in each format. */
static gboolean
share_a_folder (const char *a, const char *b)
{
  g_autofree char *folder_a = g_path_get_dirname (a);
  g_autofree char *folder_b = g_path_get_dirname (b);
  g_autofree char *real_a = realpath (folder_a, NULL);
  g_autofree char *real_b = realpath (folder_b, NULL);
  return g_strcmp0 (real_a, real_b) == 0;
}

static RwIdlFile *
reuse_file (Loader *self, const RwIdlInclude *include, const char *path, RwIdlFile *file)
{
  RwDiagnostics *diagnostics = &self->schema->diagnostics;
  if (!share_a_folder (path, file->source.path))
    return rw_reject_null (diagnostics, include->at,
                           "%s and %s would both be called '%s'; rename one", path,
                           file->source.path, file->name);

  guint start;
  if (!g_ptr_array_find (self->stack, file, &start))
    return file;

  g_autoptr (GString) cycle = g_string_new (NULL);
  for (guint i = start; i < self->stack->len; i++)
    g_string_append_printf (cycle, "%s -> ", ((RwIdlFile *) self->stack->pdata[i])->name);
  return rw_reject_null (diagnostics, include->at, "includes form a cycle: %s%s", cycle->str,
                         file->name);
}

static RwIdlFile *
load_include (Loader *self, const RwIdlFile *includer, const RwIdlInclude *include)
{
  RwDiagnostics *diagnostics = &self->schema->diagnostics;
  const char *path = find_include (self, includer, include->path);
  if (path == NULL)
    return rw_reject_null (diagnostics, include->at, "cannot find '%s'; name its folder with -I",
                           include->path);

  RwIdlFile *file = g_hash_table_lookup (self->files_by_name, name_of (self->schema, path));
  if (file != NULL)
    return reuse_file (self, include, path, file);

  if (self->stack->len >= MAX_INCLUDE_DEPTH)
    return rw_reject_null (diagnostics, include->at, "includes nest more than %d deep",
                           MAX_INCLUDE_DEPTH);
  if (g_hash_table_size (self->files_by_name) >= MAX_FILES)
    return rw_reject_null (diagnostics, include->at, "a schema may have at most %d files",
                           MAX_FILES);

  g_autoptr (GError) error = NULL;
  file = load_file (self, path, &error);
  return file != NULL ? file : rw_reject_null (diagnostics, include->at, "%s", error->message);
}

static void
load_includes (Loader *self, RwIdlFile *file)
{
  file->visible_files = rw_schema_new_table (self->schema, g_str_hash, g_str_equal);
  RW_FOR_EACH (RwIdlInclude, include, file->includes)
    {
      if (rw_diagnostics_is_full (&self->schema->diagnostics))
        return;
      include->file = load_include (self, file, include);
      if (include->file == NULL
          || !g_hash_table_insert (file->visible_files, (gpointer) include->file->name,
                                   include->file))
        continue;

      GHashTableIter iter;
      gpointer name, visible;
      g_hash_table_iter_init (&iter, include->file->visible_files);
      while (g_hash_table_iter_next (&iter, &name, &visible))
        g_hash_table_insert (file->visible_files, name, visible);
    }
}

RwSchema *
rw_schema_load (const char *path, const char *const *include_dirs)
{
  g_autoptr (RwSchema) schema = rw_schema_new ();
  g_autoptr (GError) error = NULL;
  Loader loader = {
    .schema = schema,
    .include_dirs = include_dirs,
    .files_by_name = rw_schema_new_table (schema, g_str_hash, g_str_equal),
    .stack = rw_schema_new_array (schema),
  };

  schema->root = load_file (&loader, rw_schema_printf (schema, "%s", path), &error);
  if (schema->root == NULL)
    {
      print_message ("%s", error->message);
      return NULL;
    }

  /* Checking a file that rests on a broken one would report errors that are not there. */
  RW_FOR_EACH (RwIdlFile, file, schema->files)
    if (schema->diagnostics.n_errors == 0)
      rw_check_file (schema, file);
  return schema->diagnostics.n_errors == 0 ? g_steal_pointer (&schema) : NULL;
}

const RwIdlType *
rw_schema_load_type (RwSchema *schema, const char *origin, const char *text)
{
  RwSource *source = rw_schema_new_node (schema, RwSource);
  source->path = origin;
  source->text = rw_schema_keep (schema, g_utf8_make_valid (text, -1));
  source->length = strlen (source->text);

  RwIdlType *type = rw_parse_type (schema, source);
  return schema->diagnostics.n_errors == 0 && rw_check_type (schema, schema->root, type) ? type
                                                                                         : NULL;
}
