/* The calls for devices, contexts and modules. Like all of the double's, they are defined against
 * cuda.h, which gives each its signature and its versioned name. */
#include "grid.h"
#include "machine.h"

#include <cstring>
#include <pthread.h>
#include <sstream>
#include <utility>

constexpr auto DEFAULT_GPUS = "Emulated H100,9.0,8192;Emulated A100,8.0,8192;"
                              "Emulated T4,7.5,16;Emulated V100,7.0,8192";

static void
add_gpu (const std::string &description)
{
  Machine &m = machine ();
  std::istringstream fields (description);
  Gpu gpu{ static_cast<int> (m.gpus.size ()), "", 0, 0, 0, false };
  char separator;
  std::getline (fields, gpu.name, ',') >> gpu.major >> separator >> gpu.minor >> separator
      >> gpu.capacity;
  require (!fields.fail () && gpu.id < RW_DOUBLE_MAX_GPUS, CUDA_ERROR_INVALID_VALUE);
  gpu.capacity <<= 20;
  gpu.is_prohibited = !fields.eof ();

  Gpu &added = m.gpus.emplace_back (gpu);
  added.default_stream = &m.streams.emplace_back (Stream{ &added, false });
}

CUresult
cuInit (unsigned Flags)
{
  return serve (Call::before_init, [&] {
    require (Flags == 0, CUDA_ERROR_INVALID_VALUE);
    const char *given = getenv ("RECWIRE_DOUBLE_GPUS");
    std::istringstream list (given != nullptr ? given : DEFAULT_GPUS);
    for (std::string gpu; !machine ().is_initialised && std::getline (list, gpu, ';');)
      add_gpu (gpu);
    if (machine ().gpus.empty ())
      throw Failure{ CUDA_ERROR_NO_DEVICE };
    if (!std::exchange (machine ().is_initialised, true))
      pthread_atfork (nullptr, nullptr, [] { machine ().is_forked = true; });
  });
}

CUresult
cuDriverGetVersion (int *driverVersion)
{
  const char *given = getenv ("RECWIRE_DOUBLE_VERSION");
  return serve (Call::before_init,
                [&] { *driverVersion = given != nullptr ? std::stoi (given) : CUDA_VERSION; });
}

