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

/* As FBGEMM deals ids to ranks, which takes them as unsigned. */
static const gint64 *
find_sorted_segment (const RwIdMap *self, guint64 id)
{
  if (self->n_segments == 1)
    return self->segments;

  guint64 bucket = self->ids_per_bucket > 0 ? id / self->ids_per_bucket : self->n_segments;
  if (bucket >= self->n_segments)
    bucket = id % self->n_segments;
  return &self->segments[bucket];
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
          gint64 next = MIN (slots[i] + half, lasts[i]);
          slots[i] += (next - slots[i]) & -(gint64) (sorted[MAX (next, 1) - 1] < ids[i]);
          __builtin_prefetch (
              (const void *) ((guintptr) sorted + (slots[i] + length / 2 - 1) * sizeof *sorted));
        }
    }
}

/* A search may read damaged slots on its way. If the two slots that it ends between are sound, its
 * answer is right all the same. */
static const RwWeight *
map_sorted_group (const RwIdMap *self, const RwWeight *raw_ids, const RwWeight *rows, gint64 *ids,
                  gsize n_ids)
{
  gint64 slots[GROUP], misses[GROUP], longest = 0;
  for (gsize i = 0; i < n_ids; i++)
    {
      const gint64 *segment = find_sorted_segment (self, ids[i]);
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
    ids[i] = get_values (raw_ids)[slots[i]] == ids[i] ? get_values (rows)[slots[i]] : misses[i];
  return NULL;
}

static guint64
rotate (guint64 bits, int count)
{
  return bits << count | bits >> (64 - count);
}

static guint64
avalanche (guint64 bits)
{
  bits = (bits ^ bits >> 33) * 0xff51afd7ed558ccdU;
  bits = (bits ^ bits >> 33) * 0xc4ceb9fe1a85ec53U;
  return bits ^ bits >> 33;
}

/* MurmurHash3 x64-128, with seed 0, of the id and eight zero bytes; the halves are XORed. */
static guint64
hash_id (guint64 id)
{
  guint64 low = rotate (id * 0x87c37b91114253d5U, 31) * 0x4cf5ad432745937fU;
  low = rotate (low, 27) * 5 + 0x52dce729;
  guint64 high = (low * 5 + 0x38495ab5) ^ 16;
  low = (low ^ 16) + high;
  high = avalanche (high + low);
  low = avalanche (low) + high;
  return low ^ (high + low);
}

/* Where an id is looked for: the slots from @first that are not reserved, starting at @start. */
typedef struct
{
  gint64 key;
  guint64 hash, first, n_slots, start;
} Probe;

/* Division rounds down, as PyTorch's does. Gives FALSE for an id that has no bucket. */
static gboolean
start_probe (const RwIdMap *self, gint64 id, Probe *probe)
{
  gint64 divisor = (gint64) (self->ids_per_bucket > 0 ? self->ids_per_bucket : self->n_segments);
  gint64 quotient = id / divisor - (id % divisor < 0), remainder = id % divisor;
  remainder += remainder < 0 ? divisor : 0;
  guint64 bucket = self->ids_per_bucket > 0 ? quotient : remainder;
  if (bucket >= self->n_segments)
    return FALSE;

  probe->key = !self->divides_ids ? id : self->ids_per_bucket > 0 ? remainder : quotient;
  probe->hash = hash_id (probe->key);
  probe->first = self->segments[bucket];
  probe->n_slots = self->segments[bucket + 1] - probe->first - self->n_reserved_slots;
  probe->start = probe->hash % probe->n_slots;
  return TRUE;
}

/* Returns: the place of @key among @n_slots slots, or that number. */
static guint64
find_key (const gint64 *slots, guint64 n_slots, gint64 key)
{
#pragma GCC unroll 8
  for (guint64 i = 0; i < n_slots; i++)
    if (slots[i] == key)
      return i;
  return n_slots;
}

/* An empty slot does not end a probe, which wraps round its segment. Returns: the row. */
static gint64
finish_probe (const RwIdMap *self, const gint64 *raw_ids, const Probe *probe)
{
  guint64 n_probes = MIN (self->max_probe, probe->n_slots);
  guint64 n_before_end = MIN (n_probes, probe->n_slots - probe->start);
  guint64 i = find_key (raw_ids + probe->first + probe->start, n_before_end, probe->key);
  if (i < n_before_end)
    return (gint64) (probe->first + probe->start + i);

  i = find_key (raw_ids + probe->first, n_probes - n_before_end, probe->key);
  if (i < n_probes - n_before_end)
    return (gint64) (probe->first + i);
  if (self->n_reserved_slots > 0)
    return (gint64) (probe->first + probe->n_slots + probe->hash % self->n_reserved_slots);
  return (gint64) (probe->first + probe->start);
}

static gboolean
check_probe (const RwIdMap *self, RwChecks *checks, const Probe *probe)
{
  guint64 n_probes = MIN (self->max_probe, probe->n_slots);
  guint64 n_before_end = MIN (n_probes, probe->n_slots - probe->start);
  return rw_checks_pass_rows (checks, probe->first + probe->start, n_before_end)
         && rw_checks_pass_rows (checks, probe->first, n_probes - n_before_end);
}

static void
request_probe (const RwIdMap *self, RwChecks *checks, const Probe *probe)
{
  rw_checks_request_rows (checks, probe->first + probe->start,
                          MIN (self->max_probe, probe->n_slots - probe->start));
}

/* Most ids lie at or just after their first slot. For the rest, it asks for every slot at once. */
static void
prefetch_long_probe (const RwIdMap *self, const gint64 *raw_ids, const Probe *probe)
{
  const gint64 *slots = raw_ids + probe->first + probe->start;
  guint64 n_slots
      = MIN (MIN (self->max_probe, MAX_PREFETCHED_SLOTS), probe->n_slots - probe->start);
  guint64 n_near = MIN (n_slots, SLOTS_PER_LINE);
  if (find_key (slots, n_near, probe->key) == n_near)
    for (guint64 i = 2 * SLOTS_PER_LINE; i < n_slots + SLOTS_PER_LINE - 1; i += SLOTS_PER_LINE)
      __builtin_prefetch (&slots[MIN (i, n_slots - 1)]);
}

static const RwWeight *
map_hashed_group (const RwIdMap *self, const RwWeight *raw_ids, gint64 *ids, gsize n_ids)
{
  const gint64 *slots = get_values (raw_ids);
  Probe probes[GROUP];
  gboolean has_bucket[GROUP];
  for (gsize i = 0; i < n_ids; i++)
    if ((has_bucket[i] = start_probe (self, ids[i], &probes[i])))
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
      ids[i] = (guint64) ids[i] < raw_ids->rows.n_rows ? -1 : ids[i];
    else if (needs_checks && !check_probe (self, raw_ids->checks, &probes[i]))
      return raw_ids;
    else
      ids[i] = finish_probe (self, slots, &probes[i]);
  return NULL;
}

const RwWeight *
rw_id_map_apply (const RwIdMap *self, const RwTableStore *tables, gint64 *ids, gsize n_ids)
{
  const RwWeight *raw_ids = rw_table_store_get (tables, self->raw_ids);
  const RwWeight *rows = rw_table_store_get (tables, self->rows);
  const RwWeight *altered = NULL;
  for (gsize done = 0; altered == NULL && done < n_ids; done += GROUP)
    {
      gsize count = MIN (GROUP, n_ids - done);
      altered = rows != NULL ? map_sorted_group (self, raw_ids, rows, ids + done, count)
                             : map_hashed_group (self, raw_ids, ids + done, count);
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
