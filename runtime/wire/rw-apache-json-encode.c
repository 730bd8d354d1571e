/* Values to Apache's JSON protocol, by walking descriptors. The cursor is handled as in
 * rw-json-print.h. Apache's readers allow no white space. */
#include "runtime/wire/rw-apache-json.h"
#include "runtime/wire/rw-field-order.h"
#include "runtime/wire/rw-json-print.h"
#include "runtime/wire/rw-protocols.h"

#include <math.h>

typedef struct
{
  RwOutput *output;
  RwFieldOrder order;
} Writer;

static guint8 *write_value (Writer *self, guint8 *cursor, const RwDescriptor *type,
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
  return rw_check_string (string, &output->fault) ? rw_print_utf8 (output, cursor, string) : NULL;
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
write_tag (RwOutput *output, guint8 *cursor, const RwDescriptor *type, const char *mark)
{
  cursor = rw_print_string (output, cursor, rw_string (rw_apache_json_get_tag (type->kind)));
  return rw_print_text (output, cursor, mark);
}

static guint8 *
write_list (Writer *self, guint8 *cursor, const RwDescriptor *element, const RwAnyList *list)
{
  RwOutput *output = self->output;
  if (!rw_check_length (list->items, list->length, &output->fault))
    return NULL;

  cursor = write_tag (output, rw_print_text (output, cursor, "["), element, ",");
  cursor = rw_print_integer (output, cursor, (gint64) list->length);
  for (gsize i = 0; i < list->length; i++)
    {
      cursor = rw_print_text (output, cursor, ",");
      cursor = write_value (self, cursor, element, list->items + i * element->size, FALSE);
      if (cursor == NULL)
        return rw_fault_in_null (&output->fault, "[%zu]", i);
    }
  return rw_print_text (output, cursor, "]");
}

static guint8 *
write_entry (Writer *self, guint8 *cursor, const RwDescriptor *type, const RwAnyMap *map,
             gsize index)
{
  cursor = rw_print_text (self->output, cursor, index > 0 ? "," : "");
  cursor = write_value (self, cursor, type->key, map->keys + index * type->key->size, TRUE);
  if (cursor == NULL)
    return rw_fault_in_null (&self->output->fault, "[%zu].key", index);

  cursor = write_value (self, rw_print_text (self->output, cursor, ":"), type->element,
                        map->values + index * type->element->size, FALSE);
  if (cursor == NULL)
    rw_fault_add_entry (&self->output->fault, type, map, index);
  return cursor;
}

static guint8 *
write_map (Writer *self, guint8 *cursor, const RwDescriptor *type, const RwAnyMap *map)
{
  RwOutput *output = self->output;
  if (!rw_check_length (map->keys, map->length, &output->fault)
      || !rw_check_length (map->values, map->length, &output->fault))
    return NULL;

  cursor = write_tag (output, rw_print_text (output, cursor, "["), type->key, ",");
  cursor = write_tag (output, cursor, type->element, ",");
  cursor = rw_print_text (output, rw_print_integer (output, cursor, (gint64) map->length), ",{");
  for (gsize i = 0; i < map->length && cursor != NULL; i++)
    cursor = write_entry (self, cursor, type, map, i);
  return rw_print_text (output, cursor, "}]");
}

/* @n_written counts the struct's fields so far. */
static guint8 *
write_field (Writer *self, guint8 *cursor, const RwField *field, const guint8 *owner,
             gsize *n_written)
{
  RwOutput *output = self->output;
  gconstpointer value = rw_field_get (field, owner);
  if (value == NULL)
    return field->flags & RW_FIELD_REQUIRED
               ? rw_fault_null (&output->fault, RW_ERROR_INVALID, RW_MISSING_FIELD)
               : cursor;

  if ((*n_written)++ > 0)
    cursor = rw_print_text (output, cursor, ",");
  cursor = write_number (output, cursor, RW_KIND_I16, &field->id, TRUE);
  cursor = write_tag (output, rw_print_text (output, cursor, ":{"), field->type, ":");
  return rw_print_text (output, write_value (self, cursor, field->type, value, FALSE), "}");
}

static guint8 *
write_struct (Writer *self, guint8 *cursor, const RwDescriptor *type, const guint8 *value)
{
  if (type->kind == RW_KIND_UNION && !rw_check_union (type, value, &self->output->fault))
    return NULL;

  gsize n_written = 0;
  const RwField *fields = rw_field_order_get (&self->order, type);
  cursor = rw_print_text (self->output, cursor, "{");
  for (guint32 i = 0; i < type->n_fields && cursor != NULL; i++)
    if ((cursor = write_field (self, cursor, &fields[i], value, &n_written)) == NULL)
      rw_fault_add_step (&self->output->fault, ".%s", fields[i].name);
  return rw_print_text (self->output, cursor, "}");
}

static guint8 *
write_nested (Writer *self, guint8 *cursor, const RwDescriptor *type, gconstpointer value)
{
  if (!rw_descend (&self->output->depth_left, &self->output->fault))
    return NULL;
  if (rw_kind_has_fields (type->kind))
    cursor = write_struct (self, cursor, type, value);
  else if (type->kind == RW_KIND_MAP)
    cursor = write_map (self, cursor, type, value);
  else
    cursor = write_list (self, cursor, type->element, value);
  self->output->depth_left++;
  return cursor;
}

static guint8 *
write_value (Writer *self, guint8 *cursor, const RwDescriptor *type, gconstpointer value,
             gboolean is_key)
{
  if (cursor == NULL)
    return NULL;
  if (rw_kind_is_nested (type->kind))
    return write_nested (self, cursor, type, value);
  if (type->kind == RW_KIND_BINARY)
    return write_bytes (self->output, cursor, *(const RwBinary *) value);
  if (type->kind == RW_KIND_STRING)
    return write_string (self->output, cursor, *(const RwString *) value);
  if (type->kind == RW_KIND_UUID)
    return rw_print_uuid (self->output, cursor, value);
  return write_number (self->output, cursor, type->kind, value, is_key);
}

guint8 *
rw_apache_json_encode (RwOutput *output, guint8 *cursor, const RwDescriptor *type,
                       gconstpointer value)
{
  Writer writer = { .output = output };
  cursor = write_value (&writer, cursor, type, value, FALSE);
  rw_field_order_clear (&writer.order);
  return cursor;
}
