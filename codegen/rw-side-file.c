/* Adds a side file's annotations to IDL that its user cannot edit, as if they were written there.
 */
#include "codegen/rw-generator.h"
#include "runtime/wire/rw-text.h"

/* The namespace that carries the annotations of a whole file. */
#define OWN_LANGUAGE "recwire"

typedef struct
{
  RwIdlHead *head;
  RwIdlType *type; /* nullable */
} Target;

static const char *
add_target (RwSchema *schema, GHashTable *targets, const char *owner, RwIdlHead *head,
            RwIdlType *type)
{
  const char *name
      = owner != NULL ? rw_schema_printf (schema, "%s.%s", owner, head->name) : head->name;
  Target *target = rw_schema_new_node (schema, Target);
  *target = (Target){ head, type };
  g_hash_table_insert (targets, (gpointer) name, target);
  return name;
}

static void
add_fields (RwSchema *schema, GHashTable *targets, const char *owner, const GPtrArray *fields)
{
  RW_FOR_EACH (RwIdlField, field, fields)
    add_target (schema, targets, owner, &field->head, field->type);
}

static void
add_definition (RwSchema *schema, GHashTable *targets, RwIdlDefinition *definition)
{
  const char *owner = add_target (schema, targets, NULL, &definition->head, definition->type);
  if (rw_idl_definition_is_struct (definition))
    add_fields (schema, targets, owner, definition->members);
  else if (definition->kind == RW_IDL_ENUM)
    RW_FOR_EACH (RwIdlHead, member, definition->members)
      add_target (schema, targets, owner, member, NULL);
  else
    RW_FOR_EACH (RwIdlFunction, function, definition->members)
      {
        const char *name = add_target (schema, targets, owner, &function->head, function->returns);
        add_fields (schema, targets, name, function->exceptions);
        add_fields (schema, targets, name, function->arguments);
      }
}

/* Maps each dotted name in @file to its Target. */
static GHashTable *
index_targets (RwSchema *schema, const RwIdlFile *file)
{
  GHashTable *targets = rw_schema_new_table (schema, g_str_hash, g_str_equal);
  RW_FOR_EACH (RwIdlDefinition, definition, file->definitions)
    if (definition->kind != RW_IDL_CONSTANT
        || !g_hash_table_contains (targets, definition->head.name))
      add_definition (schema, targets, definition);
  return targets;
}

/* It replaces any of its name. Past the limit, the checker refuses the list anyway. */
static void
set_annotation (RwSchema *schema, GPtrArray **list, RwIdlAnnotation *annotation)
{
  if (*list == NULL)
    *list = rw_schema_new_array (schema);

  const RwIdlAnnotation *old;
  while ((*list)->len <= RW_IDL_MAX_ANNOTATIONS
         && (old = rw_idl_find_annotation (*list, annotation->name)) != NULL)
    g_ptr_array_remove (*list, (gpointer) old);
  annotation->is_from_side_file = TRUE;
  g_ptr_array_add (*list, annotation);
}

/* The first namespace with a c.prefix is the one that counts. */
static void
annotate_file (RwSchema *schema, RwIdlFile *file, const RwIdlSection *section)
{
  RwIdlNamespace *entry = file->namespaces->len > 0 ? file->namespaces->pdata[0] : NULL;
  if (entry == NULL || !g_str_equal (entry->head.name, OWN_LANGUAGE))
    {
      entry = rw_schema_new_node (schema, RwIdlNamespace);
      *entry = (RwIdlNamespace){ { .at = section->file.at, .name = OWN_LANGUAGE }, "" };
      g_ptr_array_insert (file->namespaces, 0, entry);
    }
  RW_FOR_EACH (RwIdlAnnotation, annotation, section->head.annotations)
    set_annotation (schema, &entry->head.annotations, annotation);
}

static void
report_unknown (RwSchema *schema, const RwIdlFile *file, GHashTable *targets,
                const RwIdlHead *entry)
{
  RwSuggestion suggestion = { .word = entry->name };
  g_autoptr (GList) names = g_hash_table_get_keys (targets);
  for (const GList *name = names; name != NULL; name = name->next)
    rw_suggestion_consider (&suggestion, name->data);
  g_autofree char *hint = rw_suggestion_to_hint (&suggestion);
  rw_diagnostics_error (&schema->diagnostics, entry->at, "%s has no '%s'%s", file->source.path,
                        entry->name, hint);
}

static void
annotate_target (RwSchema *schema, const Target *target, const RwIdlHead *entry)
{
  gboolean is_binary = target->type != NULL && target->type->kind == RW_KIND_BINARY;
  RW_FOR_EACH (RwIdlAnnotation, annotation, entry->annotations)
    if (is_binary && g_str_equal (annotation->name, "json.embedded"))
      set_annotation (schema, &target->type->annotations, annotation);
    else
      set_annotation (schema, &target->head->annotations, annotation);
}

void
rw_apply_sections (RwSchema *schema, const GPtrArray *sections)
{
  g_autoptr (GHashTable) targets_by_file = g_hash_table_new (NULL, NULL);
  RW_FOR_EACH (RwIdlSection, section, sections)
    {
      RwIdlFile *file = section->file.file;
      if (file == NULL)
        continue;
      if (section->head.annotations != NULL)
        annotate_file (schema, file, section);
      if (!g_hash_table_contains (targets_by_file, file))
        g_hash_table_insert (targets_by_file, file, index_targets (schema, file));

      GHashTable *targets = g_hash_table_lookup (targets_by_file, file);
      RW_FOR_EACH (RwIdlHead, entry, section->entries)
        {
          const Target *target = g_hash_table_lookup (targets, entry->name);
          if (target != NULL)
            annotate_target (schema, target, entry);
          else if (!rw_diagnostics_is_full (&schema->diagnostics))
            report_unknown (schema, file, targets, entry);
        }
    }
}
