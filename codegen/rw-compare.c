/* Types are compared by shape, as the wire sees them, so renaming or moving one breaks nothing. */
#include "codegen/rw-generator.h"

#include "codegen/rw-check.h"
#include "runtime/wire/rw-fail.h"

/* Of each severity. Finding a place's line costs a pass over its file. */
#define MAX_LINES 1000

typedef enum
{
  BREAKS_THRIFT,
  BREAKS_JSON,
  ADDITION,
  N_SEVERITIES,
} Severity;

static const char *const labels[] = { "breaking", "breaks JSON", "addition" };

typedef struct
{
  const RwIdlDefinition *before, *after;
} Pair;

typedef struct
{
  RwSchema *schema; /* holds scratch strings */
  GString *report;
  guint counts[N_SEVERITIES];
  GQueue pending;     /* Pairs to compare */
  GHashTable *queued; /* each Pair so far, by its two addresses */
  GHashTable *paired; /* the old definitions among them */
  Pair current;
} Comparer;

G_GNUC_PRINTF (4, 5)
static void
report (Comparer *self, Severity severity, const RwIdlHead *subject, const char *format, ...)
{
  if (++self->counts[severity] > MAX_LINES)
    return;

  g_autofree char *place = rw_location_to_string (subject->at);
  const RwIdlHead *owner = &self->current.before->head;
  g_autoptr (GString) line = g_string_new (NULL);
  g_string_append_printf (line, "%s: %s: %s", place, labels[severity], owner->name);
  if (subject != owner && subject != &self->current.after->head)
    g_string_append_printf (line, ".%s", subject->name);
  g_string_append_c (line, ' ');

  va_list arguments;
  va_start (arguments, format);
  g_string_append_vprintf (line, format, arguments);
  va_end (arguments);

  g_autofree char *printable = rw_make_printable (line->str);
  g_string_append_printf (self->report, "%s\n", printable);
}

static void
enqueue (Comparer *self, const RwIdlDefinition *before, const RwIdlDefinition *after)
{
  const char *key
      = rw_schema_printf (self->schema, "%p %p", (gconstpointer) before, (gconstpointer) after);
  if (!g_hash_table_add (self->queued, (gpointer) key))
    return;

  Pair *pair = rw_schema_new_node (self->schema, Pair);
  *pair = (Pair){ before, after };
  g_queue_push_tail (&self->pending, pair);
  g_hash_table_add (self->paired, (gpointer) before);
}

/* Whether Thrift writes the two types alike. Sets @differ_in_json if JSON does not. */
static gboolean
match_types (Comparer *self, const RwIdlType *before, const RwIdlType *after,
             gboolean *differ_in_json)
{
  before = rw_idl_type_resolve (before);
  after = rw_idl_type_resolve (after);
  if (before->definition != NULL && after->definition != NULL && before->kind == after->kind)
    {
      enqueue (self, before->definition, after->definition);
      return TRUE;
    }

  *differ_in_json |= before->kind != after->kind
                     || rw_idl_type_is_embedded (before) != rw_idl_type_is_embedded (after);
  if ((before->kind == RW_KIND_ENUM ? RW_KIND_I32 : before->kind)
      != (after->kind == RW_KIND_ENUM ? RW_KIND_I32 : after->kind))
    return FALSE;
  return (before->key == NULL || match_types (self, before->key, after->key, differ_in_json))
         && (before->element == NULL
             || match_types (self, before->element, after->element, differ_in_json));
}

static gboolean
compare_types (Comparer *self, const RwIdlHead *subject, const RwIdlType *before,
               const RwIdlType *after)
{
  gboolean differ_in_json = FALSE;
  gboolean match = match_types (self, before, after, &differ_in_json);
  if (match && !differ_in_json)
    return TRUE;

  const char *old_name = rw_idl_type_to_string (self->schema, before);
  const char *new_name = rw_idl_type_to_string (self->schema, after);
  if (g_str_equal (old_name, new_name))
    report (self, match ? BREAKS_JSON : BREAKS_THRIFT, subject, "is a different kind of %s",
            new_name);
  else
    report (self, match ? BREAKS_JSON : BREAKS_THRIFT, subject, "changed type from %s to %s",
            old_name, new_name);
  return match;
}

static gboolean values_equal (const RwIdlValue *a, const RwIdlValue *b);

