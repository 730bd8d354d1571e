/* The product's own kernels and the benchmark's, compiled for the host. */
#include "intrinsics.h"

#include "bench/gpu/gather.cu"        // NOLINT(bugprone-suspicious-include)
#include "kernels/cuda/rw-kernels.cu" // NOLINT(bugprone-suspicious-include)

#define LIST_KERNEL(name, Type)          \
  { #name, sizeof (Type), RW_CUDA_BLOCK, \
    [] (const void *argument) { name (*static_cast<const Type *> (argument)); } },
#define LIST_GATHER(name, ...) LIST_KERNEL (name, Gather)

const Kernel *
find_kernel (const char *name)
{
  static const Kernel kernels[] = { RW_CUDA_KERNELS (LIST_KERNEL) GATHER_KERNELS (LIST_GATHER) };
  for (const Kernel &kernel : kernels)
    if (strcmp (kernel.name, name) == 0)
      return &kernel;
  return nullptr;
}
