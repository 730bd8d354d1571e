#include "runtime/serve/rw-packed-batch.h"

#include "runtime/base/rw-memory.h"
#include "runtime/wire/rw-fail.h"

typedef struct
{
  const RwPlan *plan;
  const RwBags *bags;
  RwArena *arena;
  RwBinary *runs; /* room for one of each feature */
} Packing;

/* Runs that follow one another already, as those of a batch in the plan's order do, stay there. */
static gboolean
join_runs (const Packing *self, gsize n_runs, RwBinary *joined, GError **error)
{
  gboolean are_in_order = TRUE;
  *joined = (RwBinary){ self->runs[0].data, 0 };
  for (gsize i = 0; i < n_runs; joined->length += self->runs[i++].length)
    are_in_order &= (guintptr) self->runs[i].data == (guintptr) joined->data + joined->length;
  if (are_in_order)
    return TRUE;

  guint8 *next = rw_arena_alloc (self->arena, joined->length, 1, error);
  joined->data = next;
  for (gsize i = 0; next != NULL && i < n_runs; i++)
    next = mempcpy (next, self->runs[i].data, self->runs[i].length);
  return next != NULL;
}

/* Packs the features' parts of an array that has an item for each id. */
static gboolean
pack_by_id (const Packing *self, const guint8 *array, gsize item_size, RwBinary *packed,
            GError **error)
{
  for (gsize i = 0; i < self->plan->n_features; i++)
    {
      const RwFeatureBags *feature = &self->bags->features[i];
      self->runs[i] = (RwBinary){ array + feature->offsets[0] * item_size,
                                  rw_feature_bags_count_ids (feature) * item_size };
    }
  return join_runs (self, self->plan->n_features, packed, error);
}

static RwPackedIntegers *
new_integers (const Packing *self, gboolean is_64_bit, GError **error)
{
  RwPackedIntegers *packed = rw_arena_alloc (self->arena, 1, sizeof *packed, error);
  if (packed != NULL)
    packed->type = is_64_bit ? RW_INTEGER_TYPE_INT64 : RW_INTEGER_TYPE_INT32;
  return packed;
}

static gboolean
pack_ids (const Packing *self, RwPackedBatch *batch, GError **error)
{
  const RwBags *bags = self->bags;
  for (gsize i = 0; i < self->plan->n_features; i++)
    batch->has.weights |= self->plan->features[i].weighted;

  return (batch->values = new_integers (self, bags->ids.is_64_bit, error)) != NULL
         && pack_by_id (self, bags->ids.data, bags->ids.is_64_bit ? 8 : 4, &batch->values->data,
                        error)
         && (!batch->has.weights
             || pack_by_id (self, (const guint8 *) bags->weights, sizeof (float), &batch->weights,
                            error));
}

/* A length past int32 would make a frame that is past Thrift's limit, and is refused. */
RwPackedIntegers *
rw_pack_lengths (const RwFeatureBags *features, gsize n_features, RwArena *arena, GError **error)
{
  gsize n_bags = 0;
  for (gsize i = 0; i < n_features; i++)
    n_bags += features[i].n_bags;
  gint32 *lengths = rw_arena_alloc (arena, n_bags, sizeof *lengths, error);
  RwPackedIntegers *packed
      = lengths != NULL ? rw_arena_alloc (arena, 1, sizeof *packed, error) : NULL;
  if (packed == NULL)
    return NULL;

  *packed = (RwPackedIntegers){ RW_INTEGER_TYPE_INT32,
                                { (const guint8 *) lengths, n_bags * sizeof *lengths } };
  for (gsize i = 0; i < n_features; i++)
    {
      RwFeatureBags feature = features[i];
      for (gsize bag = 0; bag < feature.n_bags; bag++)
        *lengths++ = (gint32) (feature.offsets[bag + 1] - feature.offsets[bag]);
    }
  return packed;
}

static gboolean
pack_lengths (const Packing *self, RwPackedBatch *batch, GError **error)
{
  for (gsize i = 0; i < self->plan->n_features; i++)
    {
      batch->keys.items[i] = rw_string (self->plan->features[i].name);
      batch->stride_per_key.items[i] = (gint32) self->bags->features[i].n_bags;
    }
  batch->has.stride_per_key = self->bags->has_variable_stride;
  batch->lengths
      = rw_pack_lengths (self->bags->features, self->plan->n_features, self->arena, error);
  return batch->lengths != NULL;
}

/* A feature that is only read as a sequence has no row. */
static gboolean
pack_inverse_indices (const Packing *self, RwPackedBatch *batch, GError **error)
{
  gboolean is_64_bit = self->bags->inverse_indices.is_64_bit;
  RwStringList *keys = &batch->inverse_keys;
  if (!RW_LIST_ALLOCATE (keys, self->plan->n_features, self->arena, error))
    return FALSE;

  keys->length = 0;
  for (gsize i = 0; i < self->plan->n_features; i++)
    if (self->bags->features[i].is_expanded)
      {
        self->runs[keys->length]
            = (RwBinary){ rw_bags_get_inverse_row (self->bags, &self->bags->features[i]).data,
                          self->bags->batch_size * (is_64_bit ? 8 : 4) };
        keys->items[keys->length++] = batch->keys.items[i];
      }
  batch->has.inverse_keys = keys->length > 0;
  return keys->length == 0
         || ((batch->inverse_indices = new_integers (self, is_64_bit, error)) != NULL
             && join_runs (self, keys->length, &batch->inverse_indices->data, error));
}

RwPackedBatch *
rw_packed_batch_from_bags (const RwPlan *plan, const RwBags *bags, gboolean with_inverse_indices,
                           RwArena *arena, GError **error)
{
  Packing self
      = { plan, bags, arena, rw_arena_alloc (arena, plan->n_features, sizeof (RwBinary), error) };
  RwPackedBatch *batch = self.runs != NULL ? rw_arena_alloc (arena, 1, sizeof *batch, error) : NULL;
  gboolean ok = batch != NULL && RW_LIST_ALLOCATE (&batch->keys, plan->n_features, arena, error)
                && RW_LIST_ALLOCATE (&batch->stride_per_key, plan->n_features, arena, error)
                && pack_lengths (&self, batch, error) && pack_ids (&self, batch, error)
                && (!with_inverse_indices || bags->inverse_indices.data == NULL
                    || pack_inverse_indices (&self, batch, error));
  return ok ? batch : NULL;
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

const char *const *
rw_unpack_names (RwStringList packed, const char *what, RwArena *arena, GError **error)
{
  const char **names = rw_arena_alloc (arena, packed.length + 1, sizeof *names, error);
  for (gsize i = 0; names != NULL && i < packed.length; i++)
    {
      names[i] = packed.items[i].data;
      if (strlen (names[i]) != packed.items[i].length)
        return rw_fail_null (error, RW_ERROR_INVALID, "the %s that starts '%s' holds a NUL", what,
                             names[i]);
    }
  return names;
}

static gboolean
unpack_keys (RwStringList packed, RwArena *arena, const char *const **keys, gsize *n_keys,
             GError **error)
{
  *n_keys = packed.length;
  return (*keys = rw_unpack_names (packed, "key", arena, error)) != NULL;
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
  RwKjtParts parts = { 0 };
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
