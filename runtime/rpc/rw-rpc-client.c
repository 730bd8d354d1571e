#include "runtime/rpc/rw-rpc-client.h"

#include "runtime/rpc/rw-socket.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-value.h"

#include <unistd.h>

#define FIRST_PAUSE (10 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (500 * G_TIME_SPAN_MILLISECOND)

/* How long an HTTP server has to answer a oneway call, before it is taken to be one that does not.
 */
#define ONEWAY_PATIENCE_MS 100

struct _RwRpcClient
{
  char *address, *http_path;
  RwRpcClientOptions options;
  RwConnection connection;
  pid_t owner; /* a forked child must not read its parent's replies */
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

/* A call that cannot be sent again must not go to a connection that the server has closed. */
static gboolean
is_connected (const RwRpcClient *self, gboolean may_retry)
{
  const RwConnection *connection = &self->connection;
  return connection->fd >= 0 && self->owner == getpid ()
         && !rw_transport_is_last (connection->transport)
         && (may_retry || !rw_connection_is_closed_by_peer (connection));
}

/* A name is resolved each time, since the server may have moved. */
static gboolean
ensure_connection (RwRpcClient *self, gboolean may_retry, gint64 deadline, GError **error)
{
  if (is_connected (self, may_retry))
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
  return ensure_connection (self, FALSE, rw_deadline_in (self->options.timeout_ms), error);
}

static gboolean
send_request (RwRpcClient *self, GBytes *request, gint64 deadline, GError **error)
{
  RwBinary whole = rw_binary_from_bytes (request);
  return rw_connection_write (&self->connection, (RwMessagePieces){ &whole, 1 }, deadline, error);
}

static GBytes *
try_exchange (RwRpcClient *self, GBytes *request, gsize max_reply_bytes, gboolean may_retry,
              gint64 deadline, GError **error)
{
  RwConnection *connection = &self->connection;
  if (!ensure_connection (self, may_retry, deadline, error))
    return NULL;

  guint64 n_read = connection->n_read;
  RwBinary reply;
  rw_transport_set_max_bytes (connection->transport, max_reply_bytes);
  if (send_request (self, request, deadline, error)
      && rw_connection_await_message (connection, deadline, error)
      && rw_connection_read (connection, &reply, deadline, error))
    return g_bytes_new_static (reply.data, reply.length);

  if (connection->n_read == n_read && (*error)->code == RW_ERROR_IO)
    rw_prefix_error (error, "no reply, as from a server that is full or stopping, or that has "
                            "another transport or needs TLS: ");
  return NULL;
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
  if (ensure_connection (self, FALSE, deadline, error)
      && send_request (self, request, deadline, error)
      && (self->options.transport != RW_TRANSPORT_HTTP
          || finish_oneway_post (self, deadline, error)))
    return TRUE;
  rw_rpc_client_disconnect (self);
  return FALSE;
}

/* The first retry is at once, since a server closes connections that have been idle. */
GBytes *
rw_rpc_client_exchange (RwRpcClient *self, GBytes *request, gsize max_reply_bytes,
                        gboolean may_retry, GError **error)
{
  gint64 deadline = rw_deadline_in (self->options.timeout_ms);
  g_autoptr (GError) last_failure = NULL;
  for (gint64 pause = 0;; pause = CLAMP (2 * pause, FIRST_PAUSE, LONGEST_PAUSE))
    {
      g_autoptr (GError) cause = NULL;
      GBytes *reply = try_exchange (self, request, max_reply_bytes, may_retry, deadline, &cause);
      if (reply != NULL)
        return reply;

      rw_rpc_client_disconnect (self);
      if (g_error_matches (cause, RW_ERROR, RW_ERROR_TIMEOUT))
        break;
      if (!may_retry || !g_error_matches (cause, RW_ERROR, RW_ERROR_IO))
        {
          g_propagate_error (error, g_steal_pointer (&cause));
          return NULL;
        }

      g_clear_error (&last_failure);
      last_failure = g_steal_pointer (&cause);
      gint64 time_left = deadline - g_get_monotonic_time ();
      if (time_left <= 0)
        break;

      /* By chance, so that the clients of a server that has restarted do not all come at once. */
      g_usleep (MIN ((gint64) (g_random_double_range (0.5, 1) * (double) pause), time_left));
    }
  return rw_fail_null (error, RW_ERROR_TIMEOUT, "timed out: no reply within %g s%s%s",
                       self->options.timeout_ms / 1000.0, last_failure != NULL ? "; last, " : "",
                       last_failure != NULL ? last_failure->message : "");
}
