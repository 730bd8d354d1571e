/* KeyedJaggedTensors that look at a run of another one's keys, without a copy. */
#include "runtime/base/rw-memory.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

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
