/* The runtime's view of the kernels: which set runs, and what files and people call their row
 * formats. */
#pragma once

#include "kernels/cpu/rw-cpu.h"
#include "kernels/rw-rows.h"
#include "weights.rw.h"

/* Gives rw_cpu_kernels_get(), or fails if the environment names a set that this processor cannot
 * run. The kernels cannot report that themselves, since they have no errors. */
const RwCpuKernels *rw_choose_cpu_kernels (GError **error);

/* Checks a layout that a caller or a file gave. */
gboolean rw_row_format_from_layout (RwRowLayout layout, RwRowFormat *format, GError **error);

/* Gives "fp32", "int4" and so on, as commands spell them. */
const char *rw_row_format_get_name (RwRowFormat format);

/* Gives the type of the tensor that holds such rows, as NumPy and PyTorch name it. */
const char *rw_row_format_get_dtype_name (RwRowFormat format);

static inline gboolean
rw_row_format_is_quantised (RwRowFormat format)
{
  return rw_row_scale_bias_bytes (format) > 0;
}
