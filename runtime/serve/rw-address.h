/* HOST:PORT, as people write it. */
#pragma once

#include <gio/gio.h>

/* Takes HOST:PORT, [IPV6]:PORT, or :PORT for 127.0.0.1. A name takes as long as the system's
 * resolver does. Returns: (nullable) (element-type GSocketAddress): at least one, best first. */
GPtrArray *rw_address_resolve (const char *text, GError **error);
