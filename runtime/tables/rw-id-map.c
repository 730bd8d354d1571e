/* A lookup in a large map waits for memory at every step, so ids go through each step in groups,
 * and their cache misses overlap. */
#include "runtime/tables/rw-id-map.h"

#include <inttypes.h>

#define GROUP 64
#define SLOTS_PER_LINE ((guint64) 8)
#define MAX_PREFETCHED_SLOTS 128

gboolean
rw_id_map_finish (RwIdMap *self, gint64 input_hash_size, GError **error)
{
  guint64 n_slots = self->raw_ids->rows.n_rows;
  gboolean rises = self->n_segments > 0 && self->segments[0] == 0
                   && (guint64) self->segments[self->n_segments] == n_slots;
  for (gsize i = 0; rises && i < self->n_segments; i++)
    rises = self->segments[i + 1] > self->segments[i]
            && (guint64) (self->segments[i + 1] - self->segments[i]) > self->n_reserved_slots;
  if (!rises)
    return rw_fail (error, RW_ERROR_INVALID,
                    "output_segments must rise from 0 to the zch_size of %" PRIu64
                    ", and leave each segment a slot that is not reserved",
                    n_slots);
  if (self->n_segments > RW_MAX_ID_BUCKETS)
    return rw_fail (error, RW_ERROR_LIMIT, "output_segments has more than %d segments",
                    RW_MAX_ID_BUCKETS);
  if (input_hash_size < 0)
    return rw_fail (error, RW_ERROR_INVALID, "input_hash_size cannot be negative");

  self->ids_per_bucket = rw_divide_up (input_hash_size, self->n_segments);
  return TRUE;
}

static const gint64 *
get_values (const RwWeight *weight)
{
  return (const gint64 *) weight->rows.data;
}

/* Asks the disk for all the slots that one step of search_group() reads. */
static void
request_step (RwChecks *checks, const gint64 *slots, const gint64 *lasts, gint64 half, gsize n_ids)
{
  for (gsize i = 0; i < n_ids; i++)
    rw_checks_request_rows (checks, MAX (MIN (slots[i] + half, lasts[i]), 1) - 1, 1);
}

/* Moves each of @slots to the first sorted slot from there that is not below its id, or else to its
 * place in @lasts, which is less than @length on. No branch depends on what is read. */
static void
search_group (const RwWeight *raw_ids, const gint64 *ids, gint64 *slots, const gint64 *lasts,
              gint64 length, gsize n_ids)
{
  const gint64 *sorted = get_values (raw_ids);
  gboolean is_on_demand = rw_checks_are_on_demand (raw_ids->checks);
  while (length > 1)
    {
      gint64 half = length / 2;
      if (is_on_demand)
        request_step (raw_ids->checks, slots, lasts, half, n_ids);
      length -= half;
      for (gsize i = 0; i < n_ids; i++)
        {
          slots[i] = rw_id_step_search (sorted, ids[i], slots[i], half, lasts[i]);
          __builtin_prefetch (
              (const void *) ((guintptr) sorted + (slots[i] + length / 2 - 1) * sizeof *sorted));
        }
    }
}

/* A search may read damaged slots on its way. If the two slots that it ends between are sound, its
 * answer is right all the same. */
static const RwWeight *
map_sorted_group (const RwIdSlots *self, const RwWeight *raw_ids, const RwWeight *rows, gint64 *ids,
                  gsize n_ids)
{
  gint64 slots[GROUP], misses[GROUP], longest = 0;
  for (gsize i = 0; i < n_ids; i++)
    {
      const gint64 *segment = rw_id_find_segment (self, ids[i]);
      slots[i] = segment[0];
      longest = MAX (longest, segment[1] - segment[0]);
      misses[i] = segment[1] - 1;
    }
  search_group (raw_ids, ids, slots, misses, longest, n_ids);

  gint64 before[GROUP];
  for (gsize i = 0; i < n_ids; i++)
    {
      before[i] = MAX (slots[i] - 1, 0);
      __builtin_prefetch (&get_values (rows)[slots[i]]);
    }
  RwIntegers found = { slots, n_ids, TRUE };
  rw_checks_request_ids (rows->checks, found);
  if (!rw_checks_pass_ids (raw_ids->checks, found)
      || !rw_checks_pass_ids (raw_ids->checks, (RwIntegers){ before, n_ids, TRUE }))
    return raw_ids;
  if (!rw_checks_pass_ids (rows->checks, found))
    return rows;

  for (gsize i = 0; i < n_ids; i++)
    ids[i] = rw_id_finish_search (self, ids[i], slots[i], misses[i]);
  return NULL;
}

static gboolean
check_probe (const RwIdSlots *self, RwChecks *checks, const RwIdProbe *probe)
{
  guint64 n_probes = MIN (self->max_probe, probe->n_slots);
  guint64 n_before_end = MIN (n_probes, probe->n_slots - probe->start);
  return rw_checks_pass_rows (checks, probe->first + probe->start, n_before_end)
         && rw_checks_pass_rows (checks, probe->first, n_probes - n_before_end);
}

