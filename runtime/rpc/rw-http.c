#include "runtime/rpc/rw-http.h"

#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

#include <http_parser.h>

/* Of the first line and the headers together. */
#define MAX_HTTP_HEAD_BYTES (64 << 10)

#define JSON_TYPE "application/json"
#define TEXT_TYPE "text/plain; charset=utf-8"
#define THRIFT_TYPE "application/x-thrift"
#define REGISTERED_TYPES "application/vnd.apache.thrift." /* binary, compact and json */

/* Before release 0.24, Apache's C++ client takes the response to a oneway call for the reply to its
 * next call. */
#define OLD_CPP_CLIENT "^Thrift/0\\.(1?[0-9]|2[0-3])\\.\\S+ \\(C\\+\\+/THttpClient\\)"

/* What is known of the request or response that is being read, or was read last. */
typedef struct
{
  gsize head_size;
  gboolean is_in_value, has_head, is_complete, is_last;
  gboolean has_right_type, has_origin, has_foreign_host, awaits_prompt;
  RwPage page; /* a Thrift request has only its status */
} Progress;

struct _RwHttp
{
  http_parser parser;
  gsize max_body_bytes;
  char *request_start; /* a client's; NULL in a server */
  gboolean is_web, is_local;

  Progress progress;
  GString *name, *value; /* of the header that is being read */
  GString *user_agent, *target;
  RwQueue body;
  GError *fault; /* why a callback stopped the parser */
};

static gboolean
is_client (const RwHttp *self)
{
  return self->request_start != NULL;
}

static void
start_message (RwHttp *self)
{
  http_parser_init (&self->parser, is_client (self) ? HTTP_RESPONSE : HTTP_REQUEST);
  self->parser.data = self;
  self->progress = (Progress){ 0 };
  g_string_truncate (self->user_agent, 0);
  g_string_truncate (self->target, 0);
  rw_queue_drop_all (&self->body);
}

static RwHttp *
new_http (gsize max_body_bytes, char *request_start)
{
  RwHttp *self = g_new (RwHttp, 1);
  *self = (RwHttp){ .max_body_bytes = max_body_bytes,
                    .request_start = request_start,
                    .name = g_string_new (NULL),
                    .value = g_string_new (NULL),
                    .user_agent = g_string_new (NULL),
                    .target = g_string_new (NULL) };
  start_message (self);
  return self;
}

RwHttp *
rw_http_new_for_server (gsize max_body_bytes)
{
  return new_http (max_body_bytes, NULL);
}

RwHttp *
rw_http_new_for_web (gsize max_body_bytes, gboolean is_local)
{
  RwHttp *self = new_http (max_body_bytes, NULL);
  self->is_web = TRUE;
  self->is_local = is_local;
  return self;
}

RwPage *
rw_http_get_page (RwHttp *self)
{
  return self->is_web ? &self->progress.page : NULL;
}

RwHttp *
rw_http_new_for_client (gsize max_body_bytes, const char *host, const char *path)
{
  return new_http (
      max_body_bytes,
      g_strdup_printf ("POST %s HTTP/1.1\r\nHost: %s\r\nAccept: " THRIFT_TYPE "\r\n", path, host));
}

void
rw_http_free (RwHttp *self)
{
  g_free (self->request_start);
  g_string_free (self->name, TRUE);
  g_string_free (self->value, TRUE);
  g_string_free (self->user_agent, TRUE);
  g_string_free (self->target, TRUE);
  rw_queue_clear (&self->body);
  g_clear_error (&self->fault);
  g_free (self);
}

void
rw_http_trim (RwHttp *self)
{
  if (self->progress.is_complete)
    rw_queue_clear (&self->body);
}

/* Short texts are part of what any connection costs. */
gsize
rw_http_measure_memory (const RwHttp *self)
{
  gsize texts = self->name->allocated_len + self->value->allocated_len
                + self->user_agent->allocated_len + self->target->allocated_len;
  return self->body.capacity + (texts > 4096 ? texts : 0);
}

