/* What the parts of pooling share: a walk down the ids of some bags. */
#pragma once

#include "kernels/cpu/rw-prefetch.h"
#include "kernels/cpu/rw-set.h"

#define rw_pool_tiles RW_JOIN (rw_pool_tiles, RW_SET)
#define rw_pool_max RW_JOIN (rw_pool_max, RW_SET)
#define rw_store_results RW_JOIN (rw_store_results, RW_SET)
#define rw_report_span RW_JOIN (rw_report_span, RW_SET)

/* Bags [begin, end) of one lookup. */
typedef struct
{
  const RwPoolLookup *lookup;
  size_t begin, end;
} RwSpan;

RW_INLINE size_t
rw_span_first_place (RwSpan self)
{
  return (size_t) self.lookup->offsets[self.begin];
}

RW_INLINE size_t
rw_span_count_ids (RwSpan self)
{
  return (size_t) self.lookup->offsets[self.end] - rw_span_first_place (self);
}

/* One lookup, with its choices made into numbers. Addresses are integers, because they are worked
 * out from ids that nothing has checked yet. */
typedef struct
{
  const RwPoolLookup *lookup;

  uintptr_t ids; /* where the id at place 0 is, or would be */
  bool ids_are_64_bit;
  size_t ids_end; /* the first place that must not be read */

  /* An id below @n_rows has its row at `rows + id * stride`. Others read @stand_in, or none if 0.
   */
  uintptr_t rows, stand_in;
  uint64_t n_rows;
  size_t stride;

  RwDistance distance;
  bool stream;
  bool saw_bad_id; /* the loops set it */
} RwWalk;

/* A walk through some columns of the rows. It is few enough values to stay in registers. */
typedef struct
{
  RwWalk *walk;
  bool ids_are_64_bit;
  size_t header_bytes, n_bytes; /* a prefetch takes @n_bytes, from this far before the columns */

  uintptr_t id;                /* the address of the next */
  uintptr_t touched;           /* that of the first id whose page has not been touched */
  uintptr_t near_end, far_end; /* only ids before these addresses have those prefetches */
  uintptr_t columns;           /* those of row 0 */
  uint64_t n_rows;
  size_t stride;
} RwCursor;

/* The address of the id at @place. */
RW_INLINE uintptr_t
rw_cursor_locate (const RwCursor *self, size_t place)
{
  return self->walk->ids + place * rw_index_bytes (self->ids_are_64_bit);
}

/* All but @walk and @column are best constants. The scale and bias are prefetched with the columns,
 * since they lie next to the first ones or the last. */
RW_INLINE RwCursor
rw_cursor_make (RwWalk *walk, bool ids_are_64_bit, RwRowFormat format, size_t column,
                size_t n_columns)
{
  RwCursor self = { walk,
                    ids_are_64_bit,
                    .header_bytes = rw_column_offset (format, 0),
                    .n_bytes = rw_row_bytes (format, n_columns),
                    .columns = walk->rows + rw_column_offset (format, column),
                    .n_rows = walk->n_rows,
                    .stride = walk->stride };
  RwLookahead ahead = rw_choose_lookahead (self.n_bytes);

  if (walk->distance >= RW_ROWS_IN_CACHE && walk->ids_end > ahead.near)
    self.near_end = rw_cursor_locate (&self, walk->ids_end - ahead.near);
  if (walk->distance >= RW_ROWS_IN_MEMORY && walk->ids_end > ahead.far)
    self.far_end = rw_cursor_locate (&self, walk->ids_end - ahead.far);
  return self;
}

RW_INLINE uint64_t
rw_cursor_read_id (const RwCursor *self, size_t ahead)
{
  return rw_index_at ((const void *) self->id, self->ids_are_64_bit, ahead);
}

RW_INLINE void
rw_cursor_prefetch_row (const RwCursor *self, size_t ahead, size_t n_bytes)
{
  if (ahead > 0)
    rw_prefetch (self->columns + rw_cursor_read_id (self, ahead) * self->stride
                     - self->header_bytes,
                 n_bytes);
}

RW_INLINE void
rw_cursor_prefetch (const RwCursor *self, size_t n_bytes)
{
  RwLookahead ahead = rw_choose_lookahead (self->n_bytes);

  if (n_bytes == 0 || self->id >= self->near_end)
    return;
  rw_cursor_prefetch_row (self, ahead.near, n_bytes);
  if (self->id >= self->far_end)
    return;
  rw_cursor_prefetch_row (self, ahead.middle, n_bytes);
  rw_cursor_prefetch_row (self, ahead.far, n_bytes);
}

/* Prefetches a line of each of the next rows, a burst at a time. */
RW_INLINE void
rw_cursor_touch_pages (RwCursor *self)
{
  size_t id_bytes = rw_index_bytes (self->ids_are_64_bit);
  uintptr_t end = rw_size_min (self->id + RW_MAX_LOOKAHEAD * id_bytes, self->far_end);

  if (self->touched < self->id) /* at the start, or past a bag that was cut */
    self->touched = self->id;
  for (; self->touched < end; self->touched += RW_PAGE_BURST * id_bytes)
#pragma GCC unroll 8
    for (size_t i = 0; i < RW_PAGE_BURST; i++)
      {
        uint64_t id = rw_index_at ((const void *) self->touched, self->ids_are_64_bit, i);
        rw_prefetch (self->columns + id * self->stride, 1);
      }
}

/* Finds the columns of the next id's row, and moves on. Returns false if that id is skipped. */
RW_INLINE bool
rw_cursor_step (RwCursor *self, size_t prefetch_bytes, const uint8_t **columns)
{
  uint64_t id = rw_cursor_read_id (self, 0);
  RwWalk *walk = self->walk;

  *columns = (const uint8_t *) (self->columns + id * self->stride);
  rw_cursor_prefetch (self, prefetch_bytes);
  self->id += rw_index_bytes (self->ids_are_64_bit);
  if (__builtin_expect_with_probability (id < self->n_rows, true, 1))
    return true;

  walk->saw_bad_id = true;
  *columns = (const uint8_t *) (self->columns - walk->rows + walk->stand_in);
  return walk->stand_in != 0;
}

/* Pool the bags of @span into their targets: by adding rows, or by taking their largest values.
 * They cut long bags and pass over bad ids, whatever the policy. */
void rw_pool_tiles (RwWalk *walk, RwSpan span);
void rw_pool_max (RwWalk *walk, RwSpan span);

/* Stores some columns of the results of @bags in each target. Each bag's @values start a vector. */
void rw_store_results (RwSpan bags, size_t column, size_t n_columns, const RwVec *values,
                       bool stream);

/* Applies the job's policy to the long bags of @span, and to its bad ids if it may have any. */
void rw_report_span (const RwPoolJob *job, RwSpan span, bool may_have_bad_ids,
                     RwPoolReport *report);
