/* Names, types, ids and services. */
#include "codegen/rw-check.h"

/* A type's C name and its JSON IDL spell out every typedef, so this bounds both. */
#define MAX_TYPE_PARTS 64
#define MAX_TYPE_COST 1000000
#define MAX_SERVICE_DEPTH 64

typedef struct
{
  RwSchema *schema;
  RwDiagnostics *diagnostics;
  RwIdlFile *file;
} Checker;

static gboolean check_type (Checker *self, RwIdlType *type, guint depth);

/* Adds anything that starts with an RwIdlHead to a table of names. */
static void
declare (Checker *self, GHashTable *names, RwIdlHead *head)
{
  const RwIdlHead *earlier = g_hash_table_lookup (names, head->name);
  if (!rw_idl_is_identifier (head->name))
    rw_diagnostics_error (self->diagnostics, head->at,
                          "'%.40s' is not a name: use letters, digits and '_'", head->name);
  else if (earlier != NULL)
    {
      rw_diagnostics_error (self->diagnostics, head->at, "'%s' is declared twice", head->name);
      rw_diagnostics_note (self->diagnostics, earlier->at, "the first is here");
    }
  else
    g_hash_table_insert (names, (gpointer) head->name, head);
}

static void
declare_members (Checker *self, RwIdlDefinition *definition)
{
  definition->members_by_name = rw_schema_new_table (self->schema, g_str_hash, g_str_equal);
  RW_FOR_EACH (RwIdlHead, member, definition->members)
    declare (self, definition->members_by_name, member);
}

static void
declare_definition (Checker *self, RwIdlDefinition *definition)
{
  RwKind kind;
  const char *name = definition->head.name;

  if (definition->kind == RW_IDL_CONSTANT)
    declare (self, self->file->constants_by_name, &definition->head);
  /* Files older than the uuid type often define it themselves. */
  else if ((rw_idl_parse_kind (name, &kind) && kind != RW_KIND_UUID) || g_str_equal (name, "void"))
    rw_diagnostics_error (self->diagnostics, definition->head.at, "'%s' is a built-in type", name);
  else
    declare (self, self->file->definitions_by_name, &definition->head);
}

static gboolean
check_typedef (Checker *self, RwIdlDefinition *definition, guint depth)
{
  if (definition->state == RW_IDL_VISITING)
    return rw_reject (self->diagnostics, definition->head.at,
                      "typedef '%s' is part of a cycle: it names itself", definition->head.name);
  if (definition->state == RW_IDL_UNVISITED)
    {
      definition->state = RW_IDL_VISITING;
      definition->state
          = check_type (self, definition->type, depth + 1) ? RW_IDL_VALID : RW_IDL_INVALID;
    }
  return definition->state == RW_IDL_VALID;
}

static gboolean
check_named_type (Checker *self, RwIdlType *type, guint depth)
{
  RwIdlDefinition *definition = rw_idl_lookup (self->file, type->name);
  if (definition == NULL)
    definition = rw_idl_lookup_constant (self->file, type->name);
  if (definition == NULL)
    return rw_reject (self->diagnostics, type->at, "unknown type '%.255s'%s", type->name,
                      rw_idl_suggest (self->schema, self->file, type->name, RW_IDL_WANT_TYPE));

  switch (definition->kind)
    {
    case RW_IDL_CONSTANT:
    case RW_IDL_SERVICE:
      return rw_reject (self->diagnostics, type->at, "'%s' is a %s, not a type", type->name,
                        rw_idl_definition_kind_name (definition->kind));
    case RW_IDL_TYPEDEF:
      if (!check_typedef (self, definition, depth))
        return FALSE;
      type->kind = definition->type->kind;
      type->n_parts += definition->type->n_parts;
      break;
    case RW_IDL_ENUM:
      type->kind = RW_KIND_ENUM;
      break;
    default:
      type->kind = definition->kind == RW_IDL_UNION ? RW_KIND_UNION : RW_KIND_STRUCT;
    }
  type->definition = definition;
  return TRUE;
}

