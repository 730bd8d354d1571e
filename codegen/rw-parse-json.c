/* The JSON IDL front end: what `recwire-gen json` and Apache's `thrift --gen json` write.
 * It reports each fault and carries on; the file is never checked after one. */
#include "codegen/rw-generator.h"
#include "runtime/wire/rw-json.h"
#include "runtime/wire/rw-text.h"

#include <math.h>

#define HEAD_KEYS "name", "doc", "annotations"
#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char *const named_kinds[] = { "struct", "union", "exception", "enum", NULL };

typedef struct
{
  RwSchema *schema;
  RwDiagnostics *diagnostics;
  RwIdlFile *file;
} Reader;

/* Reads one item of an array, and appends it to @results. */
typedef void (*ReadFunc) (Reader *self, const RwIdlValue *json, GPtrArray *results);

static RwIdlValue *
new_value (Reader *self, RwIdlValueKind kind, gsize offset, const char *string)
{
  char *text = rw_schema_keep (self->schema, g_malloc (strlen (string) + 1));
  RwIdlValue *value = rw_schema_new_node (self->schema, RwIdlValue);
  *value = (RwIdlValue){ .at = { &self->file->source, offset }, .kind = kind, .text = text };
  value->length = rw_json_copy_string (text, string);
  return value;
}

/* A whole number is an integer, even if another tool has rewritten it as 1.0. */
static RwIdlValue *
convert_number (Reader *self, const cJSON *node, gsize offset)
{
  g_autofree char *spelling = rw_json_describe (node);
  RwIdlValue *value = new_value (self, RW_IDL_VALUE_DOUBLE, offset, spelling);
  value->real = g_ascii_strtod (node->valuestring, NULL);
  if (!isfinite (value->real))
    rw_diagnostics_error (self->diagnostics, value->at, "%s does not fit a double", spelling);
  else if ((value->real != 0 || !signbit (value->real))
           && rw_json_get_integer (node, &value->integer, NULL))
    value->kind = RW_IDL_VALUE_INTEGER;
  return value;
}

/* The tree becomes the values that the checker takes for constants, which know their places. */
static RwIdlValue *
convert (Reader *self, const cJSON *node)
{
  const char *text = self->file->source.text;
  gsize offset = rw_json_find_value (text, node) - text;
  if (cJSON_IsNumber (node))
    return convert_number (self, node, offset);
  if (cJSON_IsString (node))
    return new_value (self, RW_IDL_VALUE_STRING, offset, node->valuestring);
  if (cJSON_IsBool (node) || cJSON_IsNull (node))
    return new_value (self, RW_IDL_VALUE_NAME, offset,
                      cJSON_IsNull (node)   ? "null"
                      : cJSON_IsTrue (node) ? "true"
                                            : "false");

  gboolean is_map = cJSON_IsObject (node);
  RwIdlValue *value = new_value (self, is_map ? RW_IDL_VALUE_MAP : RW_IDL_VALUE_LIST, offset, "");
  value->items = rw_schema_new_array (self->schema);
  value->keys = is_map ? rw_schema_new_array (self->schema) : NULL;
  for (const cJSON *child = node->child; child != NULL; child = child->next)
    {
      if (is_map)
        g_ptr_array_add (value->keys,
                         new_value (self, RW_IDL_VALUE_STRING, child->valueint, child->string));
      g_ptr_array_add (value->items, convert (self, child));
    }
  return value;
}

static gboolean
expect (Reader *self, const RwIdlValue *json, RwIdlValueKind kind)
{
  static const char *const names[] = {
    [RW_IDL_VALUE_INTEGER] = "an integer", [RW_IDL_VALUE_STRING] = "a string",
    [RW_IDL_VALUE_NAME] = "true or false", [RW_IDL_VALUE_LIST] = "an array",
    [RW_IDL_VALUE_MAP] = "an object",
  };
  if (json->kind != kind
      || (kind == RW_IDL_VALUE_NAME && !g_strv_contains (KEYS ("true", "false"), json->text)))
    return rw_reject (self->diagnostics, json->at, "expected %s", names[kind]);
  if (kind == RW_IDL_VALUE_STRING && !g_utf8_validate_len (json->text, json->length, NULL))
    return rw_reject (self->diagnostics, json->at, "this string must be UTF-8 with no NUL");
  return TRUE;
}

