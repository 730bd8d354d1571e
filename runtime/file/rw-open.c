#include "runtime/file/rw-open.h"

#include "runtime/cuda/rw-cuda-backend.h"
#include "runtime/cuda/rw-gpu-choice.h"
#include "runtime/cuda/rw-gpu-placement.h"
#include "runtime/file/rw-blob.h"
#include "runtime/file/rw-file-image.h"
#include "runtime/file/rw-lease.h"
#include "runtime/plan/rw-bounds.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-archive.h>

static gboolean
check_match (const RwBlob *blob, const RwWeight *weight, GError **error)
{
  if (!g_str_equal (blob->name.data, weight->name))
    return rw_fail (error, RW_ERROR_CORRUPT, "its modules have '%s' in that place", weight->name);
  if (blob->kind != weight->kind)
    return rw_fail (error, RW_ERROR_CORRUPT, "its kind must be %s",
                    rw_enum_get_name (&rw_weight_kind_descriptor, weight->kind));
  if ((guint64) blob->rows != weight->rows.n_rows || (gsize) blob->dim != weight->rows.dim)
    return rw_fail (error, RW_ERROR_CORRUPT,
                    "its shape is [%" G_GINT64_FORMAT
                    ", %d], but its module calls for [%" G_GUINT64_FORMAT ", %zu]",
                    blob->rows, blob->dim, weight->rows.n_rows, weight->rows.dim);
  return TRUE;
}

static gboolean
check_bounds (const RwModel *self, GError **error)
{
  g_autofree RwPlanBounds *bounds = rw_plan_bounds_new (self->plan, self->manifest->bounds, error);
  return bounds != NULL;
}

/* Gives each weight the layout that it has in the file. */
static gboolean
match_blobs (RwModel *self, GError **error)
{
  const RwBlobList *blobs = &self->manifest->blobs;
  if (blobs->length != self->tables.weights->len)
    return rw_fail (error, RW_ERROR_CORRUPT, "it lists %zu weights, but its modules have %u",
                    blobs->length, self->tables.weights->len);

  for (gsize i = 0; i < blobs->length; i++)
    {
      const RwBlob *blob = &blobs->items[i];
      RwWeight *weight = self->tables.weights->pdata[i];
      if (!check_match (blob, weight, error))
        return rw_fail_in (error, "weight '%s': ", blob->name.data);
      weight->rows.format = (RwRowFormat) blob->layout;
      weight->rows.stride = blob->row_stride;
    }
  return TRUE;
}

RwModel *
rw_model_read_head (const RwInputFile *file, RwFileHead *head, GError **error)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  RwDevice recorded;
  if (!rw_format_read_head (file, arena, head, error)
      || !rw_device_from_record (head->manifest->recorded_device, &recorded, error))
    return NULL;

  g_autoptr (RwModelConfig) config = rw_model_config_from_envelope (head->manifest->config, error);
  g_autoptr (RwModel) self = config != NULL ? rw_model_new_on_meta (config, error) : NULL;
  if (self == NULL)
    return NULL;

  self->manifest = head->manifest;
  self->tables.revision = rw_format_get_revision (head->manifest);
  self->manifest_arena = g_steal_pointer (&arena);
  g_free (self->recorded_device);
  self->recorded_device = rw_device_to_string (&recorded);
  if (!check_bounds (self, error)
      || (self->manifest->shard != NULL && !rw_model_take_shards (self, error))
      || !match_blobs (self, error))
    return rw_fail_in_null (error, "manifest: ");
  return g_steal_pointer (&self);
}

static gboolean
bind_weight (RwWeight *weight, const RwBlob *blob, const RwInputFile *file, GBytes *image,
             const RwFileWatch *watch, GError **error)
{
  if (blob->kind == RW_WEIGHT_KIND_PRELOAD)
    return rw_weight_preload (weight, blob, file, error);

  guint64 start = rw_blob_locate_checksums (blob);
  g_autoptr (GBytes) rows = g_bytes_new_from_bytes (image, blob->offset, blob->bytes);
  g_autoptr (GBytes) checksums
      = blob->has.block_rows
            ? g_bytes_new_from_bytes (image, start, rw_blob_find_end (blob) - start)
            : NULL;
  if (watch != NULL)
    return rw_weight_bind_on_demand (weight, blob, file, watch, 0, rows, checksums, error);
  return rw_weight_bind_blocks (weight, blob, 0, rows, checksums, error);
}

