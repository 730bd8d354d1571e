/* What a C program would write to run a model, in a form that ctypes can call. It uses the public
 * API alone. A function that fails sets its GError. */
#include <recwire/recwire.h>

#define MAX_OUTPUTS 8

RwModel *bench_open (const char *path, gint64 load, GError **error);
RwContext *bench_new_context (RwModel *model, gint64 n_threads, GError **error);
gboolean bench_forward (RwContext *context, const char *const *keys, const gint64 *ids,
                        gint64 n_ids, const gint32 *lengths, gint64 n_keys, gint64 batch_size,
                        float *const *outputs, gint64 n_rows, const gint64 *widths,
                        gint64 n_outputs, GError **error);
gboolean bench_permute (const float *input, gint64 n_rows, const gint64 *offsets, gint64 n_blocks,
                        const gint64 *order, gint64 n_taken, float *output, gint64 width,
                        GError **error);

RwModel *
bench_open (const char *path, gint64 load, GError **error)
{
  RwOpenOptions options = { .load = (RwLoad) load };
  return rw_model_open_with_options (path, &options, error);
}

RwContext *
bench_new_context (RwModel *model, gint64 n_threads, GError **error)
{
  RwContextOptions options = { .n_threads = (guint) n_threads };
  return rw_context_new (model, &options, error);
}

/* All that a server does with a request's arrays. */
gboolean
bench_forward (RwContext *context, const char *const *keys, const gint64 *ids, gint64 n_ids,
               const gint32 *lengths, gint64 n_keys, gint64 batch_size, float *const *outputs,
               gint64 n_rows, const gint64 *widths, gint64 n_outputs, GError **error)
{
  g_return_val_if_fail (n_outputs <= MAX_OUTPUTS, FALSE);

  DLTensor buffers[MAX_OUTPUTS];
  gint64 shapes[MAX_OUTPUTS][2];
  for (gint64 i = 0; i < n_outputs; i++)
    {
      buffers[i] = *RW_TENSOR (outputs[i], n_rows, widths[i]);
      buffers[i].shape = memcpy (shapes[i], buffers[i].shape, sizeof shapes[i]);
    }

  RwKjtParts parts = { .keys = keys,
                       .n_keys = (gsize) n_keys,
                       .values = RW_TENSOR (ids, n_ids),
                       .lengths = RW_TENSOR (lengths, n_keys * batch_size) };
  g_autoptr (RwKeyedJaggedTensor) batch = rw_kjt_new (&parts, error);

  return batch != NULL && rw_context_forward (context, batch, buffers, (gsize) n_outputs, error);
}

gboolean
bench_permute (const float *input, gint64 n_rows, const gint64 *offsets, gint64 n_blocks,
               const gint64 *order, gint64 n_taken, float *output, gint64 width, GError **error)
{
  return rw_permute_duplicate_pooled_embs (
      RW_TENSOR (input, n_rows, offsets[n_blocks]), RW_TENSOR (offsets, n_blocks + 1),
      RW_TENSOR (order, n_taken), RW_TENSOR (output, n_rows, width), error);
}
