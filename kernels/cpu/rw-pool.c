/* Pooled lookup: hands a range of work to the tiles, a few bags at a time, and reports faults.
 *
 * The constants here and in rw-tile.c suit a Zen 3 with AVX2 and a Zen 5 with AVX-512. Prefetching
 * is plain because on the Zen 5 each of these gains under 3%, or loses: non-temporal and L2-only
 * hints, a second and earlier prefetch of each row, prefetches spread among a row's loads or
 * gathered for a bag, and a loop with no weights. */
#include "kernels/cpu/rw-columns.h"
#include "kernels/cpu/rw-memory.h"
#include "kernels/cpu/rw-tile.h"

#define VECTOR_IS_A_LINE (sizeof (RwVec) == RW_CACHE_LINE)

/* Rows are prefetched about this many bytes of cache before they are read. Wider vectors get
 * through them sooner. */
#define LOOKAHEAD_BYTES (VECTOR_IS_A_LINE ? 10240 : 7168)

/* The rest of a longer row is left for the processor to follow, or for other tiles to prefetch. */
#define MAX_PREFETCH_BYTES 512

/* Tiles take turns on bags that hold about this many ids: enough to pay for the calls, and few
 * enough that a row's pages and shared cache lines are still at hand for the next tile. */
#define IDS_PER_TURN ((size_t) 128)

/* The pages of a table up to this size stay in the TLB. */
#define TLB_REACH_BYTES ((uint64_t) 4 << 20)

/* With fewer ids than this, most of a bag's instructions are not about its rows. */
#define SHORT_BAG 4

/* Some of one lookup's bags. */
typedef struct
{
  const RwPoolLookup *lookup;
  size_t begin, end;
} Span;

/* The bags that the tiles get in one call, and the rest of their lookup's part of the work. */
typedef struct
{
  Span bags; /* its lookup is NULL past the end of the work */
  size_t span_end, bags_per_turn;
  bool is_first, touches_pages;
} Turn;

static size_t
count_ids (const RwPoolLookup *lookup, size_t begin, size_t end)
{
  return (size_t) (lookup->offsets[end] - lookup->offsets[begin]);
}

static size_t
prefetch_bytes (const RwRows *table)
{
  return rw_size_min (rw_row_bytes (table->format, table->dim), MAX_PREFETCH_BYTES);
}

static size_t
choose_lookahead (const RwRows *table)
{
  return LOOKAHEAD_BYTES / (prefetch_bytes (table) + RW_CACHE_LINE);
}

/* A prefetch that misses the TLB holds up the instructions behind it, so page walks overlap only
 * where prefetches are close together. Unpacking codes, or ending a bag, spreads them out. Vectors
 * of a whole line leave so few instructions between them that a burst only costs time. */
static bool
should_touch_pages (const RwRows *table, size_t mean_length)
{
  return !VECTOR_IS_A_LINE && table->n_rows * table->stride > TLB_REACH_BYTES
         && (rw_row_is_quantised (table->format) || mean_length < SHORT_BAG);
}

/* The first turn at or after @from, in the work that stops at @end. */
static Turn
find_first_turn (const RwPoolJob *job, RwPoolPlace from, RwPoolPlace end)
{
  for (; from.lookup < job->n_lookups && from.lookup <= end.lookup; from.lookup++, from.bag = 0)
    {
      const RwPoolLookup *lookup = &job->lookups[from.lookup];
      size_t span_end = from.lookup == end.lookup ? end.bag : lookup->n_bags;
      if (from.bag >= span_end)
        continue;

      size_t mean_length = count_ids (lookup, from.bag, span_end) / (span_end - from.bag);
      size_t n_bags = IDS_PER_TURN / (mean_length + 1) + 1;
      return (Turn){ { lookup, from.bag, rw_size_min (from.bag + n_bags, span_end) },
                     span_end,
                     n_bags,
                     .is_first = true,
                     .touches_pages = should_touch_pages (&lookup->table, mean_length) };
    }
  return (Turn){ 0 };
}

