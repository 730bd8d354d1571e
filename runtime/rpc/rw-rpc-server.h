/* A Thrift server, with a thread for each connection. What a message means is left to a processor.
 * Whatever a client does stays on its own connection. */
#pragma once

#include "runtime/rpc/rw-service-answer.h"

#include <recwire/rw-rpc.h>

typedef enum
{
  RW_RPC_CONNECTION_OPENED,
  RW_RPC_CONNECTION_CLOSED,
  RW_RPC_CONNECTION_REFUSED,
  RW_RPC_CONNECTION_TIMED_OUT,
  RW_RPC_TRANSPORT_FAULT, /* bytes that hold no message, or one past the limit */
} RwRpcEvent;

/* Each connection has a processor, which only its own thread uses. */
typedef struct
{
  gpointer (*open) (gpointer user_data);
  void (*close) (gpointer processor);

  /* @reply lasts until the next call, and has no pieces if none is due. A failure ends the
   * connection. */
  gboolean (*answer) (gpointer processor, RwBinary message, RwMessagePieces *reply, GError **error);

  /* Returns: (nullable): the reply to a message that is past a limit, of which @start was read. */
  GBytes *(*refuse) (gpointer processor, RwBinary start, const GError *cause);

  /* Nullable. Any thread may call it. */
  void (*count) (gpointer user_data, RwRpcEvent event);

  GDestroyNotify free_user_data; /* nullable */
} RwProcessorClass;

/* Claims the address. Clients wait until the server is started. @options is nullable. */
RW_PRIVATE_EXPORT
RwRpcServer *rw_rpc_server_listen (const RwRpcServerOptions *options, GError **error);

/* The server takes @user_data, even if it fails to start. */
RW_PRIVATE_EXPORT
gboolean rw_rpc_server_start (RwRpcServer *self, const RwProcessorClass *processors,
                              gpointer user_data, GError **error);
