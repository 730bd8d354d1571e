/* The CPU kernels, one set for each instruction set. */
#pragma once

#include "kernels/rw-permute.h"
#include "kernels/rw-pool.h"

/* How far stored rows are from the floats that they were made of. Kernels add to it. */
typedef struct
{
  double largest, sum; /* of absolute errors */
} RwRowErrors;

typedef struct
{
  const char *name; /* "portable", "avx2", "avx512", "neon" */

  /* Pools the bags in [@begin, @end), and fills @report. Threads may share a job, each with a
   * range of its own; a result does not depend on how the work was split. */
  void (*pool) (const RwPoolJob *job, RwPoolPlace begin, RwPoolPlace end, RwPoolReport *report);

  /* Gives the report that pooling the whole job would, and reads no table and no target. */
  void (*check) (const RwPoolJob *job, RwPoolReport *report);

  /* Copies rows [@first_row, @end_row) of every block. */
  void (*permute) (const RwBlockCopy *blocks, size_t n_blocks, size_t first_row, size_t end_row);

  /* Widens or dequantises @rows to packed floats. */
  void (*decode_rows) (const RwRows *rows, float *values);

  /* Narrows or quantises packed floats to @n_rows rows at @rows, @stride bytes apart, whose
   * padding it zeroes. Returns how many it stored: it stops at the first row that holds a NaN or
   * an infinity, or whose values, scale or bias would become one in @format. What it leaves
   * in that row and the next few is undefined. @errors is nullable.
   */
  size_t (*encode_rows) (const float *values, size_t n_rows, size_t dim, RwRowFormat format,
                         uint8_t *rows, size_t stride, RwRowErrors *errors);
} RwCpuKernels;

/* The sets that this processor can run, best first, ending with NULL. */
const RwCpuKernels *const *rw_cpu_kernels_list (void);

#define RW_CPU_KERNELS_VARIABLE "RECWIRE_CPU_KERNELS"

/* The listed set that this environment variable names, or else the best. */
const RwCpuKernels *rw_cpu_kernels_get (void);
