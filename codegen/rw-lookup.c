/* Finding definitions by name, and near misses. */
#include "codegen/rw-check.h"
#include "runtime/wire/rw-text.h"

static void
make_visible (RwSchema *schema, RwIdlFile *file, RwIdlFile *other)
{
  if (!g_hash_table_add (file->visible_files, other))
    return;
  if (!g_hash_table_contains (file->scopes, other->name))
    g_hash_table_insert (file->scopes, (gpointer) other->name, rw_schema_new_array (schema));
  g_ptr_array_add (g_hash_table_lookup (file->scopes, other->name), other);
}

/* As in Apache's compiler, a later include hides what an earlier one of its name also defines. */
void
rw_idl_index_includes (RwSchema *schema, RwIdlFile *file)
{
  file->visible_files = rw_schema_new_table (schema, NULL, NULL);
  file->scopes = rw_schema_new_table (schema, g_str_hash, g_str_equal);
  for (guint i = file->includes->len; i > 0; i--)
    make_visible (schema, file, ((RwIdlInclude *) file->includes->pdata[i - 1])->file);

  /* Each file comes after its includes, so one pass backwards reaches them all. */
  for (guint i = schema->files->len; i > 0; i--)
    {
      const RwIdlFile *other = schema->files->pdata[i - 1];
      if (g_hash_table_contains (file->visible_files, other))
        RW_FOR_EACH (RwIdlInclude, include, other->includes)
          make_visible (schema, file, include->file);
    }
}

static RwIdlDefinition *
find_own (const RwIdlFile *file, const char *name, gboolean is_constant)
{
  return g_hash_table_lookup (is_constant ? file->constants_by_name : file->definitions_by_name,
                              name);
}

static RwIdlDefinition *
find (const RwIdlFile *file, const char *name, gboolean is_constant)
{
  const char *dot = strrchr (name, '.');
  if (dot == NULL)
    return find_own (file, name, is_constant);

  g_autofree char *scope = g_strndup (name, dot - name);
  const GPtrArray *others = g_hash_table_lookup (file->scopes, scope);
  RwIdlDefinition *found = NULL;
  for (guint i = 0; found == NULL && others != NULL && i < others->len; i++)
    found = find_own (others->pdata[i], dot + 1, is_constant);
  if (found == NULL && g_str_equal (scope, file->name))
    found = find_own (file, dot + 1, is_constant);
  return found;
}

RwIdlDefinition *
rw_idl_lookup (const RwIdlFile *file, const char *name)
{
  return find (file, name, FALSE);
}

RwIdlDefinition *
rw_idl_lookup_constant (const RwIdlFile *file, const char *name)
{
  return find (file, name, TRUE);
}

static gboolean
is_wanted (const RwIdlDefinition *definition, RwIdlWant want)
{
  if (definition->kind == RW_IDL_CONSTANT)
    return want == RW_IDL_WANT_VALUE;
  return want == (definition->kind == RW_IDL_SERVICE ? RW_IDL_WANT_SERVICE : RW_IDL_WANT_TYPE);
}

static void
consider_file (RwSchema *schema, RwSuggestion *suggestion, const RwIdlFile *file, const char *scope,
               RwIdlWant want)
{
  RW_FOR_EACH (RwIdlDefinition, definition, file->definitions)
    {
      const char *name = rw_schema_printf (schema, "%s%s", scope, definition->head.name);
      if (is_wanted (definition, want))
        {
          /* The right name without its include is the nearest miss of all. */
          if (g_str_equal (definition->head.name, suggestion->word))
            *suggestion = (RwSuggestion){ .word = suggestion->word, .best = name };
          else
            rw_suggestion_consider (suggestion, name);
        }
      else if (want == RW_IDL_WANT_VALUE && definition->kind == RW_IDL_ENUM)
        RW_FOR_EACH (RwIdlEnumMember, member, definition->members)
          rw_suggestion_consider (suggestion,
                                  rw_schema_printf (schema, "%s.%s", name, member->head.name));
    }
}

const char *
rw_idl_suggest (RwSchema *schema, const RwIdlFile *file, const char *name, RwIdlWant want)
{
  /* What people bring from other languages. */
  static const char *const habits[][2] = {
    { "int", "i32" },      { "int8", "i8" },      { "int16", "i16" },  { "int32", "i32" },
    { "int64", "i64" },    { "long", "i64" },     { "short", "i16" },  { "float", "double" },
    { "boolean", "bool" }, { "bytes", "binary" }, { "str", "string" },
  };
  if (rw_diagnostics_is_full (&schema->diagnostics))
    return "";

  RwSuggestion suggestion = { .word = name };
  consider_file (schema, &suggestion, file, "", want);
  RW_FOR_EACH (RwIdlFile, other, schema->files)
    if (g_hash_table_contains (file->visible_files, other))
      consider_file (schema, &suggestion, other, rw_schema_printf (schema, "%s.", other->name),
                     want);

  if (want == RW_IDL_WANT_VALUE)
    {
      rw_suggestion_consider (&suggestion, "true");
      rw_suggestion_consider (&suggestion, "false");
    }
  if (want == RW_IDL_WANT_TYPE)
    {
      for (RwKind kind = RW_KIND_BOOL; kind <= RW_KIND_UUID; kind++)
        rw_suggestion_consider (&suggestion, rw_kind_get_name (kind));
      for (gsize i = 0; i < G_N_ELEMENTS (habits); i++)
        if (g_str_equal (name, habits[i][0]))
          suggestion.best = habits[i][1];
    }
  return rw_schema_keep (schema, rw_suggestion_to_hint (&suggestion));
}
