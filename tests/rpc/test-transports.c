/* Bytes in and out of a connection's transports, with no socket. */
#include "runtime/rpc/rw-transport.h"
#include "tests/rpc/ways.h"
#include "tests/support/rw-test.h"

#define ZLIB_CONST
#include <zlib.h>

#define MAX_BYTES (1 << 20)

#define BYTES(literal) ((RwBinary){ (const guint8 *) (literal), sizeof (literal) - 1 })
#define CALL "\x82\x21\x07\x01\x66\x00" /* f(), in the compact protocol */
#define POST "POST / HTTP/1.1\r\nContent-Type: application/x-thrift\r\n"

typedef struct
{
  RwBinary text;
  struct
  {
    gint64 *items;
    gsize length;
  } numbers;
} Body;

static const RwDescriptor numbers_type = { .name = "list<i64>",
                                           .kind = RW_KIND_LIST,
                                           .size = sizeof ((Body *) NULL)->numbers,
                                           .element = &rw_i64_descriptor };
static const RwField body_fields[] = {
  { .id = 1, .name = "text", .type = &rw_binary_descriptor, .offset = offsetof (Body, text) },
  { .id = 2, .name = "numbers", .type = &numbers_type, .offset = offsetof (Body, numbers) },
};
static const RwDescriptor body_type = { .name = "Body",
                                        .kind = RW_KIND_STRUCT,
                                        .size = sizeof (Body),
                                        .fields = body_fields,
                                        .n_fields = 2 };

static RwBinary
view (const GByteArray *bytes)
{
  return (RwBinary){ bytes->data, bytes->len };
}

static GByteArray *
new_message (RwProtocol protocol, gsize text_size, gsize n_numbers)
{
  g_autofree guint8 *text = g_malloc0 (text_size + 1);
  g_autofree gint64 *numbers = g_new (gint64, n_numbers + 1);
  for (gsize i = 0; i < n_numbers; i++)
    numbers[i] = g_rand_int (rw_test_rand ());
  RwMessageHeader header = { rw_string ("a]\"method"), RW_MESSAGE_CALL, 7 };
  Body body = { { text, text_size }, { numbers, n_numbers } };
  return g_bytes_unref_to_array (rw_encode_message (&header, &body_type, &body, protocol, NULL));
}

static RwTransportStack *
new_server (gsize max_bytes)
{
  return rw_transport_new_for_server (&(RwLimits){ .max_bytes = max_bytes });
}

static RwTransportStack *
new_client (RwRpcClientOptions options, gsize max_bytes)
{
  options.limits.max_bytes = max_bytes;
  options.http_path = "/path";
  return rw_transport_new_for_client (&options, "host:1");
}

static void
append_pieces (GByteArray *bytes, RwMessagePieces pieces)
{
  for (gsize i = 0; i < pieces.length; i++)
    g_byte_array_append (bytes, pieces.items[i].data, pieces.items[i].length);
}

static void
append_written (GByteArray *bytes, RwTransportStack *writer, RwBinary message)
{
  gsize half = message.length / 2;
  RwBinary halves[] = { { message.data, half }, { message.data + half, message.length - half } };
  RwMessagePieces pieces;
  REQUIRE (
      rw_transport_write (writer, (RwMessagePieces){ halves, half > 0 ? 2 : 0 }, &pieces, NULL));
  append_pieces (bytes, pieces);
}

/* Gives @reader at most @step of @bytes at a time, and moves them on. If they run out, it succeeds
 * with no message. */
static gboolean
read_message (RwTransportStack *reader, RwBinary *bytes, gsize step, RwBinary *message,
              GError **error)
{
  while (rw_transport_read (reader, message, error))
    {
      if (message->data != NULL || bytes->length == 0)
        return TRUE;
      gsize size;
      guint8 *room = rw_transport_reserve (reader, &size, NULL);
      size = MIN (MIN (size, step), bytes->length);
      memcpy (room, bytes->data, size);
      rw_transport_commit (reader, size);
      *bytes = (RwBinary){ bytes->data + size, bytes->length - size };
    }
  return FALSE;
}

