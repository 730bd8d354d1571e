/* Evaluates constants and defaults: each written value becomes one that fits its type. */
#include "codegen/rw-check.h"
#include "runtime/wire/rw-bytes.h"
#include "runtime/wire/rw-text.h"

#include <math.h>

/* Constants that name each other can double at every step, so their spelled-out size is bounded.
 * A value costs one, and a string one more for each 16 bytes. */
#define MAX_COST 1000000

typedef struct
{
  RwSchema *schema;
  RwDiagnostics *diagnostics;
  const RwIdlFile *file; /* where names are looked up */
  guint depth;
  GHashTable *warned; /* RwIdlValue */
} Scope;

static const RwIdlValue *evaluate (Scope scope, const RwIdlType *type, const RwIdlValue *value);

static gboolean
spend (Scope scope, const RwIdlValue *value, gsize cost)
{
  gboolean was_spent = scope.schema->value_cost > MAX_COST;
  scope.schema->value_cost += cost;
  if (scope.schema->value_cost > MAX_COST && !was_spent)
    rw_diagnostics_error (scope.diagnostics, value->at,
                          "constants and defaults come to more than %d values", MAX_COST);
  return scope.schema->value_cost <= MAX_COST;
}

/* For a value that Apache's compiler takes, though it is not quite of its type. A constant is
 * evaluated again at each use, so only the first time counts. */
#define warn_once(scope, value, ...)                                          \
  G_STMT_START                                                                \
  {                                                                           \
    if (g_hash_table_add ((scope).warned, (gpointer) (value)))                \
      rw_diagnostics_warning ((scope).diagnostics, (value)->at, __VA_ARGS__); \
  }                                                                           \
  G_STMT_END

static RwIdlValue *
new_value (Scope scope, RwIdlValueKind kind, const RwIdlValue *origin)
{
  RwIdlValue *value = rw_schema_new_node (scope.schema, RwIdlValue);
  *value = (RwIdlValue){ .at = origin->at, .kind = kind, .text = "" };
  return value;
}

static const RwIdlValue *
new_integer (Scope scope, const RwIdlValue *origin, gint64 integer)
{
  RwIdlValue *value = new_value (scope, RW_IDL_VALUE_INTEGER, origin);
  value->integer = integer;
  return value;
}

static const RwIdlValue *
report_mismatch (Scope scope, const RwIdlType *type, const RwIdlValue *value)
{
  static const char *const kinds[] = {
    [RW_IDL_VALUE_INTEGER] = "an integer", [RW_IDL_VALUE_DOUBLE] = "a floating-point number",
    [RW_IDL_VALUE_STRING] = "a string",    [RW_IDL_VALUE_NAME] = "a name",
    [RW_IDL_VALUE_LIST] = "a list",        [RW_IDL_VALUE_MAP] = "a map",
  };
  return rw_reject_null (scope.diagnostics, value->at, "expected a value of type %s, found %s",
                         rw_idl_type_to_string (scope.schema, type), kinds[value->kind]);
}

/* JSON has to quote a map's keys, and an i64 that a double would round. */
static gboolean
is_quoted_number (const RwIdlValue *value)
{
  return value->kind == RW_IDL_VALUE_STRING && value->at.source->is_json && value->length > 0
         && strspn (value->text, G_CSET_DIGITS "+-.eE") == value->length;
}

static const RwIdlValue *
evaluate_integer (Scope scope, const RwIdlType *type, const RwIdlValue *value)
{
  static const gint64 maxima[] = {
    [RW_KIND_BOOL] = 1,         [RW_KIND_I8] = G_MAXINT8,   [RW_KIND_I16] = G_MAXINT16,
    [RW_KIND_I32] = G_MAXINT32, [RW_KIND_I64] = G_MAXINT64, [RW_KIND_ENUM] = G_MAXINT32,
  };
  gint64 max = maxima[type->kind];
  gint64 min = type->kind == RW_KIND_BOOL ? 0 : -max - 1;
  gint64 integer = value->integer;
  const char *name = rw_idl_type_to_string (scope.schema, type);

  if (value->kind == RW_IDL_VALUE_DOUBLE && fabs (value->real) >= 0x1p63)
    return rw_reject_null (scope.diagnostics, value->at, "%.40s is out of range for %s",
                           value->text, name);
  if (value->kind != RW_IDL_VALUE_INTEGER
      && !(is_quoted_number (value)
           && g_ascii_string_to_signed (value->text, 10, G_MININT64, G_MAXINT64, &integer, NULL)))
    return report_mismatch (scope, type, value);

  if (type->kind == RW_KIND_ENUM && rw_idl_enum_find_value (type->definition, integer) == NULL)
    return rw_reject_null (scope.diagnostics, value->at,
                           "%s has no member with the value %" G_GINT64_FORMAT, name, integer);
  if (integer >= min && integer <= max)
    return new_integer (scope, value, integer);

  /* Thrift has no unsigned types, so people write an i8's bits as 0xff. */
  if (type->kind != RW_KIND_BOOL && (integer < min || integer / 2 > max))
    return rw_reject_null (scope.diagnostics, value->at,
                           "%" G_GINT64_FORMAT " is out of range for %s (%" G_GINT64_FORMAT
                           " to %" G_GINT64_FORMAT ")",
                           integer, name, min, max);
  gint64 taken = type->kind == RW_KIND_BOOL ? integer > 0 : integer + 2 * min;
  warn_once (scope, value,
             "%" G_GINT64_FORMAT " is out of range for %s, and is taken as %" G_GINT64_FORMAT,
             integer, name, taken);
  return new_integer (scope, value, taken);
}

