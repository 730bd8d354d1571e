#include "codegen/rw-c-names.h"

/* Who has a name at file scope. */
typedef struct
{
  RwLocation at;
  const RwIdlFile *file;
  const char *container_key; /* NULL unless it names a container, which many files may declare */
  gboolean is_macro;
} Claim;

static const char *
find_prefix (const RwIdlFile *file)
{
  RW_FOR_EACH (RwIdlNamespace, entry, file->namespaces)
    if (rw_idl_annotation (&entry->head, "c.prefix") != NULL)
      return rw_idl_annotation (&entry->head, "c.prefix");

  static const char *const languages[] = { "c", "c_glib", "*" };
  for (gsize i = 0; i < G_N_ELEMENTS (languages); i++)
    RW_FOR_EACH (RwIdlNamespace, entry, file->namespaces)
      if (g_str_equal (entry->head.name, languages[i]))
        return entry->value;
  return "";
}

static const char *
own_name (const RwIdlHead *head)
{
  const char *renamed = rw_idl_annotation (head, "c.name");
  return renamed != NULL ? renamed : head->name;
}

static const char *
join (const RwCNames *self, const char *first, const char *second)
{
  return *first != '\0' ? rw_schema_printf (self->schema, "%s_%s", first, second) : second;
}

/* A definition's words in the IDL's own case: "rw_TableConfig". */
static const char *
full_name (const RwCNames *self, const RwIdlDefinition *definition)
{
  const RwIdlFunction *function = definition->function;
  if (function == NULL)
    return join (self, find_prefix (definition->file), own_name (&definition->head));

  const char *stem = join (self, full_name (self, definition->service), own_name (&function->head));
  return join (self, stem, definition == function->args ? "args" : "result");
}

/* Takes over @name, and makes it one that is free to use at file scope. */
static const char *
make_global (const RwCNames *self, char *name, const char *initial)
{
  const char *result = rw_schema_keep_text (self->schema, name);
  if (!g_ascii_isalpha (*result))
    result = rw_schema_printf (self->schema, "%s%s", initial, result);
  return rw_c_is_reserved_global (result) ? rw_schema_printf (self->schema, "%s_", result) : result;
}

static const char *
lower_global (const RwCNames *self, const char *first, const char *second)
{
  return make_global (self, rw_c_snake_case (join (self, first, second)), "x");
}

static const char *
upper_global (const RwCNames *self, const char *name)
{
  g_autofree char *snake = rw_c_snake_case (name);
  return make_global (self, g_ascii_strup (snake, -1), "X");
}

const char *
rw_c_type_name (const RwCNames *self, const RwIdlDefinition *definition)
{
  const char *name = full_name (self, definition);
  if (definition->kind == RW_IDL_SERVICE)
    name = join (self, name, "handler");
  return make_global (self, rw_c_camel_case (name), "X");
}

const char *
rw_c_symbol (const RwCNames *self, const RwIdlDefinition *definition, const char *suffix)
{
  return lower_global (self, full_name (self, definition), suffix);
}

const char *
rw_c_function_symbol (const RwCNames *self, const RwIdlFunction *function, const char *verb)
{
  return rw_c_symbol (self, function->args->service, join (self, verb, own_name (&function->head)));
}

const char *
rw_c_module_symbol (const RwCNames *self, const RwIdlDefinition *definition, const char *suffix)
{
  const char *module = rw_idl_annotation (&definition->head, "recwire.module");
  if (module == NULL)
    return NULL;
  return lower_global (self, find_prefix (definition->file), join (self, module, suffix));
}

const char *
rw_c_serializers_symbol (const RwCNames *self, const RwIdlFile *file)
{
  RW_FOR_EACH (RwIdlDefinition, definition, file->structs)
    if (rw_idl_annotation (&definition->head, "recwire.module") != NULL)
      return lower_global (self, find_prefix (file), join (self, file->name, "serializers"));
  return NULL;
}

