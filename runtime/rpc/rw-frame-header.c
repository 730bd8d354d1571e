#include "runtime/rpc/rw-frame-header.h"

#include "runtime/wire/rw-fail.h"

#define MAGIC "\x0f\xff"
#define SEQUENCE_ID_AT 4
#define SIZE_AT 8
#define FIXED_SIZE 10
#define WORD_SIZE 4

/* Every value that recwire knows is a varint of one byte, so a longer one is refused as unknown. */
enum
{
  PROTOCOL_AT = FIXED_SIZE,
  N_TRANSFORMS_AT,
  TRANSFORM_AT,
};

#define BINARY_ID 0
#define COMPACT_ID 2
#define ZLIB_ID 1

gboolean
rw_frame_has_header (RwBinary frame)
{
  return frame.length >= strlen (MAGIC) && memcmp (frame.data, MAGIC, strlen (MAGIC)) == 0;
}

gboolean
rw_frame_header_read (RwFrameHeader *self, RwBinary *frame, GError **error)
{
  const guint8 *bytes = frame->data;
  gsize n_words = frame->length >= FIXED_SIZE ? bytes[SIZE_AT] << 8 | bytes[SIZE_AT + 1] : 0;
  gsize size = FIXED_SIZE + n_words * WORD_SIZE;
  if (n_words == 0 || size > frame->length)
    return rw_fail (error, RW_ERROR_MALFORMED, "a frame's header is truncated");
  if (bytes[PROTOCOL_AT] != BINARY_ID && bytes[PROTOCOL_AT] != COMPACT_ID)
    return rw_fail (error, RW_ERROR_UNSUPPORTED,
                    "a frame's header names a protocol other than binary and compact");

  guint n_transforms = bytes[N_TRANSFORMS_AT];
  if (n_transforms > 1 || (n_transforms == 1 && bytes[TRANSFORM_AT] != ZLIB_ID))
    return rw_fail (error, RW_ERROR_UNSUPPORTED,
                    "a frame's header names transforms other than zlib alone");

  memcpy (&self->sequence_id, bytes + SEQUENCE_ID_AT, sizeof self->sequence_id);
  self->sequence_id = GUINT32_FROM_BE (self->sequence_id);
  self->protocol = bytes[PROTOCOL_AT] == COMPACT_ID ? RW_PROTOCOL_COMPACT : RW_PROTOCOL_BINARY;
  self->is_deflated = n_transforms == 1;
  *frame = rw_binary_after (*frame, size);
  return TRUE;
}

void
rw_frame_header_write (const RwFrameHeader *self, guint8 bytes[RW_FRAME_HEADER_SIZE])
{
  const guint8 header[RW_FRAME_HEADER_SIZE] = {
    (guint8) MAGIC[0],
    (guint8) MAGIC[1],
    [SIZE_AT + 1] = (RW_FRAME_HEADER_SIZE - FIXED_SIZE) / WORD_SIZE,
    [PROTOCOL_AT] = self->protocol == RW_PROTOCOL_COMPACT ? COMPACT_ID : BINARY_ID,
    [N_TRANSFORMS_AT] = self->is_deflated ? 1 : 0,
    [TRANSFORM_AT] = self->is_deflated ? ZLIB_ID : 0,
  };
  memcpy (bytes, header, sizeof header);
  memcpy (bytes + SEQUENCE_ID_AT, &(guint32){ GUINT32_TO_BE (self->sequence_id) },
          sizeof self->sequence_id);
}
