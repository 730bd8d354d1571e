/* TLS on a socket that does not block. It is OpenSSL's, which no other file sees.
 * A peer that breaks the protocol, or a certificate that either side refuses, is RW_ERROR_INVALID,
 * since trying again would not help. A connection that is lost is RW_ERROR_IO. */
#pragma once

#include "runtime/wire/rw-fail.h"

#include <recwire/rw-rpc.h>

/* The most that one record holds. */
#define RW_TLS_RECORD_BYTES (16 << 10)

typedef struct ssl_st RwTlsSession;

/* Fails unless it has a certificate, and an authority to check clients with. */
gboolean rw_tls_check_for_server (const RwTls *self, GError **error);

/* A client gives the @host that the server's certificate must name, and a server gives NULL. */
RwTlsSession *rw_tls_session_new (RwTls *tls, int fd, const char *host, GError **error);
void rw_tls_session_free (RwTlsSession *self);

/* Each of these three does what it can. If that is nothing, it sets @awaited to the event of poll()
 * to wait for, and must then be called again with the same bytes. Otherwise that is 0. */
gboolean rw_tls_session_shake_hands (RwTlsSession *self, short *awaited, GError **error);
gboolean rw_tls_session_read (RwTlsSession *self, guint8 *room, gsize *size, short *awaited,
                              GError **error);
gboolean rw_tls_session_write (RwTlsSession *self, RwBinary bytes, short *awaited, GError **error);

/* Tells the peer that no more will be written, if the socket has room for that. */
void rw_tls_session_end_output (RwTlsSession *self);

/* Whether it holds bytes that can be read, of which the socket shows nothing. */
gboolean rw_tls_session_has_input (const RwTlsSession *self);

/* Returns: (nullable): the subject of the peer's certificate. */
char *rw_tls_session_get_peer_name (const RwTlsSession *self);
