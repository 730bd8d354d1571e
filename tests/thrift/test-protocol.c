/* The bounded protocols' own interface: construction and message headers. */
#include "everything.rw.h"
#include "runtime/wire/rw-message.h"
#include "tests/thrift/bridge-checks.h"

#include <thrift/c_glib/protocol/thrift_binary_protocol.h>
#include <thrift/c_glib/protocol/thrift_compact_protocol.h>

static void
they_are_subclasses_of_apaches (void)
{
  g_autoptr (ThriftProtocol) binary = open_bounded (BINARY, NULL);
  g_autoptr (ThriftProtocol) compact = open_bounded (COMPACT, NULL);
  CHECK (THRIFT_IS_BINARY_PROTOCOL (binary));
  CHECK (THRIFT_IS_COMPACT_PROTOCOL (compact));
}

static void
json_and_too_much_input_are_refused (void)
{
  g_autoptr (GBytes) input = g_bytes_new ("abc", 3);
  g_autoptr (RwThriftBuffer) buffer = rw_thrift_buffer_new (input, 0);
  RwLimits limits = { .size = sizeof limits, .max_bytes = 2 };
  GError *error = NULL;
  CHECK (rw_thrift_protocol_new (buffer, JSON, NULL, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_UNSUPPORTED, "binary and compact");
  CHECK (rw_thrift_protocol_new (buffer, BINARY, &limits, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "3 bytes", "limit of 2");
}

static void
the_depth_limit_bounds_apaches_skipping (void)
{
  g_autoptr (GBytes) input = parse_input (COMPACT, "19 1c 00 00");
  for (gsize depth = 2; depth <= 3; depth++)
    {
      g_autoptr (RwThriftBuffer) buffer = rw_thrift_buffer_new (input, 0);
      RwLimits limits = { .size = sizeof limits, .max_depth = depth };
      g_autoptr (ThriftProtocol) protocol = rw_thrift_protocol_new (buffer, COMPACT, &limits, NULL);
      CHECK_INT (thrift_protocol_skip (protocol, T_STRUCT, NULL), depth == 3 ? 4 : -1);
    }
}

static void
a_call_is_read_and_answered_on_one_buffer (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  RwMessageHeader header = { rw_string ("weigh"), RW_MESSAGE_CALL, -1 };
  const RwDescriptor *type = &every_leaf_descriptor;
  for (RwProtocol format = BINARY; format <= COMPACT; format++)
    {
      g_autoptr (GBytes) call = rw_encode_message (&header, type, &(EveryLeaf){ 9 }, format, NULL);
      g_autoptr (ThriftProtocol) protocol = open_bounded (format, call);
      g_autofree char *name = NULL;
      ThriftMessageType kind;
      gint32 id;
      REQUIRE (thrift_protocol_read_message_begin (protocol, &name, &kind, &id, NULL) > 0);
      const EveryLeaf *leaf = rw_thrift_read (type, protocol, NULL, arena, NULL);
      REQUIRE (leaf != NULL && thrift_protocol_read_message_end (protocol, NULL) == 0);
      CHECK (g_str_equal (name, "weigh") && kind == T_CALL && id == -1 && leaf->weight == 9);

      CHECK (thrift_protocol_write_message_begin (protocol, name, kind, id, NULL) > 0);
      CHECK (rw_thrift_write (type, leaf, protocol, NULL));
      g_autoptr (GBytes) answer = take_output (protocol);
      CHECK (g_bytes_equal (answer, call));
    }
}

static GError *
header_error (RwProtocol format, const char *hex, gssize size)
{
  g_autoptr (GBytes) whole = parse_input (format, hex);
  g_autoptr (GBytes) input
      = copy_prefix (whole, size < 0 ? g_bytes_get_size (whole) : (gsize) size);
  g_autoptr (ThriftProtocol) protocol = open_bounded (format, input);
  g_autofree char *name = NULL;
  ThriftMessageType kind;
  gint32 id;
  GError *error = NULL;
  gint32 result = thrift_protocol_read_message_begin (protocol, &name, &kind, &id, &error);
  CHECK ((result < 0) == (error != NULL) && (result < 0) == (name == NULL));
  return error;
}

static void
a_header_is_refused_until_it_is_whole (void)
{
  const struct
  {
    RwProtocol format;
    const char *hex;
    gssize size;
  } headers[] = {
    { BINARY, "80010001 00000001 66 00000007", 13 },
    { BINARY, "00000001 66 01 00000007", 10 },
    { COMPACT, "82 21 ffffffff0f 01 66", 9 },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (headers); i++)
    {
      for (gssize size = 0; size < headers[i].size; size++)
        {
          GError *error = header_error (headers[i].format, headers[i].hex, size);
          CHECK_ERROR (error, RW_ERROR_MALFORMED, "message header", "truncated");
        }
      CHECK (header_error (headers[i].format, headers[i].hex, headers[i].size) == NULL);
    }
}

static void
bad_headers_are_refused (void)
{
  GError *error = header_error (BINARY, "80010001 7fffffff 66", -1);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "2147483647 bytes declared");
  error = header_error (COMPACT, "82 21 00 ffffffff07 66", -1);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "2147483647 bytes declared");
  error = header_error (COMPACT, "80010001 00000001 66 00000007", -1);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "not the compact protocol");
  error = header_error (COMPACT, "82 21 00 03 660067", -1);
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "method name", "NUL");
}

RW_TEST_MAIN (RW_TEST (they_are_subclasses_of_apaches),
              RW_TEST (json_and_too_much_input_are_refused),
              RW_TEST (the_depth_limit_bounds_apaches_skipping),
              RW_TEST (a_call_is_read_and_answered_on_one_buffer),
              RW_TEST (a_header_is_refused_until_it_is_whole), RW_TEST (bad_headers_are_refused))
