/* Values to JSON, by walking descriptors. The cursor is handled as in rw-json-print.h. */
#include "runtime/wire/rw-json-print.h"
#include "runtime/wire/rw-kept.h"
#include "runtime/wire/rw-protocols.h"
#include "runtime/wire/rw-text.h"

#include <stdlib.h>

static guint8 *write_value (RwOutput *output, guint8 *cursor, const RwDescriptor *type,
                            gconstpointer value, RwFieldFlags flags);

static guint8 *
write_integer (RwOutput *output, guint8 *cursor, gint64 value)
{
  if (rw_is_exact_as_double (value))
    return rw_print_integer (output, cursor, value);
  cursor = rw_print_integer (output, rw_print_text (output, cursor, "\""), value);
  return rw_print_text (output, cursor, "\"");
}

static guint8 *
write_enum (RwOutput *output, guint8 *cursor, const RwDescriptor *type, gint32 value)
{
  const char *name = rw_enum_get_name (type, value);
  return name != NULL ? rw_print_string (output, cursor, rw_string (name))
                      : rw_print_integer (output, cursor, value);
}

/* Parsing first keeps broken text from breaking, or adding to, the JSON around it. */
static guint8 *
write_embedded (RwOutput *output, guint8 *cursor, RwBinary text)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RwJson) json = rw_json_parse (text.data, text.length, &error);
  if (json == NULL)
    return rw_fault_null (&output->fault,
                          error->code == RW_ERROR_MALFORMED ? RW_ERROR_INVALID : error->code,
                          "in the embedded JSON: %s", error->message);
  return rw_print_tree (output, cursor, json->root);
}

static guint8 *
write_bytes (RwOutput *output, guint8 *cursor, const RwDescriptor *type, RwBinary bytes)
{
  if (!rw_check_span (bytes.data, bytes.length, &output->fault))
    return NULL;
  return type->flags & RW_DESCRIPTOR_JSON_EMBEDDED ? write_embedded (output, cursor, bytes)
                                                   : rw_print_base64 (output, cursor, bytes);
}

static guint8 *
write_list (RwOutput *output, guint8 *cursor, const RwDescriptor *element, const RwAnyList *list)
{
  if (!rw_check_span (list->items, list->length, &output->fault))
    return NULL;

  cursor = rw_print_text (output, cursor, "[");
  for (gsize i = 0; i < list->length; i++)
    {
      cursor = rw_print_separator (output, cursor, i);
      cursor = write_value (output, cursor, element, list->items + i * element->size, 0);
      if (cursor == NULL)
        return rw_fault_in_null (&output->fault, "[%zu]", i);
    }
  return rw_print_text (output, cursor, "]");
}

static int
compare_strings (gconstpointer a, gconstpointer b)
{
  const RwString *left = a, *right = b;
  if (left->length != right->length)
    return left->length < right->length ? -1 : 1;
  return left->length > 0 ? memcmp (left->data, right->data, left->length) : 0;
}

/* A Thrift map may repeat a key, but an object that did would not be read back. */
static gboolean
check_keys_differ (const RwAnyMap *map, RwFault *fault)
{
  if (map->length < 2)
    return TRUE;
  g_autofree RwString *keys = g_try_new (RwString, map->length);
  if (keys == NULL)
    return rw_fault (fault, RW_ERROR_NO_MEMORY, "no memory for %zu keys", map->length);
  memcpy (keys, map->keys, map->length * sizeof *keys);
  qsort (keys, map->length, sizeof *keys, compare_strings);

  for (gsize i = 1; i < map->length; i++)
    if (compare_strings (&keys[i - 1], &keys[i]) == 0)
      {
        g_autofree char *key = rw_text_quote (keys[i].data, keys[i].length);
        return rw_fault (fault, RW_ERROR_INVALID, "duplicate key %s", key);
      }
  return TRUE;
}

static guint8 *
write_entry (RwOutput *output, guint8 *cursor, const RwDescriptor *type, const RwAnyMap *map,
             gsize index, gboolean as_pair)
{
  cursor = rw_print_text (output, cursor, as_pair ? "[" : "");
  cursor = write_value (output, cursor, type->key, map->keys + index * type->key->size, 0);
  if (cursor == NULL)
    return rw_fault_in_null (&output->fault, "[%zu].key", index);

  cursor = rw_print_text (output, cursor, as_pair ? ", " : ": ");
  cursor
      = write_value (output, cursor, type->element, map->values + index * type->element->size, 0);
  if (cursor == NULL)
    rw_fault_add_entry (&output->fault, type, map, index);
  return rw_print_text (output, cursor, as_pair ? "]" : "");
}

static guint8 *
write_map (RwOutput *output, guint8 *cursor, const RwDescriptor *type, const RwAnyMap *map,
           RwFieldFlags flags)
{
  if (!rw_check_span (map->keys, map->length, &output->fault)
      || !rw_check_span (map->values, map->length, &output->fault))
    return NULL;

  gboolean as_pairs = type->key->kind != RW_KIND_STRING || (flags & RW_FIELD_JSON_PAIRS);
  cursor = rw_print_text (output, cursor, as_pairs ? "[" : "{");
  for (gsize i = 0; i < map->length && cursor != NULL; i++)
    cursor = write_entry (output, rw_print_separator (output, cursor, i), type, map, i, as_pairs);
  if (cursor == NULL || (!as_pairs && !check_keys_differ (map, &output->fault)))
    return NULL;
  return rw_print_text (output, cursor, as_pairs ? "]" : "}");
}

