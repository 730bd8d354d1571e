#include "tests/cuda/gpu-test.h"

#include <sys/wait.h>
#include <unistd.h>

void
check_driver_call (CUresult result, const char *call, const char *file, int line)
{
  char reason[512];
  g_snprintf (reason, sizeof reason, "%s gave CUDA error %d", call, (int) result);
  if (result != CUDA_SUCCESS)
    rw_test_stop (file, line, reason);
}

RwModel *
open_on (const char *path, const RwDevice *device)
{
  GError *error = NULL;
  RwModel *model = rw_model_open (path, device, &error);
  REQUIRE_OK (model, error);
  return model;
}

RwModel *
open_small_model (const RwDevice *device)
{
  return open_on (export_counting_model (SMALL_MODEL, NULL), device);
}

Scope
scope_enter (int gpu)
{
  Scope self;
  CUcontext context;
  CU (cuInit (0));
  CU (cuDeviceGet (&self.device, gpu));
  CU (cuDevicePrimaryCtxRetain (&context, self.device));
  CU (cuCtxPushCurrent (context));
  CU (cuStreamCreate (&self.stream, CU_STREAM_NON_BLOCKING));
  return self;
}

void
scope_leave (Scope *self)
{
  CUcontext context;
  CU (cuStreamDestroy (self->stream));
  CU (cuCtxPopCurrent (&context));
  CU (cuDevicePrimaryCtxRelease (self->device));
}

RwKeyedJaggedTensor *
move_batch (RwKeyedJaggedTensor *batch, const RwDevice *device)
{
  GError *error = NULL;
  RwKeyedJaggedTensor *moved = rw_kjt_to_device (batch, device, &error);
  REQUIRE_OK (moved, error);
  return moved;
}

RwKeyedJaggedTensor *
new_batch_on (const char *json, const RwDevice *device)
{
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (json);
  return move_batch (batch, device);
}

RwKeyedTensor *
new_output_on (RwModel *model, gsize batch_size, const RwDevice *device)
{
  GError *error = NULL;
  RwKeyedTensor *output = rw_model_new_output (model, 0, batch_size, device, &error);
  REQUIRE_OK (output, error);
  return output;
}

void
overwrite (const DLTensor *array, gconstpointer data, gsize size)
{
  CU (cuMemcpyHtoDAsync ((guintptr) array->data, data, size, NULL));
  CU (cuStreamSynchronize (NULL));
}

gboolean
holds_in_child (gboolean (*predicate) (gpointer), gpointer data)
{
  pid_t child = fork ();
  if (child == 0)
    {
      alarm (30);
      _exit (predicate (data) ? 0 : 1);
    }

  int status;
  return child > 0 && waitpid (child, &status, 0) == child && status == 0;
}
