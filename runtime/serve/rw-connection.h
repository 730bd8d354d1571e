/* One client's socket, from its first frame to its last. */
#pragma once

#include "runtime/serve/rw-channel.h"
#include "runtime/serve/rw-host.h"

/* Answers frames until the client leaves, breaks the rules or runs out of time, or the server
 * drains. Whatever happens stays on this connection, and shows only in the host's counters. */
void rw_connection_serve (RwChannel *channel, RwHost *host, guint idle_timeout_ms);
