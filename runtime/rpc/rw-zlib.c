#include "runtime/rpc/rw-zlib.h"

#define ZLIB_CONST
#include <zlib.h>

#define STEP (64 << 10)

struct _RwZlib
{
  z_stream inflater, deflater;
  gboolean has_output, has_ended;
};

RwZlib *
rw_zlib_new (GError **error)
{
  RwZlib *self = g_new0 (RwZlib, 1);
  if (inflateInit (&self->inflater) == Z_OK
      && deflateInit (&self->deflater, Z_DEFAULT_COMPRESSION) == Z_OK)
    return self;
  rw_zlib_free (self);
  return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory for zlib");
}

void
rw_zlib_free (RwZlib *self)
{
  inflateEnd (&self->inflater);
  deflateEnd (&self->deflater);
  g_free (self);
}

static gboolean
give_room (z_stream *stream, RwQueue *output, GError **error)
{
  stream->next_out = rw_queue_reserve (output, STEP, error);
  stream->avail_out = STEP;
  return stream->next_out != NULL;
}

gboolean
rw_zlib_inflate_some (RwZlib *self, RwBinary *input, RwQueue *output, GError **error)
{
  z_stream *stream = &self->inflater;
  if (!give_room (stream, output, error))
    return FALSE;
  stream->next_in = input->data;
  stream->avail_in = MIN (input->length, G_MAXUINT);

  int status = inflate (stream, Z_NO_FLUSH);
  *input = rw_binary_after (*input, stream->next_in - input->data);
  output->end += STEP - stream->avail_out;
  self->has_ended = status == Z_STREAM_END;
  self->has_output = stream->avail_out == 0 && !self->has_ended;
  if (self->has_ended)
    return inflateReset (stream) == Z_OK;
  if (status == Z_OK || status == Z_BUF_ERROR)
    return TRUE;
  return rw_fail (error, status == Z_MEM_ERROR ? RW_ERROR_NO_MEMORY : RW_ERROR_MALFORMED,
                  "zlib: %s", stream->msg != NULL ? stream->msg : zError (status));
}

gboolean
rw_zlib_has_output (const RwZlib *self)
{
  return self->has_output;
}

gboolean
rw_zlib_has_ended (const RwZlib *self)
{
  return self->has_ended;
}

/* deflate() itself fails only if it is misused. */
static gboolean
deflate_piece (z_stream *stream, RwBinary piece, int flush, RwQueue *output, GError **error)
{
  stream->next_in = piece.data;
  stream->avail_in = piece.length;
  do
    {
      if (!give_room (stream, output, error))
        return FALSE;
      deflate (stream, flush);
      output->end += STEP - stream->avail_out;
    }
  while (stream->avail_out == 0);
  return TRUE;
}

gboolean
rw_zlib_deflate (RwZlib *self, RwMessagePieces pieces, gboolean ends, RwQueue *output,
                 GError **error)
{
  z_stream *stream = &self->deflater;
  for (gsize i = 0; i < pieces.length; i++)
    if (!deflate_piece (stream, pieces.items[i], Z_NO_FLUSH, output, error))
      return FALSE;
  return deflate_piece (stream, (RwBinary){ 0 }, ends ? Z_FINISH : Z_SYNC_FLUSH, output, error)
         && (!ends || deflateReset (stream) == Z_OK);
}
