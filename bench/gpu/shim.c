/* What a C program would write to run a model on cuda:0, in a form that ctypes can call. A function
 * that fails sets its GError. All that is timed goes through the public API. */
#include "runtime/tables/rw-weight-private.h"

#include <recwire/recwire.h>
#include <string.h>

#define MAX_OUTPUTS 32

static const RwDevice gpu = { RW_DEVICE_TYPE_CUDA, 0 };

const char *bench_list_variants (GError **error);
gboolean bench_choose_variant (const char *name, GError **error);
RwModel *bench_new_model (const char *config_json, GError **error);
RwModel *bench_put_on_gpu (RwModel *model, GError **error);
RwModel *bench_pin (RwModel *model, const char *path, GError **error);
gboolean bench_read_table (RwModel *model, const char *name, float *values, GError **error);
gboolean bench_fill_id_map (RwModel *model, const char *name, const gint64 *ids, GError **error);
gboolean bench_locate_table (RwModel *model, const char *name, gint64 *place, GError **error);
RwKeyedJaggedTensor *bench_new_batch (const char *const *keys, gint64 n_keys, const gint64 *ids,
                                      gint64 n_ids, const gint64 *offsets, gint64 n_offsets,
                                      GError **error);
gboolean bench_forward (RwContext *context, RwKeyedJaggedTensor *batch, float *output,
                        const gint64 *heights, gint64 n_outputs, gint64 width, gpointer stream,
                        GError **error);
gboolean bench_permute (const float *input, gint64 n_rows, const gint64 *offsets, gint64 n_blocks,
                        const gint64 *order, gint64 n_taken, float *output, gint64 width,
                        gpointer stream, GError **error);

static DLTensor *
on_gpu (DLTensor *tensor)
{
  tensor->device = (DLDevice){ kDLCUDA, gpu.id };
  return tensor;
}

/* Spaces part the names. The first is the default. */
const char *
bench_list_variants (G_GNUC_UNUSED GError **error)
{
#define NAME(name, ...) #name " "
  return RW_CUDA_VARIANTS (NAME);
}

/* For the contexts that are made from now on. */
gboolean
bench_choose_variant (const char *name, G_GNUC_UNUSED GError **error)
{
  return g_setenv (RW_CUDA_VARIANT_VARIABLE, name, TRUE);
}

/* Its tables hold initial values. It is on the CPU, so making it disturbs no timing. */
RwModel *
bench_new_model (const char *config_json, GError **error)
{
  g_autoptr (GBytes) json = g_bytes_new_static (config_json, strlen (config_json));
  g_autoptr (RwModelConfig) config = rw_model_config_parse (json, error);
  return config != NULL ? rw_model_new (config, &rw_device_cpu, error) : NULL;
}

RwModel *
bench_put_on_gpu (RwModel *model, GError **error)
{
  return rw_model_new (rw_model_get_config (model), &gpu, error);
}

/* Puts it on the GPU, but with every table in pinned host memory. It writes a file at @path. */
RwModel *
bench_pin (RwModel *model, const char *path, GError **error)
{
  RwOpenOptions options = { .device = &gpu, .gpu_memory = 1 };
  return rw_model_export (model, path, NULL, error)
             ? rw_model_open_with_options (path, &options, error)
             : NULL;
}

gboolean
bench_read_table (RwModel *model, const char *name, float *values, GError **error)
{
  const RwWeight *weight = rw_model_find_weight (model, name, error);
  return weight != NULL
         && rw_weight_read_rows (weight, 0, rw_weight_get_n_rows (weight), values, error);
}

/* For a model from bench_new_model(), which owns its rows. This spares a file of gigabytes. */
gboolean
bench_fill_id_map (RwModel *model, const char *name, const gint64 *ids, GError **error)
{
  const RwWeight *weight = rw_model_find_weight (model, name, error);
  if (weight != NULL)
    memcpy ((gpointer) weight->rows.data, ids, rw_weight_get_n_bytes (weight));
  return weight != NULL;
}

/* Gives the address at which the kernels find the first row, and the bytes from row to row. */
gboolean
bench_locate_table (RwModel *model, const char *name, gint64 *place, GError **error)
{
  const RwWeight *weight = rw_model_find_weight (model, name, error);
  if (weight == NULL)
    return FALSE;

  place[0] = (gint64) weight->gpu_table.data;
  place[1] = weight->gpu_table.stride;
  return TRUE;
}

RwKeyedJaggedTensor *
bench_new_batch (const char *const *keys, gint64 n_keys, const gint64 *ids, gint64 n_ids,
                 const gint64 *offsets, gint64 n_offsets, GError **error)
{
  RwKjtParts parts = { .keys = keys,
                       .n_keys = n_keys,
                       .values = on_gpu (RW_TENSOR (ids, n_ids)),
                       .offsets = on_gpu (RW_TENSOR (offsets, n_offsets)) };
  return rw_kjt_new (&parts, error);
}

/* The outputs lie one after another. */
gboolean
bench_forward (RwContext *context, RwKeyedJaggedTensor *batch, float *output, const gint64 *heights,
               gint64 n_outputs, gint64 width, gpointer stream, GError **error)
{
  if (n_outputs > MAX_OUTPUTS)
    return rw_fail (error, RW_ERROR_LIMIT, "the benchmark has room for %d outputs", MAX_OUTPUTS);

  DLTensor outputs[MAX_OUTPUTS];
  gint64 shapes[MAX_OUTPUTS][2];
  for (gint64 i = 0; i < n_outputs; output += heights[i++] * width)
    {
      outputs[i] = *on_gpu (RW_TENSOR (output, heights[i], width));
      outputs[i].shape = memcpy (shapes[i], outputs[i].shape, sizeof shapes[i]);
    }
  return rw_context_forward_on_stream (context, batch, outputs, n_outputs, stream, error);
}

gboolean
bench_permute (const float *input, gint64 n_rows, const gint64 *offsets, gint64 n_blocks,
               const gint64 *order, gint64 n_taken, float *output, gint64 width, gpointer stream,
               GError **error)
{
  return rw_permute_duplicate_pooled_embs_on_stream (
      on_gpu (RW_TENSOR (input, n_rows, offsets[n_blocks])), RW_TENSOR (offsets, n_blocks + 1),
      RW_TENSOR (order, n_taken), on_gpu (RW_TENSOR (output, n_rows, width)), stream, error);
}
