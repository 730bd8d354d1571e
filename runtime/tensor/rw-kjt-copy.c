/* Permute and concat. Both lay keys of existing tensors end to end in new arrays. */
#include "runtime/base/rw-memory.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-arena.h>

/* A key to copy. */
typedef struct
{
  const RwKeyedJaggedTensor *source;
  gsize key;
} Piece;

/* A tensor in the making. The arena holds its arrays. */
typedef struct
{
  RwArena *arena;
  const RwKeyedJaggedTensor *model; /* whose weightedness and kind of stride it takes */
  DLDataType values_dtype;
  RwKjtParts parts;
  RwHeldTensor values, weights, offsets, inverse_indices;
} Copy;

static void
copy_clear (Copy *self)
{
  g_clear_pointer (&self->arena, rw_arena_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Copy, copy_clear)

static gboolean
allocate_vector (Copy *self, RwHeldTensor *held, DLDataType dtype, gsize length, GError **error)
{
  gpointer data = rw_arena_alloc (self->arena, length, dtype.bits / 8, error);
  rw_held_tensor_set_vector (held, data, dtype, length);
  return data != NULL;
}

/* Copies elements to @target, which has the type of @source, or is int64 where that is int32. */
static void
copy_elements (RwHeldTensor *target, gsize at, const RwHeldTensor *source, gsize first,
               gsize length)
{
  gsize size = target->tensor.dtype.bits / 8;
  gpointer to = (guint8 *) target->tensor.data + at * size;
  if (source->tensor.dtype.bits == target->tensor.dtype.bits)
    memcpy (to, (const guint8 *) source->tensor.data + first * size, length * size);
  else
    rw_integers_widen (rw_integers_slice (rw_integers_from_tensor (&source->tensor), first, length),
                       0, to);
}

static const char *
get_piece_name (Piece piece)
{
  return piece.source->keys.names[piece.key];
}

static RwKjtStart
measure_piece (Piece piece)
{
  const RwKjtStart *start = &piece.source->starts[piece.key];
  return (RwKjtStart){ start[1].bag - start[0].bag, start[1].value - start[0].value };
}

static gboolean
allocate_bags (Copy *self, const Piece *pieces, gsize n_pieces, GError **error)
{
  gsize n_offsets = 1, n_values = 0;
  for (gsize i = 0; i < n_pieces; i++)
    {
      RwKjtStart size = measure_piece (pieces[i]);
      if (!g_size_checked_add (&n_offsets, n_offsets, size.bag)
          || !g_size_checked_add (&n_values, n_values, size.value))
        return rw_fail (error, RW_ERROR_LIMIT, "the result cannot fit in the address space");
    }

  return allocate_vector (self, &self->offsets, RW_DTYPE_INT64, n_offsets, error)
         && allocate_vector (self, &self->values, self->values_dtype, n_values, error)
         && (rw_kjt_get_weights (self->model) == NULL
             || allocate_vector (self, &self->weights, RW_DTYPE_FP32, n_values, error));
}

static gboolean
copy_piece (Copy *self, Piece piece, RwKjtStart at, GError **error)
{
  gint64 *offsets = (gint64 *) self->offsets.tensor.data + at.bag;
  if (!rw_kjt_write_key_offsets (piece.source, piece.key, offsets, error))
    return FALSE;

  RwKjtStart size = measure_piece (piece);
  gsize first = rw_kjt_get_start (piece.source, piece.key).value;
  gint64 shift = (gint64) at.value - (gint64) first;
  rw_integers_widen ((RwIntegers){ offsets, size.bag + 1, TRUE }, shift, offsets);

  copy_elements (&self->values, at.value, &piece.source->values, first, size.value);
  if (rw_held_tensor_get (&self->weights) != NULL)
    copy_elements (&self->weights, at.value, &piece.source->weights, first, size.value);
  return TRUE;
}

static gboolean
copy_pieces (Copy *self, const Piece *pieces, gsize n_pieces, GError **error)
{
  const char **keys = rw_arena_alloc (self->arena, n_pieces, sizeof (char *), error);
  gsize *strides = keys ? rw_arena_alloc (self->arena, n_pieces, sizeof (gsize), error) : NULL;
  if (strides == NULL || !allocate_bags (self, pieces, n_pieces, error))
    return FALSE;

  RwKjtStart at = { 0, 0 };
  for (gsize i = 0; i < n_pieces; i++)
    {
      if (!copy_piece (self, pieces[i], at, error))
        return FALSE;

      RwKjtStart size = measure_piece (pieces[i]);
      keys[i] = get_piece_name (pieces[i]);
      strides[i] = size.bag;
      at = (RwKjtStart){ at.bag + size.bag, at.value + size.value };
    }

  self->parts.keys = keys;
  self->parts.n_keys = n_pieces;
  self->parts.stride_per_key = self->model->has_variable_stride ? strides : NULL;
  return TRUE;
}

static RwKeyedJaggedTensor *
finish (Copy *self, GError **error)
{
  RwKjtParts *parts = &self->parts;
  parts->size = sizeof (RwKjtParts);
  parts->values = &self->values.tensor;
  parts->offsets = &self->offsets.tensor;
  parts->weights = rw_held_tensor_get (&self->weights);
  parts->inverse_indices = rw_held_tensor_get (&self->inverse_indices);
  parts->owner = g_steal_pointer (&self->arena);
  parts->release = (GDestroyNotify) rw_arena_free;
  return rw_kjt_new (parts, error);
}

RwKeyedJaggedTensor *
rw_kjt_permute (const RwKeyedJaggedTensor *self, const gsize *indices, gsize n_indices,
                GError **error)
{
  g_return_val_if_fail (self != NULL && (indices != NULL || n_indices == 0), NULL);

  g_autofree Piece *pieces = rw_try_allocate (n_indices, sizeof (Piece), error);
  if (pieces == NULL)
    return NULL;
  for (gsize i = 0; i < n_indices; i++)
    {
      if (indices[i] >= self->keys.length)
        return rw_fail_null (error, RW_ERROR_INVALID, "indices[%zu] is %zu, but there are %zu keys",
                             i, indices[i], self->keys.length);
      pieces[i] = (Piece){ self, indices[i] };
    }
  if (rw_kjt_get_gpu (self) != RW_HOST)
    return rw_kjt_permute_on_gpu (self, indices, n_indices, error);

  g_auto (Copy) copy
      = { .arena = rw_arena_new (), .model = self, .values_dtype = self->values.tensor.dtype };
  return copy_pieces (&copy, pieces, n_indices, error) ? finish (&copy, error) : NULL;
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
check_alike (const RwKeyedJaggedTensor *first, const RwKeyedJaggedTensor *other, gsize place,
             GError **error)
{
  if (!check_both_or_neither (rw_kjt_get_weights (first) != NULL,
                              rw_kjt_get_weights (other) != NULL, place, "weights", error)
      || !check_both_or_neither (first->has_variable_stride, other->has_variable_stride, place,
                                 "variable stride", error)
      || !check_both_or_neither (rw_kjt_get_inverse_indices (first) != NULL,
                                 rw_kjt_get_inverse_indices (other) != NULL, place,
                                 "inverse indices", error))
    return FALSE;

  gsize first_width = first->inverse_indices.shape[1], width = other->inverse_indices.shape[1];
  if (width != first_width)
    return rw_fail (error, RW_ERROR_INVALID,
                    "cannot concatenate: the inverse indices are %zu wide in input 0, but %zu in "
                    "input %zu",
                    first_width, width, place);
  return TRUE;
}

/* Goes by keys and not by inputs, since an input with no keys fits any stride. */
static gboolean
check_one_stride (const Piece *pieces, gsize n_pieces, GError **error)
{
  for (gsize i = 1; i < n_pieces; i++)
    if (measure_piece (pieces[i]).bag != measure_piece (pieces[0]).bag)
      return rw_fail (error, RW_ERROR_INVALID,
                      "cannot concatenate: key '%s' has a stride of %zu, but key '%s' of %zu",
                      get_piece_name (pieces[0]), measure_piece (pieces[0]).bag,
                      get_piece_name (pieces[i]), measure_piece (pieces[i]).bag);
  return TRUE;
}

static DLDataType
get_wider (DLDataType a, DLDataType b)
{
  return a.bits >= b.bits ? a : b;
}

static gboolean
stack_inverse_indices (Copy *self, const RwKeyedJaggedTensor *const *inputs, gsize n_inputs,
                       GError **error)
{
  gsize width = inputs[0]->inverse_indices.shape[1], n_rows = 0, length;
  DLDataType dtype = RW_DTYPE_INT32;
  for (gsize i = 0; i < n_inputs; i++)
    {
      n_rows += inputs[i]->inverse_keys.length;
      dtype = get_wider (dtype, inputs[i]->inverse_indices.tensor.dtype);
    }
  if (!g_size_checked_mul (&length, n_rows, width))
    return rw_fail (error, RW_ERROR_LIMIT, "the result cannot fit in the address space");

  RwHeldTensor stack;
  const char **keys = rw_arena_alloc (self->arena, n_rows, sizeof (char *), error);
  if (keys == NULL || !allocate_vector (self, &stack, dtype, length, error))
    return FALSE;

  for (gsize i = 0, row = 0; i < n_inputs; i++)
    {
      RwKeys names = inputs[i]->inverse_keys;
      memcpy (keys + row, names.names, names.length * sizeof (char *));
      copy_elements (&stack, row * width, &inputs[i]->inverse_indices, 0, names.length * width);
      row += names.length;
    }

  rw_held_tensor_set (&self->inverse_indices,
                      RW_TENSOR_OF (dtype, stack.tensor.data, n_rows, width));
  self->parts.inverse_keys = keys;
  self->parts.n_inverse_keys = n_rows;
  return TRUE;
}

RwKeyedJaggedTensor *
rw_kjt_concat (const RwKeyedJaggedTensor *const *inputs, gsize n_inputs, GError **error)
{
  g_return_val_if_fail (inputs != NULL || n_inputs == 0, NULL);

  if (n_inputs == 0)
    return rw_fail_null (error, RW_ERROR_INVALID, "cannot concatenate an empty list");

  g_auto (Copy) copy
      = { .arena = rw_arena_new (), .model = inputs[0], .values_dtype = RW_DTYPE_INT32 };
  gsize n_keys = 0, n_pieces = 0;
  for (gsize i = 0; i < n_inputs; i++)
    {
      if (!rw_kjt_check_on_host (inputs[i], "concatenating", error)
          || !check_alike (inputs[0], inputs[i], i, error))
        return NULL;
      n_keys += inputs[i]->keys.length;
      copy.values_dtype = get_wider (copy.values_dtype, inputs[i]->values.tensor.dtype);
    }

  g_autofree Piece *pieces = rw_try_allocate (n_keys, sizeof (Piece), error);
  if (pieces == NULL)
    return NULL;
  for (gsize i = 0; i < n_inputs; i++)
    for (gsize key = 0; key < inputs[i]->keys.length; key++)
      pieces[n_pieces++] = (Piece){ inputs[i], key };

  if ((!inputs[0]->has_variable_stride && !check_one_stride (pieces, n_pieces, error))
      || !copy_pieces (&copy, pieces, n_pieces, error)
      || (rw_kjt_get_inverse_indices (inputs[0]) != NULL
          && !stack_inverse_indices (&copy, inputs, n_inputs, error)))
    return NULL;
  return finish (&copy, error);
}
