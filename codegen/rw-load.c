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

#define CANNOT_FIND "cannot find '%s'; name its folder with -I"

typedef struct
{
  RwSchema *schema;
  char **include_dirs;
  GHashTable *files; /* by identify() */
  GPtrArray *stack;  /* the files being read, outermost first */
  gsize size;        /* of all files so far */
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

static const char *
real_folder_of (RwSchema *schema, const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  char *real = realpath (folder, NULL);
  return rw_schema_keep (schema, real != NULL ? real : g_steal_pointer (&folder));
}

/* Files of one name in one folder are the same schema, perhaps once in each format. */
static char *
identify (RwSchema *schema, const char *path)
{
  return g_build_filename (real_folder_of (schema, path), name_of (schema, path), NULL);
}

static RwIdlFile *
find_loaded (const Loader *self, const char *path)
{
  g_autofree char *identity = identify (self->schema, path);
  return g_hash_table_lookup (self->files, identity);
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

  /* Apache's compiler takes comments in any encoding. The lexer refuses such bytes elsewhere. */
  gsize size = 0;
  const char *data = g_bytes_get_data (bytes, &size);
  const char *extension = strrchr (path, '.');
  source->is_json = extension != NULL && g_ascii_strcasecmp (extension, ".json") == 0;
  source->is_repaired = !source->is_json && size > 0 && memchr (data, '\0', size) == NULL
                        && !g_utf8_validate_len (data, size, NULL);
  char *text = source->is_repaired ? g_utf8_make_valid (data, (gssize) size)
                                   : rw_text_new (data, size, error);
  if (text == NULL)
    return rw_fail_in (error, "%s: ", path);
  rw_schema_keep (self->schema, text);

  source->path = path;
  source->text = text;
  source->length = normalise_line_ends (text);
  source->is_json |= !source->is_repaired && text[strspn (text, " \t\n")] == '{';
  return TRUE;
}

static RwIdlFile *
load_file (Loader *self, const char *path, GError **error)
{
  RwSchema *schema = self->schema;
  RwIdlFile *file = rw_schema_new_node (schema, RwIdlFile);
  if (!read_source (self, path, &file->source, error))
    return NULL;

  file->name = file->unique_name = name_of (schema, path);
  file->real_folder = real_folder_of (schema, path);
  file->namespaces = rw_schema_new_array (schema);
  file->includes = rw_schema_new_array (schema);
  file->definitions = rw_schema_new_array (schema);
  g_hash_table_insert (self->files, rw_schema_keep (schema, identify (schema, path)), file);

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
search (Loader *self, const RwSource *includer, const char *name)
{
  g_autofree char *beside = g_path_get_dirname (includer->path);
  const char *path = find_in_folder (self->schema, beside, name);
  for (char **dir = self->include_dirs; path == NULL && dir != NULL && *dir != NULL; dir++)
    path = find_in_folder (self->schema, *dir, name);
  return path;
}

/* JSON IDL prefers its includes as JSON IDL, which may all have been written to one folder. */
static const char *
find_include (Loader *self, const RwSource *includer, const char *name)
{
  RwSchema *schema = self->schema;
  const char *path = NULL;
  if (includer->is_json)
    {
      path = search (self, includer,
                     rw_schema_printf (schema, "%s.json", strip_extension (schema, name)));
      if (path == NULL)
        path
            = search (self, includer, rw_schema_printf (schema, "%s.json", name_of (schema, name)));
    }
  return path != NULL ? path : search (self, includer, name);
}

static RwIdlFile *
reuse_file (Loader *self, const RwIdlInclude *include, RwIdlFile *file)
{
  RwDiagnostics *diagnostics = &self->schema->diagnostics;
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
load_include (Loader *self, const RwIdlInclude *include)
{
  RwDiagnostics *diagnostics = &self->schema->diagnostics;
  const char *path = find_include (self, include->at.source, include->path);
  if (path == NULL)
    {
      /* Apache's compiler goes on too. Any use of the file is an error. */
      rw_diagnostics_warning (diagnostics, include->at, CANNOT_FIND, include->path);
      return NULL;
    }

  RwIdlFile *file = find_loaded (self, path);
  if (file != NULL)
    return reuse_file (self, include, file);

  if (self->stack->len >= MAX_INCLUDE_DEPTH)
    return rw_reject_null (diagnostics, include->at, "includes nest more than %d deep",
                           MAX_INCLUDE_DEPTH);
  if (g_hash_table_size (self->files) >= MAX_FILES)
    return rw_reject_null (diagnostics, include->at, "a schema may have at most %d files",
                           MAX_FILES);

  g_autoptr (GError) error = NULL;
  file = load_file (self, path, &error);
  return file != NULL ? file : rw_reject_null (diagnostics, include->at, "%s", error->message);
}

static void
load_includes (Loader *self, RwIdlFile *file)
{
  GPtrArray *found = rw_schema_new_array (self->schema);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  RW_FOR_EACH (RwIdlInclude, include, file->includes)
    {
      if (rw_diagnostics_is_full (&self->schema->diagnostics))
        break;
      include->file = load_include (self, include);
      if (include->file != NULL && g_hash_table_add (seen, include->file))
        g_ptr_array_add (found, include);
    }
  file->includes = found;
  rw_idl_index_includes (self->schema, file);
}

/* One side file may serve many schemas, so it may speak of files that this one lacks. */
static gboolean
load_side_file (Loader *self, const char *path, GError **error)
{
  RwSchema *schema = self->schema;
  RwSource *source = rw_schema_new_node (schema, RwSource);
  if (!read_source (self, path, source, error))
    return FALSE;
  source->is_json = FALSE;
  g_ptr_array_add (schema->side_files, source);

  GPtrArray *sections = rw_parse_side_file (schema, source);
  RW_FOR_EACH (RwIdlSection, section, sections)
    {
      const char *found = find_include (self, source, section->file.path);
      if (found == NULL)
        rw_diagnostics_error (&schema->diagnostics, section->file.at, CANNOT_FIND,
                              section->file.path);
      else
        section->file.file = find_loaded (self, found);
    }
  if (schema->diagnostics.n_errors == 0)
    rw_apply_sections (schema, sections);
  return TRUE;
}

RwSchema *
rw_schema_load (const char *path, const RwLoadOptions *options)
{
  static const RwLoadOptions defaults = { 0 };
  options = options != NULL ? options : &defaults;

  g_autoptr (RwSchema) schema = rw_schema_new ();
  g_autoptr (GError) error = NULL;
  Loader loader = {
    .schema = schema,
    .include_dirs = options->include_dirs,
    .files = rw_schema_new_table (schema, g_str_hash, g_str_equal),
    .stack = rw_schema_new_array (schema),
  };

  schema->keeps_low_ids = options->keeps_low_ids;
  schema->root = load_file (&loader, rw_schema_printf (schema, "%s", path), &error);
  for (char **side = options->side_files; error == NULL && side != NULL && *side != NULL; side++)
    load_side_file (&loader, rw_schema_printf (schema, "%s", *side), &error);
  if (error != NULL)
    {
      print_message ("%s", error->message);
      return NULL;
    }
  rw_schema_name_files (schema);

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
