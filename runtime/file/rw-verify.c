/* Checking every byte of a model file. It reads rather than maps, so any size of file will do. */
#include "runtime/file/rw-blob.h"
#include "runtime/file/rw-open.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-archive.h>

#define CHUNK_BYTES ((gsize) 1 << 20)

typedef struct
{
  const RwInputFile *file;
  guint64 position;
  guint8 *chunk;
  RwProgressFunc progress;
  gpointer user_data;
} Scan;

static gboolean
advance (Scan *self, guint64 n_bytes, GError **error)
{
  self->position += n_bytes;
  return self->progress == NULL
         || self->progress (self->position, self->file->size, self->user_data)
         || rw_fail (error, RW_ERROR_CANCELLED, "cancelled");
}

static gboolean
check_padding (Scan *self, guint64 end, GError **error)
{
  while (self->position < end)
    {
      gsize size = MIN (CHUNK_BYTES, end - self->position);
      if (!rw_input_file_read (self->file, self->position, size, self->chunk, error))
        return FALSE;
      for (gsize i = 0; i < size; i++)
        if (self->chunk[i] != 0)
          return rw_fail (error, RW_ERROR_CORRUPT,
                          "the padding at byte %" G_GUINT64_FORMAT " was altered",
                          self->position + i);
      if (!advance (self, size, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
pass_rows (const RwRows *chunk, gpointer scan, GError **error)
{
  return advance (scan, chunk->n_rows * chunk->stride, error);
}

/* A block checksum that was altered no longer matches its block. */
static gboolean
check_blob (Scan *self, const RwBlob *blob, GError **error)
{
  if (!rw_blob_read (blob, self->file, 0, blob->rows, pass_rows, self, error))
    return FALSE;
  return !blob->has.block_rows
         || (check_padding (self, rw_blob_locate_checksums (blob), error)
             && advance (self, rw_blob_find_end (blob) - self->position, error));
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
  Scan scan = { file, head.end, chunk, progress, user_data };
  const RwBlobList *blobs = rw_format_list_blobs (head.manifest);
  for (gsize i = 0; i < blobs->length; i++)
    {
      const RwBlob *blob = &blobs->items[i];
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
