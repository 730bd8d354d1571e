#include "runtime/file/rw-blob.h"

#include "runtime/file/rw-format.h"

#include <xxhash.h>

#define CHUNK_BYTES ((gsize) 1 << 20)

/* Hashes each block of a range, as its rows go by. */
typedef struct
{
  RwBlockRange blocks;
  XXH3_state_t *state;
  guint64 n_rows_seen;
  guint64 *hashes;
} Hasher;

static void
hasher_clear (Hasher *self)
{
  XXH3_freeState (self->state);
  g_free (self->hashes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Hasher, hasher_clear)

static gboolean
hasher_init (Hasher *self, RwBlockRange blocks, GError **error)
{
  *self = (Hasher){ blocks, .state = XXH3_createState () };
  if (self->state == NULL)
    return rw_fail (error, RW_ERROR_NO_MEMORY, "no memory for a checksum");
  XXH3_64bits_reset (self->state);
  self->hashes = rw_try_allocate (blocks.n_blocks, sizeof (guint64), error);
  return self->hashes != NULL;
}

static void
hasher_update (Hasher *self, RwRows rows)
{
  while (rows.n_rows > 0)
    {
      guint64 block = self->n_rows_seen >> self->blocks.shift;
      guint64 end = MIN ((block + 1) << self->blocks.shift, self->blocks.n_rows);
      guint64 n_rows = MIN (rows.n_rows, end - self->n_rows_seen);
      XXH3_64bits_update (self->state, rows.data, n_rows * rows.stride);
      rows.data += n_rows * rows.stride;
      rows.n_rows -= n_rows;
      self->n_rows_seen += n_rows;
      if (self->n_rows_seen == end)
        {
          self->hashes[block] = XXH3_64bits_digest (self->state);
          XXH3_64bits_reset (self->state);
        }
    }
}

typedef struct
{
  RwOutputFile *file;
  Hasher *whole, *by_block;
} Writing;

static gboolean
write_chunk (const RwRows *chunk, gpointer writing, GError **error)
{
  Writing *self = writing;
  hasher_update (self->whole, *chunk);
  hasher_update (self->by_block, *chunk);
  return rw_output_file_append (self->file, chunk->data, chunk->n_rows * chunk->stride, error);
}

gboolean
rw_blob_write_from (RwBlob *blob, RwRowSource source, gpointer user_data, RwOutputFile *file,
                    GError **error)
{
  g_auto (Hasher) whole = { 0 };
  g_auto (Hasher) by_block = { 0 };
  if (!hasher_init (&whole, rw_blob_find_blocks (&(RwBlob){ .rows = blob->rows }, 0, 1), error)
      || !hasher_init (&by_block, rw_blob_find_blocks (blob, 0, blob->rows), error)
      || !rw_output_file_pad (file, blob->offset, error)
      || !source (user_data, write_chunk, &(Writing){ file, &whole, &by_block }, error))
    return FALSE;

  blob->checksum = (gint64) *whole.hashes;
  for (guint64 i = 0; i < by_block.blocks.n_blocks; i++)
    by_block.hashes[i] ^= *whole.hashes;
  return !blob->has.block_rows
         || (rw_output_file_pad (file, rw_blob_locate_checksums (blob), error)
             && rw_output_file_append (file, by_block.hashes,
                                       by_block.blocks.n_blocks * sizeof (guint64), error));
}

typedef struct
{
  const RwRowReader *reader;
  const RwBlob *blob;
  RwRowErrors *errors;

  RwScratch padded;
  RwRowSink sink;
  gpointer sink_data;
} Conversion;

static gboolean
pad_chunk (const RwRows *chunk, gpointer conversion, GError **error)
{
  Conversion *self = conversion;
  RwRows rows = *chunk;
  rows.stride = self->blob->row_stride;
  if (rows.stride > chunk->stride)
    {
      if (!rw_scratch_reserve (&self->padded, rows.n_rows, rows.stride, error))
        return FALSE;
      guint8 *row = memset (self->padded.data, 0, rows.n_rows * rows.stride);
      rows.data = row;
      for (gsize i = 0; i < rows.n_rows; i++, row += rows.stride)
        memcpy (row, chunk->data + i * chunk->stride, chunk->stride);
    }
  return self->sink (&rows, self->sink_data, error);
}

static gboolean
convert (gpointer conversion, RwRowSink sink, gpointer sink_data, GError **error)
{
  Conversion *self = conversion;
  self->sink = sink;
  self->sink_data = sink_data;
  gboolean ok = rw_row_stream (self->reader, (RwRowFormat) self->blob->layout, self->errors,
                               pad_chunk, self, error);
  g_free (self->padded.data);
  return ok;
}

gboolean
rw_blob_write (RwBlob *blob, const RwRowReader *reader, RwRowErrors *errors, RwOutputFile *file,
               GError **error)
{
  Conversion conversion = { reader, blob, .errors = errors };
  return rw_blob_write_from (blob, convert, &conversion, file, error);
}

gboolean
rw_blob_load_checksums (const RwBlob *blob, const RwInputFile *file, RwBlockRange blocks,
                        GBytes **checksums, GError **error)
{
  guint64 offset = rw_blob_locate_checksums (blob) + blocks.first_block * sizeof (guint64);
  *checksums = blob->has.block_rows
                   ? rw_input_file_load (file, offset, blocks.n_blocks * sizeof (guint64), error)
                   : NULL;
  return !blob->has.block_rows || *checksums != NULL;
}

static gboolean
compare_hashes (const Hasher *self, const RwBlob *blob, const RwInputFile *file, GError **error)
{
  g_autoptr (GBytes) checksums = NULL;
  if (!rw_blob_load_checksums (blob, file, self->blocks, &checksums, error))
    return FALSE;

  const guint64 *stored = checksums != NULL ? g_bytes_get_data (checksums, NULL) : NULL;
  for (guint64 i = 0; i < self->blocks.n_blocks; i++)
    if (self->hashes[i] != rw_block_expect_hash (blob->checksum, stored, i))
      return rw_refuse_altered_weight (blob->name.data, error);
  return TRUE;
}

gboolean
rw_blob_read (const RwBlob *blob, const RwInputFile *file, guint64 first_row, guint64 n_rows,
              RwRowSink sink, gpointer user_data, GError **error)
{
  RwBlockRange blocks = rw_blob_find_blocks (blob, first_row, n_rows);
  gsize stride = blob->row_stride, chunk_rows = CLAMP (CHUNK_BYTES / stride, 1, blocks.n_rows);
  g_autofree guint8 *chunk = rw_try_allocate (chunk_rows, stride, error);
  g_auto (Hasher) hasher = { 0 };
  if (chunk == NULL || !hasher_init (&hasher, blocks, error))
    return FALSE;

  for (guint64 row = blocks.first_row, end = row + blocks.n_rows; row < end; row += chunk_rows)
    {
      RwRows rows
          = { chunk, MIN (chunk_rows, end - row), blob->dim, stride, (RwRowFormat) blob->layout };
      if (!rw_input_file_read (file, blob->offset + row * stride, rows.n_rows * stride, chunk,
                               error))
        return FALSE;
      hasher_update (&hasher, rows);

      guint64 start = MAX (row, first_row), stop = MIN (row + rows.n_rows, first_row + n_rows);
      if (start >= stop)
        continue;
      rows.data += (start - row) * stride;
      rows.n_rows = stop - start;
      if (!sink (&rows, user_data, error))
        return FALSE;
    }
  return compare_hashes (&hasher, blob, file, error);
}

gboolean
rw_weight_bind_blocks (RwWeight *weight, const RwBlob *blob, guint64 first_row, GBytes *rows,
                       GBytes *checksums, GError **error)
{
  guint64 n_rows = weight->rows.n_rows;
  guint64 lead = first_row - rw_blob_find_blocks (blob, first_row, n_rows).first_row;
  rw_weight_take_storage (
      weight, g_bytes_new_from_bytes (rows, lead * blob->row_stride, n_rows * blob->row_stride));
  weight->checks = rw_checks_new (blob, first_row, n_rows, rows, checksums, error);
  return weight->checks != NULL || rw_fail_in_weight (error, weight);
}

static gboolean
hash_chunk (const RwRows *chunk, gpointer hasher, G_GNUC_UNUSED GError **error)
{
  hasher_update (hasher, *chunk);
  return TRUE;
}

/* Checks the whole of @blob, and gives what the checksums of @blocks would be if it had them. */
static GBytes *
make_checksums (const RwBlob *blob, const RwInputFile *file, RwBlockRange blocks, GError **error)
{
  g_auto (Hasher) hasher = { 0 };
  if (!hasher_init (&hasher, blocks, error)
      || !rw_blob_read (blob, file, blocks.first_row, blocks.n_rows, hash_chunk, &hasher, error))
    return NULL;

  for (guint64 i = 0; i < blocks.n_blocks; i++)
    hasher.hashes[i] ^= blob->checksum;
  return g_bytes_new_take (g_steal_pointer (&hasher.hashes), blocks.n_blocks * sizeof (guint64));
}

static gboolean
bind_in_new_blocks (RwWeight *weight, const RwBlob *blob, const RwInputFile *file,
                    guint64 first_row, GBytes *rows, GError **error)
{
  RwBlob cut = *blob;
  rw_format_choose_blocks (&cut);
  if (!cut.has.block_rows)
    return rw_weight_bind_blocks (weight, blob, first_row, rows, NULL, error);

  RwBlockRange blocks = rw_blob_find_blocks (&cut, first_row, weight->rows.n_rows);
  g_autoptr (GBytes) checksums = make_checksums (blob, file, blocks, error);
  g_autoptr (GBytes) own = g_bytes_new_from_bytes (rows, blocks.first_row * blob->row_stride,
                                                   blocks.n_rows * blob->row_stride);
  return checksums != NULL
         && rw_weight_bind_blocks (weight, &cut, first_row, own, checksums, error);
}

gboolean
rw_weight_bind_on_demand (RwWeight *weight, const RwBlob *blob, const RwInputFile *file,
                          const RwFileWatch *watch, guint64 first_row, GBytes *rows,
                          GBytes *checksums, GError **error)
{
  return (blob->has.block_rows
              ? rw_weight_bind_blocks (weight, blob, first_row, rows, checksums, error)
              : bind_in_new_blocks (weight, blob, file, first_row, rows, error))
         && (rw_checks_load_on_demand (weight->checks, watch, error)
             || rw_fail_in_weight (error, weight));
}

gboolean
rw_weight_preload (RwWeight *weight, const RwBlob *blob, const RwInputFile *file, GError **error)
{
  g_autoptr (GBytes) values = rw_input_file_load (file, blob->offset, blob->bytes, error);
  if (values == NULL)
    return rw_fail_in_weight (error, weight);
  return rw_weight_bind_blocks (weight, blob, 0, values, NULL, error)
         && rw_weight_check_rows (weight, 0, weight->rows.n_rows, error);
}
