/* Opening TCP sockets. An address is HOST:PORT, [IPV6]:PORT, or :PORT for 127.0.0.1. Resolving a
 * name takes as long as the system's resolver does, whatever the deadline. */
#pragma once

#include "runtime/rpc/rw-connection.h"

#define RW_LOOPBACK "127.0.0.1"

/* How many connections the kernel holds until they are accepted. */
#define RW_LISTEN_BACKLOG 4096

/* Tries each of the host's addresses, for its share of the time. @connection comes closed, and
 * @tls is nullable. */
gboolean rw_socket_connect (const char *address, RwTls *tls, gint64 deadline,
                            RwConnection *connection, GError **error);

/* Returns: a socket that does not block, on the first of the host's addresses that is free; or -1.
 * Unless it @may_be_exposed, they must all be loopback. */
int rw_socket_listen (const char *address, gboolean may_be_exposed, GError **error);

/* Returns: the address that @fd is bound to, as numbers. */
char *rw_socket_get_address (int fd);
gboolean rw_socket_is_loopback (int fd);

/* Returns: (nullable): likewise, that of the other end. */
char *rw_socket_get_peer_address (int fd);
