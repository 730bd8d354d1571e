/* A Thrift server: one event loop, and a fixed pool of workers. What a message means is left to a
 * processor. Whatever a client does stays on its own connection. */
#pragma once

#include "runtime/rpc/rw-http.h"
#include "runtime/rpc/rw-service-answer.h"

#include <recwire/rw-rpc.h>

typedef enum
{
  RW_RPC_CONNECTION_OPENED,
  RW_RPC_CONNECTION_CLOSED,
  RW_RPC_CONNECTION_REFUSED,
  RW_RPC_CONNECTION_TIMED_OUT,
  RW_RPC_TRANSPORT_FAULT, /* bytes that hold no message, or one past the limit */
  RW_RPC_TLS_FAULT,
  RW_RPC_REQUEST_SHED, /* with no reply from the processor's refuse() */
} RwRpcEvent;

typedef struct _RwPeer RwPeer;

/* All but the message may be left at zero, where there is no socket. */
typedef struct
{
  RwBinary message;
  gint64 arrival; /* of its first byte, in g_get_monotonic_time() */
  gboolean is_framed;
  RwPeer *peer;
} RwRpcRequest;

/* Takes @size more bytes from the server's budget, until the reply has been sent. It is
 * RW_ERROR_BUSY if others hold them, and RW_ERROR_LIMIT if they would never fit. */
RW_PRIVATE_EXPORT
gboolean rw_rpc_request_reserve (const RwRpcRequest *self, gsize size, GError **error);

RW_PRIVATE_EXPORT
void rw_rpc_request_log_refusal (const RwRpcRequest *self, const char *kind, const GError *cause);

typedef struct
{
  gsize n_queued, memory_bytes, max_memory_bytes;
} RwRpcLoad;

RW_PRIVATE_EXPORT
RwRpcLoad rw_rpc_request_get_load (const RwRpcRequest *self);

/* A request has a processor to itself until its reply has been sent. Any may then get it next. */
typedef struct
{
  gpointer (*open) (gpointer user_data);
  void (*close) (gpointer processor);

  /* @reply lasts until the next call, and has no pieces if none is due. A failure ends the
   * connection. */
  gboolean (*answer) (gpointer processor, const RwRpcRequest *request, RwMessagePieces *reply,
                      GError **error);

  /* Returns: (nullable): the reply to a message that is past a limit, or for which the server is
   * too busy. Only @start may have been read. A whole message that gets none is answered anyway. */
  GBytes *(*refuse) (gpointer processor, RwBinary start, const GError *cause);

  /* Nullable. The same as answer(), for the HTTP port. @body is not empty. A GET holds up the loop.
   */
  gboolean (*answer_page) (gpointer processor, const RwRpcRequest *request, RwPage *page,
                           RwBinary *body, GError **error);

  /* Nullable. Any thread may call it. */
  void (*count) (gpointer user_data, RwRpcEvent event);

  GDestroyNotify free_user_data; /* nullable */

  /* What answer() takes of the budget for each byte of a message, up to the limit on memory. */
  guint decoding_factor;
} RwProcessorClass;

/* Claims the addresses. Clients wait until the server is started, but /healthz and /readyz on the
 * HTTP port answer at once. @options and @http_address are nullable. @memory_bytes is the most
 * that the process can have, as far as the caller knows. */
RW_PRIVATE_EXPORT
RwRpcServer *rw_rpc_server_listen (const RwRpcServerOptions *options, const char *http_address,
                                   guint64 memory_bytes, GError **error);

/* The server takes @user_data. */
RW_PRIVATE_EXPORT
void rw_rpc_server_start (RwRpcServer *self, const RwProcessorClass *processors,
                          gpointer user_data);

/* Returns: (nullable): as rw_rpc_server_get_address(). */
RW_PRIVATE_EXPORT
const char *rw_rpc_server_get_http_address (const RwRpcServer *self);

/* @fields are as rw_log_write() takes them. */
RW_PRIVATE_EXPORT
void rw_rpc_server_write_log (RwRpcServer *self, const char *level, const char *event,
                              const char *const *fields);

/* `rw_rpc_server_log (server, "info", "event", "key", "value", ...)` */
#define rw_rpc_server_log(self, level, event, ...) \
  rw_rpc_server_write_log (self, level, event, (const char *const[]){ __VA_ARGS__, NULL })
