/* The public client against the public server, on loopback. */
#include "tests/codegen/calculator.h"
#include "tests/rpc/ways.h"
#include "tests/support/rw-test.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <recwire/rpc.h>
#include <unistd.h>

#define PATIENCE_MS 60000 /* only a failing test waits that long */

typedef struct
{
  GString *notes;
  RwRpcServer *server;
  char *address;
} Fixture;

static gboolean
ping_as_user (gpointer text, G_GNUC_UNUSED const CommonHealthPingArgs *args,
              CommonHealthPingResult *result, G_GNUC_UNUSED RwArena *arena,
              G_GNUC_UNUSED GError **error)
{
  result->success = rw_string (text);
  return TRUE;
}

static const CommonHealthHandler health_handler = { .ping = ping_as_user };

static void
start_server (Fixture *self, RwRpcServerOptions options)
{
  RwRpcService services[] = {
    { &every_calculator_descriptor, &calculator_handler, self->notes, NULL },
    { &common_health_descriptor, &health_handler, "default name", NULL },
    { &common_health_descriptor, &health_handler, "own name", "Health2" },
  };
  g_autoptr (GError) error = NULL;
  self->server = rw_rpc_server_new (services, G_N_ELEMENTS (services), &options, &error);
  REQUIRE_OK (self->server, error);
}

static Fixture *
fixture_new (gsize max_bytes)
{
  Fixture *self = g_new0 (Fixture, 1);
  self->notes = g_string_new (NULL);
  start_server (self, (RwRpcServerOptions){ .address = ":0", .limits.max_bytes = max_bytes });
  self->address = g_strdup (rw_rpc_server_get_address (self->server));
  return self;
}

static void
fixture_free (Fixture *self)
{
  g_clear_pointer (&self->server, rw_rpc_server_free);
  g_string_free (self->notes, TRUE);
  g_free (self->address);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Fixture, fixture_free)

static RwServiceClient *
connect_to (const char *address, RwRpcClientOptions options)
{
  g_autoptr (GError) error = NULL;
  options.timeout_ms = options.timeout_ms != 0 ? options.timeout_ms : PATIENCE_MS;
  RwServiceClient *client = rw_rpc_connect (address, &options, &error);
  REQUIRE_OK (client, error);
  return client;
}

static gboolean
adds (RwServiceClient *client, gint32 number, GError **error)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  EveryCalculatorAddResult sum;
  return every_calculator_call_add (client, &(EveryCalculatorAddArgs){ number, 3 }, &sum, arena,
                                    error)
         && sum.success == number + 3;
}

static gboolean
note (RwServiceClient *client, const char *text)
{
  return every_calculator_call_note (client, &(EveryCalculatorNoteArgs){ rw_string (text) }, NULL);
}

