/* JSON to values, by walking descriptors beside the parsed tree. */
#include "runtime/wire/rw-json-print.h"
#include "runtime/wire/rw-kept.h"
#include "runtime/wire/rw-protocols.h"
#include "runtime/wire/rw-text.h"

#define BASE64_ALPHABET G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/"

static gboolean
fail_expecting (RwBuilder *self, const char *expected, const cJSON *node)
{
  return rw_json_fail_expecting (expected, node, &self->fault.cause);
}

static void
blame (RwBuilder *self, const cJSON *node)
{
  if (!self->fault.has_place)
    self->fault.place = node->valueint;
  self->fault.has_place = TRUE;
}

static gboolean
read_bool (RwBuilder *self, const cJSON *node, bool *value)
{
  *value = cJSON_IsTrue (node);
  return cJSON_IsBool (node) || fail_expecting (self, "true or false", node);
}

static gboolean
read_integer (RwBuilder *self, const cJSON *node, const RwDescriptor *type, gpointer value)
{
  gint64 integer;
  if (type->kind == RW_KIND_I64 && cJSON_IsString (node))
    {
      if (!g_ascii_string_to_signed (node->valuestring, 10, G_MININT64, G_MAXINT64, &integer, NULL))
        return fail_expecting (self, "an integer of 64 bits", node);
    }
  else if (!rw_json_get_integer (node, &integer, &self->fault.cause))
    return FALSE;

  return rw_integer_store_checked (type, value, integer, &self->fault);
}

static gboolean
read_enum (RwBuilder *self, const cJSON *node, const RwDescriptor *type, gint32 *value)
{
  if (cJSON_IsString (node))
    return rw_enum_parse (type, node->valuestring, value, &self->fault.cause);
  if (cJSON_IsNumber (node))
    return read_integer (self, node, type, value);
  g_autofree char *expected = g_strconcat ("a name or number of ", type->name, NULL);
  return fail_expecting (self, expected, node);
}

static gboolean
read_text (RwBuilder *self, const char *text, RwString *value)
{
  char *data = rw_builder_take (self, strlen (text) + 1, 1);
  if (data != NULL)
    *value = (RwString){ data, rw_json_copy_string (data, text) };
  return data != NULL;
}

/* GLib's decoder would pass over anything that is not base64. The padding may be left out. */
static gboolean
read_base64 (RwBuilder *self, const cJSON *node, RwBinary *value)
{
  static const char *const paddings[] = { "", NULL, "==", "=" };
  if (!cJSON_IsString (node))
    return fail_expecting (self, "base64", node);
  const char *text = node->valuestring;
  gsize n_digits = strspn (text, BASE64_ALPHABET);
  const char *padding = paddings[n_digits % 4];
  if (padding == NULL || (text[n_digits] != '\0' && strcmp (text + n_digits, padding) != 0))
    return fail_expecting (self, "base64", node);

  guint8 *data = rw_builder_take (self, n_digits / 4 + 1, 3);
  if (data == NULL)
    return FALSE;
  int state = 0;
  guint saved = 0;
  gsize length = g_base64_decode_step (text, n_digits, data, &state, &saved);
  length += g_base64_decode_step (padding, strlen (padding), data + length, &state, &saved);
  *value = (RwBinary){ data, length };
  return TRUE;
}

static gboolean
read_embedded (RwBuilder *self, const cJSON *node, RwBinary *value)
{
  RwOutput output;
  guint8 *cursor = rw_output_open (&output, NULL);
  output.depth_left = self->depth_left;
  cursor = rw_print_tree (&output, cursor, node);
  g_autoptr (GBytes) text = rw_output_close (&output, cursor, &self->fault.cause);
  if (text == NULL)
    return FALSE;

  gsize length = g_bytes_get_size (text);
  guint8 *data = rw_builder_take (self, length, 1);
  if (data == NULL)
    return FALSE;
  *value = (RwBinary){ memcpy (data, g_bytes_get_data (text, NULL), length), length };
  return TRUE;
}

