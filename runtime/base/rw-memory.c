#include "runtime/base/rw-memory.h"

#include "runtime/wire/rw-fail.h"

#include <stdlib.h>
#include <sys/mman.h>

#define LEAST_MAPPED_BYTES ((gsize) 128 << 10)

gpointer
rw_try_allocate (gsize count, gsize size, GError **error)
{
  gsize n_bytes;
  gpointer memory;
  if (!g_size_checked_mul (&n_bytes, count, size)
      || posix_memalign (&memory, RW_BUFFER_ALIGNMENT, MAX (n_bytes, 1)) != 0)
    return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory for %zu x %zu bytes", count, size);
  return memory;
}

gboolean
rw_scratch_reserve (RwScratch *self, gsize count, gsize item_size, GError **error)
{
  gsize size;
  if (self->data != NULL && g_size_checked_mul (&size, count, item_size) && size <= self->size)
    return TRUE;

  /* A size that has grown once may wander from batch to batch, so it gets some room to spare. */
  if (self->data != NULL)
    count = MAX (count, count + count / 8);
  g_free (self->data);
  self->data = rw_try_allocate (count, item_size, error);
  self->size = count * item_size;
  return self->data != NULL;
}

static void
unmap (gpointer data)
{
  g_autofree RwMapping *mapping = data;
  munmap (mapping->start, mapping->size);
}

GBytes *
rw_mapping_to_bytes (RwMapping mapping, gsize offset, gsize size)
{
  return g_bytes_new_with_free_func (mapping.start + offset, size, unmap,
                                     g_memdup2 (&mapping, sizeof mapping));
}

gpointer
rw_try_allocate_owned (gsize count, gsize size, GBytes **owner, GError **error)
{
  gsize n_bytes;
  gpointer memory = MAP_FAILED;
  if (g_size_checked_mul (&n_bytes, count, size) && n_bytes >= LEAST_MAPPED_BYTES)
    memory = mmap (NULL, n_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED)
    {
      /* Unmapping many small pages would hold up the threads that share a processor. */
      madvise (memory, n_bytes, MADV_HUGEPAGE);
      *owner = rw_mapping_to_bytes ((RwMapping){ memory, n_bytes }, 0, n_bytes);
    }
  else if ((memory = rw_try_allocate (count, size, error)) != NULL)
    *owner = g_bytes_new_take (memory, n_bytes);
  return memory;
}

gboolean
rw_arena_format (RwArena *arena, RwString *string, GError **error, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  gsize length = strlen (text);
  char *copy = rw_arena_alloc (arena, length + 1, 1, error);
  if (copy == NULL)
    return FALSE;
  *string = (RwString){ memcpy (copy, text, length + 1), length };
  return TRUE;
}
