/* A KeyedJaggedTensor's life, its getters and its views. */
#include "runtime/base/rw-memory.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

static void
hold_if_given (RwHeldTensor *held, const DLTensor *tensor)
{
  if (tensor != NULL)
    rw_held_tensor_set (held, tensor);
}

/* One allocation holds the struct, then the starts, the keys and the inverse keys. */
static RwKeyedJaggedTensor *
assemble (const RwKjtParts *parts, GError **error)
{
  if (!rw_kjt_check_tensors (parts, error))
    return NULL;

  RwKeys keys = { parts->keys, parts->n_keys };
  RwKeys inverse_keys = { parts->inverse_keys, parts->n_inverse_keys };
  gsize keys_at = sizeof (RwKeyedJaggedTensor) + (keys.length + 1) * sizeof (RwKjtStart);
  gsize inverse_keys_at = keys_at + rw_keys_measure (keys);
  g_autofree RwKeyedJaggedTensor *self
      = rw_try_allocate (1, inverse_keys_at + rw_keys_measure (inverse_keys), error);
  if (self == NULL)
    return NULL;

  RwKjtStart *starts = (RwKjtStart *) (self + 1);
  *self = (RwKeyedJaggedTensor){
    .owner = parts->owner,
    .release = parts->release,
    .keys = rw_keys_copy (keys, (guint8 *) self + keys_at),
    .starts = starts,
    .has_variable_stride = parts->stride_per_key != NULL,
    .inverse_keys = rw_keys_copy (inverse_keys, (guint8 *) self + inverse_keys_at),
  };
  g_atomic_ref_count_init (&self->n_references);
  rw_held_tensor_set (&self->values, parts->values);
  hold_if_given (&self->weights, parts->weights);
  hold_if_given (&self->lengths, parts->lengths);
  hold_if_given (&self->offsets, parts->offsets);
  hold_if_given (&self->inverse_indices, parts->inverse_indices);

  if (!rw_kjt_check_contents (self, starts, parts->stride_per_key, error))
    return NULL;
  return g_steal_pointer (&self);
}

RwKeyedJaggedTensor *
rw_kjt_new (const RwKjtParts *parts, GError **error)
{
  g_return_val_if_fail (parts != NULL, NULL);
  g_return_val_if_fail (error == NULL || *error == NULL, NULL);

  RwKjtParts ours = *parts;
  g_return_val_if_fail (ours.keys != NULL || ours.n_keys == 0, NULL);
  g_return_val_if_fail (ours.inverse_keys != NULL || ours.n_inverse_keys == 0, NULL);

  RwKeyedJaggedTensor *self = assemble (&ours, error);
  if (self == NULL && ours.release != NULL)
    ours.release (ours.owner);
  return self;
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
  rw_kjt_free_derived (self->derived_lengths);
  rw_kjt_free_derived (self->derived_offsets);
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

static void
hold_slice (RwHeldTensor *slice, const RwHeldTensor *whole, gsize first, gsize end)
{
  const DLTensor *tensor = rw_held_tensor_get (whole);
  if (tensor != NULL)
    rw_held_tensor_set_vector (slice,
                               (const guint8 *) tensor->data + first * tensor->dtype.bits / 8,
                               tensor->dtype, end - first);
}

static RwKeyedJaggedTensor *
new_view (RwKeyedJaggedTensor *self, gsize first_key, gsize n_keys, GError **error)
{
  if (!rw_kjt_check_on_host (self, "a view", error))
    return NULL;

  RwKeyedJaggedTensor *view = rw_try_allocate (1, sizeof (RwKeyedJaggedTensor), error);
  if (view == NULL)
    return NULL;

  *view = (RwKeyedJaggedTensor){
    .owner = rw_kjt_ref (self->is_view ? self->owner : self),
    .release = (GDestroyNotify) rw_kjt_unref,
    .is_view = TRUE,
    .keys = { self->keys.names + first_key, n_keys },
    .starts = self->starts + first_key,
    .has_variable_stride = self->has_variable_stride,
  };
  g_atomic_ref_count_init (&view->n_references);

  RwKjtStart first = rw_kjt_get_start (self, first_key);
  RwKjtStart end = rw_kjt_get_start (self, first_key + n_keys);
  hold_slice (&view->values, &self->values, first.value, end.value);
  hold_slice (&view->weights, &self->weights, first.value, end.value);
  hold_slice (&view->lengths, &self->lengths, first.bag, end.bag);
  hold_slice (&view->offsets, &self->offsets, first.bag, n_keys > 0 ? end.bag + 1 : end.bag);
  return view;
}

RwKeyedJaggedTensor *
rw_kjt_view_key (RwKeyedJaggedTensor *self, const char *name, GError **error)
{
  g_return_val_if_fail (self != NULL && name != NULL, NULL);

  gsize key;
  return rw_keys_require (self->keys, name, &key, error) ? new_view (self, key, 1, error) : NULL;
}

GPtrArray *
rw_kjt_split (RwKeyedJaggedTensor *self, const gsize *segments, gsize n_segments, GError **error)
{
  g_return_val_if_fail (self != NULL && (segments != NULL || n_segments == 0), NULL);

  g_autoptr (GPtrArray) parts = g_ptr_array_new_with_free_func ((GDestroyNotify) rw_kjt_unref);
  gsize n_keys = self->keys.length, first_key = 0;
  for (gsize i = 0; i < n_segments; i++)
    {
      if (segments[i] > n_keys - first_key)
        return rw_fail_null (error, RW_ERROR_INVALID,
                             "segment %zu takes %zu keys, but only %zu of the %zu are left", i,
                             segments[i], n_keys - first_key, n_keys);

      RwKeyedJaggedTensor *part = segments[i] == n_keys
                                      ? rw_kjt_ref (self)
                                      : new_view (self, first_key, segments[i], error);
      if (part == NULL)
        return NULL;
      g_ptr_array_add (parts, part);
      first_key += segments[i];
    }
  return g_steal_pointer (&parts);
}
