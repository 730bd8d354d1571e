#include "runtime/tables/rw-checksums.h"

#include "runtime/wire/rw-fail.h"

#include <stdatomic.h>
#include <xxhash.h>

/* A lookup also checks a block that it does not need for every so many ids: see sweep(). */
#define IDS_PER_SWEPT_BLOCK 64

/* A long run of rows that are loaded on demand is requested this many blocks ahead. */
#define BLOCKS_AHEAD 256

struct _RwChecks
{
  atomic_uint references; /* GLib's own counts would hide from ThreadSanitizer */
  GBytes *rows, *stored;
  guint64 checksum;
  RwBlockRange blocks;
  gsize row_stride;
  guint64 lead, n_rows; /* the rows in use start @lead rows into the first block */

  RwOnDemand *on_demand;    /* nullable; with it, no block ever passes for good */
  const RwFileWatch *watch; /* likewise */
  atomic_size_t n_unchecked, next_to_sweep;
  atomic_bool has_passed[]; /* for each block */
};

RwBlockRange
rw_blob_find_blocks (const RwBlob *blob, guint64 first_row, guint64 n_rows)
{
  guint shift = blob->has.block_rows ? g_bit_nth_lsf (blob->block_rows, -1) : 62;
  guint64 first = first_row >> shift, end = ((first_row + n_rows - 1) >> shift) + 1;
  return (RwBlockRange){ shift, first, end - first, first << shift,
                         MIN (end << shift, (guint64) blob->rows) - (first << shift) };
}

guint64
rw_blob_find_end (const RwBlob *blob)
{
  if (!blob->has.block_rows)
    return blob->offset + blob->bytes;
  return rw_blob_locate_checksums (blob)
         + rw_blob_find_blocks (blob, 0, blob->rows).n_blocks * sizeof (guint64);
}

RwChecks *
rw_checks_new (const RwBlob *blob, guint64 first_row, guint64 n_rows, GBytes *rows, GBytes *stored,
               GError **error)
{
  RwBlockRange blocks = rw_blob_find_blocks (blob, first_row, n_rows);
  RwChecks *self = g_try_malloc0 (sizeof *self + blocks.n_blocks * sizeof (atomic_bool));
  if (self == NULL)
    return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory to check its blocks");

  *self = (RwChecks){
    .references = 1,
    .rows = g_bytes_ref (rows),
    .stored = stored != NULL ? g_bytes_ref (stored) : NULL,
    .checksum = blob->checksum,
    .blocks = blocks,
    .row_stride = blob->row_stride,
    .lead = first_row - blocks.first_row,
    .n_rows = n_rows,
    .n_unchecked = blocks.n_blocks,
  };
  return self;
}

RwChecks *
rw_checks_ref (RwChecks *self)
{
  atomic_fetch_add (&self->references, 1);
  return self;
}

void
rw_checks_unref (RwChecks *self)
{
  if (atomic_fetch_sub (&self->references, 1) != 1)
    return;
  g_bytes_unref (self->rows);
  g_bytes_unref (self->stored);
  g_free (self->on_demand);
  g_free (self);
}

static const guint64 *
get_stored (const RwChecks *self)
{
  return self->stored != NULL ? g_bytes_get_data (self->stored, NULL) : NULL;
}

gboolean
rw_checks_load_on_demand (RwChecks *self, const RwFileWatch *watch, GError **error)
{
  self->watch = watch;
  self->on_demand = rw_on_demand_try_new (self->blocks.n_blocks, get_stored (self));
  return self->on_demand != NULL
         || rw_fail (error, RW_ERROR_NO_MEMORY, "no memory to keep track of its blocks");
}

gboolean
rw_checks_are_on_demand (const RwChecks *self)
{
  return self != NULL && self->on_demand != NULL;
}

gboolean
rw_checks_are_void (const RwChecks *self)
{
  return rw_checks_are_on_demand (self) && self->watch->has_changed (self->watch);
}

static RwStoredBlock
locate_block (const RwChecks *self, guint64 block)
{
  guint64 first_row = block << self->blocks.shift;
  guint64 n_rows = MIN ((guint64) 1 << self->blocks.shift, self->blocks.n_rows - first_row);
  const guint8 *rows = g_bytes_get_data (self->rows, NULL);
  return (RwStoredBlock){ block, rows + first_row * self->row_stride, n_rows * self->row_stride };
}

static gboolean
is_intact (const RwChecks *self, RwStoredBlock block)
{
  return XXH3_64bits (block.data, block.size)
         == rw_block_expect_hash (self->checksum, get_stored (self), block.index);
}

