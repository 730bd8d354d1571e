#include "runtime/cuda/rw-gpu.h"

#include <recwire/rw-stream.h>

/* The graph that a stream is being captured in. It is all zeros if there is none. */
typedef struct
{
  gboolean is_active;
  guint64 id;
  RwCuGraph graph;
} Capture;

struct _RwFence
{
  int gpu;
  RwCuEvent event;
  Capture capture;
  gint *is_graph_gone; /* nullable; a box that the graph shares, since either may go first */
};

static gboolean
find_capture (RwCuStream stream, Capture *capture, GError **error)
{
  unsigned status = RW_CU_STREAM_CAPTURE_STATUS_NONE;
  *capture = (Capture){ 0 };
  gboolean ok = RW_CU (error, StreamGetCaptureInfo_v2, stream, &status, &capture->id,
                       &capture->graph, NULL, NULL);
  capture->is_active = status != RW_CU_STREAM_CAPTURE_STATUS_NONE;
  return ok;
}

/* The driver calls this on a thread of its own, where nothing may call it back. */
static void
note_graph_is_gone (gpointer is_gone)
{
  g_atomic_int_set ((gint *) is_gone, TRUE);
  g_atomic_rc_box_release (is_gone);
}

/* A graph passes its user objects on to its instances, and they to their launches. */
static gboolean
watch_graph (RwFence *self, GError **error)
{
  RwCuUserObject object;
  self->is_graph_gone = g_atomic_rc_box_new0 (gint);
  if (!RW_CU (error, UserObjectCreate, &object, self->is_graph_gone, note_graph_is_gone, 1,
              RW_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC))
    return FALSE;

  g_atomic_rc_box_acquire (self->is_graph_gone);
  if (RW_CU (error, GraphRetainUserObject, self->capture.graph, object, 1,
             RW_CU_GRAPH_USER_OBJECT_MOVE))
    return TRUE;
  rw_driver.UserObjectRelease (object, 1);
  return FALSE;
}

RwFence *
rw_fence_new (gint32 id, gpointer stream, GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  g_autoptr (RwFence) self = g_new0 (RwFence, 1);
  self->gpu = id;
  if (gpu == NULL || !find_capture (stream, &self->capture, error)
      || !RW_CU (error, EventCreate, &self->event, RW_CU_EVENT_DISABLE_TIMING)
      || !RW_CU (error, EventRecord, self->event, stream)
      || (self->capture.is_active && !watch_graph (self, error)))
    return NULL;
  return g_steal_pointer (&self);
}

void
rw_fence_free (RwFence *self)
{
  g_autoptr (RwGpu) gpu = self->event != NULL ? rw_gpu_enter (self->gpu, NULL) : NULL;
  if (gpu != NULL)
    rw_driver.EventDestroy (self->event);
  g_clear_pointer (&self->is_graph_gone, g_atomic_rc_box_release);
  g_free (self);
}

/* A GPU that has failed, or that a fork has left behind, runs nothing more. */
gboolean
rw_fence_is_passed (const RwFence *self)
{
  g_return_val_if_fail (self != NULL, TRUE);

  if (self->capture.is_active)
    return g_atomic_int_get (self->is_graph_gone);

  g_autoptr (RwGpu) gpu = rw_gpu_enter (self->gpu, NULL);
  if (gpu == NULL)
    return TRUE;
  rw_gpu_overlook_captures (gpu);
  return rw_driver.EventQuery (self->event) != RW_CUDA_ERROR_NOT_READY;
}

gboolean
rw_fence_hold_back (const RwFence *self, gpointer stream, GError **error)
{
  g_return_val_if_fail (self != NULL, FALSE);

  g_autoptr (RwGpu) gpu = rw_gpu_enter (self->gpu, error);
  Capture capture;
  if (gpu == NULL || !find_capture (stream, &capture, error))
    return FALSE;

  if (self->capture.is_active && !(capture.is_active && capture.id == self->capture.id))
    return TRUE;
  if (self->capture.is_active || !capture.is_active)
    return RW_CU (error, StreamWaitEvent, stream, self->event, 0);
  rw_gpu_overlook_captures (gpu);
  return RW_CU (error, EventSynchronize, self->event);
}

gboolean
rw_stream_is_capturing (gint32 id, gpointer stream, gboolean *is_capturing, GError **error)
{
  g_return_val_if_fail (is_capturing != NULL, FALSE);

  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  Capture capture;
  if (gpu == NULL || !find_capture (stream, &capture, error))
    return FALSE;
  *is_capturing = capture.is_active;
  return TRUE;
}

gboolean
rw_stream_zero (gint32 id, gpointer stream, gpointer data, gsize size, GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  return gpu != NULL
         && (size == 0 || RW_CU (error, MemsetD8Async, (guintptr) data, 0, size, stream));
}

gboolean
rw_wait_for_gpu (gint32 id, GError **error)
{
  g_autoptr (RwGpu) gpu = rw_gpu_enter (id, error);
  return gpu != NULL && rw_driver_check (rw_driver.CtxSynchronize (), "cuCtxSynchronize", error);
}
