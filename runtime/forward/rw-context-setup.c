#include "runtime/forward/rw-context-setup.h"

#include "runtime/wire/rw-fail.h"

gboolean
rw_context_options_read (const RwModel *model, const RwContextOptions *given,
                         RwContextOptions *options, GError **error)
{
  *options = given != NULL ? *given : (RwContextOptions){ 0 };
  if (options->n_threads > RW_MAX_THREADS)
    return rw_fail (error, RW_ERROR_LIMIT, "%u threads are past the limit of %d",
                    options->n_threads, RW_MAX_THREADS);
  if ((guint) options->bad_ids > RW_BAD_IDS_ROW0)
    return rw_fail (error, RW_ERROR_INVALID, "%d is not an RwBadIds", (int) options->bad_ids);

  options->n_threads = MAX (options->n_threads, 1);
  if (options->bounds == NULL)
    options->bounds = rw_model_get_bounds (model);
  return TRUE;
}

GPtrArray *
rw_binding_set_new_outputs (RwBinding *self, const RwModel *model, const RwDevice *device,
                            GError **error)
{
  gsize n_outputs = rw_model_get_n_outputs (model);
  g_autofree DLTensor *buffers = g_new (DLTensor, n_outputs);
  g_autoptr (GPtrArray) outputs
      = g_ptr_array_new_full (n_outputs, (GDestroyNotify) rw_keyed_tensor_unref);
  for (gsize i = 0; i < n_outputs; i++)
    {
      RwKeyedTensor *output = rw_model_new_output (model, i, self->batch_size, device, error);
      if (output == NULL)
        return NULL;
      g_ptr_array_add (outputs, output);
      buffers[i] = *rw_keyed_tensor_get_values (output);
    }
  return rw_binding_set_outputs (self, buffers, n_outputs, error) ? g_steal_pointer (&outputs)
                                                                  : NULL;
}
