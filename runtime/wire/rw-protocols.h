/* The codecs behind rw_encode() and rw_decode(). */
#pragma once

#include "runtime/wire/rw-builder.h"
#include "runtime/wire/rw-output.h"

/* These give the cursor after the value, or NULL after a fault. */
guint8 *rw_thrift_encode (RwOutput *output, gboolean compact, guint8 *cursor,
                          const RwDescriptor *type, gconstpointer value);
guint8 *rw_json_encode (RwOutput *output, guint8 *cursor, const RwDescriptor *type,
                        gconstpointer value);

gpointer rw_thrift_decode (RwBuilder builder, gboolean compact, const RwDescriptor *type,
                           gconstpointer data, gsize size, GError **error);
gpointer rw_json_decode (RwBuilder builder, const RwDescriptor *type, gconstpointer data,
                         gsize size, GError **error);
