/* Frames on a socket, each a big-endian length and that many bytes, with a deadline on every wait.
 * Deadlines are in g_get_monotonic_time(). To miss one is RW_ERROR_TIMEOUT; any other failure of
 * the socket is RW_ERROR_IO. */
#pragma once

#include "runtime/wire/rw-service-answer.h"

#include <gio/gio.h>

typedef struct
{
  int fd;         /* borrowed; it does not block */
  guint8 *buffer; /* the last frame */
  gsize capacity;
  guint64 n_read;

  /* A server's channel also watches for the order to drain. From then on no wait may pass @end_by,
   * and only frames that start before byte @n_owed are read. */
  int drain_fd; /* or -1 */
  gint64 drain_time;
  gint64 end_by;
  guint64 n_owed;
} RwChannel;

/* @drain_fd becomes readable when it is time to drain. @drain_time is in microseconds. */
void rw_channel_init (RwChannel *self, GSocket *socket, int drain_fd, gint64 drain_time);
void rw_channel_clear (RwChannel *self);

/* Waits for one of poll()'s @events. */
gboolean rw_channel_wait (RwChannel *self, short events, gint64 deadline, GError **error);

/* Waits for a frame to start. It is RW_ERROR_CANCELLED if the server drains first. */
gboolean rw_channel_await_frame (RwChannel *self, gint64 deadline, GError **error);

gboolean rw_channel_read_length (RwChannel *self, gsize *size, gint64 deadline, GError **error);

/* Returns: (nullable): the next @size bytes, which last until the next read. */
const guint8 *rw_channel_read (RwChannel *self, gsize size, gint64 deadline, GError **error);

gboolean rw_channel_write_frame (RwChannel *self, RwMessagePieces frame, gint64 deadline,
                                 GError **error);

gboolean rw_channel_has_input (const RwChannel *self);

/* Ends the output, and drops input until the peer closes. To close a socket that has unread input
 * resets it, and the peer could lose the last reply. */
void rw_channel_linger (RwChannel *self, gint64 deadline);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RwChannel, rw_channel_clear)

static inline gint64
rw_deadline_in (guint milliseconds)
{
  return g_get_monotonic_time () + milliseconds * G_TIME_SPAN_MILLISECOND;
}
