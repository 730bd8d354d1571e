/* Finding definitions by name, and near misses. */
#include "codegen/rw-check.h"
#include "runtime/wire/rw-text.h"

RwIdlDefinition *
rw_idl_lookup (const RwIdlFile *file, const char *name)
{
  const char *dot = strrchr (name, '.');
  if (dot == NULL)
    return g_hash_table_lookup (file->definitions_by_name, name);

  g_autofree char *scope = g_strndup (name, dot - name);
  if (!g_str_equal (scope, file->name))
    file = g_hash_table_lookup (file->visible_files, scope);
  return file != NULL ? g_hash_table_lookup (file->definitions_by_name, dot + 1) : NULL;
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
    if (g_hash_table_contains (file->visible_files, other->name))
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
