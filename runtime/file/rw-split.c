/* Cutting a model file into its two parts. It reads rather than maps, so any size of file will do.
 */
#include "runtime/file/rw-blob.h"
#include "runtime/file/rw-open.h"
#include "runtime/plan/rw-bounds.h"
#include "runtime/program/rw-output-file.h"
#include "runtime/wire/rw-fail.h"

typedef struct
{
  const char *path;
  const RwInputFile *file;
  const RwModel *model;
  RwArena *arena;
} Source;

static gboolean
check_splittable (const RwManifest *manifest, GError **error)
{
  if (manifest->part != RW_MODEL_PART_WHOLE)
    return rw_fail (error, RW_ERROR_INVALID, "it is already the %s part of a split model",
                    rw_enum_get_name (&rw_model_part_descriptor, manifest->part));
  if (!manifest->has_weights)
    return rw_fail (error, RW_ERROR_NOT_FOUND,
                    "it was exported with no weights, so it has no tables to split off");
  return TRUE;
}

static gboolean
infer_block_shapes (const Source *source, RwManifest *manifest, GError **error)
{
  g_autoptr (RwPlan) plan
      = rw_plan_select (source->model->plan, &(RwSelection){ .as_blocks = TRUE });
  g_autofree RwPlanBounds *bounds = rw_plan_bounds_new (plan, manifest->bounds, error);
  if (bounds == NULL
      || !rw_plan_infer_shapes (plan, bounds, &manifest->blobs, source->arena,
                                &manifest->bound_shapes, error))
    return FALSE;

  /* They borrow names from the plan. */
  for (gsize i = 0; i < manifest->bound_shapes.length; i++)
    {
      RwString *name = &manifest->bound_shapes.items[i].name;
      const RwString *copy = rw_copy (&rw_string_descriptor, name, source->arena, error);
      if (copy == NULL)
        return FALSE;
      *name = *copy;
    }
  return TRUE;
}

/* The sample stays with the tables, since nothing can replay it without them. */
static RwManifest *
plan_part (const Source *source, RwModelPart part, GError **error)
{
  const RwManifest *whole = source->model->manifest;
  RwManifest borrowed = *whole;
  borrowed.part = part;
  borrowed.has.part = true;
  borrowed.has_weights = part == RW_MODEL_PART_REMOTE;
  borrowed.sample = part == RW_MODEL_PART_REMOTE ? whole->sample : NULL;

  RwManifest *manifest = rw_copy (&rw_manifest_descriptor, &borrowed, source->arena, error);
  if (manifest == NULL
      || (part == RW_MODEL_PART_REMOTE && !infer_block_shapes (source, manifest, error))
      || !rw_format_lay_out (manifest, error))
    return NULL;

  for (gsize i = 0; i < manifest->blobs.length; i++)
    manifest->blobs.items[i].checksum = whole->blobs.items[i].checksum;
  return manifest;
}

typedef struct
{
  RwOutputFile *file;
  gboolean has_failed; /* and its error names the file */
} Target;

static gboolean
append_rows (const RwRows *chunk, gpointer target, GError **error)
{
  Target *self = target;
  self->has_failed
      = !rw_output_file_append (self->file, chunk->data, chunk->n_rows * chunk->stride, error);
  return !self->has_failed;
}

static gboolean
copy_blob (const Source *source, const RwBlob *blob, const RwBlob *copy, RwOutputFile *file,
           GError **error)
{
  Target target = { .file = file };
  g_autoptr (GBytes) checksums = NULL;
  if (!rw_blob_read (blob, source->file, 0, blob->rows, append_rows, &target, error)
      || !rw_blob_load_checksums (blob, source->file, rw_blob_find_blocks (blob, 0, blob->rows),
                                  &checksums, error))
    return !target.has_failed && rw_fail_in (error, "%s: ", source->path);

  return checksums == NULL
         || (rw_output_file_pad (file, rw_blob_locate_checksums (copy), error)
             && rw_output_file_append (file, g_bytes_get_data (checksums, NULL),
                                       g_bytes_get_size (checksums), error));
}

/* Returns: (nullable): the part, written but not yet committed. */
static RwOutputFile *
write_part (const Source *source, RwModelPart part, const char *path, RwProgressFunc progress,
            gpointer user_data, GError **error)
{
  const RwManifest *manifest = plan_part (source, part, error);
  g_autoptr (GBytes) head = manifest != NULL ? rw_format_encode_head (manifest, error) : NULL;
  if (head == NULL)
    return rw_fail_in_null (error, "%s: ", source->path);

  g_autoptr (RwOutputFile) file = rw_output_file_new (
      path, &rw_model_file_kind, manifest->file_bytes, progress, user_data, error);
  if (file != NULL && rw_output_file_is_at (file, source->path))
    return rw_fail_null (error, RW_ERROR_INVALID, "%s: a part would replace the whole model", path);

  gboolean ok = file != NULL
                && rw_output_file_append (file, g_bytes_get_data (head, NULL),
                                          g_bytes_get_size (head), error);
  for (gsize i = 0; ok && i < manifest->blobs.length; i++)
    if (rw_format_stores_blob (manifest, &manifest->blobs.items[i]))
      ok = rw_output_file_pad (file, manifest->blobs.items[i].offset, error)
           && copy_blob (source, &source->model->manifest->blobs.items[i],
                         &manifest->blobs.items[i], file, error);
  return ok && rw_output_file_pad (file, manifest->file_bytes, error) ? g_steal_pointer (&file)
                                                                      : NULL;
}

static gboolean
write_parts (const Source *source, const char *compute_path, const char *remote_path,
             RwProgressFunc progress, gpointer user_data, GError **error)
{
  g_autoptr (RwOutputFile) compute
      = write_part (source, RW_MODEL_PART_COMPUTE, compute_path, NULL, NULL, error);
  if (compute == NULL)
    return FALSE;
  if (rw_output_file_is_at (compute, remote_path))
    return rw_fail (error, RW_ERROR_INVALID, "%s: the two parts need a file each", remote_path);

  /* The large one goes first, as it is the one that a full disk would stop. */
  g_autoptr (RwOutputFile) remote
      = write_part (source, RW_MODEL_PART_REMOTE, remote_path, progress, user_data, error);
  return remote != NULL && rw_output_file_finish (remote, NULL, error)
         && rw_output_file_finish (compute, NULL, error)
         && rw_output_file_put_in_place (remote, error)
         && rw_output_file_put_in_place (compute, error);
}

gboolean
rw_split_model_file (const char *path, const char *compute_path, const char *remote_path,
                     RwProgressFunc progress, gpointer user_data, GError **error)
{
  g_return_val_if_fail (path != NULL && compute_path != NULL && remote_path != NULL, FALSE);

  g_autoptr (RwInputFile) file = rw_input_file_open (path, error);
  RwFileHead head;
  g_autoptr (RwModel) model = file != NULL ? rw_model_read_head (file, &head, error) : NULL;
  if (model == NULL || !check_splittable (model->manifest, error))
    return rw_fail_in (error, "%s: ", path);

  g_autoptr (RwArena) arena = rw_arena_new ();
  Source source = { path, file, model, arena };
  return write_parts (&source, compute_path, remote_path, progress, user_data, error);
}
