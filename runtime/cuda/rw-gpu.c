#include "runtime/cuda/rw-gpu.h"

#include "runtime/wire/rw-fail.h"

#include <pthread.h>

/* The build defines this as the release of the nvcc that made the fatbin, if one did. */
#ifdef RW_CUDA_MAJOR
extern const char rw_cuda_fatbin[];
#else
#define RW_CUDA_MAJOR 0
static const char rw_cuda_fatbin[1];
#endif

/* The oldest target in the fatbin. Its PTX serves any GPU that is newer than the rest. */
#define LEAST_CAPABILITY 75

struct _RwGpu
{
  RwGpuInfo info;
  char name[256];
  int device;

  pthread_mutex_t start_lock;
  RwCuContext context; /* NULL until the kernels are loaded */
  RwCuFunction kernels[RW_N_KERNELS];
};

/* The driver is asked once. */
static struct
{
  pthread_once_t once;
  RwGpu *gpus;
  int n_gpus;
  GError *error; /* why there are none */
} host = { .once = PTHREAD_ONCE_INIT };

static gboolean
query_gpu (RwGpu *self, int id, GError **error)
{
  int major, minor, mode;
  size_t n_bytes;
  if (!RW_CU (error, DeviceGet, &self->device, id)
      || !RW_CU (error, DeviceGetName, self->name, sizeof self->name - 1, self->device)
      || !RW_CU (error, DeviceTotalMem, &n_bytes, self->device)
      || !RW_CU (error, DeviceGetAttribute, &major, RW_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                 self->device)
      || !RW_CU (error, DeviceGetAttribute, &minor, RW_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                 self->device)
      || !RW_CU (error, DeviceGetAttribute, &mode, RW_CU_DEVICE_ATTRIBUTE_COMPUTE_MODE,
                 self->device))
    return rw_fail_in (error, "cuda:%d: ", id);

  self->info = (RwGpuInfo){ id, self->name, { major, minor }, n_bytes, NULL };
  if (major * 10 + minor < LEAST_CAPABILITY)
    self->info.problem = "its capability is below 7.5";
  else if (mode == RW_CU_COMPUTEMODE_PROHIBITED)
    self->info.problem = "its compute mode is Prohibited";
  pthread_mutex_init (&self->start_lock, NULL);
  return TRUE;
}

static gboolean
query_gpus (GError **error)
{
  if (RW_CUDA_MAJOR == 0)
    return rw_fail (error, RW_ERROR_DEVICE, "this build has no CUDA back end");

  int n_gpus;
  if (!rw_driver_load (RW_CUDA_MAJOR, error) || !RW_CU (error, DeviceGetCount, &n_gpus))
    return FALSE;
  if (n_gpus <= 0)
    return rw_fail (error, RW_ERROR_DEVICE, "the NVIDIA driver finds no GPU");

  host.gpus = g_new0 (RwGpu, n_gpus);
  for (int id = 0; id < n_gpus; id++)
    if (!query_gpu (&host.gpus[id], id, error))
      return FALSE;
  host.n_gpus = n_gpus;
  return TRUE;
}

static void
query_host (void)
{
  query_gpus (&host.error);
}

gsize
rw_get_n_gpus (GError **error)
{
  if (!rw_driver_check_process (error))
    return 0;

  pthread_once (&host.once, query_host);
  if (host.n_gpus == 0)
    g_set_error_literal (error, RW_ERROR, RW_ERROR_DEVICE, host.error->message);
  return host.n_gpus;
}

const RwGpuInfo *
rw_get_gpu_info (gint32 id)
{
  return id >= 0 && (gsize) id < rw_get_n_gpus (NULL) ? &host.gpus[id].info : NULL;
}

const RwGpuInfo *
rw_gpu_require (int id, GError **error)
{
  gsize n_gpus = rw_get_n_gpus (error);
  if (n_gpus == 0)
    return NULL;

  const RwGpuInfo *info = rw_get_gpu_info (id);
  if (info == NULL)
    return rw_fail_null (error, RW_ERROR_DEVICE, "this host's last GPU is cuda:%zu", n_gpus - 1);
  if (info->problem != NULL)
    return rw_fail_null (error, RW_ERROR_DEVICE, "it is a %s, and %s", info->name, info->problem);
  return info;
}