static gboolean
spend (Checker *self, const RwIdlType *type)
{
  if (self->schema->type_cost > MAX_TYPE_COST)
    return FALSE;
  self->schema->type_cost += type->n_parts;
  return self->schema->type_cost <= MAX_TYPE_COST
         || rw_reject (self->diagnostics, type->at, "the schema's types come to more than %d parts",
                       MAX_TYPE_COST);
}

static gboolean
check_part (Checker *self, RwIdlType *whole, RwIdlType *part, guint depth)
{
  if (part == NULL)
    return TRUE;
  gboolean ok = check_type (self, part, depth + 1);
  whole->n_parts += part->n_parts;
  return ok;
}

static gboolean
check_type (Checker *self, RwIdlType *type, guint depth)
{
  gboolean ok = TRUE;
  type->n_parts = 1;
  if (type->kind == RW_KIND_UUID && rw_idl_lookup (self->file, "uuid") != NULL)
    type->name = "uuid";

  if (depth < MAX_TYPE_PARTS && type->name != NULL)
    ok = check_named_type (self, type, depth);
  else if (depth < MAX_TYPE_PARTS)
    {
      gboolean key_ok = check_part (self, type, type->key, depth);
      ok = check_part (self, type, type->element, depth) && key_ok;
    }

  if (ok && (depth >= MAX_TYPE_PARTS || type->n_parts > MAX_TYPE_PARTS))
    return rw_reject (self->diagnostics, type->at,
                      "a type may have at most %d parts, counting through typedefs",
                      MAX_TYPE_PARTS);
  type->is_valid = ok && spend (self, type);
  return type->is_valid;
}

static void
check_enum (Checker *self, RwIdlDefinition *definition)
{
  definition->members_by_value = rw_schema_new_table (self->schema, g_int64_hash, g_int64_equal);
  gint64 next = 0;
  RW_FOR_EACH (RwIdlEnumMember, member, definition->members)
    {
      if (!member->has_value)
        member->value = next;
      if (member->value < G_MININT32 || member->value > G_MAXINT32)
        {
          rw_diagnostics_error (self->diagnostics, member->head.at,
                                "'%s' is %" G_GINT64_FORMAT
                                ", which is out of range for an enum (i32)",
                                member->head.name, member->value);
          continue;
        }
      next = member->value + 1;
      if (rw_idl_enum_find_value (definition, member->value) == NULL)
        g_hash_table_insert (definition->members_by_value, &member->value, member);
    }
}

static void
check_field_ids (Checker *self, GPtrArray *fields)
{
  g_autoptr (GHashTable) by_id = g_hash_table_new (g_int64_hash, g_int64_equal);
  gint64 next_implicit = -1;

  RW_FOR_EACH (RwIdlField, field, fields)
    {
      if (!field->has_id)
        field->id = next_implicit--;
      else if (self->schema->keeps_low_ids && field->id < 1 && field->id >= G_MININT16)
        next_implicit = field->id - 1;

      const RwIdlField *earlier = g_hash_table_lookup (by_id, &field->id);
      if (field->id < G_MININT16 || field->id > G_MAXINT16)
        rw_diagnostics_error (self->diagnostics, field->head.at,
                              "id %" G_GINT64_FORMAT " is out of range for an i16", field->id);
      else if (earlier != NULL)
        {
          rw_diagnostics_error (self->diagnostics, field->head.at,
                                "'%s' has id %d, which '%s' already has", field->head.name,
                                (int) field->id, earlier->head.name);
          rw_diagnostics_note (self->diagnostics, earlier->head.at, "the first is here");
        }
      else
        g_hash_table_insert (by_id, &field->id, field);
    }
}

