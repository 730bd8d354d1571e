/* Running a kernel on the host, a fiber for each thread of a block. One grid runs at a time. */
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector_types.h>

constexpr unsigned WARP_SIZE = 32;

struct Kernel
{
  const char *name;
  size_t argument_size;
  unsigned max_threads;
  void (*run) (const void *argument);
};

/* Returns: (nullable) */
const Kernel *find_kernel (const char *name);

/* Blocks are one-dimensional, and whole warps. They run in an order that no kernel would expect. */
void run_grid (const Kernel &kernel, const void *argument, dim3 grid, unsigned n_threads);

/* For the thread that is running. */
extern uint3 threadIdx, blockIdx;
extern dim3 gridDim;

/* Waits until the whole warp is at the call on @line. Returns the @value of each of its lanes. */
const uint64_t *meet_warp (unsigned mask, uint64_t value, int line);
void meet_block (int line);

enum class Access
{
  load, /* through the read-only cache, which does not see a launch's own stores */
  store,
  atomic,
};

/* Whether the running kernel may touch these bytes. If not, its context has now failed. */
bool check_kernel_access (Access access, const void *address, size_t size);
