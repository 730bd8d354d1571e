#include "runtime/serve/rw-packed-batch.h"

#include "runtime/base/rw-memory.h"
#include "runtime/tensor/rw-tensor-private.h"
#include "runtime/wire/rw-fail.h"

static RwBinary
get_bytes (const DLTensor *tensor)
{
  return (RwBinary){ tensor->data, rw_tensor_get_n_bytes (tensor) };
}

/* @tensor is nullable. */
static gboolean
pack_integers (const DLTensor *tensor, RwArena *arena, RwPackedIntegers **packed, GError **error)
{
  if (tensor == NULL)
    return TRUE;
  if ((*packed = rw_arena_alloc (arena, 1, sizeof **packed, error)) == NULL)
    return FALSE;

  (*packed)->type = tensor->dtype.bits == 64 ? RW_INTEGER_TYPE_INT64 : RW_INTEGER_TYPE_INT32;
  (*packed)->data = get_bytes (tensor);
  return TRUE;
}

static gboolean
pack_keys (const char *const *keys, gsize n_keys, RwArena *arena, RwStringList *packed,
           GError **error)
{
  if (!RW_LIST_ALLOCATE (packed, n_keys, arena, error))
    return FALSE;
  for (gsize i = 0; i < n_keys; i++)
    packed->items[i] = rw_string (keys[i]);
  return TRUE;
}

static gboolean
pack_strides (const RwKjtParts *parts, RwArena *arena, RwI32List *packed, GError **error)
{
  const gsize *strides = parts->stride_per_key;
  if (!RW_LIST_ALLOCATE (packed, parts->n_keys, arena, error))
    return FALSE;
  for (gsize i = 0; strides != NULL && i < parts->n_keys; i++)
    {
      if (strides[i] > G_MAXINT32)
        return rw_fail (error, RW_ERROR_LIMIT, "key '%s' has %zu bags, too many for one request",
                        parts->keys[i], strides[i]);
      packed->items[i] = (gint32) strides[i];
    }
  return TRUE;
}

RwPackedBatch *
rw_packed_batch_from_parts (const RwKjtParts *parts, RwArena *arena, GError **error)
{
  RwPackedBatch *self = rw_arena_alloc (arena, 1, sizeof *self, error);
  if (self == NULL)
    return NULL;

  self->has.weights = parts->weights != NULL;
  self->has.stride_per_key = parts->stride_per_key != NULL;
  self->has.inverse_keys = parts->inverse_indices != NULL;
  if (self->has.weights)
    self->weights = get_bytes (parts->weights);

  gboolean ok = pack_keys (parts->keys, parts->n_keys, arena, &self->keys, error)
                && pack_integers (parts->values, arena, &self->values, error)
                && pack_integers (parts->lengths, arena, &self->lengths, error)
                && pack_integers (parts->offsets, arena, &self->offsets, error)
                && pack_strides (parts, arena, &self->stride_per_key, error)
                && pack_integers (parts->inverse_indices, arena, &self->inverse_indices, error)
                && pack_keys (parts->inverse_keys, parts->n_inverse_keys, arena,
                              &self->inverse_keys, error);
  return ok ? self : NULL;
}

/* Views @bytes as a vector, with room in its shape for a second dimension. */
static DLTensor *
unpack_array (RwBinary bytes, DLDataType dtype, const char *what, RwArena *arena, GError **error)
{
  gsize element_size = dtype.bits / 8;
  if (bytes.length % element_size != 0)
    return rw_fail_null (error, RW_ERROR_SHAPE,
                         "%s: %zu bytes are not a whole number of %zu-byte elements", what,
                         bytes.length, element_size);

  struct
  {
    DLTensor tensor;
    int64_t shape[2];
  } *array = rw_arena_alloc (arena, 1, sizeof *array, error);
  if (array == NULL)
    return NULL;
  array->shape[0] = (int64_t) (bytes.length / element_size);
  array->tensor = (DLTensor){
    .data = (gpointer) bytes.data,
    .device = { kDLCPU, 0 },
    .ndim = 1,
    .dtype = dtype,
    .shape = array->shape,
  };
  return &array->tensor;
}

