#include "codegen/rw-generator.h"

#include <cJSON.h>
#include <recwire/rw-codec.h>

typedef cJSON *(*EmitFunc) (RwSchema *schema, gconstpointer item);

/* cJSON would round numbers and cut strings at a NUL, so the codec spells each checked scalar. */
static cJSON *
emit_scalar (const RwDescriptor *type, gconstpointer value)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) json = rw_encode (type, value, RW_PROTOCOL_JSON, &error);
  if (json == NULL)
    g_error ("%s", error->message); /* out of memory, which ends the generator anywhere */
  g_autofree char *text = g_strndup (g_bytes_get_data (json, NULL), g_bytes_get_size (json));
  return cJSON_CreateRaw (text);
}

static cJSON *
emit_bytes (RwKind kind, const RwIdlValue *value)
{
  if (kind == RW_KIND_STRING || g_utf8_validate_len (value->text, value->length, NULL))
    return emit_scalar (&rw_string_descriptor, &(RwString){ value->text, value->length });

  cJSON *bytes = cJSON_CreateArray ();
  for (gsize i = 0; i < value->length; i++)
    cJSON_AddItemToArray (bytes, cJSON_CreateNumber ((guchar) value->text[i]));
  return bytes;
}

static cJSON *emit_value (RwSchema *schema, const RwIdlType *type, const RwIdlValue *value);

/* Returns: (nullable): @key as an object's key, if it can be one. */
static const char *
spell_key (RwSchema *schema, const RwIdlType *type, const RwIdlValue *key)
{
  if (key->kind == RW_IDL_VALUE_INTEGER)
    return rw_schema_printf (schema, "%" G_GINT64_FORMAT, key->integer);
  return type->kind == RW_KIND_STRING && strlen (key->text) == key->length ? key->text : NULL;
}

static cJSON *
emit_map (RwSchema *schema, const RwIdlType *type, const RwIdlValue *value)
{
  gboolean is_object = TRUE;
  RW_FOR_EACH (RwIdlValue, key, value->keys)
    is_object = is_object && spell_key (schema, type->key, key) != NULL;

  cJSON *json = is_object ? cJSON_CreateObject () : cJSON_CreateArray ();
  for (guint i = 0; i < value->keys->len; i++)
    {
      cJSON *item = emit_value (schema, type->element, value->items->pdata[i]);
      if (is_object)
        {
          cJSON_AddItemToObject (json, spell_key (schema, type->key, value->keys->pdata[i]), item);
          continue;
        }
      cJSON *pair = cJSON_CreateArray ();
      cJSON_AddItemToArray (pair, emit_value (schema, type->key, value->keys->pdata[i]));
      cJSON_AddItemToArray (pair, item);
      cJSON_AddItemToArray (json, pair);
    }
  return json;
}

static cJSON *
emit_items (RwSchema *schema, const RwIdlType *type, const RwIdlValue *value)
{
  cJSON *json = value->fields != NULL ? cJSON_CreateObject () : cJSON_CreateArray ();
  for (guint i = 0; i < value->items->len; i++)
    if (value->fields != NULL)
      {
        const RwIdlField *field = value->fields->pdata[i];
        cJSON_AddItemToObject (json, field->head.name,
                               emit_value (schema, field->type, value->items->pdata[i]));
      }
    else
      cJSON_AddItemToArray (json, emit_value (schema, type->element, value->items->pdata[i]));
  return json;
}

static cJSON *
emit_value (RwSchema *schema, const RwIdlType *type, const RwIdlValue *value)
{
  type = rw_idl_type_resolve (type);
  switch (type->kind)
    {
    case RW_KIND_DOUBLE:
      return emit_scalar (&rw_double_descriptor, &value->real);
    case RW_KIND_STRING:
    case RW_KIND_BINARY:
      return emit_bytes (type->kind, value);
    case RW_KIND_UUID:
      return emit_scalar (&rw_uuid_descriptor, value->text);
    case RW_KIND_MAP:
      return emit_map (schema, type, value);
    default:
      return value->items != NULL ? emit_items (schema, type, value)
                                  : emit_scalar (&rw_i64_descriptor, &value->integer);
    }
}

