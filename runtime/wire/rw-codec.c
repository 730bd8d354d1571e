#include "runtime/wire/rw-limits.h"
#include "runtime/wire/rw-protocols.h"

#include <recwire/rw-codec.h>

static guint8 *
write_value (RwOutput *output, guint8 *cursor, const RwDescriptor *type, gconstpointer value,
             RwProtocol protocol)
{
  if (cursor == NULL)
    return NULL;
  if (protocol == RW_PROTOCOL_JSON)
    return rw_json_encode (output, cursor, type, value);
  if (protocol == RW_PROTOCOL_APACHE_JSON)
    return rw_apache_json_encode (output, cursor, type, value);
  return rw_thrift_encode (output, protocol == RW_PROTOCOL_COMPACT, cursor, type, value);
}

GBytes *
rw_encode_with_limits (const RwDescriptor *type, gconstpointer value, RwProtocol protocol,
                       const RwLimits *limits, GError **error)
{
  g_return_val_if_fail (type != NULL && value != NULL, NULL);
  g_return_val_if_fail (protocol <= RW_PROTOCOL_APACHE_JSON, NULL);

  RwOutput output;
  guint8 *cursor = rw_output_open (&output, limits);
  return rw_output_close (&output, write_value (&output, cursor, type, value, protocol), error);
}

GBytes *
rw_encode (const RwDescriptor *type, gconstpointer value, RwProtocol protocol, GError **error)
{
  return rw_encode_with_limits (type, value, protocol, NULL, error);
}

/* Succeeds whether or not the value fits. */
static gboolean
fill_buffer (const RwDescriptor *type, gconstpointer value, RwProtocol protocol,
             const RwLimits *limits, gpointer buffer, gsize capacity, gsize *size, GError **error)
{
  g_return_val_if_fail (type != NULL && value != NULL && size != NULL, FALSE);
  g_return_val_if_fail (buffer != NULL || capacity == 0, FALSE);
  g_return_val_if_fail (protocol <= RW_PROTOCOL_APACHE_JSON, FALSE);

  RwSink sink;
  RwOutput output;
  guint8 *cursor = rw_output_open_sink (&output, limits, &sink, buffer, capacity);
  cursor = write_value (&output, cursor, type, value, protocol);
  gboolean is_done = rw_output_close_sink (&output, cursor, error);
  *size = is_done ? sink.size : 0;
  return is_done;
}

gboolean
rw_encode_into (const RwDescriptor *type, gconstpointer value, RwProtocol protocol,
                const RwLimits *limits, gpointer buffer, gsize capacity, gsize *size,
                GError **error)
{
  return fill_buffer (type, value, protocol, limits, buffer, capacity, size, error)
         && (*size <= capacity
             || rw_fail (error, RW_ERROR_LIMIT, "the value takes %zu bytes, and the buffer has %zu",
                         *size, capacity));
}

gboolean
rw_encoded_size (const RwDescriptor *type, gconstpointer value, RwProtocol protocol,
                 const RwLimits *limits, gsize *size, GError **error)
{
  return fill_buffer (type, value, protocol, limits, NULL, 0, size, error);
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

  RwBuilder builder = rw_builder_make_within (arena, &filled);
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

  RwReader reader = rw_reader_make (rw_builder_make_within (arena, &filled), data,
                                    MIN (size, filled.max_bytes));
  gpointer value = rw_thrift_read_value (&reader, protocol == RW_PROTOCOL_COMPACT, type, used);
  if (value == NULL)
    {
      *used = reader.needed;
      rw_reader_propagate_prefix (&reader, filled.max_bytes, error);
    }
  return value;
}
