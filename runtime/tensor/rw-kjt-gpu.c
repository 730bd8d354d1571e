/* KeyedJaggedTensors on a GPU: moving them, and what their kernels work out. These functions use
 * the GPU's default stream, and wait for it. */
#include "runtime/base/rw-memory.h"
#include "runtime/cuda/rw-gpu-launches.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

#include <inttypes.h>

enum
{
  VALUES,
  WEIGHTS,
  LENGTHS,
  OFFSETS,
  INVERSE_INDICES,
  N_ARRAYS
};

/* The arrays of a tensor in the making, which share one allocation. */
typedef struct
{
  RwHeldTensor arrays[N_ARRAYS]; /* those that are unset are left out */
  gpointer owner;
  GDestroyNotify release;
} Arrays;

static void
arrays_clear (Arrays *self)
{
  if (self->owner != NULL)
    self->release (self->owner);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Arrays, arrays_clear)

/* Points each array that has been given a shape at new memory on @gpu. */
static gboolean
allocate_arrays (Arrays *self, int gpu, GError **error)
{
  gsize size = 0, places[N_ARRAYS] = { 0 };
  for (gsize i = 0; i < N_ARRAYS; i++)
    if (rw_held_tensor_get (&self->arrays[i]) != NULL)
      places[i] = rw_gpu_buffer_place (&size, rw_tensor_count (&self->arrays[i].tensor),
                                       self->arrays[i].tensor.dtype.bits / 8);

  self->release = gpu == RW_HOST ? g_free : rw_gpu_buffer_unref;
  self->owner = gpu == RW_HOST ? rw_try_allocate (size, 1, error)
                               : (gpointer) rw_gpu_buffer_new (gpu, size, error);
  if (self->owner == NULL)
    return FALSE;

  guint8 *data = gpu == RW_HOST ? self->owner : ((RwGpuBuffer *) self->owner)->data;
  for (gsize i = 0; i < N_ARRAYS; i++)
    if (rw_held_tensor_get (&self->arrays[i]) != NULL)
      {
        self->arrays[i].tensor.data = data + places[i];
        self->arrays[i].tensor.device = rw_gpu_to_dl_device (gpu);
      }
  return TRUE;
}

/* The keys of the result are those of @source at @indices, which is nullable for all of them. */
static RwKeyedJaggedTensor *
finish (Arrays *self, const RwKeyedJaggedTensor *source, const gsize *indices, gsize n_keys,
        GError **error)
{
  g_autofree const char **keys = rw_try_allocate (n_keys, sizeof (char *), error);
  g_autofree gsize *strides = keys != NULL ? rw_try_allocate (n_keys, sizeof (gsize), error) : NULL;
  if (strides == NULL)
    return NULL;
  for (gsize i = 0; i < n_keys; i++)
    {
      keys[i] = rw_kjt_get_key (source, indices != NULL ? indices[i] : i);
      strides[i] = rw_kjt_get_stride (source, indices != NULL ? indices[i] : i);
    }

  const DLTensor *inverse_indices = rw_held_tensor_get (&self->arrays[INVERSE_INDICES]);
  RwKjtParts parts = {
    .size = sizeof parts,
    .keys = keys,
    .n_keys = n_keys,
    .values = rw_held_tensor_get (&self->arrays[VALUES]),
    .weights = rw_held_tensor_get (&self->arrays[WEIGHTS]),
    .lengths = rw_held_tensor_get (&self->arrays[LENGTHS]),
    .offsets = rw_held_tensor_get (&self->arrays[OFFSETS]),
    .stride_per_key = source->has_variable_stride ? strides : NULL,
    .inverse_indices = inverse_indices,
    .inverse_keys = source->inverse_keys.names,
    .n_inverse_keys = inverse_indices != NULL ? source->inverse_keys.length : 0,
    .owner = g_steal_pointer (&self->owner),
    .release = self->release,
  };
  return rw_kjt_new (&parts, error);
}

