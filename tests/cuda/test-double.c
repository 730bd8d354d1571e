/* The double refuses what a driver or a GPU would. The other tests mean little unless it does. */
#include "kernels/cuda/rw-cuda.h"
#include "tests/cuda/double/rw-double.h"
#include "tests/cuda/gpu-test.h"

#include <sys/mman.h>

extern const char rw_cuda_fatbin[];

static CUdeviceptr
allocate (gsize size)
{
  CUdeviceptr address;
  CU (cuMemAlloc (&address, size));
  return address;
}

static CUfunction
load_scan (void)
{
  CUmodule module;
  CUfunction function;
  CU (cuModuleLoadData (&module, rw_cuda_fatbin));
  CU (cuModuleGetFunction (&function, module, "rw_cuda_write_offsets"));
  return function;
}

static CUresult
launch (CUfunction scan, unsigned width, unsigned height, unsigned n_threads, RwCudaScan job)
{
  return cuLaunchKernel (scan, width, height, 1, n_threads, 1, 1, 0, NULL, (void *[]){ &job },
                         NULL);
}

static void
wrong_contexts_are_refused (void)
{
  CUdeviceptr address;
  CU (cuInit (0));
  CHECK_INT (cuMemAlloc (&address, 8), CUDA_ERROR_INVALID_CONTEXT);

  ENTER (first, 0);
  CUfunction scan = load_scan ();
  address = allocate (8);
  ENTER (second, 1);
  CHECK_INT (cuMemFree (address), CUDA_ERROR_INVALID_VALUE);
  CHECK_INT (cuMemsetD8Async (address, 0, 8, NULL), CUDA_ERROR_INVALID_VALUE);
  CHECK_INT (cuMemsetD8Async (allocate (8), 0, 8, first.stream), CUDA_ERROR_INVALID_HANDLE);
  CHECK_INT (launch (scan, 1, 1, RW_CUDA_BLOCK, (RwCudaScan){ 0 }), CUDA_ERROR_INVALID_HANDLE);
}

static void
mixed_pointers_and_overruns_are_refused (void)
{
  ENTER (scope, 0);
  CUdeviceptr address = allocate (8);
  char host[16] = { 0 };
  CHECK_INT (cuMemcpyHtoDAsync ((guintptr) host, host + 8, 8, NULL), CUDA_ERROR_INVALID_VALUE);
  CHECK_INT (cuMemcpyHtoDAsync (address, (void *) address, 8, NULL), CUDA_ERROR_INVALID_VALUE);
  CHECK_INT (cuMemcpyDtoHAsync (host, address, 9, NULL), CUDA_ERROR_INVALID_VALUE);
  CHECK_INT (cuMemAlloc (&address, 0), CUDA_ERROR_INVALID_VALUE);
}

static void
launches_past_the_limits_are_refused (void)
{
  ENTER (scope, 0);
  const unsigned shapes[][3]
      = { { 0, 1, 128 }, { 1U << 31, 1, 128 }, { 1, 65536, 128 }, { 1, 1, 0 }, { 1, 1, 2048 } };
  for (gsize i = 0; i < G_N_ELEMENTS (shapes); i++)
    CHECK_INT (launch (load_scan (), shapes[i][0], shapes[i][1], shapes[i][2], (RwCudaScan){ 0 }),
               CUDA_ERROR_INVALID_VALUE);
}

static void
stray_access_fails_the_context (void)
{
  ENTER (scope, 0);
  CUdeviceptr sound = allocate (16), freed = allocate (16), unused;
  CU (cuMemFree (freed));
  guint64 host;
  void *pinned, *unpinned;
  CU (cuMemHostAlloc (&pinned, 16, CU_MEMHOSTALLOC_PORTABLE));
  CU (cuMemHostAlloc (&unpinned, 16, CU_MEMHOSTALLOC_PORTABLE));
  CU (cuMemFreeHost (unpinned));
  const struct
  {
    guintptr target;
    CUresult result;
  } cases[] = {
    { sound + 8, CUDA_SUCCESS },
    { sound + 16, CUDA_ERROR_ILLEGAL_ADDRESS },
    { sound + 4, CUDA_ERROR_MISALIGNED_ADDRESS },
    { freed, CUDA_ERROR_ILLEGAL_ADDRESS },
    { (guintptr) &host, CUDA_ERROR_ILLEGAL_ADDRESS },
    { (guintptr) pinned + 8, CUDA_SUCCESS },
    { (guintptr) pinned + 16, CUDA_ERROR_ILLEGAL_ADDRESS },
    { (guintptr) pinned + 4, CUDA_ERROR_MISALIGNED_ADDRESS },
    { (guintptr) unpinned, CUDA_ERROR_ILLEGAL_ADDRESS },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      CU (launch (load_scan (), 1, 1, RW_CUDA_BLOCK,
                  (RwCudaScan){ .offsets = (guint64 *) cases[i].target }));
      CHECK_INT (cuStreamSynchronize (NULL), cases[i].result);
      CHECK_INT (cuMemAlloc (&unused, 8), cases[i].result);
      rw_double_forgive ();
    }
}

