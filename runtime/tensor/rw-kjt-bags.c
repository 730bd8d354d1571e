/* Reading where the bags lie. Every read of the borrowed lengths, offsets and inverse indices after
 * rw_kjt_new() is here, and trusts only the starts that were worked out then. */
#include "runtime/base/rw-memory.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

#include <inttypes.h>

int
rw_kjt_get_gpu (const RwKeyedJaggedTensor *self)
{
  return rw_tensor_get_gpu (&self->values.tensor);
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

gsize
rw_kjt_get_first_bag (const RwKeyedJaggedTensor *self, gsize key)
{
  return rw_kjt_get_start (self, key).bag;
}

const DLTensor *
rw_kjt_get_boundaries (const RwKeyedJaggedTensor *self, gboolean *are_offsets)
{
  *are_offsets = rw_held_tensor_get (&self->offsets) != NULL;
  return *are_offsets ? &self->offsets.tensor : &self->lengths.tensor;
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
rw_kjt_get_inverse_row (const RwKeyedJaggedTensor *self, gsize inverse_key, gsize key,
                        gconstpointer *picks, gboolean *are_64_bit, GError **error)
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

  *picks = row.data;
  *are_64_bit = row.is_64_bit;
  return TRUE;
}

/* The offsets of all the bags, in one allocation with the tensor that describes them. */
static RwHeldTensor *
derive_offsets (const RwKeyedJaggedTensor *self, GError **error)
{
  if (rw_kjt_get_gpu (self) != RW_HOST)
    return rw_kjt_derive_offsets_on_gpu (self, error);

  gsize n_bags = rw_kjt_get_start (self, self->keys.length).bag;
  gsize header_length = sizeof (RwHeldTensor) / sizeof (gint64);
  g_autofree RwHeldTensor *held
      = rw_try_allocate (header_length + n_bags + 1, sizeof (gint64), error);
  if (held == NULL)
    return NULL;

  gint64 *offsets = (gint64 *) (held + 1);
  offsets[0] = 0;
  for (gsize key = 0; key < self->keys.length; key++)
    if (!rw_kjt_write_key_offsets (self, key, offsets + rw_kjt_get_start (self, key).bag, error))
      return NULL;

  /* As in TorchRec, a part with no keys has no offsets. */
  gboolean is_empty_part = self->is_view && self->keys.length == 0;
  rw_held_tensor_set_vector (held, offsets, RW_DTYPE_INT64, is_empty_part ? 0 : n_bags + 1);
  return g_steal_pointer (&held);
}

static RwHeldTensor *
derive_lengths (const RwKeyedJaggedTensor *self, GError **error)
{
  if (!rw_kjt_check_on_host (self, "working out the lengths", error))
    return NULL;

  RwHeldTensor *held = derive_offsets (self, error);
  if (held == NULL)
    return NULL;

  gint64 *numbers = held->tensor.data;
  gsize n_bags = rw_kjt_get_start (self, self->keys.length).bag;
  for (gsize bag = 0; bag < n_bags; bag++)
    numbers[bag] = numbers[bag + 1] - numbers[bag];
  rw_held_tensor_set_vector (held, numbers, RW_DTYPE_INT64, n_bags);
  return held;
}

typedef RwHeldTensor *(*Derive) (const RwKeyedJaggedTensor *self, GError **error);

/* Threads that race here each derive the same numbers, and all but the first drop theirs. */
static const DLTensor *
derive_once (const RwKeyedJaggedTensor *self, RwHeldTensor **slot, Derive derive, GError **error)
{
  RwHeldTensor *held = g_atomic_pointer_get (slot);
  if (held != NULL)
    return &held->tensor;

  held = derive (self, error);
  if (held == NULL)
    return NULL;
  if (!g_atomic_pointer_compare_and_exchange (slot, NULL, held))
    {
      rw_kjt_free_derived (held);
      held = g_atomic_pointer_get (slot);
    }
  return &held->tensor;
}

const DLTensor *
rw_kjt_get_lengths (const RwKeyedJaggedTensor *self, GError **error)
{
  g_return_val_if_fail (self != NULL, NULL);

  if (rw_held_tensor_get (&self->lengths) != NULL)
    return &self->lengths.tensor;
  return derive_once (self, (RwHeldTensor **) &self->derived_lengths, derive_lengths, error);
}

const DLTensor *
rw_kjt_get_offsets (const RwKeyedJaggedTensor *self, GError **error)
{
  g_return_val_if_fail (self != NULL, NULL);

  if (rw_held_tensor_get (&self->offsets) != NULL && self->starts[0].value == 0)
    return &self->offsets.tensor;
  return derive_once (self, (RwHeldTensor **) &self->derived_offsets, derive_offsets, error);
}
