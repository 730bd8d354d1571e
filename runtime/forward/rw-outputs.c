/* Where the public API's outputs go: into the caller's buffers, or into new tensors. */
#include "runtime/forward/rw-forward.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

static gboolean
use_tensor (RwMatrix *output, const DLTensor *tensor, int gpu, GError **error)
{
  RwMatrix wanted = *output;
  if (!rw_matrix_from_tensor (rw_tensor_get_gpu (tensor) != RW_HOST ? gpu : RW_HOST, tensor,
                              "its buffer", output, error))
    return FALSE;

  if (output->n_rows != wanted.n_rows || output->n_columns != wanted.n_columns
      || output->format != wanted.format)
    return rw_fail (error, RW_ERROR_SHAPE, "its buffer is %s [%zu, %zu], but must be %s [%zu, %zu]",
                    rw_row_format_get_name (output->format), output->n_rows, output->n_columns,
                    rw_row_format_get_name (wanted.format), wanted.n_rows, wanted.n_columns);
  return TRUE;
}

gboolean
rw_use_given_outputs (const RwForward *forward, RwMatrix *outputs, gpointer given, GError **error)
{
  const RwGivenOutputs *self = given;
  const RwBackendSetup *setup = &forward->setup;
  if (self->length != setup->plan->n_outputs)
    return rw_fail (error, RW_ERROR_SHAPE, "the model has %zu outputs, but there are %zu buffers",
                    setup->plan->n_outputs, self->length);

  for (gsize i = 0; i < self->length; i++)
    if (!use_tensor (&outputs[i], &self->tensors[i], setup->gpu, error))
      return rw_fail_in (error, "output '%s': ", setup->plan->outputs[i].name);
  return TRUE;
}

gboolean
rw_make_new_outputs (const RwForward *forward, RwMatrix *outputs, gpointer made, GError **error)
{
  RwNewOutputs *self = made;
  const RwBackendSetup *setup = &forward->setup;
  RwDevice device = rw_device_cpu;
  if (self->on_gpu && setup->gpu != RW_HOST)
    device = (RwDevice){ RW_DEVICE_TYPE_CUDA, setup->gpu };

  self->tensors
      = g_ptr_array_new_full (setup->plan->n_outputs, (GDestroyNotify) rw_keyed_tensor_unref);
  for (gsize i = 0; i < setup->plan->n_outputs; i++)
    {
      RwKeyedTensor *tensor
          = rw_plan_output_new_tensor (&setup->plan->outputs[i], outputs[i].n_rows, &device, error);
      if (tensor == NULL)
        return FALSE;
      g_ptr_array_add (self->tensors, tensor);
      const RwPlanInput *sequence = rw_plan_find_sequence (setup->plan, &setup->plan->outputs[i]);
      const RwFeatureBags *bags
          = sequence ? &forward->binding.bags.features[sequence->feature] : NULL;
      if (!use_tensor (&outputs[i], rw_keyed_tensor_get_values (tensor), setup->gpu, error)
          || (bags != NULL
              && !rw_keyed_tensor_set_bags (tensor, bags->offsets, bags->n_bags, error)))
        return FALSE;
    }
  return TRUE;
}

GPtrArray *
rw_forward_to_new_outputs (RwForward *self, const RwKeyedJaggedTensor *batch, RwCounts *counts,
                           GError **error)
{
  RwNewOutputs made = { .on_gpu = rw_kjt_get_gpu (batch) != RW_HOST };
  RwForwardCall call = { batch, rw_make_new_outputs, &made, .policy = self->policy };
  if (!rw_forward (self, &call, counts, error))
    g_clear_pointer (&made.tensors, g_ptr_array_unref);
  return made.tensors;
}
