/* A sequence's output has a row for each id. Of a batch on a GPU, the host does not know how many
 * ids each key has. */
#include "runtime/cuda/rw-gpu-arrays.h"
#include "runtime/forward/rw-forward.h"
#include "runtime/wire/rw-fail.h"

#include <inttypes.h>

static const RwPlanInput *
find_sequence (const RwForward *self, gsize output)
{
  return rw_plan_find_sequence (self->setup.plan, &self->setup.plan->outputs[output]);
}

static void
set_n_rows (RwForward *self, const RwPlanInput *input, gsize n_rows)
{
  rw_remapper_set_n_rows (self->remapper, input - self->setup.plan->inputs, n_rows);
}

/* Whatever is wrong with the buffers is found when they are bound. */
static void
believe_buffers (RwForward *self, const RwGivenOutputs *given)
{
  for (gsize i = 0; i < MIN (given->length, self->setup.plan->n_outputs); i++)
    {
      const DLTensor *buffer = &given->tensors[i];
      if (find_sequence (self, i) != NULL && buffer->ndim == 2 && buffer->shape != NULL)
        set_n_rows (self, find_sequence (self, i), MAX (buffer->shape[0], 0));
    }
}

/* Writes a feature's offsets from 0. Nothing has checked @boundaries. */
static gboolean
read_offsets (const RwForward *self, RwIntegers boundaries, gsize feature, gint64 *offsets,
              GError **error)
{
  const RwBags *bags = &self->binding.bags;
  offsets[0] = 0;
  for (gsize bag = 0; bag < bags->features[feature].n_bags; bag++)
    {
      gsize at = bags->features[feature].first_bag + bag;
      guint64 length = rw_integers_get (boundaries, at);
      if (bags->has_offsets)
        length = (guint64) rw_integers_get (boundaries, at + 1) - length;
      if (length > bags->ids.length - offsets[bag])
        return rw_fail (error, RW_ERROR_INVALID,
                        "key '%s', bag %zu: its length of %" PRId64
                        " is negative, or leaves the values",
                        self->setup.plan->features[feature].name, bag, (gint64) length);
      offsets[bag + 1] = offsets[bag] + (gint64) length;
    }
  return TRUE;
}

static gboolean
fetch_offsets (RwForward *self, const RwForwardCall *call, GError **error)
{
  RwBags *bags = &self->binding.bags;
  RwIntegers boundaries = bags->boundaries;
  gsize item_size = boundaries.is_64_bit ? sizeof (gint64) : sizeof (gint32);
  g_autofree gpointer on_host = rw_try_allocate (boundaries.length, item_size, error);
  if (on_host == NULL
      || !rw_scratch_reserve (&self->binding.offsets,
                              boundaries.length + self->setup.plan->n_features, sizeof (gint64),
                              error)
      || !rw_gpu_fetch (bags->gpu, on_host, boundaries.data, boundaries.length * item_size,
                        bags->gpu == self->setup.gpu ? call->stream : NULL, error))
    return FALSE;

  boundaries.data = on_host;
  gint64 *offsets = self->binding.offsets.data;
  for (gsize i = 0; i < self->setup.plan->n_features; i++)
    bags->features[i].offsets = NULL;
  for (gsize i = 0; i < self->setup.plan->n_inputs; i++)
    {
      const RwPlanInput *input = &self->setup.plan->inputs[i];
      RwFeatureBags *feature = &bags->features[input->feature];
      if (!input->is_sequence)
        continue;
      if (feature->offsets == NULL)
        {
          if (!read_offsets (self, boundaries, input->feature, offsets, error))
            return FALSE;
          feature->offsets = offsets;
          offsets += feature->n_bags + 1;
        }
      set_n_rows (self, input, rw_feature_bags_count_ids (feature));
    }
  return TRUE;
}

gboolean
rw_forward_count_sequences (RwForward *self, const RwForwardCall *call, GError **error)
{
  gboolean has_sequence = FALSE;
  for (gsize i = 0; i < self->setup.plan->n_outputs; i++)
    has_sequence |= find_sequence (self, i) != NULL;
  if (!has_sequence)
    return TRUE;
  if (call->find_outputs != rw_use_given_outputs)
    return fetch_offsets (self, call, error);

  believe_buffers (self, call->user_data);
  return TRUE;
}
