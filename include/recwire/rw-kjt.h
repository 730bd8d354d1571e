/* TorchRec's KeyedJaggedTensor: a batch of bags of ids, for each of several keys. */
#pragma once

#include "rw-device.h"
#include "rw-error.h"
#include "rw-tensor.h"

G_BEGIN_DECLS

/* Immutable, so any number of threads may share one. The tensors and strings that its getters
 * return last as long as it does; the tensors are compact, with no byte_offset. */
typedef struct _RwKeyedJaggedTensor RwKeyedJaggedTensor;

/* What a KeyedJaggedTensor is made of. Bags are key-major: all of the first key's come first.
 * Integer tensors are int32 or int64, each as it likes. All tensors are on one device. */
typedef struct
{
  gsize size; /* ignored */

  const char *const *keys;
  gsize n_keys;
  const DLTensor *values; /* the ids of every bag */

  /* At least one of these. Given both, they must agree. */
  const DLTensor *lengths; /* of each bag */
  const DLTensor *offsets; /* the running sum of the lengths from 0, so one entry longer */

  const DLTensor *weights;     /* nullable; float32, one for each value */
  const gsize *stride_per_key; /* nullable; how many bags each key has, when that may differ */

  /* Nullable; [n_inverse_keys, batch size]. Sample b of a key is its bag inverse_indices[k][b],
   * where k is that key's place in @inverse_keys. */
  const DLTensor *inverse_indices;
  const char *const *inverse_keys;
  gsize n_inverse_keys;

  /* Nullable. @release is called on @owner, on any thread, once nothing needs the arrays. */
  gpointer owner;
  GDestroyNotify release;
} RwKjtParts;

/**
 * rw_kjt_new:
 * @parts: the names and strides are copied. The tensors' elements are borrowed: they must stay in
 *   place, unchanged, while the result or a view of it lives. The owner is released on failure too.
 *
 * Checks that the parts fit together. Ids are checked when they are looked up. On a GPU, so are
 * all other elements, and this neither reads nor waits; there they may change between calls to
 * forward. Such a tensor can be run, permuted, moved and asked for its offsets, but not split,
 * viewed, concatenated or asked for lengths that it was not given.
 *
 * Returns: (transfer full) (nullable): the tensor, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwKeyedJaggedTensor *rw_kjt_new (const RwKjtParts *parts, GError **error);

/**
 * rw_kjt_parse_batches:
 * @json: one batch, or a list of batches, as docs/tensors.md describes
 * @is_list: (out) (optional): whether it was a list
 *
 * Returns: (transfer full) (nullable) (element-type RwKeyedJaggedTensor): the batches, which do
 *   not point into @json, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
GPtrArray *rw_kjt_parse_batches (GBytes *json, gboolean *is_list, GError **error);

/* Gives the batches of the same JSON one at a time, so that a list takes the memory of its text and
 * of one batch. One thread at a time may use it. */
typedef struct _RwBatchReader RwBatchReader;

/* Returns: (nullable): a reader with its own copy of @json, or %NULL with @error set. */
RW_AVAILABLE_IN_1_0
RwBatchReader *rw_batch_reader_new (GBytes *json, GError **error);
RW_AVAILABLE_IN_1_0
void rw_batch_reader_free (RwBatchReader *self);

/* Whether the JSON is a list, and not a lone batch. */
RW_AVAILABLE_IN_1_0
gboolean rw_batch_reader_is_list (const RwBatchReader *self);

/* Sets @batch to the next one, which the caller owns, or to %NULL at the end. After a failure, only
 * free the reader. */
RW_AVAILABLE_IN_1_0
gboolean rw_batch_reader_next (RwBatchReader *self, RwKeyedJaggedTensor **batch, GError **error);

/**
 * rw_kjt_to_device:
 *
 * Copies the arrays after the work on each GPU's default stream, and waits for them.
 *
 * Returns: (transfer full) (nullable): a copy on @device, or @self if it is there already, or
 *   %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwKeyedJaggedTensor *rw_kjt_to_device (RwKeyedJaggedTensor *self, const RwDevice *device,
                                       GError **error);

RW_AVAILABLE_IN_1_0
RwKeyedJaggedTensor *rw_kjt_ref (RwKeyedJaggedTensor *self);
RW_AVAILABLE_IN_1_0
void rw_kjt_unref (RwKeyedJaggedTensor *self);

/* The keys, in the order of their bags. */
RW_AVAILABLE_IN_1_0
gsize rw_kjt_get_n_keys (const RwKeyedJaggedTensor *self);
RW_AVAILABLE_IN_1_0
const char *rw_kjt_get_key (const RwKeyedJaggedTensor *self, gsize key);

/* Whether there is a key called @name. If so, sets @key to its place: the last, if it repeats. */
RW_AVAILABLE_IN_1_0
gboolean rw_kjt_find_key (const RwKeyedJaggedTensor *self, const char *name, gsize *key);

