/* Sizes, and allocations that may fail because their size came from the input. */
#pragma once

#include <recwire/wire.h>
#include <sys/mman.h>

/* Older C libraries lack the name, whatever the kernel. */
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

static inline guint64
rw_divide_up (guint64 count, guint64 unit)
{
  return count / unit + (count % unit != 0);
}

static inline guint64
rw_round_up (guint64 count, guint64 unit)
{
  return rw_divide_up (count, unit) * unit;
}

/* This is a cache line, because the kernels stream only into buffers that start on one. */
#define RW_BUFFER_ALIGNMENT ((gsize) 64)

/* Gives uninitialised room for @count items, with that alignment. Free it with g_free(). */
gpointer rw_try_allocate (gsize count, gsize size, GError **error);

/* Memory that grows to the largest size asked of it, and keeps no contents. It starts zeroed, and
 * g_free() frees its data. */
typedef struct
{
  gpointer data;
  gsize size;
} RwScratch;

gboolean rw_scratch_reserve (RwScratch *self, gsize count, gsize item_size, GError **error);

/* What mmap() gave. */
typedef struct
{
  guint8 *start;
  gsize size;
} RwMapping;

/* Returns: @size bytes at @offset in @mapping, all of which is unmapped with them. */
GBytes *rw_mapping_to_bytes (RwMapping mapping, gsize offset, gsize size);

/* As rw_try_allocate(), for buffers that are replaced again and again: glibc seldom reuses a large
 * aligned block, so these get pages of their own. The result lasts as long as *@owner. */
gpointer rw_try_allocate_owned (gsize count, gsize size, GBytes **owner, GError **error);

/* Formats a string that @arena owns. */
gboolean rw_arena_format (RwArena *arena, RwString *string, GError **error, const char *format, ...)
    G_GNUC_PRINTF (4, 5);

/* Gives a generated list @count zeroed items in @arena. */
#define RW_LIST_ALLOCATE(list, count, arena, error)                                   \
  (((list)->items                                                                     \
    = rw_arena_alloc (arena, (list)->length = (count), sizeof *(list)->items, error)) \
   != NULL)

/* Gives a generated map @count zeroed entries in @arena. */
#define RW_MAP_ALLOCATE(map, count, arena, error)                                              \
  (((map)->keys = rw_arena_alloc (arena, (map)->length = (count), sizeof *(map)->keys, error)) \
       != NULL                                                                                 \
   && ((map)->values = rw_arena_alloc (arena, (map)->length, sizeof *(map)->values, error))    \
          != NULL)