static void
check_next (RwTransportStack *reader, RwBinary *bytes, gsize step, RwBinary expected)
{
  g_autoptr (GError) error = NULL;
  RwBinary message;
  REQUIRE_OK (read_message (reader, bytes, step, &message, &error), error);
  REQUIRE (message.data != NULL && message.length == expected.length);
  CHECK (memcmp (message.data, expected.data, expected.length) == 0);
}

static GError *
get_failure (RwTransportStack *reader, RwBinary bytes)
{
  GError *error = NULL;
  RwBinary message;
  CHECK (!read_message (reader, &bytes, G_MAXSIZE, &message, &error));
  return error;
}

static void
check_echoes (RwRpcClientOptions options)
{
  GByteArray *messages[]
      = { new_message (options.protocol, 0, 0), new_message (options.protocol, 70000, 300),
          new_message (options.protocol, 3, 2) };
  static const gsize steps[] = { 1, 7, 5000, G_MAXSIZE };
  for (const gsize *step = steps; step < steps + G_N_ELEMENTS (steps); step++)
    {
      g_autoptr (RwTransportStack) client = new_client (options, MAX_BYTES);
      g_autoptr (RwTransportStack) server = new_server (MAX_BYTES);
      g_autoptr (GByteArray) requests = g_byte_array_new (), replies = g_byte_array_new ();
      for (gsize i = 0; i < G_N_ELEMENTS (messages); i++)
        append_written (requests, client, view (messages[i]));

      RwBinary unread = view (requests);
      for (gsize i = 0; i < G_N_ELEMENTS (messages); i++)
        {
          check_next (server, &unread, *step, view (messages[i]));
          append_written (replies, server, view (messages[i]));
        }
      CHECK (!rw_transport_has_input (server));

      unread = view (replies);
      for (gsize i = 0; i < G_N_ELEMENTS (messages); i++)
        check_next (client, &unread, *step, view (messages[i]));
    }
  for (gsize i = 0; i < G_N_ELEMENTS (messages); i++)
    g_byte_array_unref (messages[i]);
}

static void
a_server_answers_in_kind_however_the_bytes_arrive (void)
{
  for_each_way (check_echoes);
}

/* To start again after each byte would take hours. */
static void
a_large_unframed_message_may_trickle_in (void)
{
  for (int is_json = FALSE; is_json <= TRUE; is_json++)
    {
      g_autoptr (GByteArray) message
          = new_message (is_json ? RW_PROTOCOL_APACHE_JSON : RW_PROTOCOL_COMPACT, 100000, 200000);
      g_autoptr (RwTransportStack) server = new_server (message->len);
      check_next (server, (RwBinary[]){ view (message) }, 1, view (message));
    }
}

static void
check_limit (RwRpcClientOptions options)
{
  g_autoptr (GByteArray) message = new_message (options.protocol, 200000, 0);
  gsize size = message->len + (options.transport == RW_TRANSPORT_HEADER && !options.zlib ? 14 : 0);
  g_autoptr (RwTransportStack) client = new_client (options, size - 1);
  g_autoptr (GByteArray) request = g_byte_array_new (), reply = g_byte_array_new ();
  append_written (request, client, view (message));

  g_autoptr (RwTransportStack) wide = new_server (size), narrow = new_server (size - 1);
  check_next (wide, (RwBinary[]){ view (request) }, G_MAXSIZE, view (message));
  GError *error = get_failure (narrow, view (request));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "limit");

  append_written (reply, wide, view (message));
  error = get_failure (client, view (reply));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "limit");
}

static void
each_transport_stops_at_the_limit (void)
{
  for_each_way (check_limit);
}

/* It expands a thousandfold. The server has read little of it when it stops, and knows the call. */
static void
check_bomb (RwRpcClientOptions options)
{
  if (!options.zlib || options.protocol != RW_PROTOCOL_BINARY)
    return;
  g_autoptr (GByteArray) message = new_message (options.protocol, 20 << 20, 0);
  g_autoptr (RwTransportStack) client = new_client (options, MAX_BYTES);
  g_autoptr (RwTransportStack) server = new_server (MAX_BYTES);
  g_autoptr (GByteArray) request = g_byte_array_new ();
  append_written (request, client, view (message));
  REQUIRE (request->len < MAX_BYTES / 10);

  GError *error = NULL;
  RwBinary start;
  CHECK (!read_message (server, (RwBinary[]){ view (request) }, G_MAXSIZE, &start, &error));
  CHECK_ERROR (error, RW_ERROR_LIMIT, "limit");
  REQUIRE (start.length >= 32 && start.length <= MAX_BYTES + (64 << 10));
  CHECK (memcmp (start.data, message->data, 32) == 0);
}