static void
check_struct (Checker *self, RwIdlDefinition *definition)
{
  g_ptr_array_add (self->file->structs, definition);
  check_field_ids (self, definition->members);

  guint n_defaults = 0;
  RW_FOR_EACH (RwIdlField, field, definition->members)
    {
      check_type (self, field->type, 0);
      if (definition->kind != RW_IDL_UNION)
        continue;

      if (field->requiredness == RW_IDL_REQUIRED)
        rw_diagnostics_warning (self->diagnostics, field->head.at,
                                "'required' is ignored in a union");
      field->requiredness = RW_IDL_OPTIONAL;
      if (field->written_default != NULL && ++n_defaults > 1)
        rw_diagnostics_error (self->diagnostics, field->head.at,
                              "only one member of a union may have a default");
    }
}

static RwIdlDefinition *
make_function_struct (Checker *self, const RwIdlDefinition *service, const RwIdlFunction *function,
                      const char *role, GPtrArray *fields)
{
  RwIdlDefinition *definition = rw_schema_new_node (self->schema, RwIdlDefinition);
  *definition = (RwIdlDefinition){
    .head.at = function->head.at,
    .head.name = rw_schema_printf (self->schema, "%s_%s", function->head.name, role),
    .kind = RW_IDL_STRUCT,
    .file = self->file,
    .members = fields,
    .service = service,
    .function = function,
  };
  declare_members (self, definition);
  check_struct (self, definition);
  return definition;
}

/* A reply holds the returned value as field 0, or else one of the exceptions. */
static GPtrArray *
make_result_fields (Checker *self, const RwIdlFunction *function)
{
  GPtrArray *fields = rw_schema_new_array (self->schema);
  if (function->returns != NULL)
    {
      RwIdlField *success = rw_schema_new_node (self->schema, RwIdlField);
      success->head = (RwIdlHead){ .at = function->returns->at, .name = "success" };
      success->has_id = TRUE;
      success->type = function->returns;
      g_ptr_array_add (fields, success);
    }
  RW_FOR_EACH (RwIdlField, field, function->exceptions)
    g_ptr_array_add (fields, field);
  RW_FOR_EACH (RwIdlField, field, fields)
    field->requiredness = RW_IDL_OPTIONAL;
  return fields;
}

static void
check_exception (Checker *self, RwIdlField *field)
{
  const RwIdlType *type = rw_idl_type_resolve (field->type);
  if (type->is_valid && (type->definition == NULL || type->definition->kind != RW_IDL_EXCEPTION))
    rw_diagnostics_error (self->diagnostics, field->type->at, "only an exception can be thrown");
  else if (field->id == 0)
    rw_diagnostics_error (self->diagnostics, field->head.at, "id 0 is kept for the returned value");

  if (field->written_default != NULL)
    rw_diagnostics_warning (self->diagnostics, field->written_default->at,
                            "the default of a thrown exception is ignored");
  field->written_default = NULL;
}

static void
check_function (Checker *self, const RwIdlDefinition *service, RwIdlFunction *function)
{
  function->args = make_function_struct (self, service, function, "args", function->arguments);
  if (!function->is_oneway)
    {
      function->result = make_function_struct (self, service, function, "result",
                                               make_result_fields (self, function));
      RW_FOR_EACH (RwIdlField, field, function->exceptions)
        check_exception (self, field);
    }
  else if (function->exceptions->len > 0)
    rw_diagnostics_error (self->diagnostics, function->head.at,
                          "'%s' is oneway, so it cannot throw", function->head.name);
  else if (function->returns != NULL)
    {
      rw_diagnostics_warning (self->diagnostics, function->returns->at,
                              "'%s' is oneway, so it returns nothing", function->head.name);
      function->returns = NULL;
    }
}

static void
resolve_base (Checker *self, RwIdlDefinition *service)
{
  RwIdlDefinition *base = rw_idl_lookup (self->file, service->base_name);
  if (base != NULL && base->kind == RW_IDL_SERVICE)
    service->base = base;
  else
    rw_diagnostics_error (
        self->diagnostics, service->base_at, "unknown service '%.255s'%s", service->base_name,
        rw_idl_suggest (self->schema, self->file, service->base_name, RW_IDL_WANT_SERVICE));
}

