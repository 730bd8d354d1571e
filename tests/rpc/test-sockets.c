/* The public client against the public server, on loopback. */
#include "runtime/rpc/rw-rpc-server.h"
#include "tests/codegen/calculator.h"
#include "tests/rpc/ways.h"
#include "tests/support/rw-test.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <recwire/rpc.h>
#include <semaphore.h>
#include <stdatomic.h>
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

static RwTls *
load_certificates (const char *folder, const char *name)
{
  g_autofree char *certificate = g_strdup_printf ("%s/%s.pem", folder, name);
  g_autofree char *key = g_strdup_printf ("%s/%s.key", folder, name);
  g_autofree char *authority = g_strdup_printf ("%s/ca.pem", folder);
  g_autoptr (GError) error = NULL;
  RwTls *tls = rw_tls_new (certificate, key, authority, &error);
  REQUIRE_OK (tls, error);
  return tls;
}

static struct
{
  const char *address;
  RwTls *tls;
} secure;

static void
check_secure_call (RwRpcClientOptions options)
{
  options.tls = secure.tls;
  g_autoptr (RwServiceClient) client = connect_to (secure.address, options);
  g_autoptr (GError) error = NULL;
  REQUIRE_OK (adds (client, 2, &error) && adds (client, 3, &error), error);
}

static void
every_way_works_in_tls (void)
{
  const char *files[] = { "ca.key", "client.key", "client.pem", "server.key", "server.pem" };
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    rw_test_scratch_path (files[i]);
  g_autofree char *folder = g_path_get_dirname (rw_test_scratch_path ("ca.pem"));
  const char *argv[] = { CERTIFICATE_MAKER, folder, NULL };
  REQUIRE (g_spawn_sync (NULL, (char **) argv, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL));
  g_autoptr (RwTls) servers = load_certificates (folder, "server");
  g_autoptr (RwTls) clients = load_certificates (folder, "client");

  Fixture fixture = { 0 };
  start_server (&fixture, (RwRpcServerOptions){ .address = ":0", .tls = servers });
  g_autoptr (RwRpcServer) server = fixture.server;
  secure.address = rw_rpc_server_get_address (server);
  secure.tls = clients;
  for_each_way (check_secure_call);
}

/* Each call stays in its handler until the test lets it go. */
typedef struct
{
  sem_t has_entered, may_leave;
  const char *address;
  atomic_int n_answered, n_shed;
} Gate;

static gboolean
ping_at_gate (gpointer gate, G_GNUC_UNUSED const CommonHealthPingArgs *args,
              CommonHealthPingResult *result, G_GNUC_UNUSED RwArena *arena,
              G_GNUC_UNUSED GError **error)
{
  Gate *self = gate;
  sem_post (&self->has_entered);
  sem_wait (&self->may_leave);
  result->success = rw_string ("through");
  return TRUE;
}

static gpointer
call_gate (gpointer gate)
{
  Gate *self = gate;
  g_autoptr (GError) error = NULL;
  g_autoptr (RwServiceClient) client
      = rw_rpc_connect (self->address, &(RwRpcClientOptions){ .timeout_ms = PATIENCE_MS }, NULL);
  if (client != NULL && common_health_call_ping (client, NULL, NULL, NULL, &error))
    self->n_answered++;
  else if (error != NULL && strstr (error->message, "retry") != NULL)
    self->n_shed++;
  return NULL;
}