const char *
rw_c_constant_name (const RwCNames *self, const RwIdlDefinition *constant)
{
  return upper_global (self, full_name (self, constant));
}

const char *
rw_c_enumerator (const RwCNames *self, const RwIdlDefinition *owner, const RwIdlEnumMember *member)
{
  return upper_global (self, join (self, full_name (self, owner), own_name (&member->head)));
}

const char *
rw_c_member (const RwCNames *self, const RwIdlHead *head)
{
  return g_hash_table_lookup (self->members, head);
}

gboolean
rw_c_constant_is_macro (const RwIdlDefinition *constant)
{
  return constant->type->kind <= RW_KIND_DOUBLE || constant->type->kind == RW_KIND_ENUM;
}

const char *
rw_c_type_key (const RwCNames *self, const RwIdlType *type, gboolean for_descriptor)
{
  type = rw_idl_type_resolve (type);
  if (type->definition != NULL)
    return rw_c_type_name (self, type->definition);

  const char *key = for_descriptor && rw_idl_type_is_embedded (type)
                        ? "embedded"
                        : rw_kind_get_name (type->kind);
  if (type->key != NULL)
    key = join (self, key, rw_c_type_key (self, type->key, for_descriptor));
  if (type->element != NULL)
    key = join (self, key, rw_c_type_key (self, type->element, for_descriptor));
  return key;
}

/* A type's share of a container's name: RwI64, RwString, or the C name of any other type. */
static const char *
container_part (const RwCNames *self, const RwIdlType *type)
{
  type = rw_idl_type_resolve (type);
  if (type->kind > RW_KIND_DOUBLE)
    return rw_c_type (self, type);
  return rw_schema_keep (self->schema,
                         rw_c_camel_case (join (self, "rw", rw_kind_get_name (type->kind))));
}

static const char *
natural_container_name (const RwCNames *self, const RwIdlType *type)
{
  const char *element = container_part (self, type->element);
  if (type->kind != RW_KIND_MAP)
    return make_global (
        self, g_strconcat (element, type->kind == RW_KIND_SET ? "Set" : "List", NULL), "");

  if (g_str_has_prefix (element, "Rw") && g_ascii_isupper (element[2]))
    element += 2;
  return make_global (self, g_strconcat (container_part (self, type->key), element, "Map", NULL),
                      "");
}

static gboolean
is_visible (const Claim *claim, const RwIdlFile *file)
{
  return claim->file == file || g_hash_table_contains (file->visible_files, claim->file->name);
}

/* `struct FooList { 1: list<Foo> items }` is common, so containers give way to the definitions that
 * @file can see. Those that it cannot see collide, since its header is generated without them. */
static const char *
container_name (const RwCNames *self, const RwIdlType *type, const RwIdlFile *file)
{
  const char *name = natural_container_name (self, type);
  const Claim *claim = g_hash_table_lookup (self->claims, name);
  if (claim != NULL && claim->container_key == NULL && is_visible (claim, file))
    return rw_schema_printf (self->schema, "%s_", name);
  return name;
}

const char *
rw_c_type (const RwCNames *self, const RwIdlType *type)
{
  static const char *const built_in[] = {
    [RW_KIND_BOOL] = "bool",       [RW_KIND_I8] = "gint8",        [RW_KIND_I16] = "gint16",
    [RW_KIND_I32] = "gint32",      [RW_KIND_I64] = "gint64",      [RW_KIND_DOUBLE] = "double",
    [RW_KIND_STRING] = "RwString", [RW_KIND_BINARY] = "RwBinary", [RW_KIND_UUID] = "RwUuid",
  };
  if (type->definition != NULL)
    return rw_c_type_name (self, type->definition);
  if (rw_idl_type_is_container (type))
    return container_name (self, type, self->schema->root);
  return built_in[type->kind];
}

static void
report_collision (const RwCNames *self, const char *name, RwLocation at, const Claim *other)
{
  RwDiagnostics *diagnostics = &self->schema->diagnostics;
  rw_diagnostics_error (diagnostics, at,
                        "two things would be called %s in C; rename one with (c.name = \"...\"), "
                        "or give the files different namespaces",
                        name);
  rw_diagnostics_note (diagnostics, other->at, "the other is here");
}