static gboolean
arrays_equal (const GPtrArray *a, const GPtrArray *b)
{
  if (a == NULL || b == NULL || a->len != b->len)
    return a == b;
  for (guint i = 0; i < a->len; i++)
    if (!values_equal (a->pdata[i], b->pdata[i]))
      return FALSE;
  return TRUE;
}

/* Every field that @before sets is as it was, or has left the struct, which is reported there. A
 * field added since may bring its own default. */
static gboolean
struct_values_equal (const RwIdlValue *before, const RwIdlValue *after)
{
  g_autoptr (GHashTable) by_id = g_hash_table_new (g_int64_hash, g_int64_equal);
  RW_FOR_EACH (RwIdlField, field, after->declared)
    g_hash_table_insert (by_id, &field->id, NULL);
  for (guint i = 0; i < after->fields->len; i++)
    g_hash_table_insert (by_id, &((RwIdlField *) after->fields->pdata[i])->id,
                         after->items->pdata[i]);

  for (guint i = 0; i < before->fields->len; i++)
    {
      const gint64 *id = &((RwIdlField *) before->fields->pdata[i])->id;
      if (!g_hash_table_contains (by_id, id))
        continue;
      const RwIdlValue *other = g_hash_table_lookup (by_id, id);
      if (other == NULL || !values_equal (before->items->pdata[i], other))
        return FALSE;
      g_hash_table_remove (by_id, id);
    }

  RW_FOR_EACH (RwIdlField, field, after->fields)
    {
      const RwIdlValue *added = g_hash_table_lookup (by_id, &field->id);
      if (added != NULL
          && (field->default_value == NULL || !values_equal (added, field->default_value)))
        return FALSE;
    }
  return TRUE;
}

static gboolean
values_equal (const RwIdlValue *a, const RwIdlValue *b)
{
  if (a->fields != NULL && b->fields != NULL)
    return struct_values_equal (a, b);
  if (a->kind != b->kind)
    return FALSE;
  if (a->kind == RW_IDL_VALUE_STRING)
    return a->length == b->length && memcmp (a->text, b->text, a->length) == 0;
  return a->integer == b->integer && a->real == b->real && arrays_equal (a->keys, b->keys)
         && arrays_equal (a->items, b->items);
}

/* Whether a field that the input lacks reads as zero, as empty, or as unset. */
static gboolean
defaults_to_nothing (const RwIdlField *field)
{
  const RwIdlValue *value = field->default_value;
  if (value == NULL || field->requiredness == RW_IDL_OPTIONAL || value->fields != NULL)
    return value == NULL;
  if (value->kind == RW_IDL_VALUE_STRING)
    return value->length == 0;
  return value->integer == 0 && value->real == 0
         && (value->items == NULL || value->items->len == 0);
}

static gboolean
defaults_equal (const RwIdlField *before, const RwIdlField *after)
{
  if (before->default_value != NULL && after->default_value != NULL)
    return values_equal (before->default_value, after->default_value);
  return defaults_to_nothing (before) && defaults_to_nothing (after);
}

static void
compare_field (Comparer *self, const RwIdlField *before, const RwIdlField *after)
{
  const RwIdlHead *subject = &after->head;
  gboolean was_required = before->requiredness == RW_IDL_REQUIRED;
  gboolean is_required = after->requiredness == RW_IDL_REQUIRED;

  if (is_required && !was_required)
    report (self, BREAKS_THRIFT, subject, "became required: stored data may lack it");
  if (was_required && !is_required)
    report (self, BREAKS_THRIFT, subject,
            "is no longer required: old readers refuse data without it");
  if (compare_types (self, subject, before->type, after->type) && !was_required && !is_required
      && self->current.after->kind != RW_IDL_UNION && !defaults_equal (before, after))
    report (self, BREAKS_THRIFT, subject,
            "changed its default: data that lacks it changes meaning");

  if (self->current.after->function != NULL)
    return;
  if (!g_str_equal (rw_idl_field_json_key (before), rw_idl_field_json_key (after))
      && !rw_idl_definition_is_tuple (self->current.before))
    report (self, BREAKS_JSON, subject, "had the key \"%s\"; keep it with json.name",
            rw_idl_field_json_key (before));
  if (((rw_idl_field_flags (before) ^ rw_idl_field_flags (after)) & RW_FIELD_JSON_PAIRS) != 0)
    report (self, BREAKS_JSON, subject, "changed json.pairs");
}

static gboolean
is_result (const RwIdlDefinition *definition)
{
  return definition->function != NULL && definition->function->result == definition;
}

