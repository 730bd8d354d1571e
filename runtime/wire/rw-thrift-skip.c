#include "runtime/wire/rw-thrift-skip.h"

static gboolean
find_kind (RwReader *reader, gboolean compact, const guint8 *cursor, guint code, gsize length,
           RwKind *kind)
{
  if (rw_wire_code_find_kind (compact, code, kind) || rw_is_untyped_and_empty (code, length))
    return TRUE;
  (void) rw_reader_fail (reader, cursor, RW_UNKNOWN_CODE, code);
  return FALSE;
}

RW_INLINE const guint8 *
skip_scalar (RwReader *reader, gboolean compact, const guint8 *cursor, RwKind kind)
{
  /* It may be a binary, so its bytes are not checked as text. */
  gsize size;
  if (kind == RW_KIND_STRING || kind == RW_KIND_BINARY)
    {
      cursor = rw_read_byte_count (reader, compact, cursor, &size);
      return cursor != NULL ? cursor + size : NULL;
    }

  RwFixed unused;
  return rw_read_fixed (reader, compact, cursor, kind, &unused);
}

RW_INLINE const guint8 *
open_container (RwReader *reader, gboolean compact, const guint8 *start, RwSkipLevel *level)
{
  RwContainerHeader header;
  RwKind key, element;
  gboolean is_map = level->kind == RW_KIND_MAP;
  const guint8 *cursor = is_map ? rw_read_map_header (reader, compact, start, &header)
                                : rw_read_list_header (reader, compact, start, &header);
  if (cursor == NULL
      || !find_kind (reader, compact, start, is_map ? header.key_code : header.element_code,
                     header.length, &key)
      || !find_kind (reader, compact, start, header.element_code, header.length, &element))
    return NULL;

  gsize smallest_size = rw_wire_type (compact, element).smallest_size;
  if (!rw_reader_claim (reader, cursor, header.length, smallest_size))
    return NULL;
  if (!is_map && rw_kind_is_number (element) && !rw_kind_is_varint (compact, element))
    return cursor + header.length * smallest_size;

  level->length = header.length << is_map;
  level->element_kinds[0] = key;
  level->element_kinds[1] = element;
  return cursor;
}

/* Passes over a scalar, or goes into a struct or a container. */
RW_INLINE const guint8 *
take_value (RwSkip *self, RwReader *reader, gboolean compact, const guint8 *cursor)
{
  if (!rw_kind_is_nested (self->kind))
    return skip_scalar (reader, compact, cursor, self->kind);
  if (!rw_reader_descend (reader, cursor))
    return NULL;

  RwSkipLevel *level = &self->levels[self->depth];
  *level = (RwSkipLevel){ .kind = self->kind };
  if (!rw_kind_has_fields (self->kind))
    cursor = open_container (reader, compact, cursor, level);
  self->depth += cursor != NULL;
  return cursor;
}

RW_INLINE void
leave_level (RwSkip *self, RwReader *reader)
{
  self->depth--;
  reader->builder.depth_left++;
}

/* Finds the next field or element of the innermost level, or leaves the level. */
RW_INLINE const guint8 *
find_value (RwSkip *self, RwReader *reader, gboolean compact, const guint8 *cursor)
{
  RwSkipLevel *level = &self->levels[self->depth - 1];
  if (!rw_kind_has_fields (level->kind))
    {
      self->is_at_value = level->n_begun < level->length;
      if (self->is_at_value)
        self->kind = level->element_kinds[level->n_begun++ % 2];
      else
        leave_level (self, reader);
      return cursor;
    }

  RwFieldHeader header = { .id = level->id };
  cursor = rw_read_field_header (reader, compact, cursor, &header);
  if (cursor == NULL)
    return NULL;
  if (header.code == RW_THRIFT_STOP)
    {
      leave_level (self, reader);
      return cursor;
    }

  if (!find_kind (reader, compact, cursor, header.code, 1, &self->kind))
    return rw_fault_in_null (&reader->builder.fault, ".(field %d)", header.id);
  level->id = header.id;
  self->is_at_value = !(compact && self->kind == RW_KIND_BOOL);
  return cursor;
}

RW_INLINE const guint8 *
resume (RwSkip *self, RwReader *reader, gboolean compact)
{
  const guint8 *cursor = reader->start + self->offset;
  while (self->is_at_value || self->depth > 0)
    {
      gboolean was_at_value = self->is_at_value;
      const guint8 *next = was_at_value ? take_value (self, reader, compact, cursor)
                                        : find_value (self, reader, compact, cursor);
      if (G_UNLIKELY (next == NULL))
        {
          self->offset = cursor - reader->start;
          return NULL;
        }
      if (was_at_value)
        self->is_at_value = FALSE;
      cursor = next;
    }
  return cursor;
}

const guint8 *
rw_skip_resume (RwSkip *self, RwReader *reader, gboolean compact)
{
  return compact ? resume (self, reader, TRUE) : resume (self, reader, FALSE);
}

void
rw_skip_add_path (const RwSkip *self, RwFault *fault)
{
  for (gsize depth = self->depth - !self->is_at_value; depth > 0; depth--)
    {
      const RwSkipLevel *level = &self->levels[depth - 1];
      if (rw_kind_has_fields (level->kind))
        rw_fault_add_step (fault, ".(field %d)", level->id);
      else
        rw_fault_add_step (fault, "[%u]", (level->n_begun - 1) >> (level->kind == RW_KIND_MAP));
    }
}

const guint8 *
rw_skip_value (RwReader *reader, gboolean compact, const guint8 *cursor, RwKind kind)
{
  RwSkip skip;
  rw_skip_begin (&skip, cursor - reader->start, kind);
  cursor = rw_skip_resume (&skip, reader, compact);
  if (cursor == NULL)
    rw_skip_add_path (&skip, &reader->builder.fault);
  return cursor;
}

const guint8 *
rw_skip_field (RwReader *reader, gboolean compact, const guint8 *cursor, guint code, RwKind *kind)
{
  if (!find_kind (reader, compact, cursor, code, 1, kind))
    return NULL;
  return compact && *kind == RW_KIND_BOOL ? cursor : rw_skip_value (reader, compact, cursor, *kind);
}
