#include "tests/runtime/matrices.h"

#include "kernels/rw-half.h"

#include <math.h>

RwKeyedTensor *
move_matrix (RwKeyedTensor *matrix, const RwDevice *device)
{
  GError *error = NULL;
  RwKeyedTensor *moved = rw_keyed_tensor_to_device (matrix, device, &error);
  REQUIRE_OK (moved, error);
  return moved;
}

static double
read_value (const DLTensor *matrix, gint64 row, gint64 column)
{
  gint64 at = row * matrix->strides[0] + column;
  if (matrix->dtype.bits == 32)
    return ((const float *) matrix->data)[at];

  guint16 bits = ((const guint16 *) matrix->data)[at];
  return matrix->dtype.code == kDLBfloat ? rw_bf16_to_float (bits) : rw_fp16_to_float (bits);
}

char *
format_matrix (RwKeyedTensor *matrix)
{
  g_autoptr (RwKeyedTensor) on_host = move_matrix (matrix, &rw_device_cpu);
  const DLTensor *values = rw_keyed_tensor_get_values (on_host);
  GString *text = g_string_new (NULL);
  for (gint64 row = 0; row < values->shape[0]; row++)
    for (gint64 column = 0; column < values->shape[1]; column++)
      g_string_append_printf (text, "%s%g",
                              column > 0 ? " "
                              : row > 0  ? "; "
                                         : "",
                              read_value (values, row, column));
  return g_string_free (text, FALSE);
}

gboolean
matrices_agree (RwKeyedTensor *actual, RwKeyedTensor *expected, double tolerance)
{
  g_autoptr (RwKeyedTensor) first = move_matrix (actual, &rw_device_cpu);
  g_autoptr (RwKeyedTensor) second = move_matrix (expected, &rw_device_cpu);
  const DLTensor *a = rw_keyed_tensor_get_values (first), *b = rw_keyed_tensor_get_values (second);
  REQUIRE (a->shape[0] == b->shape[0] && a->shape[1] == b->shape[1]);
  REQUIRE (a->dtype.code == b->dtype.code && a->dtype.bits == b->dtype.bits);
  const DLTensor *bags = rw_keyed_tensor_get_bag_lengths (first),
                 *wanted_bags = rw_keyed_tensor_get_bag_lengths (second);
  REQUIRE ((bags == NULL) == (wanted_bags == NULL));
  REQUIRE (bags == NULL
           || (bags->shape[0] == wanted_bags->shape[0]
               && memcmp (bags->data, wanted_bags->data, bags->shape[0] * sizeof (gint64)) == 0));
  if (tolerance > 0 && a->dtype.bits == 16)
    tolerance += 0x1p-7;

  for (gint64 row = 0; row < a->shape[0]; row++)
    for (gint64 column = 0; column < a->shape[1]; column++)
      {
        double found = read_value (a, row, column), wanted = read_value (b, row, column);
        if (!(fabs (found - wanted) <= tolerance * (1 + fabs (wanted))))
          return CHECK_MSG (FALSE, "row %d, column %d is %.9g, not %.9g", (int) row, (int) column,
                            found, wanted);
      }
  return TRUE;
}