static void
add_annotations (cJSON *object, const char *key, const GPtrArray *annotations)
{
  if (annotations == NULL || annotations->len == 0)
    return;

  cJSON *json = cJSON_AddObjectToObject (object, key);
  RW_FOR_EACH (RwIdlAnnotation, annotation, annotations)
    {
      cJSON_DeleteItemFromObjectCaseSensitive (json, annotation->name);
      cJSON_AddStringToObject (json, annotation->name, annotation->value);
    }
}

static cJSON *
start_object (const RwIdlHead *head)
{
  cJSON *json = cJSON_CreateObject ();
  cJSON_AddStringToObject (json, "name", head->name);
  if (head->doc != NULL)
    cJSON_AddStringToObject (json, "doc", head->doc);
  add_annotations (json, "annotations", head->annotations);
  return json;
}

static void
add_each (RwSchema *schema, cJSON *object, const char *key, const GPtrArray *items, EmitFunc emit)
{
  cJSON *array = cJSON_AddArrayToObject (object, key);
  for (guint i = 0; i < items->len; i++)
    cJSON_AddItemToArray (array, emit (schema, items->pdata[i]));
}

static void
add_reference (RwSchema *schema, cJSON *object, const char *key, const RwIdlDefinition *definition)
{
  const char *name = definition->head.name;
  if (definition->file != schema->root)
    name = rw_schema_printf (schema, "%s.%s", definition->file->name, name);
  cJSON_AddStringToObject (object, key, name);
}

static void
add_type (RwSchema *schema, cJSON *object, const char *id_key, const char *details_key,
          const RwIdlType *written)
{
  const RwIdlType *type = rw_idl_type_resolve (written);
  const char *id = type->definition != NULL ? rw_idl_definition_kind_name (type->definition->kind)
                                            : rw_kind_get_name (type->kind);
  cJSON_AddStringToObject (object, id_key, id);
  gboolean is_annotated = type->annotations != NULL && type->annotations->len > 0;
  if (written->definition == NULL && type->element == NULL && !is_annotated)
    return;

  cJSON *details = cJSON_AddObjectToObject (object, details_key);
  cJSON_AddStringToObject (details, "typeId", id);
  if (written->definition != NULL && written->definition->kind == RW_IDL_TYPEDEF)
    add_reference (schema, details, "typedef", written->definition);
  add_annotations (details, "annotations", type->annotations);

  if (type->definition != NULL)
    add_reference (schema, details, "class", type->definition);
  else if (type->kind == RW_KIND_MAP)
    {
      add_type (schema, details, "keyTypeId", "keyType", type->key);
      add_type (schema, details, "valueTypeId", "valueType", type->element);
    }
  else if (type->element != NULL)
    add_type (schema, details, "elemTypeId", "elemType", type->element);
}

static cJSON *
emit_field (RwSchema *schema, gconstpointer item)
{
  static const char *const requiredness[] = {
    [RW_IDL_DEFAULT_REQUIREDNESS] = "req_out",
    [RW_IDL_REQUIRED] = "required",
    [RW_IDL_OPTIONAL] = "optional",
  };
  const RwIdlField *field = item;
  cJSON *json = start_object (&field->head);
  cJSON_AddNumberToObject (json, "key", (double) field->id);
  add_type (schema, json, "typeId", "type", field->type);
  cJSON_AddStringToObject (json, "required", requiredness[field->requiredness]);
  if (field->default_value != NULL)
    cJSON_AddItemToObject (json, "default", emit_value (schema, field->type, field->default_value));
  return json;
}

static cJSON *
emit_enum_member (G_GNUC_UNUSED RwSchema *schema, gconstpointer item)
{
  const RwIdlEnumMember *member = item;
  cJSON *json = start_object (&member->head);
  cJSON_AddNumberToObject (json, "value", (double) member->value);
  return json;
}

