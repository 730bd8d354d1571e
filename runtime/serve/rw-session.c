#include "runtime/serve/rw-session.h"

#include "runtime/serve/rw-pooling.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"
#include "runtime/wire/rw-thrift-format.h"

#include <recwire/rw-thrift-protocol.h>

#define LONGEST_HEADER 1024 /* bytes: a reply repeats the method's name */

/* What decoding may take beyond the frame's own size. A short key takes many times its bytes. */
#define DECODING_MARGIN ((gsize) 1 << 20)

struct _RwSession
{
  RwHost *host;
  RwArena *arena;
  RwPoolingBuffer buffer;

  /* Nullable: the model of the current request. If the request named it, it is kept for
   * the next, so that a swap does not take a compute part's tables from under it. */
  RwServedModel *model;
  gboolean is_pinned;
};

RwSession *
rw_session_new (RwHost *host)
{
  RwSession *self = g_new (RwSession, 1);
  *self = (RwSession){ .host = host, .arena = rw_arena_new () };
  return self;
}

void
rw_session_free (RwSession *self)
{
  g_clear_pointer (&self->model, rw_served_model_unref);
  rw_pooling_buffer_clear (&self->buffer);
  rw_arena_free (self->arena);
  g_free (self);
}

static gboolean
has_id (const RwServedModel *model, RwString id)
{
  RwString own = model->description->model_id;
  return own.length == id.length && (id.length == 0 || memcmp (own.data, id.data, id.length) == 0);
}

/* Its error is only ever made into a Refusal, so its code is that one's kind. */
static gboolean
choose_model (RwSession *self, const RwLookupRequest *request, GError **error)
{
  RwServedModel *current = rw_host_ref_model (self->host);
  gboolean wants_another = request->has.model_id && !has_id (current, request->model_id);
  if (!wants_another)
    {
      g_clear_pointer (&self->model, rw_served_model_unref);
      self->model = current;
      self->is_pinned = request->has.model_id;
      return TRUE;
    }

  gboolean ok = self->model != NULL && has_id (self->model, request->model_id);
  if (!ok)
    rw_set_error (error, RW_REFUSAL_KIND_WRONG_MODEL,
                  "the request is for the model %s, but the server has %s", request->model_id.data,
                  current->description->model_id.data);
  rw_served_model_unref (current);
  return ok;
}

static RwLookupResponse *
try_lookup (RwSession *self, const RwLookupRequest *request, GError **error)
{
  if (request == NULL)
    return rw_fail_null (error, RW_ERROR_INVALID, "the call has no request");
  if (!choose_model (self, request, error))
    return NULL;
  return rw_pool_request (request, self->model, self->host->max_response_bytes, &self->buffer,
                          self->arena, error);
}

