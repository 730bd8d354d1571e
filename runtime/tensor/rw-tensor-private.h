/* Checking a caller's DLTensor, and the plain forms that it takes afterwards.
 * @what names the tensor in errors. Nothing here allocates unless it fails. */
#pragma once

#include "kernels/rw-rows.h"

#include <recwire/rw-tensor.h>

/* A matrix of fp32, fp16 or bf16. */
typedef struct
{
  guint8 *data; /* never NULL */
  gsize n_rows, n_columns;
  gsize stride; /* bytes from row to row */
  RwRowFormat format;
} RwMatrix;

gboolean rw_matrix_from_tensor (const DLTensor *tensor, const char *what, RwMatrix *matrix,
                                GError **error);

/* Whether two matrices may share a byte. Columns cut side by side from one matrix do not. */
gboolean rw_matrix_overlaps (const RwMatrix *a, const RwMatrix *b);

static inline gsize
rw_matrix_get_value_size (const RwMatrix *self)
{
  return self->format == RW_ROW_FP32 ? 4 : 2;
}

/* @format is FP32, FP16 or BF16. */
DLDataType rw_row_format_to_dtype (RwRowFormat format);
gboolean rw_row_format_from_dtype (DLDataType dtype, const char *what, RwRowFormat *format,
                                   GError **error);

/* "fp32", "fp16" or "bf16". */
const char *rw_row_format_get_float_name (RwRowFormat format);

/* Check for a compact tensor: of int32 or int64 in @ndim dimensions, or a vector of fp32. */
gboolean rw_tensor_check_integers (const DLTensor *tensor, const char *what, int ndim,
                                   GError **error);
gboolean rw_tensor_check_floats (const DLTensor *tensor, const char *what, GError **error);

/* The first element of a checked tensor. Never NULL, even if there is none. */
gconstpointer rw_tensor_get_data (const DLTensor *tensor);

/* A DLTensor with its own shape, for getters to return. It points into itself, so it cannot move.
 */
typedef struct
{
  DLTensor tensor; /* its data is NULL until it is set */
  int64_t shape[2], strides[2];
} RwHeldTensor;

void rw_held_tensor_set_vector (RwHeldTensor *self, gconstpointer data, DLDataType dtype,
                                gsize length);
void rw_held_tensor_set_matrix (RwHeldTensor *self, const RwMatrix *matrix);

/* @tensor is checked and compact, with one or two dimensions. */
void rw_held_tensor_set (RwHeldTensor *self, const DLTensor *tensor);

/* Returns: (nullable): NULL if it was never set. */
static inline const DLTensor *
rw_held_tensor_get (const RwHeldTensor *self)
{
  return self->tensor.data != NULL ? &self->tensor : NULL;
}
