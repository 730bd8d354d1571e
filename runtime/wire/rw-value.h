/* Reaching into a value through its descriptor: what every codec shares. */
#pragma once

#include "runtime/wire/rw-fault.h"
#include "runtime/wire/rw-limits.h"

#include <recwire/rw-put.h>

/* Generated lists, sets and maps with their element types erased. */
typedef struct __attribute__ ((may_alias))
{
  guint8 *items;
  gsize length;
} RwAnyList;

typedef struct __attribute__ ((may_alias))
{
  guint8 *keys;
  guint8 *values;
  gsize length;
} RwAnyMap;

static inline RwBinary
rw_binary_from_bytes (GBytes *bytes)
{
  return (RwBinary){ g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes) };
}

/* The IDL's keyword: "i32", "map". */
static inline const char *
rw_kind_get_name (RwKind kind)
{
  static const char *const names[] = {
    [RW_KIND_BOOL] = "bool",     [RW_KIND_I8] = "i8",         [RW_KIND_I16] = "i16",
    [RW_KIND_I32] = "i32",       [RW_KIND_I64] = "i64",       [RW_KIND_DOUBLE] = "double",
    [RW_KIND_STRING] = "string", [RW_KIND_BINARY] = "binary", [RW_KIND_UUID] = "uuid",
    [RW_KIND_ENUM] = "enum",     [RW_KIND_LIST] = "list",     [RW_KIND_SET] = "set",
    [RW_KIND_MAP] = "map",       [RW_KIND_STRUCT] = "struct", [RW_KIND_UNION] = "union",
  };
  return names[kind];
}

/* Whether @kind is a container's or a struct's. */
RW_INLINE gboolean
rw_kind_is_nested (RwKind kind)
{
  return kind >= RW_KIND_LIST;
}

RW_INLINE gboolean
rw_field_is_pointer (const RwField *field)
{
  return rw_kind_has_fields (field->type->kind);
}

/* Returns: (nullable): the field of @type that has @id. */
static inline const RwField *
rw_find_field (const RwDescriptor *type, gint16 id)
{
  for (guint32 i = 0; i < type->n_fields; i++)
    if (type->fields[i].id == id)
      return &type->fields[i];
  return NULL;
}

RW_INLINE const char *
rw_field_get_json_name (const RwField *field)
{
  return field->json_name != NULL ? field->json_name : field->name;
}

/* The value of @field in @owner, or NULL if it is unset. */
RW_INLINE gconstpointer
rw_field_get (const RwField *field, const guint8 *owner)
{
  return rw_field_get_of_kind (field, owner, field->type->kind);
}

RW_INLINE void
rw_integer_store (RwKind kind, gpointer value, gint64 integer)
{
  switch (kind)
    {
    case RW_KIND_I8:
      *(gint8 *) value = (gint8) integer;
      break;
    case RW_KIND_I16:
      *(gint16 *) value = (gint16) integer;
      break;
    case RW_KIND_I64:
      *(gint64 *) value = integer;
      break;
    default:
      *(gint32 *) value = (gint32) integer;
    }
}

static inline gboolean
rw_integer_store_checked (const RwDescriptor *type, gpointer value, gint64 integer, RwFault *fault)
{
  rw_integer_store (type->kind, value, integer);
  return rw_integer_load (type->kind, value) == integer
         || rw_fault (fault, RW_ERROR_MALFORMED, "%" G_GINT64_FORMAT " is out of range for %s",
                      integer, type->name);
}

/* Goes one struct or container deeper. The caller adds one to @depth_left on its way out. */
RW_INLINE gboolean
rw_descend (gsize *depth_left, RwFault *fault)
{
  if (G_UNLIKELY (*depth_left == 0))
    return rw_fault (fault, RW_ERROR_LIMIT, "values are nested deeper than the depth limit");
  --*depth_left;
  return TRUE;
}

/* Adds the step to a map's value: "['key']" where the key is a string, else "[3].value". */
static inline void
rw_fault_add_entry (RwFault *fault, const RwDescriptor *type, const RwAnyMap *map, gsize index)
{
  if (type->key->kind == RW_KIND_STRING)
    {
      const RwString *key = (const RwString *) map->keys + index;
      rw_fault_add_key (fault, key->data, key->length);
    }
  else
    rw_fault_add_step (fault, "[%zu].value", index);
}

/* Faults that reading and writing both find, in every protocol. */
#define RW_LENIENT_HINT "; the lenient option allows this"
#define RW_INVALID_UTF8 "the string is not valid UTF-8" RW_LENIENT_HINT
#define RW_MISSING_FIELD "this required field is missing"
#define RW_SECOND_MEMBER "union %s has more than one member"

/* Checks, before writing, that memory stands behind the length of a string or a container. */
RW_INLINE gboolean
rw_check_span (gconstpointer data, gsize length, RwFault *fault)
{
  if (G_UNLIKELY (data == NULL && length > 0))
    return rw_fault (fault, RW_ERROR_INVALID, "the pointer is NULL, but the length is %zu", length);
  return TRUE;
}

static inline guint32
rw_count_members (const RwDescriptor *type, const guint8 *value)
{
  guint32 count = 0;
  for (guint32 i = 0; i < type->n_fields; i++)
    count += rw_field_get (&type->fields[i], value) != NULL;
  return count;
}

/* Checks, before writing, that at most one member is set. */
static inline gboolean
rw_check_union (const RwDescriptor *type, const guint8 *value, RwFault *fault)
{
  return rw_count_members (type, value) <= 1
         || rw_fault (fault, RW_ERROR_INVALID, RW_SECOND_MEMBER, type->name);
}
