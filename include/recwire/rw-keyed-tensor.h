/* TorchRec's KeyedTensor: a matrix of pooled values, whose blocks of columns have names. */
#pragma once

#include "rw-device.h"
#include "rw-error.h"
#include "rw-tensor.h"

G_BEGIN_DECLS

/* Its keys and shape never change, so threads may share one; its values are theirs to guard. The
 * tensor and strings that its getters return last as long as it does. */
typedef struct _RwKeyedTensor RwKeyedTensor;

/**
 * rw_keyed_tensor_new:
 * @keys: copied
 * @length_per_key: the columns of each key, which add up to those of @values
 * @values: a matrix of fp32, fp16 or bf16, whose elements are borrowed
 * @release: (nullable): called on @owner, on any thread, once neither the result nor a view of it
 *   needs @values; on failure too
 *
 * Returns: (transfer full) (nullable): the tensor, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwKeyedTensor *rw_keyed_tensor_new (const char *const *keys, const gsize *length_per_key,
                                    gsize n_keys, const DLTensor *values, gpointer owner,
                                    GDestroyNotify release, GError **error);

/**
 * rw_keyed_tensor_new_empty:
 * @dtype: RW_DTYPE_FP32, RW_DTYPE_FP16 or RW_DTYPE_BF16
 * @device: the CPU or a GPU
 *
 * Allocates a compact matrix, aligned to 64 bytes, and leaves its values for the caller to write.
 *
 * Returns: (transfer full) (nullable): the tensor, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwKeyedTensor *rw_keyed_tensor_new_empty (const char *const *keys, const gsize *length_per_key,
                                          gsize n_keys, gsize n_rows, DLDataType dtype,
                                          const RwDevice *device, GError **error);

/**
 * rw_keyed_tensor_to_device:
 *
 * Copies the values after the work on each GPU's default stream, and waits for them.
 *
 * Returns: (transfer full) (nullable): a compact copy on @device, or @self if it is there already,
 *   or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwKeyedTensor *rw_keyed_tensor_to_device (RwKeyedTensor *self, const RwDevice *device,
                                          GError **error);

RW_AVAILABLE_IN_1_0
RwKeyedTensor *rw_keyed_tensor_ref (RwKeyedTensor *self);
RW_AVAILABLE_IN_1_0
void rw_keyed_tensor_unref (RwKeyedTensor *self);

/* The matrix. It always has strides, and no byte_offset. */
RW_AVAILABLE_IN_1_0
const DLTensor *rw_keyed_tensor_get_values (const RwKeyedTensor *self);

/* Returns: (nullable): for a jagged output of a model, which has a row for each id, how many of the
 * rows belong to each bag: an int64 vector in CPU memory. */
RW_AVAILABLE_IN_1_1
const DLTensor *rw_keyed_tensor_get_bag_lengths (const RwKeyedTensor *self);

/* The keys, in the order of their columns. */
RW_AVAILABLE_IN_1_0
gsize rw_keyed_tensor_get_n_keys (const RwKeyedTensor *self);
RW_AVAILABLE_IN_1_0
const char *rw_keyed_tensor_get_key (const RwKeyedTensor *self, gsize key);

/* How many columns the key at place @key has, and the first of them. */
RW_AVAILABLE_IN_1_0
gsize rw_keyed_tensor_get_length (const RwKeyedTensor *self, gsize key);
RW_AVAILABLE_IN_1_0
gsize rw_keyed_tensor_get_offset (const RwKeyedTensor *self, gsize key);

/**
 * rw_keyed_tensor_view_key:
 *
 * TorchRec's `kt[name]`: the columns of the last key called @name, or %RW_ERROR_NOT_FOUND.
 *
 * Returns: (transfer full) (nullable): a view with that one key, which shares the values of @self
 *   and keeps them alive, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwKeyedTensor *rw_keyed_tensor_view_key (RwKeyedTensor *self, const char *name, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwKeyedTensor, rw_keyed_tensor_unref)

G_END_DECLS
