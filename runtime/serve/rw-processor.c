#include "runtime/serve/rw-processor.h"

#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

/* What decoding may take beyond the frame's own size. A short key takes many times its bytes. */
#define DECODING_MARGIN ((gsize) 1 << 20)

struct _RwLookupProcessor
{
  RwServerState *state;
  RwArena *arena;
  RwScratch values; /* of the last response */

  RwServedModel *model; /* nullable: that of the current request */
};

static gpointer
open_processor (gpointer state)
{
  RwLookupProcessor *self = g_new (RwLookupProcessor, 1);
  *self = (RwLookupProcessor){ .state = state, .arena = rw_arena_new () };
  return self;
}

static void
close_processor (gpointer processor)
{
  RwLookupProcessor *self = processor;
  g_clear_pointer (&self->model, rw_served_model_unref);
  g_free (self->values.data);
  rw_arena_free (self->arena);
  g_free (self);
}

static RwLookupResponse *
try_lookup (RwLookupProcessor *self, const RwLookupRequest *request, GError **error)
{
  if (request == NULL)
    return rw_fail_null (error, RW_ERROR_INVALID, "the call has no request");
  if ((self->model = rw_server_state_find_model (self->state, request, error)) == NULL)
    return NULL;
  return rw_served_model_look_up (self->model, request, self->state->max_response_bytes,
                                  &self->values, self->arena, error);
}

static RwRefusal *
make_refusal (RwLookupProcessor *self, const GError *cause, GError **error)
{
  rw_server_state_count (self->state, (RwCounters){ .refusals = 1 });
  g_autofree char *message
      = rw_text_escape (cause->message, strlen (cause->message), RW_LONGEST_MESSAGE);
  gboolean is_known = rw_enum_get_name (&rw_refusal_kind_descriptor, cause->code) != NULL;
  RwRefusal refusal = {
    .kind = is_known ? (RwRefusalKind) cause->code : RW_REFUSAL_KIND_INVALID,
    .message = rw_string (message),
  };
  return rw_copy (&rw_refusal_descriptor, &refusal, self->arena, error);
}

static gboolean
handle_lookup (gpointer processor, const RwLookupServiceLookupArgs *args,
               RwLookupServiceLookupResult *result, G_GNUC_UNUSED RwArena *arena, GError **error)
{
  RwLookupProcessor *self = processor;
  g_autoptr (GError) cause = NULL;
  result->success = try_lookup (self, args->request, &cause);
  if (result->success == NULL)
    return (result->refusal = make_refusal (self, cause, error)) != NULL;

  const RwPackedIntegers *ids = args->request->batch->values;
  rw_server_state_count (self->state, (RwCounters){
                                          .lookups = 1,
                                          .ids = (gint64) ids->data.length
                                                 / (ids->type == RW_INTEGER_TYPE_INT64 ? 8 : 4),
                                          .bad_ids = result->success->bad_ids,
                                          .truncated_bags = result->success->truncated_bags,
                                      });
  return TRUE;
}

static gboolean
handle_describe (gpointer processor, G_GNUC_UNUSED const RwLookupServiceDescribeArgs *args,
                 RwLookupServiceDescribeResult *result, RwArena *arena, GError **error)
{
  result->success
      = rw_server_state_describe (((RwLookupProcessor *) processor)->state, arena, error);
  return result->success != NULL;
}

static gboolean
handle_health (gpointer processor, G_GNUC_UNUSED const RwLookupServiceHealthArgs *args,
               RwLookupServiceHealthResult *result, RwArena *arena, GError **error)
{
  result->success
      = rw_server_state_get_health (((RwLookupProcessor *) processor)->state, arena, error);
  return result->success != NULL;
}

static gboolean
handle_counters (gpointer processor, G_GNUC_UNUSED const RwLookupServiceCountersArgs *args,
                 RwLookupServiceCountersResult *result, RwArena *arena, GError **error)
{
  RwCounters counters = rw_server_state_get_counters (((RwLookupProcessor *) processor)->state);
  result->success = rw_copy (&rw_counters_descriptor, &counters, arena, error);
  return result->success != NULL;
}

static const RwLookupServiceHandler handler = {
  .describe = handle_describe,
  .lookup = handle_lookup,
  .health = handle_health,
  .counters = handle_counters,
};

static gboolean
read_header (RwLookupProcessor *self, RwBinary message, RwServiceRequest *request, GError **error)
{
  rw_arena_reset (self->arena);
  return rw_service_request_read (request, message, self->arena, error);
}

static gboolean
answer (gpointer processor, RwBinary frame, RwMessagePieces *reply, GError **error)
{
  RwLookupProcessor *self = processor;
  RwServiceRequest request;
  if (!read_header (self, frame, &request, error))
    {
      rw_server_state_count (self->state, (RwCounters){ .bad_frames = 1 });
      return FALSE;
    }

  /* There is no max_copy, since the kernels need their ids aligned. */
  RwLimits limits = {
    .max_bytes = self->state->max_frame_bytes,
    .max_memory = frame.length + DECODING_MARGIN,
  };
  gboolean ok = rw_service_answer (&rw_lookup_service_descriptor, &handler, self, &request, &limits,
                                   self->arena, reply, error);
  g_clear_pointer (&self->model, rw_served_model_unref);
  return ok;
}

/* No call but lookup has a reason to be large, or an exception to say so with. */
static GBytes *
refuse (gpointer processor, RwBinary start, const GError *cause)
{
  RwLookupProcessor *self = processor;
  RwServiceRequest request;
  if (!read_header (self, start, &request, NULL)
      || !g_str_equal (request.header.name.data, "lookup")
      || request.header.type != RW_MESSAGE_CALL)
    return NULL;

  RwLookupServiceLookupResult result = { .refusal = make_refusal (self, cause, NULL) };
  request.header.type = RW_MESSAGE_REPLY;
  return rw_encode_message (&request.header, &rw_lookup_service_lookup_result_descriptor, &result,
                            request.protocol, NULL);
}

static void
count (gpointer state, RwRpcEvent event)
{
  static const RwCounters amounts[] = {
    [RW_RPC_CONNECTION_OPENED] = { .open_connections = 1, .accepted_connections = 1 },
    [RW_RPC_CONNECTION_CLOSED] = { .open_connections = -1 },
    [RW_RPC_CONNECTION_REFUSED] = { .refused_connections = 1 },
    [RW_RPC_CONNECTION_TIMED_OUT] = { .timed_out_connections = 1 },
    [RW_RPC_TRANSPORT_FAULT] = { .bad_frames = 1 },
  };
  rw_server_state_count (state, amounts[event]);
}

const RwProcessorClass rw_lookup_processor
    = { open_processor, close_processor, answer, refuse, count, NULL };
