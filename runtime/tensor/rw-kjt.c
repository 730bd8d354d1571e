/* Reading a KeyedJaggedTensor. Its arrays are borrowed and could have been changed, so whatever
 * reads them here trusts only the starts that rw_kjt_new() worked out. */
#include "runtime/base/rw-memory.h"
#include "runtime/cuda/rw-gpu-arrays.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

#include <inttypes.h>

/* Lengths or offsets that the tensor was not given. */
struct _RwKjtDerived
{
  RwHeldTensor held;
  RwGpuBuffer *buffer;
};

static void
free_derived (RwKjtDerived *derived)
{
  if (derived != NULL)
    rw_gpu_buffer_free (derived->buffer);
  g_free (derived);
}

RwKeyedJaggedTensor *
rw_kjt_ref (RwKeyedJaggedTensor *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  g_atomic_ref_count_inc (&self->n_references);
  return self;
}

void
rw_kjt_unref (RwKeyedJaggedTensor *self)
{
  g_return_if_fail (self != NULL);

  if (!g_atomic_ref_count_dec (&self->n_references))
    return;
  if (self->release != NULL)
    self->release (self->owner);
  free_derived (self->derived_lengths);
  free_derived (self->derived_offsets);
  g_free (self);
}

gsize
rw_kjt_get_n_keys (const RwKeyedJaggedTensor *self)
{
  g_return_val_if_fail (self != NULL, 0);
  return self->keys.length;
}

const char *
rw_kjt_get_key (const RwKeyedJaggedTensor *self, gsize key)
{
  g_return_val_if_fail (self != NULL && key < self->keys.length, NULL);
  return self->keys.names[key];
}

gboolean
rw_kjt_find_key (const RwKeyedJaggedTensor *self, const char *name, gsize *key)
{
  g_return_val_if_fail (self != NULL && name != NULL && key != NULL, FALSE);
  return rw_keys_find (self->keys, name, key);
}

gsize
rw_kjt_get_stride (const RwKeyedJaggedTensor *self, gsize key)
{
  g_return_val_if_fail (self != NULL && key < self->keys.length, 0);
  return self->starts[key + 1].bag - self->starts[key].bag;
}

gboolean
rw_kjt_has_variable_stride (const RwKeyedJaggedTensor *self)
{
  g_return_val_if_fail (self != NULL, FALSE);
  return self->has_variable_stride;
}

gboolean
rw_kjt_get_batch_size (const RwKeyedJaggedTensor *self, gsize *batch_size, GError **error)
{
  g_return_val_if_fail (self != NULL && batch_size != NULL, FALSE);

  if (rw_held_tensor_get (&self->inverse_indices) != NULL)
    {
      *batch_size = self->inverse_indices.shape[1];
      return TRUE;
    }

  gsize stride = self->keys.length > 0 ? rw_kjt_get_stride (self, 0) : 0;
  for (gsize key = 1; self->has_variable_stride && key < self->keys.length; key++)
    if (rw_kjt_get_stride (self, key) != stride)
      return rw_fail (error, RW_ERROR_INVALID,
                      "keys '%s' and '%s' have strides %zu and %zu, and unequal strides need "
                      "inverse indices",
                      self->keys.names[0], self->keys.names[key], stride,
                      rw_kjt_get_stride (self, key));
  *batch_size = stride;
  return TRUE;
}

const DLTensor *
rw_kjt_get_values (const RwKeyedJaggedTensor *self)
{
  g_return_val_if_fail (self != NULL, NULL);
  return &self->values.tensor;
}

const DLTensor *
rw_kjt_get_weights (const RwKeyedJaggedTensor *self)
{
  g_return_val_if_fail (self != NULL, NULL);
  return rw_held_tensor_get (&self->weights);
}

const DLTensor *
rw_kjt_get_inverse_indices (const RwKeyedJaggedTensor *self)
{
  g_return_val_if_fail (self != NULL, NULL);
  return rw_held_tensor_get (&self->inverse_indices);
}

gsize
rw_kjt_get_n_inverse_keys (const RwKeyedJaggedTensor *self)
{
  g_return_val_if_fail (self != NULL, 0);
  return self->inverse_keys.length;
}

const char *
rw_kjt_get_inverse_key (const RwKeyedJaggedTensor *self, gsize inverse_key)
{
  g_return_val_if_fail (self != NULL && inverse_key < self->inverse_keys.length, NULL);
  return self->inverse_keys.names[inverse_key];
}

gboolean
rw_kjt_check_on_host (const RwKeyedJaggedTensor *self, const char *operation, GError **error)
{
  if (rw_kjt_get_gpu (self) == RW_HOST)
    return TRUE;
  return rw_fail (error, RW_ERROR_DEVICE,
                  "%s needs the batch in CPU memory, not on cuda:%d; rw_kjt_to_device() moves it",
                  operation, rw_kjt_get_gpu (self));
}

/* Writes the places of the bags of @key, and tells whether they rise from 0 or more. */
static gboolean
write_places (const RwKeyedJaggedTensor *self, gsize key, gsize stride, gint64 *places)
{
  RwKjtStart first = rw_kjt_get_start (self, key);
  if (rw_held_tensor_get (&self->offsets) == NULL)
    {
      RwIntegers lengths = rw_integers_from_tensor (&self->lengths.tensor);
      return rw_integers_accumulate (rw_integers_slice (lengths, first.bag, stride),
                                     (gint64) first.value, places);
    }

  RwIntegers offsets = rw_integers_from_tensor (&self->offsets.tensor);
  rw_integers_widen (rw_integers_slice (offsets, first.bag, stride + 1),
                     -(gint64) self->starts[0].value, places);
  return rw_integers_find_fall ((RwIntegers){ places, stride + 1, TRUE }) > stride;
}

