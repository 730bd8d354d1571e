/* A client's connection, which is made when it is needed and again when it is lost. It carries
 * frames, and knows nothing of what they hold. One thread may use it at a time. */
#pragma once

#include <glib.h>

typedef struct _RwRpcClient RwRpcClient;

RwRpcClient *rw_rpc_client_new (const char *address, guint timeout_ms);
void rw_rpc_client_free (RwRpcClient *self);

/* With @may_retry, it sends @request again after each lost connection, until its time is up.
 * Returns: (nullable): the reply, whose bytes last until the next call. */
GBytes *rw_rpc_client_exchange (RwRpcClient *self, GBytes *request, gsize max_reply_bytes,
                                gboolean may_retry, GError **error);

/* The next exchange gets a new connection. */
void rw_rpc_client_disconnect (RwRpcClient *self);
