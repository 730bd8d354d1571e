/* Pooled lookup.
 *
 * A bag is summed a tile at a time: a run of columns whose sums fit in registers. A tile walks the
 * bag's ids once, and as it reads each row it prefetches the same columns of a row further down
 * the ids, whichever bag that is in. Every column adds its rows in the bag's order, so the result
 * depends neither on the tiles nor on how threads split the work. */
#include "kernels/cpu/rw-columns.h"
#include "kernels/cpu/rw-memory.h"
#include "kernels/cpu/rw-set.h"

#define MAX_TILE_VECTORS 8
#define UNROLL_TILE _Pragma ("GCC unroll 8")

/* Rows are prefetched about this many cache lines before they are read. */
#define LOOKAHEAD_LINES 64

/* Quantised rows' biases are summed apart from their codes, which saves an addition per vector.
 * The two sums grow with opposite signs, so they are joined after this many rows, before the
 * cancellation costs precision. */
#define BIAS_RUN 32

/* What stays the same over one lookup's bags. */
typedef struct
{
  RwRows table;
  const void *ids;
  bool ids_are_64_bit;
  bool bad_ids_read_row0;
  size_t lookahead;    /* in ids */
  size_t prefetch_end; /* the first place with nothing that far ahead of it */
  size_t weight_step;  /* 0 if every id has the same weight */
  const RwPoolTarget *targets;
  size_t n_targets;
  bool stream;
} Walk;

typedef struct
{
  size_t index;
  size_t begin, end; /* places in the ids */
  const float *weights;
  float divisor;
} Bag;

/* All but @column are constants, except in a row's last tile, whose one vector may be partial. */
typedef struct
{
  RwRowFormat format;
  size_t column, n_vectors, columns_per_vector;
} Tile;

RW_INLINE uint64_t
id_at (const Walk *walk, size_t place)
{
  return rw_index_at (walk->ids, walk->ids_are_64_bit, place);
}

RW_INLINE uintptr_t
row_address (const RwRows *table, uint64_t id)
{
  return (uintptr_t) table->data + id * table->stride;
}

/* Scale and bias lie next to the first tile or the last. */
RW_INLINE void
prefetch_tile (Tile tile, uintptr_t row)
{
  rw_prefetch (row + rw_row_code_bytes (tile.format, tile.column),
               rw_row_bytes (tile.format, tile.n_vectors * tile.columns_per_vector));
}

RW_INLINE void
add_row (Tile tile, const uint8_t *row, size_t dim, float weight, RwVec *sums, float *bias)
{
  const uint8_t *source = row + rw_column_offset (tile.format, tile.column);
  size_t vector_bytes = rw_row_code_bytes (tile.format, RW_LANES);

  if (rw_row_is_quantised (tile.format))
    {
      RwScaleBias pair = rw_row_load_scale_bias (tile.format, row, dim);
      *bias += weight * pair.bias;
      weight *= pair.scale;
    }

  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    {
      RwVec values
          = rw_columns_load (tile.format, source + v * vector_bytes, tile.columns_per_vector);
      sums[v] = rw_vec_multiply_add (values, rw_vec_splat (weight), sums[v]);
    }
}

/* Adds the bag's rows to @sums, and returns how many ids were bad. */
RW_INLINE size_t
sum_tile (Tile tile, const Walk *walk, const Bag *bag, RwVec *sums)
{
  bool quantised = rw_row_is_quantised (tile.format);
  const float *weight = bag->weights;
  size_t n_bad_ids = 0;

  for (size_t place = bag->begin; place < bag->end;)
    {
      size_t run_end = quantised ? rw_size_min (place + BIAS_RUN, bag->end) : bag->end;
      float bias = 0;

      for (; place < run_end; place++, weight += walk->weight_step)
        {
          uint64_t id = id_at (walk, place);

          if (__builtin_expect (place < walk->prefetch_end, true))
            prefetch_tile (tile, row_address (&walk->table, id_at (walk, place + walk->lookahead)));
          if (__builtin_expect (id >= walk->table.n_rows, false))
            {
              n_bad_ids++;
              if (!walk->bad_ids_read_row0)
                continue;
              id = 0;
            }
          add_row (tile, walk->table.data + id * walk->table.stride, walk->table.dim, *weight, sums,
                   &bias);
        }

      if (!quantised)
        break;
      UNROLL_TILE
      for (size_t v = 0; v < tile.n_vectors; v++)
        sums[v] += bias;
    }
  return n_bad_ids;
}

