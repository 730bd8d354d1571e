/* Accepting connections, and giving each a thread. */
#pragma once

#include "runtime/serve/rw-host.h"

#include <recwire/rw-server.h>

typedef struct _RwListener RwListener;

/* Claims the address of @options, whose defaults are filled in. Clients wait until it is started.
 */
RwListener *rw_listener_new (const RwServerOptions *options, GError **error);

/* @host is borrowed. */
gboolean rw_listener_start (RwListener *self, RwHost *host, GError **error);

/* Drains, and waits for every connection to end. */
void rw_listener_free (RwListener *self);

const char *rw_listener_get_address (const RwListener *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwListener, rw_listener_free)
