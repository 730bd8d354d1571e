/* A tile walks the ids of a few bags. As it reads its columns of one row it prefetches the same
 * columns of a row further down the ids, whichever bag that is in. Every column adds its rows in
 * the bag's order, so a result depends neither on the tiles nor on how the work was split. */
#include "kernels/cpu/rw-tile.h"

#include "kernels/cpu/rw-columns.h"
#include "kernels/cpu/rw-memory.h"

#define MAX_TILE_VECTORS 8
#define UNROLL_TILE _Pragma ("GCC unroll 8")

/* Quantised rows' biases are summed apart from their codes, which saves an addition per vector.
 * The two sums grow with opposite signs, so they are joined after this many rows, before the
 * cancellation costs precision. */
#define BIAS_RUN 32

/* The first three are constants in each copy of the loops. */
typedef struct
{
  RwRowFormat format;
  size_t n_vectors;
  bool partial; /* the one vector that holds a row's last columns */
  size_t column, columns_per_vector;
} Tile;

/* Scale and bias count too: they lie next to the first tile or the last. */
RW_INLINE size_t
tile_bytes (Tile tile)
{
  return rw_row_bytes (tile.format, tile.n_vectors * tile.columns_per_vector);
}

RW_INLINE void
add_columns (Tile tile, const uint8_t *source, float weight, RwVec *sums)
{
  size_t vector_bytes = rw_row_code_bytes (tile.format, RW_LANES);

  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    {
      RwVec values
          = rw_columns_load (tile.format, source + v * vector_bytes, tile.columns_per_vector);
      sums[v] = rw_vec_multiply_add (values, rw_vec_splat (weight), sums[v]);
    }
}

/* Adds the rows of the ids at [@place, @end) to @sums, and returns how many ids were bad. */
RW_INLINE size_t
sum_rows (Tile tile, const RwWalk *walk, size_t place, size_t end, const float *weight, RwVec *sums)
{
  const RwRows *table = &walk->lookup->table;
  size_t header = rw_column_offset (tile.format, 0);
  uintptr_t columns = (uintptr_t) table->data + rw_column_offset (tile.format, tile.column);
  size_t n_bad_ids = 0;
  float bias = 0;

  for (; place < end; place++, weight += walk->weight_step)
    {
      uint64_t id = rw_index_at (walk->ids, walk->ids_are_64_bit, place);

      if (__builtin_expect (place < walk->prefetch_end, true))
        {
          uint64_t later_id
              = rw_index_at (walk->ids, walk->ids_are_64_bit, place + walk->lookahead);
          rw_prefetch (columns - header + later_id * table->stride, tile_bytes (tile));
        }
      if (__builtin_expect (id >= table->n_rows, false))
        {
          n_bad_ids++;
          if (!walk->bad_ids_read_row0)
            continue;
          id = 0;
        }

      size_t offset = id * table->stride;
      RwScaleBias pair = rw_row_load_scale_bias (tile.format, table->data + offset, table->dim);
      add_columns (tile, (const uint8_t *) (columns + offset), *weight * pair.scale, sums);
      bias += *weight * pair.bias;
    }

  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    if (rw_row_is_quantised (tile.format))
      sums[v] += bias;
  return n_bad_ids;
}

RW_INLINE void
store_sums (Tile tile, const RwVec *sums, const RwPoolTarget *target, size_t bag, bool stream)
{
  uint8_t *row = target->base + bag * target->stride;

  if (tile.partial || __builtin_expect (target->format != RW_ROW_FP32, false))
    {
      /* A copy, because @sums would leave the registers if a call saw its address. */
      RwVec values[MAX_TILE_VECTORS];
      UNROLL_TILE
      for (size_t v = 0; v < tile.n_vectors; v++)
        values[v] = sums[v];
      rw_set_store_floats (row + rw_row_code_bytes (target->format, tile.column), target->format,
                           values, tile.n_vectors * tile.columns_per_vector);
      return;
    }

  row += tile.column * sizeof (float);
  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    if (stream)
      rw_vec_stream (row + v * sizeof (RwVec), sums[v]);
    else
      rw_vec_store (row + v * sizeof (RwVec), sums[v]);
}