static const RwIdlValue *
evaluate_double (Scope scope, const RwIdlType *type, const RwIdlValue *value)
{
  RwIdlValue *result = new_value (scope, RW_IDL_VALUE_DOUBLE, value);
  char *rest = "";
  if (value->kind == RW_IDL_VALUE_INTEGER)
    result->real = (double) value->integer;
  else if (value->kind == RW_IDL_VALUE_DOUBLE)
    result->real = value->real;
  else if (is_quoted_number (value))
    result->real = g_ascii_strtod (value->text, &rest);
  else
    return report_mismatch (scope, type, value);
  return *rest == '\0' && isfinite (result->real) ? result : report_mismatch (scope, type, value);
}

/* JSON IDL lists the bytes of binary that is not text. */
static const RwIdlValue *
evaluate_byte_list (Scope scope, const RwIdlValue *value)
{
  char *bytes = rw_schema_keep (scope.schema, g_malloc0 (value->items->len + 1));
  RwIdlValue *result = new_value (scope, RW_IDL_VALUE_STRING, value);
  result->text = bytes;
  RW_FOR_EACH (RwIdlValue, item, value->items)
    {
      if (item->kind != RW_IDL_VALUE_INTEGER || item->integer < 0 || item->integer > 255)
        return rw_reject_null (scope.diagnostics, item->at, "expected a byte, from 0 to 255");
      bytes[result->length++] = (char) item->integer;
    }
  return spend (scope, value, result->length / 16) ? result : NULL;
}

static const RwIdlValue *
evaluate_string (Scope scope, const RwIdlType *type, const RwIdlValue *value)
{
  if (type->kind == RW_KIND_BINARY && value->kind == RW_IDL_VALUE_LIST && value->at.source->is_json)
    return evaluate_byte_list (scope, value);
  if (value->kind != RW_IDL_VALUE_STRING)
    return report_mismatch (scope, type, value);

  if (type->kind == RW_KIND_STRING && !rw_utf8_is_valid (value->text, value->length))
    return rw_reject_null (scope.diagnostics, value->at,
                           "a string must be UTF-8; use binary for other bytes");
  return spend (scope, value, value->length / 16) ? value : NULL;
}

static const RwIdlValue *
evaluate_uuid (Scope scope, const RwIdlType *type, const RwIdlValue *value)
{
  if (value->kind != RW_IDL_VALUE_STRING)
    return report_mismatch (scope, type, value);

  gboolean has_braces
      = value->length >= 2 && value->text[0] == '{' && value->text[value->length - 1] == '}';
  gsize length = has_braces ? value->length - 2 : value->length;
  g_autofree char *text = g_strndup (value->text + has_braces, RW_UUID_TEXT_LENGTH);
  char *bytes = rw_schema_keep (scope.schema, g_malloc0 (sizeof (RwUuid) + 1));
  if (length != RW_UUID_TEXT_LENGTH || !rw_uuid_parse (text, (RwUuid *) bytes))
    return rw_reject_null (scope.diagnostics, value->at,
                           "expected a uuid such as \"00112233-4455-6677-8899-aabbccddeeff\"");

  RwIdlValue *result = new_value (scope, RW_IDL_VALUE_STRING, value);
  result->text = bytes;
  result->length = sizeof (RwUuid);
  return result;
}

static gboolean
append_evaluated (Scope scope, GPtrArray *results, const RwIdlType *type, const RwIdlValue *value)
{
  const RwIdlValue *result = evaluate (scope, type, value);
  if (result != NULL)
    g_ptr_array_add (results, (gpointer) result);
  return result != NULL;
}

