#include "runtime/base/rw-kernel-choice.h"

#include "runtime/wire/rw-fail.h"

const RwCpuKernels *
rw_choose_cpu_kernels (GError **error)
{
  const RwCpuKernels *kernels = rw_cpu_kernels_get ();
  const char *wanted = g_getenv (RW_CPU_KERNELS_VARIABLE);
  if (wanted == NULL || *wanted == '\0' || g_str_equal (wanted, kernels->name))
    return kernels;

  g_autoptr (GString) choices = g_string_new (NULL);
  for (const RwCpuKernels *const *set = rw_cpu_kernels_list (); *set != NULL; set++)
    g_string_append_printf (choices, "%s%s", choices->len > 0 ? ", " : "", (*set)->name);
  return rw_fail_null (error, RW_ERROR_INVALID,
                       RW_CPU_KERNELS_VARIABLE " is '%s', which is not a set that this processor "
                                               "can run (%s)",
                       wanted, choices->str);
}
