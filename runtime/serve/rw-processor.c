#include "runtime/serve/rw-processor.h"

#include "runtime/rpc/rw-rpc-limits.h"
#include "runtime/serve/rw-json-lookup.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"
#include "runtime/wire/rw-value.h"

/* What decoding may take beyond the frame's own size. A short key takes many times its bytes. */
#define DECODING_MARGIN ((gsize) 1 << 20)

/* JSON is for small batches, and takes many times the bytes of its values. */
#define MAX_JSON_VALUES_BYTES ((gsize) 4 << 20)

struct _RwLookupProcessor
{
  RwServerState *state;
  RwArena *arena;
  RwScratch values; /* of the last response */
  GBytes *text;     /* nullable: the last reply, if it is not in the arena */
  RwBinary whole;   /* the same */

  /* Of the current request. */
  const RwRpcRequest *call;
  const RwLookupRequest *request;   /* nullable */
  const RwLookupResponse *response; /* nullable */
  RwServedModel *model;             /* nullable */
  gboolean is_json;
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
  g_bytes_unref (self->text);
  rw_arena_free (self->arena);
  g_free (self);
}

static gpointer
reserve_values (gpointer processor, gsize size, GError **error)
{
  RwLookupProcessor *self = processor;
  return rw_rpc_request_reserve (self->call, self->is_json ? size * RW_JSON_RESULT_FACTOR : size,
                                 error)
                 && rw_scratch_reserve (&self->values, size, 1, error)
             ? self->values.data
             : NULL;
}

static gint64
measure_age (const RwRpcRequest *call)
{
  return call->arrival != 0 ? g_get_monotonic_time () - call->arrival : 0;
}

/* Nobody is waiting for such an answer, and the time is better spent on one that is wanted. */
static gboolean
check_deadline (RwLookupProcessor *self, const RwLookupRequest *request, GError **error)
{
  gint64 age = measure_age (self->call);
  rw_histogram_add (&self->state->metrics.waiting, age);
  return request->timeout_ms <= 0 || age <= request->timeout_ms * G_TIME_SPAN_MILLISECOND
         || rw_fail (error, RW_ERROR_TIMEOUT,
                     "timed out: its %d ms passed while it waited in the server",
                     request->timeout_ms);
}

static RwLookupResponse *
try_lookup (RwLookupProcessor *self, const RwLookupRequest *request, GError **error)
{
  if (request == NULL)
    return rw_fail_null (error, RW_ERROR_INVALID, "the call has no request");
  if (!check_deadline (self, request, error)
      || (self->model = rw_server_state_find_model (self->state, request, error)) == NULL)
    return NULL;

  gsize max_bytes
      = MIN (self->state->max_response_bytes, self->is_json ? MAX_JSON_VALUES_BYTES : G_MAXSIZE);
  RwLookupResponse *response
      = rw_served_model_look_up (self->model, request, max_bytes,
                                 &(RwValuesMemory){ reserve_values, self }, self->arena, error);
  self->request = request;
  self->response = response;
  return response;
}

static void
count_lookup (RwLookupProcessor *self)
{
  const RwPackedIntegers *ids = self->request->batch->values;
  rw_histogram_add (&self->state->metrics.lookups, measure_age (self->call));
  rw_server_state_count (self->state, (RwCounters){
                                          .lookups = 1,
                                          .ids = (gint64) ids->data.length
                                                 / (ids->type == RW_INTEGER_TYPE_INT64 ? 8 : 4),
                                          .bad_ids = self->response->bad_ids,
                                          .truncated_bags = self->response->truncated_bags,
                                      });
}

static RwRefusalKind
count_refusal (RwServerState *state, int code)
{
  gboolean is_known = rw_enum_get_name (&rw_refusal_kind_descriptor, code) != NULL;
  RwRefusalKind kind = is_known ? (RwRefusalKind) code : RW_REFUSAL_KIND_INVALID;
  rw_server_state_count (state, (RwCounters){ .refusals = 1 });
  state->metrics.refusals[MIN (kind, RW_MAX_REFUSAL_KIND)]++;
  return kind;
}

/* The server itself logs what it refuses before there is a request. */
static RwRefusalKind
note_refusal (RwLookupProcessor *self, const GError *cause)
{
  RwRefusalKind kind = count_refusal (self->state, cause->code);
  if (self->call != NULL)
    rw_rpc_request_log_refusal (self->call, rw_enum_get_name (&rw_refusal_kind_descriptor, kind),
                                cause);
  return kind;
}

static RwRefusal *
make_refusal (RwLookupProcessor *self, const GError *cause, GError **error)
{
  g_autofree char *message
      = rw_text_escape (cause->message, strlen (cause->message), RW_LONGEST_MESSAGE);
  RwRefusal refusal = { .kind = note_refusal (self, cause), .message = rw_string (message) };
  return rw_copy (&rw_refusal_descriptor, &refusal, self->arena, error);
}

