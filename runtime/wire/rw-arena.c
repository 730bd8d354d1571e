#include "runtime/wire/rw-arena-private.h"
#include "runtime/wire/rw-fail.h"

#include <string.h>

RwArena *
rw_arena_new (void)
{
  return g_new0 (RwArena, 1);
}

static void
free_blocks (RwArena *self)
{
  while (self->blocks != NULL)
    {
      RwArenaBlock *block = self->blocks;
      self->blocks = block->older;
      g_free (block);
    }
  *self = (RwArena){ 0 };
}

void
rw_arena_free (RwArena *self)
{
  if (self == NULL)
    return;
  free_blocks (self);
  g_free (self);
}

void
rw_arena_reset (RwArena *self)
{
  g_return_if_fail (self != NULL);
  if (self->blocks == NULL)
    return;

  /* One block as large as all the old ones holds the next such value without allocating. */
  gsize capacity = self->capacity;
  if (self->blocks->older != NULL)
    {
      free_blocks (self);
      if (rw_arena_add_block (self, capacity) == NULL)
        return;
    }
  self->next = (guint8 *) self->blocks->memory;
  self->room = capacity;
}

gpointer
rw_arena_alloc (RwArena *self, gsize count, gsize size, GError **error)
{
  g_return_val_if_fail (self != NULL, NULL);

  gsize total;
  gpointer memory = g_size_checked_mul (&total, count, size) ? rw_arena_take (self, total) : NULL;
  if (memory == NULL)
    return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory for %zu items of %zu bytes", count,
                         size);
  return memset (memory, 0, total);
}
