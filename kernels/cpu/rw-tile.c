/* A tile walks the ids of a few bags. As it reads its columns of one row it prefetches the same
 * columns of a row further down the ids, whichever bag that is in. Every column adds its rows in
 * the bag's order, so a result depends neither on the tiles nor on how the work was split. */
#include "kernels/cpu/rw-tile.h"

#include "kernels/cpu/rw-columns.h"
#include "kernels/cpu/rw-memory.h"

/* With only 16 registers some sums spill, but that costs less than walking the ids twice. */
#define MAX_TILE_VECTORS 16

/* Sums stay in registers only if the loops over them are unrolled early. */
#if defined RW_SANITIZED
#define UNROLL_TILE
#elif defined __clang__
#define UNROLL_TILE _Pragma ("clang loop unroll(full)")
#else
#define UNROLL_TILE _Pragma ("GCC unroll 16")
#endif

/* A bag is added in runs of this many rows. Quantised rows' biases are summed apart from their
 * codes, which saves an addition per vector. The two sums grow with opposite signs, so they are
 * joined after each run, before the cancellation costs precision. */
#define RUN_LENGTH 32

/* Among so many scattered rows the processor is late to fetch the ids themselves, so each bag asks
 * for a few lines of those this many places on. */
#define IDS_AHEAD 256
#define ID_LINES 3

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

RW_INLINE bool
has_quads (Tile tile)
{
  return rw_row_is_quantised (tile.format) && tile.n_vectors >= 4;
}

/* Vector @v of a tile is loaded, and summed, as this many times its values. */
RW_INLINE float
unit_of (Tile tile, size_t v)
{
  return has_quads (tile) ? rw_vec_quad_unit (rw_row_value_bits (tile.format), v % 4) : 1;
}

RW_INLINE RwVec
load_vector (Tile tile, const uint8_t *source, size_t v)
{
  size_t vector_bytes = rw_row_code_bytes (tile.format, RW_LANES);

  if (has_quads (tile))
    return rw_vec_load_quad (source + v / 4 * 4 * vector_bytes, rw_row_value_bits (tile.format),
                             v % 4);
  return rw_columns_load (tile.format, source + v * vector_bytes, tile.columns_per_vector);
}

/* The second lane of @pairs sums the biases. */
RW_INLINE void
add_row (Tile tile, const RwRows *table, uint64_t id, float weight, RwVec *sums, RwVec *pairs)
{
  const uint8_t *row = table->data + id * table->stride;
  const uint8_t *source = row + rw_column_offset (tile.format, tile.column);
  RwVec factor = rw_vec_splat (weight);

  if (rw_row_is_quantised (tile.format))
    {
      RwVec pair = rw_row_load_scale_bias (tile.format, row, table->dim) * factor;
      *pairs += pair;
      factor = rw_vec_splat_first (pair);
    }

  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    sums[v] = rw_vec_multiply_add (load_vector (tile, source, v), factor, sums[v]);
}

/* Adds the rows of @n_ids ids to @sums, and returns how many of the ids were bad. */
RW_INLINE size_t
add_rows (Tile tile, const RwWalk *walk, bool ids_are_64_bit, size_t place, size_t n_ids,
          const float *weight, RwVec *sums)
{
  const RwRows *table = &walk->table;
  size_t id_bytes = rw_index_bytes (ids_are_64_bit), n_bad_ids = 0;
  size_t ahead = rw_size_min (walk->lookahead, walk->ids_end - place - n_ids);
  uintptr_t columns = (uintptr_t) table->data + rw_row_code_bytes (tile.format, tile.column);
  const uint8_t *next = (const uint8_t *) walk->ids + place * id_bytes;
  RwVec pairs = rw_vec_splat (0);

  for (const uint8_t *end = next + n_ids * id_bytes; next < end;
       next += id_bytes, weight += walk->weight_step)
    {
      uint64_t id = rw_index_at (next, ids_are_64_bit, 0);

      rw_prefetch (columns + rw_index_at (next, ids_are_64_bit, ahead) * table->stride,
                   tile_bytes (tile));
      if (__builtin_expect (id >= table->n_rows, false))
        {
          n_bad_ids++;
          if (!walk->bad_ids_read_row0)
            continue;
          id = 0;
        }
      add_row (tile, table, id, *weight, sums, &pairs);
    }

  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    if (rw_row_is_quantised (tile.format))
      sums[v] += pairs[1] * unit_of (tile, v);
  return n_bad_ids;
}

