/* The calls for streams, events and graphs. */
#include "machine.h"

#include <optional>
#include <utility>

struct CUevent_st
{
  Gpu *gpu;
  std::optional<Mark> mark;
  bool is_captured;
};

struct CUgraph_st
{
  std::vector<Action> actions;
};

struct CUgraphExec_st
{
  Gpu *gpu;
  std::vector<Action> actions;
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

CUresult
cuStreamWaitEvent (CUstream hStream, CUevent hEvent, unsigned Flags)
{
  return serve (Call::ordinary, [&] {
    Stream &stream = find_stream (hStream);
    require (Flags == 0, CUDA_ERROR_INVALID_VALUE);
    require (!hEvent->is_captured && !is_capturing (stream), CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    if (hEvent->mark)
      enqueue (stream, nullptr, { *hEvent->mark });
  });
}

CUresult
cuEventCreate (CUevent *phEvent, unsigned /* Flags */)
{
  return serve (Call::allocation, [&] {
    *phEvent = create (CUevent_st{ &current_gpu (), std::nullopt, false });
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
    hEvent->is_captured = is_capturing (stream);
    if (hEvent->is_captured)
      return;
    enqueue (stream, nullptr);
    hEvent->mark = stream.end ();
  });
}

CUresult
cuEventSynchronize (CUevent hEvent)
{
  return serve (Call::wait, [&] {
    require (!hEvent->is_captured, CUDA_ERROR_CAPTURED_EVENT);
    require_no_capture ();
    if (hEvent->mark)
      wait_until (*hEvent->mark);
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
    CUgraph_st graph{ std::exchange (stream.captured, {}) };
    require (is_capturing (stream), CUDA_ERROR_ILLEGAL_STATE);
    require (std::exchange (stream.capture, CU_STREAM_CAPTURE_STATUS_NONE)
                 == CU_STREAM_CAPTURE_STATUS_ACTIVE,
             CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    *phGraph = create (std::move (graph));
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
    *phGraphExec = create (CUgraphExec_st{ &current_gpu (), hGraph->actions });
  });
}

CUresult
cuGraphLaunch (CUgraphExec hGraphExec, CUstream hStream)
{
  return serve (Call::ordinary, [&] {
    Stream &stream = find_stream (hStream);
    require (hGraphExec->gpu == stream.gpu, CUDA_ERROR_INVALID_HANDLE);
    for (const Action &action : hGraphExec->actions)
      enqueue (stream, action);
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
