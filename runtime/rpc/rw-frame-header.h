/* What Apache's header transport puts between a frame's length and its message:
 *
 *   0f ff, u16 flags, i32 sequence id, u16 size of the rest in words of four bytes
 *   as varints: the protocol, the number of transforms, and each transform
 *   keys and values, which recwire passes over, and zeros up to a whole word
 */
#pragma once

#include "runtime/rpc/rw-queue.h"

#include <recwire/rw-codec.h>

/* Of those that recwire writes. */
#define RW_FRAME_HEADER_SIZE 14

typedef struct
{
  guint32 sequence_id;
  RwProtocol protocol; /* binary or compact */
  gboolean is_deflated;
} RwFrameHeader;

gboolean rw_frame_has_header (RwBinary frame);

/* Moves @frame past its header. */
gboolean rw_frame_header_read (RwFrameHeader *self, RwBinary *frame, GError **error);

void rw_frame_header_write (const RwFrameHeader *self, guint8 bytes[RW_FRAME_HEADER_SIZE]);
