#include "runtime/tables/rw-on-demand.h"

#include "runtime/base/rw-memory.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* A stamp counts tenths of a second in twos. Its lowest bit says that the bytes are ready for use,
 * and not only asked for. */
typedef _Atomic guint32 Stamp;

#define READY 1U
#define STAMPS_PER_SECOND 20
#define LIFETIME STAMPS_PER_SECOND

struct _RwOnDemand
{
  const guint64 *checksums;
  guint page_shift;
  Stamp *checksum_pages; /* hundreds of blocks share each */
  Stamp blocks[];
};

RwOnDemand *
rw_on_demand_try_new (guint64 n_blocks, const guint64 *checksums)
{
  guint page_shift = g_bit_nth_lsf (sysconf (_SC_PAGESIZE), -1);
  guint64 n_pages = (n_blocks * sizeof *checksums >> page_shift) + 2;
  RwOnDemand *self = g_try_malloc0 (sizeof *self + (n_blocks + n_pages) * sizeof (Stamp));
  if (self != NULL)
    *self = (RwOnDemand){ checksums, page_shift, self->blocks + n_blocks };
  return self;
}

/* It starts late enough that a stamp of 0 is stale. */
static guint32
read_clock (void)
{
  struct timespec now;
  clock_gettime (CLOCK_MONOTONIC_COARSE, &now);
  return (guint32) (now.tv_sec * STAMPS_PER_SECOND + now.tv_nsec / 100000000 * 2 + LIFETIME);
}

static gboolean
is_fresh (const Stamp *stamp, guint32 needed_bits)
{
  guint32 value = atomic_load_explicit (stamp, memory_order_relaxed);
  return (value & needed_bits) == needed_bits && read_clock () - (value & ~READY) < LIFETIME;
}

static void
renew (Stamp *stamp, guint32 bits)
{
  atomic_store_explicit (stamp, read_clock () | bits, memory_order_relaxed);
}

static int
advise (const RwOnDemand *self, gconstpointer data, gsize size, int advice)
{
  gsize lead = (guintptr) data & (((gsize) 1 << self->page_shift) - 1);
  return madvise ((guint8 *) data - lead, lead + size, advice);
}

static Stamp *
find_checksum_page (const RwOnDemand *self, guint64 block)
{
  guintptr first = (guintptr) self->checksums, own = (guintptr) &self->checksums[block];
  return &self->checksum_pages[(own >> self->page_shift) - (first >> self->page_shift)];
}

static gboolean
request (const RwOnDemand *self, Stamp *stamp, gconstpointer data, gsize size)
{
  if (is_fresh (stamp, 0))
    return FALSE;
  renew (stamp, 0);
  advise (self, data, size, MADV_WILLNEED);
  return TRUE;
}

void
rw_on_demand_request (RwOnDemand *self, RwStoredBlock block)
{
  if (request (self, &self->blocks[block.index], block.data, block.size) && self->checksums != NULL)
    request (self, find_checksum_page (self, block.index), &self->checksums[block.index],
             sizeof *self->checksums);
}

/* Linux before 5.14 refuses this advice, and leaves the pages to be faulted in. */
static gboolean
populate (const RwOnDemand *self, gconstpointer data, gsize size)
{
  return advise (self, data, size, MADV_POPULATE_READ) == 0
         || (errno != EFAULT && errno != EHWPOISON);
}

gboolean
rw_on_demand_fetch (RwOnDemand *self, RwStoredBlock block)
{
  Stamp *page = self->checksums != NULL ? find_checksum_page (self, block.index) : NULL;
  if (page != NULL && !is_fresh (page, READY))
    {
      if (!populate (self, &self->checksums[block.index], sizeof *self->checksums))
        return FALSE;
      renew (page, READY);
    }
  return populate (self, block.data, block.size);
}

void
rw_on_demand_note_pass (RwOnDemand *self, guint64 block)
{
  renew (&self->blocks[block], READY);
}

gboolean
rw_on_demand_has_just_passed (const RwOnDemand *self, guint64 block)
{
  return is_fresh (&self->blocks[block], READY);
}