/* Checks that @json is an object with no key outside the nullable @known. */
static gboolean
expect_object (Reader *self, const RwIdlValue *json, const char *const *known)
{
  if (!expect (self, json, RW_IDL_VALUE_MAP))
    return FALSE;

  RW_FOR_EACH (RwIdlValue, key, json->keys)
    {
      if (!expect (self, key, RW_IDL_VALUE_STRING))
        return FALSE;
      if (known == NULL || g_strv_contains (known, key->text))
        continue;

      RwSuggestion suggestion = { .word = key->text };
      for (; *known != NULL; known++)
        rw_suggestion_consider (&suggestion, *known);
      g_autofree char *hint = rw_suggestion_to_hint (&suggestion);
      return rw_reject (self->diagnostics, key->at, "unknown key \"%.255s\" in JSON IDL%s",
                        key->text, hint);
    }
  return TRUE;
}

static const RwIdlValue *
find_even_null (const RwIdlValue *object, const char *key)
{
  for (guint i = 0; i < object->keys->len; i++)
    if (g_str_equal (((RwIdlValue *) object->keys->pdata[i])->text, key))
      return object->items->pdata[i];
  return NULL;
}

/* A null counts as absent. */
static const RwIdlValue *
find (const RwIdlValue *object, const char *key)
{
  const RwIdlValue *value = find_even_null (object, key);
  gboolean is_null
      = value != NULL && value->kind == RW_IDL_VALUE_NAME && g_str_equal (value->text, "null");
  return is_null ? NULL : value;
}

static const RwIdlValue *
get (Reader *self, const RwIdlValue *object, const char *key, RwIdlValueKind kind)
{
  const RwIdlValue *value = find (object, key);
  return value != NULL && expect (self, value, kind) ? value : NULL;
}

static const RwIdlValue *
require (Reader *self, const RwIdlValue *object, const char *key, RwIdlValueKind kind)
{
  if (find (object, key) == NULL)
    return rw_reject_null (self->diagnostics, object->at, "this object needs \"%s\"", key);
  return get (self, object, key, kind);
}

static gboolean
get_flag (Reader *self, const RwIdlValue *object, const char *key)
{
  const RwIdlValue *value = get (self, object, key, RW_IDL_VALUE_NAME);
  return value != NULL && g_str_equal (value->text, "true");
}

/* Gives whether @key holds an integer, which other tools may have rewritten as "1". A null is
 * refused: taken as absent, it would give a field or an enum member another number. */
static gboolean
get_integer (Reader *self, const RwIdlValue *object, const char *key, gint64 *integer)
{
  const RwIdlValue *value = find_even_null (object, key);
  if (value == NULL)
    return FALSE;
  if (value->kind == RW_IDL_VALUE_STRING
      && g_ascii_string_to_signed (value->text, 10, G_MININT64, G_MAXINT64, integer, NULL))
    return TRUE;

  *integer = value->integer;
  return expect (self, value, RW_IDL_VALUE_INTEGER);
}

/* One of the format's own words, which may be typed in any case. */
static const char *
fold_case (Reader *self, const RwIdlValue *word)
{
  return rw_schema_keep (self->schema, g_ascii_strdown (word->text, -1));
}

static const char *
suggest_type_id (Reader *self, const char *id)
{
  RwSuggestion suggestion = { .word = id };
  for (RwKind kind = RW_KIND_BOOL; kind <= RW_KIND_MAP; kind++)
    rw_suggestion_consider (&suggestion, rw_kind_get_name (kind));
  for (const char *const *name = named_kinds; *name != NULL; name++)
    rw_suggestion_consider (&suggestion, *name);
  return rw_schema_keep (self->schema, rw_suggestion_to_hint (&suggestion));
}

