/* What the kernels' tests share: tight buffers, random inputs, and plain readers of each format. */
#pragma once

#include "kernels/cpu/rw-cpu.h"
#include "tests/support/rw-test.h"

#define FOR_EACH_SET(set)                                                                         \
  for (const RwCpuKernels *const *sets = rw_cpu_kernels_list (), *(set); ((set) = *sets) != NULL; \
       sets++)

/* What a new buffer is filled with. */
#define UNWRITTEN 0xa5

/* Owns buffers that end exactly where asked, so that touching the next byte is fatal. */
typedef GPtrArray Buffers;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Buffers, g_ptr_array_unref)

Buffers *buffers_new (void);
void *buffers_add (Buffers *self, size_t size);

/* Zeros that take memory only once they are written. Starts on a page boundary. */
void *buffers_add_sparse (Buffers *self, size_t size);

/* The bytes from the first row's start to the last row's end. */
size_t matrix_bytes (size_t n_rows, size_t stride, size_t row_bytes);

/* Whether all of @n_bytes equal @byte. */
bool all_bytes_are (const uint8_t *bytes, size_t n_bytes, uint8_t byte);

size_t random_size (size_t least, size_t most);
bool one_in (size_t n);
float random_float (double least, double most);

/* Below, at and past each set's vectors and tiles. */
size_t random_dim (void);

/* Finite rows made of random bytes, with or without padding, at any alignment. */
RwRows random_rows (Buffers *buffers, RwRowFormat format, size_t n_rows, size_t dim);

/* A stored value is scale * code + bias. A float is its own code. */
typedef struct
{
  double scale, code, bias;
} Stored;

Stored read_stored (const RwRows *rows, size_t row, size_t column);
double read_value (const RwRows *rows, size_t row, size_t column);

/* The value of a 16-bit float, worked out from the format's definition. */
double half_value (RwRowFormat format, uint16_t bits);

/* Stores one value as FP32, FP16 or BF16. */
void write_float (uint8_t *target, RwRowFormat format, float value);
