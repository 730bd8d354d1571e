#include "runtime/tensor/rw-kjt-builder.h"

#include "runtime/base/rw-memory.h"
#include "runtime/cuda/rw-gpu-arrays.h"
#include "runtime/wire/rw-fail.h"

#include <inttypes.h>

gboolean
rw_kjt_builder_init (RwKjtBuilder *self, const RwKeyedJaggedTensor *like, gsize n_keys,
                     GError **error)
{
  self->like = like;
  self->has_weights = rw_kjt_get_weights (like) != NULL;
  self->has_variable_stride = like->has_variable_stride;

  /* The three lists share an allocation, which is much of the cost of copying a small batch. */
  self->keys
      = rw_try_allocate (n_keys, sizeof (RwKjtSourceKey) + sizeof (char *) + sizeof (gsize), error);
  if (self->keys == NULL)
    return FALSE;
  self->names = (const char **) (self->keys + n_keys);
  self->strides = (gsize *) (self->names + n_keys);
  return TRUE;
}

void
rw_kjt_builder_clear (RwKjtBuilder *self)
{
  g_free (self->keys);
  g_clear_pointer (&self->buffer, rw_gpu_buffer_free);
}

void
rw_kjt_builder_add_key (RwKjtBuilder *self, const RwKeyedJaggedTensor *source, gsize key)
{
  RwKjtStart first = rw_kjt_get_start (source, key), end = rw_kjt_get_start (source, key + 1);
  self->names[self->n_keys] = source->keys.names[key];
  self->strides[self->n_keys] = end.bag - first.bag;
  self->keys[self->n_keys++] = (RwKjtSourceKey){ source, key, first, end };
}

gboolean
rw_kjt_builder_allocate (RwKjtBuilder *self, int gpu, GError **error)
{
  gsize size = 0, places[RW_KJT_N_ARRAYS] = { 0 };
  for (gsize i = 0; i < RW_KJT_N_ARRAYS; i++)
    if (self->arrays[i].tensor.ndim > 0)
      places[i] = rw_gpu_buffer_place (&size, rw_tensor_count (&self->arrays[i].tensor),
                                       self->arrays[i].tensor.dtype.bits / 8);

  self->buffer = rw_gpu_buffer_new (gpu, size, error);
  for (gsize i = 0; self->buffer != NULL && i < RW_KJT_N_ARRAYS; i++)
    if (self->arrays[i].tensor.ndim > 0)
      {
        self->arrays[i].tensor.data = self->buffer->data + places[i];
        self->arrays[i].tensor.device = rw_gpu_to_dl_device (gpu);
      }
  return self->buffer != NULL;
}

/* Gives the place in the result of the key that follows @key, which is at @at. */
static RwKjtStart
step_over (RwKjtStart at, const RwKjtSourceKey *key)
{
  return (RwKjtStart){ at.bag + (key->end.bag - key->first.bag),
                       at.value + (key->end.value - key->first.value) };
}

static gboolean
allocate_bags (RwKjtBuilder *self, DLDataType values_dtype, GError **error)
{
  RwKjtStart end = { 0, 0 };
  for (gsize i = 0; i < self->n_keys; i++)
    {
      end = step_over (end, &self->keys[i]);
      if (MAX (end.bag, end.value) >= G_MAXSSIZE / sizeof (gint64))
        return rw_fail (error, RW_ERROR_LIMIT, "the result cannot fit in the address space");
    }

  rw_held_tensor_set_vector (&self->arrays[RW_KJT_OFFSETS], NULL, RW_DTYPE_INT64, end.bag + 1);
  rw_held_tensor_set_vector (&self->arrays[RW_KJT_VALUES], NULL, values_dtype, end.value);
  if (self->has_weights)
    rw_held_tensor_set_vector (&self->arrays[RW_KJT_WEIGHTS], NULL, RW_DTYPE_FP32, end.value);
  return rw_kjt_builder_allocate (self, rw_kjt_get_gpu (self->like), error);
}

static gboolean
copy_bags_on_host (RwKjtBuilder *self, GError **error)
{
  RwHeldTensor *values = &self->arrays[RW_KJT_VALUES], *weights = &self->arrays[RW_KJT_WEIGHTS];
  gint64 *all_offsets = self->arrays[RW_KJT_OFFSETS].tensor.data;
  all_offsets[0] = 0;

  RwKjtStart at = { 0, 0 };
  for (const RwKjtSourceKey *key = self->keys; key < self->keys + self->n_keys; key++)
    {
      gint64 *offsets = all_offsets + at.bag;
      if (!rw_kjt_write_key_offsets (key->source, key->key, offsets, error))
        return FALSE;
      rw_integers_widen ((RwIntegers){ offsets, key->end.bag - key->first.bag + 1, TRUE },
                         (gint64) at.value - (gint64) key->first.value, offsets);

      gsize n_values = key->end.value - key->first.value;
      rw_held_tensor_copy (values, at.value, &key->source->values, key->first.value, n_values);
      if (rw_kjt_get_weights (key->source) != NULL)
        rw_held_tensor_copy (weights, at.value, &key->source->weights, key->first.value, n_values);
      else if (self->has_weights)
        for (gsize i = 0; i < n_values; i++)
          ((float *) weights->tensor.data)[at.value + i] = 1;
      at = step_over (at, key);
    }
  return TRUE;
}

