/* Copying blocks of columns between matrices: permutation, regrouping and inverse indices. */
#pragma once

#include "kernels/rw-rows.h"

#include <stdbool.h>

/* Row r of the target is @width values from row r of the source, or from the row that its inverse
 * index names. Formats are FP32, FP16 or BF16: the same on both sides, or FP32 narrowed to nearest
 * even. */
typedef struct
{
  const uint8_t *source;
  size_t source_stride; /* in bytes */
  RwRowFormat source_format;
  uint8_t *target;
  size_t target_stride;
  RwRowFormat target_format;
  size_t width;
  const void *inverse_indices; /* nullable; the caller checked them */
  bool indices_are_64_bit;
} RwBlockCopy;
