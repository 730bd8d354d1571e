/* Gives each C name to one thing, and settles or reports collisions.
 *
 * Files are often generated one by one, and a header must agree with those that it includes. So a
 * name gives way only to one that its file can see, unless all the files are generated together. */
#include "codegen/rw-c-names.h"

/* Who has a name at file scope. */
typedef struct
{
  RwLocation at;
  const RwIdlFile *file;
  const RwIdlDefinition *definition; /* nullable */
  const char *container_key; /* NULL unless it names a container, which many files may declare */
  gboolean is_macro;
  const RwIdlFile *rival_file; /* the last that gave way to it */
  guint last_number;           /* that a name of that file took */
} Claim;

/* Adds the names that are made from @head, which is @owner's own or one of its members. */
typedef void (*ListFunc) (const RwCNames *self, const RwIdlDefinition *owner, const RwIdlHead *head,
                          GPtrArray *names);

static gboolean
is_visible (const Claim *claim, const RwIdlFile *file)
{
  return claim->file == file || g_hash_table_contains (file->visible_files, claim->file);
}

static gboolean
can_give_way (const RwCNames *self, const Claim *other, const RwIdlFile *file)
{
  return is_visible (other, file) || (self->options->qualifies && self->options->recurses);
}

static void
report_collision (const RwCNames *self, const char *name, RwLocation at, const Claim *other)
{
  RwDiagnostics *diagnostics = &self->schema->diagnostics;
  rw_diagnostics_error (diagnostics, at,
                        "two things would be called %s in C; use %s, or rename one with "
                        "(c.name = \"...\")",
                        name, self->options->qualifies ? "-r with --qualify" : "--qualify");
  rw_diagnostics_note (diagnostics, other->at, "the other is here");
}

static Claim *
find_claim (const RwCNames *self, const char *name)
{
  return g_hash_table_lookup (self->claims, name);
}

static void
add_claim (RwCNames *self, const char *name, Claim claim)
{
  g_hash_table_insert (self->claims, (gpointer) name,
                       rw_schema_keep (self->schema, g_memdup2 (&claim, sizeof claim)));
}

static void
add_name (GPtrArray *names, const char *name)
{
  g_ptr_array_add (names, (gpointer) name);
}

static void
add_symbols (const RwCNames *self, const RwIdlDefinition *definition, GPtrArray *names)
{
  static const char *const suffixes[][7] = {
    [RW_IDL_TYPEDEF] = { "descriptor" },
    [RW_IDL_ENUM] = { "descriptor", "values" },
    [RW_IDL_STRUCT] = { "descriptor", "fields", "defaults", "init", "encode", "decode" },
    [RW_IDL_SERVICE] = { "descriptor", "methods", "dispatch" },
  };
  RwIdlDefinitionKind kind
      = rw_idl_definition_is_struct (definition) ? RW_IDL_STRUCT : definition->kind;
  for (const char *const *suffix = suffixes[kind]; *suffix != NULL; suffix++)
    add_name (names, rw_c_symbol (self, definition, *suffix));
}

/* `typedef list<Foo> FooList` only repeats the name that its container has anyway. */
static gboolean
is_named_as_container (const RwCNames *self, const RwIdlDefinition *definition)
{
  if (definition->kind != RW_IDL_TYPEDEF || !rw_idl_type_is_container (definition->type))
    return FALSE;

  const RwIdlType *type = rw_idl_type_resolve (definition->type);
  const char *name = rw_c_type_name (self, definition);
  const Claim *other = find_claim (self, name);
  return g_str_equal (name, rw_c_natural_container_name (self, type))
         && (other == NULL
             || g_strcmp0 (other->container_key, rw_c_type_key (self, type, FALSE)) == 0);
}

static void
list_definition (const RwCNames *self, const RwIdlDefinition *definition,
                 G_GNUC_UNUSED const RwIdlHead *head, GPtrArray *names)
{
  if (definition->kind == RW_IDL_CONSTANT)
    {
      add_name (names, rw_c_constant_name (self, definition));
      return;
    }
  if (!is_named_as_container (self, definition))
    add_name (names, rw_c_type_name (self, definition));
  if (definition->kind != RW_IDL_TYPEDEF || rw_idl_type_is_container (definition->type))
    add_symbols (self, definition, names);
}

static void
list_member (const RwCNames *self, const RwIdlDefinition *owner, const RwIdlHead *head,
             GPtrArray *names)
{
  if (owner->kind == RW_IDL_ENUM)
    {
      add_name (names, rw_c_enumerator (self, owner, (const RwIdlEnumMember *) head));
      return;
    }

  const RwIdlFunction *function = (const RwIdlFunction *) head;
  add_name (names, rw_c_function_symbol (self, function, "call"));
  add_name (names, rw_c_function_symbol (self, function, "invoke"));
  list_definition (self, function->args, head, names);
  if (function->result != NULL)
    list_definition (self, function->result, head, names);
}

