#include "runtime/rpc/rw-rpc-client.h"

#include "runtime/rpc/rw-socket.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-value.h"

#include <poll.h>
#include <unistd.h>

#define FIRST_PAUSE (10 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (500 * G_TIME_SPAN_MILLISECOND)

struct _RwRpcClient
{
  char *address;
  guint timeout_ms;
  RwConnection connection;
  pid_t owner; /* a forked child must not read its parent's replies */
};

RwRpcClient *
rw_rpc_client_new (const char *address, guint timeout_ms)
{
  RwRpcClient *self = g_new (RwRpcClient, 1);
  *self = (RwRpcClient){ .address = g_strdup (address),
                         .timeout_ms = timeout_ms,
                         .connection.fd = -1 };
  return self;
}

void
rw_rpc_client_free (RwRpcClient *self)
{
  rw_rpc_client_disconnect (self);
  g_free (self->address);
  g_free (self);
}

void
rw_rpc_client_disconnect (RwRpcClient *self)
{
  rw_connection_close (&self->connection);
}

/* A name is resolved each time, since the server may have moved. */
static gboolean
ensure_connection (RwRpcClient *self, gint64 deadline, GError **error)
{
  if (self->connection.fd >= 0 && self->owner == getpid ())
    return TRUE;

  rw_connection_close (&self->connection);
  self->owner = getpid ();
  return rw_socket_connect (self->address, deadline, &self->connection, error);
}

static GBytes *
try_exchange (RwRpcClient *self, GBytes *request, gsize max_reply_bytes, gint64 deadline,
              GError **error)
{
  RwBinary whole = rw_binary_from_bytes (request);
  gsize size;
  if (!ensure_connection (self, deadline, error))
    return NULL;
  if (!rw_connection_write_frame (&self->connection, (RwMessagePieces){ &whole, 1 }, deadline,
                                  error)
      || !rw_connection_wait (&self->connection, POLLIN, deadline, error)
      || !rw_connection_read_length (&self->connection, &size, deadline, error))
    return rw_fail_in_null (error, "no reply, as from a server that is full or stopping: ");
  if (size > max_reply_bytes)
    return rw_fail_null (error, RW_ERROR_MALFORMED,
                         "it declares a reply of %zu bytes; is it a recwire server?", size);

  const guint8 *reply = rw_connection_read (&self->connection, size, deadline, error);
  return reply != NULL ? g_bytes_new_static (reply, size) : NULL;
}

/* The first retry is at once, since a server closes connections that have been idle. */
GBytes *
rw_rpc_client_exchange (RwRpcClient *self, GBytes *request, gsize max_reply_bytes,
                        gboolean may_retry, GError **error)
{
  gint64 deadline = rw_deadline_in (self->timeout_ms);
  g_autoptr (GError) last_failure = NULL;
  for (gint64 pause = 0;; pause = CLAMP (2 * pause, FIRST_PAUSE, LONGEST_PAUSE))
    {
      g_autoptr (GError) cause = NULL;
      GBytes *reply = try_exchange (self, request, max_reply_bytes, deadline, &cause);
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
                       self->timeout_ms / 1000.0, last_failure != NULL ? "; last, " : "",
                       last_failure != NULL ? last_failure->message : "");
}