static gboolean
bind_weights (RwModel *self, const RwInputFile *file, RwLoad load, GError **error)
{
  if (!self->manifest->has_weights)
    return rw_fail (error, RW_ERROR_NOT_FOUND,
                    "it was exported with no weights, so it opens only on meta");

  const RwFileWatch *watch = NULL;
  g_autoptr (GBytes) mapping = rw_file_image_new (file, load, &watch, error);
  gboolean ok = mapping != NULL;
  for (guint i = 0; ok && i < self->tables.weights->len; i++)
    ok = bind_weight (self->tables.weights->pdata[i], &self->manifest->blobs.items[i], file,
                      mapping, watch, error);
  return ok;
}

static gboolean
check_is_no_delta (const RwManifest *manifest, GError **error)
{
  return manifest->delta == NULL
         || rw_fail (
             error, RW_ERROR_INVALID,
             "it is a delta, and holds only some rows; `recwire apply` makes a model of it");
}

/* Deltas change the rows in place, so they must be in the process's own memory. */
static gboolean
choose_load_for_deltas (RwModel *self, const RwDevice *device, GError **error)
{
  if (device->type != RW_DEVICE_TYPE_CPU || self->load == RW_LOAD_ON_DEMAND)
    return rw_fail (error, RW_ERROR_UNSUPPORTED,
                    "tables that are %s cannot take deltas; write the next file with `recwire "
                    "apply`, and load that",
                    self->load == RW_LOAD_ON_DEMAND ? "loaded on demand" : "not on the CPU");
  self->load = RW_LOAD_HUGE_PAGES;
  return TRUE;
}

static gboolean
check_has_tables (const RwModel *self, const RwDevice *wanted, GError **error)
{
  if (wanted != NULL && wanted->type == RW_DEVICE_TYPE_META)
    return TRUE;
  if (self->manifest->part != RW_MODEL_PART_COMPUTE)
    return check_is_no_delta (self->manifest, error);
  return rw_fail (error, RW_ERROR_NOT_FOUND,
                  "it is the compute part of a split model, and has no tables: they are in the "
                  "remote part, and it runs only with the address that serves them");
}

/* A lease holds a writer back for 45 seconds, and a copy of more than this might take longer. */
#define MOST_LEASED_BYTES ((guint64) 16 << 30)

/* Where Linux grants no lease, only a copy keeps the rows from changing with the file. A GPU has
 * its own copy of all but the id maps. */
static gboolean
needs_copy (const RwModel *self, const RwInputFile *file, const RwDevice *device)
{
  if ((rw_lease_is_held (file) && file->size <= MOST_LEASED_BYTES)
      || self->load == RW_LOAD_HUGE_PAGES || self->load == RW_LOAD_ON_DEMAND)
    return FALSE;

  gboolean has_id_maps = FALSE;
  for (gsize i = 0; i < self->manifest->blobs.length; i++)
    has_id_maps |= self->manifest->blobs.items[i].kind == RW_WEIGHT_KIND_ID_MAP;
  return device->type == RW_DEVICE_TYPE_CPU || has_id_maps;
}

/* @server_bytes is NULL unless the model is to be served: see rw_model_open_to_serve(). */
static gboolean
load_weights (RwModel *self, const RwInputFile *file, const RwDevice *device,
              const guint64 *server_bytes, GError **error)
{
  if (server_bytes == NULL)
    return bind_weights (self, file, self->load, error);

  gboolean copy_fits
      = rw_load_choose (RW_LOAD_AUTO, file->size + *server_bytes) != RW_LOAD_ON_DEMAND;
  if (self->load == RW_LOAD_HUGE_PAGES && *server_bytes > 0 && !copy_fits)
    return rw_fail (error, RW_ERROR_NO_MEMORY,
                    "its tables do not fit in memory beside those that are being served; restart "
                    "the server instead");
  if (!bind_weights (self, file, self->load, error))
    return FALSE;
  if (!needs_copy (self, file, device))
    return TRUE;
  self->load = copy_fits ? RW_LOAD_HUGE_PAGES : RW_LOAD_ON_DEMAND;
  return bind_weights (self, file, self->load, error);
}