/* Getting a function also loads it, which must not be left to a launch that is being captured. */
static gboolean
load_kernels (RwGpu *self, GError **error)
{
#define KERNEL_NAME(name, Type) #name,
  static const char *const names[] = { RW_CUDA_KERNELS (KERNEL_NAME) };

  RwCuModule module;
  if (!RW_CU (error, ModuleLoadData, &module, rw_cuda_fatbin))
    return FALSE;
  for (gsize i = 0; i < RW_N_KERNELS; i++)
    if (!RW_CU (error, ModuleGetFunction, &self->kernels[i], module, names[i]))
      {
        rw_driver.ModuleUnload (module);
        return FALSE;
      }
  return TRUE;
}

/* Returns: the thread's mode until now. */
static unsigned
set_capture_mode (unsigned mode)
{
  rw_driver.ThreadExchangeStreamCaptureMode (&mode);
  return mode;
}

static void
pop_context (void)
{
  RwCuContext popped;
  rw_driver.CtxPopCurrent (&popped);
}

/* A failure leaves nothing behind, and the next call tries again. */
static gboolean
start (RwGpu *self, GError **error)
{
  RwCuContext context;
  if (!RW_CU (error, DevicePrimaryCtxRetain, &context, self->device))
    return FALSE;

  gboolean ok = RW_CU (error, CtxPushCurrent, context);
  if (ok)
    {
      /* The first call may be one that is being captured, and no graph need repeat this. */
      unsigned mode = set_capture_mode (RW_CU_STREAM_CAPTURE_MODE_RELAXED);
      ok = load_kernels (self, error);
      set_capture_mode (mode);
      pop_context ();
    }
  if (ok)
    self->context = context;
  else
    rw_driver.DevicePrimaryCtxRelease (self->device);
  return ok;
}

static _Thread_local struct
{
  guint depth; /* of the GPUs that it has entered */
  unsigned callers_capture_mode;
} thread;

/* In a thread's default mode, allocating or waiting while any other thread captures a graph fails,
 * and spoils that graph too. */
static void
overlook_other_threads_captures (void)
{
  thread.callers_capture_mode = set_capture_mode (RW_CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  if (thread.callers_capture_mode == RW_CU_STREAM_CAPTURE_MODE_RELAXED)
    set_capture_mode (RW_CU_STREAM_CAPTURE_MODE_RELAXED);
}

RwGpu *
rw_gpu_enter (int id, GError **error)
{
  if (rw_gpu_require (id, error) == NULL)
    return rw_fail_in_null (error, "cannot use cuda:%d: ", id);

  RwGpu *self = &host.gpus[id];
  pthread_mutex_lock (&self->start_lock);
  gboolean is_started = self->context != NULL || start (self, error);
  pthread_mutex_unlock (&self->start_lock);

  if (!is_started || !RW_CU (error, CtxPushCurrent, self->context))
    return rw_fail_in_null (error, "cannot use cuda:%d: ", id);
  if (thread.depth++ == 0)
    overlook_other_threads_captures ();
  return self;
}

void
rw_gpu_leave (G_GNUC_UNUSED RwGpu *self)
{
  if (--thread.depth == 0)
    set_capture_mode (thread.callers_capture_mode);
  pop_context ();
}

void
rw_gpu_overlook_captures (G_GNUC_UNUSED const RwGpu *self)
{
  set_capture_mode (RW_CU_STREAM_CAPTURE_MODE_RELAXED);
}

gboolean
rw_gpu_launch (const RwGpu *self, RwKernel kernel, guint64 width, guint height,
               gconstpointer argument, RwCuStream stream, GError **error)
{
  if (width > G_MAXINT32)
    return rw_fail (error, RW_ERROR_LIMIT,
                    "the work takes %" G_GUINT64_FORMAT " blocks, past a launch's limit of %d",
                    width, G_MAXINT32);

  void *arguments[] = { (gpointer) argument };
  return RW_CU (error, LaunchKernel, self->kernels[kernel], width, height, 1, RW_CUDA_BLOCK, 1, 1,
                0, stream, arguments, NULL);
}

gboolean
rw_gpu_finish (RwCuStream stream, gboolean is_queued, GError **error)
{
  return RW_CU (is_queued ? error : NULL, StreamSynchronize, stream) && is_queued;
}
