/* The kernel that quantises at export, without the file that export writes. */
#include "kernels/cpu/rw-cpu.h"

int bench_quantise (const float *values, int64_t n_rows, int64_t dim, int64_t format,
                    uint8_t *rows);
const char *bench_get_kernel_name (void);

/* As export does, it measures the error too. */
int
bench_quantise (const float *values, int64_t n_rows, int64_t dim, int64_t format, uint8_t *rows)
{
  RwRowErrors errors = { 0 };
  size_t stride = rw_row_bytes (format, dim);

  return rw_cpu_kernels_get ()->encode_rows (values, n_rows, dim, format, rows, stride, &errors)
         == (size_t) n_rows;
}

const char *
bench_get_kernel_name (void)
{
  return rw_cpu_kernels_get ()->name;
}