CUresult
cuGetErrorName (CUresult error, const char **pStr)
{
#define NAMED(name) \
  {                 \
    name, #name     \
  }
  static const std::pair<CUresult, const char *> names[] = {
    NAMED (CUDA_ERROR_ILLEGAL_ADDRESS), NAMED (CUDA_ERROR_INVALID_CONTEXT),
    NAMED (CUDA_ERROR_INVALID_HANDLE),  NAMED (CUDA_ERROR_INVALID_VALUE),
    NAMED (CUDA_ERROR_LAUNCH_FAILED),   NAMED (CUDA_ERROR_MISALIGNED_ADDRESS),
    NAMED (CUDA_ERROR_NO_DEVICE),       NAMED (CUDA_ERROR_OUT_OF_MEMORY),
    NAMED (CUDA_ERROR_UNKNOWN),
  };
  *pStr = nullptr;
  for (auto [result, name] : names)
    if (result == error)
      *pStr = name;
  return *pStr != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult
cuGetErrorString (CUresult error, const char **pStr)
{
  CUresult result = cuGetErrorName (error, pStr);
  if (result == CUDA_SUCCESS)
    *pStr = "the double says so";
  return result;
}

static Gpu &
find_gpu (CUdevice device)
{
  require (device >= 0 && static_cast<size_t> (device) < machine ().gpus.size (),
           CUDA_ERROR_INVALID_DEVICE);
  return machine ().gpus[device];
}

CUresult
cuDeviceGetCount (int *count)
{
  return serve (Call::ordinary, [&] { *count = static_cast<int> (machine ().gpus.size ()); });
}

CUresult
cuDeviceGet (CUdevice *device, int ordinal)
{
  return serve (Call::ordinary, [&] { *device = find_gpu (ordinal).id; });
}

CUresult
cuDeviceGetName (char *name, int len, CUdevice dev)
{
  return serve (Call::ordinary, [&] { snprintf (name, len, "%s", find_gpu (dev).name.c_str ()); });
}

CUresult
cuDeviceTotalMem (size_t *bytes, CUdevice dev)
{
  return serve (Call::ordinary, [&] { *bytes = find_gpu (dev).capacity; });
}

CUresult
cuDeviceGetAttribute (int *pi, CUdevice_attribute attrib, CUdevice dev)
{
  return serve (Call::ordinary, [&] {
    const Gpu &gpu = find_gpu (dev);
    const std::map<CUdevice_attribute, int> values = {
      { CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu.major },
      { CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu.minor },
      { CU_DEVICE_ATTRIBUTE_COMPUTE_MODE,
        gpu.is_prohibited ? CU_COMPUTEMODE_PROHIBITED : CU_COMPUTEMODE_DEFAULT },
    };
    require (values.count (attrib) > 0, CUDA_ERROR_INVALID_VALUE);
    *pi = values.at (attrib);
  });
}

CUresult
cuDevicePrimaryCtxRetain (CUcontext *pctx, CUdevice dev)
{
  return serve (Call::allocation, [&] {
    require (!find_gpu (dev).is_prohibited, CUDA_ERROR_UNKNOWN);
    machine ().counts.n_retains[dev]++;
    *pctx = reinterpret_cast<CUcontext> (&find_gpu (dev));
  });
}

CUresult
cuDevicePrimaryCtxRelease (CUdevice dev)
{
  return serve (Call::infallible, [&] {
    size_t &n_retains = machine ().counts.n_retains[find_gpu (dev).id];
    require (n_retains > 0, CUDA_ERROR_INVALID_CONTEXT);
    n_retains--;
  });
}

CUresult
cuCtxPushCurrent (CUcontext ctx)
{
  return serve (Call::infallible, [&] {
    require (ctx != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    context_stack ().push_back (reinterpret_cast<Gpu *> (ctx));
  });
}

CUresult
cuCtxPopCurrent (CUcontext *pctx)
{
  return serve (Call::infallible, [&] {
    require (!context_stack ().empty (), CUDA_ERROR_INVALID_CONTEXT);
    if (pctx != nullptr)
      *pctx = reinterpret_cast<CUcontext> (context_stack ().back ());
    context_stack ().pop_back ();
  });
}

CUresult
cuCtxGetCurrent (CUcontext *pctx)
{
  return serve (Call::infallible, [&] {
    *pctx = context_stack ().empty () ? nullptr
                                      : reinterpret_cast<CUcontext> (context_stack ().back ());
  });
}

struct CUfunc_st
{
  Gpu *gpu;
  const Kernel *kernel;
};

struct CUmod_st
{
  Gpu *gpu;
  std::deque<CUfunc_st> functions;
};

static std::set<CUmodule> &modules = *new std::set<CUmodule>;

CUresult
cuModuleLoadData (CUmodule *module, const void *image)
{
  return serve (Call::allocation, [&] {
    Gpu &gpu = current_gpu ();
    require_no_capture ();
    require (reinterpret_cast<uintptr_t> (image) % 8 == 0
                 && memcmp (image, "\x50\xed\x55\xba", 4) == 0,
             CUDA_ERROR_INVALID_IMAGE);
    require (gpu.major * 10 + gpu.minor >= 75, CUDA_ERROR_NO_BINARY_FOR_GPU);
    modules.insert (*module = new CUmod_st{ &gpu, {} });
  });
}

CUresult
cuModuleUnload (CUmodule hmod)
{
  return serve (Call::infallible, [&] {
    require (modules.count (hmod) > 0 && hmod->gpu == &current_gpu (), CUDA_ERROR_INVALID_HANDLE);
    modules.erase (hmod);
    delete hmod;
  });
}

CUresult
cuModuleGetFunction (CUfunction *hfunc, CUmodule hmod, const char *name)
{
  return serve (Call::ordinary, [&] {
    require (modules.count (hmod) > 0 && hmod->gpu == &current_gpu (), CUDA_ERROR_INVALID_HANDLE);
    require (find_kernel (name) != nullptr, CUDA_ERROR_NOT_FOUND);
    *hfunc = &hmod->functions.emplace_back (CUfunc_st{ hmod->gpu, find_kernel (name) });
  });
}

CUresult
cuLaunchKernel (CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                CUstream hStream, void **kernelParams, void **extra)
{
  return serve (Call::ordinary, [&] {
    Stream &stream = find_stream (hStream);
    require (f->gpu == stream.gpu, CUDA_ERROR_INVALID_HANDLE);
    require (gridDimX - 1 < INT32_MAX && gridDimY - 1 < UINT16_MAX && gridDimZ - 1 < UINT16_MAX
                 && blockDimX - 1 < f->kernel->max_threads && sharedMemBytes <= 48 << 10
                 && kernelParams != nullptr && extra == nullptr,
             CUDA_ERROR_INVALID_VALUE);
    require (blockDimX % WARP_SIZE == 0 && blockDimY == 1 && blockDimZ == 1,
             CUDA_ERROR_NOT_SUPPORTED);

    const auto *first = static_cast<const uint8_t *> (kernelParams[0]);
    std::vector<uint8_t> argument (first, first + f->kernel->argument_size);
    dim3 grid (gridDimX, gridDimY, gridDimZ);
    enqueue (stream, [=, kernel = f->kernel] {
      begin_launch ();
      run_grid (*kernel, argument.data (), grid, blockDimX);
    });
    machine ().counts.n_launches++;
  });
}
