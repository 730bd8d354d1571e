/* swapcontext() makes a system call, and a shuffle takes 64 switches. So it only starts a fiber,
 * and the compiler's own jumps do the rest. */
#include "fiber.h"

#include <cstdlib>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(...)
#define __sanitizer_finish_switch_fiber(...)
#endif

/* A sanitizer takes a jump for the end of the frames that it leaves, and would stop guarding them.
 */
#define JUMPS __attribute__ ((noinline, no_sanitize ("address", "undefined")))

constexpr size_t STACK_SIZE = size_t{ 256 } << 10;

static Fiber *running;

JUMPS static void
jump_to (void **registers)
{
  __builtin_longjmp (registers, 1);
}

JUMPS static void
enter_new_stack (void *stack, void (*function) ())
{
  static ucontext_t context;
  getcontext (&context);
  context.uc_stack = { stack, 0, STACK_SIZE };
  makecontext (&context, function, 0);
  setcontext (&context);
}

Fiber::Fiber (void (*body) ()) : body_ (body)
{
  own_.stack_size = STACK_SIZE;
  own_.stack = mmap (nullptr, STACK_SIZE, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (own_.stack == MAP_FAILED)
    abort ();
}

JUMPS void
Fiber::start ()
{
  __sanitizer_finish_switch_fiber (nullptr, &running->caller_.stack, &running->caller_.stack_size);
  running->body_ ();
}

JUMPS void
Fiber::jump (Side &from, Side &to)
{
  [[maybe_unused]] void *fake_stack;
  __sanitizer_start_switch_fiber (&fake_stack, to.stack, to.stack_size);
  if (__builtin_setjmp (from.registers) == 0)
    {
      if (to.registers[0] == nullptr && to.registers[1] == nullptr)
        enter_new_stack (const_cast<void *> (to.stack), start);
      jump_to (to.registers);
    }
  __sanitizer_finish_switch_fiber (fake_stack, &to.stack, &to.stack_size);
}

void
Fiber::resume ()
{
  running = this;
  jump (caller_, own_);
}

void
Fiber::suspend ()
{
  jump (running->own_, running->caller_);
}
