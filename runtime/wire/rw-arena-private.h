/* The arena's fast path, which the decoders inline. */
#pragma once

#include <recwire/rw-arena.h>

/* Enough for every generated type: pointers, i64 and double. */
#define RW_ARENA_ALIGNMENT ((gsize) 8)

typedef struct _RwArenaBlock RwArenaBlock;

struct _RwArenaBlock
{
  RwArenaBlock *older;
  guint64 memory[];
};

struct _RwArena
{
  guint8 *next; /* the free part of the current block */
  gsize room;   /* its size, a multiple of the alignment */
  RwArenaBlock *blocks;
  gsize capacity; /* of all blocks */
};

static inline gsize
rw_arena_round_up (gsize size)
{
  return (size + RW_ARENA_ALIGNMENT - 1) & ~(RW_ARENA_ALIGNMENT - 1);
}

/* Gives the memory of a new block of @size bytes, or NULL. The current block stays current. */
guint8 *rw_arena_add_block (RwArena *self, gsize size);

__attribute__ ((cold)) gpointer rw_arena_take_from_new_block (RwArena *self, gsize size);

/* @size bytes that are not zeroed, or NULL if memory has run out. */
static inline gpointer
rw_arena_take (RwArena *self, gsize size)
{
  if (G_UNLIKELY (size >= self->room))
    return rw_arena_take_from_new_block (self, size);

  guint8 *memory = self->next;
  self->next += rw_arena_round_up (size);
  self->room -= rw_arena_round_up (size);
  return memory;
}
