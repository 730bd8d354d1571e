/* Writing a model file. Everything that can be checked is, before a byte is written. */
#include "runtime/cuda/rw-gpu-choice.h"
#include "runtime/file/rw-blob.h"
#include "runtime/file/rw-format.h"
#include "runtime/file/rw-packing.h"
#include "runtime/file/rw-state-dict.h"
#include "runtime/model/rw-model-private.h"
#include "runtime/plan/rw-bounds.h"
#include "runtime/program/rw-output-file.h"
#include "runtime/program/rw-program.h"
#include "runtime/wire/rw-fail.h"

typedef struct
{
  const RwModel *model;
  RwExportOptions options;
  RwRowFormat asked_format; /* if options.layout is set */

  RwArena *arena;
  RwModel
      *completed; /* nullable: the caller's model, with what options.source adds to its config */
  char **keys;    /* of each weight in options.source */
  GPtrArray *readers; /* one for each weight, if weights are written */
  RwDeviceRecord device;
  RwManifest manifest;

  RwOutputFile *file;
} Export;

static void
clear_export (Export *self)
{
  g_clear_pointer (&self->completed, rw_model_unref);
  g_strfreev (self->keys);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Export, clear_export)

static gboolean
read_options (Export *self, const RwExportOptions *given, GError **error)
{
  RwExportOptions *options = &self->options;
  *options = given != NULL ? *given : (RwExportOptions){ 0 };
  if ((options->source != NULL) + (options->init_seed != NULL) + !!options->no_weights > 1)
    return rw_fail (error, RW_ERROR_INVALID, "set only one of source, init_seed and no_weights");

  if (options->bounds == NULL)
    options->bounds = rw_model_get_bounds (self->model);
  if (options->metadata == NULL && self->model->manifest != NULL)
    options->metadata = &self->model->manifest->metadata;
  return rw_model_check_is_no_shard (self->model, error)
         && rw_packing_check (options->packing, error)
         && (options->layout == NULL
             || rw_row_format_from_layout (*options->layout, &self->asked_format, error));
}

/* A file's record is kept whole, wherever the model was opened. */
static gboolean
find_own_record (const RwModel *model, RwDeviceRecord *record, GError **error)
{
  RwDevice device = rw_device_cpu;
  if (model->manifest != NULL)
    *record = *model->manifest->recorded_device;
  else if (model->device.type == RW_DEVICE_TYPE_CUDA)
    *record = rw_device_describe (&model->device);
  else if (model->recorded_device == NULL
           || rw_device_parse (model->recorded_device, &device, error))
    *record = rw_device_to_record (&device);
  else
    return rw_fail_in (error, "name a device to record: ");
  return TRUE;
}

static gboolean
choose_recorded_device (Export *self, GError **error)
{
  const RwExportOptions *options = &self->options;
  if (options->device != NULL)
    {
      self->device = rw_device_describe (options->device);
      return rw_device_check (options->device, error);
    }

  if (!find_own_record (self->model, &self->device, error))
    return FALSE;
  if (self->device.type == RW_DEVICE_TYPE_META && !options->no_weights)
    self->device = rw_device_to_record (&rw_device_cpu);
  return TRUE;
}

static RwRowReader *
new_reader (const Export *self, const RwWeight *weight, GError **error)
{
  const RwExportOptions *options = &self->options;
  if (self->keys != NULL)
    return rw_row_reader_new_from_source (weight, options->source, self->keys[weight->place],
                                          options->packing,
                                          options->layout ? &self->asked_format : NULL, error);
  if (options->init_seed != NULL)
    return rw_row_reader_new_initial (weight, *options->init_seed, error);
  return rw_row_reader_new_stored (weight, error);
}

/* Nothing is rounded or requantised unless the caller or the config asks for it. */
static RwRowFormat
choose_format (const Export *self, const RwWeight *weight, RwRowFormat incoming)
{
  RwRowFormat configured = weight->rows.format;
  if (weight->kind != RW_WEIGHT_KIND_TABLE)
    return configured;
  if (self->options.layout != NULL)
    return incoming == RW_ROW_INT8_FUSED && self->asked_format == RW_ROW_INT8 ? incoming
                                                                              : self->asked_format;

  gboolean needs_quantising
      = rw_row_format_is_quantised (configured) && !rw_row_format_is_quantised (incoming);
  return incoming == RW_ROW_FP32 || needs_quantising ? configured : incoming;
}

