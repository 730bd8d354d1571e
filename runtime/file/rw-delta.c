#include "runtime/file/rw-delta.h"

#include "runtime/file/rw-file-image.h"

#include <xxhash.h>

const RwManifest *
rw_read_manifest (const char *path, RwArena *arena, RwInputFile **file, GError **error)
{
  g_autoptr (RwInputFile) opened = rw_input_file_open (path, error);
  RwFileHead head;
  if (opened == NULL || !rw_format_read_head (opened, arena, &head, error))
    return NULL;
  if (file != NULL)
    *file = g_steal_pointer (&opened);
  return head.manifest;
}

/* Checks a blob a step at a time. If the image is a copy, each step is read just before. */
static gboolean
find_blob (const RwModelDelta *self, const RwBlob *blob, const guint8 **data, GError **error)
{
  guint8 *start = (guint8 *) g_bytes_get_data (self->image, NULL) + blob->offset;
  XXH3_state_t *hash = XXH3_createState ();
  gboolean ok = (hash != NULL && XXH3_64bits_reset (hash) == XXH_OK)
                || rw_fail (error, RW_ERROR_NO_MEMORY, "no memory for a checksum");
  for (gsize done = 0; ok && done < (gsize) blob->bytes; done += RW_STEP_BYTES)
    {
      gsize size = MIN (RW_STEP_BYTES, blob->bytes - done);
      rw_pace_give_way (self->change.pace);
      ok = (self->uncopied == NULL
            || rw_input_file_read (self->uncopied, blob->offset + done, size, start + done, error))
           && XXH3_64bits_update (hash, start + done, size) == XXH_OK;
    }
  ok = ok
       && (XXH3_64bits_digest (hash) == (guint64) blob->checksum
           || rw_refuse_altered_weight (blob->name.data, error));
  XXH3_freeState (hash);
  *data = start;
  return ok;
}

/* @pair is a blob of ids and the blob of their rows. */
static gboolean
read_patch (const RwModelDelta *self, const RwBlob *pair, const RwWeight *weight, RwPatch *patch,
            GError **error)
{
  const RwBlob *rows = &pair[1];
  const guint8 *ids;
  patch->rows
      = (RwRows){ NULL, rows->rows, rows->dim, rows->row_stride, (RwRowFormat) rows->layout };
  if (!find_blob (self, &pair[0], &ids, error) || !find_blob (self, rows, &patch->rows.data, error))
    return FALSE;

  patch->ids = (const gint64 *) ids;
  const RwRows *whole = &rw_weight_get_whole (weight)->rows;
  gboolean fits = patch->rows.format == weight->rows.format && patch->rows.dim == whole->dim;
  for (gsize i = 0; fits && i < patch->rows.n_rows; i++)
    fits = (guint64) patch->ids[i] < whole->n_rows && (i == 0 || patch->ids[i] > patch->ids[i - 1]);
  return fits
         || rw_fail (error, RW_ERROR_CORRUPT, "its rows do not fit the weight '%s'", weight->name);
}

/* A fleet's servers all get the whole model's deltas, and each keeps what its shards have. */
static gboolean
cut_patch (RwPatch *patch, const RwWeight *shard, RwArena *arena, GError **error)
{
  rw_patch_take_below (patch, shard->first_row);
  const RwPatch own = rw_patch_take_below (patch, shard->first_row + shard->rows.n_rows);
  gsize dim = shard->rows.dim, stride = rw_row_bytes (own.rows.format, dim);
  gint64 *ids = rw_arena_alloc (arena, own.rows.n_rows, sizeof *ids, error);
  if (ids == NULL)
    return FALSE;
  rw_integers_widen ((RwIntegers){ own.ids, own.rows.n_rows, TRUE }, -(gint64) shard->first_row,
                     ids);
  *patch = (RwPatch){ ids, own.rows };
  if (dim == own.rows.dim)
    return TRUE;

  guint8 *rows = rw_arena_alloc (arena, own.rows.n_rows, stride, error);
  if (rows != NULL)
    rw_rows_cut_columns (&own.rows, shard->first_column, dim, rows);
  patch->rows = (RwRows){ rows, own.rows.n_rows, dim, stride, own.rows.format };
  return rows != NULL;
}