static GPtrArray *
read_each (Reader *self, const RwIdlValue *object, const char *key, ReadFunc read)
{
  GPtrArray *results = rw_schema_new_array (self->schema);
  const RwIdlValue *array = get (self, object, key, RW_IDL_VALUE_LIST);
  if (array != NULL)
    RW_FOR_EACH (RwIdlValue, item, array->items)
      read (self, item, results);
  return results;
}

static const char *
read_doc (Reader *self, const RwIdlValue *object)
{
  const RwIdlValue *json = get (self, object, "doc", RW_IDL_VALUE_STRING);
  if (json == NULL)
    return NULL;
  char *doc = rw_schema_keep (self->schema, g_strdup (json->text));
  g_strstrip (doc);
  return *doc != '\0' ? doc : NULL;
}

/* Reads a nullable object of strings, as RwIdlAnnotations. */
static GPtrArray *
read_strings (Reader *self, const RwIdlValue *json)
{
  if (json == NULL || !expect_object (self, json, NULL))
    return NULL;

  GPtrArray *annotations = rw_schema_new_array (self->schema);
  for (guint i = 0; i < json->keys->len; i++)
    {
      const RwIdlValue *key = json->keys->pdata[i];
      const RwIdlValue *value = json->items->pdata[i];
      RwIdlAnnotation *annotation = rw_schema_new_node (self->schema, RwIdlAnnotation);
      *annotation = (RwIdlAnnotation){ .at = key->at, .name = key->text, .value = value->text };
      if (expect (self, value, RW_IDL_VALUE_STRING))
        g_ptr_array_add (annotations, annotation);
    }
  return annotations;
}

static RwIdlHead
read_head (Reader *self, const RwIdlValue *object)
{
  const RwIdlValue *name = require (self, object, "name", RW_IDL_VALUE_STRING);
  return (RwIdlHead){
    .at = name != NULL ? name->at : object->at,
    .name = name != NULL ? name->text : "",
    .doc = read_doc (self, object),
    .annotations = read_strings (self, find (object, "annotations")),
  };
}

static RwIdlType *read_type (Reader *self, const RwIdlValue *object, const char *id_key,
                             const char *details_key);

static void
read_type_details (Reader *self, const RwIdlValue *details, RwIdlType *type)
{
  if (type->kind == RW_KIND_MAP)
    {
      type->key = read_type (self, details, "keyTypeId", "keyType");
      type->element = read_type (self, details, "valueTypeId", "valueType");
    }
  else if (rw_idl_type_is_container (type))
    type->element = read_type (self, details, "elemTypeId", "elemType");
  type->annotations = read_strings (self, find (details, "annotations"));
}

/* A type is a pair of keys: its kind, and an object with whatever else that kind needs. */
static RwIdlType *
read_type (Reader *self, const RwIdlValue *object, const char *id_key, const char *details_key)
{
  const RwIdlValue *id = require (self, object, id_key, RW_IDL_VALUE_STRING);
  const RwIdlValue *details = find (object, details_key);
  if (id == NULL
      || (details != NULL
          && !expect_object (self, details,
                             KEYS ("typeId", "class", "typedef", "annotations", "elemTypeId",
                                   "elemType", "keyTypeId", "keyType", "valueTypeId",
                                   "valueType"))))
    return NULL;

  RwIdlType *type = rw_schema_new_node (self->schema, RwIdlType);
  type->at = id->at;

  /* Beside a class, Apache repeats the annotations of its definition, so those are left unread. */
  const char *name_key = details != NULL && find (details, "typedef") != NULL ? "typedef" : "class";
  const RwIdlValue *name
      = details != NULL ? get (self, details, name_key, RW_IDL_VALUE_STRING) : NULL;
  if (name != NULL)
    {
      *type = (RwIdlType){ .at = name->at, .name = name->text };
      return type;
    }

  const char *kind = fold_case (self, id);
  if (g_strv_contains (named_kinds, kind))
    return rw_reject_null (self->diagnostics, id->at,
                           "this type needs a \"%s\" object with its \"class\"", details_key);
  if (!rw_idl_parse_kind (kind, &type->kind))
    return rw_reject_null (self->diagnostics, id->at, "unknown %s \"%.255s\"%s", id_key, id->text,
                           suggest_type_id (self, kind));
  if (details == NULL && rw_idl_type_is_container (type))
    return rw_reject_null (self->diagnostics, id->at, "a %s needs a \"%s\" object", id->text,
                           details_key);
  if (details != NULL)
    read_type_details (self, details, type);
  return type;
}

