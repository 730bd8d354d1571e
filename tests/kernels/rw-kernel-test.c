#include "tests/kernels/rw-kernel-test.h"

#include "kernels/rw-half.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct
{
  void *start;
  size_t size;
} Mapping;

static void
unmap (void *data)
{
  g_autofree Mapping *mapping = data;
  munmap (mapping->start, mapping->size);
}

Buffers *
buffers_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
}

void *
buffers_add_sparse (Buffers *self, size_t size)
{
  Mapping mapping = { NULL, size };

  mapping.start = mmap (NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE (mapping.start != MAP_FAILED);
  g_ptr_array_add (self, g_bytes_new_with_free_func (mapping.start, size, unmap,
                                                     g_memdup2 (&mapping, sizeof mapping)));
  return mapping.start;
}

/* AddressSanitizer watches both ends of a heap block, but misses masked loads and streaming stores.
 * The ordinary build catches those, with a forbidden page. */
void *
buffers_add (Buffers *self, size_t size)
{
#ifdef __SANITIZE_ADDRESS__
  uint8_t *buffer = g_malloc (MAX (size, 1));
  g_ptr_array_add (self, g_bytes_new_take (buffer, size));
#else
  size_t page = (size_t) sysconf (_SC_PAGESIZE), usable = (size + page - 1) / page * page;
  uint8_t *guard = (uint8_t *) buffers_add_sparse (self, usable + page) + usable;
  uint8_t *buffer = guard - size;
  REQUIRE (mprotect (guard, page, PROT_NONE) == 0);
#endif
  return memset (buffer, UNWRITTEN, size);
}

size_t
matrix_bytes (size_t n_rows, size_t stride, size_t row_bytes)
{
  return n_rows > 0 ? (n_rows - 1) * stride + row_bytes : 0;
}

bool
all_bytes_are (const uint8_t *bytes, size_t n_bytes, uint8_t byte)
{
  for (size_t i = 0; i < n_bytes; i++)
    if (bytes[i] != byte)
      return false;
  return true;
}

size_t
random_size (size_t least, size_t most)
{
  return (size_t) g_rand_int_range (rw_test_rand (), (gint32) least, (gint32) most + 1);
}

bool
one_in (size_t n)
{
  return random_size (1, n) == 1;
}

float
random_float (double least, double most)
{
  return (float) g_rand_double_range (rw_test_rand (), least, most);
}

size_t
random_dim (void)
{
  if (one_in (60))
    return 4099;
  if (one_in (3))
    return ((size_t) 4 << random_size (0, 6)) + random_size (0, 2) - 1;
  return random_size (1, one_in (2) ? 20 : 300);
}

void
write_float (uint8_t *target, RwRowFormat format, float value)
{
  uint16_t half = format == RW_ROW_FP16 ? rw_fp16_from_float (value) : rw_bf16_from_float (value);

  if (format == RW_ROW_FP32)
    memcpy (target, &value, sizeof value);
  else
    memcpy (target, &half, sizeof half);
}

static void
fill_row (uint8_t *row, RwRowFormat format, size_t dim)
{
  size_t pair_bytes = rw_row_scale_bias_bytes (format);

  if (pair_bytes == 0)
    {
      for (size_t column = 0; column < dim; column++)
        write_float (row + rw_row_code_bytes (format, column), format, random_float (-2, 2));
      return;
    }

  for (size_t i = 0; i < rw_row_bytes (format, dim); i++)
    row[i] = (uint8_t) random_size (0, 255);

  RwRowFormat pair_format = format == RW_ROW_INT8_FUSED ? RW_ROW_FP32 : RW_ROW_FP16;
  uint8_t *pair = format == RW_ROW_INT8_FUSED ? row + dim : row;
  write_float (pair, pair_format, random_float (0, 4.0 / (1 << rw_row_value_bits (format))));
  write_float (pair + pair_bytes / 2, pair_format, random_float (-2, 0));
}

RwRows
random_rows (Buffers *buffers, RwRowFormat format, size_t n_rows, size_t dim)
{
  size_t row_bytes = rw_row_bytes (format, dim);
  size_t stride = row_bytes + (one_in (2) ? 0 : random_size (1, 9));
  uint8_t *data = buffers_add (buffers, matrix_bytes (n_rows, stride, row_bytes));

  for (size_t i = 0; i < n_rows; i++)
    fill_row (data + i * stride, format, dim);
  return (RwRows){ data, n_rows, dim, stride, format };
}

double
half_value (RwRowFormat format, uint16_t bits)
{
  int fraction_bits = format == RW_ROW_FP16 ? 10 : 7, top_exponent = 0x7fff >> fraction_bits;
  int fraction = bits & ((1 << fraction_bits) - 1), exponent = (bits & 0x7fff) >> fraction_bits;
  int significand = exponent > 0 ? fraction + (1 << fraction_bits) : fraction;
  double magnitude = ldexp (significand, MAX (exponent, 1) - top_exponent / 2 - fraction_bits);

  if (exponent == top_exponent)
    magnitude = fraction == 0 ? INFINITY : NAN;
  return bits & 0x8000 ? -magnitude : magnitude;
}

static double
read_float (const uint8_t *source, RwRowFormat format)
{
  float value;
  uint16_t half;

  if (format == RW_ROW_FP32)
    {
      memcpy (&value, source, sizeof value);
      return value;
    }
  memcpy (&half, source, sizeof half);
  return half_value (format, half);
}

Stored
read_stored (const RwRows *rows, size_t row, size_t column)
{
  const uint8_t *bytes = rows->data + row * rows->stride;
  size_t bits = rw_row_value_bits (rows->format), bit = column * bits;

  if (bits > 8)
    return (Stored){ 1, read_float (bytes + bit / 8, rows->format), 0 };
  if (rows->format == RW_ROW_INT8_FUSED)
    return (Stored){ read_float (bytes + rows->dim, RW_ROW_FP32), bytes[column],
                     read_float (bytes + rows->dim + 4, RW_ROW_FP32) };
  return (Stored){ read_float (bytes, RW_ROW_FP16),
                   bytes[4 + bit / 8] >> bit % 8 & ((1 << bits) - 1),
                   read_float (bytes + 2, RW_ROW_FP16) };
}

double
read_value (const RwRows *rows, size_t row, size_t column)
{
  Stored stored = read_stored (rows, row, column);
  return stored.scale * stored.code + stored.bias;
}
