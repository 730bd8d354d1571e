/* The GPU benchmark's loops, in a form that ctypes can call. It uses the public API alone, on the
 * default stream of cuda:0. A function that fails sets its GError. */
#include <recwire/recwire.h>

#include <string.h>

static const RwDevice gpu = { RW_DEVICE_TYPE_CUDA, 0 };

const char *bench_get_gpu_name (GError **error);
RwModel *bench_new_model (const char *config_json, GError **error);
gboolean bench_read_table (RwModel *model, gint64 table, float *values, GError **error);
RwKeyedJaggedTensor *bench_new_batch (const char *const *keys, gint64 n_keys, const gint64 *ids,
                                      gint64 n_ids, const gint64 *offsets, gint64 n_offsets,
                                      GError **error);
RwKeyedTensor *bench_new_matrix (const float *values, gint64 n_rows, gint64 width, GError **error);
gboolean bench_read_matrix (RwKeyedTensor *matrix, float *values, GError **error);
gboolean bench_forward (RwContext *context, RwKeyedJaggedTensor *const *batches, gint64 n_batches,
                        RwKeyedTensor *output, gint64 n_calls, GError **error);
gboolean bench_permute (RwKeyedTensor *input, const gint64 *offsets, const gint64 *order,
                        gint64 n_blocks, RwKeyedTensor *output, gint64 n_calls, GError **error);

const char *
bench_get_gpu_name (GError **error)
{
  return rw_get_n_gpus (error) > 0 ? rw_get_gpu_info (gpu.id)->name : NULL;
}

/* Its tables hold initial values. */
RwModel *
bench_new_model (const char *config_json, GError **error)
{
  g_autoptr (GBytes) json = g_bytes_new_static (config_json, strlen (config_json));
  g_autoptr (RwModelConfig) config = rw_model_config_parse (json, error);
  return config != NULL ? rw_model_new (config, &gpu, error) : NULL;
}

gboolean
bench_read_table (RwModel *model, gint64 table, float *values, GError **error)
{
  const RwModule *module = rw_model_config_get_module (rw_model_get_config (model), 0);
  const RwWeight *weight = rw_module_get_weight (module, table);
  return rw_weight_read_rows (weight, 0, rw_weight_get_n_rows (weight), values, error);
}

RwKeyedJaggedTensor *
bench_new_batch (const char *const *keys, gint64 n_keys, const gint64 *ids, gint64 n_ids,
                 const gint64 *offsets, gint64 n_offsets, GError **error)
{
  RwKjtParts parts = {
    .size = sizeof parts,
    .keys = keys,
    .n_keys = n_keys,
    .values = RW_TENSOR (ids, n_ids),
    .offsets = RW_TENSOR (offsets, n_offsets),
  };
  g_autoptr (RwKeyedJaggedTensor) on_host = rw_kjt_new (&parts, error);
  return on_host != NULL ? rw_kjt_to_device (on_host, &gpu, error) : NULL;
}

RwKeyedTensor *
bench_new_matrix (const float *values, gint64 n_rows, gint64 width, GError **error)
{
  g_autoptr (RwKeyedTensor) on_host
      = rw_keyed_tensor_new ((const char *[]){ "all" }, (gsize[]){ width }, 1,
                             RW_TENSOR (values, n_rows, width), NULL, NULL, error);
  return on_host != NULL ? rw_keyed_tensor_to_device (on_host, &gpu, error) : NULL;
}

gboolean
bench_read_matrix (RwKeyedTensor *matrix, float *values, GError **error)
{
  g_autoptr (RwKeyedTensor) on_host = rw_keyed_tensor_to_device (matrix, &rw_device_cpu, error);
  if (on_host == NULL)
    return FALSE;

  const DLTensor *tensor = rw_keyed_tensor_get_values (on_host);
  memcpy (values, tensor->data, tensor->shape[0] * tensor->shape[1] * sizeof (float));
  return TRUE;
}

/* These two queue their calls back to back, and then wait. */

gboolean
bench_forward (RwContext *context, RwKeyedJaggedTensor *const *batches, gint64 n_batches,
               RwKeyedTensor *output, gint64 n_calls, GError **error)
{
  for (gint64 i = 0; i < n_calls; i++)
    if (!rw_context_forward_on_stream (context, batches[i % n_batches],
                                       rw_keyed_tensor_get_values (output), 1, NULL, error))
      return FALSE;
  return rw_context_wait (context, NULL, error);
}

gboolean
bench_permute (RwKeyedTensor *input, const gint64 *offsets, const gint64 *order, gint64 n_blocks,
               RwKeyedTensor *output, gint64 n_calls, GError **error)
{
  const DLTensor *from = rw_keyed_tensor_get_values (input);
  const DLTensor *to = rw_keyed_tensor_get_values (output);
  const DLTensor *edges = RW_TENSOR (offsets, n_blocks + 1), *blocks = RW_TENSOR (order, n_blocks);
  for (gint64 i = 1; i < n_calls; i++)
    if (!rw_permute_duplicate_pooled_embs_on_stream (from, edges, blocks, to, NULL, error))
      return FALSE;
  return rw_permute_duplicate_pooled_embs (from, edges, blocks, to, error);
}
