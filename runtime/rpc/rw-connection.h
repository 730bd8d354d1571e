/* Messages on a socket, with a deadline on every wait.
 * Deadlines are in g_get_monotonic_time(). To miss one is RW_ERROR_TIMEOUT; any other failure of
 * the socket is RW_ERROR_IO.
 *
 * These are the system's sockets and not GIO's, because GSocket makes the whole process ignore
 * SIGPIPE. Here each send asks for no signal instead. */
#pragma once

#include "runtime/rpc/rw-tls.h"
#include "runtime/rpc/rw-transport.h"

typedef struct
{
  int fd;                      /* it does not block; -1 once it is closed */
  RwTransportStack *transport; /* the owner sets it, and closing frees it */
  RwTlsSession *tls;           /* likewise; nullable */
  guint64 n_read;
  short awaited; /* the event of poll() that the last step lacked, or 0 */

  /* A server's connection also watches for the order to drain. From then on no wait may pass
   * @end_by, and only messages that start before byte @n_owed are read. */
  int drain_fd; /* or -1 */
  gint64 drain_time;
  gint64 end_by;
  guint64 n_owed;
} RwConnection;

/* Takes @fd. @drain_fd becomes readable when it is time to drain. @drain_time is in microseconds.
 */
void rw_connection_init (RwConnection *self, int fd, int drain_fd, gint64 drain_time);
void rw_connection_close (RwConnection *self);

/* What is left to send. */
typedef struct
{
  RwMessagePieces pieces;
  gsize offset; /* in the first */
} RwUnsent;

/* These two steps never wait: they set `awaited` instead. */

/* Gives the transport the bytes that have come, up to @max_size. */
gboolean rw_connection_receive_some (RwConnection *self, gsize max_size, GError **error);

/* With @is_last, the bytes are held back to leave with the end of the output. */
gboolean rw_connection_send_some (RwConnection *self, RwUnsent *unsent, gboolean is_last,
                                  GError **error);

/* Starts TLS as the client of @host. */
gboolean rw_connection_secure (RwConnection *self, RwTls *tls, const char *host, gint64 deadline,
                               GError **error);

/* Waits for one of poll()'s @events. */
gboolean rw_connection_wait (RwConnection *self, short events, gint64 deadline, GError **error);

/* Waits for a message to start. It is RW_ERROR_CANCELLED if the server drains first. */
gboolean rw_connection_await_message (RwConnection *self, gint64 deadline, GError **error);

/* rw_transport_read(), with as many bytes as that needs. */
gboolean rw_connection_read (RwConnection *self, RwBinary *message, gint64 deadline,
                             GError **error);

gboolean rw_connection_write (RwConnection *self, RwMessagePieces message, gint64 deadline,
                              GError **error);

/* Sends rw_transport_write_refusal()'s bytes, if there are any, and lingers. */
void rw_connection_refuse (RwConnection *self, const GError *cause, RwMessagePieces message,
                           gint64 deadline);

gboolean rw_connection_has_input (const RwConnection *self);
gboolean rw_connection_is_closed_by_peer (const RwConnection *self);

void rw_connection_end_output (RwConnection *self);

/* Ends the output, and drops input until the peer closes. To close a socket that has unread input
 * resets it, and the peer could lose the last reply. */
void rw_connection_linger (RwConnection *self, gint64 deadline);

static inline gint64
rw_deadline_in (guint milliseconds)
{
  return g_get_monotonic_time () + milliseconds * G_TIME_SPAN_MILLISECOND;
}
