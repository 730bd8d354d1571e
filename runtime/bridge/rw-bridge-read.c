/* A c_glib protocol to values, by walking descriptors. */
#include "runtime/bridge/rw-pull.h"
#include "runtime/wire/rw-thrift-reader.h"

static gboolean read_value (RwPull *self, const RwDescriptor *type, gpointer value);

/* A fault in taking memory lies at the place that the stream has reached. */
static gpointer
place_fault (RwPull *self, gpointer memory)
{
  if (memory == NULL)
    self->failed_at = self->offset;
  return memory;
}

static gpointer
take (RwPull *self, gsize count, gsize size)
{
  return place_fault (self, rw_builder_take (&self->builder, count, size));
}

static gboolean
read_bytes (RwPull *self, RwKind kind, gpointer value)
{
  g_autofree gpointer data = NULL;
  guint32 length = 0;
  if (!rw_pull_bytes (self, &data, &length))
    return FALSE;

  char *copy = take (self, (gsize) length + (kind == RW_KIND_STRING), 1);
  if (copy == NULL)
    return FALSE;
  if (length > 0)
    memcpy (copy, data, length);
  if (kind == RW_KIND_STRING)
    copy[length] = '\0';

  if (kind == RW_KIND_BINARY)
    *(RwBinary *) value = (RwBinary){ (const guint8 *) copy, length };
  else if (self->builder.is_lenient || rw_utf8_is_valid (copy, length))
    *(RwString *) value = (RwString){ copy, length };
  else
    return rw_pull_fail_at (self, self->offset - length, RW_ERROR_MALFORMED, RW_INVALID_UTF8);
  return TRUE;
}

/* A container's elements, or a map's keys. A stream cannot show that it holds as many as it
 * declares, so they gather here as they arrive, and then move to the arena. They are charged when
 * declared, or each level of nesting could gather the whole limit. */
typedef struct
{
  const RwDescriptor *type;
  guint8 *items;
  gsize capacity;
  gsize length; /* as declared */
  RwKind found; /* on the wire */
} Column;

static void
column_clear (Column *column)
{
  g_free (column->items);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Column, column_clear)

static gboolean
column_start (RwPull *self, Column *column, ThriftType code, guint32 length)
{
  column->found = column->type->kind;
  if (code != rw_kind_to_thrift_type (column->found) && !rw_is_untyped_and_empty (code, length))
    {
      gboolean is_integer = rw_wire_code_find_kind (FALSE, code, &column->found)
                            && rw_kind_is_integer (column->found);
      if (!rw_accept_other_elements (&self->builder, column->type, is_integer,
                                     rw_wire_code_get_name (FALSE, code)))
        return FALSE;
    }

  gsize total;
  column->length = length;
  if (rw_builder_charge (&self->builder, length, column->type->size, &total))
    return TRUE;
  self->failed_at = self->offset;
  return FALSE;
}

static gboolean
column_read (RwPull *self, Column *column, gsize index)
{
  gsize size = column->type->size;
  if (index == column->capacity)
    {
      gsize capacity = MIN (MAX (4, 2 * index), column->length);
      guint8 *items = g_try_realloc_n (column->items, capacity, size);
      if (items == NULL)
        return rw_pull_fail (self, RW_ERROR_NO_MEMORY, "no memory for %zu elements", capacity);
      column->items = items;
      column->capacity = capacity;
    }

  guint8 *item = column->items + index * size;
  if (column->found == column->type->kind)
    return read_value (self, column->type, item);
  RwFixed other = { 0 };
  return rw_pull_scalar (self, column->found, &other)
         && rw_integer_store_checked (column->type, item, rw_integer_load (column->found, &other),
                                      &self->builder.fault);
}

static gboolean
column_finish (RwPull *self, const Column *column, guint8 **items)
{
  gsize total = column->length * column->type->size;
  *items = place_fault (self, rw_builder_take_charged (&self->builder, total));
  if (*items != NULL && column->items != NULL)
    memcpy (*items, column->items, total);
  return *items != NULL;
}

static gboolean
read_list (RwPull *self, const RwDescriptor *type, RwPullHeader header, RwAnyList *list)
{
  g_auto (Column) items = { .type = type->element };
  if (!column_start (self, &items, header.element, header.length))
    return FALSE;

  for (guint32 i = 0; i < header.length; i++)
    if (!column_read (self, &items, i))
      return rw_pull_fail_in (self, "[%u]", i);
  list->length = header.length;
  return column_finish (self, &items, &list->items);
}

