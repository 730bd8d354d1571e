#include "runtime/wire/rw-arena-private.h"
#include "runtime/wire/rw-fail.h"

#include <string.h>

#define SMALLEST_BLOCK ((gsize) 1024)
#define LARGEST_SHARED_BLOCK ((gsize) 1024 * 1024)

struct _RwArenaBlock
{
  RwArenaBlock *older;
  guint64 memory[];
};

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

static guint8 *
add_block (RwArena *self, gsize size)
{
  RwArenaBlock *block = g_try_malloc (sizeof (RwArenaBlock) + size);
  if (block == NULL)
    return NULL;
  block->older = self->blocks;
  self->blocks = block;
  self->capacity += size;
  return (guint8 *) block->memory;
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
      if (add_block (self, capacity) == NULL)
        return;
    }
  self->next = (guint8 *) self->blocks->memory;
  self->room = capacity;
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
    return add_block (self, size);

  guint8 *memory = add_block (self, shared_size);
  if (memory == NULL)
    return NULL;
  self->next = memory + size;
  self->room = shared_size - size;
  return memory;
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
