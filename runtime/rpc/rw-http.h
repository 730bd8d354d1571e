/* Thrift over HTTP/1.1: each message is the body of a POST, or of its response. The parsing is
 * http-parser's, which no other file sees. */
#pragma once

#include "runtime/rpc/rw-queue.h"

typedef struct _RwHttp RwHttp;

RwHttp *rw_http_new_for_server (gsize max_body_bytes);

/* @host and @path must hold no space and no control character. */
RwHttp *rw_http_new_for_client (gsize max_body_bytes, const char *host, const char *path);

void rw_http_free (RwHttp *self);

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
