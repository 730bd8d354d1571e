/* A connection's two zlib streams, one each way. */
#pragma once

#include "runtime/rpc/rw-queue.h"
#include "runtime/rpc/rw-service-answer.h"

/* How every stream of Apache's libraries starts: deflate, with a window of 32 KiB. */
#define RW_ZLIB_FIRST_BYTE 0x78

/* About what the two streams take, by the sums in zconf.h. */
#define RW_ZLIB_STATE_BYTES (304 << 10)

typedef struct _RwZlib RwZlib;

RwZlib *rw_zlib_new (GError **error);
void rw_zlib_free (RwZlib *self);

/* Moves @input on by what it uses, and appends at most 64 KiB to @output, so that the caller can
 * stop a stream that expands without end. One stream may follow another. */
gboolean rw_zlib_inflate_some (RwZlib *self, RwBinary *input, RwQueue *output, GError **error);

/* Whether inflating could give more with no more input. */
gboolean rw_zlib_has_output (const RwZlib *self);

/* Whether the last stream that was begun has ended, with the right checksum. */
gboolean rw_zlib_has_ended (const RwZlib *self);

/* Appends all that a peer needs to read @pieces. Unless it @ends, the stream then goes on. */
gboolean rw_zlib_deflate (RwZlib *self, RwMessagePieces pieces, gboolean ends, RwQueue *output,
                          GError **error);