static void
slow_calls_fill_the_workers_and_the_queue_and_the_rest_are_shed (void)
{
  enum
  {
    N_WORKERS = 3,
    N_QUEUED = 2,
    N_SHED = 4,
  };
  static const CommonHealthHandler handler = { .ping = ping_at_gate };
  Gate gate = { 0 };
  sem_init (&gate.has_entered, 0, 0);
  sem_init (&gate.may_leave, 0, 0);
  RwRpcServerOptions options = { ":0", .n_workers = N_WORKERS, .max_queue = N_QUEUED };
  g_autoptr (RwRpcServer) server = rw_rpc_server_new (
      &(RwRpcService){ &common_health_descriptor, &handler, &gate, NULL }, 1, &options, NULL);
  REQUIRE (server != NULL);
  gate.address = rw_rpc_server_get_address (server);

  pthread_t threads[N_WORKERS + N_QUEUED + N_SHED];
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    {
      REQUIRE (pthread_create (&threads[i], NULL, call_gate, &gate) == 0);
      if (i < N_WORKERS)
        sem_wait (&gate.has_entered);
    }
  for (int i = 0; i < PATIENCE_MS && gate.n_shed < N_SHED; i++)
    g_usleep (1000);
  CHECK (sem_trywait (&gate.has_entered) != 0);

  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    sem_post (&gate.may_leave);
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    pthread_join (threads[i], NULL);
  CHECK_INT (gate.n_answered, N_WORKERS + N_QUEUED);
  CHECK_INT (gate.n_shed, N_SHED);
}

typedef struct
{
  const char *address;
  atomic_int n_calls, n_wrong;
} Storm;

/* Until the server is gone. A call may meet its end, but none may get another's answer. */
static gpointer
come_and_go (gpointer storm)
{
  Storm *self = storm;
  for (guint i = 0;; i++)
    {
      RwRpcClientOptions options = { .transport = i % 4, .zlib = i % 3 == 0 };
      g_autoptr (RwServiceClient) client = rw_rpc_connect (self->address, &options, NULL);
      if (client == NULL)
        return NULL;
      for (int j = 0; j < 5; j++)
        {
          g_autoptr (GError) error = NULL;
          if (!adds (client, self->n_calls++, &error)
              && (error == NULL || error->code != RW_ERROR_IO))
            self->n_wrong++;
        }
    }
}

static void
clients_come_and_go_until_the_server_drains (void)
{
  g_autoptr (Fixture) fixture = fixture_new (0);
  Storm storm = { .address = fixture->address };
  pthread_t threads[6];
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    REQUIRE (pthread_create (&threads[i], NULL, come_and_go, &storm) == 0);
  for (int i = 0; i < PATIENCE_MS && storm.n_calls < 2000; i++)
    g_usleep (1000);

  g_clear_pointer (&fixture->server, rw_rpc_server_free);
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    pthread_join (threads[i], NULL);
  CHECK (storm.n_calls >= 2000);
  CHECK_INT (storm.n_wrong, 0);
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

static int
connect_by_hand (const char *address)
{
  int fd = socket (AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in place = loopback (g_ascii_strtoull (strchr (address, ':') + 1, NULL, 10));
  REQUIRE (fd >= 0 && connect (fd, (struct sockaddr *) &place, sizeof place) == 0);
  return fd;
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
  int fd = connect_by_hand (fixture->address);

  for (int i = 0; i < 2; i++)
    {
      check_response (fd, head, strlen (head), "HTTP/1.1 100 ");
      check_response (fd, call, sizeof call, "HTTP/1.1 200 ");
    }
  close (fd);
}

static void
a_server_that_is_starting_is_healthy_but_not_ready (void)
{
  static const char healthz[] = "GET /healthz HTTP/1.1\r\n\r\n",
                    readyz[] = "GET /readyz HTTP/1.1\r\n\r\n";
  g_autoptr (RwRpcServer) server
      = rw_rpc_server_listen (&(RwRpcServerOptions){ .address = ":0" }, ":0", G_MAXUINT64, NULL);
  REQUIRE (server != NULL);
  int fd = connect_by_hand (rw_rpc_server_get_http_address (server));
  check_response (fd, healthz, strlen (healthz), "HTTP/1.1 200 ");
  check_response (fd, readyz, strlen (readyz), "HTTP/1.1 503 ");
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
              RW_TEST (every_way_works_in_tls),
              RW_TEST (slow_calls_fill_the_workers_and_the_queue_and_the_rest_are_shed),
              RW_TEST (clients_come_and_go_until_the_server_drains),
              RW_TEST (a_server_that_is_starting_is_healthy_but_not_ready),
              RW_TEST (bad_options_are_refused))