static RwModel *
open_model (const char *path, const RwOpenOptions *options, const guint64 *server_bytes,
            GError **error)
{
  g_autoptr (RwInputFile) file = rw_input_file_open (path, error);
  RwFileHead head;
  g_autoptr (RwModel) self = file != NULL ? rw_model_read_head (file, &head, error) : NULL;

  RwDevice device;
  if (self == NULL || !check_has_tables (self, options->device, error)
      || !rw_device_choose_by_record (options->device, self->manifest->recorded_device, &device,
                                      &self->warning, error))
    return NULL;

  /* A GPU reads each table once, as it uploads it. */
  self->load = device.type == RW_DEVICE_TYPE_CPU ? rw_load_choose (options->load, file->size)
                                                 : RW_LOAD_MAP;
  if (options->takes_deltas && !choose_load_for_deltas (self, &device, error))
    return NULL;
  if ((device.type != RW_DEVICE_TYPE_META
       && !load_weights (self, file, &device, server_bytes, error))
      || !rw_weights_divide (self->tables.weights, self->whole_plan, &device, options->gpu_memory,
                             &self->warning, error)
      || !rw_weights_place (self->tables.weights, &device, error)
      || (options->takes_deltas && !rw_table_store_allow_changes (&self->tables, error)))
    return NULL;

  rw_model_set_device (self, &device);
  if (self->manifest->part == RW_MODEL_PART_REMOTE && self->manifest->shard == NULL)
    self->plan = rw_plan_select (self->whole_plan, &(RwSelection){ .as_blocks = TRUE });
  return g_steal_pointer (&self);
}

gboolean
rw_open_options_read (const RwOpenOptions *given, RwOpenOptions *options, GError **error)
{
  *options = given != NULL ? *given : (RwOpenOptions){ 0 };
  return (guint) options->load <= RW_LOAD_ON_DEMAND
         || rw_fail (error, RW_ERROR_INVALID, "%d is not an RwLoad", (int) options->load);
}

static RwModel *
open_named (const char *path, const RwOpenOptions *options, const guint64 *server_bytes,
            GError **error)
{
  RwOpenOptions checked;
  if (!rw_open_options_read (options, &checked, error))
    return NULL;

  RwModel *self = open_model (path, &checked, server_bytes, error);
  return self != NULL ? self : rw_fail_in_null (error, "%s: ", path);
}

RwModel *
rw_model_open_with_options (const char *path, const RwOpenOptions *options, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);
  return open_named (path, options, NULL, error);
}

RwModel *
rw_model_open_to_serve (const char *path, const RwOpenOptions *options, guint64 server_bytes,
                        GError **error)
{
  return open_named (path, options, &server_bytes, error);
}

RwModel *
rw_model_open (const char *path, const RwDevice *device, GError **error)
{
  const RwOpenOptions options = { .device = device };
  return rw_model_open_with_options (path, &options, error);
}

RwLoad
rw_model_get_load (const RwModel *self)
{
  return self->load;
}

static gboolean
bind_preload_blobs (RwModel *self, const RwInputFile *file, GError **error)
{
  for (guint i = 0; i < self->tables.weights->len; i++)
    {
      const RwBlob *blob = &self->manifest->blobs.items[i];
      if (blob->kind == RW_WEIGHT_KIND_PRELOAD
          && !rw_weight_preload (self->tables.weights->pdata[i], blob, file, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
check_can_compute (const RwManifest *manifest, GError **error)
{
  if (manifest->part == RW_MODEL_PART_REMOTE)
    return rw_fail (error, RW_ERROR_INVALID,
                    "it is the remote part of a split model: serve it, and give its address to "
                    "the compute part");
  if (manifest->part == RW_MODEL_PART_WHOLE && !manifest->has_weights)
    return rw_fail (error, RW_ERROR_NOT_FOUND,
                    "it was exported with no weights, so no server can have its tables");
  return check_is_no_delta (manifest, error);
}

RwModel *
rw_model_open_without_tables (const char *path, GError **error)
{
  g_autoptr (RwInputFile) file = rw_input_file_open (path, error);
  RwFileHead head;
  g_autoptr (RwModel) self = file != NULL ? rw_model_read_head (file, &head, error) : NULL;
  if (self == NULL || !check_can_compute (self->manifest, error)
      || !bind_preload_blobs (self, file, error))
    return rw_fail_in_null (error, "%s: ", path);
  return g_steal_pointer (&self);
}