RW_INLINE void
store_sums (Tile tile, const RwVec *sums, RwPoolTarget target, size_t bag, bool stream)
{
  uint8_t *row = target.base + bag * target.stride;

  if (tile.partial || __builtin_expect (target.format != RW_ROW_FP32, false))
    {
      /* A copy, because @sums would leave the registers if a call saw its address. */
      RwVec values[MAX_TILE_VECTORS];
      UNROLL_TILE
      for (size_t v = 0; v < tile.n_vectors; v++)
        values[v] = sums[v];
      rw_set_store_floats (row + rw_row_code_bytes (target.format, tile.column), target.format,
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

RW_INLINE void
clear_sums (Tile tile, RwVec *sums)
{
  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    sums[v] = rw_vec_splat (0);
}

/* Puts the sums in column order and true size, and divides them by @count. */
RW_INLINE void
finish_sums (Tile tile, RwVec *sums, size_t count)
{
  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    {
      sums[v] = rw_vec_sort_codes (sums[v], rw_row_value_bits (tile.format)) / unit_of (tile, v);
      if (__builtin_expect (count > 1, false))
        sums[v] /= (float) count;
    }
}

RW_INLINE size_t
pool_bag (Tile tile, const RwWalk *walk, size_t bag)
{
  const RwPoolLookup *lookup = walk->lookup;
  size_t place = (size_t) lookup->offsets[bag], n_bad_ids = 0;
  size_t length = rw_size_min ((size_t) lookup->offsets[bag + 1] - place, walk->longest_bag);
  const float *weights = walk->weights + walk->weights_per_place * place;
  RwVec sums[MAX_TILE_VECTORS];

  rw_prefetch ((uintptr_t) walk->ids + (place + IDS_AHEAD) * rw_index_bytes (walk->ids_are_64_bit),
               ID_LINES * RW_CACHE_LINE);
  clear_sums (tile, sums);
  for (size_t left = length; left > 0; left -= RUN_LENGTH, place += RUN_LENGTH)
    {
      size_t n_ids = rw_size_min (left, RUN_LENGTH);

      n_bad_ids += walk->ids_are_64_bit ? add_rows (tile, walk, true, place, n_ids, weights, sums)
                                        : add_rows (tile, walk, false, place, n_ids, weights, sums);
      if (__builtin_expect (left == n_ids, true))
        break;
      weights += walk->weight_step * RUN_LENGTH;
    }
  finish_sums (tile, sums, lookup->mean ? length : 1);

  for (size_t i = 0; i < lookup->n_targets; i++)
    store_sums (tile, sums, lookup->targets[i], bag, walk->stream);
  return n_bad_ids;
}

/* What pool_bag() does, in far fewer instructions. @walk is a copy, so that the compiler
 * knows that no store changes it. */
RW_INLINE size_t
pool_one_hot (Tile tile, RwWalk walk, RwPoolTarget target, size_t begin, size_t end)
{
  size_t place = (size_t) walk.lookup->offsets[begin], n_bad_ids = 0;
  const float *weight = walk.weights + walk.weights_per_place * place;

  target.format = RW_ROW_FP32;
  for (size_t bag = begin; bag < end; bag++, place++, weight += walk.weights_per_place)
    {
      RwVec sums[MAX_TILE_VECTORS];

      clear_sums (tile, sums);
      n_bad_ids += add_rows (tile, &walk, walk.ids_are_64_bit, place, 1, weight, sums);
      finish_sums (tile, sums, 1);
      store_sums (tile, sums, target, bag, walk.stream);
    }
  return n_bad_ids;
}

RW_INLINE size_t
pool_tile (Tile tile, const RwWalk *walk, size_t begin, size_t end)
{
  size_t n_bad_ids = 0;

  tile.columns_per_vector = tile.partial ? walk->table.dim % RW_LANES : RW_LANES;
  if (walk->is_one_hot)
    for (size_t i = 0; i < walk->lookup->n_targets; i++) /* each pass meets the same bad ids */
      n_bad_ids = pool_one_hot (tile, *walk, walk->lookup->targets[i], begin, end);
  else
    for (size_t bag = begin; bag < end; bag++)
      n_bad_ids += pool_bag (tile, walk, bag);
  return n_bad_ids;
}

/* A function for each format and width, so that each has all the registers to itself. Flattening
 * makes a row's sizes into constants early enough for the loops over them to be unrolled. */
typedef size_t (*TileFunc) (const RwWalk *walk, size_t begin, size_t end, size_t column);

#define DEFINE_TILE(format, width, n_vectors, partial)                                            \
  RW_FLATTEN static size_t pool_##format##_##width (const RwWalk *walk, size_t begin, size_t end, \
                                                    size_t column)                                \
  {                                                                                               \
    return pool_tile ((Tile){ format, n_vectors, partial, column, 0 }, walk, begin, end);         \
  }
#define DEFINE_TILES(format)          \
  DEFINE_TILE (format, 16, 16, false) \
  DEFINE_TILE (format, 8, 8, false)   \
  DEFINE_TILE (format, 4, 4, false)   \
  DEFINE_TILE (format, 2, 2, false)   \
  DEFINE_TILE (format, 1, 1, false)   \
  DEFINE_TILE (format, rest, 1, true)
#define LIST_TILES(format)                                               \
  [format] = { pool_##format##_16, pool_##format##_8, pool_##format##_4, \
               pool_##format##_2,  pool_##format##_1, pool_##format##_rest },

RW_FOR_EACH_FORMAT (DEFINE_TILES)

static const TileFunc tile_funcs[RW_N_ROW_FORMATS][6] = { RW_FOR_EACH_FORMAT (LIST_TILES) };

/* Covers the row with the widest tiles that fit. Each finds the same number of bad ids. */
size_t
rw_set_pool_tiles (const RwWalk *walk, size_t begin, size_t end)
{
  const TileFunc *pool = tile_funcs[walk->table.format];
  size_t dim = walk->table.dim, column = 0, n_bad_ids = 0;

  for (size_t width = MAX_TILE_VECTORS * RW_LANES; width >= RW_LANES; width /= 2, pool++)
    for (; column + width <= dim; column += width)
      n_bad_ids = (*pool) (walk, begin, end, column);
  if (column < dim)
    n_bad_ids = (*pool) (walk, begin, end, column);
  return n_bad_ids;
}