static void
a_zlib_bomb_is_refused_early (void)
{
  for_each_way (check_bomb);
}

static GByteArray *
deflate_whole (RwBinary bytes)
{
  uLongf size = compressBound (bytes.length);
  guint8 *deflated = g_malloc (size);
  REQUIRE (compress (deflated, &size, bytes.data, bytes.length) == Z_OK);
  return g_byte_array_new_take (deflated, size);
}

static void
frames_may_be_inside_a_zlib_stream (void)
{
  g_autoptr (GByteArray) request = deflate_whole (BYTES ("\0\0\0\6" CALL "\0\0\0\6" CALL));
  g_autoptr (RwTransportStack) server = new_server (MAX_BYTES);
  RwBinary unread = view (request);
  check_next (server, &unread, 1, BYTES (CALL));
  check_next (server, &unread, 1, BYTES (CALL));

  g_autoptr (GByteArray) reply = g_byte_array_new ();
  append_written (reply, server, BYTES (CALL));
  g_autoptr (RwTransportStack) reader = new_server (MAX_BYTES);
  CHECK_INT (reply->data[0], 0x78);
  check_next (reader, (RwBinary[]){ view (reply) }, 1, BYTES (CALL));
}

/* Returns: the failure, after @start and at most @most bytes of @piece again and again. */
static GError *
get_failure_of_endless (RwTransportStack *reader, RwBinary start, RwBinary piece, gsize most)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  g_byte_array_append (bytes, start.data, start.length);
  while (bytes->len < most)
    g_byte_array_append (bytes, piece.data, piece.length);
  return get_failure (reader, view (bytes));
}

static void
nothing_goes_on_for_ever_without_a_message (void)
{
  const struct
  {
    RwBinary start, piece;
    gsize most;
  } cases[] = {
    { BYTES (POST), BYTES ("A: b\r\n"), 66 << 10 },
    { BYTES (POST "A: "), BYTES ("b"), 66 << 10 },
    { BYTES ("POST /"), BYTES ("a"), 66 << 10 },
    { BYTES (POST "Transfer-Encoding: chunked\r\n\r\n"), BYTES ("1\r\na\r\n"), 10000 },
    { BYTES (POST "Transfer-Encoding: chunked\r\n\r\n1;"), BYTES ("a"), 2 << 20 },
    { BYTES (POST "Transfer-Encoding: chunked\r\n\r\n0\r\n"), BYTES ("A: b\r\n"), 2 << 20 },
    { BYTES ("\x78\x9c"), BYTES ("\0\0\0\xff\xff"), 2 << 20 },        /* empty blocks */
    { BYTES ("\x82\x21\x07\x01\x66"), BYTES ("\x03\x02\x00"), 2000 }, /* one field, again */
    { BYTES ("["), BYTES (" "), 2000 },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RwTransportStack) server = new_server (1000);
      GError *error
          = get_failure_of_endless (server, cases[i].start, cases[i].piece, cases[i].most);
      CHECK_ERROR (error, RW_ERROR_LIMIT, "");
    }

  g_autoptr (RwTransportStack) client
      = new_client ((RwRpcClientOptions){ .transport = RW_TRANSPORT_HTTP }, 1000);
  GError *error = get_failure_of_endless (client, BYTES (""),
                                          BYTES ("HTTP/1.1 100 Continue\r\n\r\n"), 2 << 20);
  CHECK_ERROR (error, RW_ERROR_LIMIT, "surrounds");
}

static void
a_header_frame_is_read_and_repeated (void)
{
  /* Sequence id 258, compact, no transform, and the one pair k=v. */
  RwBinary request = BYTES ("\0\0\0\x18\x0f\xff\0\1\0\0\1\2\0\2"
                            "\2\0\1\1\1k\1v" CALL);
  RwBinary expected = BYTES ("\0\0\0\x14\x0f\xff\0\0\0\0\1\2\0\1\2\0\0\0" CALL);
  g_autoptr (RwTransportStack) server = new_server (MAX_BYTES);
  g_autoptr (GByteArray) reply = g_byte_array_new ();
  check_next (server, &request, 1, BYTES (CALL));
  append_written (reply, server, BYTES (CALL));
  CHECK (reply->len == expected.length && memcmp (reply->data, expected.data, reply->len) == 0);
}