RwKeyedJaggedTensor *
rw_kjt_to_device (RwKeyedJaggedTensor *self, const RwDevice *device, GError **error)
{
  g_return_val_if_fail (self != NULL && device != NULL, NULL);

  int gpu, source_gpu = rw_kjt_get_gpu (self);
  if (!rw_tensor_choose_gpu (device, &gpu, error))
    return NULL;
  if (gpu == source_gpu)
    return rw_kjt_ref (self);

  /* A view's own offsets need not start at 0. */
  gboolean has_offsets = rw_held_tensor_get (&self->offsets) != NULL;
  const DLTensor *sources[N_ARRAYS] = {
    [VALUES] = rw_kjt_get_values (self),
    [WEIGHTS] = rw_kjt_get_weights (self),
    [LENGTHS] = rw_held_tensor_get (&self->lengths),
    [OFFSETS] = has_offsets ? rw_kjt_get_offsets (self, error) : NULL,
    [INVERSE_INDICES] = rw_kjt_get_inverse_indices (self),
  };
  if (has_offsets && sources[OFFSETS] == NULL)
    return NULL;

  g_auto (Arrays) copy = { 0 };
  for (gsize i = 0; i < N_ARRAYS; i++)
    if (sources[i] != NULL)
      rw_held_tensor_set (&copy.arrays[i], sources[i]);
  if (!allocate_arrays (&copy, gpu, error))
    return NULL;

  for (gsize i = 0; i < N_ARRAYS; i++)
    if (sources[i] != NULL
        && !rw_gpu_copy (copy.arrays[i].tensor.data, gpu, sources[i]->data, source_gpu,
                         rw_tensor_get_n_bytes (sources[i]), error))
      return NULL;
  return finish (&copy, self, NULL, self->keys.length, error);
}

typedef struct
{
  RwHeldTensor held;
  RwGpuBuffer *buffer;
} DerivedOnGpu;

RwHeldTensor *
rw_kjt_derive_offsets_on_gpu (const RwKeyedJaggedTensor *self, GError **error)
{
  int id = rw_kjt_get_gpu (self);
  gsize n_bags = self->lengths.shape[0], size = 0;
  rw_gpu_buffer_place (&size, rw_gpu_scan_measure (n_bags), sizeof (gint64));

  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  g_autoptr (RwGpuBuffer) buffer = gpu != NULL ? rw_gpu_buffer_new (id, size, error) : NULL;
  RwCudaIndices lengths = rw_tensor_get_indices (&self->lengths.tensor);
  if (buffer == NULL
      || !rw_gpu_finish (NULL, rw_gpu_scan (gpu, lengths, n_bags, buffer->data, NULL, error),
                         error))
    return NULL;

  DerivedOnGpu *derived = g_new (DerivedOnGpu, 1);
  rw_held_tensor_set_vector (&derived->held, buffer->data, RW_DTYPE_INT64, n_bags + 1);
  derived->held.tensor.device = rw_gpu_to_dl_device (id);
  derived->buffer = g_steal_pointer (&buffer);
  return &derived->held;
}

void
rw_kjt_free_derived (RwHeldTensor *held)
{
  if (held != NULL && rw_tensor_get_gpu (&held->tensor) != RW_HOST)
    rw_gpu_buffer_unref (((DerivedOnGpu *) held)->buffer);
  g_free (held);
}

/* Returns: (nullable): where each key's ids start, and where the last one's end. The size of a
 * permutation depends on these, so they must come to the host. */
