/* Messages on a socket: steps that never wait, for a server, and waits with a deadline, for a
 * client. Deadlines are in g_get_monotonic_time(). To miss one is RW_ERROR_TIMEOUT; any other
 * failure of the socket is RW_ERROR_IO.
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
} RwConnection;

/* Takes @fd. */
void rw_connection_init (RwConnection *self, int fd);
void rw_connection_close (RwConnection *self);

/* What is left to send. */
typedef struct
{
  RwMessagePieces pieces;
  gsize offset; /* in the first */
} RwUnsent;

/* These three steps never wait: they set `awaited` instead. */

/* Gives the transport the bytes that have come, up to @max_size. */
gboolean rw_connection_receive_some (RwConnection *self, gsize max_size, GError **error);

/* With @is_last, the bytes are held back to leave with the end of the output. */
gboolean rw_connection_send_some (RwConnection *self, RwUnsent *unsent, gboolean is_last,
                                  GError **error);

/* Drops up to @n_left bytes, and counts that down. Returns: whether more may come. */
gboolean rw_connection_drop_input (RwConnection *self, gsize *n_left);

/* Starts TLS as the client of @host. */
gboolean rw_connection_secure (RwConnection *self, RwTls *tls, const char *host, gint64 deadline,
                               GError **error);

/* Waits for one of poll()'s @events. */
gboolean rw_connection_wait (RwConnection *self, short events, gint64 deadline, GError **error);

/* Waits for a message to start. */
gboolean rw_connection_await_message (RwConnection *self, gint64 deadline, GError **error);

/* rw_transport_read(), with as many bytes as that needs. */
gboolean rw_connection_read (RwConnection *self, RwBinary *message, gint64 deadline,
                             GError **error);

gboolean rw_connection_write (RwConnection *self, RwMessagePieces message, gint64 deadline,
                              GError **error);

/* Whether TLS has bytes for the transport, of which the socket shows nothing. */
gboolean rw_connection_holds_records (const RwConnection *self);

/* Whether it or the transport has any. */
gboolean rw_connection_holds_input (const RwConnection *self);

/* Whether they or the socket have any. */
gboolean rw_connection_has_input (const RwConnection *self);

/* How many bytes are in the socket. */
gsize rw_connection_count_input (const RwConnection *self);

gboolean rw_connection_is_closed_by_peer (const RwConnection *self);

void rw_connection_end_output (RwConnection *self);

static inline gint64
rw_deadline_in (guint milliseconds)
{
  return g_get_monotonic_time () + milliseconds * G_TIME_SPAN_MILLISECOND;
}
