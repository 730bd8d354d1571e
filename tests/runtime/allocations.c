#include "tests/runtime/allocations.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_uint_fast64_t n_allocations;

guint64
count_allocations (void)
{
  return n_allocations;
}

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__

/* A sanitizer owns malloc(), and calls this from it. */
void __sanitizer_malloc_hook (const volatile void *memory, size_t size);

void
__sanitizer_malloc_hook (G_GNUC_UNUSED const volatile void *memory, G_GNUC_UNUSED size_t size)
{
  n_allocations++;
}

#else

/* A program's own definitions take the place of glibc's, for its libraries too. */
void *__libc_malloc (size_t size);
void *__libc_calloc (size_t nmemb, size_t size);
void *__libc_realloc (void *ptr, size_t size);
void *__libc_memalign (size_t alignment, size_t size);

void *
malloc (size_t size)
{
  n_allocations++;
  return __libc_malloc (size);
}

void *
calloc (size_t nmemb, size_t size)
{
  n_allocations++;
  return __libc_calloc (nmemb, size);
}

void *
realloc (void *ptr, size_t size)
{
  n_allocations++;
  return __libc_realloc (ptr, size);
}

void *
aligned_alloc (size_t alignment, size_t size)
{
  n_allocations++;
  return __libc_memalign (alignment, size);
}

int
posix_memalign (void **memptr, size_t alignment, size_t size)
{
  *memptr = aligned_alloc (alignment, size);
  return *memptr != NULL ? 0 : ENOMEM;
}

#endif