static gboolean
claim_name (RwCNames *self, const char *name, Claim claim)
{
  const Claim *other = g_hash_table_lookup (self->claims, name);
  if (other == NULL)
    g_hash_table_insert (self->claims, (gpointer) name,
                         rw_schema_keep (self->schema, g_memdup2 (&claim, sizeof claim)));
  else if (claim.container_key == NULL
           || g_strcmp0 (claim.container_key, other->container_key) != 0)
    {
      report_collision (self, name, claim.at, other);
      return FALSE;
    }
  return TRUE;
}

static void
claim_members (RwCNames *self, const RwIdlDefinition *definition)
{
  RW_FOR_EACH (RwIdlHead, head, definition->members)
    {
      Claim claim = { .at = head->at, .file = definition->file };
      if (definition->kind == RW_IDL_ENUM)
        claim_name (self, rw_c_enumerator (self, definition, (RwIdlEnumMember *) head), claim);
      else if (definition->kind == RW_IDL_SERVICE)
        {
          const RwIdlFunction *function = (RwIdlFunction *) head;
          if (claim_name (self, rw_c_function_symbol (self, function, "call"), claim))
            claim_name (self, rw_c_function_symbol (self, function, "invoke"), claim);
        }
    }
}

/* Claims a type and the symbols made from it, and stops at the first collision. */
static gboolean
claim_type (RwCNames *self, const RwIdlDefinition *definition)
{
  static const char *const suffixes[][7] = {
    [RW_IDL_TYPEDEF] = { "descriptor" },
    [RW_IDL_ENUM] = { "descriptor", "values" },
    [RW_IDL_STRUCT] = { "descriptor", "fields", "defaults", "init", "encode", "decode" },
    [RW_IDL_SERVICE] = { "descriptor", "methods", "dispatch" },
  };
  Claim claim = { .at = definition->head.at, .file = definition->file };
  const char *name = rw_c_type_name (self, definition);

  /* `typedef list<Foo> FooList` only repeats the name that its container has anyway. */
  Claim type_claim = claim;
  if (definition->kind == RW_IDL_TYPEDEF && rw_idl_type_is_container (definition->type)
      && g_str_equal (name, natural_container_name (self, rw_idl_type_resolve (definition->type))))
    type_claim.container_key = rw_c_type_key (self, definition->type, FALSE);
  if (!claim_name (self, name, type_claim))
    return FALSE;

  RwIdlDefinitionKind kind
      = rw_idl_definition_is_struct (definition) ? RW_IDL_STRUCT : definition->kind;
  for (const char *const *suffix = suffixes[kind]; *suffix != NULL; suffix++)
    if (!claim_name (self, rw_c_symbol (self, definition, *suffix), claim))
      return FALSE;

  static const char *const module_suffixes[] = { "class", "thrift_serializer", "json_serializer" };
  for (gsize i = 0; i < G_N_ELEMENTS (module_suffixes); i++)
    {
      const char *symbol = rw_c_module_symbol (self, definition, module_suffixes[i]);
      if (symbol != NULL && !claim_name (self, symbol, claim))
        return FALSE;
    }
  return TRUE;
}

static void
claim_definitions (RwCNames *self, const RwIdlFile *file)
{
  RW_FOR_EACH (RwIdlDefinition, definition, file->definitions)
    if (definition->kind == RW_IDL_CONSTANT)
      claim_name (self, rw_c_constant_name (self, definition),
                  (Claim){ .at = definition->head.at,
                           .file = file,
                           .is_macro = rw_c_constant_is_macro (definition) });
    else if (claim_type (self, definition))
      claim_members (self, definition);

  RW_FOR_EACH (RwIdlDefinition, definition, file->structs)
    if (definition->function != NULL)
      claim_type (self, definition);
}

