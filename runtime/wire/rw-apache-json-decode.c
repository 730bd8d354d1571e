/* Apache's JSON protocol to values, by walking descriptors. The same walk, with no descriptor,
 * passes over what the schema lacks. */
#include "runtime/wire/rw-apache-json.h"
#include "runtime/wire/rw-kept.h"
#include "runtime/wire/rw-protocols.h"

/* Where a value goes. If @type is NULL, a value of @kind is skipped. */
typedef struct
{
  RwKind kind;
  const RwDescriptor *type;
  guint8 *value;
} Target;

static const guint8 *read_value (RwReader *self, const guint8 *cursor, Target target);

static gboolean
is_written_as (const RwDescriptor *type, RwKind kind)
{
  return rw_wire_type (FALSE, type->kind).code == rw_wire_type (FALSE, kind).code;
}

/* Reads the tag of a container's keys or elements, and the comma after it. */
static const guint8 *
read_element_tag (RwReader *self, const guint8 *start, const RwDescriptor *type, Target *elements)
{
  *elements = (Target){ .type = type };
  const guint8 *cursor = rw_apache_json_read_tag (self, start, &elements->kind);
  if (cursor != NULL && type != NULL && !is_written_as (type, elements->kind)
      && !rw_accept_other_elements (&self->builder, type, rw_kind_is_integer (elements->kind),
                                    rw_kind_get_name (elements->kind)))
    return rw_reader_fail_at (self, start);
  return rw_apache_json_expect (self, cursor, ',');
}

/* Each of the @width values of an element has at least one character and a mark. */
static const guint8 *
read_length (RwReader *self, const guint8 *start, gsize width, gsize *length)
{
  gint32 declared = 0;
  const guint8 *cursor = rw_apache_json_read_scalar (self, start, &rw_i32_descriptor, &declared);
  *length = declared;
  if (cursor != NULL && declared < 0)
    return rw_reader_fail (self, start, "the length %d is negative", declared);
  return cursor != NULL && rw_reader_claim (self, cursor, *length, 2 * width) ? cursor : NULL;
}

static const guint8 *
take_elements (RwReader *self, const guint8 *cursor, gsize length, Target *elements)
{
  if (cursor == NULL || elements->type == NULL)
    return cursor;
  elements->value = rw_builder_take (&self->builder, length, elements->type->size);
  return elements->value != NULL ? cursor : rw_reader_fail_at (self, cursor);
}

/* Reads @mark, unless that is NUL, and then one of @elements. */
static const guint8 *
read_element (RwReader *self, const guint8 *cursor, char mark, Target elements, gsize index)
{
  if (elements.type != NULL)
    elements.value += index * elements.type->size;
  return read_value (self, mark != '\0' ? rw_apache_json_expect (self, cursor, mark) : cursor,
                     elements);
}

static const guint8 *
read_list (RwReader *self, const guint8 *cursor, const RwDescriptor *type, RwAnyList *list)
{
  Target items;
  gsize length;
  cursor = rw_apache_json_expect (self, cursor, '[');
  cursor = read_element_tag (self, cursor, type != NULL ? type->element : NULL, &items);
  cursor = read_length (self, cursor, 1, &length);
  if ((cursor = take_elements (self, cursor, length, &items)) == NULL)
    return NULL;
  if (type != NULL)
    *list = (RwAnyList){ items.value, length };

  for (gsize i = 0; i < length; i++)
    if ((cursor = read_element (self, cursor, ',', items, i)) == NULL)
      return rw_fault_in_null (&self->builder.fault, "[%zu]", i);
  return rw_apache_json_expect (self, cursor, ']');
}

