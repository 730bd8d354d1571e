/* A generated client against a generated handler, with what can go wrong between them. */
#include "tests/codegen/calculator.h"
#include "tests/support/rw-test.h"

typedef struct
{
  EveryCalculatorHandler handler;
  GString *notes;
  RwLimits limits;
  GBytes *last_request;
  GBytes *last_reply;
  gboolean repeats_last_reply;
  RwServiceClient *client;
  RwArena *arena;
} Loop;

static GBytes *
dispatch (const Loop *loop, gconstpointer data, gsize size, GError **error)
{
  return every_calculator_dispatch (&loop->handler, loop->notes, data, size, RW_PROTOCOL_COMPACT,
                                    &loop->limits, error);
}

static GBytes *
exchange (GBytes *request, G_GNUC_UNUSED gboolean is_oneway, gpointer user_data, GError **error)
{
  Loop *loop = user_data;
  g_clear_pointer (&loop->last_request, g_bytes_unref);
  loop->last_request = g_bytes_ref (request);
  if (!loop->repeats_last_reply)
    {
      g_clear_pointer (&loop->last_reply, g_bytes_unref);
      loop->last_reply
          = dispatch (loop, g_bytes_get_data (request, NULL), g_bytes_get_size (request), error);
    }
  return loop->last_reply != NULL ? g_bytes_ref (loop->last_reply) : NULL;
}

static void
destroy_loop (gpointer data)
{
  Loop *loop = data;
  g_string_free (loop->notes, TRUE);
  g_clear_pointer (&loop->last_request, g_bytes_unref);
  g_clear_pointer (&loop->last_reply, g_bytes_unref);
  rw_arena_free (loop->arena);
  g_free (loop);
}

/* The client owns the loop, so a leak check also tests its destroy function. */
static Loop *
loop_new (void)
{
  Loop *loop = g_new (Loop, 1);
  *loop = (Loop){
    .handler = calculator_handler,
    .notes = g_string_new (NULL),
    .limits.size = sizeof (RwLimits),
    .client = rw_service_client_new (RW_PROTOCOL_COMPACT, NULL, exchange, loop, destroy_loop),
    .arena = rw_arena_new (),
  };
  return loop;
}

static void
loop_free (Loop *loop)
{
  rw_service_client_unref (loop->client);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Loop, loop_free)

static void
calls_return_values (void)
{
  g_autoptr (Loop) loop = loop_new ();
  g_autoptr (GError) error = NULL;
  EveryCalculatorAddResult sum;
  CommonHealthPingResult pong;

  REQUIRE_OK (every_calculator_call_add (loop->client, &(EveryCalculatorAddArgs){ 2, 3 }, &sum,
                                         loop->arena, &error),
              error);
  CHECK_INT (sum.success, 5);
  REQUIRE_OK (every_calculator_call_add (loop->client, NULL, &sum, loop->arena, &error), error);
  CHECK_INT (sum.success, 10);
  REQUIRE_OK (common_health_call_ping (loop->client, NULL, &pong, loop->arena, &error), error);
  CHECK_STR (pong.success.data, "pong");
}

static void
declared_exceptions_fail_the_call (void)
{
  g_autoptr (Loop) loop = loop_new ();
  g_autoptr (GError) error = NULL;
  EveryCalculatorDivideResult quotient;

  CHECK (!every_calculator_call_divide (loop->client, &(EveryCalculatorDivideArgs){ 1, 0 },
                                        &quotient, loop->arena, &error));
  CHECK_ERROR (error, RW_ERROR_REMOTE, "divide: Refusal", "division by zero");
  REQUIRE (quotient.refusal != NULL);
  CHECK_INT (quotient.refusal->code, 22);
  CHECK (!quotient.has.success && quotient.down == NULL);
}

