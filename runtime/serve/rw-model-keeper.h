/* Keeps a server's model up to date: it loads the file, applies deltas as they arrive, swaps in
 * a new file, and lets go of the previous one when its grace period ends. */
#pragma once

#include "runtime/rpc/rw-rpc-server.h"
#include "runtime/serve/rw-server-state.h"

#include <recwire/rw-server.h>

typedef struct _RwModelKeeper RwModelKeeper;

/* Copies what @options says of loading. */
RwModelKeeper *rw_model_keeper_new (const char *path, const RwServerOptions *options,
                                    GError **error);
void rw_model_keeper_free (RwModelKeeper *self);

/* Returns: (nullable): the first model, checked, and at the latest revision. */
RwServedModel *rw_model_keeper_load (RwModelKeeper *self, GError **error);

/* Starts a thread that looks after @state, and writes to the log of @rpc. Both outlast @self. */
gboolean rw_model_keeper_start (RwModelKeeper *self, RwServerState *state, RwRpcServer *rpc,
                                GError **error);

gboolean rw_model_keeper_reload (RwModelKeeper *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwModelKeeper, rw_model_keeper_free)