static const guint8 *
read_map (RwReader *self, const guint8 *cursor, const RwDescriptor *type, RwAnyMap *map)
{
  Target keys, values;
  gsize length;
  cursor = rw_apache_json_expect (self, cursor, '[');
  cursor = read_element_tag (self, cursor, type != NULL ? type->key : NULL, &keys);
  cursor = read_element_tag (self, cursor, type != NULL ? type->element : NULL, &values);
  cursor = read_length (self, cursor, 2, &length);
  cursor = take_elements (self, take_elements (self, cursor, length, &keys), length, &values);
  cursor = rw_apache_json_expect (self, rw_apache_json_expect (self, cursor, ','), '{');
  if (cursor == NULL)
    return NULL;
  if (type != NULL)
    *map = (RwAnyMap){ keys.value, values.value, length };

  for (gsize i = 0; i < length; i++)
    {
      if ((cursor = read_element (self, cursor, i > 0 ? ',' : '\0', keys, i)) == NULL)
        return rw_fault_in_null (&self->builder.fault, "[%zu].key", i);
      if ((cursor = read_element (self, cursor, ':', values, i)) != NULL)
        continue;
      if (type == NULL || keys.value == NULL)
        return rw_fault_in_null (&self->builder.fault, "[%zu]", i);
      rw_fault_add_entry (&self->builder.fault, type, map, i);
      return NULL;
    }
  return rw_apache_json_expect (self, rw_apache_json_expect (self, cursor, '}'), ']');
}

/* Reads `"1":{"i32":`. */
static const guint8 *
read_field_header (RwReader *self, const guint8 *cursor, gint16 *id, RwKind *kind)
{
  cursor = rw_apache_json_read_scalar (self, cursor, &rw_i16_descriptor, id);
  cursor = rw_apache_json_expect (self, rw_apache_json_expect (self, cursor, ':'), '{');
  return rw_apache_json_expect (self, rw_apache_json_read_tag (self, cursor, kind), ':');
}

/* Skips a field that is unknown, or (as Apache does) one whose type has changed. It goes into
 * @kept, unless that is NULL. */
static const guint8 *
skip_field (RwReader *self, const guint8 *cursor, gint16 id, RwKind kind, const RwField *field,
            RwKept *kept)
{
  if (field != NULL && (field->flags & RW_FIELD_REQUIRED))
    {
      rw_fault_add_step (&self->builder.fault, ".%s", field->name);
      return rw_reader_fail (self, cursor, RW_WRONG_FIELD_TYPE, field->type->name,
                             rw_kind_get_name (kind));
    }
  cursor = rw_apache_json_skip_blanks (self, cursor);
  const guint8 *next = rw_apache_json_skip_value (self, cursor, kind);
  if (next != NULL && kept != NULL
      && !rw_kept_add (kept, &self->builder, RW_PROTOCOL_APACHE_JSON,
                       (RwUnknownField){ id, kind, { cursor, next - cursor } }))
    next = rw_reader_fail_at (self, cursor);
  return next != NULL ? next : rw_fault_in_null (&self->builder.fault, ".(field %d)", id);
}

/* Marks in @seen the field that it stores. */
static const guint8 *
read_field (RwReader *self, const guint8 *cursor, const RwDescriptor *type, guint8 *owner,
            bool *seen)
{
  gint16 id = 0;
  RwKind kind = RW_KIND_BOOL;
  if ((cursor = read_field_header (self, cursor, &id, &kind)) == NULL)
    return NULL;
  const RwField *field = type != NULL ? rw_find_field (type, id) : NULL;
  if (field == NULL || !is_written_as (field->type, kind))
    return skip_field (self, cursor, id, kind, field,
                       type != NULL ? rw_kept_of (type, owner) : NULL);

  seen[field - type->fields] = true;
  guint8 *value = rw_builder_set_field (&self->builder, field->type->kind, field, owner);
  cursor = value != NULL ? read_value (self, cursor, (Target){ kind, field->type, value })
                         : rw_reader_fail_at (self, cursor);
  return cursor != NULL ? cursor : rw_fault_in_null (&self->builder.fault, ".%s", field->name);
}

