#include "runtime/serve/rw-line.h"

#include "runtime/serve/rw-address.h"
#include "runtime/serve/rw-channel.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-value.h"

#include <poll.h>
#include <unistd.h>

#define FIRST_PAUSE (10 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (500 * G_TIME_SPAN_MILLISECOND)

struct _RwLine
{
  char *address;
  guint timeout_ms;
  GSocket *socket; /* NULL while there is no connection */
  RwChannel channel;
  pid_t owner; /* a forked child must not read its parent's replies */
};

RwLine *
rw_line_new (const char *address, guint timeout_ms)
{
  RwLine *self = g_new (RwLine, 1);
  *self = (RwLine){ .address = g_strdup (address), .timeout_ms = timeout_ms };
  return self;
}

void
rw_line_free (RwLine *self)
{
  rw_line_hang_up (self);
  g_free (self->address);
  g_free (self);
}

void
rw_line_hang_up (RwLine *self)
{
  g_clear_object (&self->socket);
  rw_channel_clear (&self->channel);
}

static gboolean
connect_to (RwLine *self, GSocketAddress *address, gint64 deadline, GError **error)
{
  g_autoptr (GError) cause = NULL;
  self->socket = g_socket_new (g_socket_address_get_family (address), G_SOCKET_TYPE_STREAM,
                               G_SOCKET_PROTOCOL_TCP, &cause);
  if (self->socket == NULL)
    return rw_fail (error, RW_ERROR_IO, "cannot connect: %s", cause->message);

  rw_channel_init (&self->channel, self->socket, -1, 0);
  self->owner = getpid ();
  g_socket_set_blocking (self->socket, FALSE);
  if (g_socket_connect (self->socket, address, NULL, &cause))
    return TRUE;

  if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_PENDING))
    {
      g_clear_error (&cause);
      if (!rw_channel_wait (&self->channel, POLLOUT, deadline, error))
        return FALSE;
      if (g_socket_check_connect_result (self->socket, &cause))
        return TRUE;
    }
  return rw_fail (error, RW_ERROR_IO, "cannot connect: %s", cause->message);
}

/* A name is resolved each time, since the server may have moved. */
static gboolean
ensure_connection (RwLine *self, gint64 deadline, GError **error)
{
  if (self->socket != NULL && self->owner == getpid ())
    return TRUE;

  g_autoptr (GPtrArray) addresses = rw_address_resolve (self->address, error);
  for (guint i = 0; addresses != NULL && i < addresses->len; i++)
    {
      guint n_left = addresses->len - i;
      gint64 now = g_get_monotonic_time (), share = (deadline - now) / n_left;
      rw_line_hang_up (self);
      if (connect_to (self, addresses->pdata[i], now + share, n_left == 1 ? error : NULL))
        return TRUE;
    }
  return FALSE;
}

static GBytes *
try_exchange (RwLine *self, GBytes *request, gsize max_reply_bytes, gint64 deadline, GError **error)
{
  RwBinary whole = rw_binary_from_bytes (request);
  gsize size;
  if (!ensure_connection (self, deadline, error))
    return NULL;
  if (!rw_channel_write_frame (&self->channel, (RwMessagePieces){ &whole, 1 }, deadline, error)
      || !rw_channel_wait (&self->channel, POLLIN, deadline, error)
      || !rw_channel_read_length (&self->channel, &size, deadline, error))
    return rw_fail_in_null (error, "no reply, as from a server that is full or stopping: ");
  if (size > max_reply_bytes)
    return rw_fail_null (error, RW_ERROR_MALFORMED,
                         "it declares a reply of %zu bytes; is it a recwire server?", size);

  const guint8 *reply = rw_channel_read (&self->channel, size, deadline, error);
  return reply != NULL ? g_bytes_new_static (reply, size) : NULL;
}

static GBytes *
fail_on_time (const RwLine *self, const GError *last_failure, GError **error)
{
  return rw_fail_null (error, RW_ERROR_TIMEOUT, "timed out: no reply within %g s%s%s",
                       self->timeout_ms / 1000.0, last_failure != NULL ? "; last, " : "",
                       last_failure != NULL ? last_failure->message : "");
}

/* The first retry is at once, since a server closes connections that have been idle. */
GBytes *
rw_line_exchange (RwLine *self, GBytes *request, gsize max_reply_bytes, gboolean may_retry,
                  GError **error)
{
  gint64 deadline = rw_deadline_in (self->timeout_ms);
  g_autoptr (GError) last_failure = NULL;
  for (gint64 pause = 0;; pause = CLAMP (2 * pause, FIRST_PAUSE, LONGEST_PAUSE))
    {
      g_autoptr (GError) cause = NULL;
      GBytes *reply = try_exchange (self, request, max_reply_bytes, deadline, &cause);
      if (reply != NULL)
        return reply;

      rw_line_hang_up (self);
      if (g_error_matches (cause, RW_ERROR, RW_ERROR_TIMEOUT))
        return fail_on_time (self, last_failure, error);
      if (!may_retry || !g_error_matches (cause, RW_ERROR, RW_ERROR_IO))
        {
          g_propagate_error (error, g_steal_pointer (&cause));
          return NULL;
        }

      g_clear_error (&last_failure);
      last_failure = g_steal_pointer (&cause);
      gint64 time_left = deadline - g_get_monotonic_time ();
      if (time_left <= 0)
        return fail_on_time (self, last_failure, error);

      /* By chance, so that the clients of a server that has restarted do not all come at once. */
      g_usleep (MIN ((gint64) (g_random_double_range (0.5, 1) * (double) pause), time_left));
    }
}