/* Appends bytes that two checked values of one type share only if they are equal. */
static void
append_identity (GString *out, const RwIdlValue *value)
{
  g_string_append_printf (out, "(%" G_GINT64_FORMAT " %a %zu:", value->integer, value->real + 0.0,
                          value->length);
  g_string_append_len (out, value->text, (gssize) value->length);
  for (guint i = 0; value->items != NULL && i < value->items->len; i++)
    {
      if (value->fields != NULL)
        g_string_append (out, ((RwIdlHead *) value->fields->pdata[i])->name);
      if (value->keys != NULL)
        append_identity (out, value->keys->pdata[i]);
      append_identity (out, value->items->pdata[i]);
    }
  g_string_append_c (out, ')');
}

/* Keeps a set's member or a map's key in the first place that has it, and the key's last value.
 * @written are the members or keys as they stand in the IDL. */
static void
merge_repeats (Scope scope, RwIdlValue *result, const GPtrArray *written)
{
  GPtrArray *keys = result->keys != NULL ? result->keys : result->items;
  if (keys->len < 2)
    return;

  g_autoptr (GHashTable) slots
      = g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
  gint n_kept = 0;
  for (guint i = 0; i < keys->len; i++)
    {
      GString *text = g_string_new (NULL);
      append_identity (text, keys->pdata[i]);
      g_autoptr (GBytes) identity = g_string_free_to_bytes (text);
      gpointer *slot = g_hash_table_lookup (slots, identity);
      if (slot == NULL)
        {
          keys->pdata[n_kept] = keys->pdata[i];
          slot = &result->items->pdata[n_kept++];
          g_hash_table_insert (slots, g_steal_pointer (&identity), slot);
        }
      else if (result->keys != NULL)
        warn_once (scope, (RwIdlValue *) written->pdata[i],
                   "this key is given twice, and its last value counts");
      *slot = result->items->pdata[i];
    }
  g_ptr_array_set_size (keys, n_kept);
  g_ptr_array_set_size (result->items, n_kept);
}

/* As Apache's compiler does, this and evaluate_map() take {} or [] for any empty container. */
static const RwIdlValue *
evaluate_list (Scope scope, const RwIdlType *type, const RwIdlValue *value)
{
  if (value->items == NULL || (value->kind != RW_IDL_VALUE_LIST && value->items->len > 0))
    return report_mismatch (scope, type, value);

  RwIdlValue *result = new_value (scope, RW_IDL_VALUE_LIST, value);
  result->items = rw_schema_new_array (scope.schema);
  RW_FOR_EACH (RwIdlValue, item, value->items)
    if (!append_evaluated (scope, result->items, type->element, item))
      return NULL;
  if (type->kind == RW_KIND_SET)
    merge_repeats (scope, result, value->items);
  return result;
}

static const RwIdlValue *
evaluate_map (Scope scope, const RwIdlType *type, const RwIdlValue *value)
{
  /* A list stands for a map if it is empty, or in JSON if it holds pairs. */
  gboolean is_pairs = value->keys == NULL;
  if (value->items == NULL || (is_pairs && !value->at.source->is_json && value->items->len > 0))
    return report_mismatch (scope, type, value);

  RwIdlValue *result = new_value (scope, RW_IDL_VALUE_MAP, value);
  result->keys = rw_schema_new_array (scope.schema);
  result->items = rw_schema_new_array (scope.schema);
  for (guint i = 0; i < value->items->len; i++)
    {
      const RwIdlValue *item = value->items->pdata[i];
      if (is_pairs && (item->kind != RW_IDL_VALUE_LIST || item->items->len != 2))
        return rw_reject_null (scope.diagnostics, item->at, "expected [key, value]");

      const RwIdlValue *key = is_pairs ? item->items->pdata[0] : value->keys->pdata[i];
      if (!append_evaluated (scope, result->keys, type->key, key)
          || !append_evaluated (scope, result->items, type->element,
                                is_pairs ? item->items->pdata[1] : item))
        return NULL;
    }
  merge_repeats (scope, result, is_pairs ? value->items : value->keys);
  return result;
}

static const char *
suggest_member (Scope scope, const RwIdlDefinition *definition, const char *name)
{
  RwSuggestion suggestion = { .word = name };
  if (!rw_diagnostics_is_full (scope.diagnostics))
    RW_FOR_EACH (RwIdlHead, member, definition->members)
      rw_suggestion_consider (&suggestion, member->name);
  return rw_schema_keep (scope.schema, rw_suggestion_to_hint (&suggestion));
}

