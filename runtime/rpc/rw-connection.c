#include "runtime/rpc/rw-connection.h"

#include "runtime/rpc/rw-queue.h"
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

/* How many pieces go to one system call. */
#define MAX_VECTORS 256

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
  g_clear_pointer (&self->tls, rw_tls_session_free);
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

gboolean
rw_connection_secure (RwConnection *self, RwTls *tls, const char *host, gint64 deadline,
                      GError **error)
{
  self->tls = rw_tls_session_new (tls, self->fd, host, error);
  while (self->tls != NULL && rw_tls_session_shake_hands (self->tls, &self->awaited, error))
    {
      if (self->awaited == 0)
        return TRUE;
      if (!rw_connection_wait (self, self->awaited, deadline, error))
        break;
    }
  return FALSE;
}

/* Whether there are bytes to read of which the socket shows nothing. */
static gboolean
holds_input (const RwConnection *self)
{
  return rw_transport_has_input (self->transport)
         || (self->tls != NULL && rw_tls_session_has_input (self->tls));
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
  gboolean is_ready = holds_input (self);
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

/* Decides, after a system call has failed, whether to make it again once there is @event. */
static gboolean
await_or_fail (RwConnection *self, short event, GError **error)
{
  self->awaited = event;
  return errno == EAGAIN || errno == EINTR || fail_with_errno (error);
}

static gboolean
receive_plain (RwConnection *self, guint8 *room, gsize *size, GError **error)
{
  gssize n_read = recv (self->fd, room, *size, 0);
  *size = MAX (n_read, 0);
  return n_read >= 0 || await_or_fail (self, POLLIN, error);
}

gboolean
rw_connection_receive_some (RwConnection *self, gsize max_size, GError **error)
{
  gsize size;
  guint8 *room = rw_transport_reserve (self->transport, &size, error);
  size = MIN (size, max_size);
  self->awaited = 0;
  if (room == NULL
      || !(self->tls != NULL ? rw_tls_session_read (self->tls, room, &size, &self->awaited, error)
                             : receive_plain (self, room, &size, error)))
    return FALSE;

  if (self->awaited == 0)
    rw_transport_commit (self->transport, size);
  self->n_read += size;
  return TRUE;
}

static gboolean
receive_some (RwConnection *self, gint64 deadline, GError **error)
{
  gsize max_size = self->n_read < self->n_owed ? self->n_owed - self->n_read : G_MAXSIZE;
  return rw_connection_receive_some (self, max_size, error)
         && (self->awaited == 0 || rw_connection_wait (self, self->awaited, deadline, error));
}

static RwBinary
get_piece (const RwUnsent *unsent, gsize index)
{
  RwBinary piece = unsent->pieces.items[index];
  return index == 0 ? rw_binary_after (piece, unsent->offset) : piece;
}

static void
mark_sent (RwUnsent *unsent, gsize size)
{
  RwMessagePieces *pieces = &unsent->pieces;
  for (unsent->offset += size; pieces->length > 0 && unsent->offset >= pieces->items->length;
       pieces->length--)
    unsent->offset -= pieces->items++->length;
}

static gboolean
send_plain (RwConnection *self, RwUnsent *unsent, int flags, GError **error)
{
  struct iovec vectors[MAX_VECTORS];
  struct msghdr message
      = { .msg_iov = vectors, .msg_iovlen = MIN (unsent->pieces.length, MAX_VECTORS) };
  for (gsize i = 0; i < message.msg_iovlen; i++)
    {
      RwBinary piece = get_piece (unsent, i);
      vectors[i] = (struct iovec){ (gpointer) piece.data, piece.length };
    }

  gssize n_sent = sendmsg (self->fd, &message, MSG_NOSIGNAL | flags);
  if (n_sent < 0)
    return await_or_fail (self, POLLOUT, error);
  mark_sent (unsent, n_sent);
  return TRUE;
}

/* Short pieces share a record, and so a packet. */
static gboolean
send_record (RwConnection *self, RwUnsent *unsent, GError **error)
{
  guint8 record[RW_TLS_RECORD_BYTES];
  gsize size = 0;
  for (gsize i = 0; i < unsent->pieces.length && size < sizeof record; i++)
    {
      RwBinary piece = rw_binary_head (get_piece (unsent, i), sizeof record - size);
      if (piece.length > 0)
        memcpy (record + size, piece.data, piece.length);
      size += piece.length;
    }

  if (size > 0
      && !rw_tls_session_write (self->tls, (RwBinary){ record, size }, &self->awaited, error))
    return FALSE;
  if (self->awaited == 0)
    mark_sent (unsent, size);
  return TRUE;
}

gboolean
rw_connection_send_some (RwConnection *self, RwUnsent *unsent, gboolean is_last, GError **error)
{
  gboolean ok = TRUE;
  for (self->awaited = 0; ok && self->awaited == 0 && unsent->pieces.length > 0;)
    ok = self->tls != NULL ? send_record (self, unsent, error)
                           : send_plain (self, unsent, is_last ? MSG_MORE : 0, error);
  return ok;
}

static gboolean
send_all (RwConnection *self, RwMessagePieces bytes, gboolean is_last, gint64 deadline,
          GError **error)
{
  for (RwUnsent unsent = { bytes, 0 }; unsent.pieces.length > 0;)
    if (!rw_connection_send_some (self, &unsent, is_last, error)
        || (self->awaited != 0 && !rw_connection_wait (self, self->awaited, deadline, error)))
      return FALSE;
  return TRUE;
}

static gboolean
prompt_peer (RwConnection *self, gint64 deadline, GError **error)
{
  RwMessagePieces bytes;
  return !rw_transport_write_prompt (self->transport, &bytes)
         || send_all (self, bytes, FALSE, deadline, error);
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
         && send_all (self, bytes, FALSE, deadline, error);
}

/* The last bytes are held back to leave with the end of the output, so that a client that has read
 * them sends no further call here. It reads nothing until it has sent all of this one. */
void
rw_connection_refuse (RwConnection *self, const GError *cause, RwMessagePieces message,
                      gint64 deadline)
{
  RwMessagePieces bytes;
  if (rw_transport_write_refusal (self->transport, cause, message, &bytes) && bytes.length > 0
      && send_all (self, bytes, TRUE, deadline, NULL))
    rw_connection_linger (self, deadline);
}

gboolean
rw_connection_has_input (const RwConnection *self)
{
  return holds_input (self) || count_input (self) > 0;
}

gboolean
rw_connection_is_closed_by_peer (const RwConnection *self)
{
  return poll (&(struct pollfd){ self->fd, POLLRDHUP, 0 }, 1, 0) > 0;
}

void
rw_connection_end_output (RwConnection *self)
{
  if (self->tls != NULL)
    rw_tls_session_end_output (self->tls);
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