/* @n_written counts the struct's fields so far. */
static guint8 *
write_field (RwOutput *output, guint8 *cursor, const RwField *field, const guint8 *owner,
             gboolean in_tuple, gsize *n_written)
{
  gconstpointer value = rw_field_get (field, owner);
  if (value == NULL && (field->flags & RW_FIELD_REQUIRED))
    return rw_fault_null (&output->fault, RW_ERROR_INVALID, RW_MISSING_FIELD);
  if (value == NULL && !in_tuple && !(field->flags & RW_FIELD_JSON_NULL))
    return cursor;

  cursor = rw_print_separator (output, cursor, (*n_written)++);
  if (!in_tuple)
    {
      cursor = rw_print_string (output, cursor, rw_string (rw_field_get_json_name (field)));
      cursor = rw_print_text (output, cursor, ": ");
    }
  return value != NULL ? write_value (output, cursor, field->type, value, field->flags)
                       : rw_print_text (output, cursor, "null");
}

/* Input that lacks an embedded field leaves it empty. That is not JSON, so it is left out again. */
static gboolean
is_absent_embedded (const RwDescriptor *type, const RwField *field, const guint8 *owner)
{
  if (!(field->type->flags & RW_DESCRIPTOR_JSON_EMBEDDED)
      || (field->flags & (RW_FIELD_REQUIRED | RW_FIELD_OPTIONAL)))
    return FALSE;
  const RwBinary *value = rw_field_get (field, owner);
  const RwBinary *preset = type->defaults != NULL ? rw_field_get (field, type->defaults) : NULL;
  return value->length == 0 && (preset == NULL || preset->length == 0);
}

/* An array has no way to say what a lossless struct kept or lacked. */
static gboolean
is_written_as_tuple (const RwDescriptor *type, const guint8 *value)
{
  if (!(type->flags & RW_DESCRIPTOR_JSON_TUPLE))
    return FALSE;
  for (guint32 i = 0; i < type->n_fields; i++)
    if (rw_field_is_still_absent (type, &type->fields[i], value))
      return FALSE;
  return rw_kept_is_empty (rw_kept_of (type, value));
}

static guint8 *
write_kept (RwOutput *output, guint8 *cursor, const RwKept *kept, gsize n_written)
{
  if (rw_kept_is_empty (kept))
    return cursor;
  cursor = rw_print_separator (output, cursor, n_written);
  cursor = rw_print_text (output, cursor, "\"" RW_KEPT_KEY "\": ");
  output->depth_left += RW_KEPT_DEPTH;
  cursor = write_value (output, cursor, &rw_kept_descriptor, kept, 0);
  output->depth_left -= RW_KEPT_DEPTH;
  return cursor;
}

static guint8 *
write_struct (RwOutput *output, guint8 *cursor, const RwDescriptor *type, const guint8 *value)
{
  if (type->kind == RW_KIND_UNION && !rw_check_union (type, value, &output->fault))
    return NULL;

  gboolean is_tuple = is_written_as_tuple (type, value);
  gsize n_written = 0;
  cursor = rw_print_text (output, cursor, is_tuple ? "[" : "{");
  for (guint32 i = 0; i < type->n_fields && cursor != NULL; i++)
    {
      if (!is_tuple
          && (is_absent_embedded (type, &type->fields[i], value)
              || rw_field_is_still_absent (type, &type->fields[i], value)))
        continue;
      cursor = write_field (output, cursor, &type->fields[i], value, is_tuple, &n_written);
      if (cursor == NULL)
        rw_fault_add_step (&output->fault, ".%s", rw_field_get_json_name (&type->fields[i]));
    }
  cursor = write_kept (output, cursor, rw_kept_of (type, value), n_written);
  return rw_print_text (output, cursor, is_tuple ? "]" : "}");
}

static guint8 *
write_nested (RwOutput *output, guint8 *cursor, const RwDescriptor *type, gconstpointer value,
              RwFieldFlags flags)
{
  if (!rw_descend (&output->depth_left, &output->fault))
    return NULL;
  if (rw_kind_has_fields (type->kind))
    cursor = write_struct (output, cursor, type, value);
  else if (type->kind == RW_KIND_MAP)
    cursor = write_map (output, cursor, type, value, flags);
  else
    cursor = write_list (output, cursor, type->element, value);
  output->depth_left++;
  return cursor;
}

/* @flags are those of the field that holds @value, if one does. */
static guint8 *
write_value (RwOutput *output, guint8 *cursor, const RwDescriptor *type, gconstpointer value,
             RwFieldFlags flags)
{
  if (cursor == NULL)
    return NULL;

  switch (type->kind)
    {
    case RW_KIND_BOOL:
      return rw_print_text (output, cursor, *(const bool *) value ? "true" : "false");
    case RW_KIND_I8:
    case RW_KIND_I16:
    case RW_KIND_I32:
    case RW_KIND_I64:
      return write_integer (output, cursor, rw_integer_load (type->kind, value));
    case RW_KIND_DOUBLE:
      return rw_print_double (output, cursor, *(const double *) value);
    case RW_KIND_STRING:
      return rw_print_checked_string (output, cursor, *(const RwString *) value, FALSE);
    case RW_KIND_BINARY:
      return write_bytes (output, cursor, type, *(const RwBinary *) value);
    case RW_KIND_UUID:
      return rw_print_uuid (output, cursor, value);
    case RW_KIND_ENUM:
      return write_enum (output, cursor, type, *(const gint32 *) value);
    default:
      return write_nested (output, cursor, type, value, flags);
    }
}

guint8 *
rw_json_encode (RwOutput *output, guint8 *cursor, const RwDescriptor *type, gconstpointer value)
{
  return write_value (output, cursor, type, value, 0);
}