static void
bad_bytes_are_named (void)
{
  const struct
  {
    RwBinary bytes;
    RwError code;
    const char *phrase;
  } cases[] = {
    { BYTES ("hello"), RW_ERROR_MALFORMED, "starts with 0x68" },
    { BYTES ("SSH-2.0-x\r\n"), RW_ERROR_MALFORMED, "bad HTTP" },
    { BYTES ("\x80\x02\0\1"), RW_ERROR_MALFORMED, "version" },
    { BYTES ("\x80\x01\0\1\0\1\0\0"), RW_ERROR_LIMIT, "message header" },
    { BYTES ("\x82\x21\x07\x01\x66\x1f"), RW_ERROR_MALFORMED, "type code" },
    { BYTES ("\x82\x21\x07\x01\x66\x18\xff\xff\xff\x7f"), RW_ERROR_LIMIT, "limit" },
    { BYTES ("\x78\x00\0\0"), RW_ERROR_MALFORMED, "zlib" },
    { BYTES ("\0\0\0\3\x0f\xff\0"), RW_ERROR_MALFORMED, "truncated" },
    { BYTES ("\0\0\0\x0e\x0f\xff\0\0\0\0\0\0\0\2\0\0\0\0"), RW_ERROR_MALFORMED, "truncated" },
    { BYTES ("\0\0\0\x0e\x0f\xff\0\0\0\0\0\0\0\1\5\0\0\0"), RW_ERROR_UNSUPPORTED, "protocol" },
    { BYTES ("\0\0\0\x0e\x0f\xff\0\0\0\0\0\0\0\1\0\1\3\0"), RW_ERROR_UNSUPPORTED, "transforms" },
    { BYTES ("\0\0\0\x0e\x0f\xff\0\0\0\0\0\0\0\1\0\2\1\1"), RW_ERROR_UNSUPPORTED, "transforms" },
    { BYTES ("\0\0\0\x10\x0f\xff\0\0\0\0\0\0\0\1\0\1\1\0\x78\x9c"), RW_ERROR_MALFORMED,
      "truncated" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RwTransportStack) server = new_server (MAX_BYTES);
      GError *error = get_failure (server, cases[i].bytes);
      CHECK_ERROR (error, cases[i].code, cases[i].phrase);
    }
}

static void
check_status (const char *head, int status)
{
  g_autofree char *request = g_strconcat (head, "Content-Length: 1\r\n\r\nm", NULL);
  g_autoptr (RwTransportStack) server = new_server (MAX_BYTES);
  g_autoptr (GError) error = NULL;
  g_autoptr (GByteArray) response = g_byte_array_new ();
  RwBinary unread = { (const guint8 *) request, strlen (request) }, message;
  RwMessagePieces pieces;
  if (read_message (server, &unread, 3, &message, &error))
    append_written (response, server, BYTES (CALL));
  else if (rw_transport_write_refusal (server, error, (RwMessagePieces){ 0 }, &pieces))
    append_pieces (response, pieces);

  g_autofree char *start = g_strdup_printf ("HTTP/1.1 %d ", status);
  g_byte_array_append (response, (const guint8 *) "", 1);
  CHECK_MSG (g_str_has_prefix ((char *) response->data, start), "%s: %s", head, response->data);
}

