/* Serving a model file as the Thrift service of idl/lookup.thrift. */
#pragma once

#include "rw-archive.h"
#include "rw-context.h"
#include "rw-rpc.h"

G_BEGIN_DECLS

/* Listens from when it is made until it is freed. Any thread but its own may call its functions. */
typedef struct _RwServer RwServer;

/* A member left at zero takes its default. */
typedef struct
{
  gsize size;          /* ignored */
  const char *address; /* HOST:PORT, where port 0 is any free one; default 127.0.0.1:9090 */

  const RwOpenOptions *open;       /* for the file, at every load */
  const RwContextOptions *context; /* for each lookup that is under way */

  gsize max_frame_bytes;    /* of a request; default 64 MiB */
  gsize max_response_bytes; /* of the pooled values in a reply; default 64 MiB */
  guint max_connections;    /* default 16,384, or as many as the process may open */
  guint idle_timeout_ms;    /* to start a request, to send it, to take its reply; default 60,000 */
  guint drain_timeout_ms;   /* for slow clients, once the server is stopping; default 10,000 */

  RwProgressFunc progress; /* of checking the file, at every load */
  gpointer user_data;

  guint grace_ms; /* for which the model from before a reload still answers; default 300,000 */
  gboolean allows_new_identity; /* a reload may change the features, outputs or columns */
  const char *deltas; /* a folder whose deltas it applies, at every load and as they arrive */

  const char *http_address; /* for probes, metrics and JSON lookups; by default, none */
  RwTls *tls;               /* referenced; an address beyond loopback needs it, or @insecure */
  gboolean insecure;
  guint n_workers;        /* how many requests it answers at once; default by the processors */
  guint max_queue;        /* how many may wait for a worker; default 1,024 */
  gsize max_memory_bytes; /* for all requests and replies; default 1 GiB, or enough for one */
  RwLogFunc log;          /* by default, there is no log */
  gpointer log_data;
} RwServerOptions;

/**
 * rw_server_new:
 * @path: a whole model, or a remote part
 * @options: (nullable): copied, with all that it points to but @user_data and @log_data
 *
 * Checks every byte of the file, replays its sample if it has one, and starts to serve it.
 *
 * Returns: (transfer full) (nullable): the server, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwServer *rw_server_new (const char *path, const RwServerOptions *options, GError **error);

/* Drains: stops listening, answers the requests that have begun to arrive, and closes. */
RW_AVAILABLE_IN_1_0
void rw_server_free (RwServer *self);

/**
 * rw_server_reload:
 *
 * Opens and checks the file that is now at the server's path, and then swaps it in. No request
 * fails or waits for this. On failure the old model stays, as it does if the new one has another
 * identity and the options do not allow that. Only one thread may call it at a time.
 * It also reads any certificates again, and a failure at that is only logged.
 */
RW_AVAILABLE_IN_1_0
gboolean rw_server_reload (RwServer *self, GError **error);

/* Returns: where it listens, as numbers: "127.0.0.1:9090". */
RW_AVAILABLE_IN_1_0
const char *rw_server_get_address (const RwServer *self);

/* Returns: (nullable): the same for its HTTP port, if it has one. */
RW_AVAILABLE_IN_1_1
const char *rw_server_get_http_address (const RwServer *self);

/* Returns: (transfer full): the model that new requests get. */
RW_AVAILABLE_IN_1_0
RwModel *rw_server_ref_model (RwServer *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwServer, rw_server_free)

G_END_DECLS
