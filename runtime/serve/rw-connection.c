#include "runtime/serve/rw-connection.h"

#include "runtime/serve/rw-session.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-value.h"

/* How long a frame that is too large has to show its header, and so get a reason. */
#define HEADER_TIMEOUT_MS 1000

typedef struct
{
  RwChannel *channel;
  RwHost *host;
  RwSession *session;
  guint timeout_ms;
} Connection;

static gboolean
send_reply (Connection *self, RwMessagePieces reply, GError **error)
{
  return reply.length == 0
         || rw_channel_write_frame (self->channel, reply, rw_deadline_in (self->timeout_ms), error);
}

/* A client that speaks anything else, or Thrift without frames, also ends up here. */
static void
refuse_size (Connection *self, gsize size)
{
  rw_host_count (self->host, (RwCounters){ .bad_frames = 1 });
  if (size > G_MAXINT32)
    return;

  gsize n_wanted = MIN (size, RW_SESSION_HEADER_BYTES);
  gint64 deadline = rw_deadline_in (MIN (self->timeout_ms, HEADER_TIMEOUT_MS));
  const guint8 *start = rw_channel_read (self->channel, n_wanted, deadline, NULL);
  g_autoptr (GBytes) reply
      = start ? rw_session_refuse_size (self->session, (RwBinary){ start, n_wanted }, size) : NULL;
  if (reply == NULL)
    return;

  /* The client reads nothing until it has sent the rest. */
  RwBinary whole = rw_binary_from_bytes (reply);
  if (send_reply (self, (RwMessagePieces){ &whole, 1 }, NULL))
    rw_channel_linger (self->channel, rw_deadline_in (self->timeout_ms));
}

/* One deadline covers the whole frame, so that a byte now and then cannot hold a connection. */
static gboolean
answer_frame (Connection *self, GError **error)
{
  gint64 deadline = rw_deadline_in (self->timeout_ms);
  gsize size;
  if (!rw_channel_read_length (self->channel, &size, deadline, error))
    return FALSE;
  if (size > self->host->max_frame_bytes)
    {
      refuse_size (self, size);
      return rw_fail (error, RW_ERROR_LIMIT, "the frame is too large");
    }

  RwBinary frame = { rw_channel_read (self->channel, size, deadline, error), size };
  RwMessagePieces reply;
  return frame.data != NULL && rw_session_answer (self->session, frame, &reply, error)
         && send_reply (self, reply, error);
}

void
rw_connection_serve (RwChannel *channel, RwHost *host, guint idle_timeout_ms)
{
  g_autoptr (RwSession) session = rw_session_new (host);
  Connection self = { channel, host, session, idle_timeout_ms };
  g_autoptr (GError) error = NULL;
  while (rw_channel_await_frame (channel, rw_deadline_in (idle_timeout_ms), &error)
         && answer_frame (&self, &error))
    continue;

  if (g_error_matches (error, RW_ERROR, RW_ERROR_TIMEOUT))
    rw_host_count (host, (RwCounters){ .timed_out_connections = 1 });
  if (g_error_matches (error, RW_ERROR, RW_ERROR_CANCELLED) && rw_channel_has_input (channel))
    rw_channel_linger (channel, rw_deadline_in (idle_timeout_ms));
}
