/* Bringing one shard of a table from a model file into memory. */
#include "runtime/base/rw-memory.h"
#include "runtime/shard/rw-model-shard-private.h"
#include "runtime/wire/rw-fail.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* Columns are cut from this many bytes of rows at a time. */
#define CHUNK_BYTES ((gsize) 1 << 20)

/* Less is not worth a mapping, of which a process may have only so many. */
#define MIN_MAPPED_BYTES ((gsize) 1 << 20)

/* Only these bytes are mapped, so that no read-ahead or large page can bring in a neighbour's. */
static GBytes *
map_rows (const RwInputFile *file, guint64 offset, gsize size, RwLoad load, GError **error)
{
  gsize lead = offset % sysconf (_SC_PAGESIZE);
  int flags = MAP_PRIVATE | (load == RW_LOAD_PREFAULT ? MAP_POPULATE : 0);
  RwMapping mapping = { .size = lead + size };
  mapping.start = mmap (NULL, mapping.size, PROT_READ, flags, file->fd, (off_t) (offset - lead));
  if (mapping.start == MAP_FAILED)
    return rw_fail_null (error, errno == ENOMEM ? RW_ERROR_NO_MEMORY : RW_ERROR_IO,
                         "cannot map %zu bytes: %s", size, g_strerror (errno));

  madvise (mapping.start, mapping.size, MADV_HUGEPAGE);
  return rw_mapping_to_bytes (mapping, lead, size);
}

/* A quantised shard takes its own copy of each row's scale and bias. */
static void
cut_columns (const RwTableShard *shard, const guint8 *source, gsize n_rows, guint8 *target)
{
  const RwRows *table = &shard->table->rows;
  gsize pair_bytes = rw_row_scale_bias_bytes (table->format);
  gsize code_bytes = rw_row_code_bytes (table->format, shard->n_columns);
  gsize skipped = rw_row_code_bytes (table->format, shard->first_column);
  gboolean has_pair_last = table->format == RW_ROW_INT8_FUSED;
  gsize codes_at = has_pair_last ? 0 : pair_bytes;
  gsize source_pair_at = has_pair_last ? rw_row_code_bytes (table->format, table->dim) : 0;

  for (gsize i = 0; i < n_rows; i++, source += table->stride, target += code_bytes + pair_bytes)
    {
      memcpy (target + codes_at, source + codes_at + skipped, code_bytes);
      memcpy (target + (has_pair_last ? code_bytes : 0), source + source_pair_at, pair_bytes);
    }
}

/* It reads rather than maps, so that the other ranks' columns never count as this one's memory. */
static gboolean
read_columns (const RwTableShard *shard, const RwInputFile *file, guint64 offset, guint8 *target,
              GError **error)
{
  gsize stride = shard->table->rows.stride;
  gsize chunk_rows = CLAMP (CHUNK_BYTES / stride, 1, shard->n_rows);
  g_autofree guint8 *chunk = rw_try_allocate (chunk_rows, stride, error);
  if (chunk == NULL)
    return FALSE;

  for (guint64 row = 0; row < shard->n_rows; row += chunk_rows)
    {
      gsize n_rows = MIN (chunk_rows, shard->n_rows - row);
      if (!rw_input_file_read (file, offset + row * stride, n_rows * stride, chunk, error))
        return FALSE;
      cut_columns (shard, chunk, n_rows, target + row * rw_table_shard_get_stride (shard));
    }
  return TRUE;
}

static GBytes *
load_bytes (const RwTableShard *shard, const RwInputFile *file, guint64 offset, RwLoad load,
            GError **error)
{
  gsize size = rw_table_shard_get_n_bytes (shard);
  gboolean has_whole_rows = shard->n_columns == shard->table->rows.dim;
  offset += shard->first_row * shard->table->rows.stride;
  if (has_whole_rows && load != RW_LOAD_HUGE_PAGES && size >= MIN_MAPPED_BYTES)
    return map_rows (file, offset, size, load, error);

  g_autofree guint8 *copy = rw_try_allocate (size, 1, error);
  if (copy == NULL)
    return NULL;

  /* A copy is the process's own whatever @load says, and gains from huge pages as much. */
  gsize lead = -(guintptr) copy % sysconf (_SC_PAGESIZE);
  if (size >= MIN_MAPPED_BYTES)
    madvise (copy + lead, size - lead, MADV_HUGEPAGE);

  gboolean ok = has_whole_rows ? rw_input_file_read (file, offset, size, copy, error)
                               : read_columns (shard, file, offset, copy, error);
  return ok ? g_bytes_new_take (g_steal_pointer (&copy), size) : NULL;
}

RwWeight *
rw_table_shard_load (const RwTableShard *shard, const RwInputFile *file, guint64 offset,
                     RwLoad load, GError **error)
{
  g_autoptr (GBytes) bytes = load_bytes (shard, file, offset, load, error);
  if (bytes == NULL)
    return NULL;

  RwWeight *part
      = rw_weight_new (shard->table->name, RW_WEIGHT_KIND_TABLE, (gint64) shard->n_rows,
                       (gint64) shard->n_columns, rw_weight_get_layout (shard->table), error);
  if (part == NULL)
    return NULL;
  part->rows.stride = rw_table_shard_get_stride (shard);
  rw_weight_take_storage (part, g_steal_pointer (&bytes));
  return part;
}
