/* How a table's rows lie in memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Export pads short rows to fit one, and the CPU kernels prefetch and stream by it. */
#define RW_CACHE_LINE ((size_t) 64)

/* A quantised value is scale * code + bias; lower columns take the lower bits of a byte.
 * Model files store these numbers: see RowLayout in idl/weights.thrift. */
typedef enum
{
  RW_ROW_FP32 = 0,
  RW_ROW_FP16 = 1,
  RW_ROW_BF16 = 2,
  RW_ROW_INT8 = 3, /* fp16 scale, fp16 bias, codes: FBGEMM's table-batched row */
  RW_ROW_INT4 = 4,
  RW_ROW_INT2 = 5,
  RW_ROW_INT8_FUSED = 6, /* codes, fp32 scale, fp32 bias: FBGEMM's fused 8-bit row */
  RW_ROW_INT64 = 7,      /* of an id map, which no kernel reads */
} RwRowFormat;

/* Those that a table may have. */
#define RW_N_ROW_FORMATS 7

/* Kernels assume no alignment, and read nothing past a row's own bytes. */
typedef struct
{
  const uint8_t *data;
  uint64_t n_rows;
  size_t dim;
  size_t stride; /* bytes from row to row, at least rw_row_bytes() */
  RwRowFormat format;
} RwRows;

/* The bits that one value or code takes. */
static inline size_t
rw_row_value_bits (RwRowFormat format)
{
  static const uint8_t bits[] = { 32, 16, 16, 8, 4, 2, 8, 64 };
  return bits[format];
}

/* The bytes that scale and bias take; 0 for a float row. */
static inline size_t
rw_row_scale_bias_bytes (RwRowFormat format)
{
  return format == RW_ROW_INT8_FUSED ? 8 : format >= RW_ROW_INT8 && format <= RW_ROW_INT2 ? 4 : 0;
}

static inline size_t
rw_row_code_bytes (RwRowFormat format, size_t dim)
{
  return (dim * rw_row_value_bits (format) + 7) / 8;
}

static inline size_t
rw_row_bytes (RwRowFormat format, size_t dim)
{
  return rw_row_code_bytes (format, dim) + rw_row_scale_bias_bytes (format);
}
