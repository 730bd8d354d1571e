/* Making a KeyedJaggedTensor, and the checks that every new one passes. */
#include "runtime/base/rw-memory.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

#include <inttypes.h>

static gboolean
check_optional_integers (int gpu, const DLTensor *tensor, const char *what, int ndim,
                         GError **error)
{
  return tensor == NULL || rw_tensor_check_integers (gpu, tensor, what, ndim, error);
}

/* Checks the type and layout of each tensor, and reads no element. */
static gboolean
check_tensors (const RwKjtParts *parts, GError **error)
{
  int gpu = rw_tensor_get_gpu (parts->values);
  if (!rw_tensor_check_integers (gpu, parts->values, "values", 1, error)
      || !check_optional_integers (gpu, parts->lengths, "lengths", 1, error)
      || !check_optional_integers (gpu, parts->offsets, "offsets", 1, error)
      || !check_optional_integers (gpu, parts->inverse_indices, "inverse indices", 2, error)
      || (parts->weights != NULL
          && !rw_tensor_check_floats (gpu, parts->weights, "weights", error)))
    return FALSE;

  if (parts->lengths == NULL && parts->offsets == NULL)
    return rw_fail (error, RW_ERROR_INVALID, "lengths or offsets must be given");
  if (parts->weights != NULL && parts->weights->shape[0] != parts->values->shape[0])
    return rw_fail (error, RW_ERROR_SHAPE, "there are %" PRId64 " weights for %" PRId64 " values",
                    parts->weights->shape[0], parts->values->shape[0]);

  gsize n_inverse_rows = parts->inverse_indices != NULL ? parts->inverse_indices->shape[0] : 0;
  if (n_inverse_rows != parts->n_inverse_keys)
    return rw_fail (error, RW_ERROR_SHAPE, "the inverse indices have %zu rows for %zu keys",
                    n_inverse_rows, parts->n_inverse_keys);
  return TRUE;
}

static gboolean
count_bags (const RwKeyedJaggedTensor *self, gsize *n_bags, GError **error)
{
  gboolean has_lengths = rw_held_tensor_get (&self->lengths) != NULL;
  gsize n_offsets = self->offsets.shape[0];
  *n_bags = has_lengths ? (gsize) self->lengths.shape[0] : MAX (n_offsets, 1) - 1;

  /* TorchRec's split gives a part with no keys no offsets either. */
  if (rw_held_tensor_get (&self->offsets) == NULL || (n_offsets == 0 && self->keys.length == 0))
    return TRUE;
  if (n_offsets != *n_bags + 1)
    return rw_fail (error, RW_ERROR_SHAPE, "there are %zu offsets, but %zu bags need %zu",
                    n_offsets, *n_bags, *n_bags + 1);
  return TRUE;
}

static gboolean
share_bags_equally (const RwKeyedJaggedTensor *self, RwKjtStart *starts, gsize n_bags,
                    GError **error)
{
  gsize n_keys = self->keys.length;
  gsize stride = n_keys > 0 ? n_bags / n_keys : 0;
  if (stride * n_keys != n_bags)
    return rw_fail (error, RW_ERROR_SHAPE, "%zu bags cannot be shared equally among %zu keys",
                    n_bags, n_keys);

  for (gsize key = 0; key <= n_keys; key++)
    starts[key] = (RwKjtStart){ .bag = key * stride };
  return TRUE;
}

static gboolean
share_bags_by_stride (const RwKeyedJaggedTensor *self, RwKjtStart *starts, gsize n_bags,
                      const gsize *stride_per_key, GError **error)
{
  starts[0] = (RwKjtStart){ 0 };
  for (gsize key = 0; key < self->keys.length; key++)
    {
      gsize n_left = n_bags - starts[key].bag;
      if (stride_per_key[key] > n_left)
        return rw_fail (
            error, RW_ERROR_SHAPE,
            "key '%s' has a stride of %zu, but only %zu of the %zu bags are left for it",
            self->keys.names[key], stride_per_key[key], n_left, n_bags);
      starts[key + 1] = (RwKjtStart){ .bag = starts[key].bag + stride_per_key[key] };
    }

  if (starts[self->keys.length].bag != n_bags)
    return rw_fail (error, RW_ERROR_SHAPE, "the strides add up to %zu, but there are %zu bags",
                    starts[self->keys.length].bag, n_bags);
  return TRUE;
}