static void
race_fails_the_context (void)
{
  ENTER (scope, 0);
  guint64 *memory = (guint64 *) allocate (8 * sizeof (guint64));
  const struct
  {
    guint64 *lengths;
    CUresult result;
  } cases[] = {
    { memory + 3, CUDA_SUCCESS },
    { memory + 3, CUDA_SUCCESS },             /* what an earlier launch stored is no race */
    { memory + 2, CUDA_ERROR_LAUNCH_FAILED }, /* loaded, and then stored */
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      CU (launch (load_scan (), 1, 1, RW_CUDA_BLOCK,
                  (RwCudaScan){ { cases[i].lengths, true }, 2, RW_CUDA_SCAN_STEP, NULL, memory }));
      CHECK_INT (cuStreamSynchronize (NULL), cases[i].result);
      rw_double_forgive ();
    }

  /* Each row of this grid stores the first offset. */
  CU (launch (load_scan (), 1, 2, RW_CUDA_BLOCK, (RwCudaScan){ .offsets = memory }));
  CHECK_INT (cuStreamSynchronize (NULL), CUDA_ERROR_LAUNCH_FAILED);
  rw_double_forgive ();
}

static void
work_runs_only_when_it_is_waited_for (void)
{
  ENTER (scope, 0);
  CUdeviceptr address = allocate (1);
  guint8 value = 0;
  CU (cuMemsetD8Async (address, 7, 1, scope.stream));
  CU (cuMemcpyDtoHAsync (&value, address, 1, NULL));
  CHECK_INT (value, 0);
  CU (cuStreamSynchronize (NULL));
  CHECK_INT (value, 0xff);

  CUevent event;
  CU (cuEventCreate (&event, 0));
  CU (cuEventRecord (event, scope.stream));
  CU (cuStreamWaitEvent (NULL, event, 0));
  CU (cuMemcpyDtoHAsync (&value, address, 1, NULL));
  CU (cuStreamSynchronize (NULL));
  CHECK_INT (value, 7);
  CU (cuEventDestroy (event));
}

static void
allocating_spoils_a_capture (void)
{
  ENTER (scope, 0);
  CUdeviceptr address;
  CUgraph graph;
  CU (cuStreamBeginCapture (scope.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  CHECK_INT (cuMemAlloc (&address, 8), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  CHECK_INT (cuStreamEndCapture (scope.stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

static gboolean
driver_is_gone (gpointer pinned)
{
  CUdeviceptr address;
  return cuInit (0) == CUDA_ERROR_NOT_INITIALIZED
         && cuMemAlloc (&address, 8) == CUDA_ERROR_NOT_INITIALIZED
         && cuMemFreeHost (pinned) == CUDA_ERROR_NOT_INITIALIZED
         && msync (pinned, 1, MS_ASYNC) != 0;
}

static void
child_of_fork_has_no_driver_and_no_pinned_memory (void)
{
  ENTER (scope, 0);
  void *pinned;
  CU (cuMemHostAlloc (&pinned, 8, CU_MEMHOSTALLOC_PORTABLE));
  CHECK (holds_in_child (driver_is_gone, pinned));
  CHECK_INT (msync (pinned, 1, MS_ASYNC), 0);
  CU (cuMemFreeHost (pinned));
}

RW_TEST_MAIN (RW_TEST (child_of_fork_has_no_driver_and_no_pinned_memory),
              RW_TEST (wrong_contexts_are_refused),
              RW_TEST (mixed_pointers_and_overruns_are_refused),
              RW_TEST (launches_past_the_limits_are_refused),
              RW_TEST (stray_access_fails_the_context), RW_TEST (race_fails_the_context),
              RW_TEST (work_runs_only_when_it_is_waited_for), RW_TEST (allocating_spoils_a_capture))
