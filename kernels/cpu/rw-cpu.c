/* Finds the kernel sets that this processor can run. Compiled for the baseline instruction set. */
#include "kernels/cpu/rw-cpu.h"

#include <stdlib.h>
#include <string.h>

extern const RwCpuKernels rw_cpu_kernels_portable;

#ifdef __x86_64__

#include <cpuid.h>

extern const RwCpuKernels rw_cpu_kernels_avx2, rw_cpu_kernels_avx512;

/* Each set needs all that the next one does, so a processor runs a tail of this list. */
static const RwCpuKernels *const all_sets[]
    = { &rw_cpu_kernels_avx512, &rw_cpu_kernels_avx2, &rw_cpu_kernels_portable, NULL };

/* Clang 14's __builtin_cpu_supports() does not know F16C. */
static bool
has_f16c (void)
{
  unsigned eax, ebx, ecx, edx;
  return __get_cpuid (1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C) != 0;
}

static size_t
count_unusable_sets (void)
{
  __builtin_cpu_init ();
  bool avx2 = __builtin_cpu_supports ("avx2") && __builtin_cpu_supports ("fma") && has_f16c ();
  bool avx512 = __builtin_cpu_supports ("avx512f") && __builtin_cpu_supports ("avx512bw")
                && __builtin_cpu_supports ("avx512dq") && __builtin_cpu_supports ("avx512vl");
  return !avx2 ? 2 : !avx512 ? 1 : 0;
}

#else

#ifdef __aarch64__
extern const RwCpuKernels rw_cpu_kernels_neon; /* every such processor has it */
static const RwCpuKernels *const all_sets[]
    = { &rw_cpu_kernels_neon, &rw_cpu_kernels_portable, NULL };
#else
static const RwCpuKernels *const all_sets[] = { &rw_cpu_kernels_portable, NULL };
#endif

static size_t
count_unusable_sets (void)
{
  return 0;
}

#endif

const RwCpuKernels *const *
rw_cpu_kernels_list (void)
{
  /* CPUID is slow in a virtual machine. Threads that race here store the same answer. */
  static const RwCpuKernels *const *_Atomic usable;

  if (usable == NULL)
    usable = all_sets + count_unusable_sets ();
  return usable;
}

const RwCpuKernels *
rw_cpu_kernels_get (void)
{
  const RwCpuKernels *const *sets = rw_cpu_kernels_list ();
  const char *wanted = getenv (RW_CPU_KERNELS_VARIABLE);

  for (size_t i = 0; wanted != NULL && sets[i] != NULL; i++)
    if (strcmp (sets[i]->name, wanted) == 0)
      return sets[i];
  return sets[0];
}