static gint64 *
fetch_key_starts (const RwKeyedJaggedTensor *self, const DLTensor *offsets, GError **error)
{
  gsize n_keys = self->keys.length, size = offsets->dtype.bits / 8;
  g_autofree gint64 *starts = rw_try_allocate (n_keys + 1, sizeof (gint64), error);
  for (gsize key = 0; starts != NULL && n_keys > 0 && key <= n_keys; key++)
    {
      union
      {
        gint32 narrow;
        gint64 wide;
      } start;
      if (!rw_gpu_copy (&start, RW_HOST, (guint8 *) offsets->data + self->starts[key].bag * size,
                        rw_kjt_get_gpu (self), size, error))
        return NULL;

      starts[key] = size == sizeof start.wide ? start.wide : start.narrow;
      if ((key == 0 ? starts[0] != 0 : starts[key] < starts[key - 1])
          || (key == n_keys && starts[key] != self->values.shape[0]))
        return rw_fail_null (error, RW_ERROR_INVALID,
                             "the offsets do not rise from 0 to the %" PRId64
                             " values: offset %zu is %" PRId64,
                             self->values.shape[0], self->starts[key].bag, starts[key]);
    }
  return g_steal_pointer (&starts);
}

/* Fills @copies, and gives @result its shapes. */
static gboolean
plan_copies (const RwKeyedJaggedTensor *self, const gint64 *starts, const gsize *indices,
             gsize n_indices, RwCudaKeyCopy *copies, Arrays *result, GError **error)
{
  gsize n_bags = 0, n_ids = 0;
  for (gsize i = 0; i < n_indices; i++)
    {
      gsize key = indices[i];
      copies[i] = (RwCudaKeyCopy){
        .source_bag = self->starts[key].bag,
        .target_bag = n_bags,
        .n_bags = rw_kjt_get_stride (self, key),
        .source_id = starts[key],
        .target_id = n_ids,
        .n_ids = starts[key + 1] - starts[key],
      };
      n_bags += copies[i].n_bags;
      n_ids += copies[i].n_ids;
      if (MAX (n_bags, n_ids) >= G_MAXSSIZE / sizeof (gint64))
        return rw_fail (error, RW_ERROR_LIMIT, "the result cannot fit in the address space");
    }

  /* Any pointer marks an array as wanted. */
  rw_held_tensor_set_vector (&result->arrays[OFFSETS], self, RW_DTYPE_INT64, n_bags + 1);
  rw_held_tensor_set_vector (&result->arrays[VALUES], self, self->values.tensor.dtype, n_ids);
  if (rw_kjt_get_weights (self) != NULL)
    rw_held_tensor_set_vector (&result->arrays[WEIGHTS], self, RW_DTYPE_FP32, n_ids);
  return TRUE;
}

RwKeyedJaggedTensor *
rw_kjt_permute_on_gpu (const RwKeyedJaggedTensor *self, const gsize *indices, gsize n_indices,
                       GError **error)
{
  int id = rw_kjt_get_gpu (self);
  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  const DLTensor *offsets = gpu != NULL ? rw_kjt_get_offsets (self, error) : NULL;
  g_autofree gint64 *starts = offsets != NULL ? fetch_key_starts (self, offsets, error) : NULL;
  g_autofree RwCudaKeyCopy *copies
      = starts != NULL ? rw_try_allocate (n_indices, sizeof (RwCudaKeyCopy), error) : NULL;

  g_auto (Arrays) result = { 0 };
  if (copies == NULL || !plan_copies (self, starts, indices, n_indices, copies, &result, error)
      || !allocate_arrays (&result, id, error))
    return NULL;

  RwCudaPermuteKjt job = {
    .ids = rw_tensor_get_indices (&self->values.tensor),
    .offsets = rw_tensor_get_indices (offsets),
    .weights = self->weights.tensor.data,
    .target_ids = result.arrays[VALUES].tensor.data,
    .target_offsets = result.arrays[OFFSETS].tensor.data,
    .target_weights = result.arrays[WEIGHTS].tensor.data,
  };
  gboolean is_queued
      = RW_CU (error, MemsetD8Async, (guintptr) job.target_offsets, 0, sizeof (gint64), NULL)
        && rw_gpu_copy_keys (gpu, &job, copies, n_indices, NULL, error);
  if (!rw_gpu_finish (NULL, is_queued, error))
    return NULL;
  return finish (&result, self, indices, n_indices, error);
}