static gboolean
read_map (RwPull *self, const RwDescriptor *type, RwPullHeader header, RwAnyMap *map)
{
  g_auto (Column) keys = { .type = type->key };
  g_auto (Column) values = { .type = type->element };
  if (!column_start (self, &keys, header.key, header.length)
      || !column_start (self, &values, header.element, header.length))
    return FALSE;

  for (guint32 i = 0; i < header.length; i++)
    {
      if (!column_read (self, &keys, i))
        return rw_pull_fail_in (self, "[%u].key", i);
      if (!column_read (self, &values, i))
        {
          rw_fault_add_entry (&self->builder.fault, type, &(RwAnyMap){ .keys = keys.items }, i);
          return FALSE;
        }
    }
  map->length = header.length;
  return column_finish (self, &keys, &map->keys) && column_finish (self, &values, &map->values);
}

static gboolean
store_field (RwPull *self, const RwField *field, guint8 *owner)
{
  gpointer value
      = place_fault (self, rw_builder_set_field (&self->builder, field->type->kind, field, owner));
  return value != NULL && read_value (self, field->type, value);
}

/* Stores a field and marks it in @seen. Skips one that is unknown, or whose type has changed. */
static gboolean
read_field (RwPull *self, const RwDescriptor *type, ThriftType code, gint16 id, guint8 *owner,
            bool *seen)
{
  const RwField *field = rw_find_field (type, id);
  if (field != NULL && code == rw_kind_to_thrift_type (field->type->kind))
    {
      seen[field - type->fields] = true;
      return store_field (self, field, owner) || rw_pull_fail_in (self, ".%s", field->name);
    }
  if (field == NULL || !(field->flags & RW_FIELD_REQUIRED))
    return rw_pull_skip_field (self, code, id);

  rw_fault_add_step (&self->builder.fault, ".%s", field->name);
  return rw_pull_fail_at (self, self->offset, RW_ERROR_MALFORMED, RW_WRONG_FIELD_TYPE,
                          field->type->name, rw_wire_code_get_name (FALSE, code));
}

static gboolean
read_fields (RwPull *self, const RwDescriptor *type, guint8 *value)
{
  g_autofree bool *seen = g_new0 (bool, type->n_fields + 1);
  rw_struct_start (type, value);
  for (gboolean is_first = TRUE;; is_first = FALSE)
    {
      ThriftType code;
      gint16 id;
      if (!rw_pull_begin_field (self, &code, &id))
        return FALSE;
      if (code == T_STOP)
        break;
      if (type->kind == RW_KIND_UNION && !is_first)
        return rw_pull_fail (self, RW_ERROR_MALFORMED, RW_SECOND_MEMBER, type->name);
      if (!read_field (self, type, code, id, value, seen) || !rw_pull_end_field (self))
        return FALSE;
    }

  for (guint32 i = 0; i < type->n_fields; i++)
    if (!seen[i] && !rw_builder_omit_field (&self->builder, &type->fields[i], value))
      return rw_pull_fail_in (self, ".%s", type->fields[i].name);
  return TRUE;
}

static gboolean
read_value (RwPull *self, const RwDescriptor *type, gpointer value)
{
  RwKind kind = type->kind;
  if (kind == RW_KIND_STRING || kind == RW_KIND_BINARY)
    return read_bytes (self, kind, value);
  if (!rw_kind_is_nested (kind))
    return rw_pull_scalar (self, kind, value);

  RwPullHeader header;
  if (!rw_pull_begin (self, kind, &header))
    return FALSE;
  if (kind == RW_KIND_MAP)
    return read_map (self, type, header, value) && rw_pull_end (self, kind);
  if (!rw_kind_has_fields (kind))
    return read_list (self, type, header, value) && rw_pull_end (self, kind);
  return read_fields (self, type, value) && rw_pull_end (self, kind);
}

gpointer
rw_thrift_read (const RwDescriptor *type, ThriftProtocol *protocol, const RwLimits *limits,
                RwArena *arena, GError **error)
{
  g_return_val_if_fail (type != NULL && arena != NULL, NULL);
  g_return_val_if_fail (THRIFT_IS_PROTOCOL (protocol), NULL);

  RwLimits filled;
  rw_limits_read (limits, &filled);
  if (!rw_bridge_check_type (type, error))
    return NULL;

  RwPull pull = {
    .protocol = protocol,
    .builder = rw_builder_make_within (arena, &filled),
    .bytes_left = filled.max_bytes,
  };
  if (G_TYPE_CHECK_INSTANCE_TYPE (protocol->transport, RW_TYPE_THRIFT_BUFFER))
    pull.offset = rw_thrift_buffer_get_position ((RwThriftBuffer *) protocol->transport);

  guint n_open = rw_bridge_count_open_structs (protocol);
  gpointer value = take (&pull, 1, type->size);
  if (value != NULL && read_value (&pull, type, value))
    return value;

  rw_bridge_drop_open_structs (protocol, n_open);
  g_autoptr (GError) cause = NULL;
  rw_fault_propagate (&pull.builder.fault, &cause);
  if (pull.fault_has_offset)
    g_propagate_error (error, g_steal_pointer (&cause));
  else
    rw_set_error (error, cause->code, "%s" RW_AT_OFFSET, cause->message, pull.failed_at);
  return NULL;
}
