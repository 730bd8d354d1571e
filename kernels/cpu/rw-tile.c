/* Adding up rows. A tile is a run of columns whose sums stay in registers while it walks the ids of
 * some bags. Every column adds its rows in the bag's order, so a result depends neither on the
 * tiles nor on how the work was split.
 *
 * The loops here make no call, and decide little for each bag. The end of a bag is a mispredicted
 * branch, so whatever follows it is paid for in full. One flat loop with no such branch, which
 * stores the sums after every row, is slower, except on cached bags of about two narrow rows. */
#include "kernels/cpu/rw-walk.h"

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

/* Quantised rows' biases are summed apart from their codes, which saves an addition per vector. The
 * two sums grow with opposite signs, so they are joined after each run of this many rows, before
 * the cancellation costs precision. */
#define RUN_LENGTH 32

/* Among so many scattered rows the processor is late to fetch the ids themselves, so each bag asks
 * for a few lines of those this many places on. */
#define IDS_AHEAD 256
#define ID_LINES 3

/* Tiles take turns on bags that hold about this many ids: enough to pay for the calls, and few
 * enough that a row's pages and shared cache lines are still at hand for the next tile. */
#define IDS_PER_TURN ((size_t) 128)

/* Results that a tile cannot store itself wait on the stack, this many vectors at a time. */
#define STAGED_VECTORS ((size_t) 128)

/* The first four are constants in each copy of the loops. */
typedef struct
{
  RwRowFormat format;
  size_t n_vectors;
  bool partial; /* the one vector that holds a row's last columns */
  bool is_weighted;
  bool is_in_one_line; /* every row is, as padding leaves them */
  size_t column, columns_per_vector, dim;
} Tile;

/* Some bags, and where the tile stores the first one's sums, as whole vectors of floats. */
typedef struct
{
  size_t begin, end, column;
  uint8_t *output;
  size_t stride;
  bool stream;
} Turn;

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
load_vector (Tile tile, const uint8_t *columns, size_t v)
{
  size_t vector_bytes = rw_row_code_bytes (tile.format, RW_LANES);

  if (has_quads (tile))
    return rw_vec_load_quad (columns + v / 4 * 4 * vector_bytes, rw_row_value_bits (tile.format),
                             v % 4);
  return rw_columns_load (tile.format, columns + v * vector_bytes, tile.columns_per_vector);
}

/* The second lane of @pairs sums the biases. */
RW_INLINE void
add_row (Tile tile, const uint8_t *columns, const float *weight, RwVec *sums, RwVec *pairs)
{
  RwVec factor = rw_vec_splat (tile.is_weighted ? *weight : 1);

  if (rw_row_is_quantised (tile.format))
    {
      const uint8_t *row = columns - rw_column_offset (tile.format, tile.column);
      RwVec pair = rw_row_load_scale_bias (tile.format, row, tile.dim) * factor;
      *pairs += pair;
      factor = rw_vec_splat_first (pair);
    }

  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    if (tile.is_weighted || rw_row_is_quantised (tile.format))
      sums[v] = rw_vec_multiply_add (load_vector (tile, columns, v), factor, sums[v]);
    else
      sums[v] += load_vector (tile, columns, v);
}

RW_INLINE float
add_rows (Tile tile, size_t prefetch_bytes, RwCursor *at, uintptr_t end, const float **weight,
          RwVec *sums)
{
  RwVec pairs = rw_vec_splat (0);

  for (const uint8_t *columns; at->id < end;)
    {
      if (rw_cursor_step (at, prefetch_bytes, &columns))
        add_row (tile, columns, *weight, sums, &pairs);
      if (tile.is_weighted)
        ++*weight;
    }
  return pairs[1];
}

/* Adds the rows of the ids before @end to @sums, all but their biases, whose sum it returns. A
 * narrow tile's loop is so short that a needless prefetch shows, and even a jump over one. */
