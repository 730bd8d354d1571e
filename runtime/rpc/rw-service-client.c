/* The client's side of a call. */
#include "runtime/rpc/rw-service-answer.h"
#include "runtime/rpc/rw-service-private.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

struct _RwServiceClient
{
  RwProtocol protocol;
  RwLimits limits;
  RwExchangeFunc exchange;
  gpointer user_data;
  GDestroyNotify destroy;
  char *service;         /* nullable: its multiplexed name */
  gint next_sequence_id; /* atomic; wraps */
};

RwServiceClient *
rw_service_client_new (RwProtocol protocol, const RwLimits *limits, RwExchangeFunc exchange,
                       gpointer user_data, GDestroyNotify destroy)
{
  g_return_val_if_fail (exchange != NULL, NULL);

  RwServiceClient *self = g_atomic_rc_box_new (RwServiceClient);
  *self = (RwServiceClient){
    .protocol = protocol, .exchange = exchange, .user_data = user_data, .destroy = destroy
  };
  if (limits != NULL)
    self->limits = *limits;
  return self;
}

RwServiceClient *
rw_service_client_ref (RwServiceClient *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_client (gpointer data)
{
  RwServiceClient *self = data;
  if (self->destroy != NULL)
    self->destroy (self->user_data);
  g_free (self->service);
}

void
rw_service_client_unref (RwServiceClient *self)
{
  g_atomic_rc_box_release_full (self, clear_client);
}

void
rw_service_client_set_service (RwServiceClient *self, const char *service)
{
  g_free (self->service);
  self->service = g_strdup (service);
}

static gboolean
is_named (const RwMessageHeader *header, const char *name)
{
  return header->name.length == strlen (name) && g_str_equal (header->name.data, name);
}

static gboolean
check_header (const RwServiceMethod *method, const RwMessageHeader *call,
              const RwMessageHeader *reply, GError **error)
{
  /* A server that could not read the call cannot echo its name or number. */
  gboolean is_exception = reply->type == RW_MESSAGE_EXCEPTION;
  if (is_exception && reply->name.length == 0)
    return TRUE;
  if (!is_exception && reply->type != RW_MESSAGE_REPLY)
    return rw_fail (error, RW_ERROR_MALFORMED, "expected a reply, but got a call");
  if (reply->sequence_id != call->sequence_id)
    return rw_fail (error, RW_ERROR_MALFORMED, "sent call %d, but got the reply to call %d",
                    call->sequence_id, reply->sequence_id);

  /* Apache's multiplexed servers take the service's name off, and some others leave it on. */
  if (is_exception || is_named (reply, method->name) || is_named (reply, call->name.data))
    return TRUE;
  g_autofree char *name = rw_text_quote (reply->name.data, reply->name.length);
  return rw_fail (error, RW_ERROR_MALFORMED, "got a reply from %s", name);
}

static gpointer
fail_with_exception (const RwApplicationException *exception, GError **error)
{
  g_autofree char *message
      = rw_text_escape (exception->message.data, exception->message.length, RW_LONGEST_MESSAGE);
  return rw_fail_null (error, RW_ERROR_REMOTE, "%s (TApplicationException %d)", message,
                       exception->type);
}

/* Gives the body of a reply to @call: the method's result, never a TApplicationException. */
static gpointer
read_reply (const RwServiceMethod *method, const RwMessageHeader *call, GBytes *reply,
            RwProtocol protocol, const RwLimits *limits, RwArena *arena, GError **error)
{
  gsize size, header_size;
  const guint8 *data = g_bytes_get_data (reply, &size);
  RwMessageHeader header;
  if (!rw_decode_message_header (data, size, protocol, arena, &header, &header_size, error)
      || !check_header (method, call, &header, error))
    return NULL;

  RwBinary body = { data + header_size, size - header_size };
  gboolean is_exception = header.type == RW_MESSAGE_EXCEPTION;
  gpointer value = rw_decode_message_body (is_exception ? &rw_application_exception_descriptor
                                                        : method->result,
                                           body.data, body.length, protocol, limits, arena, error);
  if (value == NULL)
    return NULL;
  if (is_exception)
    return fail_with_exception (value, error);
  if (rw_service_find_thrown (method->result, value) != NULL)
    return value;

  /* Decoding passes over an unknown field, and a void method would seem to have returned. */
  gint16 id = rw_message_find_nonzero_field (body, protocol);
  if (id != RW_SUCCESS_ID)
    return rw_fail_null (error, RW_ERROR_REMOTE,
                         "it threw an exception that the caller's IDL lacks (field %d)", id);
  return value;
}

static gboolean
check_result (const RwDescriptor *type, gconstpointer result, GError **error)
{
  const RwField *thrown = rw_service_find_thrown (type, result);
  if (thrown != NULL)
    {
      gconstpointer exception = G_STRUCT_MEMBER (gconstpointer, result, thrown->offset);
      g_autoptr (GBytes) json = rw_encode (thrown->type, exception, RW_PROTOCOL_JSON, NULL);
      gsize length = 0;
      const char *text = json != NULL ? g_bytes_get_data (json, &length) : "";
      g_autofree char *start = rw_text_escape (text, length, RW_LONGEST_MESSAGE);
      return rw_fail (error, RW_ERROR_REMOTE, "%s %s", thrown->type->name, start);
    }

  const RwField *success = rw_find_field (type, RW_SUCCESS_ID);
  if (success != NULL && rw_field_get (success, result) == NULL)
    return rw_fail (error, RW_ERROR_MALFORMED,
                    "the reply holds neither a value nor a known exception");
  return TRUE;
}

gboolean
rw_service_read_reply (const RwServiceMethod *method, const RwMessageHeader *call, GBytes *reply,
                       RwProtocol protocol, const RwLimits *limits, gpointer result, RwArena *arena,
                       GError **error)
{
  gconstpointer decoded = read_reply (method, call, reply, protocol, limits, arena, error);
  if (decoded == NULL)
    return FALSE;
  if (result != NULL)
    memcpy (result, decoded, method->result->size);
  return check_result (method->result, decoded, error);
}

static gboolean
call_method (RwServiceClient *self, const RwServiceMethod *method, gconstpointer args,
             gpointer result, RwArena *arena, GError **error)
{
  gboolean is_oneway = method->result == NULL;
  g_autofree char *long_name
      = self->service != NULL
            ? g_strconcat (self->service, RW_SERVICE_SEPARATOR, method->name, NULL)
            : NULL;
  RwMessageHeader header = {
    .name = rw_string (long_name != NULL ? long_name : method->name),
    .type = is_oneway ? RW_MESSAGE_ONEWAY : RW_MESSAGE_CALL,
    .sequence_id = g_atomic_int_add (&self->next_sequence_id, 1),
  };
  if (args == NULL && (args = rw_service_new_struct (method->args, arena, error)) == NULL)
    return FALSE;

  g_autoptr (GBytes) request = rw_encode_message_with_gaps (
      &header, method->args, args, self->protocol, &self->limits, NULL, error);
  if (request == NULL)
    return FALSE;
  g_autoptr (GBytes) reply = self->exchange (request, is_oneway, self->user_data, error);
  if (reply == NULL || is_oneway)
    return reply != NULL;

  return rw_service_read_reply (method, &header, reply, self->protocol, &self->limits, result,
                                arena, error);
}

gboolean
rw_service_client_call (RwServiceClient *self, const RwServiceMethod *method, gconstpointer args,
                        gpointer result, RwArena *arena, GError **error)
{
  g_return_val_if_fail (self != NULL && method != NULL, FALSE);
  g_return_val_if_fail (result == NULL || (arena != NULL && method->result != NULL), FALSE);
  g_return_val_if_fail (error == NULL || *error == NULL, FALSE);

  /* After any failure, the caller can still ask the result whether it holds an exception. */
  if (result != NULL)
    memset (result, 0, method->result->size);

  g_autoptr (RwArena) scratch = arena == NULL ? rw_arena_new () : NULL;
  return call_method (self, method, args, result, arena != NULL ? arena : scratch, error)
         || rw_fail_in (error, "%s: ", method->name);
}
