/* The server's side of a call. */
#include "runtime/rpc/rw-service-answer.h"
#include "runtime/rpc/rw-service-private.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-protocols.h"
#include "runtime/wire/rw-text.h"

/* The handler of a service that extends another has that one's after its ignored size. */
#define BASE_HANDLER_OFFSET sizeof (gsize)

typedef struct
{
  RwMessageHeader header;
  RwBinary body;
  RwProtocol protocol;
  const RwLimits *limits;
  RwArena *arena;
  gpointer user_data;
  GArray *gaps; /* nullable; RwGap: what the reply leaves out */

  const RwServiceMethod *method; /* NULL if the service has none of that name */
  gconstpointer handler;         /* of the service that declares @method; nullable */
  RwApplicationFault fault;      /* what to call a failure at the current step */
} Call;

/* Returns: (nullable): the pointer at @offset in @handler, which is nullable too. */
static gconstpointer
get_slot (gconstpointer handler, gsize offset)
{
  gconstpointer pointer = NULL;
  if (handler != NULL)
    memcpy (&pointer, (const char *) handler + offset, sizeof pointer);
  return pointer;
}

static void
find_method (Call *call, const RwServiceDescriptor *service, gconstpointer handler)
{
  RwString name = call->header.name;
  for (; service != NULL; service = service->base)
    {
      for (guint32 i = 0; i < service->n_methods; i++)
        if (strlen (service->methods[i].name) == name.length
            && memcmp (service->methods[i].name, name.data, name.length) == 0)
          {
            call->method = &service->methods[i];
            call->handler = handler;
            return;
          }
      if (service->base != NULL)
        handler = get_slot (handler, BASE_HANDLER_OFFSET);
    }
}