RW_INLINE float
add_run (Tile tile, RwCursor *at, uintptr_t end, const float **weight, RwVec *sums)
{
  if (tile.n_vectors <= 2 && at->near_end == 0)
    return add_rows (tile, 0, at, end, weight, sums);
  if (rw_row_is_quantised (tile.format) && at->n_bytes < RW_CACHE_LINE && tile.is_in_one_line)
    return add_rows (tile, 1, at, end, weight, sums);
  return add_rows (tile, at->n_bytes, at, end, weight, sums);
}

RW_INLINE void
clear_sums (Tile tile, RwVec *sums)
{
  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    sums[v] = rw_vec_splat (0);
}

RW_INLINE void
add_bias (Tile tile, RwVec *sums, float bias)
{
  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    sums[v] += bias * unit_of (tile, v);
}

/* Puts sums of codes in column order and true size, and adds the last run's @bias. */
RW_INLINE void
dequantise_sums (Tile tile, RwVec *sums, float bias)
{
  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    sums[v] = rw_vec_multiply_add (rw_vec_sort_codes (sums[v], rw_row_value_bits (tile.format)),
                                   rw_vec_splat (1 / unit_of (tile, v)), rw_vec_splat (bias));
}

RW_INLINE void
divide_sums (Tile tile, RwVec *sums, size_t count)
{
  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    sums[v] /= (float) (count > 0 ? count : 1);
}

RW_INLINE void
store_sums (Tile tile, const RwVec *sums, uint8_t *output, bool stream)
{
  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    if (stream)
      rw_vec_stream (output + v * sizeof (RwVec), sums[v]);
    else
      rw_vec_store (output + v * sizeof (RwVec), sums[v]);
}

/* Sums the rows of the ids before @end. */
RW_INLINE void
sum_bag (Tile tile, RwCursor *at, uintptr_t end, const float *weight, RwVec *sums)
{
  size_t id_bytes = rw_index_bytes (at->ids_are_64_bit);
  bool has_runs = rw_row_is_quantised (tile.format);
  float bias;

  rw_prefetch (at->id + IDS_AHEAD * id_bytes, ID_LINES * RW_CACHE_LINE);
  clear_sums (tile, sums);
  for (;; add_bias (tile, sums, bias))
    {
      uintptr_t run_end = has_runs ? rw_size_min (at->id + RUN_LENGTH * id_bytes, end) : end;

      if (rw_should_touch_pages (tile.format, tile.n_vectors))
        rw_cursor_touch_pages (at);
      bias = add_run (tile, at, run_end, &weight, sums);
      if (!has_runs || __builtin_expect (at->id >= end, true))
        break;
    }
  if (has_runs)
    dequantise_sums (tile, sums, bias);
}

/* Gives the weights of the bag at @first, and cuts it to those that it has. */
RW_INLINE const float *
weigh_bag (const RwPoolLookup *lookup, size_t first, size_t *end)
{
  if (lookup->id_weights != NULL)
    return lookup->id_weights + first;
  *end = rw_size_min (*end, first + lookup->n_positions);
  return lookup->position_weights;
}

RW_INLINE void
pool_bags (Tile tile, bool is_weighted, bool ids_are_64_bit, RwWalk *walk, Turn turn)
{
  const RwPoolLookup *lookup = walk->lookup;
  const int64_t *offset = lookup->offsets + turn.begin, *last = lookup->offsets + turn.end;
  RwCursor at
      = rw_cursor_make (walk, ids_are_64_bit, tile.format, tile.column, tile.n_vectors * RW_LANES);
  bool mean = lookup->mean;

  tile.is_weighted = is_weighted;
  for (at.id = rw_cursor_locate (&at, (size_t) *offset); offset < last; offset++)
    {
      size_t end = (size_t) offset[1];
      const float *weights = is_weighted ? weigh_bag (lookup, (size_t) *offset, &end) : NULL;
      RwVec sums[MAX_TILE_VECTORS];

      sum_bag (tile, &at, rw_cursor_locate (&at, end), weights, sums);
      if (__builtin_expect (mean, false))
        divide_sums (tile, sums, end - (size_t) *offset);
      store_sums (tile, sums, turn.output, turn.stream);
      turn.output += turn.stride;
      if (is_weighted) /* the bag may have been cut */
        at.id = rw_cursor_locate (&at, (size_t) offset[1]);
    }
}