static const guint8 *
read_fields (RwReader *self, const guint8 *cursor, const RwDescriptor *type, guint8 *value,
             bool *seen)
{
  cursor = rw_apache_json_expect (self, cursor, '{');
  for (gboolean is_first = TRUE;; is_first = FALSE)
    {
      cursor = rw_apache_json_skip_blanks (self, cursor);
      if (cursor == NULL || !rw_reader_has (self, cursor, 1))
        return NULL;
      if (*cursor == '}' && is_first && type != NULL)
        rw_kept_note_no_fields (type, value);
      if (*cursor == '}')
        return cursor + 1;
      if (!is_first && (cursor = rw_apache_json_expect (self, cursor, ',')) == NULL)
        return NULL;
      if (!is_first && type != NULL && type->kind == RW_KIND_UNION)
        return rw_reader_fail (self, cursor, RW_SECOND_MEMBER, type->name);
      cursor = rw_apache_json_expect (self, read_field (self, cursor, type, value, seen), '}');
    }
}

static const guint8 *
read_struct (RwReader *self, const guint8 *cursor, const RwDescriptor *type, guint8 *value)
{
  if (type == NULL)
    return read_fields (self, cursor, NULL, NULL, NULL);

  g_autofree bool *seen = g_new0 (bool, type->n_fields + 1);
  rw_struct_start (type, value);
  cursor = read_fields (self, cursor, type, value, seen);
  for (guint32 i = 0; i < type->n_fields && cursor != NULL; i++)
    if (!seen[i] && !rw_builder_omit_field (&self->builder, &type->fields[i], value))
      {
        rw_fault_add_step (&self->builder.fault, ".%s", type->fields[i].name);
        return rw_reader_fail_at (self, cursor - 1);
      }
  return cursor;
}

static const guint8 *
read_value (RwReader *self, const guint8 *cursor, Target target)
{
  if (!rw_kind_is_nested (target.kind))
    return target.type != NULL
               ? rw_apache_json_read_scalar (self, cursor, target.type, target.value)
               : rw_apache_json_skip_scalar (self, cursor);
  if (cursor == NULL || !rw_reader_descend (self, cursor))
    return NULL;

  if (rw_kind_has_fields (target.kind))
    cursor = read_struct (self, cursor, target.type, target.value);
  else if (target.kind == RW_KIND_MAP)
    cursor = read_map (self, cursor, target.type, (RwAnyMap *) target.value);
  else
    cursor = read_list (self, cursor, target.type, (RwAnyList *) target.value);
  self->builder.depth_left++;
  return cursor;
}

const guint8 *
rw_apache_json_skip_value (RwReader *self, const guint8 *cursor, RwKind kind)
{
  return read_value (self, cursor, (Target){ .kind = kind });
}

static gpointer
read_whole_input (RwReader *self, const RwDescriptor *type)
{
  const gssize mark_size = sizeof RW_BYTE_ORDER_MARK - 1;
  const guint8 *cursor = self->start;
  if (self->end - cursor >= mark_size && memcmp (cursor, RW_BYTE_ORDER_MARK, mark_size) == 0)
    cursor += mark_size;
  guint8 *value = rw_builder_take (&self->builder, 1, type->size);
  if (value == NULL)
    return rw_reader_fail_at (self, self->start);

  cursor = read_value (self, cursor, (Target){ type->kind, type, value });
  cursor = rw_apache_json_skip_blanks (self, cursor);
  if (cursor != NULL && cursor != self->end)
    return rw_reader_fail (self, cursor, "trailing text follows the %s", type->name);
  return cursor != NULL ? value : NULL;
}

gpointer
rw_apache_json_decode (RwBuilder builder, const RwDescriptor *type, gconstpointer data, gsize size,
                       GError **error)
{
  RwReader reader = rw_reader_make (builder, data, size);
  gpointer value = read_whole_input (&reader, type);
  if (value == NULL)
    rw_reader_propagate (&reader, error);
  return value;
}