/* Maps each field that @value names to its written value. */
static gboolean
index_fields (Scope scope, const RwIdlDefinition *definition, const RwIdlValue *value,
              GHashTable *given)
{
  for (guint i = 0; i < value->keys->len; i++)
    {
      const RwIdlValue *key = value->keys->pdata[i];
      if (key->kind != RW_IDL_VALUE_STRING && key->kind != RW_IDL_VALUE_NAME)
        return rw_reject (scope.diagnostics, key->at, "expected the name of a field of %s",
                          definition->head.name);

      RwIdlField *field = g_hash_table_lookup (definition->members_by_name, key->text);
      if (field == NULL)
        return rw_reject (scope.diagnostics, key->at, "%s has no field '%.255s'%s",
                          definition->head.name, key->text,
                          suggest_member (scope, definition, key->text));
      if (!g_hash_table_insert (given, field, value->items->pdata[i]))
        warn_once (scope, key, "'%s' is given twice, and its last value counts", key->text);
    }
  if (definition->kind == RW_IDL_UNION && g_hash_table_size (given) > 1)
    return rw_reject (scope.diagnostics, value->at, "a union holds only one member");
  return TRUE;
}

static const RwIdlValue *
evaluate_struct (Scope scope, const RwIdlType *type, const RwIdlValue *value)
{
  const RwIdlDefinition *definition = type->definition;
  if (value->kind != RW_IDL_VALUE_MAP)
    return report_mismatch (scope, type, value);

  g_autoptr (GHashTable) given = g_hash_table_new (NULL, NULL);
  if (!spend (scope, value, definition->members->len)
      || !index_fields (scope, definition, value, given))
    return NULL;

  RwIdlValue *result = new_value (scope, RW_IDL_VALUE_LIST, value);
  result->declared = definition->members;
  result->fields = rw_schema_new_array (scope.schema);
  result->items = rw_schema_new_array (scope.schema);
  RW_FOR_EACH (RwIdlField, field, definition->members)
    {
      Scope field_scope = scope;
      const RwIdlValue *written = g_hash_table_lookup (given, field);
      if (written == NULL && (definition->kind != RW_IDL_UNION || value->keys->len == 0))
        {
          written = field->written_default;
          field_scope.file = definition->file;
        }
      if (written == NULL)
        continue;
      if (!append_evaluated (field_scope, result->items, field->type, written))
        return NULL;
      g_ptr_array_add (result->fields, field);
    }
  return result;
}

/* Evaluates a constant's text as @type, so that an i32 constant can fill an i64 or a double. */
static const RwIdlValue *
evaluate_constant (Scope scope, const RwIdlType *type, RwIdlDefinition *constant, RwLocation use)
{
  if (constant->state == RW_IDL_VISITING)
    return rw_reject_null (scope.diagnostics, use,
                           "const '%s' is part of a cycle: its value needs itself",
                           constant->head.name);
  if (constant->state == RW_IDL_INVALID)
    return NULL;

  RwIdlState state = constant->state;
  guint n_errors = scope.diagnostics->n_errors;
  scope.file = constant->file;
  constant->state = RW_IDL_VISITING;
  const RwIdlValue *result = evaluate (scope, type, constant->written_value);
  constant->state = result != NULL || state == RW_IDL_VALID ? state : RW_IDL_INVALID;

  if (state == RW_IDL_VALID && scope.diagnostics->n_errors > n_errors)
    rw_diagnostics_note (scope.diagnostics, use, "the constant is used here");
  return result;
}

/* Returns: (nullable): the `Enum` of `Enum.MEMBER` */
static const RwIdlDefinition *
find_enum (Scope scope, const char *name)
{
  const RwIdlDefinition *definition = rw_idl_lookup (scope.file, name);
  if (definition != NULL && definition->kind == RW_IDL_TYPEDEF)
    definition = rw_idl_type_resolve (definition->type)->definition;
  return definition != NULL && definition->kind == RW_IDL_ENUM ? definition : NULL;
}

/* Where an enum is expected, Apache's compiler looks only at what follows the last dot. So IDL
 * often leaves out the include of `paint.Tint.BLUE`, and sometimes names the wrong enum. */
