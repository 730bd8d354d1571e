/* A client's connection, which is made when it is needed and again when it is lost. It carries
 * messages, and knows nothing of what they hold. One thread may use it at a time. */
#pragma once

#include "runtime/wire/rw-fail.h"

#include <recwire/rw-rpc.h>

typedef struct _RwRpcClient RwRpcClient;

/* @options must have a time-out; over HTTP, a path too; and unless it is framed, a max_bytes. */
RW_PRIVATE_EXPORT
RwRpcClient *rw_rpc_client_new (const char *address, const RwRpcClientOptions *options);
RW_PRIVATE_EXPORT
void rw_rpc_client_free (RwRpcClient *self);

gboolean rw_rpc_client_connect (RwRpcClient *self, GError **error);

/* Returns: (nullable): the reply, whose bytes last until the next call. */
GBytes *rw_rpc_client_exchange (RwRpcClient *self, GBytes *request, gsize max_reply_bytes,
                                GError **error);

/* The two halves of an exchange, for a caller of several servers. Neither takes a NULL @error, and
 * a client that has failed must be disconnected. */

#define RW_RPC_MAX_AWAITED 64

RW_PRIVATE_EXPORT
gboolean rw_rpc_client_send (RwRpcClient *self, GBytes *request, gsize max_reply_bytes,
                             gint64 deadline, GError **error);

/* Gives the reply or the failure of the first of @clients to have one, and its place in @which.
 * At @deadline it fails with @which at @n_clients, and may be called again. */
RW_PRIVATE_EXPORT
GBytes *rw_rpc_client_receive (RwRpcClient *const *clients, gsize n_clients, gint64 deadline,
                               gsize *which, GError **error);

gboolean rw_rpc_client_send_oneway (RwRpcClient *self, GBytes *request, GError **error);

/* The next exchange gets a new connection. */
RW_PRIVATE_EXPORT
void rw_rpc_client_disconnect (RwRpcClient *self);
