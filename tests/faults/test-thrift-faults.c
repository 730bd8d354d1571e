/* Faults in librecwire-thrift: the bridge, and both sides of a lookup with no socket between. */
#include "runtime/serve/rw-line.h"
#include "runtime/serve/rw-session.h"
#include "runtime/wire/rw-value.h"
#include "tests/faults/jobs.h"

#include <recwire/thrift.h>

static gboolean
read_through_bridge (GByteArray *result, int protocol, GError **error)
{
  const RwDescriptor *type = &rw_model_description_descriptor;
  g_autoptr (RwArena) arena = rw_arena_new ();
  gconstpointer value = rw_model_describe (given.on_meta, NULL, arena, error);
  g_autoptr (GBytes) bytes = value != NULL ? rw_encode (type, value, protocol, error) : NULL;
  if (bytes == NULL)
    return FALSE;

  g_autoptr (RwThriftBuffer) buffer = rw_thrift_buffer_new (bytes, 0);
  ThriftProtocol *reader = rw_thrift_protocol_new (buffer, protocol, NULL, error);
  if (reader == NULL)
    return FALSE;
  value = rw_thrift_read (type, reader, NULL, arena, error);
  gboolean ok = value != NULL && rw_thrift_write (type, value, reader, error);
  g_object_unref (reader);
  return ok && append_bytes (result, rw_thrift_buffer_take_output (buffer));
}

static void
bridging (void)
{
  fail_each_call (read_through_bridge, RW_PROTOCOL_BINARY, "g_try_realloc_n");
  fail_each_call (read_through_bridge, RW_PROTOCOL_COMPACT, "g_try_malloc");
}

static RwSession *session;
static GByteArray *last_reply; /* the client borrows from it */

__typeof__ (rw_line_exchange) __wrap_rw_line_exchange;

GBytes *
__wrap_rw_line_exchange (G_GNUC_UNUSED RwLine *line, GBytes *request,
                         G_GNUC_UNUSED gsize max_reply_bytes, G_GNUC_UNUSED gboolean may_retry,
                         GError **error)
{
  RwMessagePieces pieces;
  if (!rw_session_answer (session, rw_binary_from_bytes (request), &pieces, error))
    return NULL;

  g_byte_array_set_size (last_reply, 0);
  for (gsize i = 0; i < pieces.length; i++)
    g_byte_array_append (last_reply, pieces.items[i].data, pieces.items[i].length);
  return g_bytes_new_static (last_reply->data, last_reply->len);
}

static gboolean
call_server (GByteArray *result, RwProtocol protocol, GError **error)
{
  const RwRemoteOptions options = { sizeof options, .protocol = protocol };
  g_autoptr (RwModel) model = rw_model_open_remote (given.model_path, "unused:1", &options, error);
  return model != NULL && run_and_recover (result, model, NULL, error);
}

static gboolean
serve (GByteArray *result, int protocol, GError **error)
{
  g_autoptr (RwModel) model = rw_model_open (given.model_path, NULL, error);
  g_autoptr (RwServedModel) served
      = model != NULL ? rw_served_model_new (model, &(RwContextOptions){ 0 }, error) : NULL;
  if (served == NULL)
    return FALSE;

  g_autoptr (RwHost) host = rw_host_new (served, RW_MAX_MESSAGE_BYTES, RW_MAX_MESSAGE_BYTES);
  session = rw_session_new (host);
  last_reply = g_byte_array_new ();
  gboolean ok = call_server (result, protocol, error);
  g_clear_pointer (&last_reply, g_byte_array_unref);
  g_clear_pointer (&session, rw_session_free);
  return ok;
}

static void
serving (void)
{
  fail_each_call (serve, RW_PROTOCOL_BINARY, "aligned_alloc");
  fail_each_call (serve, RW_PROTOCOL_COMPACT, "rw_arena_alloc");
}

RW_TEST_MAIN (RW_TEST (bridging), RW_TEST (serving))
