/* The state behind the double's calls, all of it under one lock. */
#pragma once

#include "rw-double.h"

#include <cstdint>
#include <cuda.h>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

struct Gpu;
struct Stream;

/* The moment at which a stream has done its first @n_steps steps. */
struct Mark
{
  Stream *stream;
  size_t n_steps;
};

using Action = std::function<void ()>;

struct Step
{
  std::vector<Mark> follows;
  Action action;
};

/* A user object's destructor runs when the last of these goes. */
using UserObject = std::shared_ptr<void>;

struct CUgraph_st
{
  uint64_t capture_id;
  std::vector<Action> actions = {};
  std::vector<UserObject> objects = {};
};

struct Stream
{
  Gpu *gpu;
  bool is_blocking; /* takes turns with its GPU's default stream */
  bool is_destroyed = false;
  std::deque<Step> steps = {};
  size_t n_done = 0;

  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  std::thread::id capturer = {};
  CUgraph graph = nullptr; /* it shares this with each stream that has joined the capture */

  Mark
  end ()
  {
    return { this, n_done + steps.size () };
  }
};

/* Blocks of memory: where each starts, and its size. */
struct Blocks : std::map<uintptr_t, size_t>
{
  bool hold (uintptr_t address, size_t size) const;
};

/* A GPU's memory, or the host's pinned memory. */
struct Memory
{
  Blocks blocks = {};

  /* Addresses are never used twice, so a stale one always faults. */
  uint8_t *arena = nullptr;
  size_t arena_used = 0;

  /* For each two bytes of the arena: twice the number of the launch that last touched them, plus 1
   * if it stored. */
  uint32_t *touches = nullptr;

  bool
  spans (uintptr_t address) const
  {
    return address - reinterpret_cast<uintptr_t> (arena) < arena_used;
  }
};

/* It stands for its primary context too. */
struct Gpu
{
  int id;
  std::string name;
  int major, minor;
  size_t capacity;
  bool is_prohibited;

  CUresult fault = CUDA_SUCCESS;
  Stream *default_stream = nullptr;
  std::map<std::thread::id, Stream *> per_thread_streams = {};
  Memory memory = {};
};

struct Machine
{
  std::mutex lock;
  bool is_initialised = false;
  bool is_forked = false; /* from a process that had initialised it */
  std::deque<Gpu> gpus;
  std::deque<Stream> streams;
  Memory pinned;
  RwDoubleCounts counts = {};
  size_t calls_until_failure = 0;
};

Machine &machine ();

/* The calling thread's contexts; the last is current. */
std::vector<Gpu *> &context_stack ();

/* The calling thread's. Every capture begins in the global mode, which is the strictest. */
CUstreamCaptureMode &capture_mode ();

/* Ends the call that is being served. */
struct Failure
{
  CUresult result;
};

/* Fails the call as one that the caller got wrong. */
[[noreturn]] void reject (CUresult result);

inline void
require (bool condition, CUresult result)
{
  if (!condition)
    reject (result);
}

/* Requires a current context that has not failed. */
Gpu &current_gpu ();

/* For the calls that a capture forbids, unless the thread's mode overlooks it. They spoil it. */
void require_no_capture ();

enum class Call
{
  before_init,
  ordinary,
  allocation, /* an injected failure is a lack of memory */
  wait,       /* an injected failure comes after the work */
  infallible,
};

/* Runs @body as a driver call. */
CUresult serve (Call kind, const Action &body);

/* Finds a stream of the current context. */
Stream &find_stream (CUstream handle);

/* Queues or captures @action, which is nullable. It will run with the GPU's memory in reach. */
void enqueue (Stream &stream, Action action, std::vector<Mark> follows = {});
void run_until (Mark mark);

/* Runs @action as @gpu would. */
void run_on (Gpu &gpu, const Action &action);

/* Begins a launch, whose threads may race only with each other. */
void begin_launch ();

/* Fails the context on which an action is running. */
void fault (CUresult result);
