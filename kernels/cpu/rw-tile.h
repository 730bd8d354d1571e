/* The inner loops of pooling. A tile is a run of columns whose sums stay in registers. */
#pragma once

#include "kernels/cpu/rw-set.h"

#define rw_set_pool_tiles RW_JOIN (rw_pool_tiles, RW_SET)
#define rw_set_pool_max RW_JOIN (rw_pool_max, RW_SET)

/* One lookup, with its choices made into numbers that the loops use without branching. */
typedef struct
{
  const RwPoolLookup *lookup;
  RwRows table; /* the lookup's, one load nearer */
  const void *ids;
  bool ids_are_64_bit;
  size_t lookahead;   /* how many ids early a row is prefetched */
  size_t ids_end;     /* prefetching reads no id from here on */
  size_t longest_bag; /* longer ones are cut */
  bool bad_ids_read_row0;
  bool stream;
  bool is_one_hot; /* each bag of this call has one id, and each target is FP32 */

  /* A bag's weights start at `weights + weights_per_place * place`, and lie `weight_step` apart. */
  const float *weights;
  size_t weights_per_place, weight_step;
} RwWalk;

/* Pools bags [@begin, @end) into their targets, and returns how many of their ids were bad. */
size_t rw_set_pool_tiles (const RwWalk *walk, size_t begin, size_t end);

/* The same, for a lookup that takes the largest values. */
size_t rw_set_pool_max (const RwWalk *walk, size_t begin, size_t end);
