/* Max pooling. Each row is decoded a run of columns at a time, and compared with the run so far. */
#include "kernels/cpu/rw-columns.h"
#include "kernels/cpu/rw-memory.h"
#include "kernels/cpu/rw-tile.h"

#include <math.h>

#define RUN_VECTORS 16
#define RUN_COLUMNS (RUN_VECTORS * RW_LANES)

/* Columns of a row, from a multiple of RW_LANES. */
typedef struct
{
  size_t first, length;
} Run;

RW_INLINE void
compare_row (RwRowFormat format, const RwRows *table, uint64_t id, Run run, RwVec *largest)
{
  const uint8_t *row = table->data + id * table->stride;
  RwVec pair = rw_row_is_quantised (format) ? rw_row_load_scale_bias (format, row, table->dim)
                                            : rw_vec_splat (0);
  for (size_t column = 0; column < run.length; column += RW_LANES, largest++)
    *largest
        = rw_vec_max (*largest, rw_columns_decode (format, row, pair, run.first + column,
                                                   rw_size_min (run.length - column, RW_LANES)));
}

RW_INLINE size_t
pool_bag (RwRowFormat format, const RwWalk *walk, size_t bag, Run run)
{
  const RwPoolLookup *lookup = walk->lookup;
  size_t first = (size_t) lookup->offsets[bag], end = (size_t) lookup->offsets[bag + 1];
  size_t n_bad_ids = 0, n_rows = 0;
  RwVec largest[RUN_VECTORS];
  for (size_t v = 0; v < RUN_VECTORS; v++)
    largest[v] = rw_vec_splat (-INFINITY);

  for (size_t place = first; place < end; place++)
    {
      size_t ahead = rw_size_min (place + walk->lookahead, walk->ids_end - 1);
      rw_prefetch ((uintptr_t) walk->table.data + rw_row_code_bytes (format, run.first)
                       + rw_index_at (walk->ids, walk->ids_are_64_bit, ahead) * walk->table.stride,
                   rw_row_bytes (format, run.length));

      uint64_t id = rw_index_at (walk->ids, walk->ids_are_64_bit, place);
      bool is_bad = id >= walk->table.n_rows;
      n_bad_ids += is_bad;
      if (is_bad && !walk->bad_ids_read_row0)
        continue;
      compare_row (format, &walk->table, is_bad ? 0 : id, run, largest);
      n_rows++;
    }

  if (n_rows == 0 && !lookup->is_partial)
    memset (largest, 0, sizeof largest);
  for (const RwPoolTarget *to = lookup->targets; to < lookup->targets + lookup->n_targets; to++)
    rw_set_store_floats (to->base + bag * to->stride + rw_row_code_bytes (to->format, run.first),
                         to->format, largest, run.length);
  return n_bad_ids;
}

/* Each run finds the same number of bad ids. */
RW_INLINE size_t
pool_bags (RwRowFormat format, const RwWalk *walk, size_t begin, size_t end)
{
  size_t n_bad_ids = 0;
  for (size_t first = 0; first < walk->table.dim; first += RUN_COLUMNS)
    {
      Run run = { first, rw_size_min (walk->table.dim - first, RUN_COLUMNS) };
      n_bad_ids = 0;
      for (size_t bag = begin; bag < end; bag++)
        n_bad_ids += pool_bag (format, walk, bag, run);
    }
  return n_bad_ids;
}

size_t
rw_set_pool_max (const RwWalk *walk, size_t begin, size_t end)
{
  switch (walk->table.format)
    {
#define POOL(format) \
  case format:       \
    return pool_bags (format, walk, begin, end);
      RW_FOR_EACH_FORMAT (POOL)
    default:
      return 0;
    }
}
