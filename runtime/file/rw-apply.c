/* Writing a model file as some deltas leave it. Both are mapped, so any size of either will do. */
#include "runtime/file/rw-blob.h"
#include "runtime/file/rw-delta-folder.h"
#include "runtime/file/rw-delta.h"

typedef struct
{
  const RwModel *model;
  RwRevision revision;
  GPtrArray *deltas; /* RwModelDelta, in order */
} Chain;

static gboolean
add_delta (const char *path, RwRevision *revision, gpointer chain, GError **error)
{
  Chain *self = chain;
  RwModelDelta *delta = rw_model_delta_open (self->model, path, FALSE, revision, error);
  if (delta == NULL)
    return rw_fail_in (error, "%s: ", path);
  g_ptr_array_add (self->deltas, delta);
  self->revision = *revision;
  return TRUE;
}

static gboolean
add_deltas (Chain *self, const char *path, GError **error)
{
  if (!g_file_test (path, G_FILE_TEST_IS_DIR))
    return add_delta (path, &self->revision, self, error);

  g_autoptr (RwDeltaFolder) folder = rw_delta_folder_new (path);
  return rw_delta_folder_catch_up (folder, self->revision, add_delta, self, error)
         && rw_delta_folder_check_is_spent (folder, error);
}

typedef struct
{
  RwRowReader parent;
  const RwRowReader *stored;
  RwPatch *unread; /* what is left of each delta's patch, since rows are read in order */
  gsize n_patches;
} PatchedReader;

static gboolean
read_patched_rows (const RwRowReader *reader, guint64 first_row, gsize n_rows, guint8 *rows,
                   GError **error)
{
  const PatchedReader *self = (const PatchedReader *) reader;
  if (!self->stored->read (self->stored, first_row, n_rows, rows, error))
    return FALSE;

  for (RwPatch *patch = self->unread; patch < self->unread + self->n_patches; patch++)
    {
      RwPatch taken = rw_patch_take_below (patch, first_row + n_rows);
      rw_patch_write (&taken, rows, first_row, taken.rows.stride, (RwPace){ 0 });
    }
  return TRUE;
}

static gboolean
write_blob (const Chain *self, RwBlob *blob, const RwWeight *weight, RwOutputFile *file,
            GError **error)
{
  g_autofree RwRowReader *stored = rw_row_reader_new_stored (weight, error);
  if (stored == NULL)
    return FALSE;

  g_autofree RwPatch *patches = g_new (RwPatch, self->deltas->len);
  for (guint i = 0; i < self->deltas->len; i++)
    patches[i] = ((const RwModelDelta *) self->deltas->pdata[i])->change.patches[weight->place];
  PatchedReader reader = { *stored, stored, patches, self->deltas->len };
  reader.parent.read = read_patched_rows;
  return rw_blob_write (blob, &reader.parent, NULL, file, error);
}

/* The sample's outputs were those of the old rows. */
static RwManifest *
plan_manifest (const Chain *self, RwArena *arena, GError **error)
{
  RwManifest borrowed = *self->model->manifest;
  borrowed.sample = self->deltas->len == 0 ? borrowed.sample : NULL;
  borrowed.revision = rw_string (self->revision.id);
  borrowed.revision_number = self->revision.number;
  borrowed.has.revision = borrowed.has.revision_number = true;

  RwManifest *manifest = rw_copy (&rw_manifest_descriptor, &borrowed, arena, error);
  for (gsize i = 0; manifest != NULL && i < manifest->blobs.length; i++)
    rw_format_choose_blocks (&manifest->blobs.items[i]);
  return manifest != NULL && rw_format_lay_out (manifest, error) ? manifest : NULL;
}

gboolean
rw_apply_deltas (const char *model_path, const char *deltas, const char *path,
                 RwProgressFunc progress, gpointer user_data, GError **error)
{
  g_return_val_if_fail (model_path != NULL && deltas != NULL && path != NULL, FALSE);

  g_autoptr (RwModel) model = rw_model_open_to_scan (model_path, error);
  if (model == NULL)
    return FALSE;

  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GPtrArray) opened
      = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_model_delta_free);
  Chain chain = { model, rw_model_get_revision (model), opened };
  RwManifest *manifest
      = add_deltas (&chain, deltas, error) ? plan_manifest (&chain, arena, error) : NULL;
  if (manifest == NULL)
    return FALSE;

  g_autoptr (RwOutputFile) file = rw_output_file_new (
      path, &rw_model_file_kind, manifest->file_bytes, progress, user_data, error);
  gboolean ok = file != NULL;
  for (gsize i = 0; ok && i < manifest->blobs.length; i++)
    ok = write_blob (&chain, &manifest->blobs.items[i], model->tables.weights->pdata[i], file,
                     error);

  g_autoptr (GBytes) head = ok ? rw_format_encode_head (manifest, error) : NULL;
  return head != NULL && rw_output_file_pad (file, manifest->file_bytes, error)
         && rw_output_file_commit (file, head, error);
}