RW_INLINE size_t
pool_bag (Tile tile, const RwWalk *walk, size_t bag)
{
  const RwPoolLookup *lookup = walk->lookup;
  size_t begin = (size_t) lookup->offsets[bag], n_bad_ids = 0;
  size_t length = rw_size_min ((size_t) lookup->offsets[bag + 1] - begin, walk->longest_bag);
  size_t run = rw_row_is_quantised (tile.format) ? BIAS_RUN : length;
  const float *weights = walk->weights + walk->weights_per_place * begin;
  RwVec sums[MAX_TILE_VECTORS];

  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    sums[v] = rw_vec_splat (0);

  for (size_t done = 0; done < length; done += run)
    n_bad_ids += sum_rows (tile, walk, begin + done, begin + rw_size_min (done + run, length),
                           weights + walk->weight_step * done, sums);

  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    {
      sums[v] = rw_vec_sort_codes (sums[v], rw_row_value_bits (tile.format));
      if (lookup->mean && length > 1)
        sums[v] /= (float) length;
    }

  for (size_t i = 0; i < lookup->n_targets; i++)
    store_sums (tile, sums, &lookup->targets[i], bag, walk->stream);
  return n_bad_ids;
}

RW_INLINE size_t
pool_tile (Tile tile, const RwWalk *walk, size_t begin, size_t end)
{
  size_t n_bad_ids = 0;

  tile.columns_per_vector = tile.partial ? walk->lookup->table.dim % RW_LANES : RW_LANES;
  for (size_t bag = begin; bag < end; bag++)
    n_bad_ids += pool_bag (tile, walk, bag);
  return n_bad_ids;
}

/* A function for each format and width, so that each has all the registers to itself. Flattening
 * makes a row's sizes into constants early enough for the loops over them to be unrolled. */
typedef size_t (*TileFunc) (const RwWalk *walk, size_t begin, size_t end, size_t column);

#define DEFINE_TILE(format, width, n_vectors, partial)                                    \
  __attribute__ ((flatten)) static size_t pool_##format##_##width (                       \
      const RwWalk *walk, size_t begin, size_t end, size_t column)                        \
  {                                                                                       \
    return pool_tile ((Tile){ format, n_vectors, partial, column, 0 }, walk, begin, end); \
  }
#define DEFINE_TILES(format)        \
  DEFINE_TILE (format, 8, 8, false) \
  DEFINE_TILE (format, 4, 4, false) \
  DEFINE_TILE (format, 2, 2, false) \
  DEFINE_TILE (format, 1, 1, false) \
  DEFINE_TILE (format, rest, 1, true)
#define LIST_TILES(format)                                                                 \
  [format] = { pool_##format##_8, pool_##format##_4, pool_##format##_2, pool_##format##_1, \
               pool_##format##_rest },

RW_FOR_EACH_FORMAT (DEFINE_TILES)

static const TileFunc tile_funcs[RW_N_ROW_FORMATS][5] = { RW_FOR_EACH_FORMAT (LIST_TILES) };

/* Covers the row with the widest tiles that fit. Each finds the same number of bad ids. */
size_t
rw_set_pool_tiles (const RwWalk *walk, size_t begin, size_t end)
{
  const TileFunc *pool = tile_funcs[walk->lookup->table.format];
  size_t dim = walk->lookup->table.dim, column = 0, n_bad_ids = 0;

  for (size_t width = MAX_TILE_VECTORS * RW_LANES; width >= RW_LANES; width /= 2, pool++)
    for (; column + width <= dim; column += width)
      n_bad_ids = (*pool) (walk, begin, end, column);
  if (column < dim)
    n_bad_ids = (*pool) (walk, begin, end, column);
  return n_bad_ids;
}
