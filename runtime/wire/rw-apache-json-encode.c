/* Values to Apache's JSON protocol, by walking descriptors. The cursor is handled as in
 * rw-json-print.h. Apache's readers allow no white space. */
#include "runtime/wire/rw-apache-json.h"
#include "runtime/wire/rw-json-print.h"
#include "runtime/wire/rw-protocols.h"
#include "runtime/wire/rw-union.h"

#include <math.h>

static guint8 *write_value (RwOutput *output, guint8 *cursor, const RwDescriptor *type,
                            gconstpointer value, gboolean is_key);

/* A number is in quotes if JSON has no such number, or if it is a key. */
static guint8 *
write_number (RwOutput *output, guint8 *cursor, RwKind kind, gconstpointer value, gboolean is_key)
{
  gboolean is_double = kind == RW_KIND_DOUBLE;
  const char *quote = is_key || (is_double && !isfinite (*(const double *) value)) ? "\"" : "";
  cursor = rw_print_text (output, cursor, quote);
  if (is_double)
    cursor = rw_print_double (output, cursor, *(const double *) value);
  else if (kind == RW_KIND_BOOL)
    cursor = rw_print_integer (output, cursor, *(const bool *) value);
  else
    cursor = rw_print_integer (output, cursor, rw_integer_load (kind, value));
  return rw_print_text (output, cursor, quote);
}

/* As UTF-8, because Apache's Java fails on an escape such as \u8000, and its Python misreads one
 * that spans two of a transport's buffers. */
static guint8 *
write_string (RwOutput *output, guint8 *cursor, RwString string)
{
  return rw_print_checked_string (output, cursor, string, TRUE);
}

/* With no padding, as C++ and Java write it. */
static guint8 *
write_bytes (RwOutput *output, guint8 *cursor, RwBinary bytes)
{
  if (!rw_check_span (bytes.data, bytes.length, &output->fault)
      || (cursor = rw_print_base64 (output, cursor, bytes)) == NULL)
    return NULL;
  cursor -= (3 - bytes.length % 3) % 3;
  cursor[-1] = '"';
  return cursor;
}

static guint8 *
write_tag (RwOutput *output, guint8 *cursor, RwKind kind, const char *mark)
{
  cursor = rw_print_string (output, cursor, rw_string (rw_apache_json_get_tag (kind)));
  return rw_print_text (output, cursor, mark);
}

static guint8 *
write_list (RwOutput *output, guint8 *cursor, const RwDescriptor *element, const RwAnyList *list)
{
  if (!rw_check_length (list->items, list->length, &output->fault))
    return NULL;

  cursor = write_tag (output, rw_print_text (output, cursor, "["), element->kind, ",");
  cursor = rw_print_integer (output, cursor, (gint64) list->length);
  for (gsize i = 0; i < list->length; i++)
    {
      cursor = rw_print_text (output, cursor, ",");
      cursor = write_value (output, cursor, element, list->items + i * element->size, FALSE);
      if (cursor == NULL)
        return rw_fault_in_null (&output->fault, "[%zu]", i);
    }
  return rw_print_text (output, cursor, "]");
}

static guint8 *
write_entry (RwOutput *output, guint8 *cursor, const RwDescriptor *type, const RwAnyMap *map,
             gsize index)
{
  cursor = rw_print_text (output, cursor, index > 0 ? "," : "");
  cursor = write_value (output, cursor, type->key, map->keys + index * type->key->size, TRUE);
  if (cursor == NULL)
    return rw_fault_in_null (&output->fault, "[%zu].key", index);

  cursor = write_value (output, rw_print_text (output, cursor, ":"), type->element,
                        map->values + index * type->element->size, FALSE);
  if (cursor == NULL)
    rw_fault_add_entry (&output->fault, type, map, index);
  return cursor;
}

static guint8 *
write_map (RwOutput *output, guint8 *cursor, const RwDescriptor *type, const RwAnyMap *map)
{
  if (!rw_check_length (map->keys, map->length, &output->fault)
      || !rw_check_length (map->values, map->length, &output->fault))
    return NULL;

  cursor = write_tag (output, rw_print_text (output, cursor, "["), type->key->kind, ",");
  cursor = write_tag (output, cursor, type->element->kind, ",");
  cursor = rw_print_text (output, rw_print_integer (output, cursor, (gint64) map->length), ",{");
  for (gsize i = 0; i < map->length && cursor != NULL; i++)
    cursor = write_entry (output, cursor, type, map, i);
  return rw_print_text (output, cursor, "}]");
}

