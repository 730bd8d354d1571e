/* A generated struct's own code for the binary and compact protocols. This header is not for
 * programs, and only its two macros last from one release to the next.
 *
 * A writer spares the library its walk over a struct's fields. It puts down headers, bools, numbers
 * and uuids, which cannot be at fault, in room that the library has reserved. It hands every other
 * value back to the library, which therefore holds all the checks and limits. */
#pragma once

#include "rw-put.h"

/* Writes the @value of @field after its header, and then reserves @room. Gives the next cursor, or
 * NULL after a fault. A @value of NULL is a required struct that is missing. */
typedef guint8 *(*RwValueWriter) (struct _RwOutput *output, guint8 *cursor, const RwField *field,
                                  gconstpointer value, gsize room);

/* For binary and compact, by RwKind. The kinds of fixed size have none. */
RW_AVAILABLE_IN_1_1 const RwValueWriter rw_value_writers[2][RW_KIND_UNION + 1];

/* Whether a union @field that holds @value counts as unset, because the union is empty. */
RW_AVAILABLE_IN_1_1
gboolean rw_union_is_left_out (const RwField *field, gconstpointer value);

/* The most that a writer puts down between two calls of the library. */
RW_INLINE gsize
rw_writer_room (gsize n_fields)
{
  return (n_fields + 1) * RW_HEADROOM;
}

RW_INLINE guint8 *
rw_writer_step (struct _RwOutput *output, gboolean compact, guint8 *cursor, const RwField *field,
                gconstpointer owner, int *last_id, gsize room, RwKind kind)
{
  gconstpointer value = rw_field_get_of_kind (field, (const guint8 *) owner, kind);
  if (value == NULL ? (field->flags & RW_FIELD_REQUIRED) == 0
                    : kind == RW_KIND_UNION && rw_union_is_left_out (field, value))
    return rw_not_null (cursor);

  cursor = rw_put_field_header (compact, cursor, field->id, last_id, kind, value);
  if (!rw_kind_is_fixed (kind))
    return rw_value_writers[compact][kind](output, cursor, field, value, room);
  return rw_not_null (
      compact && kind == RW_KIND_BOOL ? cursor : rw_put_fixed (compact, cursor, kind, value));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @steps are statements. */
#define RW_DEFINE_WRITER(function, is_compact, field_array, steps)                        \
  static guint8 *function (struct _RwOutput *output, guint8 *cursor, gconstpointer owner) \
  {                                                                                       \
    const gboolean compact = is_compact;                                                  \
    const RwField *const fields = field_array;                                            \
    const gsize room = rw_writer_room (G_N_ELEMENTS (field_array));                       \
    int last_id = 0;                                                                      \
    steps return cursor;                                                                  \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

/* @steps has an RW_WRITE for each of @field_array, in the order of their ids. */
#define RW_DEFINE_WRITERS(binary_writer, compact_writer, field_array, steps) \
  RW_DEFINE_WRITER (binary_writer, FALSE, field_array, steps)                \
  RW_DEFINE_WRITER (compact_writer, TRUE, field_array, steps)

#define RW_WRITE(index, kind)                                                                     \
  cursor = rw_writer_step (output, compact, cursor, &fields[index], owner, &last_id, room, kind); \
  if (G_UNLIKELY (cursor == NULL))                                                                \
    return NULL;
