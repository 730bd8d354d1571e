/* A row's columns in any format, a vector at a time. @format is meant to be a constant. */
#pragma once

#include "kernels/cpu/vec/rw-vec.h"
#include "kernels/rw-rows.h"

#include <stdbool.h>

/* Applies @apply to each format, to make or to list one copy of a kernel for each. */
/* clang-format off */
#define RW_FOR_EACH_FORMAT(apply) \
  apply (RW_ROW_FP32)             \
  apply (RW_ROW_FP16)             \
  apply (RW_ROW_BF16)             \
  apply (RW_ROW_INT8)             \
  apply (RW_ROW_INT4)             \
  apply (RW_ROW_INT2)             \
  apply (RW_ROW_INT8_FUSED)
/* clang-format on */

RW_INLINE size_t
rw_size_min (size_t a, size_t b)
{
  return a < b ? a : b;
}

RW_INLINE bool
rw_row_is_quantised (RwRowFormat format)
{
  return rw_row_scale_bias_bytes (format) > 0;
}

/* Where in a row @column starts. It is a multiple of RW_LANES, so it starts a byte. */
RW_INLINE size_t
rw_column_offset (RwRowFormat format, size_t column)
{
  size_t header = format == RW_ROW_INT8_FUSED ? 0 : rw_row_scale_bias_bytes (format);
  return header + rw_row_code_bytes (format, column);
}

/* A quantised row's scale and bias, as a pair. */
RW_INLINE RwVec
rw_row_load_scale_bias (RwRowFormat format, const uint8_t *row, size_t dim)
{
  return format == RW_ROW_INT8_FUSED ? rw_vec_load_pair (row + dim) : rw_vec_load_fp16_pair (row);
}

/* Loads a vector of values or unsorted codes. If only @n_columns remain, zeros follow them. */
RW_INLINE RwVec
rw_columns_load (RwRowFormat format, const uint8_t *source, size_t n_columns)
{
  RwVec part;

  if (n_columns < RW_LANES)
    {
      part = rw_vec_load_bytes (source, rw_row_code_bytes (format, n_columns));
      source = (const uint8_t *) &part;
    }

  switch (format)
    {
    case RW_ROW_FP32:
      return rw_vec_load (source);
    case RW_ROW_FP16:
      return rw_vec_load_fp16 (source);
    case RW_ROW_BF16:
      return rw_vec_load_bf16 (source);
    default:
      return rw_vec_load_codes (source, rw_row_value_bits (format));
    }
}

/* The values of @n_columns of a row, whose scale and bias are @pair. */
RW_INLINE RwVec
rw_columns_decode (RwRowFormat format, const uint8_t *row, RwVec pair, size_t column,
                   size_t n_columns)
{
  RwVec values = rw_columns_load (format, row + rw_column_offset (format, column), n_columns);

  if (rw_row_is_quantised (format))
    values = rw_vec_sort_codes (values, rw_row_value_bits (format)) * pair[0] + pair[1];
  return values;
}

/* Stores the first @n_columns values or codes, at most RW_LANES. */
RW_INLINE void
rw_columns_store (RwRowFormat format, uint8_t *target, RwVec values, size_t n_columns)
{
  uint8_t part[sizeof (RwVec)];
  uint8_t *whole = n_columns < RW_LANES ? part : target;

  if (format == RW_ROW_FP32)
    rw_vec_store (whole, values);
  else if (format == RW_ROW_FP16)
    rw_vec_store_fp16 (whole, values);
  else if (format == RW_ROW_BF16)
    rw_vec_store_bf16 (whole, values);
  else
    rw_vec_store_codes (whole, values, rw_row_value_bits (format));

  if (n_columns < RW_LANES)
    memcpy (target, part, rw_row_code_bytes (format, n_columns));
}
