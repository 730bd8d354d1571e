/* The kernels of the set being compiled. The build defines RW_SET as its name, and that name ends
 * every symbol, so that the sets link side by side. RwCpuKernels says what each kernel does. */
#pragma once

#include "kernels/cpu/rw-cpu.h"

#define RW_JOIN_EXPANDED(name, set) name##_##set
#define RW_JOIN(name, set) RW_JOIN_EXPANDED (name, set)

#define rw_set_kernels RW_JOIN (rw_cpu_kernels, RW_SET)
#define rw_set_pool RW_JOIN (rw_pool, RW_SET)
#define rw_set_check RW_JOIN (rw_check, RW_SET)
#define rw_set_permute RW_JOIN (rw_permute, RW_SET)
#define rw_set_decode_rows RW_JOIN (rw_decode_rows, RW_SET)
#define rw_set_encode_rows RW_JOIN (rw_encode_rows, RW_SET)
#define rw_set_store_floats RW_JOIN (rw_store_floats, RW_SET)

void rw_set_pool (const RwPoolJob *job, RwPoolPlace begin, RwPoolPlace end, RwPoolReport *report);
void rw_set_check (const RwPoolJob *job, RwPoolReport *report);
void rw_set_permute (const RwBlockCopy *blocks, size_t n_blocks, size_t first_row, size_t end_row);
void rw_set_decode_rows (const RwRows *rows, float *values);
size_t rw_set_encode_rows (const float *values, size_t n_rows, size_t dim, RwRowFormat format,
                           uint8_t *rows, size_t stride, RwRowErrors *errors);

/* Stores @n_values floats, which need not be aligned, as FP32, FP16 or BF16. */
void rw_set_store_floats (uint8_t *target, RwRowFormat format, const void *values, size_t n_values);
