#include "runtime/rpc/rw-connection.h"

#include "runtime/rpc/rw-queue.h"
#include "runtime/wire/rw-fail.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How many pieces go to one system call. */
#define MAX_VECTORS 256

void
rw_connection_init (RwConnection *self, int fd)
{
  *self = (RwConnection){ .fd = fd };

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

gboolean
rw_connection_wait (RwConnection *self, short events, gint64 deadline, GError **error)
{
  struct pollfd watched = { self->fd, events, 0 };
  while (watched.revents == 0)
    {
      gint64 time_left = deadline - g_get_monotonic_time ();
      if (time_left <= 0)
        return rw_fail (error, RW_ERROR_TIMEOUT, "timed out");

      struct timespec limit = { time_left / G_USEC_PER_SEC, time_left % G_USEC_PER_SEC * 1000 };
      if (ppoll (&watched, 1, &limit, NULL) < 0 && errno != EINTR)
        return fail_with_errno (error);
    }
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

gboolean
rw_connection_await_message (RwConnection *self, gint64 deadline, GError **error)
{
  return rw_connection_holds_input (self) || rw_connection_wait (self, POLLIN, deadline, error);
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

/* With MSG_TRUNC, TCP copies nothing. Sanitizers would take recv() to have written the bytes. */
static gboolean
drop_plain (RwConnection *self, gsize *size)
{
  long n_dropped
      = syscall (SYS_recvfrom, self->fd, NULL, MIN (*size, G_MAXINT32), MSG_TRUNC, NULL, NULL);
  *size = MAX (n_dropped, 0);
  return n_dropped >= 0 || await_or_fail (self, POLLIN, NULL);
}

gboolean
rw_connection_drop_input (RwConnection *self, gsize *n_left)
{
  guint8 record[RW_TLS_RECORD_BYTES];
  gsize size = *n_left;
  self->awaited = 0;
  gboolean ok = self->tls != NULL
                    ? rw_tls_session_read (self->tls, record, &size, &self->awaited, NULL)
                    : drop_plain (self, &size);
  *n_left -= size;
  self->n_read += size;
  return ok && (size > 0 || self->awaited != 0);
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
wait_if_needed (RwConnection *self, gint64 deadline, GError **error)
{
  return self->awaited == 0 || rw_connection_wait (self, self->awaited, deadline, error);
}

gboolean
rw_connection_read (RwConnection *self, RwBinary *message, gint64 deadline, GError **error)
{
  while (rw_transport_read (self->transport, message, error))
    {
      if (message->data != NULL)
        return TRUE;
      if (!rw_connection_receive_some (self, G_MAXSIZE, error)
          || !wait_if_needed (self, deadline, error))
        return FALSE;
    }
  return FALSE;
}

gboolean
rw_connection_write (RwConnection *self, RwMessagePieces message, gint64 deadline, GError **error)
{
  RwUnsent unsent = { 0 };
  gboolean ok = rw_transport_write (self->transport, message, &unsent.pieces, error);
  while (ok && unsent.pieces.length > 0)
    ok = rw_connection_send_some (self, &unsent, FALSE, error)
         && wait_if_needed (self, deadline, error);
  return ok;
}

gboolean
rw_connection_holds_records (const RwConnection *self)
{
  return self->tls != NULL && rw_tls_session_has_input (self->tls);
}

gboolean
rw_connection_holds_input (const RwConnection *self)
{
  return rw_transport_has_input (self->transport) || rw_connection_holds_records (self);
}

gboolean
rw_connection_has_input (const RwConnection *self)
{
  return rw_connection_holds_input (self) || rw_connection_count_input (self) > 0;
}

gsize
rw_connection_count_input (const RwConnection *self)
{
  int n_bytes = 0;
  return ioctl (self->fd, FIONREAD, &n_bytes) == 0 ? n_bytes : 0;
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
