/* What a server says to a message: its processor's answer, or a refusal. */
#include "runtime/rpc/rw-rpc-server-private.h"
#include "runtime/rpc/rw-socket.h"
#include "runtime/wire/rw-value.h"

/* A processor keeps its memory for the next request, outside the budget, unless it took more. */
#define MAX_SPARE_BYTES ((gsize) 8 << 20)

static gpointer
get_processor (RwPeer *self)
{
  RwRpcServer *server = self->server;
  if (self->processor != NULL)
    return self->processor;

  pthread_mutex_lock (&server->lock);
  GPtrArray *spare = server->spare_processors;
  self->processor = spare->len > 0 ? g_ptr_array_steal_index_fast (spare, spare->len - 1) : NULL;
  pthread_mutex_unlock (&server->lock);
  if (self->processor == NULL)
    self->processor = server->processors->open (server->user_data);
  return self->processor;
}

static void
return_processor (RwPeer *self)
{
  RwRpcServer *server = self->server;
  if (self->processor == NULL)
    return;

  pthread_mutex_lock (&server->lock);
  if (self->charge.size <= MAX_SPARE_BYTES
      && server->spare_processors->len <= server->options.n_workers)
    g_ptr_array_add (server->spare_processors, g_steal_pointer (&self->processor));
  pthread_mutex_unlock (&server->lock);
  if (self->processor != NULL)
    server->processors->close (g_steal_pointer (&self->processor));
}

void
rw_peer_release (RwPeer *self)
{
  RwTransportStack *transport = self->connection.transport;
  return_processor (self);
  g_clear_pointer (&self->refusal, g_bytes_unref);
  if (transport != NULL)
    rw_transport_trim (transport);
  rw_charge_set (&self->charge, transport != NULL ? rw_transport_measure_memory (transport) : 0);
  self->request.arrival = 0;
}

/* Messages about bad ids name them, and those about bad bytes or text may quote anything. */
const char *
rw_message_for_log (const GError *cause)
{
  gboolean is_about_the_server = cause->code == RW_ERROR_LIMIT || cause->code == RW_ERROR_BUSY
                                 || cause->code == RW_ERROR_TIMEOUT
                                 || cause->code == RW_ERROR_NO_MEMORY
                                 || cause->code == RW_ERROR_DEVICE || cause->code == RW_ERROR_IO
                                 || cause->code == RW_ERROR_CORRUPT;
  return is_about_the_server ? cause->message : NULL;
}

void
rw_peer_log (RwPeer *self, const char *event, const char *kind, const char *message)
{
  if (!rw_log_admit (self->server->log, event))
    return;
  const RwConnection *connection = &self->connection;
  g_autofree char *address = rw_socket_get_peer_address (connection->fd);
  g_autofree char *name = connection->tls ? rw_tls_session_get_peer_name (connection->tls) : NULL;
  rw_rpc_server_log (self->server, "warning", event, "peer", address, "client", name, "kind", kind,
                     "message", message);
}

void
rw_rpc_request_log_refusal (const RwRpcRequest *self, const char *kind, const GError *cause)
{
  if (self->peer != NULL)
    rw_peer_log (self->peer, "refused", kind, rw_message_for_log (cause));
}

gboolean
rw_rpc_request_reserve (const RwRpcRequest *self, gsize size, GError **error)
{
  return self->peer == NULL
         || rw_charge_try_set (&self->peer->charge, self->peer->charge.size + size, error);
}

RwRpcLoad
rw_rpc_request_get_load (const RwRpcRequest *self)
{
  if (self->peer == NULL)
    return (RwRpcLoad){ 0 };
  RwRpcServer *server = self->peer->server;
  return (RwRpcLoad){ rw_workers_count_queued (server->workers), server->budget.used,
                      server->budget.limit };
}

static void
write_reply (RwPeer *self, RwMessagePieces reply)
{
  self->unsent = (RwUnsent){ 0 };
  rw_transport_write (self->connection.transport, reply, &self->unsent.pieces, &self->failure);
}