/* Returns: (nullable): the first of @names that has a claim */
static const char *
find_taken (const RwCNames *self, const GPtrArray *names)
{
  for (guint i = 0; i < names->len; i++)
    if (find_claim (self, names->pdata[i]) != NULL)
      return names->pdata[i];
  return NULL;
}

/* Each file counts from 2, as it would if it were generated alone. */
static guint
take_number (Claim *claim, const RwIdlFile *file)
{
  claim->last_number = claim->rival_file == file ? claim->last_number + 1 : 2;
  claim->rival_file = file;
  return claim->last_number;
}

/* Claims all the names of @head. With --qualify, it takes a number if one of them is not free. */
static gboolean
claim_all (RwCNames *self, const RwIdlDefinition *owner, const RwIdlHead *head, ListFunc list)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  const char *own_name = rw_c_own_name (self, head), *taken;
  Claim *first = NULL;

  for (list (self, owner, head, names); (taken = find_taken (self, names)) != NULL;
       list (self, owner, head, names))
    {
      Claim *other = find_claim (self, taken);
      if (!self->options->qualifies || !can_give_way (self, other, owner->file))
        {
          report_collision (self, taken, head->at, other);
          return FALSE;
        }
      first = first != NULL ? first : other;
      const char *numbered
          = rw_schema_printf (self->schema, "%s_%u", own_name, take_number (first, owner->file));
      g_hash_table_insert (self->numbered, (gpointer) head, (gpointer) numbered);
      g_ptr_array_set_size (names, 0);
    }

  Claim claim = {
    .at = head->at,
    .file = owner->file,
    .definition = head == &owner->head ? owner : NULL,
    .is_macro = owner->kind == RW_IDL_CONSTANT && rw_c_constant_is_macro (owner),
  };
  for (guint i = 0; i < names->len; i++)
    add_claim (self, names->pdata[i], claim);
  return TRUE;
}

/* The user's own code defines one of these, so they cannot give way. */
static void
claim_module (RwCNames *self, const RwIdlDefinition *definition)
{
  static const char *const suffixes[] = { "class", "thrift_serializer", "json_serializer" };
  for (gsize i = 0; i < G_N_ELEMENTS (suffixes); i++)
    {
      const char *symbol = rw_c_module_symbol (self, definition, suffixes[i]);
      if (symbol != NULL && find_claim (self, symbol) != NULL)
        rw_diagnostics_error (&self->schema->diagnostics, definition->head.at,
                              "two things would be called %s in C; change recwire.module", symbol);
      else if (symbol != NULL)
        add_claim (self, symbol, (Claim){ .at = definition->head.at, .file = definition->file });
    }
}

/* Whether the C name of the typedef @definition already means its type. */
static gboolean
is_repeat (const RwCNames *self, const RwIdlDefinition *definition)
{
  const Claim *other = find_claim (self, rw_c_type_name (self, definition));
  if (other == NULL || other->definition == NULL || !is_visible (other, definition->file))
    return FALSE;
  if (other->definition->kind != RW_IDL_TYPEDEF)
    return other->definition == rw_idl_type_resolve (definition->type)->definition;
  return g_str_equal (rw_c_type_key (self, other->definition->type, TRUE),
                      rw_c_type_key (self, definition->type, TRUE))
         && g_str_equal (rw_c_symbol (self, other->definition, "descriptor"),
                         rw_c_symbol (self, definition, "descriptor"));
}

static void
claim_definition (RwCNames *self, const RwIdlDefinition *definition)
{
  if (definition->kind == RW_IDL_TYPEDEF && is_repeat (self, definition))
    {
      g_hash_table_add (self->repeats, (gpointer) definition);
      return;
    }
  if (!claim_all (self, definition, &definition->head, list_definition))
    return;

  if (is_named_as_container (self, definition))
    {
      const char *name = rw_c_type_name (self, definition);
      if (find_claim (self, name) == NULL)
        add_claim (self, name,
                   (Claim){ .at = definition->head.at,
                            .file = definition->file,
                            .container_key = rw_c_type_key (self, definition->type, FALSE) });
      find_claim (self, name)->definition = definition;
    }
  claim_module (self, definition);
  if (definition->kind == RW_IDL_ENUM || definition->kind == RW_IDL_SERVICE)
    RW_FOR_EACH (RwIdlHead, member, definition->members)
      claim_all (self, definition, member, list_member);
}

/* Goes kind by kind, as JSON IDL does, so that in both formats the same name gives way. */
static void
claim_definitions (RwCNames *self, const RwIdlFile *file)
{
  static const RwIdlDefinitionKind kinds[]
      = { RW_IDL_STRUCT, RW_IDL_ENUM, RW_IDL_TYPEDEF, RW_IDL_CONSTANT, RW_IDL_SERVICE };
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    RW_FOR_EACH (RwIdlDefinition, definition, file->definitions)
      if (kinds[i] == (rw_idl_definition_is_struct (definition) ? RW_IDL_STRUCT : definition->kind))
        claim_definition (self, definition);
}

