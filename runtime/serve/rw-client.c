#include "runtime/serve/rw-client.h"

#include "runtime/serve/rw-address.h"
#include "runtime/serve/rw-channel.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"
#include "runtime/wire/rw-value.h"

#include <poll.h>
#include <recwire/rw-server.h>
#include <unistd.h>

/* What a reply may hold beside pooled values: names, or a description. */
#define REPLY_MARGIN ((gsize) 100 << 20)
#define MAX_DECODED_BYTES ((gsize) 1 << 30)

#define FIRST_PAUSE (10 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (500 * G_TIME_SPAN_MILLISECOND)

struct _RwClient
{
  char *address;
  guint timeout_ms;
  RwServiceClient *service;
  RwArena *arena;

  GSocket *socket; /* NULL while there is no connection */
  RwChannel channel;
  pid_t owner; /* a forked child must not read its parent's replies */

  /* For the call that is under way. */
  gsize max_reply_bytes;
  gboolean may_retry;
};

static void
disconnect (RwClient *self)
{
  g_clear_object (&self->socket);
  rw_channel_clear (&self->channel);
}

static gboolean
connect_to (RwClient *self, GSocketAddress *address, gint64 deadline, GError **error)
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
ensure_connection (RwClient *self, gint64 deadline, GError **error)
{
  if (self->socket != NULL && self->owner == getpid ())
    return TRUE;

  g_autoptr (GPtrArray) addresses = rw_address_resolve (self->address, error);
  for (guint i = 0; addresses != NULL && i < addresses->len; i++)
    {
      guint n_left = addresses->len - i;
      gint64 now = g_get_monotonic_time (), share = (deadline - now) / n_left;
      disconnect (self);
      if (connect_to (self, addresses->pdata[i], now + share, n_left == 1 ? error : NULL))
        return TRUE;
    }
  return FALSE;
}

static GBytes *
try_exchange (RwClient *self, GBytes *request, gint64 deadline, GError **error)
{
  RwBinary whole = rw_binary_from_bytes (request);
  gsize size;
  if (!ensure_connection (self, deadline, error))
    return NULL;
  if (!rw_channel_write_frame (&self->channel, (RwMessagePieces){ &whole, 1 }, deadline, error)
      || !rw_channel_wait (&self->channel, POLLIN, deadline, error)
      || !rw_channel_read_length (&self->channel, &size, deadline, error))
    return rw_fail_in_null (error, "no reply, as from a server that is full or stopping: ");
  if (size > self->max_reply_bytes)
    return rw_fail_null (error, RW_ERROR_MALFORMED,
                         "it declares a reply of %zu bytes; is it a recwire server?", size);

  const guint8 *reply = rw_channel_read (&self->channel, size, deadline, error);
  return reply != NULL ? g_bytes_new_static (reply, size) : NULL;
}

static GBytes *
fail_on_time (const RwClient *self, const GError *last_failure, GError **error)
{
  return rw_fail_null (error, RW_ERROR_TIMEOUT, "timed out: no reply within %g s%s%s",
                       self->timeout_ms / 1000.0, last_failure != NULL ? "; last, " : "",
                       last_failure != NULL ? last_failure->message : "");
}

/* The first retry is at once, since a server closes connections that have been idle. */
static GBytes *
exchange (GBytes *request, G_GNUC_UNUSED gboolean is_oneway, gpointer client, GError **error)
{
  RwClient *self = client;
  gint64 deadline = rw_deadline_in (self->timeout_ms);
  g_autoptr (GError) last_failure = NULL;
  for (gint64 pause = 0;; pause = CLAMP (2 * pause, FIRST_PAUSE, LONGEST_PAUSE))
    {
      g_autoptr (GError) cause = NULL;
      GBytes *reply = try_exchange (self, request, deadline, &cause);
      if (reply != NULL)
        return reply;

      disconnect (self);
      if (g_error_matches (cause, RW_ERROR, RW_ERROR_TIMEOUT))
        return fail_on_time (self, last_failure, error);
      if (!self->may_retry || !g_error_matches (cause, RW_ERROR, RW_ERROR_IO))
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

RwClient *
rw_client_new (const char *address, const RwRemoteOptions *options)
{
  RwClient *self = g_new (RwClient, 1);

  /* Pooled values are used where they lie in the channel's buffer. */
  RwLimits limits
      = { sizeof limits, .max_bytes = G_MAXINT32, .max_memory = MAX_DECODED_BYTES, .max_copy = 1 };
  *self = (RwClient){
    .address = g_strdup (address),
    .timeout_ms = options->timeout_ms,
    .service = rw_service_client_new (options->protocol, &limits, exchange, self, NULL),
    .arena = rw_arena_new (),
  };
  return self;
}

void
rw_client_free (RwClient *self)
{
  disconnect (self);
  rw_service_client_unref (self->service);
  rw_arena_free (self->arena);
  g_free (self->address);
  g_free (self);
}

static void
start_call (RwClient *self, gsize n_bytes, gboolean may_retry)
{
  rw_arena_reset (self->arena);
  self->max_reply_bytes = MIN (n_bytes, RW_MAX_MESSAGE_BYTES) + REPLY_MARGIN;
  self->may_retry = may_retry;
}

const RwModelDescription *
rw_client_describe (RwClient *self, GError **error)
{
  RwLookupServiceDescribeResult result;
  start_call (self, 0, FALSE);
  if (rw_lookup_service_call_describe (self->service, NULL, &result, self->arena, error))
    return result.success;
  disconnect (self);
  return NULL;
}

static void
set_refusal (const RwRefusal *refusal, GError **error)
{
  gboolean is_ours = refusal->kind != RW_REFUSAL_KIND_WRONG_MODEL
                     && rw_enum_get_name (&rw_refusal_kind_descriptor, refusal->kind) != NULL;
  g_autofree char *message
      = rw_text_escape (refusal->message.data, refusal->message.length, RW_LONGEST_MESSAGE);
  rw_set_error (error, is_ours ? (gint) refusal->kind : RW_ERROR_INVALID, "%s", message);
}

const RwLookupResponse *
rw_client_look_up (RwClient *self, const RwLookupRequest *request, gsize n_bytes, GError **error)
{
  RwLookupServiceLookupArgs args = { .request = (RwLookupRequest *) request };
  RwLookupServiceLookupResult result;
  g_autoptr (GError) cause = NULL;
  start_call (self, n_bytes, TRUE);
  if (rw_lookup_service_call_lookup (self->service, &args, &result, self->arena, &cause))
    return result.success;

  if (result.refusal != NULL)
    set_refusal (result.refusal, error);
  else
    {
      /* After a reply that makes no sense, the next could be out of step. */
      disconnect (self);
      g_propagate_error (error, g_steal_pointer (&cause));
    }
  return NULL;
}
