/* The CPU kernels that the runtime uses. */
#pragma once

#include "kernels/cpu/rw-cpu.h"

#include <glib.h>

/* Returns: (nullable): rw_cpu_kernels_get(), unless the environment asks for a set that it is not.
 */
const RwCpuKernels *rw_choose_cpu_kernels (GError **error);
