/* A framed Thrift server, with a thread for each connection. What a frame means is left to a
 * processor. Whatever a client does stays on its own connection. */
#pragma once

#include "runtime/rpc/rw-service-answer.h"

/* Enough of a frame to hold the header of a call whose method has a short name. */
#define RW_CALL_HEADER_BYTES 32

typedef enum
{
  RW_RPC_CONNECTION_OPENED,
  RW_RPC_CONNECTION_CLOSED,
  RW_RPC_CONNECTION_REFUSED,
  RW_RPC_CONNECTION_TIMED_OUT,
  RW_RPC_FRAME_TOO_LARGE,
} RwRpcEvent;

/* Each connection has a processor, which only its own thread uses. */
typedef struct
{
  gpointer (*open) (gpointer user_data);
  void (*close) (gpointer processor);

  /* @reply lasts until the next call, and has no pieces if none is due. A failure ends the
   * connection. */
  gboolean (*answer) (gpointer processor, RwBinary frame, RwMessagePieces *reply, GError **error);

  /* Returns: (nullable): the reply to a frame of @size bytes, past the limit, that has @start. */
  GBytes *(*refuse_size) (gpointer processor, RwBinary start, gsize size);

  /* Any thread may call it. */
  void (*count) (gpointer user_data, RwRpcEvent event);
} RwProcessorClass;

typedef struct
{
  gsize max_frame_bytes;
  guint max_connections, idle_timeout_ms, drain_timeout_ms;
} RwRpcLimits;

typedef struct _RwRpcServer RwRpcServer;

/* Claims @address. Clients wait until the server is started. */
RwRpcServer *rw_rpc_server_new (const char *address, RwRpcLimits limits, GError **error);

gboolean rw_rpc_server_start (RwRpcServer *self, const RwProcessorClass *processors,
                              gpointer user_data, GError **error);

/* Drains, and waits for every connection to end. */
void rw_rpc_server_free (RwRpcServer *self);

const char *rw_rpc_server_get_address (const RwRpcServer *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwRpcServer, rw_rpc_server_free)
