/* Reading and comparing outputs, on any device. */
#pragma once

#include "tests/runtime/models.h"

/* It gives a new reference. */
RwKeyedTensor *move_matrix (RwKeyedTensor *matrix, const RwDevice *device);

/* Returns: an fp32 matrix, wherever it is, as text: "1 2; 3 4". */
char *format_matrix (RwKeyedTensor *matrix);

#define CHECK_MATRIX(matrix, expected)                       \
  do                                                         \
    {                                                        \
      g_autofree char *matrix_text = format_matrix (matrix); \
      CHECK_STR (matrix_text, expected);                     \
    }                                                        \
  while (0)

/* Whether two matrices, wherever they are, hold the same values and bags. @tolerance is for fp32,
 * relative to 1 + a value; unless it is 0, narrower types may differ by a rounding too. */
gboolean matrices_agree (RwKeyedTensor *actual, RwKeyedTensor *expected, double tolerance);
