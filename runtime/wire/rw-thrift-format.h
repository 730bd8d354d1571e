/* What Thrift's binary and compact protocols look like on the wire.
 *
 * One body of code serves both. It takes `compact` as an argument and is inlined into one function
 * for each protocol, where the argument is a constant. */
#pragma once

#include "runtime/wire/rw-value.h"

#define RW_THRIFT_STOP 0
#define RW_THRIFT_MAX_LENGTH ((gsize) G_MAXINT32)

/* A compact bool field has no value: its type code is one of these. Elements are these bytes. */
#define RW_COMPACT_TRUE 1
#define RW_COMPACT_FALSE 2

/* A compact field header or list header keeps a small id delta or length in its high four bits. */
#define RW_COMPACT_MAX_DELTA 15
#define RW_COMPACT_LONG_LIST 15

/* The first byte of a compact message. No binary one starts so. */
#define RW_COMPACT_PROTOCOL_ID 0x82

#define RW_VARINT_MAX_SIZE 10

/* What the decoder and the bridge to c_glib both say. */
#define RW_AT_OFFSET " (at byte offset %zu)"
#define RW_UNKNOWN_CODE "type code %u is unknown"
#define RW_WRONG_ELEMENT_TYPE "wrong element type: expected %s, found %s"
#define RW_WRONG_FIELD_TYPE "wrong type for a required field: expected %s, found %s"

/* Returns `function (..., kind)` through a switch that makes @kind a constant in each branch. An
 * inlined @function then pays for one jump, and not for each of its tests of the kind. Kinds that
 * are handled alike share a branch. */
#define RW_RETURN_WITH_CONSTANT_KIND(kind, function, ...) \
  switch (kind)                                           \
    {                                                     \
    case RW_KIND_BOOL:                                    \
      return function (__VA_ARGS__, RW_KIND_BOOL);        \
    case RW_KIND_I8:                                      \
      return function (__VA_ARGS__, RW_KIND_I8);          \
    case RW_KIND_I16:                                     \
      return function (__VA_ARGS__, RW_KIND_I16);         \
    case RW_KIND_I32:                                     \
    case RW_KIND_ENUM:                                    \
      return function (__VA_ARGS__, RW_KIND_I32);         \
    case RW_KIND_I64:                                     \
      return function (__VA_ARGS__, RW_KIND_I64);         \
    case RW_KIND_DOUBLE:                                  \
      return function (__VA_ARGS__, RW_KIND_DOUBLE);      \
    case RW_KIND_STRING:                                  \
      return function (__VA_ARGS__, RW_KIND_STRING);      \
    case RW_KIND_BINARY:                                  \
      return function (__VA_ARGS__, RW_KIND_BINARY);      \
    case RW_KIND_UUID:                                    \
      return function (__VA_ARGS__, RW_KIND_UUID);        \
    case RW_KIND_LIST:                                    \
      return function (__VA_ARGS__, RW_KIND_LIST);        \
    case RW_KIND_SET:                                     \
      return function (__VA_ARGS__, RW_KIND_SET);         \
    case RW_KIND_MAP:                                     \
      return function (__VA_ARGS__, RW_KIND_MAP);         \
    default:                                              \
      return function (__VA_ARGS__, RW_KIND_STRUCT);      \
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

/* Room for a bool, a number or a uuid. */
typedef union
{
  RwUuid uuid;
  bool truth;
  gint8 i8;
  gint16 i16;
  gint32 i32;
  gint64 i64;
} RwFixed;

/* The size in C of a bool, a number or a uuid. */
RW_INLINE gsize
rw_fixed_size (RwKind kind)
{
  return rw_wire_type (FALSE, kind).smallest_size;
}

RW_INLINE gboolean
rw_wire_code_is (gboolean compact, guint code, RwKind kind)
{
  return code == rw_wire_type (compact, kind).code
         || (compact && kind == RW_KIND_BOOL && code == RW_COMPACT_FALSE);
}

/* Finds the first kind that is written as @code. */
RW_INLINE gboolean
rw_wire_code_find_kind (gboolean compact, guint code, RwKind *kind)
{
#pragma GCC unroll 16
  for (RwKind each = RW_KIND_BOOL; each <= RW_KIND_STRUCT; each++)
    if (rw_wire_code_is (compact, code, *kind = each))
      return TRUE;
  return FALSE;
}

/* Some writers give an empty container no element type. */
RW_INLINE gboolean
rw_is_untyped_and_empty (guint code, gsize length)
{
  return code == RW_THRIFT_STOP && length == 0;
}

/* Whether a list of @kind is an array of numbers, which rw-thrift-numbers.h converts in bulk. */
RW_INLINE gboolean
rw_kind_is_number (RwKind kind)
{
  return (kind >= RW_KIND_I8 && kind <= RW_KIND_DOUBLE) || kind == RW_KIND_ENUM;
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

/* Checks a string or a container before it is written. */
RW_INLINE gboolean
rw_check_length (gconstpointer data, gsize length, RwFault *fault)
{
  if (G_UNLIKELY (length > RW_THRIFT_MAX_LENGTH))
    return rw_fault (fault, RW_ERROR_LIMIT, "the length %zu is past Thrift's limit of %zu", length,
                     RW_THRIFT_MAX_LENGTH);
  return rw_check_span (data, length, fault);
}

RW_INLINE guint64
rw_zigzag (gint64 integer)
{
  return ((guint64) integer << 1) ^ (guint64) (integer >> 63);
}

RW_INLINE gint64
rw_unzigzag (guint64 bits)
{
  return (gint64) ((bits >> 1) ^ -(bits & 1));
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