static gboolean
make_refusal (RwPeer *self, RwBinary start, const GError *cause, RwBinary *refusal)
{
  if (!self->listener->is_web && start.length > 0
      && (cause->code == RW_ERROR_LIMIT || cause->code == RW_ERROR_BUSY))
    self->refusal = self->server->processors->refuse (get_processor (self), start, cause);
  return_processor (self);
  *refusal = self->refusal != NULL ? rw_binary_from_bytes (self->refusal) : (RwBinary){ 0 };
  return self->refusal != NULL;
}

void
rw_peer_write_last_words (RwPeer *self, RwBinary start, const GError *cause)
{
  RwBinary refusal;
  gboolean has_refusal = make_refusal (self, start, cause, &refusal);
  if (!has_refusal && cause->code == RW_ERROR_BUSY && !self->listener->is_web)
    rw_rpc_server_count (self->listener, RW_RPC_REQUEST_SHED);
  if (!rw_transport_write_refusal (self->connection.transport, cause,
                                   (RwMessagePieces){ &refusal, has_refusal },
                                   &self->unsent.pieces))
    self->unsent.pieces.length = 0;
  self->unsent.offset = 0;
}

/* A call that cannot be told of it is not shed. Each connection has only one at a time. */
gboolean
rw_peer_try_to_shed (RwPeer *self, const GError *cause)
{
  RwBinary refusal;
  if (self->listener->is_web)
    {
      self->failure = g_error_copy (cause);
      rw_rpc_server_count (self->listener, RW_RPC_REQUEST_SHED);
    }
  else if (make_refusal (self, self->request.message, cause, &refusal))
    write_reply (self, (RwMessagePieces){ &refusal, 1 });
  else
    return FALSE;
  rw_peer_log (self, "shed", NULL, cause->message);
  return TRUE;
}

static gboolean
check_ready (const RwRpcServer *server, GError **error)
{
  return (server->is_started && !server->is_stopping)
         || rw_fail (error, RW_ERROR_BUSY, "the server is %s",
                     server->is_stopping ? "draining" : "starting");
}

/* The probes are answered while the server is starting too, when it has no processors. */
static gboolean
answer_page (RwPeer *self, RwPage *page, RwBinary *body, GError **error)
{
  const RwRpcServer *server = self->server;
  *body = (RwBinary){ (const guint8 *) "ok\n", strlen ("ok\n") };
  if (g_str_equal (page->path, "/healthz"))
    return TRUE;
  if ((!server->is_started || g_str_equal (page->path, "/readyz")) && !check_ready (server, error))
    return FALSE;
  return server->processors->answer_page (get_processor (self), &self->request, page, body, error);
}

static gboolean
reserve_for_decoding (RwPeer *self, GError **error)
{
  gsize size = self->request.message.length * self->server->processors->decoding_factor;
  return rw_rpc_request_reserve (&self->request,
                                 MIN (size, self->server->options.limits.max_memory), error);
}

static void
answer_call (RwPeer *self)
{
  g_autoptr (GError) cause = NULL;
  if (!reserve_for_decoding (self, &cause) && rw_peer_try_to_shed (self, cause))
    return;

  RwMessagePieces reply;
  if (self->server->processors->answer (get_processor (self), &self->request, &reply,
                                        &self->failure))
    write_reply (self, reply);
  else
    rw_peer_log (self, "bad_request", NULL, rw_message_for_log (self->failure));
}

/* The reply leaves from here, and the loop sends only what the socket had no room for. */
void
rw_peer_answer (RwPeer *self)
{
  RwTransportStack *transport = self->connection.transport;
  RwPage *page = rw_transport_get_page (transport);
  RwBinary body[] = { { 0 }, { (const guint8 *) "\n", 1 } }; /* JSON lacks its newline */
  if (page == NULL)
    answer_call (self);
  else if (answer_page (self, page, body, &self->failure))
    write_reply (self, (RwMessagePieces){ body, 1 + (body->data[body->length - 1] != '\n') });
  if (self->failure != NULL)
    return;

  /* A handler of any service makes its reply unasked, so that is charged after the fact. */
  gsize held = rw_transport_measure_memory (transport) + rw_pieces_measure (self->unsent.pieces);
  rw_charge_set (&self->charge, MAX (self->charge.size, held));
  if (rw_connection_send_some (&self->connection, &self->unsent, FALSE, NULL)
      && self->unsent.pieces.length == 0)
    return_processor (self);
}
