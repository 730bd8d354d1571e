/* Apache's JSON protocol, TJSONProtocol, which spells out Thrift's ids and types:
 *
 *   struct     {"1":{"i32":7},"2":{"str":"a"}}
 *   list, set  ["i32",2,7,8]
 *   map        ["i32","str",1,{"7":"a"}]
 *   message    [1,"name",<type>,<sequence id>,<struct>]
 *
 * A map's key may be a struct or a container, and Python leaves control characters in strings and
 * writes inf and nan. None of that is JSON, so cJSON cannot parse it. */
#pragma once

#include "runtime/wire/rw-thrift-reader.h"

/* "i32", "rec". Kinds that Thrift writes alike have the same tag. */
static inline const char *
rw_apache_json_get_tag (RwKind kind)
{
  static const char *const tags[] = {
    [RW_KIND_BOOL] = "tf",    [RW_KIND_I8] = "i8",      [RW_KIND_I16] = "i16",
    [RW_KIND_I32] = "i32",    [RW_KIND_I64] = "i64",    [RW_KIND_DOUBLE] = "dbl",
    [RW_KIND_STRING] = "str", [RW_KIND_BINARY] = "str", [RW_KIND_UUID] = "uid",
    [RW_KIND_ENUM] = "i32",   [RW_KIND_LIST] = "lst",   [RW_KIND_SET] = "set",
    [RW_KIND_MAP] = "map",    [RW_KIND_STRUCT] = "rec", [RW_KIND_UNION] = "rec",
  };
  return tags[kind];
}

/* The functions below handle the cursor as rw-thrift-reader.h does, and a NULL cursor passes
 * through them. Each first passes over white space. */

const guint8 *rw_apache_json_skip_blanks (const RwReader *self, const guint8 *cursor);

/* Reads one character of punctuation. */
const guint8 *rw_apache_json_expect (RwReader *self, const guint8 *cursor, char mark);

/* Reads a tag, and gives the first kind that has it. */
const guint8 *rw_apache_json_read_tag (RwReader *self, const guint8 *cursor, RwKind *kind);

/* Reads a value of a @type that is not nested. A number may be in quotes, as a key is. */
const guint8 *rw_apache_json_read_scalar (RwReader *self, const guint8 *cursor,
                                          const RwDescriptor *type, gpointer value);

/* Passes over a string or a number. */
const guint8 *rw_apache_json_skip_scalar (RwReader *self, const guint8 *cursor);

/* Passes over any value. */
const guint8 *rw_apache_json_skip_value (RwReader *self, const guint8 *cursor, RwKind kind);
