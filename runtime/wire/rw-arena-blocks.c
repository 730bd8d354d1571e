/* How an arena grows. */
#include "runtime/wire/rw-arena-private.h"

#define SMALLEST_BLOCK ((gsize) 1024)
#define LARGEST_SHARED_BLOCK ((gsize) 1024 * 1024)

guint8 *
rw_arena_add_block (RwArena *self, gsize size)
{
  RwArenaBlock *block = g_try_malloc (sizeof (RwArenaBlock) + size);
  if (block == NULL)
    return NULL;
  block->older = self->blocks;
  self->blocks = block;
  self->capacity += size;
  return (guint8 *) block->memory;
}

gpointer
rw_arena_take_from_new_block (RwArena *self, gsize size)
{
  if (size > G_MAXSSIZE / 2)
    return NULL;
  size = rw_arena_round_up (size);

  /* A large piece gets its own block, so at most a quarter of a shared block is ever abandoned. */
  gsize shared_size = CLAMP (self->capacity, SMALLEST_BLOCK, LARGEST_SHARED_BLOCK);
  if (size > shared_size / 4)
    return rw_arena_add_block (self, size);

  guint8 *memory = rw_arena_add_block (self, shared_size);
  if (memory == NULL)
    return NULL;
  self->next = memory + size;
  self->room = shared_size - size;
  return memory;
}
