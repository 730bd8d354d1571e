#include "runtime/file/rw-packing.h"

#include "runtime/base/rw-kernels.h"
#include "runtime/base/rw-memory.h"
#include "runtime/tensor/rw-tensor-private.h"
#include "runtime/wire/rw-fail.h"

#define UINT8 ((DLDataType){ kDLUInt, 8, 1 })

/* The bytes of an fp16 scale or bias. */
#define HALF ((gsize) 2)

static RwPackedForm
whole_rows (DLDataType dtype, gsize row_bytes, gsize padded_bytes)
{
  return (RwPackedForm){ { { "", dtype, padded_bytes, { { 0, 0, row_bytes } } } }, 1 };
}

RwPackedForm
rw_packed_form_plain (RwRowFormat format, gsize dim)
{
  gsize row_bytes = rw_row_bytes (format, dim);
  return whole_rows (format == RW_ROW_INT64 ? RW_DTYPE_INT64 : rw_row_format_to_dtype (format),
                     row_bytes, row_bytes);
}

RwPackedForm
rw_packed_form_bytes (RwPacking packing, RwRowFormat format, gsize dim)
{
  gsize row_bytes = rw_row_bytes (format, dim), code_bytes = rw_row_code_bytes (format, dim);
  RwSpan codes = { 2 * HALF, 0, code_bytes };

  if (format == RW_ROW_INT8_FUSED)
    return whole_rows (UINT8, row_bytes, row_bytes);
  if (rw_row_format_is_quantised (format) && packing == RW_PACKING_FUSED)
    return (RwPackedForm){ { { "", UINT8, row_bytes, { codes, { 0, code_bytes, 2 * HALF } } } },
                           1 };
  if (rw_row_format_is_quantised (format) && packing == RW_PACKING_SPLIT)
    return (RwPackedForm){ { { "", UINT8, code_bytes, { codes } },
                             { "_qscale", RW_DTYPE_FP16, HALF, { { 0, 0, HALF } } },
                             { "_qbias", RW_DTYPE_FP16, HALF, { { HALF, 0, HALF } } } },
                           3 };
  return whole_rows (UINT8, row_bytes, rw_round_up (row_bytes, RW_ROW_ALIGNMENT));
}

RwRowFormat
rw_packing_adjust_format (RwPacking packing, RwRowFormat format)
{
  if (packing == RW_PACKING_AUTO || rw_row_value_bits (format) != 8)
    return format;
  return packing == RW_PACKING_FUSED ? RW_ROW_INT8_FUSED : RW_ROW_INT8;
}

gboolean
rw_packing_check (RwPacking packing, GError **error)
{
  return (guint) packing <= RW_PACKING_FUSED
         || rw_fail (error, RW_ERROR_INVALID, "%d is not an RwPacking", (int) packing);
}

void
rw_packed_tensor_pack (const RwPackedTensor *self, const guint8 *rows, gsize stride, gsize n_rows,
                       guint8 *tensor)
{
  memset (tensor, 0, n_rows * self->row_bytes);
  for (const RwSpan *span = self->spans; span < self->spans + G_N_ELEMENTS (self->spans); span++)
    for (gsize i = 0; span->size > 0 && i < n_rows; i++)
      memcpy (tensor + i * self->row_bytes + span->in_tensor, rows + i * stride + span->in_row,
              span->size);
}

void
rw_packed_tensor_unpack (const RwPackedTensor *self, const guint8 *tensor, gsize n_rows,
                         guint8 *rows, gsize stride)
{
  for (const RwSpan *span = self->spans; span < self->spans + G_N_ELEMENTS (self->spans); span++)
    for (gsize i = 0; span->size > 0 && i < n_rows; i++)
      memcpy (rows + i * stride + span->in_row, tensor + i * self->row_bytes + span->in_tensor,
              span->size);
}