/* The result's size depends on where each key's values start, which only the GPU knows. The offsets
 * that say so have never been checked, so this checks those that it brings to the host. */
static gboolean
fetch_value_starts (RwKjtBuilder *self, RwIntegers offsets, GError **error)
{
  const RwKeyedJaggedTensor *source = self->like;
  gsize n_keys = source->keys.length;
  g_autofree gint64 *starts = rw_try_allocate (n_keys + 1, sizeof (gint64), error);
  if (starts == NULL)
    return FALSE;

  for (gsize key = 0; key <= n_keys; key++)
    starts[key] = (gint64) source->starts[key].bag;
  if (n_keys > 0
      && !rw_gpu_pick_integers (rw_kjt_get_gpu (source), offsets, starts, n_keys + 1, error))
    return FALSE;

  for (gsize key = 0; n_keys > 0 && key <= n_keys; key++)
    {
      gsize bag = source->starts[key].bag;
      if ((key == 0 ? starts[0] != 0 : starts[key] < starts[key - 1])
          || (key == n_keys && starts[key] != source->values.shape[0]))
        return rw_fail (error, RW_ERROR_INVALID,
                        "the offsets do not rise from 0 to the %" PRId64
                        " values: offset %zu is %" PRId64,
                        source->values.shape[0], bag, starts[key]);
    }

  for (RwKjtSourceKey *key = self->keys; key < self->keys + self->n_keys; key++)
    {
      key->first.value = starts[key->key];
      key->end.value = starts[key->key + 1];
    }
  return TRUE;
}

static gboolean
copy_bags_on_gpu (RwKjtBuilder *self, RwIntegers offsets, GError **error)
{
  g_autofree RwCudaKeyCopy *runs = rw_try_allocate (self->n_keys, sizeof (RwCudaKeyCopy), error);
  if (runs == NULL)
    return FALSE;

  RwKjtStart at = { 0, 0 };
  for (gsize i = 0; i < self->n_keys; i++)
    {
      const RwKjtSourceKey *key = &self->keys[i];
      runs[i] = (RwCudaKeyCopy){
        .source_bag = key->first.bag,
        .target_bag = at.bag,
        .n_bags = self->strides[i],
        .source_id = key->first.value,
        .target_id = at.value,
        .n_ids = key->end.value - key->first.value,
      };
      at = step_over (at, key);
    }

  RwIntegers ids = rw_integers_from_tensor (&self->like->values.tensor);
  RwCudaPermuteKjt job = {
    .ids = { ids.data, ids.is_64_bit },
    .offsets = { offsets.data, offsets.is_64_bit },
    .weights = self->like->weights.tensor.data,
    .target_ids = self->arrays[RW_KJT_VALUES].tensor.data,
    .target_offsets = self->arrays[RW_KJT_OFFSETS].tensor.data,
    .target_weights = self->arrays[RW_KJT_WEIGHTS].tensor.data,
  };
  return rw_gpu_copy_bags (self->buffer->gpu, &job, runs, self->n_keys, error);
}

gboolean
rw_kjt_builder_copy_bags (RwKjtBuilder *self, DLDataType values_dtype, GError **error)
{
  if (rw_kjt_get_gpu (self->like) == RW_HOST)
    return allocate_bags (self, values_dtype, error) && copy_bags_on_host (self, error);

  const DLTensor *offsets = rw_kjt_get_offsets (self->like, error);
  return offsets != NULL && fetch_value_starts (self, rw_integers_from_tensor (offsets), error)
         && allocate_bags (self, values_dtype, error)
         && copy_bags_on_gpu (self, rw_integers_from_tensor (offsets), error);
}

RwKeyedJaggedTensor *
rw_kjt_builder_finish (RwKjtBuilder *self, GError **error)
{
  RwKjtParts parts = {
    .keys = self->names,
    .n_keys = self->n_keys,
    .values = rw_held_tensor_get (&self->arrays[RW_KJT_VALUES]),
    .weights = rw_held_tensor_get (&self->arrays[RW_KJT_WEIGHTS]),
    .lengths = rw_held_tensor_get (&self->arrays[RW_KJT_LENGTHS]),
    .offsets = rw_held_tensor_get (&self->arrays[RW_KJT_OFFSETS]),
    .stride_per_key = self->has_variable_stride ? self->strides : NULL,
    .inverse_indices = rw_held_tensor_get (&self->arrays[RW_KJT_INVERSE_INDICES]),
    .inverse_keys = self->inverse_keys.names,
    .n_inverse_keys = self->inverse_keys.length,
    .owner = g_steal_pointer (&self->buffer),
    .release = rw_gpu_buffer_free,
  };
  return rw_kjt_new (&parts, error);
}
