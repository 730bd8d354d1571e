/* The inside of a KeyedJaggedTensor. */
#pragma once

#include "runtime/tensor/rw-keys.h"
#include "runtime/tensor/rw-tensor-private.h"

#include <recwire/rw-kjt.h>

/* Where a key's bags and values begin. On a GPU the values' places are unknown, and left at 0. */
typedef struct
{
  gsize bag, value;
} RwKjtStart;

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

  /* Worked out on first use, and set atomically. */
  RwHeldTensor *derived_lengths, *derived_offsets;
};

/* @key may be the number of keys, for the end. */
static inline RwKjtStart
rw_kjt_get_start (const RwKeyedJaggedTensor *self, gsize key)
{
  return (RwKjtStart){ self->starts[key].bag - self->starts[0].bag,
                       self->starts[key].value - self->starts[0].value };
}

/* Checks the type and layout of each tensor in @parts, and reads no element. */
gboolean rw_kjt_check_tensors (const RwKjtParts *parts, GError **error);

/* Checks that the keys and tensors of @self fit together, and fills @starts, which it points to.
 * It reads nothing on a GPU: there, the kernels check what they load. */
gboolean rw_kjt_check_contents (const RwKeyedJaggedTensor *self, RwKjtStart *starts,
                                const gsize *stride_per_key, GError **error);

/* Fails if @self is on a GPU, where @operation is not available. */
gboolean rw_kjt_check_on_host (const RwKeyedJaggedTensor *self, const char *operation,
                               GError **error);

RwHeldTensor *rw_kjt_derive_offsets_on_gpu (const RwKeyedJaggedTensor *self, GError **error);

/* Frees derived lengths or offsets, wherever they are. @held is nullable. */
void rw_kjt_free_derived (RwHeldTensor *held);

/* @indices are already checked. */
RwKeyedJaggedTensor *rw_kjt_permute_on_gpu (const RwKeyedJaggedTensor *self, const gsize *indices,
                                            gsize n_indices, GError **error);

/* The GPU that holds its arrays, or RW_HOST. */
int rw_kjt_get_gpu (const RwKeyedJaggedTensor *self);

/* The place of the first bag of @key among all the bags. @key may be the number of keys. */
gsize rw_kjt_get_first_bag (const RwKeyedJaggedTensor *self, gsize key);

/* The offsets that it was given, or else the lengths. */
const DLTensor *rw_kjt_get_boundaries (const RwKeyedJaggedTensor *self, gboolean *are_offsets);

/* These two need the arrays on the host. Both check them again, so a caller who has changed them
 * since rw_kjt_new() gets an error and not a stray access. */

/* Writes the stride + 1 rising places of the bags of @key in rw_kjt_get_values(). */
gboolean rw_kjt_write_key_offsets (const RwKeyedJaggedTensor *self, gsize key, gint64 *offsets,
                                   GError **error);

/* Gives row @inverse_key of the inverse indices, each of which is a bag of @key. */
gboolean rw_kjt_get_inverse_row (const RwKeyedJaggedTensor *self, gsize inverse_key, gsize key,
                                 gconstpointer *picks, gboolean *are_64_bit, GError **error);