static gboolean
check_on_demand (RwChecks *self, guint64 index)
{
  if (rw_on_demand_has_just_passed (self->on_demand, index))
    return TRUE;

  RwStoredBlock block = locate_block (self, index);
  if (!rw_on_demand_fetch (self->on_demand, block) || !is_intact (self, block))
    return FALSE;
  rw_on_demand_note_pass (self->on_demand, index);
  return TRUE;
}

/* Threads that race here both hash the block, and one counts it. */
static gboolean
check_block (RwChecks *self, guint64 block)
{
  if (self->on_demand != NULL)
    return check_on_demand (self, block);
  if (!is_intact (self, locate_block (self, block)))
    return FALSE;

  if (!atomic_exchange (&self->has_passed[block], true))
    atomic_fetch_sub (&self->n_unchecked, 1);
  return TRUE;
}

/* The rows never change, so a flag orders nothing. */
static inline gboolean
passes (RwChecks *self, guint64 block)
{
  return G_LIKELY (atomic_load_explicit (&self->has_passed[block], memory_order_relaxed))
         || check_block (self, block);
}

static guint64
find_block (const RwChecks *self, guint64 row)
{
  return (self->lead + (row < self->n_rows ? row : 0)) >> self->blocks.shift;
}

static void
request_blocks (RwChecks *self, guint64 first, guint64 last)
{
  for (guint64 block = first; block <= last; block++)
    rw_on_demand_request (self->on_demand, locate_block (self, block));
}

void
rw_checks_request_rows (RwChecks *self, guint64 first_row, guint64 n_rows)
{
  if (rw_checks_are_on_demand (self) && n_rows > 0)
    request_blocks (self, find_block (self, first_row), find_block (self, first_row + n_rows - 1));
}

void
rw_checks_request_ids (RwChecks *self, RwIntegers ids)
{
  for (gsize i = 0; rw_checks_are_on_demand (self) && i < ids.length; i++)
    rw_on_demand_request (self->on_demand,
                          locate_block (self, find_block (self, rw_integers_get (ids, i))));
}

gboolean
rw_checks_pass_rows (RwChecks *self, guint64 first_row, guint64 n_rows)
{
  if (self == NULL || n_rows == 0)
    return TRUE;

  guint64 first = find_block (self, first_row), last = find_block (self, first_row + n_rows - 1);
  for (guint64 block = first; block <= last; block++)
    {
      if (self->on_demand != NULL && (block - first) % BLOCKS_AHEAD == 0)
        request_blocks (self, block, MIN (block + BLOCKS_AHEAD - 1, last));
      if (!passes (self, block))
        return FALSE;
    }
  return TRUE;
}

/* Lookups pay for each id until every block has passed, and a few rare blocks would keep that going
 * for ever. So once they have needed half of a table, they check the rest a little at a time. That
 * at most doubles what is read. A bad block is left to fail the lookup that needs it. */
static void
sweep (RwChecks *self, gsize n_blocks)
{
  if (2 * atomic_load (&self->n_unchecked) > self->blocks.n_blocks
      || atomic_load (&self->next_to_sweep) >= self->blocks.n_blocks)
    return;

  gsize first = atomic_fetch_add (&self->next_to_sweep, n_blocks);
  for (gsize block = first; block < MIN (first + n_blocks, self->blocks.n_blocks); block++)
    passes (self, block);
}

gboolean
rw_checks_are_pending (RwChecks *self, gsize n_ids)
{
  if (self == NULL || atomic_load_explicit (&self->n_unchecked, memory_order_relaxed) == 0)
    return FALSE;
  sweep (self, rw_divide_up (n_ids, IDS_PER_SWEPT_BLOCK));
  return TRUE;
}

gboolean
rw_checks_pass_ids (RwChecks *self, RwIntegers ids)
{
  if (!rw_checks_are_pending (self, ids.length))
    return TRUE;

  const guint64 lead = self->lead, n_rows = self->n_rows;
  const guint shift = self->blocks.shift;
  for (gsize i = 0; i < ids.length; i++)
    {
      guint64 id = rw_integers_get (ids, i);
      if (!passes (self, (lead + (id < n_rows ? id : 0)) >> shift))
        return FALSE;
    }
  return TRUE;
}

gboolean
rw_refuse_altered_weight (const char *name, GError **error)
{
  return rw_fail (error, RW_ERROR_CORRUPT, "weight '%s' was altered: the checksum does not match",
                  name);
}
