#include "runtime/rpc/rw-connection.h"

#include "runtime/wire/rw-fail.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* How long a frame that is too large has to show its start, and so get a reason. */
#define REFUSAL_TIMEOUT_MS 1000

void
rw_connection_init (RwConnection *self, int fd, int drain_fd, gint64 drain_time)
{
  *self = (RwConnection){
    .fd = fd,
    .drain_fd = drain_fd,
    .drain_time = drain_time,
    .end_by = G_MAXINT64,
    .n_owed = G_MAXUINT64,
  };

  /* Otherwise the end of a message could wait 40 ms for the peer to acknowledge its start. */
  setsockopt (fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof (int));
}

void
rw_connection_close (RwConnection *self)
{
  if (self->fd >= 0)
    close (self->fd);
  g_clear_pointer (&self->transport, rw_transport_free);
  *self = (RwConnection){ .fd = -1 };
}

static gboolean
fail_with_errno (GError **error)
{
  return rw_fail (error, RW_ERROR_IO, "the connection failed: %s", g_strerror (errno));
}

static int
count_input (const RwConnection *self)
{
  int n_bytes = 0;
  return ioctl (self->fd, FIONREAD, &n_bytes) == 0 ? n_bytes : 0;
}

static void
start_draining (RwConnection *self)
{
  self->drain_fd = -1;
  self->end_by = g_get_monotonic_time () + self->drain_time;
  self->n_owed = self->n_read + count_input (self);
}

/* It may return before the socket is ready. */
static gboolean
poll_once (RwConnection *self, short events, gint64 deadline, gboolean *is_ready, GError **error)
{
  gint64 time_left = MIN (deadline, self->end_by) - g_get_monotonic_time ();
  if (time_left <= 0)
    return rw_fail (error, RW_ERROR_TIMEOUT, "timed out");

  struct pollfd watched[] = { { self->fd, events, 0 }, { self->drain_fd, POLLIN, 0 } };
  struct timespec limit = { time_left / G_USEC_PER_SEC, time_left % G_USEC_PER_SEC * 1000 };
  if (ppoll (watched, G_N_ELEMENTS (watched), &limit, NULL) < 0 && errno != EINTR)
    return fail_with_errno (error);

  if (watched[1].revents != 0)
    start_draining (self);
  *is_ready = watched[0].revents != 0;
  return TRUE;
}

gboolean
rw_connection_wait (RwConnection *self, short events, gint64 deadline, GError **error)
{
  for (gboolean is_ready = FALSE; !is_ready;)
    if (!poll_once (self, events, deadline, &is_ready, error))
      return FALSE;
  return TRUE;
}

/* Bytes that were read ahead are owed an answer, unless they came after the order to drain. */
static gboolean
is_owed_message (const RwConnection *self)
{
  return self->n_read < self->n_owed
         || (self->n_read == self->n_owed && rw_transport_has_input (self->transport));
}

gboolean
rw_connection_await_message (RwConnection *self, gint64 deadline, GError **error)
{
  /* A client that is always ahead must not hide the order to drain. */
  gboolean is_ready = rw_transport_has_input (self->transport);
  if (is_ready && poll (&(struct pollfd){ self->drain_fd, POLLIN, 0 }, 1, 0) > 0)
    start_draining (self);

  while (is_owed_message (self))
    {
      if (is_ready)
        return TRUE;
      if (!poll_once (self, POLLIN, deadline, &is_ready, error))
        return FALSE;
    }
  return rw_fail (error, RW_ERROR_CANCELLED, "the server is stopping");
}

/* Decides, after a system call has failed, whether to make it again. */
static gboolean
wait_to_retry (RwConnection *self, short events, gint64 deadline, GError **error)
{
  if (errno != EAGAIN && errno != EINTR)
    return fail_with_errno (error);
  return rw_connection_wait (self, events, deadline, error);
}