static gboolean
read_uuid (RwBuilder *self, const cJSON *node, RwUuid *value)
{
  return (cJSON_IsString (node) && rw_uuid_parse (node->valuestring, value))
         || fail_expecting (self, "a uuid of 8-4-4-4-12 hex digits", node);
}

gboolean
rw_json_read_scalar (RwBuilder *self, const cJSON *node, const RwDescriptor *type, gpointer value)
{
  switch (type->kind)
    {
    case RW_KIND_BOOL:
      return read_bool (self, node, value);
    case RW_KIND_DOUBLE:
      return rw_json_get_double (node, value, &self->fault.cause);
    case RW_KIND_STRING:
      return cJSON_IsString (node) ? read_text (self, node->valuestring, value)
                                   : fail_expecting (self, "a string", node);
    case RW_KIND_BINARY:
      return type->flags & RW_DESCRIPTOR_JSON_EMBEDDED ? read_embedded (self, node, value)
                                                       : read_base64 (self, node, value);
    case RW_KIND_UUID:
      return read_uuid (self, node, value);
    case RW_KIND_ENUM:
      return read_enum (self, node, type, value);
    default:
      return read_integer (self, node, type, value);
    }
}

static gboolean read_value (RwBuilder *self, const cJSON *node, const RwDescriptor *type,
                            gpointer value);