RW_INLINE void
pool_tile (Tile tile, RwWalk *walk, Turn turn)
{
  bool is_weighted = walk->lookup->id_weights != NULL || walk->lookup->position_weights != NULL;
  size_t stride = walk->lookup->table.stride;

  tile.is_in_one_line = stride <= RW_CACHE_LINE && (stride & (stride - 1)) == 0;
  tile.column = turn.column;
  tile.dim = walk->lookup->table.dim;
  tile.columns_per_vector = tile.partial ? tile.dim % RW_LANES : RW_LANES;
  if (is_weighted && walk->ids_are_64_bit)
    pool_bags (tile, true, true, walk, turn);
  else if (is_weighted)
    pool_bags (tile, true, false, walk, turn);
  else if (walk->ids_are_64_bit)
    pool_bags (tile, false, true, walk, turn);
  else
    pool_bags (tile, false, false, walk, turn);
}

/* A function for each format and width, so that each has all the registers to itself. Flattening
 * makes a row's sizes into constants early enough for the loops over them to be unrolled. */
typedef void (*TileFunc) (RwWalk *walk, const Turn *turn);

#define DEFINE_TILE(format, width, n_vectors, is_partial)                          \
  RW_FLATTEN static void pool_##format##_##width (RwWalk *walk, const Turn *turn)  \
  {                                                                                \
    pool_tile ((Tile){ format, n_vectors, .partial = (is_partial) }, walk, *turn); \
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

static void
run_tile_staged (TileFunc pool, RwWalk *walk, RwSpan bags, size_t column, size_t n_columns)
{
  RwVec stage[STAGED_VECTORS];
  size_t n_vectors = (n_columns + RW_LANES - 1) / RW_LANES, n_bags = STAGED_VECTORS / n_vectors;

  for (size_t first = bags.begin; first < bags.end; first += n_bags)
    {
      RwSpan some = { bags.lookup, first, rw_size_min (first + n_bags, bags.end) };

      pool (walk, &(Turn){ first, some.end, column, (uint8_t *) stage, n_vectors * sizeof *stage,
                           false });
      rw_store_results (some, column, n_columns, stage, walk->stream);
    }
}

RW_INLINE void
run_tile (TileFunc pool, RwWalk *walk, RwSpan bags, size_t column, size_t n_columns)
{
  const RwPoolTarget *to = bags.lookup->targets;

  if (bags.lookup->n_targets == 1 && to->format == RW_ROW_FP32 && n_columns >= RW_LANES)
    pool (walk, &(Turn){ bags.begin, bags.end, column,
                         to->base + bags.begin * to->stride + column * sizeof (float), to->stride,
                         walk->stream });
  else
    run_tile_staged (pool, walk, bags, column, n_columns);
}

/* Covers the row with the widest tiles that fit. */
RW_INLINE void
run_tiles (RwWalk *walk, RwSpan bags)
{
  const TileFunc *pool = tile_funcs[bags.lookup->table.format];
  size_t dim = bags.lookup->table.dim, column = 0;

  for (size_t width = MAX_TILE_VECTORS * RW_LANES; width >= RW_LANES; width /= 2, pool++)
    for (; column + width <= dim; column += width)
      run_tile (*pool, walk, bags, column, width);
  if (column < dim)
    run_tile (*pool, walk, bags, column, dim - column);
}

void
rw_pool_tiles (RwWalk *walk, RwSpan span)
{
  size_t dim = span.lookup->table.dim, n_bags = span.end - span.begin;
  bool is_one_tile = dim <= MAX_TILE_VECTORS * RW_LANES && (dim & (dim - 1)) == 0;

  if (!is_one_tile)
    n_bags = n_bags / (rw_span_count_ids (span) / IDS_PER_TURN + 1) + 1;
  for (size_t bag = span.begin; bag < span.end; bag += n_bags)
    run_tiles (walk, (RwSpan){ span.lookup, bag, rw_size_min (bag + n_bags, span.end) });
}
