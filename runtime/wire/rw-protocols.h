/* The codecs behind rw_encode() and rw_decode(). */
#pragma once

#include "runtime/wire/rw-output.h"
#include "runtime/wire/rw-thrift-reader.h"

#define RW_BYTE_ORDER_MARK "\xef\xbb\xbf"

static inline gboolean
rw_protocol_is_text (RwProtocol protocol)
{
  return protocol != RW_PROTOCOL_BINARY && protocol != RW_PROTOCOL_COMPACT;
}

static inline RwProtocol
rw_thrift_protocol (gboolean compact)
{
  return compact ? RW_PROTOCOL_COMPACT : RW_PROTOCOL_BINARY;
}

/* These give the cursor after the value, or NULL after a fault. */
guint8 *rw_thrift_encode (RwOutput *output, gboolean compact, guint8 *cursor,
                          const RwDescriptor *type, gconstpointer value);
guint8 *rw_thrift_write_value (RwOutput *output, gboolean compact, guint8 *cursor,
                               const RwDescriptor *type, gconstpointer value); /* in our spelling */
guint8 *rw_apache_json_encode (RwOutput *output, guint8 *cursor, const RwDescriptor *type,
                               gconstpointer value);
guint8 *rw_json_encode (RwOutput *output, guint8 *cursor, const RwDescriptor *type,
                        gconstpointer value);

/* Reads the value at the reader's start, or gives NULL after a fault. */
gpointer rw_thrift_read_value (RwReader *self, gboolean compact, const RwDescriptor *type,
                               gsize *used);

gpointer rw_thrift_decode (RwBuilder builder, gboolean compact, const RwDescriptor *type,
                           gconstpointer data, gsize size, GError **error);
gpointer rw_apache_json_decode (RwBuilder builder, const RwDescriptor *type, gconstpointer data,
                                gsize size, GError **error);
gpointer rw_json_decode (RwBuilder builder, const RwDescriptor *type, gconstpointer data,
                         gsize size, GError **error);

/* Reads a value of plain JSON whose @type is not nested. */
struct cJSON;
gboolean rw_json_read_scalar (RwBuilder *self, const struct cJSON *node, const RwDescriptor *type,
                              gpointer value);