static gboolean
is_right_type (const RwHttp *self, const char *type)
{
  const char *wanted = self->is_web ? JSON_TYPE : THRIFT_TYPE;
  gsize length = strcspn (type, "; \t");
  return strchr (type, ',') == NULL
         && (g_ascii_strncasecmp (type, wanted, MAX (length, strlen (wanted))) == 0
             || (!self->is_web
                 && g_ascii_strncasecmp (type, REGISTERED_TYPES, strlen (REGISTERED_TYPES)) == 0));
}

/* No web page's own site has such a name, unless that page came from this machine. */
static gboolean
is_local_host (const char *authority)
{
  g_autofree char *uri = g_strconcat ("//", authority, NULL);
  g_autofree char *host = NULL;
  return g_uri_split (uri, G_URI_FLAGS_NONE, NULL, NULL, &host, NULL, NULL, NULL, NULL, NULL)
         && host != NULL
         && (g_hostname_is_ip_address (host) || g_ascii_strcasecmp (host, "localhost") == 0);
}

static void
finish_header (RwHttp *self)
{
  if (g_ascii_strcasecmp (self->name->str, "Content-Type") == 0)
    self->progress.has_right_type = is_right_type (self, self->value->str);
  else if (self->is_local && g_ascii_strcasecmp (self->name->str, "Host") == 0)
    self->progress.has_foreign_host |= !is_local_host (self->value->str);
  else if (g_ascii_strcasecmp (self->name->str, "Origin") == 0)
    self->progress.has_origin = TRUE;
  else if (g_ascii_strcasecmp (self->name->str, "Expect") == 0)
    self->progress.awaits_prompt = g_ascii_strcasecmp (self->value->str, "100-continue") == 0;
  else if (g_ascii_strcasecmp (self->name->str, "User-Agent") == 0)
    g_string_assign (self->user_agent, self->value->str);
  g_string_truncate (self->name, 0);
  g_string_truncate (self->value, 0);
  self->progress.is_in_value = FALSE;
}

static int
add_to_target (http_parser *parser, const char *text, gsize length)
{
  RwHttp *self = parser->data;
  if (self->is_web)
    g_string_append_len (self->target, text, (gssize) length);
  return 0;
}

/* Names and values may come in pieces. Those after a chunked body are passed over. */
static int
add_to_name (http_parser *parser, const char *text, gsize length)
{
  RwHttp *self = parser->data;
  if (self->progress.is_in_value)
    finish_header (self);
  if (!self->progress.has_head)
    g_string_append_len (self->name, text, (gssize) length);
  return 0;
}

static int
add_to_value (http_parser *parser, const char *text, gsize length)
{
  RwHttp *self = parser->data;
  self->progress.is_in_value = !self->progress.has_head;
  if (self->progress.is_in_value)
    g_string_append_len (self->value, text, (gssize) length);
  return 0;
}

static gboolean
refuse (RwHttp *self, enum http_status status, const char *reason)
{
  self->progress.page.status = status;
  return rw_fail (&self->fault, RW_ERROR_MALFORMED, "%s", reason);
}

/* Any web page can make a browser send a POST to a loopback port. The browser then adds an Origin,
 * even if the page has had its own name resolved to loopback. And it sends another site a type such
 * as Thrift's or JSON only if that site has agreed to an OPTIONS. A GET to the page's own name has
 * no Origin, so there the name itself is refused. */
static gboolean
check_request (RwHttp *self)
{
  Progress *progress = &self->progress;
  g_string_truncate (self->target, strcspn (self->target->str, "?"));
  progress->page = (RwPage){ self->target->str, self->parser.method == HTTP_POST, TEXT_TYPE, 0 };
  if (!progress->page.is_post && !(self->is_web && self->parser.method == HTTP_GET))
    return refuse (self, HTTP_STATUS_METHOD_NOT_ALLOWED,
                   self->is_web ? "this port takes only GET and POST"
                                : "a Thrift service takes only POST");
  if (progress->has_origin)
    return refuse (self, HTTP_STATUS_FORBIDDEN, "a request with an Origin is from a web page");
  if (progress->has_foreign_host)
    return refuse (self, HTTP_STATUS_FORBIDDEN,
                   "on loopback, the Host must be localhost or a number");
  if (progress->page.is_post && !progress->has_right_type)
    return refuse (self, HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE,
                   self->is_web ? "the Content-Type must be " JSON_TYPE
                                : "the type must be " THRIFT_TYPE);
  return TRUE;
}

