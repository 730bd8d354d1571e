/* The public client: a service's calls, on a connection. */
#include "runtime/rpc/rw-rpc-client.h"
#include "runtime/rpc/rw-rpc-limits.h"
#include "runtime/rpc/rw-service-answer.h"
#include "runtime/wire/rw-text.h"
#include "runtime/wire/rw-value.h"

#include <pthread.h>

typedef struct
{
  pthread_mutex_t turn;
  RwRpcClient *rpc;
  gsize max_reply_bytes;
  RwArena *arena; /* for headers */
} Caller;

static void
free_caller (gpointer caller)
{
  Caller *self = caller;
  rw_rpc_client_free (self->rpc);
  rw_arena_free (self->arena);
  pthread_mutex_destroy (&self->turn);
  g_free (self);
}

static gboolean
is_in_step (Caller *self, GBytes *request, GBytes *reply)
{
  RwServiceRequest sent, received;
  rw_arena_reset (self->arena);
  return rw_service_request_read (&sent, rw_binary_from_bytes (request), self->arena, NULL)
         && rw_service_request_read (&received, rw_binary_from_bytes (reply), self->arena, NULL)
         && sent.header.sequence_id == received.header.sequence_id;
}

/* The reply is copied, since it is decoded after another thread's turn has begun. */
static GBytes *
call (Caller *self, GBytes *request, GError **error)
{
  g_autoptr (GBytes) reply
      = rw_rpc_client_exchange (self->rpc, request, self->max_reply_bytes, error);
  if (reply == NULL)
    return NULL;

  RwBinary bytes = rw_binary_from_bytes (reply);
  gpointer data = g_try_malloc (bytes.length + 1);
  if (data == NULL)
    return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory for a reply of %zu bytes",
                         bytes.length);
  if (bytes.length > 0)
    memcpy (data, bytes.data, bytes.length);
  GBytes *copy = g_bytes_new_take (data, bytes.length);

  /* The caller will refuse such a reply. Each later one would be another call's too. */
  if (!is_in_step (self, request, copy))
    rw_rpc_client_disconnect (self->rpc);
  return copy;
}

static GBytes *
exchange (GBytes *request, gboolean is_oneway, gpointer caller, GError **error)
{
  Caller *self = caller;
  GBytes *reply = NULL;
  pthread_mutex_lock (&self->turn);
  if (!is_oneway)
    reply = call (self, request, error);
  else if (rw_rpc_client_send_oneway (self->rpc, request, error))
    reply = g_bytes_new_static ("", 0);
  pthread_mutex_unlock (&self->turn);
  return reply;
}

static gboolean
check_http_path (const char *path, GError **error)
{
  const char *end = path;
  while (g_ascii_isgraph (*end))
    end++;
  if (*path == '/' && *end == '\0')
    return TRUE;

  g_autofree char *quoted = rw_text_quote (path, strlen (path));
  return rw_fail (error, RW_ERROR_INVALID,
                  "an HTTP path is a slash and ASCII with no spaces, which %s is not", quoted);
}

static gboolean
read_options (const RwRpcClientOptions *given, RwRpcClientOptions *options, GError **error)
{
  *options = given != NULL ? *given : (RwRpcClientOptions){ 0 };
  RW_OR_DEFAULT (options->http_path, "/");
  RW_OR_DEFAULT (options->timeout_ms, RW_DEFAULT_TIMEOUT_MS);
  options->limits.max_copy = 0;

  gboolean is_json = options->protocol == RW_PROTOCOL_APACHE_JSON;
  if (!is_json && options->protocol != RW_PROTOCOL_BINARY
      && options->protocol != RW_PROTOCOL_COMPACT)
    return rw_fail (error, RW_ERROR_UNSUPPORTED, "calls are in binary, compact or Apache's JSON");
  if (options->transport > RW_TRANSPORT_HTTP)
    return rw_fail (error, RW_ERROR_UNSUPPORTED, "transport %d is unknown", options->transport);
  if (is_json && options->transport == RW_TRANSPORT_HEADER)
    return rw_fail (error, RW_ERROR_UNSUPPORTED, "the header transport carries no JSON");
  return check_http_path (options->http_path, error)
         && rw_rpc_limits_fill (&options->limits, error);
}

RwServiceClient *
rw_rpc_connect (const char *address, const RwRpcClientOptions *options, GError **error)
{
  g_return_val_if_fail (address != NULL, NULL);
  g_return_val_if_fail (error == NULL || *error == NULL, NULL);

  RwRpcClientOptions filled;
  if (!read_options (options, &filled, error))
    return NULL;

  Caller *self = g_new (Caller, 1);
  *self = (Caller){ .turn = PTHREAD_MUTEX_INITIALIZER,
                    .rpc = rw_rpc_client_new (address, &filled),
                    .max_reply_bytes = filled.limits.max_bytes,
                    .arena = rw_arena_new () };
  g_autoptr (RwServiceClient) client
      = rw_service_client_new (filled.protocol, &filled.limits, exchange, self, free_caller);
  rw_service_client_set_service (client, filled.service);
  if (!rw_rpc_client_connect (self->rpc, error))
    return rw_fail_in_null (error, "%s: ", address);
  return g_steal_pointer (&client);
}
