/* The lookup service's frames, with no socket. A whole model and a remote part each answer a frame
 * with a sound reply to that very call, or end the connection with an error. */
#include "runtime/wire/rw-value.h"
#include "tests/fuzz/servers.h"

static RwServerState *servers[FUZZ_N_SERVERS];

void
fuzz_set_up (void)
{
  fuzz_start_servers (servers);
}

static void
check_lookup (const RwLookupServiceLookupResult *result)
{
  EXPECT ((result->success == NULL) != (result->refusal == NULL));
  gsize n_bytes = 0;
  for (gsize i = 0; result->success != NULL && i < result->success->outputs.length; i++)
    {
      const RwPackedMatrix *matrix = &result->success->outputs.items[i];
      EXPECT (matrix->data.length == matrix->rows * matrix->columns * sizeof (float));
      n_bytes += matrix->data.length;
    }
  EXPECT (n_bytes <= FUZZ_MAX_FRAME_BYTES);
}

static void
check_reply (RwBinary frame, GBytes *reply)
{
  gsize size, header_size;
  const guint8 *data = g_bytes_get_data (reply, &size);
  RwProtocol protocol = rw_message_guess_protocol (frame);
  g_autoptr (RwArena) arena = rw_arena_new ();
  RwMessageHeader call, answer;
  GError *error = NULL;
  EXPECT_OK (rw_decode_message_header (frame.data, frame.length, protocol, arena, &call,
                                       &header_size, &error),
             error);
  EXPECT ((size == 0) == (call.type == RW_MESSAGE_ONEWAY));
  if (size == 0)
    return;

  EXPECT_OK (rw_decode_message_header (data, size, protocol, arena, &answer, &header_size, &error),
             error);
  EXPECT (answer.sequence_id == call.sequence_id && g_str_equal (answer.name.data, call.name.data));
  EXPECT (answer.type == RW_MESSAGE_REPLY || answer.type == RW_MESSAGE_EXCEPTION);
  if (answer.type != RW_MESSAGE_REPLY || !g_str_equal (answer.name.data, "lookup"))
    return;

  gconstpointer result
      = rw_decode_message_body (&rw_lookup_service_lookup_result_descriptor, data + header_size,
                                size - header_size, protocol, NULL, arena, &error);
  EXPECT_OK (result, error);
  check_lookup (result);
}

static void
check_answer (RwServerState *server, RwBinary frame)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) reply = fuzz_answer (server, frame, &error);
  EXPECT ((reply != NULL) == (error == NULL));
  if (reply != NULL)
    check_reply (frame, reply);
}

/* The same bytes as the body of a JSON lookup. */
static void
check_page (RwServerState *server, RwBinary text)
{
  g_autoptr (RwLookupProcessor) processor = rw_lookup_processor.open (server);
  RwPage page = { .path = "/lookup", .is_post = TRUE };
  RwBinary body;
  GError *error = NULL;
  if (rw_lookup_processor.answer_page (processor, &(RwRpcRequest){ .message = text }, &page, &body,
                                       &error))
    EXPECT (body.length > 0 && body.data[0] == '{' && body.data[body.length - 1] == '}');
  else
    fuzz_take_error (&error, G_STRLOC);
}

void
fuzz_one (GBytes *input)
{
  RwBinary frame = rw_binary_from_bytes (input);
  for (gsize i = 0; i < G_N_ELEMENTS (servers); i++)
    {
      check_answer (servers[i], frame);
      check_page (servers[i], frame);
    }

  g_autoptr (RwLookupProcessor) processor = rw_lookup_processor.open (servers[0]);
  g_autoptr (GError) cause = g_error_new (RW_ERROR, RW_ERROR_LIMIT, "too large");
  g_autoptr (GBytes) refusal = rw_lookup_processor.refuse (processor, frame, cause);
  if (refusal != NULL)
    check_reply (frame, refusal);
}
