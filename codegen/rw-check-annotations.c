/* The annotations that recwire gives a meaning. Others are carried along and ignored. */
#include "codegen/rw-check.h"
#include "runtime/wire/rw-text.h"

typedef enum
{
  ON_NAMESPACE = 1 << 0,
  ON_NAMED = 1 << 1, /* a definition, an enum's member or a function */
  ON_STRUCT = 1 << 2,
  ON_FIELD = 1 << 3,
  ON_NULLABLE_FIELD = 1 << 4,
  ON_MAP_FIELD = 1 << 5,
  ON_BINARY = 1 << 6,
  ON_OPTIONAL_BOOL = 1 << 7,
} Place;

typedef enum
{
  TAKES_NOTHING,
  TAKES_TEXT,
  TAKES_IDENTIFIER,
  TAKES_PREFIX, /* an identifier, or "" */
} Argument;

typedef struct
{
  const char *name;
  Argument argument;
  Place place;
  const char *place_name;
} Rule;

static const Rule rules[] = {
  { "c.name", TAKES_IDENTIFIER, ON_NAMED | ON_FIELD, "a definition or its member" },
  { "c.prefix", TAKES_PREFIX, ON_NAMESPACE, "a namespace" },
  { "c.set_if_true", TAKES_NOTHING, ON_OPTIONAL_BOOL, "an optional field that is a bool" },
  { "json.embedded", TAKES_NOTHING, ON_BINARY, "the type binary, as in `binary (json.embedded)`" },
  { "json.name", TAKES_TEXT, ON_FIELD, "a field" },
  { "json.null", TAKES_NOTHING, ON_NULLABLE_FIELD, "an optional field" },
  { "json.pairs", TAKES_NOTHING, ON_MAP_FIELD, "a field that is a map" },
  { "json.tuple", TAKES_NOTHING, ON_STRUCT, "a struct" },
  { "recwire.module", TAKES_IDENTIFIER, ON_STRUCT, "a struct" },
  { "recwire.typename", TAKES_TEXT, ON_STRUCT, "a struct" },
};

/* Returns: (nullable): what is wrong, for g_free() */
static char *
find_misuse (const Rule *rule, const RwIdlAnnotation *annotation, Place places)
{
  const char *value = annotation->value;
  if ((rule->place & places) == 0)
    return g_strdup_printf ("%s belongs on %s", rule->name, rule->place_name);

  /* Thrift gives a bare annotation the value "1". */
  if (rule->argument == TAKES_NOTHING)
    return g_str_equal (value, "1") || g_str_equal (value, "true") || *value == '\0'
               ? NULL
               : g_strdup_printf ("%s takes no value", rule->name);
  if (rule->argument == TAKES_TEXT)
    return *value != '\0' && !g_str_equal (value, "1") && strlen (value) <= RW_IDL_MAX_NAME_LENGTH
               ? NULL
               : g_strdup_printf ("%s needs a value of 1 to %d bytes: %s = \"...\"", rule->name,
                                  RW_IDL_MAX_NAME_LENGTH, rule->name);
  return rw_idl_is_identifier (value) || (rule->argument == TAKES_PREFIX && *value == '\0')
             ? NULL
             : g_strdup_printf ("%s needs a C identifier as its value", rule->name);
}

/* Other generators' annotations are often near ours, as `cpp.name` and `js.name` are. */
static gboolean
is_misspelt (const RwSuggestion *suggestion)
{
  if (suggestion->best == NULL || g_ascii_tolower (*suggestion->word) != *suggestion->best)
    return FALSE;
  if (g_str_has_prefix (suggestion->best, "c."))
    return suggestion->word[1] == '.' && suggestion->distance <= 2;
  return suggestion->distance <= 1;
}

/* Gives FALSE, since the annotation is of no use. Other tools have json.* annotations too, so only
 * one that is surely meant for us is an error. */
static gboolean
report (RwDiagnostics *diagnostics, const RwIdlAnnotation *annotation, gboolean is_ours,
        const char *fault)
{
  if (is_ours || annotation->is_from_side_file || g_str_has_prefix (annotation->name, "recwire."))
    return rw_reject (diagnostics, annotation->at, "%s", fault);
  rw_diagnostics_warning (diagnostics, annotation->at, "ignored: %s", fault);
  return FALSE;
}

