#include "runtime/wire/rw-limits.h"
#include "runtime/wire/rw-protocols.h"

#include <recwire/rw-codec.h>

GBytes *
rw_encode (const RwDescriptor *type, gconstpointer value, RwProtocol protocol, GError **error)
{
  g_return_val_if_fail (type != NULL && value != NULL, NULL);
  g_return_val_if_fail (protocol <= RW_PROTOCOL_APACHE_JSON, NULL);

  RwOutput output;
  guint8 *cursor = rw_output_open (&output, RW_DEFAULT_MAX_DEPTH);
  if (cursor != NULL && protocol == RW_PROTOCOL_JSON)
    cursor = rw_json_encode (&output, cursor, type, value);
  else if (cursor != NULL && protocol == RW_PROTOCOL_APACHE_JSON)
    cursor = rw_apache_json_encode (&output, cursor, type, value);
  else if (cursor != NULL)
    cursor = rw_thrift_encode (&output, protocol == RW_PROTOCOL_COMPACT, cursor, type, value);
  return rw_output_close (&output, cursor, error);
}

static RwBuilder
make_builder (RwArena *arena, const RwLimits *limits)
{
  RwBuilder builder = rw_builder_make (arena, limits->max_memory, limits->max_depth);
  builder.max_copy = limits->max_copy;
  return builder;
}

gpointer
rw_decode (const RwDescriptor *type, gconstpointer data, gsize size, RwProtocol protocol,
           const RwLimits *limits, RwArena *arena, GError **error)
{
  g_return_val_if_fail (type != NULL && arena != NULL, NULL);
  g_return_val_if_fail (data != NULL || size == 0, NULL);
  g_return_val_if_fail (protocol <= RW_PROTOCOL_APACHE_JSON, NULL);

  RwLimits filled;
  rw_limits_read (limits, &filled);
  if (!rw_limits_check_size (size, filled.max_bytes, error))
    return NULL;

  RwBuilder builder = make_builder (arena, &filled);
  if (protocol == RW_PROTOCOL_JSON)
    return rw_json_decode (builder, type, data, size, error);
  if (protocol == RW_PROTOCOL_APACHE_JSON)
    return rw_apache_json_decode (builder, type, data, size, error);
  return rw_thrift_decode (builder, protocol == RW_PROTOCOL_COMPACT, type, data, size, error);
}

static gpointer
decode_text_prefix (const RwDescriptor *type, gconstpointer data, gsize size, RwProtocol protocol,
                    const RwLimits *limits, RwArena *arena, gsize *used, GError **error)
{
  g_autoptr (RwScanner) scanner = rw_scanner_new (type, protocol, limits);
  if (!rw_scanner_scan (scanner, data, size, used, error))
    return NULL;
  if (*used > 0)
    return rw_decode (type, data, *used, protocol, limits, arena, error);
  *used = size + 1;
  (void) rw_limits_want_more (*used, limits->max_bytes, error);
  return NULL;
}

gpointer
rw_decode_prefix (const RwDescriptor *type, gconstpointer data, gsize size, RwProtocol protocol,
                  const RwLimits *limits, RwArena *arena, gsize *used, GError **error)
{
  g_return_val_if_fail (type != NULL && arena != NULL && used != NULL, NULL);
  g_return_val_if_fail (data != NULL || size == 0, NULL);

  RwLimits filled;
  rw_limits_read (limits, &filled);
  if (rw_protocol_is_text (protocol))
    return decode_text_prefix (type, data, size, protocol, &filled, arena, used, error);

  RwReader reader
      = rw_reader_make (make_builder (arena, &filled), data, MIN (size, filled.max_bytes));
  gpointer value = rw_thrift_read (&reader, protocol == RW_PROTOCOL_COMPACT, type, used);
  if (value == NULL)
    {
      *used = reader.needed;
      rw_reader_propagate_prefix (&reader, filled.max_bytes, error);
    }
  return value;
}