RW_INLINE void
store_tile (Tile tile, const RwVec *sums, const RwPoolTarget *target, size_t bag, bool stream)
{
  uint8_t *row = target->base + bag * target->stride;

  if (target->format != RW_ROW_FP32 || tile.columns_per_vector < RW_LANES)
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
pool_tile (Tile tile, const Walk *walk, const Bag *bag)
{
  RwVec sums[MAX_TILE_VECTORS];

  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    sums[v] = rw_vec_splat (0);

  size_t n_bad_ids = sum_tile (tile, walk, bag, sums);

  UNROLL_TILE
  for (size_t v = 0; v < tile.n_vectors; v++)
    {
      sums[v] = rw_vec_sort_codes (sums[v], rw_row_value_bits (tile.format));
      if (bag->divisor > 1)
        sums[v] /= bag->divisor;
    }

  for (size_t i = 0; i < walk->n_targets; i++)
    store_tile (tile, sums, &walk->targets[i], bag->index, walk->stream);
  return n_bad_ids;
}

/* Returns how many ids were bad; every tile finds the same number. */
RW_INLINE size_t
pool_bag (RwRowFormat format, const Walk *walk, const Bag *bag)
{
  size_t dim = walk->table.dim, column = 0, n_bad_ids = 0;

  UNROLL_TILE
  for (size_t n_vectors = MAX_TILE_VECTORS; n_vectors > 0; n_vectors /= 2)
    for (; column + n_vectors * RW_LANES <= dim; column += n_vectors * RW_LANES)
      n_bad_ids = pool_tile ((Tile){ format, column, n_vectors, RW_LANES }, walk, bag);
  if (column < dim)
    n_bad_ids = pool_tile ((Tile){ format, column, 1, dim % RW_LANES }, walk, bag);
  return n_bad_ids;
}

typedef size_t (*PoolBagFunc) (const Walk *walk, const Bag *bag);

#define DEFINE_POOL_BAG(format)                                      \
  static size_t pool_bag_##format (const Walk *walk, const Bag *bag) \
  {                                                                  \
    return pool_bag (format, walk, bag);                             \
  }
#define LIST_POOL_BAG(format) [format] = pool_bag_##format,

RW_FOR_EACH_FORMAT (DEFINE_POOL_BAG)

static const PoolBagFunc pool_bag_funcs[] = { RW_FOR_EACH_FORMAT (LIST_POOL_BAG) };

/* The bags of one lookup that are in a range of work. */
typedef struct
{
  const RwPoolLookup *lookup;
  size_t begin, end;
} Span;

static Span
find_span (const RwPoolJob *job, size_t index, RwPoolPlace begin, RwPoolPlace end)
{
  if (index >= job->n_lookups || index > end.lookup)
    return (Span){ 0 };

  const RwPoolLookup *lookup = &job->lookups[index];
  return (Span){ lookup, index == begin.lookup ? begin.bag : 0,
                 index == end.lookup ? end.bag : lookup->n_bags };
}

static size_t
choose_lookahead (const RwRows *table)
{
  size_t n_lines = (rw_row_bytes (table->format, table->dim) + RW_CACHE_LINE - 1) / RW_CACHE_LINE;
  return n_lines > 0 && n_lines < LOOKAHEAD_LINES ? LOOKAHEAD_LINES / n_lines : 1;
}

/* Prefetches the rows that come too early in @span for its own tiles to do so. */
static void
prefetch_span_start (const RwPoolJob *job, Span span)
{
  if (span.begin >= span.end)
    return;

  const RwRows *table = &span.lookup->table;
  size_t row_bytes = rw_row_bytes (table->format, table->dim);
  size_t begin = (size_t) span.lookup->offsets[span.begin];
  size_t end = (size_t) span.lookup->offsets[span.end];

  end = rw_size_min (end, begin + choose_lookahead (table));
  for (size_t place = begin; place < end; place++)
    rw_prefetch (row_address (table, rw_index_at (job->ids, job->ids_are_64_bit, place)),
                 rw_size_min (row_bytes, LOOKAHEAD_LINES * RW_CACHE_LINE));
}

static bool
should_stream (const RwPoolLookup *lookup)
{
  for (size_t i = 0; i < lookup->n_targets; i++)
    if (!rw_should_stream (lookup->targets[i].base, lookup->targets[i].stride, lookup->n_bags,
                           lookup->table.dim * sizeof (float)))
      return false;
  return true;
}

static Walk
plan_walk (const RwPoolJob *job, Span span)
{
  const RwPoolLookup *lookup = span.lookup;
  size_t lookahead = choose_lookahead (&lookup->table);
  size_t ids_end = (size_t) lookup->offsets[span.end];

  return (Walk){
    .table = lookup->table,
    .ids = job->ids,
    .ids_are_64_bit = job->ids_are_64_bit,
    .bad_ids_read_row0 = job->bad_ids == RW_POOL_BAD_ID_ROW0 && lookup->table.n_rows > 0,
    .lookahead = lookahead,
    .prefetch_end = ids_end > lookahead ? ids_end - lookahead : 0,
    .weight_step = lookup->id_weights != NULL || lookup->position_weights != NULL,
    .targets = lookup->targets,
    .n_targets = lookup->n_targets,
    .stream = should_stream (lookup),
  };
}

static int64_t
find_bad_id (const Walk *walk, const Bag *bag)
{
  size_t place = bag->begin;

  while (place + 1 < bag->end && id_at (walk, place) < walk->table.n_rows)
    place++;
  return (int64_t) id_at (walk, place);
}

/* Returns the fault that stopped it, if any, and then sets the report's bag and id. */
static RwPoolFault
pool_span (const RwPoolJob *job, Span span, RwPoolReport *report)
{
  static const float unit_weight = 1;
  const RwPoolLookup *lookup = span.lookup;
  const Walk walk = plan_walk (job, span);
  PoolBagFunc pool_one_bag = pool_bag_funcs[lookup->table.format];

  for (size_t i = span.begin; i < span.end; i++)
    {
      Bag bag
          = { i, (size_t) lookup->offsets[i], (size_t) lookup->offsets[i + 1], &unit_weight, 1 };

      if (lookup->id_weights != NULL)
        bag.weights = lookup->id_weights + bag.begin;
      else if (lookup->position_weights != NULL)
        bag.weights = lookup->position_weights;

      if (lookup->position_weights != NULL && bag.end - bag.begin > lookup->n_positions)
        {
          if (!job->truncate)
            {
              report->place.bag = i;
              return RW_POOL_FAULT_LONG_BAG;
            }
          bag.end = bag.begin + lookup->n_positions;
          report->n_truncated_bags++;
        }
      if (lookup->mean)
        bag.divisor = (float) (bag.end - bag.begin);

      size_t n_bad_ids = pool_one_bag (&walk, &bag);
      if (n_bad_ids > 0 && job->bad_ids == RW_POOL_BAD_ID_STOP)
        {
          report->place.bag = i;
          report->id = find_bad_id (&walk, &bag);
          return RW_POOL_FAULT_BAD_ID;
        }
      report->n_bad_ids += n_bad_ids;
    }
  return RW_POOL_OK;
}

void
rw_set_pool (const RwPoolJob *job, RwPoolPlace begin, RwPoolPlace end, RwPoolReport *report)
{
  Span span = find_span (job, begin.lookup, begin, end);

  *report = (RwPoolReport){ .fault = RW_POOL_OK };
  prefetch_span_start (job, span);

  for (size_t index = begin.lookup; span.lookup != NULL; index++)
    {
      Span next = find_span (job, index + 1, begin, end);

      prefetch_span_start (job, next);
      if (span.begin < span.end)
        report->fault = pool_span (job, span, report);
      if (report->fault != RW_POOL_OK)
        {
          report->place.lookup = index;
          break;
        }
      span = next;
    }
  rw_vec_stream_fence ();
}
