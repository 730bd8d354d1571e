/* Checking every byte of a model file. It reads rather than maps, so any size of file will do. */
#include "runtime/file/rw-open.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-archive.h>

#define CHUNK_BYTES ((gsize) 1 << 20)

typedef struct
{
  const RwInputFile *file;
  guint64 position;
  guint8 *chunk;
  gsize chunk_size;
  RwProgressFunc progress;
  gpointer user_data;
} Scan;

static gboolean
read_chunk (Scan *self, guint64 end, GError **error)
{
  self->chunk_size = MIN (CHUNK_BYTES, end - self->position);
  if (!rw_input_file_read (self->file, self->position, self->chunk_size, self->chunk, error))
    return FALSE;

  self->position += self->chunk_size;
  if (self->progress != NULL && !self->progress (self->position, self->file->size, self->user_data))
    return rw_fail (error, RW_ERROR_CANCELLED, "cancelled");
  return TRUE;
}

static gboolean
check_padding (Scan *self, guint64 end, GError **error)
{
  while (self->position < end)
    {
      guint64 start = self->position;
      if (!read_chunk (self, end, error))
        return FALSE;
      for (gsize i = 0; i < self->chunk_size; i++)
        if (self->chunk[i] != 0)
          return rw_fail (error, RW_ERROR_CORRUPT,
                          "the padding at byte %" G_GUINT64_FORMAT " was altered", start + i);
    }
  return TRUE;
}

static gboolean
check_blob (Scan *self, const RwBlob *blob, GError **error)
{
  g_autoptr (XXH3_state_t) hash = rw_format_start_checksum (error);
  if (hash == NULL)
    return FALSE;

  guint64 end = blob->offset + blob->bytes;
  while (self->position < end)
    {
      if (!read_chunk (self, end, error))
        return FALSE;
      XXH3_64bits_update (hash, self->chunk, self->chunk_size);
    }
  return rw_format_end_checksum (hash, blob, error);
}

static gboolean
verify (const char *path, RwProgressFunc progress, gpointer user_data, GError **error)
{
  g_autoptr (RwInputFile) file = rw_input_file_open (path, error);
  RwFileHead head;
  g_autoptr (RwModel) model = file != NULL ? rw_model_read_head (file, &head, error) : NULL;
  if (model == NULL)
    return FALSE;

  g_autofree guint8 *chunk = g_malloc (CHUNK_BYTES);
  Scan scan = { file, head.end, chunk, 0, progress, user_data };
  for (gsize i = 0; i < head.manifest->blobs.length; i++)
    {
      const RwBlob *blob = &head.manifest->blobs.items[i];
      if (rw_format_stores_blob (head.manifest, blob)
          && (!check_padding (&scan, blob->offset, error) || !check_blob (&scan, blob, error)))
        return FALSE;
    }
  return check_padding (&scan, file->size, error);
}

gboolean
rw_verify_model_file (const char *path, RwProgressFunc progress, gpointer user_data, GError **error)
{
  g_return_val_if_fail (path != NULL, FALSE);

  return verify (path, progress, user_data, error) || rw_fail_in (error, "%s: ", path);
}
