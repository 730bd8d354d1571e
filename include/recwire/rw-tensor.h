/* Arrays cross the API as DLPack's DLTensor. These macros describe a plain C array as one.
 *
 * A tensor's strides are NULL or those of a row-major array, except that the rows of a matrix of
 * pooled values may lie further apart. Its first element, at `data + byte_offset`, is aligned to
 * the element's size; `data` may be NULL when there is none. Anything else is RW_ERROR_SHAPE, and
 * a device other than kDLCPU or kDLCUDA is RW_ERROR_DEVICE. No function keeps a DLTensor struct or
 * its shape, only the elements.
 */
#pragma once

#include "rw-version.h"

#include <dlpack/dlpack.h>
#include <glib.h>

/* C++ has no compound literals, so it fills in a DLTensor itself. */
#ifndef __cplusplus

#define RW_DTYPE_INT32 ((DLDataType){ kDLInt, 32, 1 })
#define RW_DTYPE_INT64 ((DLDataType){ kDLInt, 64, 1 })
#define RW_DTYPE_FP32 ((DLDataType){ kDLFloat, 32, 1 })
#define RW_DTYPE_FP16 ((DLDataType){ kDLFloat, 16, 1 })
#define RW_DTYPE_BF16 ((DLDataType){ kDLBfloat, 16, 1 })

/* clang-format off */
#define RW_DTYPE_OF(element) \
  _Generic ((element), gint32: RW_DTYPE_INT32, gint64: RW_DTYPE_INT64, float: RW_DTYPE_FP32)
/* clang-format on */

/**
 * RW_TENSOR:
 * @array: row-major gint32, gint64 or float elements in CPU memory
 * @...: the size of each dimension
 *
 * `RW_TENSOR (ids, n_ids)` is a vector, and `RW_TENSOR (pooled, n_rows, n_columns)` a matrix.
 * The sizes may be evaluated more than once.
 *
 * Returns: a `DLTensor *` that lasts until the end of the enclosing block
 */
#define RW_TENSOR(array, ...) RW_TENSOR_OF (RW_DTYPE_OF (*(array)), array, __VA_ARGS__)

/* RW_TENSOR() for elements of a stated type: `RW_TENSOR_OF (RW_DTYPE_FP16, halves, 4, 16)`. */
#define RW_TENSOR_OF(type, array, ...)                                          \
  (&(DLTensor){ .data = (void *) (array),                                       \
                .device = { kDLCPU, 0 },                                        \
                .ndim = sizeof ((int64_t[]){ __VA_ARGS__ }) / sizeof (int64_t), \
                .dtype = (type),                                                \
                .shape = (int64_t[]){ __VA_ARGS__ } })

#endif
