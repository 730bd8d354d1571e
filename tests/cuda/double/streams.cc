/* The calls for streams, events and graphs. */
#include "machine.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

struct CUevent_st
{
  Gpu *gpu;
  std::optional<Mark> mark;
  uint64_t capture_id; /* 0 unless it was last recorded in a capture */
  bool keeps_time;
};

struct CUuserObject_st
{
  UserObject reference;
};

struct CUgraphExec_st
{
  Gpu *gpu;
  CUgraph_st graph;
};

template <typename T>
static T *
create (T object)
{
  machine ().counts.n_objects++;
  return new T (std::move (object));
}

template <typename T>
static CUresult
destroy (T *object)
{
  return serve (Call::infallible, [&] {
    require (object != nullptr, CUDA_ERROR_INVALID_HANDLE);
    machine ().counts.n_objects--;
    delete object;
  });
}

static bool
is_capturing (const Stream &stream)
{
  return stream.capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

static void
wait_until (Mark mark)
{
  machine ().counts.n_waits++;
  run_until (mark);
  if (mark.stream->gpu->fault != CUDA_SUCCESS)
    throw Failure{ mark.stream->gpu->fault };
}

CUresult
cuStreamCreate (CUstream *phStream, unsigned Flags)
{
  return serve (Call::allocation, [&] {
    Stream stream{ &current_gpu (), (Flags & CU_STREAM_NON_BLOCKING) == 0 };
    *phStream = reinterpret_cast<CUstream> (&machine ().streams.emplace_back (stream));
    machine ().counts.n_objects++;
  });
}

CUresult
cuStreamDestroy (CUstream hStream)
{
  return serve (Call::infallible, [&] {
    require (hStream != nullptr, CUDA_ERROR_INVALID_HANDLE);
    find_stream (hStream).is_destroyed = true;
    machine ().counts.n_objects--;
  });
}

CUresult
cuStreamSynchronize (CUstream hStream)
{
  return serve (Call::wait, [&] {
    Stream &stream = find_stream (hStream);
    require_no_capture ();
    require (!is_capturing (stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    enqueue (stream, nullptr);
    wait_until (stream.end ());
  });
}

/* Whatever the thread's mode, a capture forbids it. */
CUresult
cuCtxSynchronize ()
{
  return serve (Call::wait, [&] {
    Gpu &gpu = current_gpu ();
    for (Stream &stream : machine ().streams)
      if (stream.gpu == &gpu && is_capturing (stream))
        {
          stream.capture = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
          reject (CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        }
    for (Stream &stream : machine ().streams)
      if (stream.gpu == &gpu)
        run_until (stream.end ());
    wait_until (gpu.default_stream->end ());
  });
}

/* A graph here runs in the order of its capture, which meets every dependency. */
static void
join_capture (Stream &stream, uint64_t capture_id)
{
  auto origin = std::find_if (
      machine ().streams.begin (), machine ().streams.end (), [&] (const Stream &other) {
        return is_capturing (other) && other.graph->capture_id == capture_id;
      });
  require (origin != machine ().streams.end (), CUDA_ERROR_INVALID_VALUE);
  require (&stream != stream.gpu->default_stream, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  require (!is_capturing (stream) || stream.graph == origin->graph,
           CUDA_ERROR_STREAM_CAPTURE_MERGE);
  stream.capture = origin->capture;
  stream.capturer = origin->capturer;
  stream.graph = origin->graph;
}

CUresult
cuStreamWaitEvent (CUstream hStream, CUevent hEvent, unsigned Flags)
{
  return serve (Call::ordinary, [&] {
    Stream &stream = find_stream (hStream);
    require (Flags == 0, CUDA_ERROR_INVALID_VALUE);
    if (hEvent->capture_id != 0)
      return join_capture (stream, hEvent->capture_id);
    require (!is_capturing (stream), CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    if (hEvent->mark)
      enqueue (stream, nullptr, { *hEvent->mark });
  });
}

CUresult
cuEventCreate (CUevent *phEvent, unsigned Flags)
{
  return serve (Call::allocation, [&] {
    bool keeps_time = (Flags & CU_EVENT_DISABLE_TIMING) == 0;
    *phEvent = create (CUevent_st{ &current_gpu (), std::nullopt, 0, keeps_time });
  });
}

CUresult
cuEventDestroy (CUevent hEvent)
{
  return destroy (hEvent);
}

CUresult
cuEventRecord (CUevent hEvent, CUstream hStream)
{
  return serve (Call::ordinary, [&] {
    Stream &stream = find_stream (hStream);
    require (hEvent->gpu == stream.gpu, CUDA_ERROR_INVALID_HANDLE);
    hEvent->capture_id = is_capturing (stream) ? stream.graph->capture_id : 0;
    if (is_capturing (stream))
      return;
    enqueue (stream, nullptr);
    hEvent->mark = stream.end ();
  });
}

CUresult
cuEventSynchronize (CUevent hEvent)
{
  return serve (Call::wait, [&] {
    require (hEvent->capture_id == 0, CUDA_ERROR_CAPTURED_EVENT);
    require_no_capture ();
    if (hEvent->mark)
      wait_until (*hEvent->mark);
  });
}

/* No time of the double's may pass for a GPU's. */
CUresult
cuEventElapsedTime (float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
  return serve (Call::ordinary, [&] {
    for (CUevent event : { hStart, hEnd })
      {
        require (event->keeps_time && event->mark, CUDA_ERROR_INVALID_HANDLE);
        require (event->mark->stream->n_done >= event->mark->n_steps, CUDA_ERROR_NOT_READY);
      }
    *pMilliseconds = NAN;
  });
}

CUresult
cuEventQuery (CUevent hEvent)
{
  return serve (Call::infallible, [&] {
    require (hEvent->capture_id == 0, CUDA_ERROR_CAPTURED_EVENT);
    require_no_capture ();
    if (hEvent->mark && hEvent->mark->stream->n_done < hEvent->mark->n_steps)
      throw Failure{ CUDA_ERROR_NOT_READY };
  });
}

/* Every driver from CUDA 11.3 has it, but CUDA 13's header declares only its successor. */
extern "C" CUresult cuStreamGetCaptureInfo_v2 (CUstream, CUstreamCaptureStatus *, cuuint64_t *,
                                               CUgraph *, const CUgraphNode **, size_t *);

CUresult
cuStreamGetCaptureInfo_v2 (CUstream hStream, CUstreamCaptureStatus *captureStatus_out,
                           cuuint64_t *id_out, CUgraph *graph_out,
                           const CUgraphNode **dependencies_out, size_t *numDependencies_out)
{
  return serve (Call::ordinary, [&] {
    const Stream &stream = find_stream (hStream);
    require (dependencies_out == nullptr && numDependencies_out == nullptr,
             CUDA_ERROR_NOT_SUPPORTED);
    *captureStatus_out = stream.capture;
    if (stream.capture != CU_STREAM_CAPTURE_STATUS_ACTIVE)
      return;
    *id_out = stream.graph->capture_id;
    *graph_out = stream.graph;
  });
}

CUresult
cuStreamIsCapturing (CUstream hStream, CUstreamCaptureStatus *captureStatus)
{
  return serve (Call::ordinary, [&] { *captureStatus = find_stream (hStream).capture; });
}

CUresult
cuStreamBeginCapture (CUstream hStream, CUstreamCaptureMode mode)
{
  return serve (Call::ordinary, [&] {
    Stream &stream = find_stream (hStream);
    require (&stream != stream.gpu->default_stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    require (!is_capturing (stream), CUDA_ERROR_ILLEGAL_STATE);
    require (mode == CU_STREAM_CAPTURE_MODE_GLOBAL, CUDA_ERROR_NOT_SUPPORTED);
    stream.capture = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    stream.capturer = std::this_thread::get_id ();
    static uint64_t n_captures;
    stream.graph = new CUgraph_st{ ++n_captures };
  });
}

CUresult
cuThreadExchangeStreamCaptureMode (CUstreamCaptureMode *mode)
{
  return serve (Call::infallible, [&] {
    require (*mode <= CU_STREAM_CAPTURE_MODE_RELAXED, CUDA_ERROR_INVALID_VALUE);
    std::swap (*mode, capture_mode ());
  });
}

CUresult
cuStreamEndCapture (CUstream hStream, CUgraph *phGraph)
{
  return serve (Call::ordinary, [&] {
    Stream &stream = find_stream (hStream);
    require (is_capturing (stream), CUDA_ERROR_ILLEGAL_STATE);
    std::unique_ptr<CUgraph_st> graph (stream.graph);
    bool is_spoilt = false;
    for (Stream &member : machine ().streams)
      if (member.graph == graph.get ())
        {
          is_spoilt |= member.capture != CU_STREAM_CAPTURE_STATUS_ACTIVE;
          member.capture = CU_STREAM_CAPTURE_STATUS_NONE;
          member.graph = nullptr;
        }
    require (!is_spoilt, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    *phGraph = create (std::move (*graph));
  });
}

CUresult
cuGraphGetNodes (CUgraph hGraph, CUgraphNode *nodes, size_t *numNodes)
{
  return serve (Call::ordinary, [&] {
    require (nodes == nullptr, CUDA_ERROR_NOT_SUPPORTED);
    *numNodes = hGraph->actions.size ();
  });
}

CUresult
cuGraphInstantiate (CUgraphExec *phGraphExec, CUgraph hGraph, unsigned long long /* flags */)
{
  return serve (Call::allocation, [&] {
    *phGraphExec = create (CUgraphExec_st{ &current_gpu (), *hGraph });
  });
}

CUresult
cuGraphLaunch (CUgraphExec hGraphExec, CUstream hStream)
{
  return serve (Call::ordinary, [&] {
    Stream &stream = find_stream (hStream);
    require (hGraphExec->gpu == stream.gpu, CUDA_ERROR_INVALID_HANDLE);
    for (const Action &action : hGraphExec->graph.actions)
      enqueue (stream, [action, held = hGraphExec->graph.objects] { action (); });
  });
}

CUresult
cuGraphDestroy (CUgraph hGraph)
{
  return destroy (hGraph);
}

CUresult
cuGraphExecDestroy (CUgraphExec hGraphExec)
{
  return destroy (hGraphExec);
}

/* It counts one reference, which can only be moved to a graph or released. */
CUresult
cuUserObjectCreate (CUuserObject *object_out, void *ptr, CUhostFn destroy, unsigned initialRefcount,
                    unsigned flags)
{
  return serve (Call::allocation, [&] {
    require (flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, CUDA_ERROR_INVALID_VALUE);
    require (initialRefcount == 1, CUDA_ERROR_NOT_SUPPORTED);
    *object_out = create (CUuserObject_st{ UserObject (ptr, destroy) });
  });
}

CUresult
cuUserObjectRelease (CUuserObject object, unsigned /* count */)
{
  return destroy (object);
}

CUresult
cuGraphRetainUserObject (CUgraph graph, CUuserObject object, unsigned count, unsigned flags)
{
  CUresult result = serve (Call::ordinary, [&] {
    require (graph != nullptr, CUDA_ERROR_INVALID_VALUE);
    require (count == 1 && flags == CU_GRAPH_USER_OBJECT_MOVE, CUDA_ERROR_NOT_SUPPORTED);
    graph->objects.push_back (object->reference);
  });
  return result == CUDA_SUCCESS ? destroy (object) : result;
}
