/* The operations that copy a KeyedJaggedTensor: to another device, permuted, concatenated or
 * joined. */
#include "runtime/base/rw-memory.h"
#include "runtime/cuda/rw-gpu-choice.h"
#include "runtime/tensor/rw-kjt-builder.h"
#include "runtime/wire/rw-fail.h"

static void
add_all_keys (RwKjtBuilder *builder, const RwKeyedJaggedTensor *source)
{
  for (gsize key = 0; key < source->keys.length; key++)
    rw_kjt_builder_add_key (builder, source, key);
}

RwKeyedJaggedTensor *
rw_kjt_to_device (RwKeyedJaggedTensor *self, const RwDevice *device, GError **error)
{
  g_return_val_if_fail (self != NULL && device != NULL, NULL);

  int gpu, source_gpu = rw_kjt_get_gpu (self);
  if (!rw_device_choose_gpu (device, &gpu, error))
    return NULL;
  if (gpu == source_gpu)
    return rw_kjt_ref (self);

  /* The offsets come from their getter, since a view's own need not start at 0. */
  gboolean has_offsets = rw_held_tensor_get (&self->offsets) != NULL;
  const DLTensor *sources[RW_KJT_N_ARRAYS] = {
    [RW_KJT_VALUES] = rw_kjt_get_values (self),
    [RW_KJT_WEIGHTS] = rw_kjt_get_weights (self),
    [RW_KJT_LENGTHS] = rw_held_tensor_get (&self->lengths),
    [RW_KJT_OFFSETS] = has_offsets ? rw_kjt_get_offsets (self, error) : NULL,
    [RW_KJT_INVERSE_INDICES] = rw_kjt_get_inverse_indices (self),
  };
  g_auto (RwKjtBuilder) builder = { .inverse_keys = self->inverse_keys };
  if ((has_offsets && sources[RW_KJT_OFFSETS] == NULL)
      || !rw_kjt_builder_init (&builder, self, self->keys.length, error))
    return NULL;

  add_all_keys (&builder, self);
  for (gsize i = 0; i < RW_KJT_N_ARRAYS; i++)
    rw_held_tensor_set (&builder.arrays[i], sources[i]);
  if (!rw_kjt_builder_allocate (&builder, gpu, error))
    return NULL;

  for (gsize i = 0; i < RW_KJT_N_ARRAYS; i++)
    if (sources[i] != NULL
        && !rw_gpu_copy (builder.arrays[i].tensor.data, gpu, sources[i]->data, source_gpu,
                         rw_tensor_get_n_bytes (sources[i]), error))
      return NULL;
  return rw_kjt_builder_finish (&builder, error);
}

RwKeyedJaggedTensor *
rw_kjt_permute (const RwKeyedJaggedTensor *self, const gsize *indices, gsize n_indices,
                GError **error)
{
  g_return_val_if_fail (self != NULL && (indices != NULL || n_indices == 0), NULL);

  g_auto (RwKjtBuilder) builder = { 0 };
  if (!rw_kjt_builder_init (&builder, self, n_indices, error))
    return NULL;
  for (gsize i = 0; i < n_indices; i++)
    {
      if (indices[i] >= self->keys.length)
        return rw_fail_null (error, RW_ERROR_INVALID, "indices[%zu] is %zu, but there are %zu keys",
                             i, indices[i], self->keys.length);
      rw_kjt_builder_add_key (&builder, self, indices[i]);
    }

  if (!rw_kjt_builder_copy_bags (&builder, self->values.tensor.dtype, error))
    return NULL;
  return rw_kjt_builder_finish (&builder, error);
}

static gboolean
check_both_or_neither (gboolean first_has, gboolean other_has, gsize place, const char *what,
                       GError **error)
{
  if (first_has == other_has)
    return TRUE;
  return rw_fail (error, RW_ERROR_INVALID,
                  "cannot concatenate: input %zu has %s, and input %zu not", first_has ? 0 : place,
                  what, first_has ? place : 0);
}