/* Says which key's bag is at place @bag among all the bags. */
static gboolean
fail_in_bag (const RwKeyedJaggedTensor *self, gsize bag, GError **error)
{
  gsize key = 0;
  while (self->starts[key + 1].bag <= bag)
    key++;
  return rw_fail_in (error, "key '%s', bag %zu: ", self->keys.names[key],
                     bag - self->starts[key].bag);
}

static gboolean
fail_length (const RwKeyedJaggedTensor *self, RwIntegers lengths, gsize bag, GError **error)
{
  gint64 length = rw_integers_get (lengths, bag);
  rw_set_error (error, RW_ERROR_INVALID, "the length %" PRId64 " %s", length,
                length < 0 ? "is negative" : "makes the sum of the lengths overflow");
  return fail_in_bag (self, bag, error);
}

static gboolean
place_values_by_lengths (const RwKeyedJaggedTensor *self, RwKjtStart *starts, GError **error)
{
  RwIntegers lengths = rw_integers_from_tensor (&self->lengths.tensor);
  gint64 total = 0;
  starts[0].value = 0;
  for (gsize key = 0; key < self->keys.length; key++)
    {
      gsize first = starts[key].bag, stride = starts[key + 1].bag - first;
      gsize fault = rw_integers_add_up (rw_integers_slice (lengths, first, stride), &total);
      if (fault < stride)
        return fail_length (self, lengths, first + fault, error);
      starts[key + 1].value = total;
    }

  if (total != self->values.shape[0])
    return rw_fail (error, RW_ERROR_INVALID,
                    "the lengths add up to %" PRId64 ", but there are %" PRId64 " values", total,
                    self->values.shape[0]);
  return TRUE;
}

static gboolean
place_values_by_offsets (const RwKeyedJaggedTensor *self, RwKjtStart *starts, GError **error)
{
  /* A part with no keys has no offsets, which is as good as a single 0. */
  static const gint64 zero = 0;
  RwIntegers offsets = rw_integers_from_tensor (&self->offsets.tensor);
  if (offsets.length == 0)
    offsets = (RwIntegers){ &zero, 1, TRUE };

  if (rw_integers_get (offsets, 0) != 0)
    return rw_fail (error, RW_ERROR_INVALID, "the offsets start at %" PRId64 ", not at 0",
                    rw_integers_get (offsets, 0));

  gsize fall = rw_integers_find_fall (offsets);
  if (fall < offsets.length)
    {
      rw_set_error (error, RW_ERROR_INVALID, "the offsets fall from %" PRId64 " to %" PRId64,
                    rw_integers_get (offsets, fall - 1), rw_integers_get (offsets, fall));
      return fail_in_bag (self, fall - 1, error);
    }

  gint64 end = rw_integers_get (offsets, offsets.length - 1);
  if (end != self->values.shape[0])
    return rw_fail (error, RW_ERROR_INVALID,
                    "the offsets end at %" PRId64 ", but there are %" PRId64 " values", end,
                    self->values.shape[0]);

  for (gsize key = 0; key <= self->keys.length; key++)
    starts[key].value = rw_integers_get (offsets, starts[key].bag);
  return TRUE;
}

