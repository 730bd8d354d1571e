#include "tests/runtime/models.h"

#include <math.h>

RwModel *
try_model (const char *json, const RwDevice *device, GError **error)
{
  g_autoptr (GBytes) bytes = json_bytes (json);
  g_autoptr (RwModelConfig) config = rw_model_config_parse (bytes, error);
  return config != NULL ? rw_model_new (config, device, error) : NULL;
}

RwModel *
new_model (const char *json, const RwDevice *device)
{
  GError *error = NULL;
  RwModel *model = try_model (json, device, &error);
  REQUIRE_OK (model, error);
  return model;
}

typedef struct
{
  RwWeightSource parent;
  RwArena *arena;
  RwBlobList blobs;
} CountingSource;

static const RwBlob *
find_blob (RwWeightSource *source, const char *name, GError **error)
{
  const RwBlobList *blobs = &((CountingSource *) source)->blobs;
  for (gsize i = 0; i < blobs->length; i++)
    if (g_str_equal (blobs->items[i].name.data, name))
      return &blobs->items[i];
  g_set_error (error, RW_ERROR, RW_ERROR_NOT_FOUND, "no %s", name);
  return NULL;
}

static gboolean
describe_counting (RwWeightSource *source, const char *name, RwTensorInfo *info, GError **error)
{
  const RwBlob *blob = find_blob (source, name, error);
  if (blob != NULL && blob->kind == RW_WEIGHT_KIND_TABLE)
    *info = (RwTensorInfo){ RW_DTYPE_FP32, 2, { blob->rows, blob->dim } };
  else if (blob != NULL && blob->kind == RW_WEIGHT_KIND_ID_MAP)
    *info = (RwTensorInfo){ RW_DTYPE_INT64,
                            g_str_has_suffix (name, "identities") ? 2 : 1,
                            { blob->rows, 1 } };
  else if (blob != NULL)
    *info = (RwTensorInfo){ RW_DTYPE_FP32, 1, { blob->dim } };
  return blob != NULL;
}

static void
fill_id_map (const RwBlob *blob, gint64 first_slot, gsize n_slots, gint64 *values)
{
  gboolean has_rows = g_str_has_suffix (blob->name.data, "mapping");
  for (gint64 slot = first_slot; n_slots-- > 0; slot++)
    *values++ = has_rows ? blob->rows - 1 - slot : 2 * slot;
}

static gboolean
read_counting (RwWeightSource *source, const char *name, guint64 offset, gsize size,
               gpointer buffer, GError **error)
{
  const RwBlob *blob = find_blob (source, name, error);
  if (blob != NULL && blob->kind == RW_WEIGHT_KIND_ID_MAP)
    {
      fill_id_map (blob, (gint64) (offset / sizeof (gint64)), size / sizeof (gint64), buffer);
      return TRUE;
    }
  for (gsize i = 0; blob != NULL && i < size / sizeof (float); i++)
    {
      guint64 place = offset / sizeof (float) + i, row = place / blob->dim;
      ((float *) buffer)[i]
          = blob->kind == RW_WEIGHT_KIND_TABLE ? (float) (row + 1) : powf (10, (float) place);
    }
  return blob != NULL;
}

static void
free_counting (RwWeightSource *source)
{
  rw_arena_free (((CountingSource *) source)->arena);
  g_free (source);
}

RwWeightSource *
new_counting_source (const RwModel *model)
{
  GError *error = NULL;
  RwArena *arena = rw_arena_new ();
  const RwModelDescription *description = rw_model_describe (model, NULL, arena, &error);
  REQUIRE_OK (description, error);

  CountingSource source = {
    { sizeof (RwWeightSource), "counting", describe_counting, read_counting, free_counting, NULL,
      NULL },
    arena,
    description->blobs,
  };
  return g_memdup2 (&source, sizeof source);
}

const char *
export_counting_model (const char *json, const RwExportOptions *options)
{
  g_autoptr (RwModel) model = new_model (json, &rw_device_meta);
  g_autoptr (RwWeightSource) source = new_counting_source (model);
  RwExportOptions full = options != NULL ? *options : (RwExportOptions){ 0 };
  full.size = sizeof full;
  full.source = source;

  GError *error = NULL;
  const char *path = rw_test_scratch_path ("counting.rwm");
  REQUIRE_OK (rw_model_export (model, path, &full, &error), error);
  return path;
}

RwModel *
open_counting_model (const char *json, const RwExportOptions *options)
{
  GError *error = NULL;
  RwModel *model = rw_model_open (export_counting_model (json, options), NULL, &error);
  REQUIRE_OK (model, error);
  return model;
}

RwContext *
new_context (RwModel *model, RwContextOptions options)
{
  GError *error = NULL;
  options.size = sizeof options;
  RwContext *context = rw_context_new (model, &options, &error);
  REQUIRE_OK (context, error);
  return context;
}

RwKeyedJaggedTensor *
new_batch (const char *json)
{
  GError *error = NULL;
  g_autoptr (GBytes) bytes = json_bytes (json);
  g_autoptr (GPtrArray) batches = rw_kjt_parse_batches (bytes, NULL, &error);
  REQUIRE_OK (batches, error);
  return rw_kjt_ref (batches->pdata[0]);
}

char *
try_run (RwContext *context, const char *batch_json, GError **error)
{
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (batch_json);
  g_autoptr (GPtrArray) outputs = rw_context_run (context, batch, error);
  if (outputs == NULL)
    return NULL;

  GString *text = g_string_new (NULL);
  for (guint i = 0; i < outputs->len; i++)
    {
      const DLTensor *matrix = rw_keyed_tensor_get_values (outputs->pdata[i]);
      gint64 width = matrix->shape[1];
      g_string_append (text, i > 0 ? " | " : "");
      for (gint64 j = 0; j < matrix->shape[0] * width; j++)
        g_string_append_printf (text, "%s%g",
                                j == 0           ? ""
                                : j % width == 0 ? "; "
                                                 : " ",
                                ((const float *) matrix->data)[j]);
    }
  return g_string_free (text, FALSE);
}

void
check_run (RwContext *context, const char *batch_json, const char *expected, const char *file,
           int line)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *outputs = try_run (context, batch_json, &error);
  rw_test_check_str (outputs != NULL ? outputs : error->message, expected, file, line,
                     "the output");
}