static void
check_calls (RwRpcClientOptions options)
{
  g_autoptr (Fixture) fixture = fixture_new (0);
  g_autoptr (RwServiceClient) client = connect_to (fixture->address, options);
  g_autoptr (GError) error = NULL;
  REQUIRE_OK (adds (client, 2, &error), error);
  REQUIRE_OK (every_calculator_call_reset (client, NULL, NULL, NULL, &error), error);

  /* The empty note fails on the server, and must not take the next with it. */
  CHECK (note (client, "a") && note (client, "") && note (client, "b"));
  CHECK (!every_calculator_call_reset (client, NULL, NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_REMOTE, "Refusal", "\"ab\"");
  CHECK (!every_calculator_call_split (client, NULL, NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_REMOTE, "split is not implemented");
  CHECK (adds (client, 4, NULL));
}

static void
every_kind_of_call_works_every_way (void)
{
  for_each_way (check_calls);
}

static void
check_refusal (RwRpcClientOptions options)
{
  g_autoptr (Fixture) fixture = fixture_new (2000);
  g_autoptr (RwServiceClient) client = connect_to (fixture->address, options);
  g_autofree char *text = g_strnfill (300000, 'a');
  g_autoptr (GError) error = NULL;
  CHECK (!every_calculator_call_split (client, &(EveryCalculatorSplitArgs){ rw_string (text) },
                                       NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_REMOTE, "limit of 2000");
  REQUIRE_OK (adds (client, 1, &error), error);
}

static void
a_request_past_the_limit_is_told_so_and_the_client_goes_on (void)
{
  for_each_way (check_refusal);
}

static void
check_ping (const Fixture *fixture, const char *service, const char *expected)
{
  g_autoptr (RwServiceClient) client
      = connect_to (fixture->address, (RwRpcClientOptions){ .service = service });
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GError) error = NULL;
  CommonHealthPingResult result;
  if (common_health_call_ping (client, NULL, &result, arena, &error))
    CHECK_STR (result.success.data, expected);
  else
    CHECK_STR (error->message, expected);
}

static void
a_call_goes_to_the_service_that_it_names (void)
{
  g_autoptr (Fixture) fixture = fixture_new (0);
  check_ping (fixture, NULL, "pong");
  check_ping (fixture, "Calculator", "pong");
  check_ping (fixture, "Health", "default name");
  check_ping (fixture, "Health2", "own name");
  check_ping (fixture, "Heal", "ping: unknown method 'Heal:ping' (TApplicationException 1)");
}

static void
check_restart (RwRpcClientOptions options)
{
  g_autoptr (Fixture) fixture = fixture_new (0);
  g_autoptr (RwServiceClient) client = connect_to (fixture->address, options);
  g_autoptr (GError) error = NULL;
  CHECK (adds (client, 1, NULL) && note (client, "a") && note (client, "b"));
  g_clear_pointer (&fixture->server, rw_rpc_server_free);
  CHECK_STR (fixture->notes->str, "ab");

  start_server (fixture, (RwRpcServerOptions){ .address = fixture->address });
  REQUIRE_OK (adds (client, 2, &error), error);
}

static void
a_server_drains_and_its_client_finds_the_next (void)
{
  for_each_way (check_restart);
}

static gpointer
keep_adding (gpointer client)
{
  static gint next_number;
  for (int i = 0; i < 200; i++)
    if (!adds (client, g_atomic_int_add (&next_number, 1), NULL))
      return NULL;
  return client;
}

static void
threads_share_a_client (void)
{
  g_autoptr (Fixture) fixture = fixture_new (0);
  g_autoptr (RwServiceClient) client = connect_to (fixture->address, (RwRpcClientOptions){ 0 });
  pthread_t threads[3];
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    REQUIRE (pthread_create (&threads[i], NULL, keep_adding, client) == 0);
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    {
      gpointer result;
      CHECK (pthread_join (threads[i], &result) == 0 && result != NULL);
    }
}

static struct sockaddr_in
loopback (guint16 port)
{
  return (struct sockaddr_in){ .sin_family = AF_INET,
                               .sin_port = htons (port),
                               .sin_addr.s_addr = htonl (INADDR_LOOPBACK) };
}

/* Returns: a socket on which a test plays the server. */
static int
listen_by_hand (char **address)
{
  int fd = socket (AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in place = loopback (0);
  REQUIRE (fd >= 0 && bind (fd, (struct sockaddr *) &place, sizeof place) == 0
           && listen (fd, 4) == 0
           && getsockname (fd, (struct sockaddr *) &place, &(socklen_t){ sizeof place }) == 0);
  *address = g_strdup_printf (":%d", ntohs (place.sin_port));
  return fd;
}

static void
a_reply_out_of_step_ends_the_connection (void)
{
  /* An exception for call 9, and then what would pass for the reply to call 1. */
  static const char replies[] = "\0\0\0\x08\x82\x61\x09\3add\0"
                                "\0\0\0\x0b\x82\x41\x01\3add\x05\0\x08\0";
  g_autofree char *address = NULL;
  int listener = listen_by_hand (&address);
  g_autoptr (RwServiceClient) client = connect_to (
      address, (RwRpcClientOptions){ .protocol = RW_PROTOCOL_COMPACT, .timeout_ms = 500 });
  int fd = accept (listener, NULL, NULL);
  REQUIRE (write (fd, replies, sizeof replies - 1) == sizeof replies - 1);

  g_autoptr (GError) error = NULL;
  CHECK (!adds (client, 1, &error));
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "sent call 0", "reply to call 9");
  CHECK (!adds (client, 1, &error));
  CHECK_ERROR (error, RW_ERROR_TIMEOUT, "no reply within 0.5 s");
  close (fd);
  close (listener);
}

static void
check_response (int fd, const char *request, gsize size, const char *start)
{
  char response[200] = "";
  REQUIRE (write (fd, request, size) == (gssize) size);
  REQUIRE (read (fd, response, sizeof response - 1) > 0);
  CHECK_MSG (g_str_has_prefix (response, start), "%s", response);
}

static void
an_http_client_that_holds_its_body_back_is_prompted (void)
{
  static const char head[] = "POST / HTTP/1.1\r\nContent-Type: application/x-thrift\r\n"
                             "Expect: 100-Continue\r\nContent-Length: 9\r\n\r\n";
  static const char call[] = "\x82\x21\x07\4ping"; /* its NUL ends the arguments */
  g_autoptr (Fixture) fixture = fixture_new (0);
  int fd = socket (AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in place
      = loopback (g_ascii_strtoull (strchr (fixture->address, ':') + 1, NULL, 10));
  REQUIRE (fd >= 0 && connect (fd, (struct sockaddr *) &place, sizeof place) == 0);

  for (int i = 0; i < 2; i++)
    {
      check_response (fd, head, strlen (head), "HTTP/1.1 100 ");
      check_response (fd, call, sizeof call, "HTTP/1.1 200 ");
    }
  close (fd);
}

static void
bad_options_are_refused (void)
{
  const struct
  {
    RwRpcClientOptions options;
    RwError code;
    const char *phrase;
  } cases[] = {
    { { .protocol = RW_PROTOCOL_JSON }, RW_ERROR_UNSUPPORTED, "Apache's JSON" },
    { { .protocol = RW_PROTOCOL_APACHE_JSON, .transport = RW_TRANSPORT_HEADER },
      RW_ERROR_UNSUPPORTED,
      "no JSON" },
    { { .http_path = "/a\r\nOrigin:b" }, RW_ERROR_INVALID, "HTTP path" },
    { { .http_path = "a" }, RW_ERROR_INVALID, "HTTP path" },
    { { .limits.max_bytes = (gsize) 2 << 30 }, RW_ERROR_LIMIT, "1 GiB" },
  };
  g_autoptr (Fixture) fixture = fixture_new (0);
  g_autoptr (GError) error = NULL;
  CHECK (g_str_has_prefix (fixture->address, "127.0.0.1:"));
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      CHECK (rw_rpc_connect (fixture->address, &cases[i].options, &error) == NULL);
      CHECK_ERROR (error, cases[i].code, cases[i].phrase);
    }

  RwRpcService service = { &common_health_descriptor, &health_handler, NULL, NULL };
  RwRpcServerOptions taken = { .address = fixture->address };
  CHECK (rw_rpc_server_new ((RwRpcService[]){ service, service }, 2, &taken, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_INVALID, "two services are called 'Health'");
  CHECK (rw_rpc_server_new (&service, 1, &taken, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_IO, fixture->address, "in use");
}

RW_TEST_MAIN (RW_TEST (every_kind_of_call_works_every_way),
              RW_TEST (a_request_past_the_limit_is_told_so_and_the_client_goes_on),
              RW_TEST (a_call_goes_to_the_service_that_it_names),
              RW_TEST (a_server_drains_and_its_client_finds_the_next),
              RW_TEST (threads_share_a_client), RW_TEST (a_reply_out_of_step_ends_the_connection),
              RW_TEST (an_http_client_that_holds_its_body_back_is_prompted),
              RW_TEST (bad_options_are_refused))
