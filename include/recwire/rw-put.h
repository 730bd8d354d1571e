/* Writing a field of fixed size in Thrift's binary and compact protocols. This header is not for
 * programs: librecwire-wire shares it with generated code, through rw-writer.h.
 *
 * One body of code serves both protocols. It takes `compact` as an argument and is inlined into one
 * function for each, where the argument is a constant. An rw_put_ function takes a cursor that has
 * room, and gives the one after what it wrote. */
#pragma once

#include "rw-descriptor.h"

/* For the steps of a codec's inner loop, and for bodies that a constant argument specialises.
 * Without optimisation, forced inlining would only make huge frames for the recursion to stack. */
#ifdef __OPTIMIZE__
#define RW_INLINE static inline __attribute__ ((always_inline))
#else
#define RW_INLINE static inline
#endif

#define RW_HEADROOM 32 /* a field's header, and any scalar or container header */

/* A compact bool field has no value: its type code is one of these. Elements are these bytes. */
#define RW_COMPACT_TRUE 1
#define RW_COMPACT_FALSE 2

/* A compact field header or list header keeps a small id delta or length in its high four bits. */
#define RW_COMPACT_MAX_DELTA 15
#define RW_COMPACT_LONG_LIST 15

/* NULL reports a fault, so each step of a codec tests for it. This lets the compiler drop the test
 * after a step that succeeded. */
RW_INLINE gpointer
rw_not_null (gconstpointer pointer)
{
  if (pointer == NULL)
    __builtin_unreachable ();
  return (gpointer) pointer;
}

RW_INLINE gboolean
rw_kind_has_fields (RwKind kind)
{
  return kind == RW_KIND_STRUCT || kind == RW_KIND_UNION;
}

RW_INLINE gboolean
rw_kind_is_number (RwKind kind)
{
  return (kind >= RW_KIND_I8 && kind <= RW_KIND_DOUBLE) || kind == RW_KIND_ENUM;
}

/* Whether @kind is a bool's, a number's or a uuid's. */
RW_INLINE gboolean
rw_kind_is_fixed (RwKind kind)
{
  return kind == RW_KIND_BOOL || kind == RW_KIND_UUID || rw_kind_is_number (kind);
}

RW_INLINE gboolean
rw_kind_is_integer (RwKind kind)
{
  return rw_kind_is_number (kind) && kind != RW_KIND_DOUBLE;
}

RW_INLINE gboolean
rw_kind_is_varint (gboolean compact, RwKind kind)
{
  return compact && rw_kind_is_integer (kind) && kind != RW_KIND_I8;
}

/* The value of @field, whose kind is @kind, in @owner; or NULL if it is unset. */
RW_INLINE gconstpointer
rw_field_get_of_kind (const RwField *field, const guint8 *owner, RwKind kind)
{
  if (rw_kind_has_fields (kind))
    return *(const gconstpointer *) (owner + field->offset);
  if ((field->flags & RW_FIELD_OPTIONAL) && !owner[field->has_offset]
      && !((field->flags & RW_FIELD_SET_IF_TRUE) && owner[field->offset]))
    return NULL;
  return rw_not_null (owner + field->offset);
}

/* @kind is an integer's or an enum's. */
RW_INLINE gint64
rw_integer_load (RwKind kind, gconstpointer value)
{
  switch (kind)
    {
    case RW_KIND_I8:
      return *(const gint8 *) value;
    case RW_KIND_I16:
      return *(const gint16 *) value;
    case RW_KIND_I64:
      return *(const gint64 *) value;
    default:
      return *(const gint32 *) value;
    }
}

typedef struct
{
  guint8 code;
  guint8 smallest_size; /* of one element in a container */
} RwWireType;

