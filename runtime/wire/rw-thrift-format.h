/* What Thrift's binary and compact protocols look like on the wire, beyond rw-put.h. */
#pragma once

#include "runtime/wire/rw-value.h"

#define RW_THRIFT_STOP 0
#define RW_THRIFT_MAX_LENGTH ((gsize) G_MAXINT32)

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

/* Checks a string or a container before it is written. */
RW_INLINE gboolean
rw_check_length (gconstpointer data, gsize length, RwFault *fault)
{
  if (G_UNLIKELY (length > RW_THRIFT_MAX_LENGTH))
    return rw_fault (fault, RW_ERROR_LIMIT, "the length %zu is past Thrift's limit of %zu", length,
                     RW_THRIFT_MAX_LENGTH);
  return rw_check_span (data, length, fault);
}

RW_INLINE gint64
rw_unzigzag (guint64 bits)
{
  return (gint64) ((bits >> 1) ^ -(bits & 1));
}