static void
oneway_and_void_calls_arrive (void)
{
  g_autoptr (Loop) loop = loop_new ();
  g_autoptr (GError) error = NULL;

  REQUIRE_OK (every_calculator_call_reset (loop->client, NULL, NULL, NULL, &error), error);
  REQUIRE_OK (every_calculator_call_note (loop->client,
                                          &(EveryCalculatorNoteArgs){ rw_string ("busy") }, &error),
              error);
  CHECK_INT (g_bytes_get_size (loop->last_reply), 0);
  CHECK (!every_calculator_call_reset (loop->client, NULL, NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_REMOTE, "busy");

  /* No reply can carry a oneway call's failure, so the dispatcher's caller gets it. */
  CHECK (!every_calculator_call_note (loop->client, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_INVALID, "the note is empty");
}

static void
failures_become_application_exceptions (void)
{
  g_autoptr (Loop) loop = loop_new ();
  g_autoptr (GError) error = NULL;

  CHECK (!every_calculator_call_add (loop->client, &(EveryCalculatorAddArgs){ G_MAXINT32, 1 }, NULL,
                                     NULL, &error));
  CHECK_ERROR (error, RW_ERROR_REMOTE, "the sum overflows", "TApplicationException 6");
  CHECK (!every_calculator_call_split (loop->client, NULL, NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_REMOTE, "split is not implemented", "TApplicationException 1");

  loop->limits.max_bytes = 1;
  CHECK (!every_calculator_call_add (loop->client, NULL, NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_REMOTE, "TApplicationException 7");
}

static void
a_low_limit_on_depth_is_not_for_what_is_sent (void)
{
  g_autoptr (Loop) loop = loop_new ();
  g_autoptr (GError) error = NULL;
  loop->limits.max_depth = 1;

  CHECK (!every_calculator_call_divide (loop->client, &(EveryCalculatorDivideArgs){ 1, 0 }, NULL,
                                        NULL, &error));
  CHECK_ERROR (error, RW_ERROR_REMOTE, "divide: Refusal", "division by zero");
}

static void
a_handler_may_lack_methods (void)
{
  g_autoptr (Loop) loop = loop_new ();
  g_autoptr (GError) error = NULL;
  loop->handler.divide = NULL;
  loop->handler.base = NULL;

  REQUIRE_OK (every_calculator_call_add (loop->client, NULL, NULL, NULL, &error), error);
  CHECK (!every_calculator_call_divide (loop->client, NULL, NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_REMOTE, "divide is not implemented");
  CHECK (!common_health_call_ping (loop->client, NULL, NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_REMOTE, "ping is not implemented");
}

static void
the_client_refuses_a_stale_reply (void)
{
  g_autoptr (Loop) loop = loop_new ();
  g_autoptr (GError) error = NULL;

  REQUIRE_OK (every_calculator_call_add (loop->client, NULL, NULL, NULL, &error), error);
  loop->repeats_last_reply = TRUE;
  CHECK (!every_calculator_call_add (loop->client, NULL, NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "sent call 1", "reply to call 0");
}

static void
the_client_refuses_a_reply_with_no_value (void)
{
  g_autoptr (Loop) loop = loop_new ();
  g_autoptr (GError) error = NULL;
  loop->repeats_last_reply = TRUE;
  loop->last_reply = g_bytes_new_static ("\x82\x41\x00\x03"
                                         "add",
                                         8);

  CHECK (!every_calculator_call_add (loop->client, NULL, NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "neither a value nor a known exception");
}

static GBytes *
give_reply (G_GNUC_UNUSED GBytes *request, G_GNUC_UNUSED gboolean is_oneway, gpointer reply,
            G_GNUC_UNUSED GError **error)
{
  return g_bytes_new_static (((RwString *) reply)->data, ((RwString *) reply)->length);
}

#define REPLY(literal)            \
  {                               \
    literal, sizeof (literal) - 1 \
  }

static void
an_unknown_exception_fails_any_method (void)
{
  struct
  {
    RwProtocol protocol;
    gboolean is_void, is_thrown;
    RwString reply;
  } cases[] = {
    { RW_PROTOCOL_COMPACT, TRUE, TRUE, REPLY ("\x82\x41\0\5reset\x5c\0\0") },
    { RW_PROTOCOL_COMPACT, FALSE, TRUE, REPLY ("\x82\x41\0\3add\x5c\0\0") },
    { RW_PROTOCOL_BINARY, TRUE, TRUE, REPLY ("\x80\1\0\2\0\0\0\5reset\0\0\0\0\x0c\0\5\0\0") },
    { RW_PROTOCOL_APACHE_JSON, TRUE, TRUE, REPLY ("[1,\"reset\",2,0,{\"5\":{\"rec\":{}}}]") },

    /* Beside a value. */
    { RW_PROTOCOL_COMPACT, FALSE, TRUE, REPLY ("\x82\x41\0\3add\5\0\0\x5c\0\0") },
    { RW_PROTOCOL_APACHE_JSON, FALSE, TRUE,
      REPLY ("[1,\"add\",2,0, { \"0\" : {\"i32\":0} , \"5\":{\"rec\":{}}}]") },

    /* A method that has since gained a value has still returned. */
    { RW_PROTOCOL_COMPACT, TRUE, FALSE, REPLY ("\x82\x41\0\5reset\x0c\0\x5c\0\0\0") },
    { RW_PROTOCOL_APACHE_JSON, TRUE, FALSE, REPLY ("[1,\"reset\",2,0,{\"0\":{\"str\":\"}\"}}]") },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RwServiceClient) client
          = rw_service_client_new (cases[i].protocol, NULL, give_reply, &cases[i].reply, NULL);
      g_autoptr (GError) error = NULL;
      gboolean ok = cases[i].is_void
                        ? every_calculator_call_reset (client, NULL, NULL, NULL, &error)
                        : every_calculator_call_add (client, NULL, NULL, NULL, &error);
      CHECK_INT (ok, !cases[i].is_thrown);
      if (cases[i].is_thrown)
        CHECK_ERROR (error, RW_ERROR_REMOTE, "exception that the caller's IDL lacks (field 5)");
    }
}

static void
what_a_peer_says_is_reported_on_one_line (void)
{
  static const char oneway_call[] = "\x82\x81\x00\x05"
                                    "add\0\n";
  static const char other_reply[] = "\x82\x41\x00\x03x\ny";
  static const char exception[] = "\x82\x61\x01\x00\x18\x04x\n\x1by";
  g_autoptr (Loop) loop = loop_new ();
  g_autoptr (GError) error = NULL;

  CHECK (dispatch (loop, oneway_call, sizeof oneway_call, &error) == NULL);
  CHECK_ERROR (error, RW_ERROR_NOT_FOUND, "unknown method 'add\\x00\\x0a'");

  loop->repeats_last_reply = TRUE;
  loop->last_reply = g_bytes_new_static (other_reply, sizeof other_reply);
  CHECK (!every_calculator_call_add (loop->client, NULL, NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_MALFORMED, "a reply from 'x\\x0ay'");

  g_bytes_unref (loop->last_reply);
  loop->last_reply = g_bytes_new_static (exception, sizeof exception);
  CHECK (!every_calculator_call_add (loop->client, NULL, NULL, NULL, &error));
  CHECK_ERROR (error, RW_ERROR_REMOTE, "add: x\\x0a\\x1by (TApplicationException 0)");
}

static void
a_truncated_request_never_reaches_the_handler (void)
{
  g_autoptr (Loop) loop = loop_new ();
  g_autoptr (GError) error = NULL;
  REQUIRE_OK (every_calculator_call_note (loop->client,
                                          &(EveryCalculatorNoteArgs){ rw_string ("once") }, &error),
              error);

  for (gsize size = 0; size < g_bytes_get_size (loop->last_request); size++)
    {
      g_autoptr (GBytes) reply
          = dispatch (loop, g_bytes_get_data (loop->last_request, NULL), size, &error);
      CHECK (reply == NULL && error != NULL);
      g_clear_error (&error);
    }
  CHECK_STR (loop->notes->str, "once");
}

RW_TEST_MAIN (RW_TEST (calls_return_values), RW_TEST (declared_exceptions_fail_the_call),
              RW_TEST (oneway_and_void_calls_arrive),
              RW_TEST (failures_become_application_exceptions),
              RW_TEST (a_low_limit_on_depth_is_not_for_what_is_sent),
              RW_TEST (a_handler_may_lack_methods), RW_TEST (the_client_refuses_a_stale_reply),
              RW_TEST (the_client_refuses_a_reply_with_no_value),
              RW_TEST (an_unknown_exception_fails_any_method),
              RW_TEST (what_a_peer_says_is_reported_on_one_line),
              RW_TEST (a_truncated_request_never_reaches_the_handler))
