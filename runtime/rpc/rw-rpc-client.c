#include "runtime/rpc/rw-rpc-client.h"

#include "runtime/rpc/rw-socket.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-value.h"

#include <poll.h>
#include <unistd.h>

/* How long an HTTP server has to answer a oneway call, before it is taken to be one that does not.
 */
#define ONEWAY_PATIENCE_MS 100

struct _RwRpcClient
{
  char *address, *http_path;
  RwRpcClientOptions options;
  RwConnection connection;
  pid_t owner;           /* a forked child must not read its parent's replies */
  guint64 n_read_before; /* the last request was sent */
};

RwRpcClient *
rw_rpc_client_new (const char *address, const RwRpcClientOptions *options)
{
  RwRpcClient *self = g_new (RwRpcClient, 1);
  *self = (RwRpcClient){ .address = g_strconcat (*address == ':' ? RW_LOOPBACK : "", address, NULL),
                         .options = *options,
                         .connection.fd = -1 };
  self->options.http_path = self->http_path = g_strdup (options->http_path);
  rw_tls_ref (options->tls);
  return self;
}

void
rw_rpc_client_free (RwRpcClient *self)
{
  rw_rpc_client_disconnect (self);
  g_free (self->address);
  g_free (self->http_path);
  rw_tls_unref (self->options.tls);
  g_free (self);
}

void
rw_rpc_client_disconnect (RwRpcClient *self)
{
  rw_connection_close (&self->connection);
}

/* A server closes connections that have been idle, which is no reason for a call to fail. */
static gboolean
is_connected (const RwRpcClient *self)
{
  const RwConnection *connection = &self->connection;
  return connection->fd >= 0 && self->owner == getpid ()
         && !rw_transport_is_last (connection->transport)
         && !rw_connection_is_closed_by_peer (connection);
}

/* A name is resolved each time, since the server may have moved. */
static gboolean
ensure_connection (RwRpcClient *self, gint64 deadline, GError **error)
{
  if (is_connected (self))
    return TRUE;

  rw_connection_close (&self->connection);
  self->owner = getpid ();
  if (!rw_socket_connect (self->address, self->options.tls, deadline, &self->connection, error))
    return FALSE;
  self->connection.transport = rw_transport_new_for_client (&self->options, self->address);
  return TRUE;
}

gboolean
rw_rpc_client_connect (RwRpcClient *self, GError **error)
{
  return ensure_connection (self, rw_deadline_in (self->options.timeout_ms), error);
}

static gboolean
send_request (RwRpcClient *self, GBytes *request, gint64 deadline, GError **error)
{
  RwBinary whole = rw_binary_from_bytes (request);
  return rw_connection_write (&self->connection, (RwMessagePieces){ &whole, 1 }, deadline, error);
}

/* Gives FALSE. */
static gboolean
explain_silence (const RwRpcClient *self, GError **error)
{
  if (self->connection.n_read == self->n_read_before && (*error)->code == RW_ERROR_IO)
    rw_prefix_error (error, "no reply, as from a server that is full or stopping, or that has "
                            "another transport or needs TLS: ");
  return FALSE;
}

gboolean
rw_rpc_client_send (RwRpcClient *self, GBytes *request, gsize max_reply_bytes, gint64 deadline,
                    GError **error)
{
  if (!ensure_connection (self, deadline, error))
    return FALSE;

  self->n_read_before = self->connection.n_read;
  rw_transport_set_max_bytes (self->connection.transport, max_reply_bytes);
  return send_request (self, request, deadline, error) || explain_silence (self, error);
}

/* Returns: the first of @clients that has input, or @n_clients if none has by @deadline. */
static gsize
await_input (RwRpcClient *const *clients, gsize n_clients, gint64 deadline)
{
  struct pollfd watched[RW_RPC_MAX_AWAITED];
  for (gsize i = 0; i < n_clients; i++)
    watched[i] = (struct pollfd){ clients[i]->connection.fd, POLLIN, 0 };

  gint64 time_left = MAX (deadline - g_get_monotonic_time (), 0);
  struct timespec limit = { time_left / G_USEC_PER_SEC, time_left % G_USEC_PER_SEC * 1000 };
  ppoll (watched, n_clients, &limit, NULL);

  gsize ready = 0;
  while (ready < n_clients && watched[ready].revents == 0)
    ready++;
  return ready;
}

GBytes *
rw_rpc_client_receive (RwRpcClient *const *clients, gsize n_clients, gint64 deadline, gsize *which,
                       GError **error)
{
  do
    {
      if ((*which = await_input (clients, n_clients, deadline)) == n_clients)
        continue;

      /* Half a reply on one connection must not keep the others from being heard. */
      RwBinary reply;
      if (rw_connection_read (&clients[*which]->connection, &reply, n_clients > 1 ? 0 : deadline,
                              error))
        return g_bytes_new_static (reply.data, reply.length);
      if ((*error)->code != RW_ERROR_TIMEOUT)
        {
          explain_silence (clients[*which], error);
          return NULL;
        }
      g_clear_error (error);
    }
  while (g_get_monotonic_time () < deadline);

  *which = n_clients;
  return rw_fail_null (error, RW_ERROR_TIMEOUT, "timed out");
}

/* Most HTTP servers respond, and may do so with a failure. Apache's C++ one does not, so the end of
 * the output makes it close when it has done. Proxies drop a request whose output ends too soon. */
static gboolean
finish_oneway_post (RwRpcClient *self, gint64 deadline, GError **error)
{
  RwConnection *connection = &self->connection;
  guint64 n_read = connection->n_read;
  gint64 soon = MIN (deadline, rw_deadline_in (ONEWAY_PATIENCE_MS));
  gboolean is_silent = !rw_connection_await_message (connection, soon, NULL);
  if (is_silent)
    rw_connection_end_output (connection);

  RwBinary body;
  g_autoptr (GError) cause = NULL;
  gboolean ok = rw_connection_read (connection, &body, deadline, &cause)
                || (is_silent && cause->code == RW_ERROR_IO && connection->n_read == n_read);
  if (is_silent)
    rw_rpc_client_disconnect (self);
  if (!ok)
    g_propagate_error (error, g_steal_pointer (&cause));
  return ok;
}

gboolean
rw_rpc_client_send_oneway (RwRpcClient *self, GBytes *request, GError **error)
{
  gint64 deadline = rw_deadline_in (self->options.timeout_ms);
  if (ensure_connection (self, deadline, error) && send_request (self, request, deadline, error)
      && (self->options.transport != RW_TRANSPORT_HTTP
          || finish_oneway_post (self, deadline, error)))
    return TRUE;
  rw_rpc_client_disconnect (self);
  return FALSE;
}

GBytes *
rw_rpc_client_exchange (RwRpcClient *self, GBytes *request, gsize max_reply_bytes, GError **error)
{
  gint64 deadline = rw_deadline_in (self->options.timeout_ms);
  g_autoptr (GError) cause = NULL;
  GBytes *reply = rw_rpc_client_send (self, request, max_reply_bytes, deadline, &cause)
                      ? rw_rpc_client_receive (&self, 1, deadline, &(gsize){ 0 }, &cause)
                      : NULL;
  if (reply != NULL)
    return reply;

  rw_rpc_client_disconnect (self);
  if (cause->code == RW_ERROR_TIMEOUT)
    return rw_fail_null (error, RW_ERROR_TIMEOUT, "timed out: no reply within %g s",
                         self->options.timeout_ms / 1000.0);
  g_propagate_error (error, g_steal_pointer (&cause));
  return NULL;
}
