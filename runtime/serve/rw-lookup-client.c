#include "runtime/serve/rw-lookup-client.h"

#include "runtime/rpc/rw-rpc-client.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

#include <recwire/rw-server.h>

/* What a reply may hold beside pooled values: names, or a description. */
#define REPLY_MARGIN RW_DEFAULT_MAX_BYTES
#define MAX_DECODED_BYTES ((gsize) 1 << 30)

struct _RwLookupClient
{
  RwRpcClient *rpc;
  RwServiceClient *service;
  RwArena *arena;

  /* For the call that is under way. */
  gsize max_reply_bytes;
  gboolean may_retry;
};

static GBytes *
exchange (GBytes *request, G_GNUC_UNUSED gboolean is_oneway, gpointer client, GError **error)
{
  RwLookupClient *self = client;
  return rw_rpc_client_exchange (self->rpc, request, self->max_reply_bytes, self->may_retry, error);
}

RwLookupClient *
rw_lookup_client_new (const char *address, const RwRemoteOptions *options)
{
  RwLookupClient *self = g_new (RwLookupClient, 1);

  /* Pooled values are used where they lie in the connection's buffer. */
  RwLimits limits = { .max_bytes = G_MAXINT32, .max_memory = MAX_DECODED_BYTES, .max_copy = 1 };
  *self = (RwLookupClient){
    .rpc = rw_rpc_client_new (
        address, &(RwRpcClientOptions){ .timeout_ms = options->timeout_ms, .tls = options->tls }),
    .service = rw_service_client_new (options->protocol, &limits, exchange, self, NULL),
    .arena = rw_arena_new (),
  };
  return self;
}

void
rw_lookup_client_free (RwLookupClient *self)
{
  rw_rpc_client_free (self->rpc);
  rw_service_client_unref (self->service);
  rw_arena_free (self->arena);
  g_free (self);
}

static void
start_call (RwLookupClient *self, gsize n_bytes, gboolean may_retry)
{
  rw_arena_reset (self->arena);
  self->max_reply_bytes = MIN (n_bytes, RW_MAX_MESSAGE_BYTES) + REPLY_MARGIN;
  self->may_retry = may_retry;
}

const RwModelDescription *
rw_lookup_client_describe (RwLookupClient *self, GError **error)
{
  RwLookupServiceDescribeResult result;
  start_call (self, 0, FALSE);
  if (rw_lookup_service_call_describe (self->service, NULL, &result, self->arena, error))
    return result.success;
  rw_rpc_client_disconnect (self->rpc);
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
rw_lookup_client_look_up (RwLookupClient *self, const RwLookupRequest *request, gsize n_bytes,
                          GError **error)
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
      rw_rpc_client_disconnect (self->rpc);
      g_propagate_error (error, g_steal_pointer (&cause));
    }
  return NULL;
}