static gboolean
check_agreement (const RwKeyedJaggedTensor *self, GError **error)
{
  RwIntegers lengths = rw_integers_from_tensor (&self->lengths.tensor);
  RwIntegers offsets = rw_integers_from_tensor (&self->offsets.tensor);
  gsize bag = rw_integers_find_wrong_step (lengths, offsets);
  if (bag == lengths.length)
    return TRUE;

  rw_set_error (error, RW_ERROR_INVALID,
                "the length is %" PRId64 ", but the offsets go from %" PRId64 " to %" PRId64,
                rw_integers_get (lengths, bag), rw_integers_get (offsets, bag),
                rw_integers_get (offsets, bag + 1));
  return fail_in_bag (self, bag, error);
}

static gboolean
place_values (const RwKeyedJaggedTensor *self, RwKjtStart *starts, GError **error)
{
  if (rw_held_tensor_get (&self->offsets) == NULL)
    return place_values_by_lengths (self, starts, error);
  return place_values_by_offsets (self, starts, error)
         && (rw_held_tensor_get (&self->lengths) == NULL || check_agreement (self, error));
}

static gboolean
check_inverse_indices (const RwKeyedJaggedTensor *self, GError **error)
{
  /* Nearly always the two lists are the same, and nothing needs looking up. */
  if (self->inverse_keys.length == 0 || rw_keys_equal (self->keys, self->inverse_keys))
    {
      for (gsize row = 0; row < self->inverse_keys.length; row++)
        if (!rw_kjt_check_inverse_row (self, row, row, error))
          return FALSE;
      return TRUE;
    }

  /* A row is never read if it names no key, or if a later row has its name. */
  g_autoptr (GTree) unchecked_keys = rw_keys_index (self->keys);
  for (gsize row = self->inverse_keys.length; row-- > 0;)
    {
      const char *name = self->inverse_keys.names[row];
      const char *const *key = g_tree_lookup (unchecked_keys, name);
      if (key != NULL && !rw_kjt_check_inverse_row (self, row, key - self->keys.names, error))
        return FALSE;
      g_tree_remove (unchecked_keys, name);
    }
  return TRUE;
}

/* Checks that the keys and the tensors fit together, and fills @starts, which @self points to. It
 * reads nothing on a GPU, since that would mean waiting: there the kernels check what they load. */
static gboolean
check_contents (const RwKeyedJaggedTensor *self, RwKjtStart *starts, const gsize *stride_per_key,
                GError **error)
{
  gsize n_bags;
  return count_bags (self, &n_bags, error)
         && (stride_per_key != NULL
                 ? share_bags_by_stride (self, starts, n_bags, stride_per_key, error)
                 : share_bags_equally (self, starts, n_bags, error))
         && (rw_kjt_get_gpu (self) != RW_HOST
             || (place_values (self, starts, error) && check_inverse_indices (self, error)));
}

/* One allocation holds the struct, then the starts, the keys and the inverse keys. */
static RwKeyedJaggedTensor *
assemble (const RwKjtParts *parts, GError **error)
{
  if (!check_tensors (parts, error))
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
  rw_held_tensor_set (&self->weights, parts->weights);
  rw_held_tensor_set (&self->lengths, parts->lengths);
  rw_held_tensor_set (&self->offsets, parts->offsets);
  rw_held_tensor_set (&self->inverse_indices, parts->inverse_indices);

  if (!check_contents (self, starts, parts->stride_per_key, error))
    return NULL;
  return g_steal_pointer (&self);
}

RwKeyedJaggedTensor *
rw_kjt_new (const RwKjtParts *parts, GError **error)
{
  g_return_val_if_fail (parts != NULL, NULL);
  g_return_val_if_fail (error == NULL || *error == NULL, NULL);
  g_return_val_if_fail (parts->keys != NULL || parts->n_keys == 0, NULL);
  g_return_val_if_fail (parts->inverse_keys != NULL || parts->n_inverse_keys == 0, NULL);

  RwKeyedJaggedTensor *self = assemble (parts, error);
  if (self == NULL && parts->release != NULL)
    parts->release (parts->owner);
  return self;
}
