/* Pooled lookup, as every back end's kernels see it: flat buffers, no allocation, no GLib. */
#pragma once

#include "kernels/rw-rows.h"

#include <stdbool.h>

/* Where a lookup's result goes: bag b is written at `base + b * stride`. */
typedef struct
{
  uint8_t *base;
  size_t stride;      /* in bytes */
  RwRowFormat format; /* FP32, FP16 or BF16 */
} RwPoolTarget;

/* One feature's bags, pooled from one table. */
typedef struct
{
  RwRows table;
  bool mean;       /* divide by the bag's id count, skipped ids included and truncated ones not */
  bool max;        /* take each column's largest value, and no weights */
  bool is_partial; /* with @max: a bag with no rows gives minus infinity, and not 0 */

  size_t n_bags;
  const int64_t *offsets; /* n_bags + 1 rising places in the job's ids; the caller checked them */

  /* At most one of these is set. */
  const float *id_weights;       /* parallel to the job's ids */
  const float *position_weights; /* by place in the bag */
  size_t n_positions;

  const RwPoolTarget *targets;
  size_t n_targets;
} RwPoolLookup;

typedef enum
{
  RW_POOL_BAD_ID_STOP,
  RW_POOL_BAD_ID_SKIP,
  RW_POOL_BAD_ID_ROW0,
} RwPoolBadIdRule;

/* What to do about ids that a table cannot take. */
typedef struct
{
  RwPoolBadIdRule bad_ids;
  bool truncate; /* drop the ids past a bag's position weights, else stop */
} RwPoolPolicy;

/* All the lookups of one batch. */
typedef struct
{
  const RwPoolLookup *lookups;
  size_t n_lookups;
  const void *ids;
  bool ids_are_64_bit; /* int64_t, else int32_t */
  RwPoolPolicy policy;
} RwPoolJob;

/* A place in a job. Work runs lookup by lookup, and bag by bag; the end is { n_lookups, 0 }. */
typedef struct
{
  size_t lookup, bag;
} RwPoolPlace;

typedef enum
{
  RW_POOL_OK,

  /* Only a GPU meets these six. A batch on the host is checked for them as it is bound. */
  RW_POOL_FAULT_BAD_TOTAL,        /* the offsets do not run from 0 to the number of ids */
  RW_POOL_FAULT_BAD_BAG,          /* its offsets fall, or leave the ids */
  RW_POOL_FAULT_BAD_UNPOOLED_BAG, /* likewise, but of no lookup: its place is in the whole batch */
  RW_POOL_FAULT_BAD_INVERSE_INDEX,
  RW_POOL_FAULT_TOO_MANY_IDS,
  RW_POOL_FAULT_BAD_ROW_COUNT, /* a sequence's output does not have a row for each id */

  RW_POOL_FAULT_LONG_BAG,
  RW_POOL_FAULT_BAD_ID,

  RW_POOL_FAULT_ALTERED_ROWS, /* found before the kernel runs, by their checksum */
} RwPoolFault;

/* What a kernel met in its range of work. */
typedef struct
{
  RwPoolFault fault; /* the first, at which it stopped */
  RwPoolPlace place;
  int64_t value;      /* the id, index or count at fault */
  uint64_t n_bad_ids; /* skipped, or read as row 0 */
  uint64_t n_truncated_bags;
} RwPoolReport;
