/* Running a model whose tables a server holds. */
#pragma once

#include "rw-model.h"
#include "rw-rpc.h"

G_BEGIN_DECLS

/* A member left at zero takes its default. */
typedef struct
{
  gsize size;          /* ignored */
  guint timeout_ms;    /* for one call, with any reconnecting; default 10,000 */
  RwProtocol protocol; /* binary, the default, or compact */
  RwTls *tls;          /* referenced; by default, there is no TLS */
} RwRemoteOptions;

/**
 * rw_model_open_remote:
 * @path: a compute part, or a whole model, whose own tables are then not read
 * @address: HOST:PORT of a server of its remote part, or of the whole model. Commas separate
 * replicas, and semicolons the shards of a fleet, in order: "a:1,b:1;c:1,d:1".
 * @options: (nullable)
 *
 * Asks each server what it has. It fails with %RW_ERROR_INVALID if one has the wrong shard, or if a
 * shard's servers have another model id. If only some of a shard's replicas cannot be used,
 * rw_model_get_warning() says why.
 *
 * The model is on the CPU, and gives what the whole one does. Each of its contexts has connections
 * of its own, and turns to another replica when one fails or is slow. A call that gets no reply in
 * time fails with %RW_ERROR_TIMEOUT, and the context can go on. Unlike a local call, it allocates.
 *
 * Returns: (transfer full) (nullable): the model, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwModel *rw_model_open_remote (const char *path, const char *address,
                               const RwRemoteOptions *options, GError **error);

G_END_DECLS
