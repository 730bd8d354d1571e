/* Bringing one shard of a table from a model file into memory. */
#include "runtime/base/rw-memory.h"
#include "runtime/file/rw-blob.h"
#include "runtime/file/rw-file-image.h"
#include "runtime/shard/rw-model-shard-private.h"
#include "runtime/wire/rw-fail.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* Less is not worth a mapping, of which a process may have only so many. */
#define MIN_MAPPED_BYTES ((gsize) 1 << 20)

/* Only these bytes are mapped, so that no read-ahead or large page can bring in a neighbour's. */
static GBytes *
map_rows (const RwInputFile *file, RwLease *lease, guint64 offset, gsize size, RwLoad load,
          GError **error)
{
  gsize lead = offset % sysconf (_SC_PAGESIZE);
  int flags = MAP_PRIVATE | (load == RW_LOAD_PREFAULT ? MAP_POPULATE : 0);
  RwMapping mapping = { .size = lead + size };
  mapping.start = mmap (NULL, mapping.size, PROT_READ, flags, file->fd, (off_t) (offset - lead));
  if (mapping.start == MAP_FAILED)
    return rw_fail_null (error, errno == ENOMEM ? RW_ERROR_NO_MEMORY : RW_ERROR_IO,
                         "cannot map %zu bytes: %s", size, g_strerror (errno));

  rw_load_advise (load, mapping.start, mapping.size);
  g_autoptr (GBytes) rows = rw_mapping_to_bytes (mapping, lead, size);
  return rw_lease_guard (lease, offset, rows);
}

typedef struct
{
  const RwTableShard *shard;
  guint8 *next;
} Copying;

static gboolean
copy_chunk (const RwRows *chunk, gpointer copying, G_GNUC_UNUSED GError **error)
{
  Copying *self = copying;
  if (self->shard->n_columns == chunk->dim)
    memcpy (self->next, chunk->data, chunk->n_rows * chunk->stride);
  else
    rw_rows_cut_columns (chunk, self->shard->first_column, self->shard->n_columns, self->next);
  self->next += chunk->n_rows * rw_table_shard_get_stride (self->shard);
  return TRUE;
}

/* It reads rather than maps, so that the other ranks' columns never count as this one's memory. */
static gboolean
copy_shard (RwWeight *weight, const RwTableShard *shard, const RwInputFile *file,
            const RwBlob *blob, GError **error)
{
  gsize size = rw_table_shard_get_n_bytes (shard);
  guint8 *copy = rw_try_allocate (size, 1, error);
  if (copy == NULL)
    return rw_fail_in_weight (error, weight);
  rw_weight_take_storage (weight, g_bytes_new_take (copy, size));

  /* A copy is the process's own whatever the way of loading, and gains from huge pages as much. */
  gsize lead = -(guintptr) copy % sysconf (_SC_PAGESIZE);
  if (size >= MIN_MAPPED_BYTES)
    madvise (copy + lead, size - lead, MADV_HUGEPAGE);
  return rw_blob_read (blob, file, shard->first_row, shard->n_rows, copy_chunk,
                       &(Copying){ shard, copy }, error);
}

/* The mapping takes in the whole of the first and last blocks, so that they can be checked. */
static gboolean
map_shard (RwWeight *weight, const RwTableShard *shard, const RwInputFile *file, RwLease *lease,
           const RwBlob *blob, RwLoad load, GError **error)
{
  RwBlockRange blocks = rw_blob_find_blocks (blob, shard->first_row, shard->n_rows);
  g_autoptr (GBytes) checksums = NULL;
  g_autoptr (GBytes) rows
      = map_rows (file, lease, blob->offset + blocks.first_row * blob->row_stride,
                  blocks.n_rows * blob->row_stride, load, error);
  if (rows == NULL || !rw_blob_load_checksums (blob, file, blocks, &checksums, error))
    return rw_fail_in_weight (error, weight);
  if (load == RW_LOAD_ON_DEMAND)
    return rw_weight_bind_on_demand (weight, blob, file, rw_lease_get_watch (lease),
                                     shard->first_row, rows, checksums, error);
  return rw_weight_bind_blocks (weight, blob, shard->first_row, rows, checksums, error);
}

RwWeight *
rw_table_shard_load (const RwTableShard *shard, const RwInputFile *file, RwLease *lease,
                     const RwBlob *blob, RwLoad load, GError **error)
{
  RwWeight *self = rw_weight_new (shard->table->name, RW_WEIGHT_KIND_TABLE, (gint64) shard->n_rows,
                                  (gint64) shard->n_columns, blob->layout, error);
  if (self == NULL)
    return NULL;

  self->rows.stride = rw_table_shard_get_stride (shard);
  gboolean is_mapped = shard->n_columns == shard->table->rows.dim && load != RW_LOAD_HUGE_PAGES
                       && rw_table_shard_get_n_bytes (shard) >= MIN_MAPPED_BYTES;
  if (!(is_mapped ? map_shard (self, shard, file, lease, blob, load, error)
                  : copy_shard (self, shard, file, blob, error)))
    g_clear_pointer (&self, rw_weight_free);
  return self;
}

gboolean
rw_id_vector_map (RwWeight *weight, const RwInputFile *file, RwLease *lease, const RwBlob *blob,
                  RwLoad load, GError **error)
{
  RwTableShard whole = rw_table_shard_of_whole (weight, RW_EVERY_RANK);
  return map_shard (weight, &whole, file, lease, blob, load, error);
}