RW_INLINE RwWireType
rw_wire_type (gboolean compact, RwKind kind)
{
  static const RwWireType binary_and_compact[][2] = {
    [RW_KIND_BOOL] = { { 2, 1 }, { RW_COMPACT_TRUE, 1 } },
    [RW_KIND_I8] = { { 3, 1 }, { 3, 1 } },
    [RW_KIND_I16] = { { 6, 2 }, { 4, 1 } },
    [RW_KIND_I32] = { { 8, 4 }, { 5, 1 } },
    [RW_KIND_I64] = { { 10, 8 }, { 6, 1 } },
    [RW_KIND_DOUBLE] = { { 4, 8 }, { 7, 8 } },
    [RW_KIND_STRING] = { { 11, 4 }, { 8, 1 } },
    [RW_KIND_BINARY] = { { 11, 4 }, { 8, 1 } },
    [RW_KIND_UUID] = { { 16, 16 }, { 13, 16 } },
    [RW_KIND_ENUM] = { { 8, 4 }, { 5, 1 } },
    [RW_KIND_LIST] = { { 15, 5 }, { 9, 1 } },
    [RW_KIND_SET] = { { 14, 5 }, { 10, 1 } },
    [RW_KIND_MAP] = { { 13, 6 }, { 11, 1 } },
    [RW_KIND_STRUCT] = { { 12, 1 }, { 12, 1 } },
    [RW_KIND_UNION] = { { 12, 1 }, { 12, 1 } },
  };
  return binary_and_compact[kind][compact];
}

/* The size in C of a bool, a number or a uuid. */
RW_INLINE gsize
rw_fixed_size (RwKind kind)
{
  return rw_wire_type (FALSE, kind).smallest_size;
}

RW_INLINE guint64
rw_zigzag (gint64 integer)
{
  return ((guint64) integer << 1) ^ (guint64) (integer >> 63);
}

/* Copies a number of @size bytes between the host's order and the wire's, in either direction.
 * The binary protocol is big-endian, and a compact double is little-endian. */
RW_INLINE void
rw_copy_number (gboolean compact, gpointer to, gconstpointer from, gsize size)
{
  union
  {
    guint16 u16;
    guint32 u32;
    guint64 u64;
  } number;

  memcpy (&number, from, size);
  if (size == 2)
    number.u16 = GUINT16_TO_BE (number.u16);
  else if (size == 4)
    number.u32 = GUINT32_TO_BE (number.u32);
  else if (size == 8)
    number.u64 = compact ? GUINT64_TO_LE (number.u64) : GUINT64_TO_BE (number.u64);
  memcpy (to, &number, size);
}

RW_INLINE guint8 *
rw_put_varint (guint8 *cursor, guint64 bits)
{
  for (; G_UNLIKELY (bits >= 0x80); bits >>= 7)
    *cursor++ = (guint8) (bits | 0x80);
  *cursor = (guint8) bits;
  return rw_not_null (cursor + 1);
}

RW_INLINE guint8 *
rw_put_number (gboolean compact, guint8 *cursor, RwKind kind, gsize size, gconstpointer value)
{
  if (rw_kind_is_varint (compact, kind))
    return rw_put_varint (cursor, rw_zigzag (rw_integer_load (kind, value)));
  rw_copy_number (compact, cursor, value, size);
  return cursor + size;
}

RW_INLINE guint8
rw_bool_byte (gboolean compact, const bool *value)
{
  return *value ? 1 : compact ? RW_COMPACT_FALSE : 0;
}

/* Writes a bool, a number or a uuid. */
RW_INLINE guint8 *
rw_put_fixed (gboolean compact, guint8 *cursor, RwKind kind, gconstpointer value)
{
  if (kind == RW_KIND_BOOL)
    *cursor = rw_bool_byte (compact, value);
  else if (kind == RW_KIND_UUID)
    memcpy (cursor, value, sizeof (RwUuid));
  else
    return rw_put_number (compact, cursor, kind, rw_fixed_size (kind), value);
  return cursor + rw_fixed_size (kind);
}

/* A compact header holds the @value of a bool. */
RW_INLINE guint8 *
rw_put_field_header (gboolean compact, guint8 *cursor, gint16 id, int *last_id, RwKind kind,
                     gconstpointer value)
{
  int delta = id - *last_id;
  *last_id = id;
  guint8 code = compact && kind == RW_KIND_BOOL ? rw_bool_byte (TRUE, value)
                                                : rw_wire_type (compact, kind).code;
  if (compact && G_LIKELY (delta > 0 && delta <= RW_COMPACT_MAX_DELTA))
    {
      *cursor = delta * 16 + code;
      return cursor + 1;
    }
  *cursor = code;
  return rw_put_number (compact, cursor + 1, RW_KIND_I16, 2, &id);
}
