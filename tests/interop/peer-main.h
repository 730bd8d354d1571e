/* The command line of the peers in C, which conftest.py describes. Each defines these two. */
#pragma once

#include <recwire/rw-codec.h>

/* Returns: (nullable): the bytes of the case called @name, or %NULL with @error set. */
GBytes *write_case (const char *name, RwProtocol protocol, GError **error);

/* Whether @bytes hold the case called @name. @error is set only if they cannot be read. */
gboolean check_case (const char *name, RwProtocol protocol, GBytes *bytes, GError **error);
