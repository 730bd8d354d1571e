#include "grid.h"

#include "fiber.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

uint3 threadIdx, blockIdx;
dim3 gridDim;

enum class State
{
  at_warp_call,
  at_barrier,
  finished,
};

static void run_threads_forever ();

struct Thread
{
  Fiber fiber{ run_threads_forever };
  State state = State::finished;
  int line = 0;
  uint64_t value = 0;
};

static const Kernel *running_kernel;
static const void *running_argument;
static Thread *running;
static uint64_t warp_values[WARP_SIZE];

/* Hardware would hang, or give undefined values. */
[[noreturn]] static void
die (const char *reason, int line)
{
  fprintf (stderr, "%s, block %u, line %d: %s\n", running_kernel->name, blockIdx.x, line, reason);
  abort ();
}

static void
stop_at (State state, int line)
{
  running->state = state;
  running->line = line;
  Fiber::suspend ();
}

static void
run_threads_forever ()
{
  for (;;)
    {
      running_kernel->run (running_argument);
      stop_at (State::finished, 0);
    }
}

const uint64_t *
meet_warp (unsigned mask, uint64_t value, int line)
{
  if (mask != 0xffffffffU)
    die ("only calls that name the whole warp are emulated", line);
  running->value = value;
  stop_at (State::at_warp_call, line);
  return warp_values;
}

void
meet_block (int line)
{
  stop_at (State::at_barrier, line);
}

static void
require_together (const Thread &a, const Thread &b, const char *reason)
{
  if (a.state != b.state || a.line != b.line)
    die (reason, std::max (a.line, b.line));
}

/* Runs one warp to its next barrier, or to its end. */
static void
run_warp (Thread *const *lanes, unsigned first_thread)
{
  do
    {
      for (unsigned i = 0; i < WARP_SIZE; i++)
        {
          unsigned lane = blockIdx.x % 2 == 0 ? WARP_SIZE - 1 - i : i;
          running = lanes[lane];
          threadIdx = { first_thread + lane, 0, 0 };
          running->fiber.resume ();
        }
      for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        {
          require_together (*lanes[0], *lanes[lane], "the lanes of a warp have parted");
          warp_values[lane] = lanes[lane]->value;
        }
    }
  while (lanes[0]->state == State::at_warp_call);
}

static void
run_block (Thread *const *threads, unsigned n_threads)
{
  do
    {
      for (unsigned at = 0; at < n_threads; at += WARP_SIZE)
        {
          unsigned first = blockIdx.x % 2 == 0 ? n_threads - WARP_SIZE - at : at;
          run_warp (threads + first, first);
        }
      for (unsigned first = 0; first < n_threads; first += WARP_SIZE)
        require_together (*threads[0], *threads[first], "not every warp reaches this barrier");
    }
  while (threads[0]->state == State::at_barrier);
}

void
run_grid (const Kernel &kernel, const void *argument, dim3 grid, unsigned n_threads)
{
  static Thread *threads[1024];
  for (unsigned i = 0; i < n_threads; i++)
    if (threads[i] == nullptr)
      threads[i] = new Thread;

  running_kernel = &kernel;
  running_argument = argument;
  gridDim = grid;
  for (unsigned z = grid.z; z-- > 0;)
    for (unsigned y = grid.y; y-- > 0;)
      for (unsigned x = grid.x; x-- > 0;)
        {
          blockIdx = { x, y, z };
          run_block (threads, n_threads);
        }
}