static gboolean
check_annotation (RwDiagnostics *diagnostics, const GPtrArray *all,
                  const RwIdlAnnotation *annotation, Place places)
{
  const char *name = annotation->name;
  for (gsize i = 0; i < G_N_ELEMENTS (rules); i++)
    if (g_str_equal (name, rules[i].name))
      {
        g_autofree char *fault = rw_idl_find_annotation (all, name) == annotation
                                     ? find_misuse (&rules[i], annotation, places)
                                     : g_strdup_printf ("%s is given twice", name);
        return fault == NULL
               || report (diagnostics, annotation, g_str_has_prefix (name, "c."), fault);
      }

  RwSuggestion suggestion = { .word = name };
  for (gsize i = 0; i < G_N_ELEMENTS (rules); i++)
    rw_suggestion_consider (&suggestion, rules[i].name);
  if (!g_str_has_prefix (name, "json.") && !g_str_has_prefix (name, "recwire.")
      && !is_misspelt (&suggestion) && !annotation->is_from_side_file)
    return TRUE;

  g_autofree char *hint = rw_suggestion_to_hint (&suggestion);
  g_autofree char *fault = g_strdup_printf ("unknown annotation '%.255s'%s", name, hint);
  return report (diagnostics, annotation, FALSE, fault);
}

/* Drops those that it reports. */
static void
check_list (RwDiagnostics *diagnostics, GPtrArray *annotations, Place places)
{
  if (annotations == NULL)
    return;
  if (annotations->len > RW_IDL_MAX_ANNOTATIONS)
    {
      const RwIdlAnnotation *extra = annotations->pdata[RW_IDL_MAX_ANNOTATIONS];
      rw_diagnostics_error (diagnostics, extra->at, "more than %d annotations in one place",
                            RW_IDL_MAX_ANNOTATIONS);
      return;
    }
  for (guint i = 0; i < annotations->len;)
    if (check_annotation (diagnostics, annotations, annotations->pdata[i], places))
      i++;
    else
      g_ptr_array_remove_index (annotations, i);
}

static void
check_type (RwDiagnostics *diagnostics, const RwIdlType *type)
{
  if (type == NULL)
    return;
  check_list (diagnostics, type->annotations, type->kind == RW_KIND_BINARY ? ON_BINARY : 0);
  check_type (diagnostics, type->key);
  check_type (diagnostics, type->element);
}

static void
check_fields (RwDiagnostics *diagnostics, const RwIdlDefinition *definition)
{
  g_autoptr (GHashTable) by_key = g_hash_table_new (g_str_hash, g_str_equal);
  RW_FOR_EACH (RwIdlField, field, definition->members)
    {
      Place places = ON_FIELD;
      if (field->requiredness == RW_IDL_OPTIONAL)
        places |= ON_NULLABLE_FIELD;
      if (field->requiredness == RW_IDL_OPTIONAL
          && (field->type->kind == RW_KIND_BOOL || !field->type->is_valid))
        places |= ON_OPTIONAL_BOOL;
      if (field->type->kind == RW_KIND_MAP || !field->type->is_valid)
        places |= ON_MAP_FIELD;
      check_list (diagnostics, field->head.annotations, places);
      check_type (diagnostics, field->type);

      const char *key = rw_idl_field_json_key (field);
      const RwIdlField *earlier = g_hash_table_lookup (by_key, key);
      if (earlier == NULL)
        g_hash_table_insert (by_key, (gpointer) key, field);
      else if (!g_str_equal (earlier->head.name, field->head.name))
        rw_diagnostics_error (diagnostics, field->head.at,
                              "'%s' and '%s' would both be \"%s\" in JSON", earlier->head.name,
                              field->head.name, key);
    }
}

static void
check_module (RwDiagnostics *diagnostics, const RwIdlHead *head, GHashTable *type_names)
{
  const char *module = rw_idl_annotation (head, "recwire.module");
  const char *type_name = rw_idl_annotation (head, "recwire.typename");

  if ((module == NULL) != (type_name == NULL))
    rw_diagnostics_error (diagnostics, head->at,
                          "a module needs both recwire.module and recwire.typename");
  else if (type_name != NULL && !g_hash_table_add (type_names, (gpointer) type_name))
    rw_diagnostics_error (diagnostics, head->at, "another module has the typename \"%s\"",
                          type_name);
}

void
rw_check_annotations (RwSchema *schema, const RwIdlFile *file)
{
  RwDiagnostics *diagnostics = &schema->diagnostics;
  g_autoptr (GHashTable) type_names = g_hash_table_new (g_str_hash, g_str_equal);

  RW_FOR_EACH (RwIdlNamespace, entry, file->namespaces)
    check_list (diagnostics, entry->head.annotations, ON_NAMESPACE);

  RW_FOR_EACH (RwIdlDefinition, definition, file->definitions)
    {
      gboolean is_struct = definition->kind == RW_IDL_STRUCT;
      check_list (diagnostics, definition->head.annotations,
                  is_struct ? ON_NAMED | ON_STRUCT : ON_NAMED);
      check_type (diagnostics, definition->type);
      if (is_struct)
        check_module (diagnostics, &definition->head, type_names);
      if (!rw_idl_definition_is_struct (definition))
        RW_FOR_EACH (RwIdlHead, member, definition->members)
          check_list (diagnostics, member->annotations, ON_NAMED);
    }

  RW_FOR_EACH (RwIdlDefinition, definition, file->structs)
    check_fields (diagnostics, definition);
}
