#include "runtime/base/rw-memory.h"
#include "runtime/cuda/rw-gpu-choice.h"
#include "runtime/cuda/rw-gpu-memory.h"
#include "runtime/tensor/rw-keys.h"
#include "runtime/tensor/rw-operands.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-keyed-tensor.h>

/* The lengths and the copied keys follow @offsets in the same allocation. */
struct _RwKeyedTensor
{
  gatomicrefcount n_references;
  gpointer owner; /* for a view, the tensor that holds the values */
  GDestroyNotify release;
  gboolean is_view;

  RwKeys keys;
  RwMatrix matrix;
  RwHeldTensor values;
  GBytes *bag_bytes; /* nullable: holds @bag_lengths */
  RwHeldTensor bag_lengths;
  gsize *lengths;
  gsize offsets[]; /* the first column of each key */
};

static gboolean
add_up_lengths (RwKeys keys, const gsize *length_per_key, gsize *total, GError **error)
{
  *total = 0;
  for (gsize key = 0; key < keys.length; key++)
    if (!g_size_checked_add (total, *total, length_per_key[key]))
      return rw_fail (error, RW_ERROR_LIMIT,
                      "key '%s': the length %zu makes the sum of the lengths overflow",
                      keys.names[key], length_per_key[key]);
  return TRUE;
}

/* The lengths are known to add up to the columns of @matrix. Releases @owner on failure. */
static RwKeyedTensor *
assemble (RwKeys keys, const gsize *length_per_key, const RwMatrix *matrix, gpointer owner,
          GDestroyNotify release, GError **error)
{
  gsize keys_at = sizeof (RwKeyedTensor) + 2 * keys.length * sizeof (gsize);
  RwKeyedTensor *self = rw_try_allocate (1, keys_at + rw_keys_measure (keys), error);
  if (self == NULL)
    {
      if (release != NULL)
        release (owner);
      return NULL;
    }

  *self = (RwKeyedTensor){ .owner = owner, .release = release, .matrix = *matrix };
  g_atomic_ref_count_init (&self->n_references);
  self->keys = rw_keys_copy (keys, (guint8 *) self + keys_at);
  rw_held_tensor_set_matrix (&self->values, matrix);

  self->lengths = self->offsets + keys.length;
  for (gsize key = 0, column = 0; key < keys.length; column += length_per_key[key++])
    {
      self->lengths[key] = length_per_key[key];
      self->offsets[key] = column;
    }
  return self;
}

static gboolean
check_values (RwKeys keys, const gsize *length_per_key, const DLTensor *values, RwMatrix *matrix,
              GError **error)
{
  gsize total;
  if (!rw_matrix_from_tensor (rw_tensor_get_gpu (values), values, "values", matrix, error)
      || !add_up_lengths (keys, length_per_key, &total, error))
    return FALSE;
  if (total != matrix->n_columns)
    return rw_fail (error, RW_ERROR_SHAPE,
                    "the keys' lengths add up to %zu, but the values have %zu columns", total,
                    matrix->n_columns);
  return TRUE;
}

RwKeyedTensor *
rw_keyed_tensor_new (const char *const *keys, const gsize *length_per_key, gsize n_keys,
                     const DLTensor *values, gpointer owner, GDestroyNotify release, GError **error)
{
  g_return_val_if_fail (n_keys == 0 || (keys != NULL && length_per_key != NULL), NULL);
  g_return_val_if_fail (error == NULL || *error == NULL, NULL);

  RwKeys names = { keys, n_keys };
  RwMatrix matrix;
  if (check_values (names, length_per_key, values, &matrix, error))
    return assemble (names, length_per_key, &matrix, owner, release, error);
  if (release != NULL)
    release (owner);
  return NULL;
}

/* Only the format and the shape of @matrix are read. */
static RwKeyedTensor *
allocate (RwKeys keys, const gsize *length_per_key, RwMatrix matrix, int gpu, GError **error)
{
  gssize stride, size;
  if (matrix.n_rows > G_MAXSSIZE
      || __builtin_mul_overflow (matrix.n_columns, rw_matrix_get_value_size (&matrix), &stride)
      || __builtin_mul_overflow (matrix.n_rows, stride, &size))
    return rw_fail_null (error, RW_ERROR_LIMIT,
                         "a %zu x %zu matrix cannot fit in the address space", matrix.n_rows,
                         matrix.n_columns);

  matrix.stride = stride;
  matrix.device = rw_gpu_to_dl_device (gpu);
  RwGpuBuffer *buffer = rw_gpu_buffer_new (gpu, size, error);
  if (buffer == NULL)
    return NULL;
  matrix.data = buffer->data;
  return assemble (keys, length_per_key, &matrix, buffer, rw_gpu_buffer_free, error);
}

RwKeyedTensor *
rw_keyed_tensor_new_empty (const char *const *keys, const gsize *length_per_key, gsize n_keys,
                           gsize n_rows, DLDataType dtype, const RwDevice *device, GError **error)
{
  g_return_val_if_fail (n_keys == 0 || (keys != NULL && length_per_key != NULL), NULL);
  g_return_val_if_fail (device != NULL && (error == NULL || *error == NULL), NULL);

  RwKeys names = { keys, n_keys };
  RwMatrix matrix = { .n_rows = n_rows };
  int gpu;
  if (!rw_row_format_from_dtype (dtype, "values", &matrix.format, error)
      || !add_up_lengths (names, length_per_key, &matrix.n_columns, error)
      || !rw_device_choose_gpu (device, &gpu, error))
    return NULL;
  return allocate (names, length_per_key, matrix, gpu, error);
}

