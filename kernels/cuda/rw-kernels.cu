/* Every CUDA kernel, as one module. nvcc makes the fatbin of this file, and the tests compile it
 * for the host. */
#include "kernels/cuda/rw-jagged.cuh"
#include "kernels/cuda/rw-permute.cuh"
#include "kernels/cuda/rw-pool.cuh"
#include "kernels/cuda/rw-remap.cuh"

#define CHECK_ARGUMENT(name, Type) static_assert (sizeof (Type) <= 4096, #name " takes too much");
RW_CUDA_KERNELS (CHECK_ARGUMENT)
