/* Max pooling. Each row is decoded a run of columns at a time, and compared with the run so far. */
#include "kernels/cpu/rw-walk.h"

#include <math.h>

#define RUN_VECTORS 16
#define RUN_COLUMNS (RUN_VECTORS * RW_LANES)

/* Columns of a row, from a multiple of RW_LANES. */
typedef struct
{
  size_t first, length;
} Run;

RW_INLINE void
compare_row (RwRowFormat format, const RwRows *table, const uint8_t *row, Run run, RwVec *largest)
{
  RwVec pair = rw_row_is_quantised (format) ? rw_row_load_scale_bias (format, row, table->dim)
                                            : rw_vec_splat (0);
  for (size_t column = 0; column < run.length; column += RW_LANES, largest++)
    *largest
        = rw_vec_max (*largest, rw_columns_decode (format, row, pair, run.first + column,
                                                   rw_size_min (run.length - column, RW_LANES)));
}

RW_INLINE void
pool_bag (RwRowFormat format, RwWalk *walk, size_t bag, Run run)
{
  const RwPoolLookup *lookup = walk->lookup;
  RwCursor at = rw_cursor_make (walk, walk->ids_are_64_bit, format, run.first, run.length);
  uintptr_t end = rw_cursor_locate (&at, (size_t) lookup->offsets[bag + 1]);
  size_t n_rows = 0;
  RwVec largest[RUN_VECTORS];
  for (size_t v = 0; v < RUN_VECTORS; v++)
    largest[v] = rw_vec_splat (-INFINITY);

  at.id = rw_cursor_locate (&at, (size_t) lookup->offsets[bag]);
  for (const uint8_t *columns; at.id < end;)
    if (rw_cursor_step (&at, at.n_bytes, &columns))
      {
        compare_row (format, &lookup->table, columns - rw_column_offset (format, run.first), run,
                     largest);
        n_rows++;
      }

  if (n_rows == 0 && !lookup->is_partial)
    memset (largest, 0, sizeof largest);
  rw_store_results ((RwSpan){ lookup, bag, bag + 1 }, run.first, run.length, largest, walk->stream);
}

RW_INLINE void
pool_bags (RwRowFormat format, RwWalk *walk, RwSpan span)
{
  size_t dim = walk->lookup->table.dim;

  for (size_t bag = span.begin; bag < span.end; bag++)
    for (size_t first = 0; first < dim; first += RUN_COLUMNS)
      pool_bag (format, walk, bag, (Run){ first, rw_size_min (dim - first, RUN_COLUMNS) });
}

void
rw_pool_max (RwWalk *walk, RwSpan span)
{
  switch (walk->lookup->table.format)
    {
#define POOL(format)                \
  case format:                      \
    pool_bags (format, walk, span); \
    break;
      RW_FOR_EACH_FORMAT (POOL)
    default:
      break;
    }
}
