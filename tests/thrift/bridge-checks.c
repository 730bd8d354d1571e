#include "tests/thrift/bridge-checks.h"

#include "tests/wire/random-schema.h"

#include <thrift/c_glib/protocol/thrift_binary_protocol.h>
#include <thrift/c_glib/protocol/thrift_compact_protocol.h>

const Flavour flavours[N_FLAVOURS]
    = { { BINARY, FALSE }, { BINARY, TRUE }, { COMPACT, FALSE }, { COMPACT, TRUE } };

ThriftProtocol *
open_apache (RwProtocol protocol, gpointer transport)
{
  return g_object_new (protocol == COMPACT ? THRIFT_TYPE_COMPACT_PROTOCOL
                                           : THRIFT_TYPE_BINARY_PROTOCOL,
                       "transport", transport, NULL);
}

ThriftProtocol *
open_bounded (RwProtocol protocol, GBytes *input)
{
  g_autoptr (RwThriftBuffer) buffer = rw_thrift_buffer_new (input, 0);
  GError *error = NULL;
  ThriftProtocol *bounded = rw_thrift_protocol_new (buffer, protocol, NULL, &error);
  REQUIRE_OK (bounded, error);
  return bounded;
}

ThriftProtocol *
open_flavour (const Flavour *flavour, GBytes *input)
{
  if (flavour->is_bounded)
    return open_bounded (flavour->protocol, input);
  g_autoptr (RwThriftBuffer) buffer = rw_thrift_buffer_new (input, 0);
  return open_apache (flavour->protocol, buffer);
}

gsize
get_position (ThriftProtocol *protocol)
{
  return rw_thrift_buffer_get_position ((RwThriftBuffer *) protocol->transport);
}

GBytes *
take_output (ThriftProtocol *protocol)
{
  return rw_thrift_buffer_take_output ((RwThriftBuffer *) protocol->transport);
}

GBytes *
must_encode (const RwDescriptor *type, gconstpointer value, RwProtocol protocol)
{
  GError *error = NULL;
  GBytes *bytes = rw_encode (type, value, protocol, &error);
  REQUIRE_OK (bytes, error);
  return bytes;
}

void
check_read (const RwDescriptor *type, gconstpointer expected, ThriftProtocol *protocol)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  GError *error = NULL;
  gpointer value = rw_thrift_read (type, protocol, NULL, arena, &error);
  REQUIRE_OK (value, error);
  REQUIRE (values_match (type, value, expected));
}

GBytes *
copy_prefix (GBytes *bytes, gsize size)
{
  return g_bytes_new (g_bytes_get_data (bytes, NULL), size);
}

GBytes *
copy_with_damage (GBytes *bytes)
{
  GRand *random = rw_test_rand ();
  gsize size = g_bytes_get_size (bytes);
  guint8 *data = g_memdup2 (g_bytes_get_data (bytes, NULL), size);
  for (int left = g_rand_int_range (random, 1, 4); left > 0; left--)
    {
      /* Small values are type codes and short lengths. */
      guint8 byte = g_rand_int_range (random, 0, g_rand_boolean (random) ? 17 : 256);
      data[g_rand_int_range (random, 0, (gint32) size)] = byte;
    }
  return g_bytes_new_take (data, size);
}
