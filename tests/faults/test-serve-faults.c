/* Faults on both sides of a lookup, with no socket between. */
#include "runtime/rpc/rw-rpc-client.h"
#include "runtime/serve/rw-processor.h"
#include "runtime/wire/rw-value.h"
#include "tests/faults/jobs.h"

static RwLookupProcessor *processor;
static GByteArray *last_reply; /* the client borrows from it */

__typeof__ (rw_rpc_client_send) __wrap_rw_rpc_client_send;
__typeof__ (rw_rpc_client_receive) __wrap_rw_rpc_client_receive;

gboolean
__wrap_rw_rpc_client_send (G_GNUC_UNUSED RwRpcClient *client, GBytes *request,
                           G_GNUC_UNUSED gsize max_reply_bytes, G_GNUC_UNUSED gint64 deadline,
                           GError **error)
{
  RwMessagePieces pieces;
  if (!rw_lookup_processor.answer (
          processor, &(RwRpcRequest){ .message = rw_binary_from_bytes (request) }, &pieces, error))
    return FALSE;

  g_byte_array_set_size (last_reply, 0);
  for (gsize i = 0; i < pieces.length; i++)
    g_byte_array_append (last_reply, pieces.items[i].data, pieces.items[i].length);
  return TRUE;
}

GBytes *
__wrap_rw_rpc_client_receive (G_GNUC_UNUSED RwRpcClient *const *clients, gsize n_clients,
                              G_GNUC_UNUSED gint64 deadline, gsize *which,
                              G_GNUC_UNUSED GError **error)
{
  *which = 0;
  return n_clients > 0 ? g_bytes_new_static (last_reply->data, last_reply->len) : NULL;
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

  g_autoptr (RwServerState) server
      = rw_server_state_new (served, RW_MAX_MESSAGE_BYTES, RW_MAX_MESSAGE_BYTES);
  processor = rw_lookup_processor.open (server);
  last_reply = g_byte_array_new ();
  gboolean ok = call_server (result, protocol, error);
  g_clear_pointer (&last_reply, g_byte_array_unref);
  g_clear_pointer (&processor, rw_lookup_processor.close);
  return ok;
}

static void
serving (void)
{
  fail_each_call (serve, RW_PROTOCOL_BINARY, "posix_memalign");
  fail_each_call (serve, RW_PROTOCOL_COMPACT, "rw_arena_alloc");
}

RW_TEST_MAIN (RW_TEST (serving))