static gboolean
check_inverse_indices (const RwKeyedJaggedTensor *first, const RwKeyedJaggedTensor *other,
                       gsize place, GError **error)
{
  if (!check_both_or_neither (rw_kjt_get_inverse_indices (first) != NULL,
                              rw_kjt_get_inverse_indices (other) != NULL, place, "inverse indices",
                              error))
    return FALSE;

  gsize first_width = first->inverse_indices.shape[1], width = other->inverse_indices.shape[1];
  if (width != first_width)
    return rw_fail (error, RW_ERROR_INVALID,
                    "cannot concatenate: the inverse indices are %zu wide in input 0, but %zu in "
                    "input %zu",
                    first_width, width, place);
  return TRUE;
}

/* This compares keys and not inputs, since an input with no keys fits any stride. */
static gboolean
check_one_stride (const RwKjtBuilder *builder, GError **error)
{
  for (gsize i = 1; i < builder->n_keys; i++)
    if (builder->strides[i] != builder->strides[0])
      return rw_fail (error, RW_ERROR_INVALID,
                      "cannot concatenate: key '%s' has a stride of %zu, but key '%s' of %zu",
                      builder->names[0], builder->strides[0], builder->names[i],
                      builder->strides[i]);
  return TRUE;
}

static DLDataType
get_wider (DLDataType a, DLDataType b)
{
  return a.bits >= b.bits ? a : b;
}

/* Shapes the stack of the inputs' inverse indices, and returns room for its keys, or NULL. */
static const char **
shape_inverse_indices (RwKjtBuilder *builder, const RwKeyedJaggedTensor *const *inputs,
                       gsize n_inputs, GError **error)
{
  gsize width = inputs[0]->inverse_indices.shape[1], n_rows = 0;
  DLDataType dtype = RW_DTYPE_INT32;
  for (gsize i = 0; i < n_inputs; i++)
    {
      n_rows += inputs[i]->inverse_keys.length;
      dtype = get_wider (dtype, inputs[i]->inverse_indices.tensor.dtype);
    }
  if (width > 0 && n_rows > G_MAXSSIZE / width)
    return rw_fail_null (error, RW_ERROR_LIMIT, "the result cannot fit in the address space");

  RwHeldTensor *stack = &builder->arrays[RW_KJT_INVERSE_INDICES];
  rw_held_tensor_set (stack, &inputs[0]->inverse_indices.tensor);
  stack->tensor.dtype = dtype;
  stack->shape[0] = (int64_t) n_rows;
  return rw_try_allocate (n_rows, sizeof (char *), error);
}

static void
stack_inverse_indices (RwKjtBuilder *builder, const RwKeyedJaggedTensor *const *inputs,
                       gsize n_inputs, const char **names)
{
  RwHeldTensor *stack = &builder->arrays[RW_KJT_INVERSE_INDICES];
  gsize width = stack->shape[1], row = 0;
  for (gsize i = 0; i < n_inputs; i++)
    {
      RwKeys keys = inputs[i]->inverse_keys;
      memcpy (names + row, keys.names, keys.length * sizeof (char *));
      rw_held_tensor_copy (stack, row * width, &inputs[i]->inverse_indices, 0, keys.length * width);
      row += keys.length;
    }
  builder->inverse_keys = (RwKeys){ names, row };
}

/* Starts @builder with the keys of all @inputs. */
static gboolean
add_inputs (RwKjtBuilder *builder, const RwKeyedJaggedTensor *const *inputs, gsize n_inputs,
            GError **error)
{
  if (n_inputs == 0)
    return rw_fail (error, RW_ERROR_INVALID, "cannot concatenate an empty list");

  gsize n_keys = 0;
  for (gsize i = 0; i < n_inputs; i++)
    {
      if (!rw_kjt_check_on_host (inputs[i], "concatenating", error))
        return FALSE;
      n_keys += inputs[i]->keys.length;
    }
  if (!rw_kjt_builder_init (builder, inputs[0], n_keys, error))
    return FALSE;
  for (gsize i = 0; i < n_inputs; i++)
    add_all_keys (builder, inputs[i]);
  return TRUE;
}