/* Takes @lengths. */
static void
take_bag_lengths (RwKeyedTensor *self, GBytes *lengths)
{
  self->bag_bytes = lengths;
  rw_held_tensor_set_vector (&self->bag_lengths, g_bytes_get_data (lengths, NULL), RW_DTYPE_INT64,
                             g_bytes_get_size (lengths) / sizeof (gint64));
}

static void
share_bag_lengths (RwKeyedTensor *self, const RwKeyedTensor *other)
{
  if (other->bag_bytes != NULL)
    take_bag_lengths (self, g_bytes_ref (other->bag_bytes));
}

gboolean
rw_keyed_tensor_set_bags (RwKeyedTensor *self, const gint64 *offsets, gsize n_bags, GError **error)
{
  gint64 *lengths = rw_try_allocate (n_bags, sizeof *lengths, error);
  if (lengths == NULL)
    return FALSE;
  for (gsize i = 0; i < n_bags; i++)
    lengths[i] = offsets[i + 1] - offsets[i];
  take_bag_lengths (self, g_bytes_new_take (lengths, n_bags * sizeof *lengths));
  return TRUE;
}

const DLTensor *
rw_keyed_tensor_get_bag_lengths (const RwKeyedTensor *self)
{
  g_return_val_if_fail (self != NULL, NULL);
  return self->bag_bytes != NULL ? &self->bag_lengths.tensor : NULL;
}

/* Returns: (transfer full) (nullable): @self, or a copy on its device with no gaps between rows. */
static RwKeyedTensor *
make_compact (RwKeyedTensor *self, GError **error)
{
  if (self->matrix.stride == self->matrix.n_columns * rw_matrix_get_value_size (&self->matrix))
    return rw_keyed_tensor_ref (self);

  g_autoptr (RwKeyedTensor) copy = allocate (self->keys, self->lengths, self->matrix,
                                             rw_matrix_get_gpu (&self->matrix), error);
  if (copy == NULL)
    return NULL;
  RwOperands operands = { &self->matrix, &copy->matrix, 1, 1, NULL };
  RwColumnCopy all = { .width = self->matrix.n_columns };
  return rw_operands_copy (&operands, &all, 1, error) ? g_steal_pointer (&copy) : NULL;
}

RwKeyedTensor *
rw_keyed_tensor_to_device (RwKeyedTensor *self, const RwDevice *device, GError **error)
{
  g_return_val_if_fail (self != NULL && device != NULL, NULL);

  int gpu, source_gpu = rw_matrix_get_gpu (&self->matrix);
  if (!rw_device_choose_gpu (device, &gpu, error))
    return NULL;
  if (gpu == source_gpu)
    return rw_keyed_tensor_ref (self);

  g_autoptr (RwKeyedTensor) source = make_compact (self, error);
  g_autoptr (RwKeyedTensor) copy
      = source != NULL ? allocate (self->keys, self->lengths, self->matrix, gpu, error) : NULL;
  if (copy == NULL
      || !rw_gpu_copy (copy->matrix.data, gpu, source->matrix.data, source_gpu,
                       copy->matrix.n_rows * copy->matrix.stride, error))
    return NULL;
  share_bag_lengths (copy, self);
  return g_steal_pointer (&copy);
}

RwKeyedTensor *
rw_keyed_tensor_ref (RwKeyedTensor *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  g_atomic_ref_count_inc (&self->n_references);
  return self;
}

void
rw_keyed_tensor_unref (RwKeyedTensor *self)
{
  g_return_if_fail (self != NULL);

  if (!g_atomic_ref_count_dec (&self->n_references))
    return;
  if (self->release != NULL)
    self->release (self->owner);
  g_bytes_unref (self->bag_bytes);
  g_free (self);
}

const DLTensor *
rw_keyed_tensor_get_values (const RwKeyedTensor *self)
{
  g_return_val_if_fail (self != NULL, NULL);
  return &self->values.tensor;
}

gsize
rw_keyed_tensor_get_n_keys (const RwKeyedTensor *self)
{
  g_return_val_if_fail (self != NULL, 0);
  return self->keys.length;
}

const char *
rw_keyed_tensor_get_key (const RwKeyedTensor *self, gsize key)
{
  g_return_val_if_fail (self != NULL && key < self->keys.length, NULL);
  return self->keys.names[key];
}

gsize
rw_keyed_tensor_get_length (const RwKeyedTensor *self, gsize key)
{
  g_return_val_if_fail (self != NULL && key < self->keys.length, 0);
  return self->lengths[key];
}

gsize
rw_keyed_tensor_get_offset (const RwKeyedTensor *self, gsize key)
{
  g_return_val_if_fail (self != NULL && key < self->keys.length, 0);
  return self->offsets[key];
}

RwKeyedTensor *
rw_keyed_tensor_view_key (RwKeyedTensor *self, const char *name, GError **error)
{
  g_return_val_if_fail (self != NULL && name != NULL, NULL);

  gsize key;
  if (!rw_keys_require (self->keys, name, &key, error))
    return NULL;

  RwMatrix block = self->matrix;
  block.n_columns = rw_keyed_tensor_get_length (self, key);
  if (block.n_rows > 0)
    block.data += self->offsets[key] * rw_matrix_get_value_size (&block);

  RwKeyedTensor *owner = rw_keyed_tensor_ref (self->is_view ? self->owner : self);
  RwKeyedTensor *view = assemble ((RwKeys){ &name, 1 }, &block.n_columns, &block, owner,
                                  (GDestroyNotify) rw_keyed_tensor_unref, error);
  if (view == NULL)
    return NULL;
  view->is_view = TRUE;
  share_bag_lengths (view, self);
  return view;
}
