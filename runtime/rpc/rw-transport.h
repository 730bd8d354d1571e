/* The transports of one connection: bytes in and messages out, and back. It has no socket and never
 * waits, so whatever drives it decides how to.
 *
 *   message -> [zlib] -> a frame, a frame with a header, an HTTP body, or as it is -> [zlib] ->
 * bytes
 *
 * A client is told its transports. A server finds them from the first bytes, and answers in kind.
 */
#pragma once

#include "runtime/rpc/rw-http.h"
#include "runtime/rpc/rw-service-answer.h"

#include <recwire/rw-rpc.h>

typedef struct _RwTransportStack RwTransportStack;

/* Each must be given a max_bytes. @options' http_path is not NULL. */
RwTransportStack *rw_transport_new_for_server (const RwLimits *limits);
RwTransportStack *rw_transport_new_for_client (const RwRpcClientOptions *options, const char *host);
void rw_transport_free (RwTransportStack *self);

/* For a server's HTTP port, as rw_http_new_for_web() is. */
RwTransportStack *rw_transport_new_for_web (gboolean is_local);

/* Returns: (nullable): on that port, what the message that was read last asks for. */
RwPage *rw_transport_get_page (RwTransportStack *self);

/* Between messages, frees the buffers that hold nothing of the next. */
void rw_transport_trim (RwTransportStack *self);

/* Of its buffers and zlib's streams. */
gsize rw_transport_measure_memory (const RwTransportStack *self);

/* Whether a reply goes, as it is, into one frame. */
gboolean rw_transport_is_framed (const RwTransportStack *self);

/* For frames only. */
void rw_transport_set_max_bytes (RwTransportStack *self, gsize max_bytes);

/* Returns: (nullable): where to put the next bytes from the peer, of which @size fit. */
guint8 *rw_transport_reserve (RwTransportStack *self, gsize *size, GError **error);

/* Says how many were put there. None means that the peer has closed the connection. */
void rw_transport_commit (RwTransportStack *self, gsize size);

/**
 * rw_transport_read:
 * @message: (out): the next one, which lasts until the next read or reserve. Its `data` is %NULL if
 *   more bytes are needed. After a failure it is whatever is known of the message's start.
 *
 * After a failure nothing more can be read. One past a limit is RW_ERROR_LIMIT.
 */
gboolean rw_transport_read (RwTransportStack *self, RwBinary *message, GError **error);

/* Gives up on the message that is being read. Returns: whatever is known of its start. */
RwBinary rw_transport_peek_start (RwTransportStack *self);

/* Whether the message that is being read is a plain frame whose start has come. Peeking at that
 * then does no harm, and the rest can be skipped. */
gboolean rw_transport_can_skip (const RwTransportStack *self);

/* Forgets that frame. Returns: how many of its bytes the caller must drop, and not commit. */
gsize rw_transport_skip (RwTransportStack *self);

/* Whether it holds bytes of a message that has not been read. */
gboolean rw_transport_has_input (const RwTransportStack *self);

/* Whether a frame is too large, and only its start is awaited, to tell the caller why. */
gboolean rw_transport_is_refusing (const RwTransportStack *self);

/* Whether the connection is to close after the exchange that was read last. */
gboolean rw_transport_is_last (const RwTransportStack *self);

/**
 * rw_transport_write:
 * @message: no pieces, for the answer to a oneway call
 * @bytes: (out): what to send, perhaps nothing. It lasts as @message does, or until the next write.
 */
gboolean rw_transport_write (RwTransportStack *self, RwMessagePieces message,
                             RwMessagePieces *bytes, GError **error);

/* Gives what the peer must be sent before it goes on with its message. Returns: whether there is
 * any. */
gboolean rw_transport_write_prompt (RwTransportStack *self, RwMessagePieces *bytes);

/* A server's last words after a failure: HTTP gives @cause, and the others give @message. */
gboolean rw_transport_write_refusal (RwTransportStack *self, const GError *cause,
                                     RwMessagePieces message, RwMessagePieces *bytes);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwTransportStack, rw_transport_free)