static RwKeyedJaggedTensor *
copy_inputs (RwKjtBuilder *builder, const RwKeyedJaggedTensor *const *inputs, gsize n_inputs,
             GError **error)
{
  DLDataType values_dtype = RW_DTYPE_INT32;
  for (gsize i = 0; i < n_inputs; i++)
    {
      if (!check_inverse_indices (inputs[0], inputs[i], i, error))
        return NULL;
      values_dtype = get_wider (values_dtype, inputs[i]->values.tensor.dtype);
    }

  gboolean has_inverse_indices = rw_kjt_get_inverse_indices (inputs[0]) != NULL;
  g_autofree const char **inverse_keys = NULL;
  if ((has_inverse_indices
       && (inverse_keys = shape_inverse_indices (builder, inputs, n_inputs, error)) == NULL)
      || !rw_kjt_builder_copy_bags (builder, values_dtype, error))
    return NULL;
  if (has_inverse_indices)
    stack_inverse_indices (builder, inputs, n_inputs, inverse_keys);
  return rw_kjt_builder_finish (builder, error);
}

RwKeyedJaggedTensor *
rw_kjt_concat (const RwKeyedJaggedTensor *const *inputs, gsize n_inputs, GError **error)
{
  g_return_val_if_fail (inputs != NULL || n_inputs == 0, NULL);

  g_auto (RwKjtBuilder) builder = { 0 };
  if (!add_inputs (&builder, inputs, n_inputs, error))
    return NULL;
  for (gsize i = 0; i < n_inputs; i++)
    if (!check_both_or_neither (builder.has_weights, rw_kjt_get_weights (inputs[i]) != NULL, i,
                                "weights", error)
        || !check_both_or_neither (builder.has_variable_stride, inputs[i]->has_variable_stride, i,
                                   "variable stride", error))
      return NULL;
  if (!builder.has_variable_stride && !check_one_stride (&builder, error))
    return NULL;
  return copy_inputs (&builder, inputs, n_inputs, error);
}

static int
compare_source_keys (gconstpointer a, gconstpointer b)
{
  const RwKjtSourceKey *first = a, *second = b;
  return strcmp (first->source->keys.names[first->key], second->source->keys.names[second->key]);
}

/* It sorts, because whoever names the keys could make them collide in a hash table. */
static gboolean
check_distinct_keys (const RwKjtBuilder *builder, GError **error)
{
  g_autofree RwKjtSourceKey *keys = rw_try_allocate (builder->n_keys, sizeof *keys, error);
  if (keys == NULL)
    return FALSE;
  memcpy (keys, builder->keys, builder->n_keys * sizeof *keys);
  qsort (keys, builder->n_keys, sizeof *keys, compare_source_keys);
  for (gsize i = 1; i < builder->n_keys; i++)
    if (compare_source_keys (&keys[i - 1], &keys[i]) == 0)
      return rw_fail (error, RW_ERROR_INVALID,
                      "cannot join the batches: they have the key '%s' twice",
                      keys[i].source->keys.names[keys[i].key]);
  return TRUE;
}

RwKeyedJaggedTensor *
rw_kjt_join (const RwKeyedJaggedTensor *const *inputs, gsize n_inputs, GError **error)
{
  g_return_val_if_fail (inputs != NULL || n_inputs == 0, NULL);

  g_auto (RwKjtBuilder) builder = { 0 };
  if (!add_inputs (&builder, inputs, n_inputs, error) || !check_distinct_keys (&builder, error))
    return NULL;
  for (gsize i = 0; i < n_inputs; i++)
    {
      builder.has_weights |= rw_kjt_get_weights (inputs[i]) != NULL;
      builder.has_variable_stride |= inputs[i]->has_variable_stride;
    }
  builder.has_variable_stride |= !check_one_stride (&builder, NULL);
  return copy_inputs (&builder, inputs, n_inputs, error);
}
