/* Writing a model's weights as safetensors. */
#include "runtime/base/rw-memory.h"
#include "runtime/file/rw-packing.h"
#include "runtime/file/rw-safetensors-file.h"
#include "runtime/model/rw-model-private.h"
#include "runtime/program/rw-output-file.h"
#include "runtime/tables/rw-row-stream.h"
#include "runtime/wire/rw-fail.h"

#define HEADER_ALIGNMENT 8

typedef struct
{
  const RwWeight *weight;
  RwRowFormat format;
  RwPackedTensor packed;
  RwOutputFile *file; /* while it is written */
} Tensor;

static gboolean
append_tensors (GArray *tensors, const RwWeight *weight, const RwSaveWeightsOptions *options,
                GError **error)
{
  RwRowFormat format = weight->rows.format;
  if (options->layout != NULL && weight->kind == RW_WEIGHT_KIND_TABLE
      && !rw_row_format_from_layout (*options->layout, &format, error))
    return FALSE;
  format = rw_packing_adjust_format (options->packing, format);

  RwPackedForm form = rw_row_format_is_quantised (format)
                          ? rw_packed_form_bytes (options->packing, format, weight->rows.dim)
                          : rw_packed_form_plain (format, weight->rows.dim);
  for (gsize i = 0; i < form.n_tensors; i++)
    {
      Tensor tensor = { .weight = weight, .format = format, .packed = form.tensors[i] };
      g_array_append_val (tensors, tensor);
    }
  return TRUE;
}

/* With the widest elements first, every tensor is aligned for readers that map the file. */
static int
compare_element_sizes (gconstpointer first, gconstpointer second)
{
  return ((const Tensor *) second)->packed.dtype.bits - ((const Tensor *) first)->packed.dtype.bits;
}

static gboolean
describe_tensor (const Tensor *tensor, gint64 *end, RwArena *arena, RwSafetensorsEntry *entry,
                 GError **error)
{
  gboolean has_ids = tensor->weight->kind == RW_WEIGHT_KIND_ID_MAP;
  gboolean is_vector
      = has_ids ? !tensor->weight->ids.is_column : tensor->weight->kind == RW_WEIGHT_KIND_PRELOAD;
  gint64 n_rows = (gint64) tensor->weight->rows.n_rows;
  if (!RW_LIST_ALLOCATE (&entry->shape, is_vector ? 1 : 2, arena, error)
      || !RW_LIST_ALLOCATE (&entry->data_offsets, 2, arena, error))
    return FALSE;

  entry->dtype = rw_string (rw_safetensors_dtype_get_name (tensor->packed.dtype));
  entry->shape.items[0] = n_rows;
  if (!(has_ids && is_vector))
    entry->shape.items[entry->shape.length - 1]
        = (gint64) rw_packed_tensor_get_n_columns (&tensor->packed);
  entry->data_offsets.items[0] = *end;
  entry->data_offsets.items[1] = *end += n_rows * (gint64) tensor->packed.row_bytes;
  return TRUE;
}

/* Returns: (nullable): the header, behind its length. */
static GBytes *
encode_head (const GArray *tensors, gint64 *data_bytes, GError **error)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  RwSafetensorsHeader header;
  if (!RW_MAP_ALLOCATE (&header, tensors->len, arena, error))
    return NULL;

  for (gsize i = 0; i < header.length; i++)
    {
      const Tensor *tensor = &g_array_index (tensors, Tensor, i);
      if (!rw_arena_format (arena, &header.keys[i], error, "%s%s", tensor->weight->name,
                            tensor->packed.suffix)
          || !describe_tensor (tensor, data_bytes, arena, &header.values[i], error))
        return NULL;
    }

  g_autoptr (GBytes) json
      = rw_encode (&rw_safetensors_header_descriptor, &header, RW_PROTOCOL_JSON, error);
  if (json == NULL)
    return NULL;

  gsize json_bytes = g_bytes_get_size (json);
  guint64 length = rw_round_up (json_bytes, HEADER_ALIGNMENT);
  GString *head = g_string_new_len ((const char *) &length, sizeof length);
  g_string_append_len (head, g_bytes_get_data (json, NULL), (gssize) json_bytes);
  g_string_append_printf (head, "%*s", (int) (length - json_bytes), "");
  return g_string_free_to_bytes (head);
}

static gboolean
write_chunk (const RwRows *chunk, gpointer user_data, GError **error)
{
  const Tensor *tensor = user_data;
  gsize n_bytes = chunk->n_rows * tensor->packed.row_bytes;
  g_autofree guint8 *packed = g_malloc (n_bytes);
  rw_packed_tensor_pack (&tensor->packed, chunk->data, chunk->stride, chunk->n_rows, packed);
  return rw_output_file_append (tensor->file, packed, n_bytes, error);
}

static gboolean
write_tensor (Tensor tensor, RwOutputFile *file, GError **error)
{
  tensor.file = file;
  g_autofree RwRowReader *reader = rw_row_reader_new_stored (tensor.weight, error);
  return reader != NULL && rw_row_stream (reader, tensor.format, NULL, write_chunk, &tensor, error);
}

static gboolean
is_safetensors_file (const char *path)
{
  g_autoptr (RwSafetensorsFile) file = rw_safetensors_file_open (path, NULL);
  return file != NULL;
}

static const RwFileKind safetensors_kind
    = { "a safetensors file", ".safetensors", is_safetensors_file };

static gboolean
write_file (const GArray *tensors, const char *path, const RwSaveWeightsOptions *options,
            GError **error)
{
  gint64 data_bytes = 0;
  g_autoptr (GBytes) head = encode_head (tensors, &data_bytes, error);
  if (head == NULL)
    return FALSE;

  gsize head_bytes = g_bytes_get_size (head);
  g_autoptr (RwOutputFile) file
      = rw_output_file_new (path, &safetensors_kind, head_bytes + data_bytes, options->progress,
                            options->user_data, error);
  gboolean ok = file != NULL && rw_output_file_pad (file, head_bytes, error);
  for (guint i = 0; ok && i < tensors->len; i++)
    ok = write_tensor (g_array_index (tensors, Tensor, i), file, error);
  return ok && rw_output_file_commit (file, head, error);
}

gboolean
rw_model_save_weights (const RwModel *self, const char *path, const RwSaveWeightsOptions *options,
                       GError **error)
{
  g_return_val_if_fail (self != NULL && path != NULL, FALSE);

  RwSaveWeightsOptions checked = options != NULL ? *options : (RwSaveWeightsOptions){ 0 };
  if (!rw_model_check_is_no_shard (self, error) || !rw_packing_check (checked.packing, error))
    return FALSE;
  if (self->device.type == RW_DEVICE_TYPE_META)
    return rw_fail (error, RW_ERROR_DEVICE, "a model on meta has no weights to save");

  G_GNUC_UNUSED g_autoptr (RwChangeLock) lock = rw_table_store_stop_changes (&self->tables);
  g_autoptr (GArray) tensors = g_array_new (FALSE, FALSE, sizeof (Tensor));
  for (guint i = 0; i < self->tables.weights->len; i++)
    if (!append_tensors (tensors, self->tables.weights->pdata[i], &checked, error))
      return FALSE;
  g_array_sort (tensors, compare_element_sizes);
  return write_file (tensors, path, &checked, error);
}
