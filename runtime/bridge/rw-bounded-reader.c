#include "runtime/bridge/rw-bounded-reader.h"

typedef struct
{
  gboolean is_struct;
  guint n_outer_fields;
  RwFieldHeader field; /* a struct's latest */
  guint codes[2];      /* of a container's next element, and of the one after */
} Level;

void
rw_bounded_reader_init (RwBoundedReader *self, gboolean compact, const guint8 *data, gsize size,
                        gsize max_depth)
{
  *self = (RwBoundedReader){
    .reader = rw_reader_make (rw_builder_make (NULL, 0, max_depth), data, size),
    .compact = compact,
    .levels = g_array_new (FALSE, FALSE, sizeof (Level)),
    .fields = g_array_new (FALSE, FALSE, sizeof (gpointer)),
    .field_set = g_hash_table_new (NULL, NULL),
  };
}

void
rw_bounded_reader_clear (RwBoundedReader *self)
{
  g_clear_pointer (&self->levels, g_array_unref);
  g_clear_pointer (&self->fields, g_array_unref);
  g_clear_pointer (&self->field_set, g_hash_table_unref);
}

static Level *
get_innermost (RwBoundedReader *self)
{
  guint depth = self->levels->len;
  return depth > 0 ? &g_array_index (self->levels, Level, depth - 1) : NULL;
}

/* Apache's generated code ignores the types that a container declares, and would misread it. */
static gboolean
expect (RwBoundedReader *self, const guint8 *cursor, RwKind kind)
{
  Level *level = get_innermost (self);
  if (level == NULL || level->is_struct)
    return TRUE;

  guint code = level->codes[0];
  level->codes[0] = level->codes[1];
  level->codes[1] = code;
  if (rw_wire_code_is (self->compact, code, kind))
    return TRUE;
  (void) rw_reader_fail (&self->reader, cursor, RW_WRONG_ELEMENT_TYPE,
                         rw_wire_code_get_name (FALSE, rw_kind_to_thrift_type (kind)),
                         rw_wire_code_get_name (self->compact, code));
  return FALSE;
}

static const guint8 *
read_bool (RwBoundedReader *self, const guint8 *cursor, bool *value)
{
  const Level *level = get_innermost (self);
  if (!self->compact || level == NULL || !level->is_struct)
    return rw_read_bool (&self->reader, self->compact, cursor, value);
  *value = level->field.code == RW_COMPACT_TRUE;
  return cursor;
}

const guint8 *
rw_bounded_read_scalar (RwBoundedReader *self, const guint8 *cursor, RwKind kind, gpointer value)
{
  if (!expect (self, cursor, kind))
    return NULL;
  if (kind == RW_KIND_BOOL)
    return read_bool (self, cursor, value);

  gsize size = MIN (rw_wire_type (FALSE, kind).smallest_size, sizeof (gint64));
  return rw_read_number (&self->reader, self->compact, cursor, kind, size, value);
}

const guint8 *
rw_bounded_read_bytes (RwBoundedReader *self, const guint8 *cursor, RwKind kind, gpointer *copy,
                       guint32 *length)
{
  RwReader *reader = &self->reader;
  gsize size;
  if (!expect (self, cursor, kind)
      || (cursor = rw_read_byte_count (reader, self->compact, cursor, &size)) == NULL)
    return NULL;

  if (kind == RW_KIND_STRING && !rw_utf8_is_valid ((const char *) cursor, size))
    return rw_reader_fail (reader, cursor, RW_INVALID_UTF8);
  if (kind == RW_KIND_STRING && memchr (cursor, '\0', size) != NULL)
    return rw_reader_fail (reader, cursor, RW_NUL_IN_STRING);

  guint8 *data = g_try_malloc (size + 1);
  if (data == NULL)
    {
      rw_fault_set (&reader->builder.fault, RW_ERROR_NO_MEMORY, "no memory for %zu bytes", size);
      return rw_reader_fail_at (reader, cursor);
    }
  data[size] = '\0';
  *copy = memcpy (data, cursor, size);
  *length = size;
  return cursor + size;
}