static void
read_field (Reader *self, const RwIdlValue *json, GPtrArray *fields)
{
  if (!expect_object (self, json, KEYS (HEAD_KEYS, "key", "typeId", "type", "required", "default")))
    return;

  RwIdlField *field = rw_schema_new_node (self->schema, RwIdlField);
  g_ptr_array_add (fields, field);
  field->head = read_head (self, json);
  field->type = read_type (self, json, "typeId", "type");
  field->written_default = find (json, "default");
  field->has_id = get_integer (self, json, "key", &field->id);

  const RwIdlValue *requiredness = get (self, json, "required", RW_IDL_VALUE_STRING);
  const char *word = requiredness != NULL ? fold_case (self, requiredness) : "req_out";
  if (g_str_equal (word, "req_out"))
    field->requiredness = RW_IDL_DEFAULT_REQUIREDNESS;
  else if (g_str_equal (word, "required"))
    field->requiredness = RW_IDL_REQUIRED;
  else if (g_str_equal (word, "optional"))
    field->requiredness = RW_IDL_OPTIONAL;
  else
    rw_diagnostics_error (self->diagnostics, requiredness->at,
                          "expected \"required\", \"optional\" or \"req_out\"");
}

static void
read_enum_member (Reader *self, const RwIdlValue *json, GPtrArray *members)
{
  if (!expect_object (self, json, KEYS (HEAD_KEYS, "value")))
    return;

  RwIdlEnumMember *member = rw_schema_new_node (self->schema, RwIdlEnumMember);
  g_ptr_array_add (members, member);
  member->head = read_head (self, json);
  member->has_value = get_integer (self, json, "value", &member->value);
}

static void
read_function (Reader *self, const RwIdlValue *json, GPtrArray *functions)
{
  if (!expect_object (
          self, json,
          KEYS (HEAD_KEYS, "returnTypeId", "returnType", "oneway", "arguments", "exceptions")))
    return;

  RwIdlFunction *function = rw_schema_new_node (self->schema, RwIdlFunction);
  g_ptr_array_add (functions, function);
  function->head = read_head (self, json);
  function->is_oneway = get_flag (self, json, "oneway");
  function->arguments = read_each (self, json, "arguments", read_field);
  function->exceptions = read_each (self, json, "exceptions", read_field);

  const RwIdlValue *returns = find (json, "returnTypeId");
  if (returns == NULL || !g_str_equal (fold_case (self, returns), "void"))
    function->returns = read_type (self, json, "returnTypeId", "returnType");
}

static RwIdlDefinitionKind
read_struct_kind (Reader *self, const RwIdlValue *json, RwLocation at)
{
  gboolean is_exception = get_flag (self, json, "isException");
  if (!get_flag (self, json, "isUnion"))
    return is_exception ? RW_IDL_EXCEPTION : RW_IDL_STRUCT;
  if (is_exception)
    rw_diagnostics_error (self->diagnostics, at, "an exception cannot be a union");
  return RW_IDL_UNION;
}

/* One of the root's arrays of definitions. */
typedef struct
{
  const char *key;
  RwIdlDefinitionKind kind;
  const char *const *known_keys;
  const char *members_key;
  ReadFunc read_member; /* NULL if its definitions have a type, and no members */
} Section;

static const Section sections[] = {
  { "enums", RW_IDL_ENUM, KEYS (HEAD_KEYS, "members"), "members", read_enum_member },
  { "typedefs", RW_IDL_TYPEDEF, KEYS (HEAD_KEYS, "typeId", "type"), NULL, NULL },
  { "structs", RW_IDL_STRUCT, KEYS (HEAD_KEYS, "isException", "isUnion", "fields"), "fields",
    read_field },
  { "constants", RW_IDL_CONSTANT, KEYS (HEAD_KEYS, "typeId", "type", "value"), NULL, NULL },
  { "services", RW_IDL_SERVICE, KEYS (HEAD_KEYS, "extends", "functions"), "functions",
    read_function },
};

