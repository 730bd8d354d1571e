/* service-peer serve|call binary|compact
 *
 * One side of the Calculator service for test_apache.py. Messages cross stdin and stdout as lines
 * of base64. A caller reports each outcome on stderr. */
#include "runtime/wire/rw-fail.h"
#include "tests/codegen/calculator.h"

#include <stdio.h>

static void
send_message (GBytes *message)
{
  g_autofree char *line
      = g_base64_encode (g_bytes_get_data (message, NULL), g_bytes_get_size (message));
  puts (line);
  fflush (stdout);
}

static GBytes *
receive_message (GError **error)
{
  char line[16384];
  if (fgets (line, sizeof line, stdin) == NULL)
    return rw_fail_null (error, RW_ERROR_IO, "the other side has gone");

  gsize size;
  guchar *data = g_base64_decode (line, &size);
  return g_bytes_new_take (data, size);
}

static gboolean
serve (RwProtocol protocol, GError **error)
{
  g_autoptr (GString) notes = g_string_new (NULL);
  for (;;)
    {
      g_autoptr (GBytes) request = receive_message (NULL);
      if (request == NULL)
        return TRUE;
      g_autoptr (GBytes) reply
          = every_calculator_dispatch (&calculator_handler, notes, g_bytes_get_data (request, NULL),
                                       g_bytes_get_size (request), protocol, NULL, error);
      if (reply == NULL)
        return FALSE;
      send_message (reply);
    }
}

static GBytes *
exchange (GBytes *request, gboolean is_oneway, G_GNUC_UNUSED gpointer user_data, GError **error)
{
  send_message (request);
  return is_oneway ? g_bytes_new (NULL, 0) : receive_message (error);
}

static gboolean
call (RwProtocol protocol, GError **error)
{
  g_autoptr (RwServiceClient) client = rw_service_client_new (protocol, NULL, exchange, NULL, NULL);
  g_autoptr (RwArena) arena = rw_arena_new ();
  CommonHealthPingResult pong;
  EveryCalculatorAddResult sum;
  EveryCalculatorSplitResult words;

  if (!common_health_call_ping (client, NULL, &pong, arena, error)
      || !every_calculator_call_add (client, &(EveryCalculatorAddArgs){ 2, -5 }, &sum, arena, error)
      || !every_calculator_call_note (client, &(EveryCalculatorNoteArgs){ rw_string ("hello") },
                                      error)
      || !every_calculator_call_reset (client, NULL, NULL, NULL, error)
      || !every_calculator_call_split (client, &(EveryCalculatorSplitArgs){ rw_string ("a b") },
                                       &words, arena, error))
    return FALSE;
  fprintf (stderr, "%s\n%d\n%zu %s\n", pong.success.data, sum.success, words.success.length,
           words.success.items[1].data);

  g_autoptr (GError) thrown = NULL;
  EveryCalculatorDivideResult quotient;
  if (!every_calculator_call_divide (client, NULL, &quotient, arena, &thrown)
      && quotient.down != NULL)
    fprintf (stderr, "%s\n", quotient.down->reason.data);

  g_autoptr (GError) crashed = NULL;
  if (!every_calculator_call_add (client, NULL, NULL, NULL, &crashed))
    fprintf (stderr, "%s\n", crashed->message);
  return TRUE;
}

int
main (int argc, char **argv)
{
  if (argc != 3)
    return 2;

  g_autoptr (GError) error = NULL;
  RwProtocol protocol = g_str_equal (argv[2], "binary") ? RW_PROTOCOL_BINARY : RW_PROTOCOL_COMPACT;
  if (g_str_equal (argv[1], "serve") ? serve (protocol, &error) : call (protocol, &error))
    return 0;
  fprintf (stderr, "%s\n", error->message);
  return 1;
}