static void
claim_containers (RwCNames *self, const RwIdlFile *file, const RwIdlType *type, GHashTable *seen)
{
  if (type == NULL || !rw_idl_type_is_container (type))
    return;

  RwLocation at = type->at;
  type = rw_idl_type_resolve (type);
  const char *key = rw_c_type_key (self, type, FALSE);
  if (!g_hash_table_add (seen, (gpointer) key))
    return;

  claim_containers (self, file, type->key, seen);
  claim_containers (self, file, type->element, seen);
  claim_name (self, container_name (self, type, file),
              (Claim){ .at = at, .file = file, .container_key = key });
  if (file == self->schema->root)
    g_ptr_array_add (self->containers, (gpointer) type);
}

/* Goes kind by kind, as JSON IDL does, so that both formats give one order. */
static void
claim_file_containers (RwCNames *self, const RwIdlFile *file)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  RW_FOR_EACH (RwIdlDefinition, definition, file->definitions)
    if (definition->kind == RW_IDL_TYPEDEF)
      claim_containers (self, file, definition->type, seen);
  RW_FOR_EACH (RwIdlDefinition, definition, file->structs)
    RW_FOR_EACH (RwIdlField, field, definition->members)
      claim_containers (self, file, field->type, seen);
  RW_FOR_EACH (RwIdlDefinition, definition, file->definitions)
    if (definition->kind == RW_IDL_CONSTANT)
      claim_containers (self, file, definition->type, seen);
}

/* A macro would replace a member of its name, and in C++ a member hides a type. Both are
 * capitalised, unlike the functions and objects, which members may share a name with. */
static gboolean
is_free_for_member (const RwCNames *self, const RwIdlDefinition *owner, const char *name,
                    RwLocation at)
{
  const Claim *claim = g_ascii_isupper (*name) ? g_hash_table_lookup (self->claims, name) : NULL;
  if (claim != NULL && is_visible (claim, owner->file))
    return FALSE;
  if (claim != NULL && claim->is_macro)
    report_collision (self, name, at, claim);

  if (owner->kind == RW_IDL_SERVICE)
    return !g_str_equal (name, "size") && !g_str_equal (name, "base");
  return !g_str_equal (name, "has");
}

static void
name_members (RwCNames *self, const RwIdlDefinition *definition)
{
  g_autoptr (GHashTable) taken = g_hash_table_new (g_str_hash, g_str_equal);
  RW_FOR_EACH (RwIdlHead, head, definition->members)
    {
      const char *name = own_name (head);
      if (rw_c_is_reserved_member (name) || !is_free_for_member (self, definition, name, head->at)
          || g_hash_table_contains (taken, name))
        do
          name = rw_schema_printf (self->schema, "%s_", name);
        while (g_hash_table_contains (definition->members_by_name, name)
               || g_hash_table_contains (taken, name)
               || !is_free_for_member (self, definition, name, head->at));

      g_hash_table_add (taken, (gpointer) name);
      g_hash_table_insert (self->members, head, (gpointer) name);
    }
}

gboolean
rw_c_names_init (RwCNames *self, RwSchema *schema)
{
  *self = (RwCNames){
    .schema = schema,
    .claims = rw_schema_new_table (schema, g_str_hash, g_str_equal),
    .members = rw_schema_new_table (schema, NULL, NULL),
    .containers = rw_schema_new_array (schema),
  };

  RW_FOR_EACH (RwIdlFile, file, schema->files)
    claim_definitions (self, file);
  RW_FOR_EACH (RwIdlFile, file, schema->files)
    claim_file_containers (self, file);

  RW_FOR_EACH (RwIdlFile, file, schema->files)
    {
      RW_FOR_EACH (RwIdlDefinition, definition, file->structs)
        name_members (self, definition);
      RW_FOR_EACH (RwIdlDefinition, definition, file->definitions)
        if (definition->kind == RW_IDL_SERVICE)
          name_members (self, definition);
    }
  return schema->diagnostics.n_errors == 0;
}