static void
request_probe (const RwIdSlots *self, RwChecks *checks, const RwIdProbe *probe)
{
  rw_checks_request_rows (checks, probe->first + probe->start,
                          MIN (self->max_probe, probe->n_slots - probe->start));
}

/* Most ids lie at or just after their first slot. For the rest, it asks for every slot at once. */
static void
prefetch_long_probe (const RwIdSlots *self, const gint64 *raw_ids, const RwIdProbe *probe)
{
  const gint64 *slots = raw_ids + probe->first + probe->start;
  guint64 n_slots
      = MIN (MIN (self->max_probe, MAX_PREFETCHED_SLOTS), probe->n_slots - probe->start);
  guint64 n_near = MIN (n_slots, SLOTS_PER_LINE);
  if (rw_id_find_key (slots, n_near, probe->key) == n_near)
    for (guint64 i = 2 * SLOTS_PER_LINE; i < n_slots + SLOTS_PER_LINE - 1; i += SLOTS_PER_LINE)
      __builtin_prefetch (&slots[MIN (i, n_slots - 1)]);
}

static const RwWeight *
map_hashed_group (const RwIdSlots *self, const RwWeight *raw_ids, gint64 *ids, gsize n_ids)
{
  const gint64 *slots = get_values (raw_ids);
  RwIdProbe probes[GROUP];
  gboolean has_bucket[GROUP];
  for (gsize i = 0; i < n_ids; i++)
    if ((has_bucket[i] = rw_id_start_probe (self, ids[i], &probes[i])))
      {
        __builtin_prefetch (&slots[probes[i].first + probes[i].start]);
        __builtin_prefetch (
            &slots[probes[i].first + MIN (probes[i].start + SLOTS_PER_LINE, probes[i].n_slots)]);
      }
  gboolean is_on_demand = rw_checks_are_on_demand (raw_ids->checks);
  for (gsize i = 0; i < n_ids; i++)
    if (has_bucket[i] && is_on_demand)
      request_probe (self, raw_ids->checks, &probes[i]);
    else if (has_bucket[i])
      prefetch_long_probe (self, slots, &probes[i]);

  gboolean needs_checks = rw_checks_are_pending (raw_ids->checks, n_ids);
  for (gsize i = 0; i < n_ids; i++)
    if (!has_bucket[i])
      ids[i] = rw_id_refuse (self, ids[i]);
    else if (needs_checks && !check_probe (self, raw_ids->checks, &probes[i]))
      return raw_ids;
    else
      ids[i] = rw_id_finish_probe (self, &probes[i]);
  return NULL;
}

RwIdSlots
rw_id_map_view (const RwIdMap *self, gconstpointer raw_ids, gconstpointer rows,
                const gint64 *segments)
{
  return (RwIdSlots){
    .raw_ids = raw_ids,
    .rows = rows,
    .segments = segments,
    .n_segments = self->n_segments,
    .ids_per_bucket = self->ids_per_bucket,
    .max_probe = self->max_probe,
    .n_reserved_slots = self->n_reserved_slots,
    .divides_ids = self->divides_ids,
  };
}

const RwWeight *
rw_id_map_apply (const RwIdMap *self, const RwTableStore *tables, gint64 *ids, gsize n_ids)
{
  const RwWeight *raw_ids = rw_table_store_get (tables, self->raw_ids);
  const RwWeight *rows = rw_table_store_get (tables, self->rows);
  RwIdSlots slots = rw_id_map_view (self, raw_ids->rows.data, rows != NULL ? rows->rows.data : NULL,
                                    self->segments);
  const RwWeight *altered = NULL;
  for (gsize done = 0; altered == NULL && done < n_ids; done += GROUP)
    {
      gsize count = MIN (GROUP, n_ids - done);
      altered = rows != NULL ? map_sorted_group (&slots, raw_ids, rows, ids + done, count)
                             : map_hashed_group (&slots, raw_ids, ids + done, count);
    }
  return altered;
}

gint64 *
rw_id_map_list_owners (const RwIdMap *self, const RwTableStore *tables, GError **error)
{
  const RwWeight *raw_ids = rw_table_store_get (tables, self->raw_ids);
  const RwWeight *rows = rw_table_store_get (tables, self->rows);
  guint64 n_slots = raw_ids->rows.n_rows;
  gint64 *owners = rw_try_allocate (n_slots, sizeof *owners, error);
  if (owners == NULL)
    return NULL;

  memset (owners, 0, n_slots * sizeof *owners);
  for (guint64 slot = 0; slot < n_slots; slot++)
    {
      guint64 row = rows != NULL ? (guint64) get_values (rows)[slot] : slot;
      if (row < n_slots)
        owners[row] = get_values (raw_ids)[slot];
    }
  return owners;
}
