/* Checking a caller's DLTensor, and the plain forms that it takes afterwards.
 * @what names the tensor in errors. Nothing here allocates unless it fails. */
#pragma once

#include "runtime/base/rw-integers.h"
#include "runtime/base/rw-matrix.h"

#include <recwire/rw-keyed-tensor.h>

/* @tensor is nullable, and need not be checked. */
static inline int
rw_tensor_get_gpu (const DLTensor *tensor)
{
  return tensor != NULL ? rw_gpu_from_dl_device (tensor->device) : RW_HOST;
}

/* This and the other checks want the tensor on @gpu, which may be RW_HOST. */
gboolean rw_matrix_from_tensor (int gpu, const DLTensor *tensor, const char *what, RwMatrix *matrix,
                                GError **error);

/* Tells whether two matrices may share a byte. Columns cut side by side from one matrix do not. */
gboolean rw_matrix_overlaps (const RwMatrix *a, const RwMatrix *b);

/* @format is FP32, FP16 or BF16. */
DLDataType rw_row_format_to_dtype (RwRowFormat format);
gboolean rw_row_format_from_dtype (DLDataType dtype, const char *what, RwRowFormat *format,
                                   GError **error);

/* These want a tensor without gaps: of int32 or int64 in @ndim dimensions, or a vector of fp32. */
gboolean rw_tensor_check_integers (int gpu, const DLTensor *tensor, const char *what, int ndim,
                                   GError **error);
gboolean rw_tensor_check_floats (int gpu, const DLTensor *tensor, const char *what, GError **error);

/* Gives the first element of a checked tensor. It is never NULL, even if there is no element. */
gconstpointer rw_tensor_get_data (const DLTensor *tensor);

/* These three take a checked, compact tensor of one or two dimensions. */

static inline gsize
rw_tensor_count (const DLTensor *tensor)
{
  return tensor->shape[0] * (tensor->ndim == 2 ? tensor->shape[1] : 1);
}

static inline gsize
rw_tensor_get_n_bytes (const DLTensor *tensor)
{
  return rw_tensor_count (tensor) * (tensor->dtype.bits / 8);
}

/* Gives every element of a tensor that passed rw_tensor_check_integers(). */
static inline RwIntegers
rw_integers_from_tensor (const DLTensor *tensor)
{
  return (RwIntegers){ rw_tensor_get_data (tensor), rw_tensor_count (tensor),
                       tensor->dtype.bits == 64 };
}

/* A DLTensor points to its shape, which a caller's need not keep alive. This one holds its own, so
 * that getters can return it. It points into itself, and so it must not be moved. */
typedef struct
{
  DLTensor tensor; /* its data is NULL until it is set */
  int64_t shape[2], strides[2];
} RwHeldTensor;

void rw_held_tensor_set_vector (RwHeldTensor *self, gconstpointer data, DLDataType dtype,
                                gsize length);
void rw_held_tensor_set_matrix (RwHeldTensor *self, const RwMatrix *matrix);

/* @tensor is checked and compact, with one or two dimensions. If it is NULL, nothing is set. */
void rw_held_tensor_set (RwHeldTensor *self, const DLTensor *tensor);

/* Copies elements on the host. @target has the type of @source, or is int64 where that is int32. */
void rw_held_tensor_copy (RwHeldTensor *target, gsize at, const RwHeldTensor *source, gsize first,
                          gsize length);

/* Returns: (nullable): NULL if it was never set. */
static inline const DLTensor *
rw_held_tensor_get (const RwHeldTensor *self)
{
  return self->tensor.data != NULL ? &self->tensor : NULL;
}

/* Makes a tensor that nobody else holds yet a jagged one, whose bags have these offsets. */
gboolean rw_keyed_tensor_set_bags (RwKeyedTensor *self, const gint64 *offsets, gsize n_bags,
                                   GError **error);