/* @n_written counts the struct's fields so far. */
static guint8 *
start_field (RwOutput *output, guint8 *cursor, gint16 id, RwKind kind, gsize *n_written)
{
  if ((*n_written)++ > 0)
    cursor = rw_print_text (output, cursor, ",");
  cursor = write_number (output, cursor, RW_KIND_I16, &id, TRUE);
  return write_tag (output, rw_print_text (output, cursor, ":{"), kind, ":");
}

static guint8 *
write_field (RwOutput *output, guint8 *cursor, const RwField *field, const guint8 *owner,
             gsize *n_written)
{
  gconstpointer value = rw_field_get (field, owner);
  if (value == NULL || rw_field_is_left_out (field, value))
    return field->flags & RW_FIELD_REQUIRED
               ? rw_fault_null (&output->fault, RW_ERROR_INVALID, RW_MISSING_FIELD)
               : cursor;

  cursor = start_field (output, cursor, field->id, field->type->kind, n_written);
  return rw_print_text (output, write_value (output, cursor, field->type, value, FALSE), "}");
}

static guint8 *
write_unknown_field (RwOutput *output, guint8 *cursor, RwProtocol protocol,
                     const RwUnknownField *field, gsize *n_written)
{
  if (!rw_check_unknown_field (output, RW_PROTOCOL_APACHE_JSON, protocol, field))
    return NULL;
  cursor = start_field (output, cursor, field->id, field->kind, n_written);
  cursor = rw_print_span (output, cursor, (const char *) field->bytes.data, field->bytes.length);
  return rw_print_text (output, cursor, "}");
}

static guint8 *
write_struct (RwOutput *output, guint8 *cursor, const RwDescriptor *type, const guint8 *value)
{
  if (type->kind == RW_KIND_UNION && !rw_check_one_member (type, value, &output->fault))
    return NULL;

  gsize n_written = 0;
  const RwField *field;
  const RwUnknownField *unknown;
  RwFieldWalk walk
      = { .type = type, .owner = value, .sorted = rw_field_order_get (&output->order, type) };
  cursor = rw_print_text (output, cursor, "{");
  while (cursor != NULL && rw_field_walk_next (&walk, &field, &unknown))
    {
      cursor = field != NULL
                   ? write_field (output, cursor, field, value, &n_written)
                   : write_unknown_field (output, cursor, rw_kept_of (type, value)->protocol,
                                          unknown, &n_written);
      if (cursor == NULL)
        return rw_field_walk_add_step (&output->fault, field, unknown);
    }
  return rw_print_text (output, cursor, "}");
}

static guint8 *
write_nested (RwOutput *output, guint8 *cursor, const RwDescriptor *type, gconstpointer value)
{
  if (!rw_descend (&output->depth_left, &output->fault))
    return NULL;
  if (rw_kind_has_fields (type->kind))
    cursor = write_struct (output, cursor, type, value);
  else if (type->kind == RW_KIND_MAP)
    cursor = write_map (output, cursor, type, value);
  else
    cursor = write_list (output, cursor, type->element, value);
  output->depth_left++;
  return cursor;
}

static guint8 *
write_value (RwOutput *output, guint8 *cursor, const RwDescriptor *type, gconstpointer value,
             gboolean is_key)
{
  if (cursor == NULL)
    return NULL;
  if (rw_kind_is_nested (type->kind))
    return write_nested (output, cursor, type, value);
  if (type->kind == RW_KIND_BINARY)
    return write_bytes (output, cursor, *(const RwBinary *) value);
  if (type->kind == RW_KIND_STRING)
    return write_string (output, cursor, *(const RwString *) value);
  if (type->kind == RW_KIND_UUID)
    return rw_print_uuid (output, cursor, value);
  return write_number (output, cursor, type->kind, value, is_key);
}

guint8 *
rw_apache_json_encode (RwOutput *output, guint8 *cursor, const RwDescriptor *type,
                       gconstpointer value)
{
  return write_value (output, cursor, type, value, FALSE);
}
