/* How Thrift values lie in C memory, and the constant tables that describe them.
 *
 *   bool, i8 ... i64, double   bool, gint8 ... gint64, double
 *   string, binary, uuid       RwString, RwBinary, RwUuid
 *   enum                       a C enum of four bytes, which holds any i32
 *   list<T>, set<T>            struct { T *items; gsize length; }
 *   map<K, V>                  struct { K *keys; V *values; gsize length; }
 *   struct, union, exception   a pointer in a field (NULL when unset); by value in a container
 *
 * A struct ends with `has`, which holds one bool for each optional field or union member that is
 * not a pointer. Other fields are always written, and hold their default when the input lacks them.
 * A lossless struct then has `absent` and `kept`: see RwKept.
 */
#pragma once

#include "rw-version.h"

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

G_BEGIN_DECLS

/* Follows `enum` in generated code, because a C++ enum holds any i32 only if it says so. */
#ifdef __cplusplus
#define RW_ENUM_I32 : gint32
#else
#define RW_ENUM_I32
#endif

/* UTF-8, which may hold NULs. After decoding, @data is never NULL and data[length] is NUL. */
typedef struct
{
  const char *data;
  gsize length;
} RwString;

typedef struct
{
  const guint8 *data;
  gsize length;
} RwBinary;

typedef struct
{
  guint8 bytes[16];
} RwUuid;

/* Borrows NUL-terminated @text. */
static inline RwString
rw_string (const char *text)
{
  RwString string = { text, strlen (text) };
  return string;
}

typedef enum
{
  RW_KIND_BOOL = 0,
  RW_KIND_I8 = 1,
  RW_KIND_I16 = 2,
  RW_KIND_I32 = 3,
  RW_KIND_I64 = 4,
  RW_KIND_DOUBLE = 5,
  RW_KIND_STRING = 6,
  RW_KIND_BINARY = 7,
  RW_KIND_UUID = 8,
  RW_KIND_ENUM = 9,
  RW_KIND_LIST = 10,
  RW_KIND_SET = 11,
  RW_KIND_MAP = 12,
  RW_KIND_STRUCT = 13, /* exceptions too */
  RW_KIND_UNION = 14,
} RwKind;

typedef enum
{
  RW_FIELD_REQUIRED = 1 << 0,    /* input that lacks it is refused */
  RW_FIELD_OPTIONAL = 1 << 1,    /* written only when set; every union member is optional */
  RW_FIELD_JSON_NULL = 1 << 2,   /* (json.null): written as null when unset */
  RW_FIELD_JSON_PAIRS = 1 << 3,  /* (json.pairs): a map with string keys, as [[key, value]] */
  RW_FIELD_SET_IF_TRUE = 1 << 4, /* (c.set_if_true): a true bool needs no flag in `has` */
} RwFieldFlags;

typedef enum
{
  /* (json.tuple) on a struct: an array of its fields in declared order. */
  RW_DESCRIPTOR_JSON_TUPLE = 1 << 0,
  /* (json.embedded) on a binary type: it holds a value encoded in the enclosing protocol, so in
   * JSON its bytes are JSON text that stands in place, not base64. */
  RW_DESCRIPTOR_JSON_EMBEDDED = 1 << 1,
  /* A struct or union from `recwire-gen c --lossless`, which has an RwKept. */
  RW_DESCRIPTOR_LOSSLESS = 1 << 2,
} RwDescriptorFlags;

/* A type. recwire-gen writes these as constants, which any number of threads may read. */
typedef struct _RwDescriptor RwDescriptor;

typedef struct
{
  const char *name;      /* as in the IDL */
  const char *json_name; /* (json.name = "..."): its key in JSON; NULL if that is @name */
  const RwDescriptor *type;
  guint32 offset;
  guint32 has_offset; /* of its bool in `has`; unused for pointers and unless optional */
  gint16 id;
  guint16 flags;         /* RwFieldFlags */
  guint32 absent_offset; /* of its bool in a lossless struct's `absent`; 0 if it has none */
} RwField;

typedef struct
{
  const char *name;
  gint32 value;
} RwEnumValue;

/* Writes the fields of @owner: see rw-writer.h. */
struct _RwOutput;
typedef guint8 *(*RwWriter) (struct _RwOutput *output, guint8 *cursor, gconstpointer owner);

struct _RwDescriptor
{
  const char *name; /* "i32", "list<string>", "EbcConfig" */
  RwKind kind;
  guint32 flags; /* RwDescriptorFlags */
  guint32 size;  /* of one value in C; for a struct, the struct and not a pointer to it */

  const RwDescriptor *key;     /* map */
  const RwDescriptor *element; /* list, set, and a map's values */

  const RwField *fields; /* in declared order, which is JSON's; Thrift writes by id */
  guint32 n_fields;
  const void *defaults; /* the struct before any field is read; NULL if that is all zeros */

  const RwEnumValue *values;
  guint32 n_values;

  guint32 kept_offset; /* of a lossless struct's RwKept */

  RwWriter writers[2]; /* a struct's own code for binary and compact, or NULL */
};

/* Thrift's base types. */
RW_AVAILABLE_IN_1_0 const RwDescriptor rw_bool_descriptor;
RW_AVAILABLE_IN_1_0 const RwDescriptor rw_i8_descriptor;
RW_AVAILABLE_IN_1_0 const RwDescriptor rw_i16_descriptor;
RW_AVAILABLE_IN_1_0 const RwDescriptor rw_i32_descriptor;
RW_AVAILABLE_IN_1_0 const RwDescriptor rw_i64_descriptor;
RW_AVAILABLE_IN_1_0 const RwDescriptor rw_double_descriptor;
RW_AVAILABLE_IN_1_0 const RwDescriptor rw_string_descriptor;
RW_AVAILABLE_IN_1_0 const RwDescriptor rw_binary_descriptor;
RW_AVAILABLE_IN_1_0 const RwDescriptor rw_embedded_descriptor; /* binary (json.embedded) */
RW_AVAILABLE_IN_1_0 const RwDescriptor rw_uuid_descriptor;

/* Returns: (nullable): the IDL's name for @value, or %NULL if the enum has none. */
RW_AVAILABLE_IN_1_0
const char *rw_enum_get_name (const RwDescriptor *type, gint32 value);

/* Finds the value called @name in any case, or fails with %RW_ERROR_MALFORMED and the names. */
RW_AVAILABLE_IN_1_0
gboolean rw_enum_parse (const RwDescriptor *type, const char *name, gint32 *value, GError **error);

G_END_DECLS
