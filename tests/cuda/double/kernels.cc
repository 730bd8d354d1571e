/* The product's own kernels, compiled for the host. */
#include "intrinsics.h"

#include "kernels/cuda/rw-kernels.cu" // NOLINT(bugprone-suspicious-include)

#define LIST_KERNEL(name, Type)          \
  { #name, sizeof (Type), RW_CUDA_BLOCK, \
    [] (const void *argument) { name (*static_cast<const Type *> (argument)); } },

const Kernel *
find_kernel (const char *name)
{
  static const Kernel kernels[] = { RW_CUDA_KERNELS (LIST_KERNEL) };
  for (const Kernel &kernel : kernels)
    if (strcmp (kernel.name, name) == 0)
      return &kernel;
  return nullptr;
}