/* @packed is nullable. */
static gboolean
unpack_integers (const RwPackedIntegers *packed, const char *what, RwArena *arena,
                 const DLTensor **tensor, GError **error)
{
  if (packed == NULL)
    return TRUE;
  if (rw_enum_get_name (&rw_integer_type_descriptor, packed->type) == NULL)
    return rw_fail (error, RW_ERROR_UNSUPPORTED, "%s: the integer type %d is unknown", what,
                    packed->type);

  DLDataType dtype = packed->type == RW_INTEGER_TYPE_INT64 ? RW_DTYPE_INT64 : RW_DTYPE_INT32;
  *tensor = unpack_array (packed->data, dtype, what, arena, error);
  return *tensor != NULL;
}

static gboolean
unpack_keys (RwStringList packed, RwArena *arena, const char *const **keys, gsize *n_keys,
             GError **error)
{
  const char **names = rw_arena_alloc (arena, packed.length, sizeof *names, error);
  if (names == NULL)
    return FALSE;

  for (gsize i = 0; i < packed.length; i++)
    {
      names[i] = packed.items[i].data;
      if (strlen (names[i]) != packed.items[i].length)
        return rw_fail (error, RW_ERROR_INVALID, "the key that starts '%s' holds a NUL", names[i]);
    }
  *keys = names;
  *n_keys = packed.length;
  return TRUE;
}

static gboolean
unpack_strides (RwI32List packed, RwArena *arena, RwKjtParts *parts, GError **error)
{
  if (packed.length != parts->n_keys)
    return rw_fail (error, RW_ERROR_SHAPE, "stride_per_key has %zu entries for %zu keys",
                    packed.length, parts->n_keys);

  gsize *strides = rw_arena_alloc (arena, packed.length, sizeof *strides, error);
  for (gsize i = 0; strides != NULL && i < packed.length; i++)
    {
      if (packed.items[i] < 0)
        return rw_fail (error, RW_ERROR_INVALID, "key '%s' has a stride of %d", parts->keys[i],
                        packed.items[i]);
      strides[i] = packed.items[i];
    }
  parts->stride_per_key = strides;
  return strides != NULL;
}

static gboolean
unpack_inverse_indices (const RwPackedBatch *self, RwArena *arena, RwKjtParts *parts,
                        GError **error)
{
  if (!unpack_keys (self->inverse_keys, arena, &parts->inverse_keys, &parts->n_inverse_keys, error)
      || !unpack_integers (self->inverse_indices, "inverse_indices", arena, &parts->inverse_indices,
                           error))
    return FALSE;

  DLTensor *matrix = (DLTensor *) parts->inverse_indices;
  if (matrix == NULL)
    return TRUE;

  gsize n_indices = matrix->shape[0], n_rows = parts->n_inverse_keys;
  if (n_rows == 0 || n_indices % n_rows != 0)
    return rw_fail (error, RW_ERROR_SHAPE,
                    "%zu inverse indices do not make a row for each of %zu inverse_keys", n_indices,
                    n_rows);
  matrix->ndim = 2;
  matrix->shape[0] = (int64_t) n_rows;
  matrix->shape[1] = (int64_t) (n_indices / n_rows);
  return TRUE;
}

RwKeyedJaggedTensor *
rw_packed_batch_to_kjt (const RwPackedBatch *self, RwArena *arena, GError **error)
{
  RwKjtParts parts = { .size = sizeof parts };
  if (!unpack_keys (self->keys, arena, &parts.keys, &parts.n_keys, error)
      || !unpack_integers (self->values, "values", arena, &parts.values, error)
      || !unpack_integers (self->lengths, "lengths", arena, &parts.lengths, error)
      || !unpack_integers (self->offsets, "offsets", arena, &parts.offsets, error)
      || (self->has.stride_per_key && !unpack_strides (self->stride_per_key, arena, &parts, error))
      || !unpack_inverse_indices (self, arena, &parts, error))
    return NULL;

  if (self->has.weights)
    {
      parts.weights = unpack_array (self->weights, RW_DTYPE_FP32, "weights", arena, error);
      if (parts.weights == NULL)
        return NULL;
    }
  return rw_kjt_new (&parts, error);
}