static RwRefusal *
make_refusal (RwSession *self, const GError *cause, GError **error)
{
  rw_host_count (self->host, (RwCounters){ .refusals = 1 });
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
handle_lookup (gpointer session, const RwLookupServiceLookupArgs *args,
               RwLookupServiceLookupResult *result, G_GNUC_UNUSED RwArena *arena, GError **error)
{
  RwSession *self = session;
  g_autoptr (GError) cause = NULL;
  result->success = try_lookup (self, args->request, &cause);
  if (result->success == NULL)
    return (result->refusal = make_refusal (self, cause, error)) != NULL;

  const RwPackedIntegers *ids = args->request->batch->values;
  rw_host_count (self->host, (RwCounters){
                                 .lookups = 1,
                                 .ids = (gint64) ids->data.length
                                        / (ids->type == RW_INTEGER_TYPE_INT64 ? 8 : 4),
                                 .bad_ids = result->success->bad_ids,
                                 .truncated_bags = result->success->truncated_bags,
                             });
  return TRUE;
}

static gboolean
handle_describe (gpointer session, G_GNUC_UNUSED const RwLookupServiceDescribeArgs *args,
                 RwLookupServiceDescribeResult *result, RwArena *arena, GError **error)
{
  g_autoptr (RwServedModel) model = rw_host_ref_model (((RwSession *) session)->host);
  result->success = rw_copy (&rw_model_description_descriptor, model->description, arena, error);
  return result->success != NULL;
}

static gboolean
handle_health (gpointer session, G_GNUC_UNUSED const RwLookupServiceHealthArgs *args,
               RwLookupServiceHealthResult *result, RwArena *arena, GError **error)
{
  result->success = rw_host_get_health (((RwSession *) session)->host, arena, error);
  return result->success != NULL;
}

static gboolean
handle_counters (gpointer session, G_GNUC_UNUSED const RwLookupServiceCountersArgs *args,
                 RwLookupServiceCountersResult *result, RwArena *arena, GError **error)
{
  RwCounters counters = rw_host_get_counters (((RwSession *) session)->host);
  result->success = rw_copy (&rw_counters_descriptor, &counters, arena, error);
  return result->success != NULL;
}

static const RwLookupServiceHandler handler = {
  .size = sizeof handler,
  .describe = handle_describe,
  .lookup = handle_lookup,
  .health = handle_health,
  .counters = handle_counters,
};

/* Returns: (nullable): the method's name, which @request borrows. */
static char *
read_header (RwBinary frame, RwServiceRequest *request, GError **error)
{
  gboolean is_compact = frame.length > 0 && frame.data[0] == RW_COMPACT_PROTOCOL_ID;
  RwProtocol protocol = is_compact ? RW_PROTOCOL_COMPACT : RW_PROTOCOL_BINARY;

  g_autoptr (GBytes) start = g_bytes_new_static (frame.data, MIN (frame.length, LONGEST_HEADER));
  g_autoptr (RwThriftBuffer) buffer = rw_thrift_buffer_new (start, 0);
  ThriftProtocol *reader = rw_thrift_protocol_new (buffer, protocol, NULL, error);
  if (reader == NULL)
    return NULL;

  char *name;
  ThriftMessageType type;
  gint32 sequence_id;
  gint32 size = thrift_protocol_read_message_begin (reader, &name, &type, &sequence_id, error);
  g_object_unref (reader);
  if (size < 0)
    return NULL;

  *request = (RwServiceRequest){
    .header = { rw_string (name), (RwMessageType) type, sequence_id },
    .body = { frame.data + size, frame.length - size },
    .protocol = protocol,
  };
  return name;
}

gboolean
rw_session_answer (RwSession *self, RwBinary frame, RwMessagePieces *reply, GError **error)
{
  RwServiceRequest request;
  g_autofree char *name = read_header (frame, &request, error);
  if (name == NULL)
    {
      rw_host_count (self->host, (RwCounters){ .bad_frames = 1 });
      return FALSE;
    }

  /* There is no max_copy, since the kernels need their ids aligned. */
  RwLimits limits = {
    .size = sizeof limits,
    .max_bytes = self->host->max_frame_bytes,
    .max_memory = frame.length + DECODING_MARGIN,
  };
  rw_arena_reset (self->arena);
  gboolean ok = rw_service_answer (&rw_lookup_service_descriptor, &handler, self, &request, &limits,
                                   self->arena, reply, error);
  if (!self->is_pinned)
    g_clear_pointer (&self->model, rw_served_model_unref);
  return ok;
}

/* No call but lookup has a reason to be large, or an exception to say so with. */
GBytes *
rw_session_refuse_size (RwSession *self, RwBinary start, gsize size)
{
  RwServiceRequest request;
  g_autofree char *name = read_header (start, &request, NULL);
  if (name == NULL || !g_str_equal (name, "lookup") || request.header.type != RW_MESSAGE_CALL)
    return NULL;

  g_autoptr (GError) cause = g_error_new (RW_ERROR, RW_ERROR_LIMIT,
                                          "a frame of %zu bytes is past the server's limit of %zu",
                                          size, self->host->max_frame_bytes);
  RwLookupServiceLookupResult result = { .refusal = make_refusal (self, cause, NULL) };
  request.header.type = RW_MESSAGE_REPLY;
  return rw_encode_message (&request.header, &rw_lookup_service_lookup_result_descriptor, &result,
                            request.protocol, NULL);
}