/* Gives each of the model's weights its rows. */
static gboolean
select_patches (RwModelDelta *self, const RwModel *model, const RwBlobList *blobs, GError **error)
{
  g_autoptr (GHashTable) pairs = g_hash_table_new (g_str_hash, g_str_equal);
  for (gsize i = 0; i < blobs->length; i += 2)
    g_hash_table_insert (pairs, (gpointer) blobs->items[i + 1].name.data, &blobs->items[i]);

  const GPtrArray *weights = model->tables.weights;
  RwPatch *patches = rw_arena_alloc (self->arena, weights->len, sizeof *patches, error);
  for (guint i = 0; patches != NULL && i < weights->len; i++)
    {
      const RwWeight *weight = weights->pdata[i];
      const RwBlob *pair = g_hash_table_lookup (pairs, weight->name);
      if (pair != NULL
          && (!read_patch (self, pair, weight, &patches[i], error)
              || (weight->whole != NULL && !cut_patch (&patches[i], weight, self->arena, error))))
        return FALSE;
    }
  self->change.patches = patches;
  return patches != NULL;
}

/* Not on huge pages, each of which would take too long a step to clear. */
static GBytes *
allocate_image (const RwInputFile *file, GError **error)
{
  GBytes *image = NULL;
  rw_try_allocate_owned (file->size, 1, &image, error);
  return image;
}

RwModelDelta *
rw_model_delta_open (const RwModel *model, const char *path, gboolean is_live, RwRevision *revision,
                     GError **error)
{
  g_autoptr (RwModelDelta) self = g_new (RwModelDelta, 1);
  *self = (RwModelDelta){ .arena = rw_arena_new () };
  g_autoptr (RwInputFile) file = NULL;
  const RwManifest *manifest = rw_read_manifest (path, self->arena, &file, error);
  if (manifest == NULL)
    return NULL;
  if (manifest->delta == NULL)
    return rw_fail_null (error, RW_ERROR_INVALID,
                         "it is a model, and not a delta; `recwire delta` makes one");

  self->change = (RwChange){ manifest->delta->follows.data, manifest->revision.data,
                             .pace = is_live ? rw_pace_start () : (RwPace){ 0 } };
  self->uncopied = is_live ? file : NULL;
  RwRevision next = *revision;
  if (!rw_revision_advance (&next, self->change.follows, self->change.makes, error)
      || (self->image = is_live ? allocate_image (file, error)
                                : rw_file_image_new (file, RW_LOAD_MAP, NULL, error))
             == NULL
      || !select_patches (self, model, &manifest->delta->blobs, error))
    return NULL;
  self->uncopied = NULL;
  *revision = next;
  return g_steal_pointer (&self);
}

void
rw_model_delta_free (RwModelDelta *self)
{
  g_bytes_unref (self->image);
  rw_arena_free (self->arena);
  g_free (self);
}

static gboolean
apply_delta (RwModel *self, const char *path, GError **error)
{
  if (self->tables.revisions == NULL)
    return rw_fail (error, RW_ERROR_INVALID, "the model was not opened to take deltas");

  RwRevision revision = rw_model_get_revision (self);
  g_autoptr (RwModelDelta) delta = rw_model_delta_open (self, path, TRUE, &revision, error);
  return delta != NULL && rw_table_store_change (&self->tables, &delta->change, error);
}

gboolean
rw_model_apply_delta (RwModel *self, const char *path, GError **error)
{
  g_return_val_if_fail (self != NULL && path != NULL, FALSE);

  return apply_delta (self, path, error) || rw_fail_in (error, "%s: ", path);
}
