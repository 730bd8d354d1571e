#include "runtime/cuda/rw-driver.h"

#include "runtime/wire/rw-fail.h"

#include <dlfcn.h>

RwDriver rw_driver;

gboolean
rw_driver_check (RwCuResult result, const char *call, GError **error)
{
  if (result == RW_CUDA_SUCCESS)
    return TRUE;

  int code = result == RW_CUDA_ERROR_OUT_OF_MEMORY ? RW_ERROR_NO_MEMORY : RW_ERROR_DEVICE;
  const char *name, *meaning;
  if (rw_driver.GetErrorName (result, &name) != RW_CUDA_SUCCESS
      || rw_driver.GetErrorString (result, &meaning) != RW_CUDA_SUCCESS)
    return rw_fail (error, code, "%s failed with CUDA error %u", call, result);
  return rw_fail (error, code, "%s failed: %s (%s)", call, meaning, name);
}

static gboolean
find_calls (gpointer library, GError **error)
{
#define LIST_CALL(name, suffix, ...) { "cu" #name suffix, &rw_driver.name },
  static const struct
  {
    const char *symbol;
    gpointer member;
  } calls[] = { RW_DRIVER_CALLS (LIST_CALL) };

  for (gsize i = 0; i < G_N_ELEMENTS (calls); i++)
    {
      gpointer address = dlsym (library, calls[i].symbol);
      if (address == NULL)
        return rw_fail (error, RW_ERROR_DEVICE, "the NVIDIA driver is too old: it lacks %s",
                        calls[i].symbol);
      memcpy (calls[i].member, &address, sizeof address);
    }
  return TRUE;
}

gboolean
rw_driver_load (int least_major, GError **error)
{
  /* It is never closed: the driver starts threads of its own. */
  gpointer library = dlopen ("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == NULL)
    return rw_fail (error, RW_ERROR_DEVICE, "there is no NVIDIA driver (%s)", dlerror ());

  int version;
  if (!find_calls (library, error) || !RW_CU (error, Init, 0)
      || !RW_CU (error, DriverGetVersion, &version))
    return FALSE;
  if (version / 1000 < least_major)
    return rw_fail (error, RW_ERROR_DEVICE,
                    "the NVIDIA driver is for CUDA %d.%d, but these kernels need CUDA %d; update "
                    "it, or build with an older toolkit",
                    version / 1000, version % 1000 / 10, least_major);
  return TRUE;
}
