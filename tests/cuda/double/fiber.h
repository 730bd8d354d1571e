/* A stack of its own for a function that hands control back and forth with its caller. */
#pragma once

#include <cstddef>

class Fiber
{
public:
  /* @body starts at the first resume(), and never returns. */
  explicit Fiber (void (*body) ());

  /* Runs the fiber until it calls suspend(). Only one may be running in the process. */
  void resume ();
  static void suspend ();

private:
  struct Side
  {
    void *registers[5];
    const void *stack;
    size_t stack_size;
  };

  static void start ();
  static void jump (Side &from, Side &to);

  void (*body_) ();
  Side own_{}, caller_{};
};