static gboolean
handle_lookup (gpointer processor, const RwLookupServiceLookupArgs *args,
               RwLookupServiceLookupResult *result, G_GNUC_UNUSED RwArena *arena, GError **error)
{
  g_autoptr (GError) cause = NULL;
  result->success = try_lookup (processor, args->request, &cause);
  return result->success != NULL
         || (result->refusal = make_refusal (processor, cause, error)) != NULL;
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
begin (RwLookupProcessor *self, const RwRpcRequest *call, gboolean is_json)
{
  g_clear_pointer (&self->text, g_bytes_unref);
  self->call = call;
  self->is_json = is_json;
}

static gboolean
end (RwLookupProcessor *self, gboolean ok)
{
  if (ok && self->response != NULL)
    count_lookup (self);
  g_clear_pointer (&self->model, rw_served_model_unref);
  self->response = NULL;
  self->call = NULL;
  return ok;
}

/* Takes @text, which is nullable. */
static gboolean
keep_text (RwLookupProcessor *self, GBytes *text)
{
  self->text = text;
  self->whole = text != NULL ? rw_binary_from_bytes (text) : (RwBinary){ 0 };
  return text != NULL;
}

/* Apache's clients would drop the connection, with a message that blames a corrupted frame. */
static gboolean
fit_frame (RwLookupProcessor *self, RwMessagePieces *reply, GError **error)
{
  if (self->response == NULL || !self->call->is_framed)
    return TRUE;
  gint32 limit = self->request->has.max_frame_bytes ? self->request->max_frame_bytes
                                                    : RW_APACHE_MAX_FRAME_BYTES;
  gsize size = rw_pieces_measure (*reply);
  if ((gint64) size <= limit)
    return TRUE;

  g_autoptr (GError) cause = g_error_new (
      RW_ERROR, RW_ERROR_LIMIT,
      "the reply would be a frame of %zu bytes, and %s; send fewer samples at a time, or raise the "
      "client's limit and give it as max_frame_bytes",
      size,
      self->request->has.max_frame_bytes
          ? "that is past the request's max_frame_bytes"
          : "Apache Thrift's clients refuse one past " G_STRINGIFY (RW_APACHE_MAX_FRAME_BYTES));
  self->response = NULL;
  *reply = (RwMessagePieces){ &self->whole, 1 };
  return keep_text (self, refuse (self, self->call->message, cause))
         || rw_fail (error, RW_ERROR_NO_MEMORY, "no memory for a refusal");
}

static gboolean
answer (gpointer processor, const RwRpcRequest *call, RwMessagePieces *reply, GError **error)
{
  RwLookupProcessor *self = processor;
  RwServiceRequest request;
  if (!read_header (self, call->message, &request, error))
    {
      rw_server_state_count (self->state, (RwCounters){ .bad_frames = 1 });
      return FALSE;
    }

  /* There is no max_copy, since the kernels need their ids aligned. */
  RwLimits limits = {
    .max_bytes = self->state->max_frame_bytes,
    .max_memory = call->message.length + DECODING_MARGIN,
  };
  begin (self, call, FALSE);
  return end (self, rw_service_answer (&rw_lookup_service_descriptor, &handler, self, &request,
                                       &limits, self->arena, reply, error)
                        && fit_frame (self, reply, error));
}

static GBytes *
look_up_json (RwLookupProcessor *self, GError **error)
{
  RwBinary text = self->call->message;
  g_autoptr (GError) cause = NULL;
  const RwLookupRequest *request
      = rw_rpc_request_reserve (self->call, text.length * RW_JSON_BATCH_FACTOR, &cause)
            ? rw_json_lookup_read (text, self->arena, &cause)
            : NULL;
  if (request != NULL && try_lookup (self, request, &cause) != NULL)
    return rw_json_lookup_write (self->response, self->model->description, self->arena, error);

  note_refusal (self, cause);
  g_propagate_error (error, g_steal_pointer (&cause));
  return NULL;
}

static GBytes *
print_metrics (RwLookupProcessor *self, GError **error)
{
  const RwHealth *health = rw_server_state_get_health (self->state, self->arena, error);
  if (health == NULL)
    return NULL;
  RwCounters counters = rw_server_state_get_counters (self->state);
  return g_string_free_to_bytes (rw_metrics_print (&self->state->metrics, &counters, health,
                                                   rw_rpc_request_get_load (self->call)));
}

/* A server whose file was written over refuses every lookup, and so must be sent none. */
static GBytes *
check_ready (RwLookupProcessor *self, RwPage *page, GError **error)
{
  self->model = rw_server_state_ref_model (self->state);
  const RwModel *model = self->model->model;
  const GPtrArray *weights = model->load == RW_LOAD_ON_DEMAND ? model->tables.weights : NULL;
  for (guint i = 0; weights != NULL && i < weights->len; i++)
    if (!rw_weight_check_file (weights->pdata[i], error))
      {
        page->status = 503;
        return NULL;
      }
  page->type = "text/plain; charset=utf-8";
  return g_bytes_new_static ("ok", strlen ("ok"));
}

static GBytes *
make_page (RwLookupProcessor *self, RwPage *page, GError **error)
{
  if (g_str_equal (page->path, "/readyz"))
    return check_ready (self, page, error);

  page->type = page->is_post ? "application/json" : "text/plain; version=0.0.4; charset=utf-8";
  if (g_str_equal (page->path, page->is_post ? "/lookup" : "/metrics"))
    return page->is_post ? look_up_json (self, error) : print_metrics (self, error);

  page->status = 404;
  return rw_fail_null (error, RW_ERROR_NOT_FOUND,
                       "GET /healthz, /readyz or /metrics, or POST a batch to /lookup");
}

static gboolean
answer_page (gpointer processor, const RwRpcRequest *call, RwPage *page, RwBinary *body,
             GError **error)
{
  RwLookupProcessor *self = processor;
  rw_arena_reset (self->arena);
  begin (self, call, TRUE);
  gboolean ok = keep_text (self, make_page (self, page, error));
  *body = self->whole;
  return end (self, ok);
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
    [RW_RPC_TLS_FAULT] = { .tls_failures = 1 },
  };
  if (event == RW_RPC_REQUEST_SHED)
    count_refusal (state, RW_ERROR_BUSY);
  else
    rw_server_state_count (state, amounts[event]);
}

const RwProcessorClass rw_lookup_processor = {
  .open = open_processor,
  .close = close_processor,
  .answer = answer,
  .refuse = refuse,
  .answer_page = answer_page,
  .count = count,
  .decoding_factor = 1,
};
