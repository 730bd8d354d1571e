#include "runtime/cuda/rw-driver.h"

#include "runtime/wire/rw-fail.h"

#include <dlfcn.h>
#include <pthread.h>

#define FORK_ADVICE                                                                            \
  "CUDA does not survive fork; first use a GPU after the fork, or start the process anew, as " \
  "Python's \"spawn\" does"

RwDriver rw_driver;

#define LIST_CALL(name, suffix, ...) { "cu" #name suffix, &rw_driver.name },
static const struct
{
  const char *symbol;
  gpointer member;
} calls[] = { RW_DRIVER_CALLS (LIST_CALL) };

static gboolean is_forked;

static RwCuResult
refuse_call (void)
{
  return RW_CUDA_ERROR_NOT_INITIALIZED;
}

/* The child has none of the driver's threads, which may have held its locks. So even a call that
 * only frees something could hang there. */
static void
disown_driver (void)
{
  RwCuResult (*refusal) (void) = refuse_call;
  for (gsize i = 0; i < G_N_ELEMENTS (calls); i++)
    memcpy (calls[i].member, &refusal, sizeof refusal);
  is_forked = TRUE;
}

gboolean
rw_driver_check_process (GError **error)
{
  return !is_forked
         || rw_fail (error, RW_ERROR_DEVICE,
                     "this process was forked after recwire had started CUDA, and " FORK_ADVICE);
}

gboolean
rw_driver_check (RwCuResult result, const char *call, GError **error)
{
  if (result == RW_CUDA_SUCCESS)
    return TRUE;
  if (!rw_driver_check_process (error))
    return FALSE;

  /* The driver says this where another library started it in the parent. */
  if (result == RW_CUDA_ERROR_NOT_INITIALIZED)
    return rw_fail (error, RW_ERROR_DEVICE,
                    "%s failed with CUDA_ERROR_NOT_INITIALIZED, as it does if the parent process "
                    "had started CUDA: " FORK_ADVICE,
                    call);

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
  if (pthread_atfork (NULL, NULL, disown_driver) != 0)
    return rw_fail (error, RW_ERROR_NO_MEMORY, "there is no memory for a handler of fork");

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