static Turn
find_next_turn (const RwPoolJob *job, Turn turn, RwPoolPlace end)
{
  if (turn.bags.end == turn.span_end)
    return find_first_turn (job, (RwPoolPlace){ turn.bags.lookup - job->lookups + 1, 0 }, end);

  turn.bags.begin = turn.bags.end;
  turn.bags.end = rw_size_min (turn.bags.end + turn.bags_per_turn, turn.span_end);
  turn.is_first = false;
  return turn;
}

RW_INLINE uintptr_t
find_row (const RwPoolJob *job, const RwRows *table, size_t place)
{
  return (uintptr_t) table->data
         + rw_index_at (job->ids, job->ids_are_64_bit, place) * table->stride;
}

/* Prefetches what the turn's own tiles cannot: its pages, and the first rows of a lookup. */
static void
prepare_turn (const RwPoolJob *job, Turn turn)
{
  const RwPoolLookup *lookup = turn.bags.lookup;
  if (lookup == NULL)
    return;

  const RwRows *table = &lookup->table;
  size_t first = (size_t) lookup->offsets[turn.bags.begin];
  size_t n_rows
      = rw_size_min (count_ids (lookup, turn.bags.begin, turn.bags.end), 2 * IDS_PER_TURN);

  if (turn.touches_pages)
    for (size_t place = first; place < first + n_rows; place++)
      __builtin_prefetch ((const void *) find_row (job, table, place), 0, 1);
  if (turn.is_first)
    for (size_t i = 0, n = rw_size_min (n_rows, choose_lookahead (table)); i < n; i++)
      rw_prefetch (find_row (job, table, first + i), prefetch_bytes (table));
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

static RwWalk
plan_walk (const RwPoolJob *job, Turn turn)
{
  static const float unit_weight = 1;
  const RwPoolLookup *lookup = turn.bags.lookup;
  const float *weights = lookup->id_weights != NULL ? lookup->id_weights : lookup->position_weights;

  return (RwWalk){
    .lookup = lookup,
    .table = lookup->table,
    .ids = job->ids,
    .ids_are_64_bit = job->ids_are_64_bit,
    .lookahead = choose_lookahead (&lookup->table),
    .ids_end = (size_t) lookup->offsets[turn.span_end],
    .longest_bag = lookup->position_weights != NULL ? lookup->n_positions : SIZE_MAX,
    .bad_ids_read_row0 = job->policy.bad_ids == RW_POOL_BAD_ID_ROW0 && lookup->table.n_rows > 0,
    .stream = should_stream (lookup),
    .weights = weights != NULL ? weights : &unit_weight,
    .weights_per_place = lookup->id_weights != NULL,
    .weight_step = weights != NULL,
  };
}

/* Returns the first bag that is longer than its position weights, or the end. */
static size_t
find_long_bag (Span bags)
{
  if (bags.lookup->position_weights != NULL)
    for (size_t bag = bags.begin; bag < bags.end; bag++)
      if (count_ids (bags.lookup, bag, bag + 1) > bags.lookup->n_positions)
        return bag;
  return bags.end;
}

static size_t
count_long_bags (Span bags)
{
  size_t count = 0;

  for (; (bags.begin = find_long_bag (bags)) < bags.end; bags.begin++)
    count++;
  return count;
}

/* Counts the bad ids in one bag, short of any truncation, and stores the first in @bad_id. */
RW_INLINE size_t
count_bad_ids (const RwPoolJob *job, const RwPoolLookup *lookup, size_t bag, int64_t *bad_id)
{
  size_t first = (size_t) lookup->offsets[bag], length = count_ids (lookup, bag, bag + 1),
         count = 0;
  if (lookup->position_weights != NULL)
    length = rw_size_min (length, lookup->n_positions);

  for (size_t place = first; place < first + length; place++)
    {
      uint64_t id = rw_index_at (job->ids, job->ids_are_64_bit, place);
      if (id >= lookup->table.n_rows && count++ == 0)
        *bad_id = (int64_t) id;
    }
  return count;
}

/* Where the work on @bags ends: at a long bag, unless the policy truncates those. */
static size_t
find_stop (const RwPoolJob *job, Span bags)
{
  return job->policy.truncate ? bags.end : find_long_bag (bags);
}

/* Applies the policy to @bags, of which those before @stop hold @n_bad_ids. */
static void
report_bags (const RwPoolJob *job, Span bags, size_t stop, size_t n_bad_ids, RwPoolReport *report)
{
  if (n_bad_ids > 0 && job->policy.bad_ids == RW_POOL_BAD_ID_STOP)
    {
      report->fault = RW_POOL_FAULT_BAD_ID;
      stop = bags.begin;
      while (count_bad_ids (job, bags.lookup, stop, &report->value) == 0 && stop + 1 < bags.end)
        stop++;
      bags.end = stop + 1;
    }
  else
    {
      report->n_bad_ids += n_bad_ids;
      if (stop < bags.end)
        {
          report->fault = RW_POOL_FAULT_LONG_BAG;
          report->value = (int64_t) count_ids (bags.lookup, stop, stop + 1);
        }
    }

  if (job->policy.truncate)
    report->n_truncated_bags += count_long_bags (bags);
  if (report->fault != RW_POOL_OK)
    report->place = (RwPoolPlace){ (size_t) (bags.lookup - job->lookups), stop };
}

static bool
is_one_hot (Span bags)
{
  if (count_ids (bags.lookup, bags.begin, bags.end) != bags.end - bags.begin)
    return false;

  size_t all_bits = 0;
#pragma GCC unroll 4
  for (size_t bag = bags.begin; bag < bags.end; bag++)
    all_bits |= count_ids (bags.lookup, bag, bag + 1);
  for (size_t i = 0; i < bags.lookup->n_targets; i++)
    if (bags.lookup->targets[i].format != RW_ROW_FP32)
      return false;
  return all_bits == 1;
}

void
rw_set_pool (const RwPoolJob *job, RwPoolPlace begin, RwPoolPlace end, RwPoolReport *report)
{
  Turn turn = find_first_turn (job, begin, end);
  RwWalk walk = { 0 };

  *report = (RwPoolReport){ .fault = RW_POOL_OK };
  prepare_turn (job, turn);
  while (turn.bags.lookup != NULL && report->fault == RW_POOL_OK)
    {
      Turn next = find_next_turn (job, turn, end);

      prepare_turn (job, next);
      if (turn.is_first)
        walk = plan_walk (job, turn);
      walk.is_one_hot = walk.longest_bag > 0 && is_one_hot (turn.bags);
      size_t stop = find_stop (job, turn.bags);
      size_t n_bad_ids = walk.lookup->max ? rw_set_pool_max (&walk, turn.bags.begin, stop)
                                          : rw_set_pool_tiles (&walk, turn.bags.begin, stop);
      report_bags (job, turn.bags, stop, n_bad_ids, report);
      turn = next;
    }
  rw_vec_stream_fence ();
}

void
rw_set_check (const RwPoolJob *job, RwPoolReport *report)
{
  *report = (RwPoolReport){ .fault = RW_POOL_OK };
  for (size_t i = 0; i < job->n_lookups && report->fault == RW_POOL_OK; i++)
    {
      Span bags = { &job->lookups[i], 0, job->lookups[i].n_bags };
      size_t stop = find_stop (job, bags), n_bad_ids = 0;
      int64_t bad_id;
      for (size_t bag = 0; bag < stop; bag++)
        n_bad_ids += count_bad_ids (job, bags.lookup, bag, &bad_id);
      report_bags (job, bags, stop, n_bad_ids, report);
    }
}