static void
read_definition (Reader *self, const RwIdlValue *json, const Section *section)
{
  if (!expect_object (self, json, section->known_keys))
    return;

  RwIdlDefinition *definition = rw_schema_add_definition (self->schema, self->file, section->kind);
  definition->head = read_head (self, json);
  if (section->kind == RW_IDL_STRUCT)
    definition->kind = read_struct_kind (self, json, definition->head.at);

  const RwIdlValue *base = get (self, json, "extends", RW_IDL_VALUE_STRING);
  if (base != NULL)
    {
      definition->base_name = base->text;
      definition->base_at = base->at;
    }

  if (section->read_member != NULL)
    definition->members = read_each (self, json, section->members_key, section->read_member);
  else
    definition->type = read_type (self, json, "typeId", "type");
  definition->written_value = find (json, "value");
  if (section->kind == RW_IDL_CONSTANT && definition->written_value == NULL)
    rw_diagnostics_error (self->diagnostics, json->at, "this object needs \"value\"");
}

static void
read_include_path (Reader *self, const RwIdlValue *json, GPtrArray *includes)
{
  RwIdlInclude *include = rw_schema_new_node (self->schema, RwIdlInclude);
  *include = (RwIdlInclude){ .at = json->at, .path = json->text };
  if (expect (self, json, RW_IDL_VALUE_STRING))
    g_ptr_array_add (includes, include);
}

/* Apache names an include without its folder or extension. */
static void
read_includes (Reader *self, const RwIdlValue *root)
{
  gboolean has_paths = find (root, "includePaths") != NULL;
  self->file->includes
      = read_each (self, root, has_paths ? "includePaths" : "includes", read_include_path);
  if (!has_paths)
    RW_FOR_EACH (RwIdlInclude, include, self->file->includes)
      include->path = rw_schema_printf (self->schema, "%s.thrift", include->path);
}

static void
read_namespaces (Reader *self, const RwIdlValue *root)
{
  const GPtrArray *pairs = read_strings (self, find (root, "namespaces"));
  const RwIdlValue *annotations = find (root, "namespaceAnnotations");
  if (pairs == NULL || (annotations != NULL && !expect_object (self, annotations, NULL)))
    return;

  RW_FOR_EACH (RwIdlAnnotation, pair, pairs)
    {
      RwIdlNamespace *entry = rw_schema_new_node (self->schema, RwIdlNamespace);
      *entry = (RwIdlNamespace){ .head = { .at = pair->at, .name = pair->name },
                                 .value = pair->value };
      if (annotations != NULL && self->file->namespaces->len <= RW_IDL_MAX_NAMESPACES)
        entry->head.annotations = read_strings (self, find (annotations, pair->name));
      g_ptr_array_add (self->file->namespaces, entry);
    }
}

void
rw_parse_json_idl (RwSchema *schema, RwIdlFile *file)
{
  Reader reader = { schema, &schema->diagnostics, file };
  RwLocation at = { &file->source, 0 };
  g_autoptr (GError) error = NULL;
  g_autoptr (cJSON) tree = rw_json_parse_text (file->source.text, &at.offset, &error);
  const RwIdlValue *root = tree != NULL
                               ? convert (&reader, tree)
                               : rw_reject_null (reader.diagnostics, at, "%s", error->message);
  if (root == NULL
      || !expect_object (&reader, root,
                         KEYS ("name", "doc", "namespaces", "namespaceAnnotations", "includes",
                               "includePaths", "enums", "typedefs", "structs", "constants",
                               "services")))
    return;

  file->doc = read_doc (&reader, root);
  read_namespaces (&reader, root);
  read_includes (&reader, root);
  for (gsize i = 0; i < G_N_ELEMENTS (sections); i++)
    {
      const RwIdlValue *array = get (&reader, root, sections[i].key, RW_IDL_VALUE_LIST);
      for (guint j = 0; array != NULL && j < array->items->len; j++)
        read_definition (&reader, array->items->pdata[j], &sections[i]);
    }
}
