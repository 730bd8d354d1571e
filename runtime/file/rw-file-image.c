#include "runtime/file/rw-file-image.h"

#include "runtime/base/rw-memory-limit.h"
#include "runtime/base/rw-memory.h"
#include "runtime/wire/rw-fail.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES ((gsize) 2 << 20)

/* The rest is left to the process itself, and to the kernel. */
#define MOST_OF_MEMORY 0.9

/* Less than this fits wherever the process does, so opening it need not ask. */
#define ALWAYS_FITS_BYTES ((guint64) 1 << 20)

RwLoad
rw_load_choose (RwLoad wanted, guint64 n_bytes)
{
  if (wanted != RW_LOAD_AUTO)
    return wanted;
  return n_bytes < ALWAYS_FITS_BYTES
                 || (double) n_bytes <= MOST_OF_MEMORY * (double) rw_find_memory_limit ("/")
             ? RW_LOAD_MAP
             : RW_LOAD_ON_DEMAND;
}

/* Lookups are random, so address translation is much of their cost, and huge pages save it where
 * the file system has large folios. But they make each miss read megabytes. */
void
rw_load_advise (RwLoad load, gpointer mapping, gsize size)
{
  madvise (mapping, size, load == RW_LOAD_ON_DEMAND ? MADV_RANDOM : MADV_HUGEPAGE);
}

static GBytes *
map_file (const RwInputFile *self, RwLoad load, const RwFileWatch **watch, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (GMappedFile) mapping = g_mapped_file_new_from_fd (self->fd, FALSE, &cause);
  if (mapping == NULL)
    return rw_fail_null (error,
                         cause->code == G_FILE_ERROR_NOMEM ? RW_ERROR_NO_MEMORY : RW_ERROR_IO,
                         "cannot map %" G_GUINT64_FORMAT " bytes: %s", self->size, cause->message);
  if (g_mapped_file_get_length (mapping) != self->size)
    return rw_fail_null (error, RW_ERROR_CORRUPT, "its length changed while it was being opened");

  rw_load_advise (load, g_mapped_file_get_contents (mapping), self->size);
  g_autoptr (GBytes) bytes = g_mapped_file_get_bytes (mapping);
  g_autoptr (RwLease) lease = rw_lease_new (self, load != RW_LOAD_ON_DEMAND);
  if (load == RW_LOAD_ON_DEMAND)
    *watch = rw_lease_get_watch (lease);
  return rw_lease_guard (lease, 0, bytes);
}

/* Returns: (nullable): @size writable bytes that start a huge page, if the kernel has any. */
static GBytes *
allocate_huge_pages (gsize size, GError **error)
{
  /* A file's size fits an off_t, so this cannot overflow. Pages never touched cost nothing. */
  RwMapping region = { NULL, size + 2 * HUGE_PAGE_BYTES };
  region.start
      = mmap (NULL, region.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (region.start == MAP_FAILED)
    return rw_fail_null (error, RW_ERROR_NO_MEMORY, "no memory for a copy of its %zu bytes: %s",
                         size, g_strerror (errno));

  madvise (region.start, region.size, MADV_HUGEPAGE);
  return rw_mapping_to_bytes (region, -(guintptr) region.start % HUGE_PAGE_BYTES, size);
}

static GBytes *
copy_to_huge_pages (const RwInputFile *file, GError **error)
{
  g_autoptr (GBytes) image = allocate_huge_pages (file->size, error);
  if (image == NULL
      || !rw_input_file_read (file, 0, file->size, (gpointer) g_bytes_get_data (image, NULL),
                              error))
    return NULL;
  return g_steal_pointer (&image);
}

static gboolean
prefault (GBytes *mapping, GError **error)
{
  gsize size;
  const guint8 *start = g_bytes_get_data (mapping, &size);
  if (madvise ((gpointer) start, size, MADV_POPULATE_READ) == 0)
    return TRUE;
  if (errno != EINVAL)
    return rw_fail (error, errno == ENOMEM ? RW_ERROR_NO_MEMORY : RW_ERROR_IO,
                    "cannot read its tables into memory: %s", g_strerror (errno));

  /* Linux before 5.14 lacks that advice. */
  for (gsize offset = 0, page = sysconf (_SC_PAGESIZE); offset < size; offset += page)
    (void) ((const volatile guint8 *) start)[offset];
  return TRUE;
}

GBytes *
rw_file_image_new (const RwInputFile *file, RwLoad load, const RwFileWatch **watch, GError **error)
{
  if (load == RW_LOAD_HUGE_PAGES)
    return copy_to_huge_pages (file, error);

  g_autoptr (GBytes) mapping = map_file (file, load, watch, error);
  if (mapping == NULL || (load == RW_LOAD_PREFAULT && !prefault (mapping, error)))
    return NULL;
  return g_steal_pointer (&mapping);
}