static const RwIdlValue *
evaluate_member (Scope scope, const RwIdlType *type, const RwIdlValue *value)
{
  const char *name = value->text;
  const char *dot = strrchr (name, '.');
  const char *member_name = dot != NULL ? dot + 1 : name;
  g_autofree char *enum_name = g_strndup (name, dot != NULL ? dot - name : 0);
  const RwIdlDefinition *named = find_enum (scope, enum_name);
  const RwIdlDefinition *owner = type->kind == RW_KIND_ENUM ? type->definition : named;
  if (owner == NULL)
    return rw_reject_null (scope.diagnostics, value->at, "unknown constant '%s'%s", name,
                           rw_idl_suggest (scope.schema, scope.file, name, RW_IDL_WANT_VALUE));

  const RwIdlEnumMember *member = g_hash_table_lookup (owner->members_by_name, member_name);
  if (member == NULL)
    return rw_reject_null (scope.diagnostics, value->at, "%s has no member '%s'%s",
                           owner->head.name, member_name,
                           suggest_member (scope, owner, member_name));
  if (named != NULL ? named != owner : dot != NULL && !g_str_equal (enum_name, owner->head.name))
    warn_once (scope, value, "'%s' is taken as %s.%s.%s", name, owner->file->name, owner->head.name,
               member_name);
  return evaluate (scope, type, new_integer (scope, value, member->value));
}

static const RwIdlValue *
evaluate_name (Scope scope, const RwIdlType *type, const RwIdlValue *value)
{
  const char *name = value->text;
  if (g_str_equal (name, "true") || g_str_equal (name, "false"))
    return evaluate (scope, type, new_integer (scope, value, *name == 't'));

  RwIdlDefinition *constant = rw_idl_lookup_constant (scope.file, name);
  return constant != NULL ? evaluate_constant (scope, type, constant, value->at)
                          : evaluate_member (scope, type, value);
}

/* Apache's compiler makes an empty container of any scalar. These are the ones that mean it. */
static gboolean
means_nothing (Scope scope, const RwIdlValue *value)
{
  static const char *const words[] = { "null", "nil", "none", "empty", NULL };
  if (value->kind != RW_IDL_VALUE_NAME)
    return (value->kind == RW_IDL_VALUE_INTEGER && value->integer == 0)
           || (value->kind == RW_IDL_VALUE_STRING && value->length == 0);

  g_autofree char *word = g_ascii_strdown (value->text, -1);
  return g_strv_contains (words, word) && rw_idl_lookup_constant (scope.file, value->text) == NULL;
}

static const RwIdlValue *
evaluate (Scope scope, const RwIdlType *type, const RwIdlValue *value)
{
  if (!type->is_valid || rw_diagnostics_is_full (scope.diagnostics) || !spend (scope, value, 1))
    return NULL;
  if (++scope.depth > RW_DEFAULT_MAX_DEPTH)
    return rw_reject_null (scope.diagnostics, value->at,
                           "this value nests more than %d deep, counting constants and defaults",
                           RW_DEFAULT_MAX_DEPTH);

  type = rw_idl_type_resolve (type);
  if (rw_idl_type_is_container (type) && means_nothing (scope, value))
    {
      warn_once (scope, value, "this is taken as an empty %s", rw_kind_get_name (type->kind));
      RwIdlValue *empty = new_value (scope, RW_IDL_VALUE_LIST, value);
      empty->items = rw_schema_new_array (scope.schema);
      value = empty;
    }
  if (value->kind == RW_IDL_VALUE_NAME)
    return evaluate_name (scope, type, value);

  switch (type->kind)
    {
    case RW_KIND_DOUBLE:
      return evaluate_double (scope, type, value);
    case RW_KIND_STRING:
    case RW_KIND_BINARY:
      return evaluate_string (scope, type, value);
    case RW_KIND_UUID:
      return evaluate_uuid (scope, type, value);
    case RW_KIND_LIST:
    case RW_KIND_SET:
      return evaluate_list (scope, type, value);
    case RW_KIND_MAP:
      return evaluate_map (scope, type, value);
    case RW_KIND_STRUCT:
    case RW_KIND_UNION:
      return evaluate_struct (scope, type, value);
    default:
      return evaluate_integer (scope, type, value);
    }
}

void
rw_check_values (RwSchema *schema, RwIdlFile *file)
{
  g_autoptr (GHashTable) warned = g_hash_table_new (NULL, NULL);
  Scope scope = { schema, &schema->diagnostics, file, 0, warned };

  RW_FOR_EACH (RwIdlDefinition, constant, file->definitions)
    if (constant->kind == RW_IDL_CONSTANT)
      {
        constant->value = evaluate_constant (scope, constant->type, constant, constant->head.at);
        constant->state = constant->value != NULL ? RW_IDL_VALID : RW_IDL_INVALID;
      }

  RW_FOR_EACH (RwIdlDefinition, definition, file->structs)
    RW_FOR_EACH (RwIdlField, field, definition->members)
      if (field->written_default != NULL)
        field->default_value = evaluate (scope, field->type, field->written_default);
}
