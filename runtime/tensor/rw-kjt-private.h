/* The inside of a KeyedJaggedTensor, and the safe ways to read its bags. Nothing here allocates
 * unless it fails. */
#pragma once

#include "runtime/cuda/rw-gpu-memory.h"
#include "runtime/tensor/rw-keys.h"
#include "runtime/tensor/rw-tensor-private.h"

#include <recwire/rw-kjt.h>

/* Where a key's bags and values begin. On a GPU the values' places are unknown, and left at 0. */
typedef struct
{
  gsize bag, value;
} RwKjtStart;

typedef struct _RwKjtDerived RwKjtDerived;

struct _RwKeyedJaggedTensor
{
  gatomicrefcount n_references;
  gpointer owner; /* for a view, the tensor from rw_kjt_new() that it looks into */
  GDestroyNotify release;
  gboolean is_view;

  /* A view shares these two with its owner. So its starts, like the numbers in its @offsets, count
   * from the owner's first key: rw_kjt_get_start() gives places in the tensors below. */
  RwKeys keys;
  const RwKjtStart *starts; /* one for each key, and one for the end */
  gboolean has_variable_stride;

  RwHeldTensor values, weights, lengths, offsets;
  RwHeldTensor inverse_indices;
  RwKeys inverse_keys;

  /* These are worked out on first use, and set atomically because threads share the tensor. */
  RwKjtDerived *derived_lengths, *derived_offsets;
};

/* Gives the GPU that holds the arrays, or RW_HOST. */
static inline int
rw_kjt_get_gpu (const RwKeyedJaggedTensor *self)
{
  return rw_tensor_get_gpu (&self->values.tensor);
}

/* @key may be the number of keys, which gives the end of the last one. */
static inline RwKjtStart
rw_kjt_get_start (const RwKeyedJaggedTensor *self, gsize key)
{
  return (RwKjtStart){ self->starts[key].bag - self->starts[0].bag,
                       self->starts[key].value - self->starts[0].value };
}

static inline gsize
rw_kjt_get_first_bag (const RwKeyedJaggedTensor *self, gsize key)
{
  return rw_kjt_get_start (self, key).bag;
}

/* Gives the offsets if the tensor was made with them, and else the lengths. */
static inline const DLTensor *
rw_kjt_get_boundaries (const RwKeyedJaggedTensor *self, gboolean *are_offsets)
{
  *are_offsets = rw_held_tensor_get (&self->offsets) != NULL;
  return *are_offsets ? &self->offsets.tensor : &self->lengths.tensor;
}

/* Fails if @self is on a GPU, where @operation is not available. */
gboolean rw_kjt_check_on_host (const RwKeyedJaggedTensor *self, const char *operation,
                               GError **error);

/* The next two need the arrays on the host. The arrays are borrowed, so both check them again: a
 * caller who has changed them since rw_kjt_new() gets an error and not a stray access. */

/* Writes where each bag of @key starts in rw_kjt_get_values(), and where the last one ends. */
gboolean rw_kjt_write_key_offsets (const RwKeyedJaggedTensor *self, gsize key, gint64 *offsets,
                                   GError **error);

/* Checks that each index in row @inverse_key of the inverse indices names a bag of @key. */
gboolean rw_kjt_check_inverse_row (const RwKeyedJaggedTensor *self, gsize inverse_key, gsize key,
                                   GError **error);
