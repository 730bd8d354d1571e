/* RwThriftBuffer, as c_glib's transports and protocols use it. */
#include "tests/thrift/bridge-checks.h"

static void
reads_stop_at_the_end_with_an_error (void)
{
  g_autoptr (GBytes) input = g_bytes_new ("abcde", 5);
  g_autoptr (RwThriftBuffer) buffer = rw_thrift_buffer_new (input, 0);
  ThriftTransport *transport = THRIFT_TRANSPORT (buffer);
  GError *error = NULL;
  char text[8] = "";

  CHECK (thrift_transport_is_open (transport) && thrift_transport_peek (transport, NULL));
  CHECK_INT (thrift_transport_read_all (transport, text, 2, NULL), 2);
  CHECK_INT (thrift_transport_read_all (transport, text + 2, 4, &error), -1);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "truncated (at byte offset 2)");
  CHECK_INT (thrift_transport_read_all (transport, text, G_MAXUINT32, &error), -1);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "4294967295 bytes");

  CHECK_INT (thrift_transport_read (transport, text + 2, 4, NULL), 3);
  CHECK_STR (text, "abcde");
  CHECK_INT (rw_thrift_buffer_get_position (buffer), 5);
  CHECK (!thrift_transport_peek (transport, NULL));
  CHECK_INT (thrift_transport_read (transport, NULL, 0, NULL), 0);
  CHECK_INT (thrift_transport_read (transport, text, 1, &error), -1);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "truncated (at byte offset 5)");
}

static void
check_output (RwThriftBuffer *buffer, const char *expected)
{
  g_autoptr (GBytes) output = rw_thrift_buffer_take_output (buffer);
  g_autoptr (GBytes) wanted = g_bytes_new (expected, strlen (expected));
  CHECK (g_bytes_equal (output, wanted));
}

static void
a_write_past_the_limit_loses_nothing (void)
{
  g_autoptr (RwThriftBuffer) buffer = rw_thrift_buffer_new (NULL, 4);
  ThriftTransport *transport = THRIFT_TRANSPORT (buffer);
  GError *error = NULL;

  check_output (buffer, "");
  CHECK (thrift_transport_write (transport, "abc", 3, NULL));
  CHECK (!thrift_transport_write (transport, "de", 2, &error));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "limit of 4 bytes");
  CHECK (thrift_transport_write (transport, "d", 1, NULL));
  CHECK (thrift_transport_flush (transport, NULL));
  check_output (buffer, "abcd");

  CHECK (thrift_transport_write (transport, "efgh", 4, NULL));
  check_output (buffer, "efgh");
}

RW_TEST_MAIN (RW_TEST (reads_stop_at_the_end_with_an_error),
              RW_TEST (a_write_past_the_limit_loses_nothing))
