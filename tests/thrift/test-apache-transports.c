/* The bridge and the buffer beside Apache's transports. */
#include "tests/interop/recwire-cases.h"
#include "tests/thrift/bridge-checks.h"

#include <thrift/c_glib/transport/thrift_buffered_transport.h>
#include <thrift/c_glib/transport/thrift_framed_transport.h>
#include <thrift/c_glib/transport/thrift_memory_buffer.h>

static void
a_value_crosses_apaches_framed_transport (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  for (RwProtocol format = BINARY; format <= COMPACT; format++)
    {
      RecwireCase built = build_recwire_case ("beyond-c-glib", format, arena);
      g_autoptr (GObject) memory = g_object_new (THRIFT_TYPE_MEMORY_BUFFER, NULL);
      g_autoptr (GObject) framed
          = g_object_new (THRIFT_TYPE_FRAMED_TRANSPORT, "transport", memory, NULL);
      g_autoptr (ThriftProtocol) protocol = open_apache (format, framed);
      GError *error = NULL;
      REQUIRE_OK (rw_thrift_write (built.type, built.value, protocol, &error), error);
      REQUIRE_OK (thrift_transport_flush (protocol->transport, &error), error);
      check_read (built.type, built.value, protocol);
    }
}

static void
a_transports_failure_names_the_field (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  RecwireCase ebc = build_recwire_case ("ebc", COMPACT, arena);
  g_autoptr (GObject) memory = g_object_new (THRIFT_TYPE_MEMORY_BUFFER, "buf_size", 15, NULL);
  g_autoptr (ThriftProtocol) protocol = open_apache (COMPACT, memory);
  GError *error = NULL;
  CHECK (!rw_thrift_write (ebc.type, ebc.value, protocol, &error));
  CHECK_ERROR (error, RW_ERROR_IO, "tables[0].name: ");
}

static void
a_transport_on_our_buffer_does_not_hang_at_its_end (void)
{
  g_autoptr (GBytes) input = g_bytes_new ("ab", 2);
  g_autoptr (RwThriftBuffer) buffer = rw_thrift_buffer_new (input, 0);
  g_autoptr (GObject) top
      = g_object_new (THRIFT_TYPE_BUFFERED_TRANSPORT, "transport", buffer, NULL);
  GError *error = NULL;
  char text[4];
  CHECK_INT (thrift_transport_read_all (THRIFT_TRANSPORT (top), text, 4, &error), -1);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "truncated");
}

RW_TEST_MAIN (RW_TEST (a_value_crosses_apaches_framed_transport),
              RW_TEST (a_transports_failure_names_the_field),
              RW_TEST (a_transport_on_our_buffer_does_not_hang_at_its_end))
