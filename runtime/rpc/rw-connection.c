#include "runtime/rpc/rw-connection.h"

#include "runtime/wire/rw-fail.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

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

  /* Otherwise the end of a frame could wait 40 ms for the peer to acknowledge its start. */
  setsockopt (fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof (int));
}

void
rw_connection_close (RwConnection *self)
{
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->buffer);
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

gboolean
rw_connection_await_frame (RwConnection *self, gint64 deadline, GError **error)
{
  gboolean is_ready = FALSE;
  while (self->n_read < self->n_owed)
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
receive (RwConnection *self, gpointer data, gsize size, gint64 deadline, GError **error)
{
  for (gsize done = 0; done < size;)
    {
      gssize n_read = recv (self->fd, (guint8 *) data + done, size - done, 0);
      if (n_read == 0)
        return rw_fail (error, RW_ERROR_IO, "the connection was closed");
      if (n_read < 0 && !wait_to_retry (self, POLLIN, deadline, error))
        return FALSE;
      done += MAX (n_read, 0);
      self->n_read += MAX (n_read, 0);
    }
  return TRUE;
}

gboolean
rw_connection_read_length (RwConnection *self, gsize *size, gint64 deadline, GError **error)
{
  guint32 length = 0;
  gboolean ok = receive (self, &length, sizeof length, deadline, error);
  *size = GUINT32_FROM_BE (length);
  return ok;
}

const guint8 *
rw_connection_read (RwConnection *self, gsize size, gint64 deadline, GError **error)
{
  /* Nothing touches the pages, so a length that is only declared costs no memory. */
  if (self->buffer == NULL || size > self->capacity)
    {
      g_free (self->buffer);
      self->buffer = g_try_malloc (MAX (size, 1));
      if (self->buffer == NULL)
        return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory for a frame of %zu bytes", size);
      self->capacity = size;
    }
  return receive (self, self->buffer, size, deadline, error) ? self->buffer : NULL;
}

static gboolean
send_all (RwConnection *self, struct iovec *next, const struct iovec *end, gint64 deadline,
          GError **error)
{
  while (next < end)
    {
      struct msghdr message = { .msg_iov = next, .msg_iovlen = MIN (end - next, IOV_MAX) };
      gssize result = sendmsg (self->fd, &message, MSG_NOSIGNAL);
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

gboolean
rw_connection_write_frame (RwConnection *self, RwMessagePieces frame, gint64 deadline,
                           GError **error)
{
  g_autofree struct iovec *vectors = g_new (struct iovec, frame.length + 1);
  gsize size = 0;
  for (gsize i = 0; i < frame.length; i++)
    {
      vectors[i + 1] = (struct iovec){ (gpointer) frame.items[i].data, frame.items[i].length };
      size += frame.items[i].length;
    }
  if (size > G_MAXINT32)
    return rw_fail (error, RW_ERROR_LIMIT, "a frame of %zu bytes is past Thrift's limit of 2 GiB",
                    size);

  guint32 length = GUINT32_TO_BE (size);
  vectors[0] = (struct iovec){ &length, sizeof length };
  return send_all (self, vectors, vectors + frame.length + 1, deadline, error);
}

gboolean
rw_connection_has_input (const RwConnection *self)
{
  return count_input (self) > 0;
}

void
rw_connection_linger (RwConnection *self, gint64 deadline)
{
  guint8 dropped[1 << 14];
  shutdown (self->fd, SHUT_WR);
  while (rw_connection_wait (self, POLLIN, deadline, NULL)
         && recv (self->fd, dropped, sizeof dropped, 0) > 0)
    continue;
}