static void
report_removed_field (Comparer *self, const RwIdlField *field)
{
  const RwIdlDefinition *owner = self->current.before;
  if (field->requiredness == RW_IDL_REQUIRED)
    report (self, BREAKS_THRIFT, &field->head, "was removed, but old readers require it");
  else if (owner->kind == RW_IDL_UNION || is_result (owner))
    report (self, BREAKS_THRIFT, &field->head, "was removed: data that holds it reads as empty");
  else if (owner->function == NULL)
    report (self, BREAKS_JSON, &field->head, "was removed: stored JSON that has it is refused");
}

static void
report_added_field (Comparer *self, const RwIdlField *field)
{
  if (field->requiredness == RW_IDL_REQUIRED)
    report (self, BREAKS_THRIFT, &field->head, "is new and required: stored data lacks it");
  else if (is_result (self->current.after))
    report (self, BREAKS_THRIFT, &field->head, "is new: old clients cannot read it in a reply");
  else if (self->current.after->kind == RW_IDL_UNION)
    report (self, ADDITION, &field->head, "is new: to old readers, a union that holds it is empty");
}

static gboolean
have_one_order (const RwIdlDefinition *before, const RwIdlDefinition *after)
{
  for (guint i = 0; i < before->members->len && i < after->members->len; i++)
    if (((RwIdlField *) before->members->pdata[i])->id
        != ((RwIdlField *) after->members->pdata[i])->id)
      return FALSE;
  return before->members->len == after->members->len;
}

static void
compare_structs (Comparer *self, const RwIdlDefinition *before, const RwIdlDefinition *after)
{
  g_autoptr (GHashTable) unmatched = g_hash_table_new (g_int64_hash, g_int64_equal);
  RW_FOR_EACH (RwIdlField, field, after->members)
    g_hash_table_insert (unmatched, &field->id, field);

  RW_FOR_EACH (RwIdlField, field, before->members)
    {
      const RwIdlField *same_name = g_hash_table_lookup (after->members_by_name, field->head.name);
      const RwIdlField *successor
          = same_name != NULL ? same_name : g_hash_table_lookup (unmatched, &field->id);
      if (successor == NULL)
        {
          report_removed_field (self, field);
          continue;
        }

      g_hash_table_remove (unmatched, &successor->id);
      if (successor->id == field->id)
        compare_field (self, field, successor);
      else
        report (self, BREAKS_THRIFT, &successor->head, "changed id from %d to %d", (int) field->id,
                (int) successor->id);
    }
  RW_FOR_EACH (RwIdlField, field, after->members)
    if (g_hash_table_contains (unmatched, &field->id))
      report_added_field (self, field);

  const char *type_name = rw_idl_annotation (&before->head, "recwire.typename");
  if (type_name != NULL
      && g_strcmp0 (type_name, rw_idl_annotation (&after->head, "recwire.typename")) != 0)
    report (self, BREAKS_THRIFT, &after->head,
            "no longer has the typename \"%s\", which stored modules name", type_name);
  if (rw_idl_definition_is_tuple (before) != rw_idl_definition_is_tuple (after)
      || (rw_idl_definition_is_tuple (before) && !have_one_order (before, after)))
    report (self, BREAKS_JSON, &after->head,
            "changed json.tuple, or the fields that make the tuple");
}

static void
compare_enums (Comparer *self, const RwIdlDefinition *before, const RwIdlDefinition *after)
{
  RW_FOR_EACH (RwIdlEnumMember, member, before->members)
    {
      const RwIdlEnumMember *same_name
          = g_hash_table_lookup (after->members_by_name, member->head.name);
      const RwIdlEnumMember *same_value = rw_idl_enum_find_value (after, member->value);
      if (same_name != NULL && same_name->value != member->value)
        report (self, BREAKS_THRIFT, &same_name->head, "changed value from %d to %d",
                (int) member->value, (int) same_name->value);
      else if (same_value == NULL)
        report (self, BREAKS_THRIFT, &member->head, "was removed: stored data may hold it");
      else if (same_name == NULL)
        report (self, BREAKS_JSON, &member->head, "was renamed %s", same_value->head.name);
    }
  RW_FOR_EACH (RwIdlEnumMember, member, after->members)
    if (rw_idl_enum_find_value (before, member->value) == NULL
        && !g_hash_table_contains (before->members_by_name, member->head.name))
      report (self, ADDITION, &member->head, "is new: old readers have no name for it");
}

