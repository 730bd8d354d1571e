#include "codegen/rw-c-names.h"

static const char *
find_prefix (const RwCNames *self, const RwIdlFile *file)
{
  RW_FOR_EACH (RwIdlNamespace, entry, file->namespaces)
    if (rw_idl_annotation (&entry->head, "c.prefix") != NULL)
      return rw_idl_annotation (&entry->head, "c.prefix");

  static const char *const languages[] = { "c", "c_glib", "*" };
  for (gsize i = 0; i < G_N_ELEMENTS (languages); i++)
    RW_FOR_EACH (RwIdlNamespace, entry, file->namespaces)
      if (g_str_equal (entry->head.name, languages[i]))
        return entry->value;
  return self->options->qualifies ? file->unique_name : "";
}

const char *
rw_c_own_name (const RwCNames *self, const RwIdlHead *head)
{
  const char *renamed = g_hash_table_lookup (self->numbered, head);
  if (renamed == NULL)
    renamed = rw_idl_annotation (head, "c.name");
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
    return join (self, find_prefix (self, definition->file),
                 rw_c_own_name (self, &definition->head));

  const char *stem
      = join (self, full_name (self, definition->service), rw_c_own_name (self, &function->head));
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
  return rw_c_symbol (self, function->args->service,
                      join (self, verb, rw_c_own_name (self, &function->head)));
}

const char *
rw_c_module_symbol (const RwCNames *self, const RwIdlDefinition *definition, const char *suffix)
{
  const char *module = rw_idl_annotation (&definition->head, "recwire.module");
  if (module == NULL)
    return NULL;
  return lower_global (self, find_prefix (self, definition->file), join (self, module, suffix));
}

const char *
rw_c_serializers_symbol (const RwCNames *self, const RwIdlFile *file)
{
  RW_FOR_EACH (RwIdlDefinition, definition, file->structs)
    if (rw_idl_annotation (&definition->head, "recwire.module") != NULL)
      return lower_global (self, find_prefix (self, file), join (self, file->name, "serializers"));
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
  return upper_global (self,
                       join (self, full_name (self, owner), rw_c_own_name (self, &member->head)));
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

const char *
rw_c_natural_container_name (const RwCNames *self, const RwIdlType *type)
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
  if (!rw_idl_type_is_container (type))
    return built_in[type->kind];

  const char *name = g_hash_table_lookup (self->container_names, rw_c_type_key (self, type, FALSE));
  return name != NULL ? name : rw_c_natural_container_name (self, type);
}