/* Reads the items of a run, from items[*index] on. Each has a node only while it is read. */
static gboolean
read_run (RwBuilder *self, const cJSON *run, const RwDescriptor *element, guint8 *items,
          gsize *index)
{
  const char *text = run->valuestring;
  for (gsize end = *index + (gsize) run->valuedouble; *index < end;
       ++*index, text = rw_json_skip_item (text))
    {
      char digits[RW_JSON_LONGEST_QUOTED_INTEGER];
      cJSON item = { .type = cJSON_Number,
                     .valuestring = (char *) text,
                     .valueint = run->valueint + (int) (text - run->valuestring) };
      if (*text == '"')
        {
          *(char *) mempcpy (digits, text + 1, rw_json_measure_quoted_integer (text) - 2) = '\0';
          item.type = cJSON_String;
          item.valuestring = digits;
        }
      if (!read_value (self, &item, element, items + *index * element->size))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_list (RwBuilder *self, const cJSON *node, const RwDescriptor *element, RwAnyList *list)
{
  if (!cJSON_IsArray (node))
    return fail_expecting (self, "an array", node);
  list->length = 0;
  for (const cJSON *item = node->child; item != NULL; item = item->next)
    list->length += cJSON_IsRaw (item) ? (gsize) item->valuedouble : 1;
  list->items = rw_builder_take (self, list->length, element->size);
  if (list->items == NULL)
    return FALSE;

  gsize i = 0;
  for (const cJSON *item = node->child; item != NULL; item = item->next)
    if (cJSON_IsRaw (item) ? !read_run (self, item, element, list->items, &i)
                           : !read_value (self, item, element, list->items + i * element->size))
      return rw_fault_in (&self->fault, "[%zu]", i);
    else
      i += !cJSON_IsRaw (item);
  return TRUE;
}

/* Reads the key of an object's member or of a pair, and gives the node of its value. */
static const cJSON *
read_key (RwBuilder *self, const cJSON *entry, const RwDescriptor *type, gpointer key)
{
  if (entry->string != NULL)
    return read_text (self, entry->string, key) ? entry : NULL;

  if (!cJSON_IsArray (entry))
    {
      fail_expecting (self, "a [key, value] pair", entry);
      return NULL;
    }
  if (rw_json_count_children (entry) != 2)
    return rw_fault_null (&self->fault, RW_ERROR_MALFORMED,
                          "expected a [key, value] pair, found an array of length %zu",
                          rw_json_count_children (entry));
  if (!read_value (self, entry->child, type, key))
    return rw_fault_in_null (&self->fault, ".key");
  return entry->child->next;
}

static gboolean
read_map (RwBuilder *self, const cJSON *node, const RwDescriptor *type, RwAnyMap *map)
{
  const RwDescriptor *key = type->key, *element = type->element;
  gboolean has_string_keys = key->kind == RW_KIND_STRING;
  if (!cJSON_IsArray (node) && !(has_string_keys && cJSON_IsObject (node)))
    return fail_expecting (
        self, has_string_keys ? "an object or [key, value] pairs" : "[key, value] pairs", node);

  map->length = rw_json_count_children (node);
  if ((map->keys = rw_builder_take (self, map->length, key->size)) == NULL
      || (map->values = rw_builder_take (self, map->length, element->size)) == NULL)
    return FALSE;

  gsize i = 0;
  for (const cJSON *entry = node->child; entry != NULL; entry = entry->next, i++)
    {
      const cJSON *value = read_key (self, entry, key, map->keys + i * key->size);
      if (value == NULL)
        return rw_fault_in (&self->fault, "[%zu]", i);
      if (!read_value (self, value, element, map->values + i * element->size))
        {
          rw_fault_add_entry (&self->fault, type, map, i);
          return FALSE;
        }
    }
  return TRUE;
}

static gboolean
fail_unknown_key (RwBuilder *self, const RwDescriptor *type, const cJSON *member)
{
  const char *key = member->string;
  blame (self, member);
  RwSuggestion suggestion = { .word = key };
  for (guint32 i = 0; i < type->n_fields; i++)
    rw_suggestion_consider (&suggestion, rw_field_get_json_name (&type->fields[i]));
  g_autofree char *hint = rw_suggestion_to_hint (&suggestion);
  g_autofree char *quoted = rw_text_quote (key, strlen (key));
  return rw_fault (&self->fault, RW_ERROR_MALFORMED, "unknown key %s in %s%s", quoted, type->name,
                   hint);
}

/* Sets `nodes[i]` to the member for field i, and the next to what was kept. Keys are mostly in
 * order, so each search goes on from the last. */
static gboolean
match_members (RwBuilder *self, const cJSON *object, const RwDescriptor *type, const cJSON **nodes)
{
  guint32 index = 0;
  for (const cJSON *member = object->child; member != NULL; member = member->next)
    {
      guint32 tried = 0;
      for (; tried < type->n_fields; tried++, index = (index + 1) % type->n_fields)
        if (strcmp (member->string, rw_field_get_json_name (&type->fields[index])) == 0)
          break;
      if (tried < type->n_fields)
        nodes[index] = member;
      else if ((type->flags & RW_DESCRIPTOR_LOSSLESS) && strcmp (member->string, RW_KEPT_KEY) == 0)
        nodes[type->n_fields] = member;
      else
        return fail_unknown_key (self, type, member);
    }
  return TRUE;
}

static gboolean
match_items (RwBuilder *self, const cJSON *array, const RwDescriptor *type, const cJSON **nodes)
{
  gsize length = rw_json_count_children (array);
  if (length > type->n_fields)
    return rw_fault (&self->fault, RW_ERROR_MALFORMED, "expected at most %u items, found %zu",
                     type->n_fields, length);
  for (const cJSON *item = array->child; item != NULL; item = item->next)
    *nodes++ = item;
  return TRUE;
}

static gboolean
match_fields (RwBuilder *self, const cJSON *node, const RwDescriptor *type, const cJSON **nodes)
{
  gboolean is_tuple = (type->flags & RW_DESCRIPTOR_JSON_TUPLE) != 0;
  if (cJSON_IsObject (node))
    return match_members (self, node, type, nodes);
  if (is_tuple && cJSON_IsArray (node))
    return match_items (self, node, type, nodes);
  return fail_expecting (self, is_tuple ? "an array" : "an object", node);
}

/* @node is NULL for a field that the input lacks. */
static gboolean
read_field (RwBuilder *self, const cJSON *node, const RwField *field, guint8 *owner)
{
  if (node == NULL)
    return rw_builder_omit_field (self, field, owner);

  if (cJSON_IsNull (node) && rw_field_is_pointer (field))
    {
      *(gpointer *) (owner + field->offset) = NULL;
      return rw_builder_omit_field (self, field, owner);
    }
  if (cJSON_IsNull (node) && (field->flags & RW_FIELD_OPTIONAL))
    {
      owner[field->has_offset] = false;
      return rw_builder_omit_field (self, field, owner);
    }

  gpointer value = rw_builder_set_field (self, field->type->kind, field, owner);
  return value != NULL && read_value (self, node, field->type, value);
}

static gboolean
read_kept (RwBuilder *self, const cJSON *node, RwKept *kept)
{
  self->depth_left += RW_KEPT_DEPTH;
  gboolean done = read_value (self, node, &rw_kept_descriptor, kept);
  self->depth_left -= RW_KEPT_DEPTH;
  return done || rw_fault_in (&self->fault, "." RW_KEPT_KEY);
}

static gboolean
read_struct (RwBuilder *self, const cJSON *node, const RwDescriptor *type, guint8 *value)
{
  g_autofree const cJSON **nodes = g_new0 (const cJSON *, type->n_fields + 1);
  if (!match_fields (self, node, type, nodes))
    return FALSE;

  rw_struct_start (type, value);
  for (guint32 i = 0; i < type->n_fields; i++)
    if (!read_field (self, nodes[i], &type->fields[i], value))
      return rw_fault_in (&self->fault, ".%s", rw_field_get_json_name (&type->fields[i]));

  if (type->kind == RW_KIND_UNION && rw_count_members (type, value) > 1)
    return rw_fault (&self->fault, RW_ERROR_MALFORMED, RW_SECOND_MEMBER, type->name);
  const cJSON *kept = nodes[type->n_fields];
  return kept == NULL || read_kept (self, kept, rw_kept_of (type, value));
}

static gboolean
read_nested (RwBuilder *self, const cJSON *node, const RwDescriptor *type, gpointer value)
{
  if (!rw_descend (&self->depth_left, &self->fault))
    return FALSE;

  gboolean done;
  if (rw_kind_has_fields (type->kind))
    done = read_struct (self, node, type, value);
  else if (type->kind == RW_KIND_MAP)
    done = read_map (self, node, type, value);
  else
    done = read_list (self, node, type->element, value);
  self->depth_left++;
  return done;
}

static gboolean
read_value (RwBuilder *self, const cJSON *node, const RwDescriptor *type, gpointer value)
{
  gboolean done = rw_kind_is_nested (type->kind) ? read_nested (self, node, type, value)
                                                 : rw_json_read_scalar (self, node, type, value);
  if (!done)
    blame (self, node);
  return done;
}

/* A text of one line gets only a path: a program wrote it, and a column would tell nothing. */
static gboolean
has_several_lines (const char *text)
{
  const char *line_end = text + strcspn (text, "\r\n");
  return line_end[strspn (line_end, " \t\r\n")] != '\0';
}

static gpointer
decode_node (RwBuilder builder, const RwDescriptor *type, const RwJson *json, const cJSON *node,
             GError **error)
{
  gpointer value = rw_builder_take (&builder, 1, type->size);
  if (value != NULL && read_value (&builder, node, type, value))
    return value;

  rw_fault_propagate (&builder.fault, error);
  if (!builder.fault.has_place || !has_several_lines (json->text))
    return NULL;
  g_autofree char *position = rw_text_describe_position (json->text, builder.fault.place);
  return rw_fail_in_null (error, "%s: ", position);
}

gpointer
rw_json_decode (RwBuilder builder, const RwDescriptor *type, gconstpointer data, gsize size,
                GError **error)
{
  g_autoptr (RwJson) json
      = (builder.is_lenient ? rw_json_parse_leniently : rw_json_parse) (data, size, error);
  return json != NULL ? decode_node (builder, type, json, json->root, error) : NULL;
}

gpointer
rw_decode_json_node (const RwDescriptor *type, const RwJson *json, const cJSON *node,
                     RwArena *arena, GError **error)
{
  return decode_node (rw_builder_make (arena, G_MAXSIZE, RW_DEFAULT_MAX_DEPTH), type, json, node,
                      error);
}