static gboolean
open_level (RwBoundedReader *self, const guint8 *cursor, Level level)
{
  if (!rw_reader_descend (&self->reader, cursor))
    return FALSE;
  level.n_outer_fields = self->fields->len;
  g_array_append_val (self->levels, level);
  return TRUE;
}

void
rw_bounded_end (RwBoundedReader *self)
{
  const Level *level = get_innermost (self);
  g_return_if_fail (level != NULL);

  for (guint i = level->n_outer_fields; i < self->fields->len; i++)
    g_hash_table_remove (self->field_set, g_array_index (self->fields, gpointer, i));
  g_array_set_size (self->fields, level->n_outer_fields);
  g_array_set_size (self->levels, self->levels->len - 1);
  self->reader.builder.depth_left++;
}

const guint8 *
rw_bounded_begin_struct (RwBoundedReader *self, const guint8 *cursor)
{
  if (!expect (self, cursor, RW_KIND_STRUCT))
    return NULL;
  return open_level (self, cursor, (Level){ .is_struct = TRUE }) ? cursor : NULL;
}

static gboolean
find_kind (RwBoundedReader *self, const guint8 *cursor, guint code, RwKind *kind)
{
  self->reader.failed_at = cursor;
  return rw_bridge_find_kind (self->compact, code, kind, &self->reader.builder.fault);
}

/* Apache's generated code hands the first value of a repeated binary field, a GByteArray, to
 * g_free(). It appends a repeated list to the first. */
static gboolean
add_field (RwBoundedReader *self, const guint8 *cursor, gint16 id)
{
  gpointer field = GUINT_TO_POINTER (self->levels->len << 16 | (guint16) id);
  if (!g_hash_table_add (self->field_set, field))
    {
      (void) rw_reader_fail (&self->reader, cursor, "field %d is repeated", id);
      return FALSE;
    }
  g_array_append_val (self->fields, field);
  return TRUE;
}

const guint8 *
rw_bounded_begin_field (RwBoundedReader *self, const guint8 *cursor, ThriftType *type, gint16 *id)
{
  Level *level = get_innermost (self);
  if (level == NULL || !level->is_struct)
    return rw_reader_fail (&self->reader, cursor, "a field was read outside any struct");

  *type = T_STOP;
  *id = 0;
  const guint8 *next = rw_read_field_header (&self->reader, self->compact, cursor, &level->field);
  if (next == NULL || level->field.code == RW_THRIFT_STOP)
    return next;

  RwKind kind;
  if (!find_kind (self, cursor, level->field.code, &kind)
      || !add_field (self, cursor, level->field.id))
    return NULL;
  *type = rw_kind_to_thrift_type (kind);
  *id = level->field.id;
  return next;
}

/* Checks a container's elements, or a map's keys, against its header from @start to @cursor. */
static gboolean
claim_elements (RwBoundedReader *self, const guint8 *start, const guint8 *cursor, guint code,
                gsize length, ThriftType *type)
{
  *type = T_STOP;
  if (code == RW_THRIFT_STOP && length == 0)
    return TRUE;

  RwKind kind;
  if (!find_kind (self, start, code, &kind))
    return FALSE;
  *type = rw_kind_to_thrift_type (kind);
  return rw_reader_claim (&self->reader, cursor, length,
                          rw_wire_type (self->compact, kind).smallest_size);
}

const guint8 *
rw_bounded_begin_container (RwBoundedReader *self, const guint8 *cursor, RwKind kind,
                            ThriftType *key, ThriftType *element, guint32 *length)
{
  if (!expect (self, cursor, kind))
    return NULL;

  RwContainerHeader header = { 0 };
  gboolean is_map = kind == RW_KIND_MAP;
  const guint8 *next = is_map ? rw_read_map_header (&self->reader, self->compact, cursor, &header)
                              : rw_read_list_header (&self->reader, self->compact, cursor, &header);
  if (next == NULL)
    return NULL;

  Level level
      = { .codes = { is_map ? header.key_code : header.element_code, header.element_code } };
  if (!open_level (self, cursor, level)
      || (is_map && !claim_elements (self, cursor, next, header.key_code, header.length, key))
      || !claim_elements (self, cursor, next, header.element_code, header.length, element))
    return NULL;
  *length = header.length;
  return next;
}
