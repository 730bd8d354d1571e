/* Pooled lookup: hands a range of work to the tiles, a few bags at a time, and reports faults. */
#include "kernels/cpu/rw-columns.h"
#include "kernels/cpu/rw-memory.h"
#include "kernels/cpu/rw-tile.h"

/* Rows are prefetched about this many cache lines before they are read. */
#define LOOKAHEAD_LINES 96

/* The widest tile's size. The rest of a longer row is left for its other tiles to prefetch. */
#define MAX_PREFETCH_BYTES 512

/* Tiles take turns on bags that hold about this many ids: enough to pay for the calls, and few
 * enough that a row's pages and shared cache lines are still at hand for the next tile. */
#define IDS_PER_TURN 64

/* Some of one lookup's bags. */
typedef struct
{
  const RwPoolLookup *lookup;
  size_t begin, end;
} Span;

/* The part of lookup @index that lies in the range of work; its lookup is NULL past the end. */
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
  return LOOKAHEAD_LINES / (prefetch_bytes (table) / RW_CACHE_LINE + 1);
}

/* Prefetches the rows that come too early in @span for its own tiles to do so. */
static void
prefetch_first_rows (const RwPoolJob *job, Span span)
{
  if (span.begin >= span.end)
    return;

  const RwRows *table = &span.lookup->table;
  size_t n_ids = count_ids (span.lookup, span.begin, span.end);
  size_t n_rows = rw_size_min (n_ids, choose_lookahead (table)), n_bytes = prefetch_bytes (table);
  size_t first = (size_t) span.lookup->offsets[span.begin];

  for (size_t place = first; place < first + n_rows; place++)
    {
      uint64_t id = rw_index_at (job->ids, job->ids_are_64_bit, place);
      rw_prefetch ((uintptr_t) table->data + id * table->stride, n_bytes);
    }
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
plan_walk (const RwPoolJob *job, Span span)
{
  static const float unit_weight = 1;
  const RwPoolLookup *lookup = span.lookup;
  const float *weights = lookup->id_weights != NULL ? lookup->id_weights : lookup->position_weights;
  size_t lookahead = choose_lookahead (&lookup->table),
         ids_end = (size_t) lookup->offsets[span.end];

  return (RwWalk){
    .lookup = lookup,
    .ids = job->ids,
    .ids_are_64_bit = job->ids_are_64_bit,
    .lookahead = lookahead,
    .prefetch_end = ids_end - rw_size_min (lookahead, ids_end),
    .longest_bag = lookup->position_weights != NULL ? lookup->n_positions : SIZE_MAX,
    .bad_ids_read_row0 = job->bad_ids == RW_POOL_BAD_ID_ROW0 && lookup->table.n_rows > 0,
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

/* Returns the first bag that reads a bad id, which it stores in @bad_id. */
static size_t
find_bad_id (const RwWalk *walk, Span bags, int64_t *bad_id)
{
  for (size_t bag = bags.begin; bag < bags.end; bag++)
    {
      size_t first = (size_t) bags.lookup->offsets[bag];
      size_t length = rw_size_min (count_ids (bags.lookup, bag, bag + 1), walk->longest_bag);

      for (size_t place = first; place < first + length; place++)
        {
          uint64_t id = rw_index_at (walk->ids, walk->ids_are_64_bit, place);
          if (id >= bags.lookup->table.n_rows)
            {
              *bad_id = (int64_t) id;
              return bag;
            }
        }
    }
  return bags.end;
}

static void
pool_turn (const RwPoolJob *job, const RwWalk *walk, Span bags, RwPoolReport *report)
{
  size_t stop = job->truncate ? bags.end : find_long_bag (bags);
  size_t n_bad_ids = rw_set_pool_tiles (walk, bags.begin, stop);
  RwPoolFault fault = stop < bags.end ? RW_POOL_FAULT_LONG_BAG : RW_POOL_OK;

  if (n_bad_ids > 0 && job->bad_ids == RW_POOL_BAD_ID_STOP)
    {
      fault = RW_POOL_FAULT_BAD_ID;
      stop = find_bad_id (walk, bags, &report->id);
      bags.end = stop + 1;
    }
  else
    report->n_bad_ids += n_bad_ids;

  if (job->truncate)
    report->n_truncated_bags += count_long_bags (bags);
  if (fault != RW_POOL_OK)
    {
      report->fault = fault;
      report->place = (RwPoolPlace){ (size_t) (bags.lookup - job->lookups), stop };
    }
}

static void
pool_span (const RwPoolJob *job, Span span, RwPoolReport *report)
{
  if (span.begin >= span.end)
    return;

  const RwWalk walk = plan_walk (job, span);
  size_t mean_length = count_ids (span.lookup, span.begin, span.end) / (span.end - span.begin);
  size_t n_bags = IDS_PER_TURN / (mean_length + 1) + 1;

  for (size_t bag = span.begin; bag < span.end && report->fault == RW_POOL_OK; bag += n_bags)
    pool_turn (job, &walk, (Span){ span.lookup, bag, rw_size_min (bag + n_bags, span.end) },
               report);
}

void
rw_set_pool (const RwPoolJob *job, RwPoolPlace begin, RwPoolPlace end, RwPoolReport *report)
{
  Span span = find_span (job, begin.lookup, begin, end);

  *report = (RwPoolReport){ .fault = RW_POOL_OK };
  prefetch_first_rows (job, span);

  for (size_t i = begin.lookup; span.lookup != NULL && report->fault == RW_POOL_OK; i++)
    {
      Span next = find_span (job, i + 1, begin, end);

      prefetch_first_rows (job, next);
      pool_span (job, span, report);
      span = next;
    }
  rw_vec_stream_fence ();
}