static gboolean
check_inheritance (Checker *self, const RwIdlDefinition *service)
{
  guint depth = 0;
  for (const RwIdlDefinition *base = service->base; base != NULL; base = base->base)
    {
      if (base == service)
        return rw_reject (self->diagnostics, service->base_at,
                          "service '%s' is part of a cycle: it extends itself", service->head.name);
      if (++depth > MAX_SERVICE_DEPTH)
        return rw_reject (self->diagnostics, service->base_at,
                          "services extend each other more than %d deep", MAX_SERVICE_DEPTH);

      RW_FOR_EACH (RwIdlFunction, function, service->members)
        if (g_hash_table_contains (base->members_by_name, function->head.name))
          return rw_reject (self->diagnostics, function->head.at,
                            "'%s' is already a function of '%s'", function->head.name,
                            base->head.name);
    }
  return TRUE;
}

static void
check_definition (Checker *self, RwIdlDefinition *definition)
{
  declare_members (self, definition);
  if (definition->kind == RW_IDL_CONSTANT)
    check_type (self, definition->type, 0);
  else if (definition->kind == RW_IDL_TYPEDEF)
    check_typedef (self, definition, 0);
  else if (definition->kind == RW_IDL_ENUM)
    check_enum (self, definition);
  else if (rw_idl_definition_is_struct (definition))
    check_struct (self, definition);
  else if (definition->base_name != NULL)
    resolve_base (self, definition);
}

/* As in Apache's compiler, the last namespace given for a language is the one that counts. */
static void
check_namespaces (Checker *self)
{
  g_autoptr (GHashTable) last = g_hash_table_new (g_str_hash, g_str_equal);
  RW_FOR_EACH (RwIdlNamespace, entry, self->file->namespaces)
    g_hash_table_insert (last, (gpointer) entry->head.name, entry);

  GPtrArray *kept = rw_schema_new_array (self->schema);
  RW_FOR_EACH (RwIdlNamespace, entry, self->file->namespaces)
    if (kept->len == RW_IDL_MAX_NAMESPACES || strlen (entry->value) > RW_IDL_MAX_NAME_LENGTH)
      rw_diagnostics_error (self->diagnostics, entry->head.at,
                            "a file may have %d namespaces, of at most %d characters each",
                            RW_IDL_MAX_NAMESPACES, RW_IDL_MAX_NAME_LENGTH);
    else if (g_hash_table_lookup (last, entry->head.name) == entry)
      g_ptr_array_add (kept, entry);
  self->file->namespaces = kept;
}

void
rw_check_file (RwSchema *schema, RwIdlFile *file)
{
  Checker checker = { schema, &schema->diagnostics, file };
  file->definitions_by_name = rw_schema_new_table (schema, g_str_hash, g_str_equal);
  file->constants_by_name = rw_schema_new_table (schema, g_str_hash, g_str_equal);
  file->structs = rw_schema_new_array (schema);
  check_namespaces (&checker);

  RW_FOR_EACH (RwIdlDefinition, definition, file->definitions)
    declare_definition (&checker, definition);
  RW_FOR_EACH (RwIdlDefinition, definition, file->definitions)
    check_definition (&checker, definition);

  RW_FOR_EACH (RwIdlDefinition, definition, file->definitions)
    if (definition->kind == RW_IDL_SERVICE)
      {
        check_inheritance (&checker, definition);
        RW_FOR_EACH (RwIdlFunction, function, definition->members)
          check_function (&checker, definition, function);
      }

  rw_check_values (schema, file);
  rw_check_annotations (schema, file);
}

gboolean
rw_check_type (RwSchema *schema, RwIdlFile *file, RwIdlType *type)
{
  return check_type (&(Checker){ schema, &schema->diagnostics, file }, type, 0);
}
