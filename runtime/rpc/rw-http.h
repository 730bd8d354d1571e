/* Thrift over HTTP/1.1: each message is the body of a POST, or of its response. Also the plain
 * requests of a server's HTTP port. The parsing is http-parser's, which no other file sees. */
#pragma once

#include "runtime/rpc/rw-queue.h"

typedef struct _RwHttp RwHttp;

RwHttp *rw_http_new_for_server (gsize max_body_bytes);

/* A request to the HTTP port, and what its answer says of itself. */
typedef struct
{
  const char *path; /* without its query */
  gboolean is_post; /* else it is a GET */
  const char *type; /* of the response; plain text unless it is set */
  guint status;     /* of a failure, if the error's code does not tell it */
} RwPage;

/* It takes a GET, or a POST of JSON. If it @is_local, they must call the host by number or as
 * localhost. */
RwHttp *rw_http_new_for_web (gsize max_body_bytes, gboolean is_local);

/* Returns: (nullable): that of the request that was read last, if this is for the HTTP port. */
RwPage *rw_http_get_page (RwHttp *self);

/* @host and @path must hold no space and no control character. */
RwHttp *rw_http_new_for_client (gsize max_body_bytes, const char *host, const char *path);

void rw_http_free (RwHttp *self);

/* Frees the body that was read last, if it is whole. */
void rw_http_trim (RwHttp *self);
gsize rw_http_measure_memory (const RwHttp *self);

/* Takes bytes from @input, up to the end of one request or response. @has_ended says that no more
 * will come. A response that is not a success is RW_ERROR_REMOTE.
 * @body: (out): lasts until the next call; its `data` is left alone if more bytes are needed */
gboolean rw_http_read (RwHttp *self, RwQueue *input, gboolean has_ended, RwBinary *body,
                       GError **error);

/* Whether the peer wants the connection closed after the exchange that was read last. */
gboolean rw_http_is_last (const RwHttp *self);

/* Whether the client would read a response to its oneway call. */
gboolean rw_http_reads_oneway_response (const RwHttp *self);

/* Appends the go-ahead, once, if the client is holding its body back for one. */
gboolean rw_http_write_prompt (RwHttp *self, GString *output);

/* Appends what comes before a body of @size bytes. */
void rw_http_write_head (const RwHttp *self, gsize size, GString *output);

/* Appends a whole response that gives @cause, and says that the connection will close. */
void rw_http_write_refusal (const RwHttp *self, const GError *cause, GString *output);