/* Padding a longer row would seldom spare a lookup a cache line. */
static gsize
choose_stride (const Export *self, const RwWeight *weight, RwRowFormat format)
{
  gsize n_bytes = rw_row_bytes (format, weight->rows.dim);
  gboolean is_padded
      = self->options.pad_rows && weight->kind == RW_WEIGHT_KIND_TABLE && n_bytes < RW_CACHE_LINE;
  return is_padded ? (gsize) 1 << g_bit_storage (n_bytes - 1) : n_bytes;
}

static gboolean
plan_blobs (Export *self, GError **error)
{
  RwBlobList *blobs = &self->manifest.blobs;
  if (!rw_model_list_blobs (self->model, self->arena, blobs, error))
    return FALSE;

  for (gsize i = 0; i < blobs->length; i++)
    {
      const RwWeight *weight = self->model->tables.weights->pdata[i];
      RwRowFormat incoming = RW_ROW_FP32;
      if (self->manifest.has_weights)
        {
          RwRowReader *reader = new_reader (self, weight, error);
          if (reader == NULL)
            return FALSE;
          g_ptr_array_add (self->readers, reader);
          incoming = reader->format;
        }

      RwBlob *blob = &blobs->items[i];
      RwRowFormat format = choose_format (self, weight, incoming);
      blob->layout = (RwRowLayout) format;
      blob->row_stride = (gint64) choose_stride (self, weight, format);
      blob->bytes = blob->rows * blob->row_stride;
      rw_format_choose_blocks (blob);
    }
  return TRUE;
}

static gboolean
plan_manifest (Export *self, GError **error)
{
  const RwPlan *plan = self->model->whole_plan;
  RwManifest *manifest = &self->manifest;
  *manifest = (RwManifest){
    .recorded_device = &self->device,
    .has_weights = !self->options.no_weights,
    .bounds = (RwBounds *) self->options.bounds,
  };
  if (self->options.metadata != NULL)
    manifest->metadata = *self->options.metadata;

  g_autofree RwPlanBounds *bounds = rw_plan_bounds_new (plan, manifest->bounds, error);
  if (bounds == NULL || !plan_blobs (self, error)
      || !rw_plan_infer_shapes (plan, bounds, &manifest->blobs, self->arena,
                                &manifest->bound_shapes, error)
      || !rw_sample_plan (self->model, &self->options, self->readers, self->arena,
                          &manifest->sample, error))
    return FALSE;

  manifest->config
      = rw_model_config_to_envelope (self->model->config, RW_PROTOCOL_COMPACT, self->arena, error);
  return manifest->config != NULL && rw_format_lay_out (manifest, error);
}

static void
report_table (const Export *self, const RwBlob *blob, const RwRowErrors *errors)
{
  RwTableReport report = {
    .name = blob->name.data,
    .n_rows = blob->rows,
    .dim = blob->dim,
    .layout = blob->layout,
    .n_bytes = blob->bytes,
    .largest_error = errors->largest,
    .mean_error = errors->sum / ((double) blob->rows * blob->dim),
  };
  self->options.report (&report, self->options.user_data);
}

static gboolean
write_blob (Export *self, RwBlob *blob, const RwRowReader *reader, GError **error)
{
  gboolean is_reported = self->options.report != NULL && blob->kind == RW_WEIGHT_KIND_TABLE;
  RwStoredSample *sample = self->manifest.sample;
  RwRowErrors errors = { 0 };

  if (!rw_blob_write (blob, reader, is_reported || sample != NULL ? &errors : NULL, self->file,
                      error))
    return FALSE;

  if (sample != NULL)
    sample->blobs.items[blob - self->manifest.blobs.items].largest_error += errors.largest;
  if (is_reported)
    report_table (self, blob, &errors);
  return TRUE;
}

static gboolean
replay (const Export *self, const char *path, GError **error)
{
  g_autoptr (RwModel) model
      = rw_model_open (rw_output_file_get_temporary_path (self->file), &rw_device_cpu, error);
  return (model != NULL && rw_model_replay_sample (model, self->options.replay, error))
         || rw_fail_in (error, "%s was not written: ", path);
}