static gboolean
check_body_size (RwHttp *self, guint64 size)
{
  return size <= self->max_body_bytes
         || rw_fail (&self->fault, RW_ERROR_LIMIT, "an HTTP body is past the limit of %zu bytes",
                     self->max_body_bytes);
}

static int
finish_head (http_parser *parser)
{
  RwHttp *self = parser->data;
  finish_header (self);
  self->progress.has_head = TRUE;
  gboolean has_length = (parser->flags & F_CONTENTLENGTH) != 0;
  gboolean ok = (is_client (self) || check_request (self))
                && (!has_length || check_body_size (self, parser->content_length));
  return ok ? 0 : -1;
}

static int
start_chunk (http_parser *parser)
{
  return check_body_size (parser->data, parser->content_length) ? 0 : -1;
}

static int
add_to_body (http_parser *parser, const char *data, gsize length)
{
  RwHttp *self = parser->data;
  gboolean ok
      = check_body_size (self, rw_queue_peek (&self->body).length + length)
        && rw_queue_append (&self->body, (RwBinary){ (const guint8 *) data, length }, &self->fault);
  return ok ? 0 : -1;
}

static int
finish_message (http_parser *parser)
{
  RwHttp *self = parser->data;
  self->progress.is_complete = TRUE;
  self->progress.is_last = !http_should_keep_alive (parser);
  http_parser_pause (parser, 1);
  return 0;
}

/* No bytes at all tell the parser that the connection has ended. */
static gboolean
parse (RwHttp *self, RwQueue *input, gsize size, GError **error)
{
  static const http_parser_settings callbacks = {
    .on_url = add_to_target,
    .on_header_field = add_to_name,
    .on_header_value = add_to_value,
    .on_headers_complete = finish_head,
    .on_chunk_header = start_chunk,
    .on_body = add_to_body,
    .on_message_complete = finish_message,
  };
  const char *text = (const char *) rw_queue_peek (input).data;
  gsize n_parsed = http_parser_execute (&self->parser, &callbacks, text, size);
  enum http_errno status = HTTP_PARSER_ERRNO (&self->parser);
  if (status == HPE_OK || status == HPE_PAUSED)
    {
      rw_queue_drop (input, MIN (n_parsed, size));
      self->progress.head_size += self->progress.has_head ? 0 : size;
      return TRUE;
    }

  if (self->fault != NULL)
    g_propagate_error (error, g_steal_pointer (&self->fault));
  else if (size == 0)
    rw_set_error (error, RW_ERROR_IO, "the connection was closed");
  else
    rw_set_error (error, status == HPE_HEADER_OVERFLOW ? RW_ERROR_LIMIT : RW_ERROR_MALFORMED,
                  "bad HTTP: %s", http_errno_description (status));
  return FALSE;
}

static gboolean
parse_some (RwHttp *self, RwQueue *input, GError **error)
{
  gsize size = rw_queue_peek (input).length;
  if (self->progress.has_head)
    return parse (self, input, size, error);
  if (self->progress.head_size < MAX_HTTP_HEAD_BYTES)
    return parse (self, input, MIN (size, MAX_HTTP_HEAD_BYTES - self->progress.head_size), error);

  self->progress.page.status = HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE;
  return rw_fail (error, RW_ERROR_LIMIT, "the HTTP headers are past the limit of %d bytes",
                  MAX_HTTP_HEAD_BYTES);
}

