#include "machine.h"

#include "grid.h"

#include <sys/mman.h>
#include <utility>

Machine &
machine ()
{
  /* Never destroyed, since a library may call the driver while the process exits. */
  static auto *the_machine = new Machine;
  return *the_machine;
}

std::vector<Gpu *> &
context_stack ()
{
  static thread_local std::vector<Gpu *> stack;
  return stack;
}

CUstreamCaptureMode &
capture_mode ()
{
  static thread_local CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return mode;
}

bool
Blocks::hold (uintptr_t address, size_t size) const
{
  auto next = upper_bound (address);
  return next != begin () && address + size >= address
         && address + size <= std::prev (next)->first + std::prev (next)->second;
}

void
reject (CUresult result)
{
  machine ().counts.n_rejections++;
  throw Failure{ result };
}

Gpu &
current_gpu ()
{
  require (!context_stack ().empty (), CUDA_ERROR_INVALID_CONTEXT);
  Gpu &gpu = *context_stack ().back ();
  require (machine ().counts.n_retains[gpu.id] > 0, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  if (gpu.fault != CUDA_SUCCESS)
    throw Failure{ gpu.fault };
  return gpu;
}

static bool
is_overlooked (const Stream &stream)
{
  return capture_mode () == CU_STREAM_CAPTURE_MODE_RELAXED
         || (capture_mode () == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
             && stream.capturer != std::this_thread::get_id ());
}

void
require_no_capture ()
{
  for (Stream &stream : machine ().streams)
    if (stream.capture != CU_STREAM_CAPTURE_STATUS_NONE && !is_overlooked (stream))
      {
        stream.capture = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
        reject (CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
      }
}

CUresult
serve (Call kind, const Action &body)
{
  Machine &m = machine ();
  std::lock_guard guard (m.lock);
  m.counts.n_calls++;
  bool must_fail
      = kind != Call::infallible && m.calls_until_failure > 0 && --m.calls_until_failure == 0;

  try
    {
      require (!m.is_forked, CUDA_ERROR_NOT_INITIALIZED);
      require (m.is_initialised || kind == Call::before_init, CUDA_ERROR_NOT_INITIALIZED);
      if (!must_fail || kind == Call::wait)
        body ();
    }
  catch (Failure failure)
    {
      return failure.result;
    }
  if (!must_fail)
    return CUDA_SUCCESS;
  return kind == Call::allocation ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN;
}

Stream &
find_stream (CUstream handle)
{
  Gpu &gpu = current_gpu ();
  if (handle == nullptr || handle == CU_STREAM_LEGACY)
    {
      for (const Stream &other : machine ().streams)
        require (other.gpu != &gpu || !other.is_blocking
                     || other.capture == CU_STREAM_CAPTURE_STATUS_NONE,
                 CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
      return *gpu.default_stream;
    }

  if (handle == CU_STREAM_PER_THREAD)
    {
      Stream *&own = gpu.per_thread_streams[std::this_thread::get_id ()];
      if (own == nullptr)
        own = &machine ().streams.emplace_back (Stream{ &gpu, true });
      return *own;
    }

  auto *stream = reinterpret_cast<Stream *> (handle);
  require (!stream->is_destroyed && stream->gpu == &gpu, CUDA_ERROR_INVALID_HANDLE);
  return *stream;
}

void
enqueue (Stream &stream, Action action, std::vector<Mark> follows)
{
  require (stream.capture != CU_STREAM_CAPTURE_STATUS_INVALIDATED,
           CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  if (stream.capture == CU_STREAM_CAPTURE_STATUS_ACTIVE)
    return stream.graph->actions.push_back (std::move (action));

  const Stream *legacy = stream.gpu->default_stream;
  for (Stream &other : machine ().streams)
    if (!other.steps.empty () && other.gpu == stream.gpu
        && ((&stream == legacy && other.is_blocking) || (&other == legacy && stream.is_blocking)))
      follows.push_back (other.end ());

  machine ().counts.n_queued += action != nullptr;
  stream.steps.push_back ({ std::move (follows), std::move (action) });
}

void
run_until (Mark mark)
{
  Stream &stream = *mark.stream;
  while (stream.n_done < mark.n_steps)
    {
      for (Mark earlier : stream.steps.front ().follows)
        run_until (earlier);

      Action action = std::move (stream.steps.front ().action);
      stream.steps.pop_front ();
      stream.n_done++;
      machine ().counts.n_queued -= action != nullptr;
      if (action != nullptr && stream.gpu->fault == CUDA_SUCCESS)
        run_on (*stream.gpu, action);
    }
}

static Gpu *running_gpu;

void
run_on (Gpu &gpu, const Action &action)
{
  running_gpu = &gpu;
  mprotect (gpu.memory.arena, gpu.memory.arena_used, PROT_READ | PROT_WRITE);
  action ();
  mprotect (gpu.memory.arena, gpu.memory.arena_used, PROT_NONE);
}

void
fault (CUresult result)
{
  if (running_gpu->fault != CUDA_SUCCESS)
    return;
  running_gpu->fault = result;
  machine ().counts.n_rejections++;
}

static uint32_t n_launches_begun;

void
begin_launch ()
{
  n_launches_begun++;
}

/* Returns: whether this launch stores the bytes and touches them again. Threads pass values on only
 * through shuffles, shared memory and atomics, so hardware could do the two in any order. */
static bool
note_race (const Memory &memory, Access access, uintptr_t address, size_t size)
{
  const uint32_t loaded = 2 * n_launches_begun, stored = loaded + 1;
  uint32_t *first = memory.touches + (address - reinterpret_cast<uintptr_t> (memory.arena)) / 2;
  bool is_race = false;
  for (uint32_t *touch = first; touch < first + size / 2; touch++)
    {
      is_race |= *touch == stored || (*touch == loaded && access == Access::store);
      *touch = access == Access::store ? stored : loaded;
    }
  return is_race;
}

bool
check_kernel_access (Access access, const void *address, size_t size)
{
  auto at = reinterpret_cast<uintptr_t> (address);
  bool is_on_host = machine ().pinned.spans (at);
  const Memory &memory = is_on_host ? machine ().pinned : running_gpu->memory;
  if (!memory.blocks.hold (at, size))
    fault (CUDA_ERROR_ILLEGAL_ADDRESS);
  else if (is_on_host && access == Access::atomic) /* PCIe has none that CUDA promises */
    fault (CUDA_ERROR_INVALID_ADDRESS_SPACE);
  else if (at % size != 0)
    fault (CUDA_ERROR_MISALIGNED_ADDRESS);
  else if (access != Access::atomic && note_race (memory, access, at, size))
    fault (CUDA_ERROR_LAUNCH_FAILED);
  else
    return true;
  return false;
}

RwDoubleCounts
rw_double_count (void)
{
  std::lock_guard guard (machine ().lock);
  return machine ().counts;
}

size_t
rw_double_fail_call (size_t nth)
{
  std::lock_guard guard (machine ().lock);
  return std::exchange (machine ().calls_until_failure, nth);
}

void
rw_double_forgive (void)
{
  std::lock_guard guard (machine ().lock);
  for (Gpu &gpu : machine ().gpus)
    gpu.fault = CUDA_SUCCESS;
}
