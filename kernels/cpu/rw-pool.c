/* Pooled lookup: plans a walk for each lookup in a range of work, and hands it to the tiles. */
#include "kernels/cpu/rw-walk.h"

/* Lookups with few ids would end before their prefetching got going. The addresses of their rows
 * are therefore listed first, in one window, so that each lookup prefetches for the next ones. */
#define WINDOW_IDS ((size_t) 1024)
#define WINDOW_ROOM (WINDOW_IDS + RW_MAX_LOOKAHEAD)

/* As many misses as a core can have under way. */
#define FIRST_ROWS ((size_t) 24)

typedef struct
{
  const RwPoolJob *job;
  RwPoolPlace end;
  RwPoolReport *report;
} Work;

/* What @work has of the lookup at @from. Past the end of the work, its lookup is NULL. */
static RwSpan
find_span (const Work *work, RwPoolPlace from)
{
  if (from.lookup >= work->job->n_lookups || from.lookup > work->end.lookup)
    return (RwSpan){ 0 };

  const RwPoolLookup *lookup = &work->job->lookups[from.lookup];
  return (RwSpan){ lookup, from.bag,
                   from.lookup == work->end.lookup ? work->end.bag : lookup->n_bags };
}

static RwSpan
find_next_span (const Work *work, RwSpan span)
{
  return find_span (work, (RwPoolPlace){ (size_t) (span.lookup - work->job->lookups) + 1, 0 });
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

RW_INLINE RwWalk
plan_walk (const RwPoolJob *job, RwSpan span)
{
  const RwRows *table = &span.lookup->table;
  bool reads_row0 = job->policy.bad_ids == RW_POOL_BAD_ID_ROW0 && table->n_rows > 0;

  return (RwWalk){ .lookup = span.lookup,
                   .ids = (uintptr_t) job->ids,
                   .ids_are_64_bit = job->ids_are_64_bit,
                   .ids_end = (size_t) span.lookup->offsets[span.lookup->n_bags],
                   .rows = (uintptr_t) table->data,
                   .stand_in = reads_row0 ? (uintptr_t) table->data : 0,
                   .n_rows = table->n_rows,
                   .stride = table->stride,
                   .distance = rw_guess_distance (table, rw_span_count_ids (span)),
                   .stream = should_stream (span.lookup) };
}

static void
take_walk (const Work *work, RwSpan span, RwWalk *walk)
{
  (span.lookup->max ? rw_pool_max : rw_pool_tiles) (walk, span);
  rw_report_span (work->job, span, walk->saw_bad_id, work->report);

  /* The caller has changed the id since it was passed over, but a sum still lacks its row. */
  if (walk->saw_bad_id && work->report->fault == RW_POOL_OK
      && work->job->policy.bad_ids == RW_POOL_BAD_ID_STOP)
    {
      work->report->fault = RW_POOL_FAULT_BAD_ID;
      work->report->value = -1;
    }
}

/* Lists the rows of @span's first ids, as many as there is @room for. A bad id gets UINT64_MAX. */
static size_t
list_rows (const RwPoolJob *job, RwSpan span, uint64_t *rows, size_t room)
{
  RwRows table = span.lookup->table;
  size_t first = rw_span_first_place (span), n_ids = rw_size_min (rw_span_count_ids (span), room);
  const void *ids = job->ids;
  bool ids_are_64_bit = job->ids_are_64_bit;

  for (size_t i = 0; i < n_ids; i++)
    {
      uint64_t id = rw_index_at (ids, ids_are_64_bit, first + i);
      rows[i] = id < table.n_rows ? (uintptr_t) table.data + id * table.stride : UINT64_MAX;
    }
  return n_ids;
}

/* Lists the rows from @span on, whichever lookups they belong to. */
static void
fill_window (const Work *work, RwSpan span, uint64_t rows[WINDOW_ROOM])
{
  size_t n_rows = 0;

  for (; span.lookup != NULL && n_rows < WINDOW_ROOM; span = find_next_span (work, span))
    n_rows += list_rows (work->job, span, rows + n_rows, WINDOW_ROOM - n_rows);
  for (size_t i = n_rows; i < rw_size_min (n_rows + RW_MAX_LOOKAHEAD, WINDOW_ROOM); i++)
    rows[i] = (uintptr_t) rows; /* prefetching it costs nothing */

  /* No id comes early enough to prefetch the first rows. */
  for (size_t i = 0; i < rw_size_min (n_rows, FIRST_ROWS); i++)
    rw_prefetch ((uintptr_t) rows[i], 1);
}

/* Pools @span and those after it that fit in a window, and returns the next. */
static RwSpan
pool_in_window (const Work *work, RwSpan span)
{
  uint64_t rows[WINDOW_ROOM];

  fill_window (work, span, rows);
  for (size_t done = 0; span.lookup != NULL && done + rw_span_count_ids (span) <= WINDOW_IDS
                        && work->report->fault == RW_POOL_OK;
       done += rw_span_count_ids (span), span = find_next_span (work, span))
    {
      /* Addresses are the ids of a table that starts at 0, and has a row at every byte. */
      RwWalk walk = plan_walk (work->job, span);
      walk.ids = (uintptr_t) (rows + done) - rw_span_first_place (span) * sizeof *rows;
      walk.ids_are_64_bit = true;
      walk.ids_end = rw_span_first_place (span) + rw_span_count_ids (span) + RW_MAX_LOOKAHEAD;
      walk.rows = 0;
      walk.n_rows = UINT64_MAX;
      walk.stride = 1;
      take_walk (work, span, &walk);
    }
  return span;
}

static RwSpan
pool_alone (const Work *work, RwSpan span)
{
  RwWalk walk = plan_walk (work->job, span);
  take_walk (work, span, &walk);
  return find_next_span (work, span);
}

void
rw_set_pool (const RwPoolJob *job, RwPoolPlace begin, RwPoolPlace end, RwPoolReport *report)
{
  Work work = { job, end, report };

  *report = (RwPoolReport){ .fault = RW_POOL_OK };
  for (RwSpan span = find_span (&work, begin); span.lookup != NULL && report->fault == RW_POOL_OK;)
    span = rw_span_count_ids (span) <= WINDOW_IDS ? pool_in_window (&work, span)
                                                  : pool_alone (&work, span);
  rw_vec_stream_fence ();
}
