#include "runtime/wire/rw-limits.h"
#include "runtime/wire/rw-protocols.h"

#include <recwire/rw-codec.h>

GBytes *
rw_encode (const RwDescriptor *type, gconstpointer value, RwProtocol protocol, GError **error)
{
  g_return_val_if_fail (type != NULL && value != NULL, NULL);
  g_return_val_if_fail (protocol <= RW_PROTOCOL_JSON, NULL);

  RwOutput output;
  guint8 *cursor = rw_output_open (&output, RW_DEFAULT_MAX_DEPTH);
  if (cursor != NULL && protocol == RW_PROTOCOL_JSON)
    cursor = rw_json_encode (&output, cursor, type, value);
  else if (cursor != NULL)
    cursor = rw_thrift_encode (&output, protocol == RW_PROTOCOL_COMPACT, cursor, type, value);
  return rw_output_close (&output, cursor, error);
}

gpointer
rw_decode (const RwDescriptor *type, gconstpointer data, gsize size, RwProtocol protocol,
           const RwLimits *limits, RwArena *arena, GError **error)
{
  g_return_val_if_fail (type != NULL && arena != NULL, NULL);
  g_return_val_if_fail (data != NULL || size == 0, NULL);
  g_return_val_if_fail (protocol <= RW_PROTOCOL_JSON, NULL);

  RwLimits filled;
  rw_limits_read (limits, &filled);
  if (!rw_limits_check_size (size, filled.max_bytes, error))
    return NULL;

  RwBuilder builder = rw_builder_make (arena, filled.max_memory, filled.max_depth);
  builder.max_copy = filled.max_copy;
  if (protocol == RW_PROTOCOL_JSON)
    return rw_json_decode (builder, type, data, size, error);
  return rw_thrift_decode (builder, protocol == RW_PROTOCOL_COMPACT, type, data, size, error);
}