/* The head comes first but holds the checksums, so it is written last, over zeros. */
static gboolean
write_file (Export *self, const char *path, GError **error)
{
  RwManifest *manifest = &self->manifest;
  g_autoptr (RwOutputFile) file
      = rw_output_file_new (path, &rw_model_file_kind, manifest->file_bytes, self->options.progress,
                            self->options.user_data, error);
  if (file == NULL)
    return FALSE;

  self->file = file;
  for (guint i = 0; i < self->readers->len; i++)
    if (!write_blob (self, &manifest->blobs.items[i], self->readers->pdata[i], error))
      return FALSE;

  g_autoptr (GBytes) head = rw_format_encode_head (manifest, error);
  return head != NULL && rw_output_file_pad (file, manifest->file_bytes, error)
         && rw_output_file_finish (file, head, error)
         && (self->options.replay == NULL || replay (self, path, error))
         && rw_output_file_put_in_place (file, error);
}

static gboolean
find_keys (Export *self, GError **error)
{
  const RwExportOptions *options = &self->options;
  if (options->source == NULL)
    return TRUE;

  g_autoptr (RwModelConfig) config
      = rw_model_complete_config (self->model, options->source, options->weights_prefix, error);
  if (config == NULL || (self->completed = rw_model_new_on_meta (config, error)) == NULL)
    return FALSE;

  self->model = self->completed;
  self->keys = rw_model_find_weights (self->model, options->source, options->weights_prefix, error);
  return self->keys != NULL
         && rw_check_no_sparse_state_is_left (self->model, options, self->keys, error);
}

gboolean
rw_model_export (const RwModel *self, const char *path, const RwExportOptions *options,
                 GError **error)
{
  g_return_val_if_fail (self != NULL && path != NULL, FALSE);

  G_GNUC_UNUSED g_autoptr (RwChangeLock) lock = rw_table_store_stop_changes (&self->tables);
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GPtrArray) readers = g_ptr_array_new_with_free_func (g_free);
  g_auto (Export) export = { .model = self, .arena = arena, .readers = readers };
  return read_options (&export, options, error) && choose_recorded_device (&export, error)
         && find_keys (&export, error) && plan_manifest (&export, error)
         && write_file (&export, path, error);
}

static gboolean
append_ids (const RwRows *chunk, gpointer end, G_GNUC_UNUSED GError **error)
{
  *(gpointer *) end = mempcpy (*(gpointer *) end, chunk->data, chunk->n_rows * chunk->stride);
  return TRUE;
}

static gboolean
preview (const RwRowReader *reader, const RwRowSelection *wanted, GError **error)
{
  gpointer end = wanted->ids;
  if (reader->weight->kind == RW_WEIGHT_KIND_ID_MAP)
    return end == NULL || rw_row_stream (reader, RW_ROW_INT64, NULL, append_ids, &end, error);
  return rw_row_reader_gather (reader, wanted->rows, wanted->n_rows, wanted->values, error);
}

gboolean
rw_model_preview_rows (const RwModel *self, const RwExportOptions *options,
                       const RwRowSelection *selections, GError **error)
{
  g_return_val_if_fail (self != NULL && selections != NULL, FALSE);

  G_GNUC_UNUSED g_autoptr (RwChangeLock) lock = rw_table_store_stop_changes (&self->tables);
  g_auto (Export) export = { .model = self };
  if (!read_options (&export, options, error) || !find_keys (&export, error))
    return FALSE;

  for (guint i = 0; i < self->tables.weights->len; i++)
    {
      const RwWeight *weight = export.model->tables.weights->pdata[i];
      g_autofree RwRowReader *reader = new_reader (&export, weight, error);
      if (reader == NULL || !preview (reader, &selections[i], error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
is_config_file (const char *path)
{
  g_autoptr (GBytes) bytes = rw_read_file (path, RW_DEFAULT_MAX_BYTES, NULL);
  g_autoptr (RwModelConfig) config = bytes != NULL ? rw_model_config_parse (bytes, NULL) : NULL;
  return config != NULL;
}

gboolean
rw_model_config_save (const RwModelConfig *self, const char *path, RwProtocol protocol,
                      GError **error)
{
  g_return_val_if_fail (self != NULL && path != NULL, FALSE);

  g_autoptr (GBytes) bytes = rw_model_config_serialize (self, protocol, error);
  static const RwFileKind kind = { "a config", NULL, is_config_file };
  return bytes != NULL && rw_output_file_save (path, &kind, bytes, error);
}