/* `struct FooList { 1: list<Foo> items }` is common, so containers give way even without --qualify.
 */
static void
claim_container (RwCNames *self, const RwIdlType *type, Claim claim)
{
  const char *name = rw_c_natural_container_name (self, type);
  const Claim *other;
  while ((other = find_claim (self, name)) != NULL
         && g_strcmp0 (other->container_key, claim.container_key) != 0)
    {
      if (!can_give_way (self, other, claim.file))
        report_collision (self, name, claim.at, other);
      name = rw_schema_printf (self->schema, "%s_", name);
    }
  if (other == NULL)
    add_claim (self, name, claim);
  g_hash_table_insert (self->container_names, (gpointer) claim.container_key, (gpointer) name);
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
  claim_container (self, type, (Claim){ .at = at, .file = file, .container_key = key });
  g_ptr_array_add (g_hash_table_lookup (self->containers, file), (gpointer) type);
}

/* Goes kind by kind, as JSON IDL does, so that both formats give one order. */
static void
claim_file_containers (RwCNames *self, const RwIdlFile *file)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  g_hash_table_insert (self->containers, (gpointer) file, rw_schema_new_array (self->schema));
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
  const Claim *claim = g_ascii_isupper (*name) ? find_claim (self, name) : NULL;
  if (claim != NULL
      && (claim->is_macro ? can_give_way (self, claim, owner->file)
                          : is_visible (claim, owner->file)))
    return FALSE;
  if (claim != NULL && claim->is_macro)
    report_collision (self, name, at, claim);

  if (owner->kind == RW_IDL_SERVICE)
    return !g_str_equal (name, "size") && !g_str_equal (name, "base");
  if (rw_idl_is_lossless (self->schema, owner)
      && (g_str_equal (name, "absent") || g_str_equal (name, "kept")))
    return FALSE;
  return !g_str_equal (name, "has");
}

static void
name_members (RwCNames *self, const RwIdlDefinition *definition)
{
  g_autoptr (GHashTable) taken = g_hash_table_new (g_str_hash, g_str_equal);
  RW_FOR_EACH (RwIdlHead, head, definition->members)
    {
      const char *name = rw_c_own_name (self, head);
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

/* A setter gives way to whatever its file can see, so it never makes a schema fail. If some other
 * file has its name, then a file that sees both goes without setters. */
static void
name_setter (RwCNames *self, const RwIdlDefinition *owner, const RwIdlField *field)
{
  g_autofree char *word = rw_c_snake_case (rw_c_own_name (self, &field->head));
  const char *name = rw_c_symbol (self, owner, rw_schema_printf (self->schema, "set_%s", word));
  const Claim *other;
  while ((other = find_claim (self, name)) != NULL && can_give_way (self, other, owner->file))
    name = rw_schema_printf (self->schema, "%s_", name);
  g_hash_table_insert (self->setters, (gpointer) field, (gpointer) name);

  Claim claim = { .at = field->head.at, .file = owner->file };
  if (other != NULL)
    RW_FOR_EACH (RwIdlFile, file, self->schema->files)
      if (is_visible (other, file) && is_visible (&claim, file))
        g_hash_table_add (self->setterless_files, file);
  add_claim (self, name, claim);
}

gboolean
rw_c_names_init (RwCNames *self, RwSchema *schema, const RwCOptions *options)
{
  *self = (RwCNames){
    .schema = schema,
    .claims = rw_schema_new_table (schema, g_str_hash, g_str_equal),
    .options = options,
    .numbered = rw_schema_new_table (schema, NULL, NULL),
    .members = rw_schema_new_table (schema, NULL, NULL),
    .setters = rw_schema_new_table (schema, NULL, NULL),
    .setterless_files = rw_schema_new_table (schema, NULL, NULL),
    .repeats = rw_schema_new_table (schema, NULL, NULL),
    .container_names = rw_schema_new_table (schema, g_str_hash, g_str_equal),
    .containers = rw_schema_new_table (schema, NULL, NULL),
  };

  RW_FOR_EACH (RwIdlFile, file, schema->files)
    {
      claim_definitions (self, file);
      claim_file_containers (self, file);
    }

  RW_FOR_EACH (RwIdlFile, file, schema->files)
    {
      RW_FOR_EACH (RwIdlDefinition, definition, file->structs)
        {
          name_members (self, definition);
          RW_FOR_EACH (RwIdlField, field, definition->members)
            name_setter (self, definition, field);
        }
      RW_FOR_EACH (RwIdlDefinition, definition, file->definitions)
        if (definition->kind == RW_IDL_SERVICE)
          name_members (self, definition);
    }
  return schema->diagnostics.n_errors == 0;
}