static gboolean
check_response (const RwHttp *self, GError **error)
{
  guint status = self->parser.status_code;
  if (status / 100 == 2)
    return TRUE;

  RwBinary body = rw_queue_peek (&self->body);
  while (body.length > 0 && g_ascii_isspace (body.data[body.length - 1]))
    body.length--;
  g_autofree char *text = rw_text_escape ((const char *) body.data, body.length, 200);
  return rw_fail (error, RW_ERROR_REMOTE, "HTTP status %u%s%s", status, *text != '\0' ? ": " : "",
                  text);
}

gboolean
rw_http_read (RwHttp *self, RwQueue *input, gboolean has_ended, RwBinary *body, GError **error)
{
  for (gboolean is_empty = FALSE; !is_empty;)
    {
      is_empty = rw_queue_peek (input).length == 0;
      if (is_empty && !has_ended)
        break;
      if (self->progress.is_complete)
        start_message (self);
      if (!parse_some (self, input, error))
        return FALSE;

      gboolean is_interim = is_client (self) && self->parser.status_code / 100 == 1;
      if (self->progress.is_complete && !is_interim)
        {
          *body = rw_queue_peek (&self->body);
          return !is_client (self) || check_response (self, error);
        }
    }
  return TRUE;
}

gboolean
rw_http_is_last (const RwHttp *self)
{
  return self->progress.is_last;
}

gboolean
rw_http_reads_oneway_response (const RwHttp *self)
{
  return !g_regex_match_simple (OLD_CPP_CLIENT, self->user_agent->str, G_REGEX_RAW, 0);
}

/* HTTP/1.0 has no interim responses. */
gboolean
rw_http_write_prompt (RwHttp *self, GString *output)
{
  Progress *progress = &self->progress;
  if (is_client (self) || !progress->awaits_prompt || !progress->has_head || progress->is_complete
      || self->parser.http_minor == 0)
    return FALSE;
  progress->awaits_prompt = FALSE;
  g_string_append (output, "HTTP/1.1 100 Continue\r\n\r\n");
  return TRUE;
}

static void
end_head (const char *type, gsize size, gboolean is_last, GString *output)
{
  g_string_append_printf (output,
                          "Content-Type: %s\r\nContent-Length: %zu\r\nConnection: %s\r\n\r\n", type,
                          size, is_last ? "close" : "keep-alive");
}

#define NO_SNIFFING "X-Content-Type-Options: nosniff\r\n"

void
rw_http_write_head (const RwHttp *self, gsize size, GString *output)
{
  g_string_append (output, is_client (self) ? self->request_start : "HTTP/1.1 200 OK\r\n");
  if (self->is_web)
    g_string_append (output, NO_SNIFFING);
  end_head (self->is_web ? self->progress.page.type : THRIFT_TYPE, size, self->progress.is_last,
            output);
}

static enum http_status
choose_status (const GError *cause)
{
  switch (cause->code)
    {
    case RW_ERROR_LIMIT:
      return HTTP_STATUS_PAYLOAD_TOO_LARGE;
    case RW_ERROR_BUSY:
    case RW_ERROR_NO_MEMORY:
      return HTTP_STATUS_SERVICE_UNAVAILABLE;
    case RW_ERROR_CORRUPT:
    case RW_ERROR_DEVICE:
    case RW_ERROR_IO:
      return HTTP_STATUS_INTERNAL_SERVER_ERROR;
    default:
      return HTTP_STATUS_BAD_REQUEST;
    }
}

void
rw_http_write_refusal (const RwHttp *self, const GError *cause, GString *output)
{
  guint given = self->progress.page.status;
  enum http_status status = given != 0 ? given : choose_status (cause);
  g_string_append_printf (output, "HTTP/1.1 %d %s\r\nAllow: %s\r\n" NO_SNIFFING, status,
                          http_status_str (status), self->is_web ? "GET, POST" : "POST");
  if (status == HTTP_STATUS_SERVICE_UNAVAILABLE)
    g_string_append (output, "Retry-After: 1\r\n");
  end_head (TEXT_TYPE, strlen (cause->message) + 1, TRUE, output);
  g_string_append_printf (output, "%s\n", cause->message);
}
