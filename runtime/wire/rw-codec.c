#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-protocols.h"

#include <recwire/rw-codec.h>

#define DEFAULT_MAX_BYTES ((gsize) 100 * 1024 * 1024)
#define FIRST_LIMITS_SIZE (offsetof (RwLimits, max_memory) + sizeof (gsize))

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

static RwLimits
fill_in_limits (const RwLimits *given)
{
  RwLimits limits = given != NULL ? *given : (RwLimits){ 0 };
  if (limits.max_depth == 0)
    limits.max_depth = RW_DEFAULT_MAX_DEPTH;
  limits.max_depth = MIN (limits.max_depth, RW_LARGEST_MAX_DEPTH);
  if (limits.max_bytes == 0)
    limits.max_bytes = DEFAULT_MAX_BYTES;

  /* The default multiple needs no counter: a decoder takes memory only for a value that has a byte
   * of the input to itself. See rw_reader_claim(). */
  if (limits.max_memory == 0)
    limits.max_memory = G_MAXSIZE;
  return limits;
}

gpointer
rw_decode (const RwDescriptor *type, gconstpointer data, gsize size, RwProtocol protocol,
           const RwLimits *limits, RwArena *arena, GError **error)
{
  g_return_val_if_fail (type != NULL && arena != NULL, NULL);
  g_return_val_if_fail (data != NULL || size == 0, NULL);
  g_return_val_if_fail (protocol <= RW_PROTOCOL_JSON, NULL);
  g_return_val_if_fail (limits == NULL || limits->size >= FIRST_LIMITS_SIZE, NULL);

  RwLimits filled = fill_in_limits (limits);
  if (size > filled.max_bytes)
    return rw_fail_null (error, RW_ERROR_LIMIT, "the input has %zu bytes, past the limit of %zu",
                         size, filled.max_bytes);

  RwBuilder builder = rw_builder_make (arena, filled.max_memory, filled.max_depth);
  if (protocol == RW_PROTOCOL_JSON)
    return rw_json_decode (builder, type, data, size, error);
  return rw_thrift_decode (builder, protocol == RW_PROTOCOL_COMPACT, type, data, size, error);
}