/* How many bags the key at place @key has. */
RW_AVAILABLE_IN_1_0
gsize rw_kjt_get_stride (const RwKeyedJaggedTensor *self, gsize key);

/* Whether it was made with a stride for each key, even if they are all the same. */
RW_AVAILABLE_IN_1_0
gboolean rw_kjt_has_variable_stride (const RwKeyedJaggedTensor *self);

/* The rows that forward gives: the width of the inverse indices, or else the keys' common stride.
 * Strides that differ, with no inverse indices, are %RW_ERROR_INVALID. */
RW_AVAILABLE_IN_1_0
gboolean rw_kjt_get_batch_size (const RwKeyedJaggedTensor *self, gsize *batch_size, GError **error);

/* The ids of every bag, as int32 or int64. */
RW_AVAILABLE_IN_1_0
const DLTensor *rw_kjt_get_values (const RwKeyedJaggedTensor *self);

/* Returns: (nullable): %NULL if it is unweighted. */
RW_AVAILABLE_IN_1_0
const DLTensor *rw_kjt_get_weights (const RwKeyedJaggedTensor *self);

/**
 * rw_kjt_get_lengths:
 *
 * Returns: (transfer none) (nullable): the lengths that it was given, or else int64 ones that the
 *   first call works out; %NULL with @error set if that fails
 */
RW_AVAILABLE_IN_1_0
const DLTensor *rw_kjt_get_lengths (const RwKeyedJaggedTensor *self, GError **error);

/* As rw_kjt_get_lengths(), for the offsets. They start at 0, in a view too. */
RW_AVAILABLE_IN_1_0
const DLTensor *rw_kjt_get_offsets (const RwKeyedJaggedTensor *self, GError **error);

/* The matrix, which is %NULL if it has none, and the key of each of its rows. */
RW_AVAILABLE_IN_1_0
const DLTensor *rw_kjt_get_inverse_indices (const RwKeyedJaggedTensor *self);
RW_AVAILABLE_IN_1_0
gsize rw_kjt_get_n_inverse_keys (const RwKeyedJaggedTensor *self);
RW_AVAILABLE_IN_1_0
const char *rw_kjt_get_inverse_key (const RwKeyedJaggedTensor *self, gsize inverse_key);

/**
 * rw_kjt_view_key:
 *
 * TorchRec's `kjt[name]`: the bags of the last key called @name, without inverse indices. If there
 * is none, that is %RW_ERROR_NOT_FOUND.
 *
 * Returns: (transfer full) (nullable): a view with that one key, which keeps the arrays of @self
 *   alive, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwKeyedJaggedTensor *rw_kjt_view_key (RwKeyedJaggedTensor *self, const char *name, GError **error);

/**
 * rw_kjt_split:
 * @segments: how many consecutive keys each part takes; keys left over are dropped
 *
 * A segment that takes every key gives @self, with one more reference. Any other gives a view,
 * which keeps the arrays of @self alive and has no inverse indices.
 *
 * Returns: (transfer full) (nullable) (element-type RwKeyedJaggedTensor): a part for each
 *   segment, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
GPtrArray *rw_kjt_split (RwKeyedJaggedTensor *self, const gsize *segments, gsize n_segments,
                         GError **error);

/**
 * rw_kjt_permute:
 * @indices: the place in @self of each key of the result; they may repeat, or leave keys out
 *
 * On a GPU it uses the default stream, and waits: the result's size depends on the lengths.
 *
 * Returns: (transfer full) (nullable): a copy without inverse indices, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwKeyedJaggedTensor *rw_kjt_permute (const RwKeyedJaggedTensor *self, const gsize *indices,
                                     gsize n_indices, GError **error);

/**
 * rw_kjt_concat:
 * @inputs: at least one. All or none are weighted, have variable stride and have inverse indices;
 *   fixed strides are equal, and so are the widths of inverse indices.
 *
 * Appends the keys of @inputs, repeated or not, and stacks their inverse indices. Where int32
 * meets int64, the result is int64.
 *
 * Returns: (transfer full) (nullable): a copy, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwKeyedJaggedTensor *rw_kjt_concat (const RwKeyedJaggedTensor *const *inputs, gsize n_inputs,
                                    GError **error);

/**
 * rw_kjt_join:
 * @inputs: at least one, with no key twice among them. All or none have inverse indices.
 *
 * Makes one batch of those that a model takes side by side. It is rw_kjt_concat(), except that
 * strides may differ, and that an input without weights gets weights of 1 if another has any.
 *
 * Returns: (transfer full) (nullable): a copy, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_1
RwKeyedJaggedTensor *rw_kjt_join (const RwKeyedJaggedTensor *const *inputs, gsize n_inputs,
                                  GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwBatchReader, rw_batch_reader_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwKeyedJaggedTensor, rw_kjt_unref)

G_END_DECLS