static void
only_a_post_that_no_web_page_could_send_is_taken (void)
{
  check_status (POST, 200);
  check_status (POST "Connection: Upgrade\r\nUpgrade: h2c\r\nEmpty:\r\n", 200);
  check_status ("POST /a HTTP/1.0\r\ncontent-type: Application/X-Thrift; charset=utf-8\r\n", 200);
  check_status ("POST / HTTP/1.1\r\nContent-Type: application/vnd.apache.thrift.json\r\n", 200);

  check_status (POST "Origin: https://example.com\r\n", 403);
  check_status (POST "Empty:\r\noRiGiN: null\r\n", 403);
  check_status (POST "Host: rebound.example:9090\r\nOrigin: http://rebound.example:9090\r\n", 403);
  check_status ("OPTIONS / HTTP/1.1\r\n", 405);
  check_status ("GET / HTTP/1.1\r\nContent-Type: application/x-thrift\r\n", 405);
  check_status ("POST / HTTP/1.1\r\n", 415);
  static const char *const types[] = {
    "text/plain",
    "application/x-www-form-urlencoded",
    "multipart/form-data; application/x-thrift",
    "application/x-thrift;,text/plain",
    "application/x-thrifty",
    "application/x",
  };
  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    {
      g_autofree char *head = g_strdup_printf ("POST / HTTP/1.1\r\nContent-Type: %s\r\n", types[i]);
      check_status (head, 415);
    }
  check_status (POST "Content-Length: 2\r\n", 400);
  check_status (POST "Transfer-Encoding: chunked\r\n", 400);
}

static void
http_bodies_may_be_chunked_or_end_with_the_connection (void)
{
  g_autoptr (RwTransportStack) client
      = new_client ((RwRpcClientOptions){ .transport = RW_TRANSPORT_HTTP }, MAX_BYTES);
  RwBinary message, responses = BYTES ("HTTP/1.1 100 Continue\r\n\r\n"
                                       "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
                                       "1\r\na\r\n2\r\nbc\r\n0\r\nTrailer: t\r\n\r\n"
                                       "HTTP/1.0 200 OK\r\n\r\nde");
  check_next (client, &responses, 1, BYTES ("abc"));
  CHECK (!rw_transport_is_last (client));
  CHECK (read_message (client, &responses, 1, &message, NULL) && message.data == NULL);
  rw_transport_commit (client, 0);
  check_next (client, &responses, 1, BYTES ("de"));
  CHECK (rw_transport_is_last (client));
}

static void
an_http_failure_gives_its_status_and_text (void)
{
  g_autoptr (RwTransportStack) client
      = new_client ((RwRpcClientOptions){ .transport = RW_TRANSPORT_HTTP }, MAX_BYTES);
  GError *error
      = get_failure (client, BYTES ("HTTP/1.1 404 No\r\nContent-Length: 4\r\n\r\na\033b\n"));
  CHECK_ERROR (error, RW_ERROR_REMOTE, "HTTP status 404: a\\x1bb");
}

static gboolean
gets_oneway_response (const char *user_agent)
{
  g_autofree char *request
      = g_strdup_printf (POST "User-Agent: %s\r\nContent-Length: 1\r\n\r\nm", user_agent);
  g_autoptr (RwTransportStack) server = new_server (MAX_BYTES);
  g_autoptr (GByteArray) response = g_byte_array_new ();
  check_next (server, &(RwBinary){ (const guint8 *) request, strlen (request) }, 9, BYTES ("m"));
  append_written (response, server, BYTES (""));
  return response->len > 0;
}

static void
a_oneway_post_gets_a_response_unless_the_client_would_misread_it (void)
{
  CHECK (gets_oneway_response ("Python/THttpClient \xff"));
  CHECK (gets_oneway_response ("Thrift/0.24.0 (C++/THttpClient)"));
  CHECK (!gets_oneway_response ("Thrift/0.17.0 (C++/THttpClient)"));
}

RW_TEST_MAIN (RW_TEST (a_server_answers_in_kind_however_the_bytes_arrive),
              RW_TEST (a_large_unframed_message_may_trickle_in),
              RW_TEST (each_transport_stops_at_the_limit), RW_TEST (a_zlib_bomb_is_refused_early),
              RW_TEST (frames_may_be_inside_a_zlib_stream),
              RW_TEST (nothing_goes_on_for_ever_without_a_message),
              RW_TEST (a_header_frame_is_read_and_repeated), RW_TEST (bad_bytes_are_named),
              RW_TEST (only_a_post_that_no_web_page_could_send_is_taken),
              RW_TEST (http_bodies_may_be_chunked_or_end_with_the_connection),
              RW_TEST (an_http_failure_gives_its_status_and_text),
              RW_TEST (a_oneway_post_gets_a_response_unless_the_client_would_misread_it))