static cJSON *
emit_function (RwSchema *schema, gconstpointer item)
{
  const RwIdlFunction *function = item;
  cJSON *json = start_object (&function->head);
  if (function->returns != NULL)
    add_type (schema, json, "returnTypeId", "returnType", function->returns);
  else
    cJSON_AddStringToObject (json, "returnTypeId", "void");
  cJSON_AddBoolToObject (json, "oneway", function->is_oneway);
  add_each (schema, json, "arguments", function->arguments, emit_field);
  add_each (schema, json, "exceptions", function->exceptions, emit_field);
  return json;
}

static cJSON *
emit_definition (RwSchema *schema, const RwIdlDefinition *definition)
{
  cJSON *json = start_object (&definition->head);
  if (definition->type != NULL)
    add_type (schema, json, "typeId", "type", definition->type);
  if (definition->base != NULL)
    add_reference (schema, json, "extends", definition->base);

  if (definition->kind == RW_IDL_CONSTANT)
    cJSON_AddItemToObject (json, "value", emit_value (schema, definition->type, definition->value));
  else if (definition->kind == RW_IDL_ENUM)
    add_each (schema, json, "members", definition->members, emit_enum_member);
  else if (definition->kind == RW_IDL_SERVICE)
    add_each (schema, json, "functions", definition->members, emit_function);
  else if (rw_idl_definition_is_struct (definition))
    {
      cJSON_AddBoolToObject (json, "isException", definition->kind == RW_IDL_EXCEPTION);
      cJSON_AddBoolToObject (json, "isUnion", definition->kind == RW_IDL_UNION);
      add_each (schema, json, "fields", definition->members, emit_field);
    }
  return json;
}

static void
add_definitions (RwSchema *schema, cJSON *root, const char *key, RwIdlDefinitionKind kind)
{
  cJSON *array = cJSON_AddArrayToObject (root, key);
  RW_FOR_EACH (RwIdlDefinition, definition, schema->root->definitions)
    if (kind == (rw_idl_definition_is_struct (definition) ? RW_IDL_STRUCT : definition->kind))
      cJSON_AddItemToArray (array, emit_definition (schema, definition));
}

static void
add_headers (cJSON *root, const RwIdlFile *file)
{
  cJSON *namespaces = cJSON_AddObjectToObject (root, "namespaces");
  cJSON *annotations = cJSON_AddObjectToObject (root, "namespaceAnnotations");
  RW_FOR_EACH (RwIdlNamespace, entry, file->namespaces)
    {
      cJSON_AddStringToObject (namespaces, entry->head.name, entry->value);
      add_annotations (annotations, entry->head.name, entry->head.annotations);
    }

  cJSON *names = cJSON_AddArrayToObject (root, "includes");
  cJSON *paths = cJSON_AddArrayToObject (root, "includePaths");
  RW_FOR_EACH (RwIdlInclude, include, file->includes)
    {
      cJSON_AddItemToArray (names, cJSON_CreateString (include->file->name));
      cJSON_AddItemToArray (paths, cJSON_CreateString (include->path));
    }
}

const char *
rw_json_emit (RwSchema *schema)
{
  /* With GLib's allocator, cJSON's constructors never fail quietly and leave a part out. */
  cJSON_InitHooks (&(cJSON_Hooks){ g_malloc, g_free });

  const RwIdlFile *file = schema->root;
  g_autofree char *name = g_utf8_make_valid (file->name, -1);
  cJSON *root = start_object (&(RwIdlHead){ .name = name, .doc = file->doc });
  add_headers (root, file);
  add_definitions (schema, root, "enums", RW_IDL_ENUM);
  add_definitions (schema, root, "typedefs", RW_IDL_TYPEDEF);
  add_definitions (schema, root, "structs", RW_IDL_STRUCT);
  add_definitions (schema, root, "constants", RW_IDL_CONSTANT);
  add_definitions (schema, root, "services", RW_IDL_SERVICE);

  char *text = cJSON_Print (root);
  cJSON_Delete (root);
  return text != NULL ? rw_schema_keep (schema, text) : NULL;
}