static const RwIdlFunction *
find_function (const RwIdlDefinition *service, const char *name)
{
  const RwIdlFunction *function = NULL;
  for (; service != NULL && function == NULL; service = service->base)
    function = g_hash_table_lookup (service->members_by_name, name);
  return function;
}

static void
compare_services (Comparer *self, const RwIdlDefinition *before, const RwIdlDefinition *after)
{
  for (const RwIdlDefinition *service = before; service != NULL; service = service->base)
    RW_FOR_EACH (RwIdlFunction, function, service->members)
      {
        const RwIdlFunction *successor = find_function (after, function->head.name);
        if (successor == NULL)
          report (self, BREAKS_THRIFT, &function->head, "was removed: old clients call it");
        else if (successor->is_oneway != function->is_oneway)
          report (self, BREAKS_THRIFT, &successor->head, "%s oneway",
                  successor->is_oneway ? "became" : "is no longer");
        else
          {
            enqueue (self, function->args, successor->args);
            if (!function->is_oneway)
              enqueue (self, function->result, successor->result);
          }
      }
}

/* An exception is a struct on the wire. */
static RwIdlDefinitionKind
wire_kind (const RwIdlDefinition *definition)
{
  return definition->kind == RW_IDL_EXCEPTION ? RW_IDL_STRUCT : definition->kind;
}

static const RwIdlDefinition *
resolve_alias (const RwIdlDefinition *definition)
{
  const RwIdlDefinition *target = definition->kind == RW_IDL_TYPEDEF
                                      ? rw_idl_type_resolve (definition->type)->definition
                                      : NULL;
  return target != NULL ? target : definition;
}

static void
compare_definitions (Comparer *self, const RwIdlDefinition *before, const RwIdlDefinition *after)
{
  if (resolve_alias (before) != before || resolve_alias (after) != after)
    enqueue (self, resolve_alias (before), resolve_alias (after));
  else if (wire_kind (before) != wire_kind (after))
    report (self, BREAKS_THRIFT, &after->head, "changed from %s to %s",
            rw_idl_definition_kind_name (before->kind), rw_idl_definition_kind_name (after->kind));
  else if (before->kind == RW_IDL_TYPEDEF)
    compare_types (self, &after->head, before->type, after->type);
  else if (before->kind == RW_IDL_ENUM)
    compare_enums (self, before, after);
  else if (before->kind == RW_IDL_SERVICE)
    compare_services (self, before, after);
  else
    compare_structs (self, before, after);
}

/* The definition of the same name, in the root or in a file that it has moved to. */
static const RwIdlDefinition *
find_successor (const RwSchema *schema, const char *name)
{
  const RwIdlDefinition *found = NULL;
  for (guint i = schema->files->len; found == NULL && i > 0; i--)
    found = rw_idl_lookup (schema->files->pdata[i - 1], name);
  return found;
}

/* Whether data or a peer can rest on @definition itself, rather than on a field of its type. */
static gboolean
stands_alone (const RwIdlDefinition *definition)
{
  return definition->kind == RW_IDL_SERVICE || rw_idl_definition_is_struct (definition);
}

RwComparison
rw_compare_schemas (RwSchema *before, RwSchema *after, GString *lines)
{
  Comparer comparer = {
    .schema = after,
    .report = lines,
    .queued = rw_schema_new_table (after, g_str_hash, g_str_equal),
    .paired = rw_schema_new_table (after, NULL, NULL),
  };

  RW_FOR_EACH (RwIdlDefinition, definition, before->root->definitions)
    {
      const RwIdlDefinition *successor = find_successor (after, definition->head.name);
      if (successor != NULL && definition->kind != RW_IDL_CONSTANT)
        enqueue (&comparer, definition, successor);
    }
  for (const Pair *pair; (pair = g_queue_pop_head (&comparer.pending)) != NULL;)
    {
      comparer.current = *pair;
      compare_definitions (&comparer, pair->before, pair->after);
    }

  RW_FOR_EACH (RwIdlDefinition, definition, before->root->definitions)
    if (stands_alone (definition) && !g_hash_table_contains (comparer.paired, definition))
      {
        comparer.current = (Pair){ definition, definition };
        report (&comparer, BREAKS_THRIFT, &definition->head, "was removed");
      }
  const guint *counts = comparer.counts;
  return (RwComparison){ counts[BREAKS_THRIFT], counts[BREAKS_JSON], counts[ADDITION] };
}
