#include "codegen/rw-call.h"

#include "codegen/rw-check.h"
#include "codegen/rw-generator.h"
#include "runtime/program/rw-program.h"
#include "runtime/wire/rw-text.h"

gboolean
rw_call_read_flags (const RwCallFlags *flags, RwRpcClientOptions *options, GError **error)
{
  static const char *const transports[] = {
    [RW_TRANSPORT_FRAMED] = "framed",
    [RW_TRANSPORT_UNFRAMED] = "unframed",
    [RW_TRANSPORT_HEADER] = "header",
    [RW_TRANSPORT_HTTP] = "http",
    NULL,
  };
  int protocol = RW_PROTOCOL_BINARY, transport = RW_TRANSPORT_FRAMED;
  guint timeout_ms = 0;
  if (!parse_protocol ("--protocol", flags->protocol, &protocol, error)
      || !parse_choice ("--transport", flags->transport, transports, &transport, error)
      || !parse_seconds ("--timeout", flags->timeout, &timeout_ms, error))
    return FALSE;
  if (protocol == RW_PROTOCOL_JSON)
    return usage_error (error, "plain JSON has no calls; did you mean --protocol apache-json?");
  if (flags->http_path != NULL && transport != RW_TRANSPORT_HTTP)
    return usage_error (error, "--http-path needs --transport http");

  *options = (RwRpcClientOptions){
    .protocol = protocol,
    .transport = transport,
    .zlib = flags->zlib,
    .service = flags->service,
    .http_path = flags->http_path,
    .timeout_ms = timeout_ms,
  };
  return TRUE;
}

static const RwIdlFunction *
find_in_service (const RwIdlDefinition *service, const char *name, GError **error)
{
  RwSuggestion suggestion = { .word = name };
  for (const RwIdlDefinition *next = service; next != NULL; next = next->base)
    RW_FOR_EACH (RwIdlFunction, function, next->members)
      {
        if (g_str_equal (function->head.name, name))
          return function;
        rw_suggestion_consider (&suggestion, function->head.name);
      }

  g_autofree char *hint = rw_suggestion_to_hint (&suggestion);
  return rw_fail_null (error, RW_ERROR_NOT_FOUND, "%s has no method '%s'%s", service->head.name,
                       name, hint);
}

static const RwIdlFunction *
find_function (RwSchema *schema, const char *name, GError **error)
{
  const char *dot = strrchr (name, '.');
  if (dot == NULL)
    {
      (void) usage_error (error, "name the method as SERVICE.METHOD");
      return NULL;
    }

  g_autofree char *service_name = g_utf8_make_valid (name, dot - name);
  const RwIdlDefinition *service = rw_idl_lookup (schema->root, service_name);
  if (service == NULL || service->kind != RW_IDL_SERVICE)
    return rw_fail_null (error, RW_ERROR_NOT_FOUND, "%s has no service '%s'%s",
                         schema->root->source.path, service_name,
                         rw_idl_suggest (schema, schema->root, service_name, RW_IDL_WANT_SERVICE));
  return find_in_service (service, dot + 1, error);
}

static const RwDescriptor *
describe (RwSchema *schema, RwIdlDefinition *definition)
{
  return rw_describe_type (schema,
                           &(RwIdlType){ .kind = RW_KIND_STRUCT, .definition = definition });
}

/* A method with no arguments does not wait for any. */
static gconstpointer
read_arguments (const RwDescriptor *type, const RwLimits *limits, RwArena *arena, GError **error)
{
  g_autoptr (GBytes) input
      = type->n_fields > 0 ? rw_read_stream (stdin, "standard input", RW_DEFAULT_MAX_BYTES, error)
                           : g_bytes_new_static ("{}", 2);
  if (input == NULL)
    return NULL;
  RwBinary text = rw_binary_from_bytes (input);
  gconstpointer args
      = rw_decode (type, text.data, text.length, RW_PROTOCOL_JSON, limits, arena, error);
  return args != NULL ? args : rw_fail_in_null (error, "the arguments on standard input: ");
}

static gboolean
print_json (const RwDescriptor *type, gconstpointer value, const RwLimits *limits, GError **error)
{
  g_autoptr (GBytes) json = rw_encode_with_limits (type, value, RW_PROTOCOL_JSON, limits, error);
  if (json == NULL)
    return FALSE;
  fwrite (g_bytes_get_data (json, NULL), 1, g_bytes_get_size (json), stdout);
  fputs ("\n", stdout);
  fflush (stdout); /* before any error */
  return TRUE;
}

/* A returned value stands alone, and an exception stands under its name. */
static gboolean
print_result (const RwDescriptor *type, gconstpointer result, const RwLimits *limits,
              GError **error)
{
  for (const RwField *field = type->fields; field < type->fields + type->n_fields; field++)
    {
      gconstpointer value = rw_field_get (field, result);
      if (value != NULL)
        return field->id == 0 ? print_json (field->type, value, limits, error)
                              : print_json (type, result, limits, error);
    }
  return TRUE;
}

gboolean
rw_call (RwSchema *schema, const char *address, const char *name, const RwRpcClientOptions *options,
         GError **error)
{
  if (g_str_has_prefix (address, "http://") || g_str_has_prefix (address, "https://"))
    return usage_error (error,
                        "in place of a URL, give HOST:PORT --transport http --http-path PATH");
  const RwIdlFunction *function = find_function (schema, name, error);
  if (function == NULL)
    return FALSE;
  RwServiceMethod method
      = { .name = function->head.name, .args = describe (schema, function->args) };
  if (function->result != NULL)
    method.result = describe (schema, function->result);

  /* The sizes are the reply's alone. */
  RwLimits json_limits
      = { .max_depth = options->limits.max_depth, .lenient = options->limits.lenient };
  g_autoptr (RwArena) arena = rw_arena_new ();
  gconstpointer args = read_arguments (method.args, &json_limits, arena, error);
  g_autoptr (RwServiceClient) client
      = args != NULL ? rw_rpc_connect (address, options, error) : NULL;
  if (client == NULL)
    return FALSE;

  g_autofree gpointer result = method.result != NULL ? g_malloc0 (method.result->size) : NULL;
  g_autoptr (GError) failure = NULL;
  rw_service_client_call (client, &method, args, result, arena, &failure);
  if (result != NULL && !print_result (method.result, result, &json_limits, error))
    return FALSE;
  if (failure == NULL)
    return TRUE;

  /* A server that expects something else is apt to wait for more, or to close. */
  gboolean is_silence = failure->code == RW_ERROR_TIMEOUT || failure->code == RW_ERROR_IO;
  return rw_fail (error, failure->code, "%s%s", failure->message,
                  is_silence ? "; are --transport and --protocol the server's?" : "");
}
