/* Stores floats in outputs, whatever their number and formats. */
#include "kernels/cpu/rw-walk.h"

RW_INLINE void
narrow (RwRowFormat format, uint8_t *target, const uint8_t *values, size_t n_values)
{
  for (size_t i = 0; i < n_values; i += RW_LANES)
    rw_columns_store (format, target + rw_row_code_bytes (format, i),
                      rw_columns_load (RW_ROW_FP32, values + i * sizeof (float), n_values - i),
                      n_values - i);
}

void
rw_set_store_floats (uint8_t *target, RwRowFormat format, const void *values, size_t n_values)
{
  if (format == RW_ROW_FP16)
    narrow (RW_ROW_FP16, target, values, n_values);
  else if (format == RW_ROW_BF16)
    narrow (RW_ROW_BF16, target, values, n_values);
  else
    memcpy (target, values, n_values * sizeof (float));
}

RW_FLATTEN void
rw_store_results (RwSpan bags, size_t column, size_t n_columns, const RwVec *values, bool stream)
{
  size_t n_vectors = (n_columns + RW_LANES - 1) / RW_LANES;

  for (size_t i = 0; i < bags.lookup->n_targets; i++)
    {
      RwPoolTarget to = bags.lookup->targets[i];
      uint8_t *row = to.base + bags.begin * to.stride + rw_row_code_bytes (to.format, column);
      const RwVec *end = values + (bags.end - bags.begin) * n_vectors;

      for (const RwVec *result = values; result < end; result += n_vectors, row += to.stride)
        if (stream && to.format == RW_ROW_FP32)
          rw_stream (row, result, n_columns * sizeof (float));
        else
          rw_set_store_floats (row, to.format, result, n_columns);
    }
}
