/* Rows to floats. */
#include "kernels/cpu/rw-columns.h"
#include "kernels/cpu/rw-set.h"

RW_INLINE void
decode_columns (RwRowFormat format, const uint8_t *row, RwVec pair, size_t column, size_t n_columns,
                float *target)
{
  RwVec values = rw_columns_decode (format, row, pair, column, n_columns);
  rw_columns_store (RW_ROW_FP32, (uint8_t *) (target + column), values, n_columns);
}

RW_INLINE void
decode_row (RwRowFormat format, const uint8_t *row, size_t dim, float *values)
{
  RwVec pair = rw_vec_splat (0);
  size_t column = 0;

  if (rw_row_is_quantised (format))
    pair = rw_row_load_scale_bias (format, row, dim);
  for (; column + RW_LANES <= dim; column += RW_LANES)
    decode_columns (format, row, pair, column, RW_LANES, values);
  if (column < dim)
    decode_columns (format, row, pair, column, dim - column, values);
}

RW_INLINE void
decode_rows (RwRowFormat format, RwRows rows, float *values)
{
  for (size_t i = 0; i < rows.n_rows; i++)
    decode_row (format, rows.data + i * rows.stride, rows.dim, values + i * rows.dim);
}

void
rw_set_decode_rows (const RwRows *rows, float *values)
{
  switch (rows->format)
    {
#define DECODE(format)                   \
  case format:                           \
    decode_rows (format, *rows, values); \
    break;
      RW_FOR_EACH_FORMAT (DECODE)
    default:
      break;
    }
}
