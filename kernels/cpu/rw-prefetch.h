/* When the pooling loops ask for their rows.
 *
 * A Zen 3 drops a prefetch while its queue of misses is full. The load that follows then waits for
 * all of memory's latency, and the queue runs dry meanwhile. So a row is asked for up to three
 * times, and the repeats cost little if it is on its way. On a Zen 5 with AVX-512, asking again
 * gains under 3% or loses, so that set asks once. Non-temporal and L2-only hints help on neither.
 */
#pragma once

#include "kernels/cpu/rw-columns.h"
#include "kernels/cpu/rw-memory.h"

#define RW_MAX_LOOKAHEAD ((size_t) 96)

/* How many ids before a row is read it is prefetched. 0 leaves that one out. */
typedef struct
{
  size_t near, middle, far;
} RwLookahead;

RW_INLINE RwLookahead
rw_choose_lookahead (size_t n_bytes)
{
  if (sizeof (RwVec) == RW_CACHE_LINE)
    return (RwLookahead){
      rw_size_min (10240 / (rw_size_min (n_bytes, 512) + RW_CACHE_LINE), RW_MAX_LOOKAHEAD), 0, 0
    };
  return n_bytes <= RW_CACHE_LINE       ? (RwLookahead){ 12, 32, RW_MAX_LOOKAHEAD }
         : n_bytes <= 2 * RW_CACHE_LINE ? (RwLookahead){ 8, 24, 64 }
         : n_bytes <= 4 * RW_CACHE_LINE ? (RwLookahead){ 8, 24, 48 }
                                        : (RwLookahead){ 8, 0, 24 };
}

/* A prefetch that misses the TLB holds up the instructions behind it, so page walks overlap only
 * where prefetches are close together. Unpacking a wide row of codes spreads them out, so such rows
 * have their pages touched beforehand, in bursts. A burst is no longer than the far lookahead, and
 * so reads no id past the last. */
#define RW_PAGE_BURST ((size_t) 8)

RW_INLINE bool
rw_should_touch_pages (RwRowFormat format, size_t n_vectors)
{
  return sizeof (RwVec) < RW_CACHE_LINE && rw_row_is_quantised (format) && n_vectors >= 16;
}

/* How far away a table's rows are likely to be. */
typedef enum
{
  RW_ROWS_AT_HAND,  /* prefetching would cost more than it saved */
  RW_ROWS_IN_CACHE, /* the near prefetch is enough */
  RW_ROWS_IN_MEMORY,
} RwDistance;

/* A small table is cold too, unless this very pass reads each of its rows a few times. */
RW_INLINE RwDistance
rw_guess_distance (const RwRows *table, size_t n_ids)
{
  uint64_t n_bytes = table->n_rows * table->stride;

  if (n_bytes > (uint64_t) 1 << 20 || n_ids < 4 * table->n_rows)
    return RW_ROWS_IN_MEMORY;

  /* Quantised rows take more steps from a load to a sum, so they bear less delay. */
  return n_bytes > (uint64_t) (rw_row_is_quantised (table->format) ? 32 : 128) << 10
             ? RW_ROWS_IN_CACHE
             : RW_ROWS_AT_HAND;
}