gboolean
rw_kjt_write_key_offsets (const RwKeyedJaggedTensor *self, gsize key, gint64 *offsets,
                          GError **error)
{
  if (!rw_kjt_check_on_host (self, "pooling on the CPU", error))
    return FALSE;

  RwKjtStart first = rw_kjt_get_start (self, key), end = rw_kjt_get_start (self, key + 1);
  gsize stride = end.bag - first.bag;
  if (write_places (self, key, stride, offsets) && offsets[0] == (gint64) first.value
      && offsets[stride] == (gint64) end.value)
    return TRUE;

  return rw_fail (error, RW_ERROR_INVALID,
                  "the %s of key '%s' have changed since the KeyedJaggedTensor was made",
                  rw_held_tensor_get (&self->offsets) != NULL ? "offsets" : "lengths",
                  self->keys.names[key]);
}

gboolean
rw_kjt_check_inverse_row (const RwKeyedJaggedTensor *self, gsize inverse_key, gsize key,
                          GError **error)
{
  gsize batch_size = self->inverse_indices.shape[1], stride = rw_kjt_get_stride (self, key);
  RwIntegers row = rw_integers_slice (rw_integers_from_tensor (&self->inverse_indices.tensor),
                                      inverse_key * batch_size, batch_size);
  gsize sample = rw_integers_find_outside (row, stride);
  if (sample < batch_size)
    return rw_fail (error, RW_ERROR_INVALID,
                    "key '%s', sample %zu: the inverse index is %" PRId64
                    ", but the key's stride is %zu",
                    self->keys.names[key], sample, rw_integers_get (row, sample), stride);
  return TRUE;
}

static gsize
count_bags (const RwKeyedJaggedTensor *self)
{
  return rw_kjt_get_start (self, self->keys.length).bag;
}

static RwGpuBuffer *
derive_offsets (const RwKeyedJaggedTensor *self, GError **error)
{
  int gpu = rw_kjt_get_gpu (self);
  if (gpu != RW_HOST)
    return rw_gpu_lengths_to_offsets (gpu, rw_integers_from_tensor (&self->lengths.tensor), error);

  gsize size = 0;
  rw_gpu_buffer_place (&size, count_bags (self) + 1, sizeof (gint64));
  g_autoptr (RwGpuBuffer) buffer = rw_gpu_buffer_new (RW_HOST, size, error);
  if (buffer == NULL)
    return NULL;

  gint64 *offsets = (gint64 *) buffer->data;
  offsets[0] = 0;
  for (gsize key = 0; key < self->keys.length; key++)
    if (!rw_kjt_write_key_offsets (self, key, offsets + rw_kjt_get_start (self, key).bag, error))
      return NULL;
  return g_steal_pointer (&buffer);
}

static RwGpuBuffer *
derive_lengths (const RwKeyedJaggedTensor *self, GError **error)
{
  if (!rw_kjt_check_on_host (self, "working out the lengths", error))
    return NULL;

  RwGpuBuffer *buffer = derive_offsets (self, error);
  if (buffer == NULL)
    return NULL;

  gint64 *numbers = (gint64 *) buffer->data;
  for (gsize bag = 0, n_bags = count_bags (self); bag < n_bags; bag++)
    numbers[bag] = numbers[bag + 1] - numbers[bag];
  return buffer;
}

typedef RwGpuBuffer *(*Derive) (const RwKeyedJaggedTensor *self, GError **error);

/* Threads that race here each derive the same @length numbers, and all but the first drop theirs.
 */
static const DLTensor *
derive_once (const RwKeyedJaggedTensor *self, RwKjtDerived **slot, Derive derive, gsize length,
             GError **error)
{
  if (g_atomic_pointer_get (slot) == NULL)
    {
      RwGpuBuffer *buffer = derive (self, error);
      if (buffer == NULL)
        return NULL;

      RwKjtDerived *derived = g_new (RwKjtDerived, 1);
      derived->buffer = buffer;
      rw_held_tensor_set_vector (&derived->held, buffer->data, RW_DTYPE_INT64, length);
      derived->held.tensor.device = self->values.tensor.device;
      if (!g_atomic_pointer_compare_and_exchange (slot, NULL, derived))
        free_derived (derived);
    }
  const RwKjtDerived *winner = g_atomic_pointer_get (slot);
  return &winner->held.tensor;
}

const DLTensor *
rw_kjt_get_lengths (const RwKeyedJaggedTensor *self, GError **error)
{
  g_return_val_if_fail (self != NULL, NULL);

  if (rw_held_tensor_get (&self->lengths) != NULL)
    return &self->lengths.tensor;
  return derive_once (self, (RwKjtDerived **) &self->derived_lengths, derive_lengths,
                      count_bags (self), error);
}

const DLTensor *
rw_kjt_get_offsets (const RwKeyedJaggedTensor *self, GError **error)
{
  g_return_val_if_fail (self != NULL, NULL);

  if (rw_held_tensor_get (&self->offsets) != NULL && self->starts[0].value == 0)
    return &self->offsets.tensor;

  /* As in TorchRec, a part with no keys has no offsets. */
  gsize length = self->is_view && self->keys.length == 0 ? 0 : count_bags (self) + 1;
  return derive_once (self, (RwKjtDerived **) &self->derived_offsets, derive_offsets, length,
                      error);
}
