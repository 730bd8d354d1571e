/* Allocations whose size came from input. */
#pragma once

#include "runtime/wire/rw-fail.h"

/* @count uninitialised items of @size bytes, for g_free(). Zero items are not a failure. */
static inline gpointer
rw_try_allocate (gsize count, gsize size, GError **error)
{
  gpointer memory = g_try_malloc_n (MAX (count, 1), size);
  if (memory == NULL)
    g_set_error (error, RW_ERROR, RW_ERROR_NO_MEMORY, "cannot allocate %zu x %zu bytes", count,
                 size);
  return memory;
}