static gboolean
receive_some (RwConnection *self, gint64 deadline, GError **error)
{
  gsize size;
  guint8 *room = rw_transport_reserve (self->transport, &size, error);
  if (room == NULL)
    return FALSE;
  if (self->n_read < self->n_owed)
    size = MIN (size, self->n_owed - self->n_read);

  gssize n_read = recv (self->fd, room, size, 0);
  if (n_read < 0)
    return wait_to_retry (self, POLLIN, deadline, error);
  rw_transport_commit (self->transport, n_read);
  self->n_read += n_read;
  return TRUE;
}

static gboolean
send_all (RwConnection *self, RwMessagePieces bytes, int flags, gint64 deadline, GError **error)
{
  g_autofree struct iovec *vectors = g_new (struct iovec, bytes.length + 1);
  for (gsize i = 0; i < bytes.length; i++)
    vectors[i] = (struct iovec){ (gpointer) bytes.items[i].data, bytes.items[i].length };

  struct iovec *next = vectors, *end = vectors + bytes.length;
  while (next < end)
    {
      struct msghdr message = { .msg_iov = next, .msg_iovlen = MIN (end - next, IOV_MAX) };
      gssize result = sendmsg (self->fd, &message, MSG_NOSIGNAL | flags);
      if (result < 0 && !wait_to_retry (self, POLLOUT, deadline, error))
        return FALSE;

      gsize n_sent = MAX (result, 0);
      for (; next < end && n_sent >= next->iov_len; next++)
        n_sent -= next->iov_len;
      if (next < end)
        *next = (struct iovec){ (guint8 *) next->iov_base + n_sent, next->iov_len - n_sent };
    }
  return TRUE;
}

static gboolean
prompt_peer (RwConnection *self, gint64 deadline, GError **error)
{
  RwMessagePieces bytes;
  return !rw_transport_write_prompt (self->transport, &bytes)
         || send_all (self, bytes, 0, deadline, error);
}

gboolean
rw_connection_read (RwConnection *self, RwBinary *message, gint64 deadline, GError **error)
{
  while (rw_transport_read (self->transport, message, error))
    {
      if (message->data != NULL)
        return TRUE;
      if (rw_transport_is_refusing (self->transport))
        {
          deadline = MIN (deadline, rw_deadline_in (REFUSAL_TIMEOUT_MS));
          if (!receive_some (self, deadline, NULL))
            rw_transport_commit (self->transport, 0);
        }
      else if (!prompt_peer (self, deadline, error) || !receive_some (self, deadline, error))
        return FALSE;
    }
  return FALSE;
}

gboolean
rw_connection_write (RwConnection *self, RwMessagePieces message, gint64 deadline, GError **error)
{
  RwMessagePieces bytes;
  return rw_transport_write (self->transport, message, &bytes, error)
         && send_all (self, bytes, 0, deadline, error);
}

/* The last bytes are held back to leave with the end of the output, so that a client that has read
 * them sends no further call here. It reads nothing until it has sent all of this one. */
void
rw_connection_refuse (RwConnection *self, const GError *cause, RwMessagePieces message,
                      gint64 deadline)
{
  RwMessagePieces bytes;
  if (rw_transport_write_refusal (self->transport, cause, message, &bytes) && bytes.length > 0
      && send_all (self, bytes, MSG_MORE, deadline, NULL))
    rw_connection_linger (self, deadline);
}

gboolean
rw_connection_has_input (const RwConnection *self)
{
  return rw_transport_has_input (self->transport) || count_input (self) > 0;
}

gboolean
rw_connection_is_closed_by_peer (const RwConnection *self)
{
  return poll (&(struct pollfd){ self->fd, POLLRDHUP, 0 }, 1, 0) > 0;
}

void
rw_connection_end_output (RwConnection *self)
{
  shutdown (self->fd, SHUT_WR);
}

void
rw_connection_linger (RwConnection *self, gint64 deadline)
{
  guint8 dropped[1 << 14];
  rw_connection_end_output (self);
  while (rw_connection_wait (self, POLLIN, deadline, NULL)
         && recv (self->fd, dropped, sizeof dropped, 0) > 0)
    continue;
}