static gboolean
invoke (const Call *call, gconstpointer args, gpointer result, GError **error)
{
  g_autoptr (GError) failure = NULL;
  if (call->method->invoke (call->handler, call->user_data, args, result, call->arena, &failure))
    return TRUE;
  if (result != NULL && rw_service_find_thrown (call->method->result, result) != NULL)
    return TRUE;

  if (failure == NULL)
    return rw_fail (error, RW_ERROR_REMOTE, "%s failed", call->method->name);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

/* Leaves exactly one of the returned value and an exception set. */
static gboolean
settle_result (const RwServiceMethod *method, gpointer result, GError **error)
{
  const RwField *success = rw_find_field (method->result, RW_SUCCESS_ID);
  gboolean threw = rw_service_find_thrown (method->result, result) != NULL;
  if (success == NULL)
    return TRUE;

  if (!rw_field_is_pointer (success))
    G_STRUCT_MEMBER (bool, result, success->has_offset) = !threw;
  else if (threw)
    G_STRUCT_MEMBER (gpointer, result, success->offset) = NULL;
  else if (rw_field_get (success, result) == NULL)
    return rw_fail (error, RW_ERROR_REMOTE, "%s returned no value", method->name);
  return TRUE;
}

static GBytes *
encode_reply (const Call *call, RwMessageType message_type, const RwDescriptor *type,
              gconstpointer body, GError **error)
{
  RwMessageHeader header = { call->header.name, message_type, call->header.sequence_id };
  return rw_encode_message_with_gaps (&header, type, body, call->protocol, call->limits, call->gaps,
                                      error);
}

/* Older clients mark a oneway call as a plain one. */
static gboolean
is_oneway (const Call *call)
{
  return call->header.type == RW_MESSAGE_ONEWAY
         || (call->method != NULL && call->method->result == NULL);
}

static GBytes *
answer (Call *call, GError **error)
{
  const RwServiceMethod *method = call->method;
  call->fault = RW_APPLICATION_INVALID_MESSAGE_TYPE;
  if (call->header.type != RW_MESSAGE_CALL && call->header.type != RW_MESSAGE_ONEWAY)
    return rw_fail_null (error, RW_ERROR_MALFORMED, "expected a call, but got a reply");

  call->fault = RW_APPLICATION_UNKNOWN_METHOD;
  if (method == NULL)
    {
      g_autofree char *name = rw_text_quote (call->header.name.data, call->header.name.length);
      return rw_fail_null (error, RW_ERROR_NOT_FOUND, "unknown method %s", name);
    }
  if (get_slot (call->handler, method->handler_offset) == NULL)
    return rw_fail_null (error, RW_ERROR_UNSUPPORTED, "%s is not implemented", method->name);

  call->fault = RW_APPLICATION_PROTOCOL_ERROR;
  gconstpointer args = rw_decode_message_body (method->args, call->body.data, call->body.length,
                                               call->protocol, call->limits, call->arena, error);
  if (args == NULL)
    return NULL;

  call->fault = RW_APPLICATION_INTERNAL_ERROR;
  gpointer result = NULL;
  if (method->result != NULL
      && (result = rw_service_new_struct (method->result, call->arena, error)) == NULL)
    return NULL;
  if (!invoke (call, args, result, error))
    return NULL;
  if (result == NULL || is_oneway (call))
    return g_bytes_new_static ("", 0);
  if (!settle_result (method, result, error))
    return NULL;
  return encode_reply (call, RW_MESSAGE_REPLY, method->result, result, error);
}

static GBytes *
explain (const Call *call, const GError *failure, GError **error)
{
  g_autofree char *message = g_utf8_make_valid (failure->message, -1);
  RwApplicationException exception = { rw_string (message), call->fault };
  return encode_reply (call, RW_MESSAGE_EXCEPTION, &rw_application_exception_descriptor, &exception,
                       error);
}

static GBytes *
answer_or_explain (Call *call, const RwServiceDescriptor *service, gconstpointer handler,
                   GError **error)
{
  find_method (call, service, handler);
  if (is_oneway (call))
    return answer (call, error);

  g_autoptr (GError) failure = NULL;
  GBytes *reply = answer (call, &failure);
  if (reply != NULL)
    return reply;

  if (call->gaps != NULL)
    g_array_set_size (call->gaps, 0);
  return explain (call, failure, error);
}

gboolean
rw_service_request_read (RwServiceRequest *request, RwBinary message, RwArena *arena,
                         GError **error)
{
  gsize size;
  request->protocol = rw_message_guess_protocol (message);
  if (!rw_decode_message_header (message.data, MIN (message.length, RW_MAX_MESSAGE_HEADER_BYTES),
                                 request->protocol, arena, &request->header, &size, error))
    return FALSE;
  request->body = (RwBinary){ message.data + size, message.length - size };
  return TRUE;
}

GBytes *
rw_service_refuse (const RwServiceDescriptor *service, const RwServiceRequest *request,
                   const GError *cause)
{
  Call call = { request->header, .protocol = request->protocol };
  call.fault = cause->code == RW_ERROR_BUSY ? RW_APPLICATION_INTERNAL_ERROR
                                            : RW_APPLICATION_PROTOCOL_ERROR;
  find_method (&call, service, NULL);
  return request->header.type == RW_MESSAGE_CALL && !is_oneway (&call)
             ? explain (&call, cause, NULL)
             : NULL;
}

GBytes *
rw_service_dispatch (const RwServiceDescriptor *service, gconstpointer handler, gpointer user_data,
                     gconstpointer data, gsize size, RwProtocol protocol, const RwLimits *limits,
                     GError **error)
{
  g_return_val_if_fail (service != NULL && handler != NULL, NULL);
  g_return_val_if_fail (error == NULL || *error == NULL, NULL);

  g_autoptr (RwArena) arena = rw_arena_new ();
  Call call = { .protocol = protocol, .limits = limits, .arena = arena, .user_data = user_data };
  gsize header_size;
  if (!rw_decode_message_header (data, size, protocol, arena, &call.header, &header_size, error))
    return NULL;
  call.body = (RwBinary){ (const guint8 *) data + header_size, size - header_size };
  return answer_or_explain (&call, service, handler, error);
}

/* Cuts a copy of @message at each gap, and puts what is missing there in between. */
static gboolean
list_pieces (GBytes *message, const GArray *gaps, RwArena *arena, RwMessagePieces *pieces,
             GError **error)
{
  RwBinary whole = rw_binary_from_bytes (message);
  const RwBinary *copy = rw_copy (&rw_binary_descriptor, &whole, arena, error);
  RwBinary *next
      = copy != NULL ? rw_arena_alloc (arena, 2 * gaps->len + 1, sizeof *next, error) : NULL;
  if (next == NULL)
    return FALSE;

  *pieces = (RwMessagePieces){ next, whole.length > 0 ? 2 * gaps->len + 1 : 0 };
  gsize done = 0;
  for (guint i = 0; i < gaps->len; i++)
    {
      const RwGap *gap = &g_array_index (gaps, RwGap, i);
      *next++ = (RwBinary){ copy->data + done, gap->offset - done };
      *next++ = gap->bytes;
      done = gap->offset;
    }
  if (done < whole.length)
    *next = (RwBinary){ copy->data + done, whole.length - done };
  return TRUE;
}

gboolean
rw_service_answer (const RwServiceDescriptor *service, gconstpointer handler, gpointer user_data,
                   const RwServiceRequest *request, const RwLimits *limits, RwArena *arena,
                   RwMessagePieces *reply, GError **error)
{
  g_autoptr (GArray) gaps = g_array_new (FALSE, FALSE, sizeof (RwGap));
  Call call = {
    request->header, request->body, request->protocol, limits, arena, user_data, .gaps = gaps,
  };
  g_autoptr (GBytes) message = answer_or_explain (&call, service, handler, error);
  return message != NULL && list_pieces (message, gaps, arena, reply, error);
}
