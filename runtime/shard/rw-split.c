/* Cutting a model file into a compute part and remote parts. It reads rather than maps, so any size
 * of file will do. */
#include "runtime/file/rw-blob.h"
#include "runtime/file/rw-open.h"
#include "runtime/plan/rw-bounds.h"
#include "runtime/program/rw-output-file.h"
#include "runtime/shard/rw-shard-layout.h"
#include "runtime/wire/rw-fail.h"

typedef struct
{
  const char *path;
  const RwInputFile *file;
  const RwModel *model;
  RwArena *arena;
} Source;

typedef struct
{
  RwManifest manifest; /* it borrows all but its blobs from the source's */
  GPtrArray *origins;  /* the source's blob that each of its own is cut from */
  char *path;
  RwOutputFile *file; /* nullable */
} Part;

static void
free_part (gpointer data)
{
  g_autofree Part *self = data;
  g_clear_pointer (&self->file, rw_output_file_free);
  g_ptr_array_unref (self->origins);
  g_free (self->manifest.blobs.items);
  g_free (self->path);
}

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
infer_block_shapes (const Source *source, const RwSelection *selection, RwManifest *manifest,
                    GError **error)
{
  g_autoptr (RwPlan) plan = rw_plan_select (source->model->plan, selection);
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

/* It has no blobs yet. The sample stays with the tables, since nothing can replay it without them.
 */
static Part *
add_part (GPtrArray *parts, const Source *source, RwModelPart kind, const char *path,
          gsize max_blobs)
{
  Part *self = g_new (Part, 1);
  *self = (Part){ *source->model->manifest, g_ptr_array_new (), .path = g_strdup (path) };
  RwManifest *manifest = &self->manifest;
  manifest->part = kind;
  manifest->has.part = true;
  manifest->has_weights = kind == RW_MODEL_PART_REMOTE;
  manifest->sample = kind == RW_MODEL_PART_REMOTE ? manifest->sample : NULL;
  manifest->blobs = (RwBlobList){ g_new (RwBlob, max_blobs), 0 };
  g_ptr_array_add (parts, self);
  return self;
}

static RwBlob *
add_blob (Part *self, const RwBlob *origin)
{
  RwBlob *blob = &self->manifest.blobs.items[self->manifest.blobs.length++];
  *blob = *origin;
  blob->first_row = blob->first_column = 0;
  g_ptr_array_add (self->origins, (gpointer) origin);
  return blob;
}

static gboolean
plan_part (GPtrArray *parts, const Source *source, RwModelPart kind, const char *path,
           GError **error)
{
  const RwBlobList *blobs = &source->model->manifest->blobs;
  Part *part = add_part (parts, source, kind, path, blobs->length);
  for (gsize i = 0; i < blobs->length; i++)
    add_blob (part, &blobs->items[i]);
  return (kind == RW_MODEL_PART_COMPUTE
          || infer_block_shapes (source, &(RwSelection){ .as_blocks = TRUE }, &part->manifest,
                                 error))
         && rw_format_lay_out (&part->manifest, error);
}

static void
add_shard_blob (Part *self, const RwBlob *origin, const RwWeight *shard)
{
  RwBlob *blob = add_blob (self, origin);
  blob->first_row = (gint64) shard->first_row;
  blob->first_column = (gint32) shard->first_column;
  blob->has.first_row = blob->has.first_column = true;
  blob->rows = (gint64) shard->rows.n_rows;
  blob->dim = (gint32) shard->rows.dim;
  blob->row_stride = (gint64) shard->rows.stride;
  blob->bytes = (gint64) rw_weight_get_n_bytes (shard);
  rw_format_choose_blocks (blob);
}

/* Every shard has all the position weights and id maps, as every rank has. */
static void
add_shard_blobs (Part *self, const RwModel *model, GHashTable *table_shards)
{
  for (gsize i = 0; i < model->manifest->blobs.length; i++)
    {
      const RwBlob *origin = &model->manifest->blobs.items[i];
      const GPtrArray *shards = g_hash_table_lookup (table_shards, model->tables.weights->pdata[i]);
      if (origin->kind != RW_WEIGHT_KIND_TABLE)
        add_blob (self, origin);
      for (guint j = 0; shards != NULL && j < shards->len; j++)
        add_shard_blob (self, origin, shards->pdata[j]);
    }
}

/* The number goes before the name's extension, if it has one. */
static char *
number_path (const char *path, guint rank)
{
  const char *slash = strrchr (path, '/'), *name = slash != NULL ? slash + 1 : path;
  const char *dot = strrchr (name, '.'),
             *end = dot != NULL && dot > name ? dot : strchr (name, '\0');
  return g_strdup_printf ("%.*s-%u%s", (int) (end - path), path, rank, end);
}

static gboolean
plan_shard (GPtrArray *parts, const Source *source, const RwShardLayout *layout, RwFleetShard shard,
            const char *remote_path, GError **error)
{
  g_autoptr (GHashTable) table_shards = rw_shard_layout_select (layout, shard.rank);
  if (g_hash_table_size (table_shards) == 0)
    return rw_fail (error, RW_ERROR_INVALID,
                    "the plan gives rank %d no table, so its server would have nothing to do; plan "
                    "for fewer ranks",
                    shard.rank);

  g_autofree char *path = number_path (remote_path, shard.rank);
  g_autofree char *id = rw_shard_layout_name_rank (layout, shard.rank);
  Part *part = add_part (parts, source, RW_MODEL_PART_REMOTE, path,
                         source->model->manifest->blobs.length + layout->shards->len);
  RwManifest *manifest = &part->manifest;
  add_shard_blobs (part, source->model, table_shards);
  manifest->blobs.items = g_renew (RwBlob, manifest->blobs.items, manifest->blobs.length);
  manifest->sample = NULL;
  manifest->shard = rw_arena_alloc (source->arena, 1, sizeof shard, error);
  if (manifest->shard == NULL || !rw_arena_format (source->arena, &shard.id, error, "%s", id))
    return FALSE;

  *manifest->shard = shard;
  return infer_block_shapes (source, &(RwSelection){ .table_shards = table_shards }, manifest,
                             error)
         && rw_format_lay_out (manifest, error);
}

static gboolean
plan_shards (GPtrArray *parts, const Source *source, const RwShardPlan *plan,
             const char *remote_path, GError **error)
{
  g_autoptr (RwShardLayout) layout = rw_shard_layout_new (source->model, plan, error);
  if (layout == NULL)
    return rw_fail_in (error, "the shard plan is refused: ");

  for (gint32 rank = 0; rank < plan->ranks; rank++)
    if (!plan_shard (parts, source, layout,
                     (RwFleetShard){ .rank = rank, .plan = (RwShardPlan *) plan }, remote_path,
                     error))
      return FALSE;
  return TRUE;
}

typedef struct
{
  const Source *source;
  const RwBlob *origin, *blob;
  RwScratch cut;

  RwRowSink sink;
  gpointer sink_data;
  gboolean has_sink_failed; /* and its error names the part */
} Copy;

static gboolean
copy_chunk (const RwRows *chunk, gpointer copy, GError **error)
{
  Copy *self = copy;
  RwRows rows
      = { chunk->data, chunk->n_rows, self->blob->dim, self->blob->row_stride, chunk->format };
  if (rows.dim != chunk->dim || rows.stride != chunk->stride)
    {
      if (!rw_scratch_reserve (&self->cut, rows.n_rows, rows.stride, error))
        return FALSE;
      rw_rows_cut_columns (chunk, self->blob->first_column, rows.dim, self->cut.data);
      rows.data = self->cut.data;
    }
  self->has_sink_failed = !self->sink (&rows, self->sink_data, error);
  return !self->has_sink_failed;
}

static gboolean
copy_rows (gpointer copy, RwRowSink sink, gpointer sink_data, GError **error)
{
  Copy *self = copy;
  self->sink = sink;
  self->sink_data = sink_data;
  gboolean ok = rw_blob_read (self->origin, self->source->file, self->blob->first_row,
                              self->blob->rows, copy_chunk, self, error);
  g_free (self->cut.data);
  return ok || (!self->has_sink_failed && rw_fail_in (error, "%s: ", self->source->path));
}

/* The head holds the checksums, so it is written last. */
static gboolean
write_part (const Source *source, Part *part, GError **error)
{
  RwManifest *manifest = &part->manifest;
  for (gsize i = 0; i < manifest->blobs.length; i++)
    {
      RwBlob *blob = &manifest->blobs.items[i];
      Copy copy = { source, part->origins->pdata[i], .blob = blob };
      blob->checksum = copy.origin->checksum;
      if (rw_format_stores_blob (manifest, blob)
          && !rw_blob_write_from (blob, copy_rows, &copy, part->file, error))
        return FALSE;
    }

  g_autoptr (GBytes) head = rw_format_encode_head (manifest, error);
  return head != NULL && rw_output_file_pad (part->file, manifest->file_bytes, error)
         && rw_output_file_finish (part->file, head, error);
}

/* Of all the remote parts together. */
typedef struct
{
  RwProgressFunc report; /* nullable */
  gpointer user_data;
  guint64 done, total;
} Progress;

static gboolean
report_progress (guint64 done, G_GNUC_UNUSED guint64 total, gpointer progress)
{
  const Progress *self = progress;
  return self->report == NULL || self->report (self->done + done, self->total, self->user_data);
}

static gboolean
start_part (const Source *source, GPtrArray *parts, guint index, Progress *progress, GError **error)
{
  Part *part = parts->pdata[index];
  for (guint i = 0; i < index; i++)
    if (rw_output_file_is_at (((Part *) parts->pdata[i])->file, part->path))
      return rw_fail (error, RW_ERROR_INVALID, "%s: the parts need a file each", part->path);

  part->file = rw_output_file_new (part->path, &rw_model_file_kind, part->manifest.file_bytes,
                                   index > 0 ? report_progress : NULL, progress, error);
  if (part->file != NULL && rw_output_file_is_at (part->file, source->path))
    return rw_fail (error, RW_ERROR_INVALID, "%s: a part would replace the whole model",
                    part->path);
  progress->total += index > 0 ? part->manifest.file_bytes : 0;
  return part->file != NULL;
}

/* The compute part is the first of @parts, and the last to appear. */
static gboolean
write_parts (const Source *source, GPtrArray *parts, Progress *progress, GError **error)
{
  for (guint i = 0; i < parts->len; i++)
    if (!start_part (source, parts, i, progress, error))
      return FALSE;

  for (guint i = 0; i < parts->len; i++)
    {
      Part *part = parts->pdata[i];
      if (!write_part (source, part, error))
        return FALSE;
      progress->done += i > 0 ? part->manifest.file_bytes : 0;
    }

  for (guint i = parts->len; i-- > 0;)
    if (!rw_output_file_put_in_place (((Part *) parts->pdata[i])->file, error))
      return FALSE;
  return TRUE;
}

/* @plan is nullable. */
static gboolean
split (const char *path, const RwShardPlan *plan, const char *compute_path, const char *remote_path,
       Progress progress, GError **error)
{
  g_autoptr (RwInputFile) file = rw_input_file_open (path, error);
  RwFileHead head;
  g_autoptr (RwModel) model = file != NULL ? rw_model_read_head (file, &head, error) : NULL;
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GPtrArray) parts = g_ptr_array_new_with_free_func (free_part);
  Source source = { path, file, model, arena };
  if (model == NULL || !check_splittable (model->manifest, error)
      || !plan_part (parts, &source, RW_MODEL_PART_COMPUTE, compute_path, error)
      || !(plan != NULL ? plan_shards (parts, &source, plan, remote_path, error)
                        : plan_part (parts, &source, RW_MODEL_PART_REMOTE, remote_path, error)))
    return rw_fail_in (error, "%s: ", path);
  return write_parts (&source, parts, &progress, error);
}

gboolean
rw_split_model_file (const char *path, const char *compute_path, const char *remote_path,
                     RwProgressFunc progress, gpointer user_data, GError **error)
{
  g_return_val_if_fail (path != NULL && compute_path != NULL && remote_path != NULL, FALSE);
  return split (path, NULL, compute_path, remote_path,
                (Progress){ progress, .user_data = user_data }, error);
}

gboolean
rw_split_model_file_by_plan (const char *path, const RwShardPlan *plan, const char *compute_path,
                             const char *remote_path, RwProgressFunc progress, gpointer user_data,
                             GError **error)
{
  g_return_val_if_fail (path != NULL && plan != NULL, FALSE);
  g_return_val_if_fail (compute_path != NULL && remote_path != NULL, FALSE);
  return split (path, plan, compute_path, remote_path,
                (Progress){ progress, .user_data = user_data }, error);
}
