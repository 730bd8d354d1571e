#include "runtime/file/rw-format.h"

#include "runtime/base/rw-memory.h"
#include "runtime/base/rw-names.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-archive.h>
#include <xxhash.h>

#if G_BYTE_ORDER != G_LITTLE_ENDIAN
#error "Tables are used as they lie in the file, so the host must be little-endian."
#endif

/* As PNG's does, this shows up a transfer that changed line ends or dropped high bits. */
#define MAGIC "\x89RWM\r\n\x1a\n"

#define MODEL_ID_DIGITS 32

/* A cache line, a page and a huge page. They belong to the format, whatever the host's are. */
#define BLOB_ALIGNMENT 64
#define FIRST_TABLE_ALIGNMENT 4096
#define LARGE_TABLE_ALIGNMENT ((gint64) 2 << 20)

/* A lookup of one row checks this much at most. Wherever a block starts, it and its checksum lie on
 * four pages, so that a cold row costs 16 KiB of reading. The checksums add 0.2% at most. */
#define BLOCK_BYTES 8192

typedef struct
{
  char magic[sizeof MAGIC - 1];
  guint32 version;
  guint32 manifest_bytes;
  guint64 manifest_checksum;
} Preamble;

G_STATIC_ASSERT (sizeof (Preamble) == 24);

static gboolean
check_magic (const RwInputFile *file, GError **error)
{
  char start[sizeof MAGIC - 1];
  if (!rw_input_file_read (file, 0, sizeof start, start, error))
    return FALSE;
  return memcmp (start, MAGIC, sizeof start) == 0
         || rw_fail (error, RW_ERROR_MALFORMED, "not a model file; `recwire export` makes one");
}

gboolean
rw_is_model_file (const char *path)
{
  g_return_val_if_fail (path != NULL, FALSE);

  /* Opening a pipe, even without reading it, could cost the caller its contents. */
  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return FALSE;
  g_autoptr (RwInputFile) file = rw_input_file_open (path, NULL);
  return file != NULL && check_magic (file, NULL);
}

const RwFileKind rw_model_file_kind = { "a model file", ".rwm", rw_is_model_file };

static gboolean
read_preamble (const RwInputFile *file, Preamble *preamble, GError **error)
{
  if (file->size < sizeof preamble->magic)
    return rw_fail (error, RW_ERROR_CORRUPT,
                    "truncated, or not a model file: it has only %" G_GUINT64_FORMAT " bytes",
                    file->size);
  if (!check_magic (file, error)
      || !rw_input_file_read (file, 0, sizeof *preamble, preamble, error))
    return FALSE;

  if (preamble->version > RW_FORMAT_VERSION)
    return rw_fail (error, RW_ERROR_UNSUPPORTED,
                    "its format version is %u, newer than the %d that this recwire reads",
                    preamble->version, RW_FORMAT_VERSION);
  if (preamble->version == 0 || preamble->manifest_bytes > RW_DEFAULT_MAX_BYTES)
    return rw_fail (error, RW_ERROR_CORRUPT, "its preamble is damaged");
  if (preamble->manifest_bytes > file->size - sizeof *preamble)
    return rw_fail (error, RW_ERROR_CORRUPT, "truncated: it ends inside its manifest");
  return TRUE;
}

static gboolean
check_blob (const RwBlob *blob, GError **error)
{
  RwRowFormat format = RW_ROW_INT64;
  gboolean has_ids = blob->kind == RW_WEIGHT_KIND_ID_MAP;
  if (!has_ids && !rw_row_format_from_layout (blob->layout, &format, error))
    return FALSE;

  gint64 n_bytes;
  if (blob->rows < 1 || blob->dim < 1
      || blob->row_stride < (gint64) rw_row_bytes (format, blob->dim)
      || __builtin_mul_overflow (blob->rows, blob->row_stride, &n_bytes) || n_bytes != blob->bytes
      || (blob->kind == RW_WEIGHT_KIND_PRELOAD && format != RW_ROW_FP32)
      || (has_ids && (blob->layout != RW_ROW_LAYOUT_INT64 || blob->row_stride != sizeof (gint64))))
    return rw_fail (error, RW_ERROR_CORRUPT, "its shape, layout and size do not agree");
  if (blob->has.block_rows
      && (blob->kind == RW_WEIGHT_KIND_PRELOAD || blob->block_rows < 1
          || (blob->block_rows & (blob->block_rows - 1)) != 0))
    return rw_fail (error, RW_ERROR_CORRUPT, "it cannot have blocks of %d rows", blob->block_rows);
  return TRUE;
}

static gboolean
check_place (const RwBlob *blob, gint64 *end, gint64 file_bytes, GError **error)
{
  if (!blob->has.offset || !blob->has.checksum || blob->offset < *end
      || blob->offset % BLOB_ALIGNMENT != 0 || blob->bytes > file_bytes - blob->offset
      || rw_blob_find_end (blob) > (guint64) file_bytes)
    return rw_fail (error, RW_ERROR_CORRUPT, "it has no valid place in the file");
  *end = (gint64) rw_blob_find_end (blob);
  return TRUE;
}

static gboolean
check_part (const RwManifest *manifest, GError **error)
{
  const char *name = rw_enum_get_name (&rw_model_part_descriptor, manifest->part);
  if (name == NULL)
    return rw_fail (error, RW_ERROR_UNSUPPORTED,
                    "it is a kind of part, %d, that this recwire does not know", manifest->part);
  if (manifest->part != RW_MODEL_PART_WHOLE
      && manifest->has_weights != (manifest->part == RW_MODEL_PART_REMOTE))
    return rw_fail (error, RW_ERROR_CORRUPT, "manifest: a %s part %s have tables", name,
                    manifest->has_weights ? "cannot" : "must");
  return TRUE;
}

static gboolean
is_pair (const RwBlob *ids, const RwBlob *rows)
{
  return ids->kind == RW_WEIGHT_KIND_ID_MAP && ids->rows == rows->rows && !ids->has.block_rows
         && !rows->has.block_rows
         && rows->row_stride == (gint64) rw_row_bytes ((RwRowFormat) rows->layout, rows->dim);
}

/* The blobs that it stores have passed their own checks. */
static gboolean
check_delta (const RwManifest *manifest, GError **error)
{
  const RwDelta *delta = manifest->delta;
  if (delta == NULL && manifest->part != RW_MODEL_PART_DELTA)
    return TRUE;

  gboolean ok = delta != NULL && manifest->part == RW_MODEL_PART_DELTA && manifest->has.revision
                && manifest->sample == NULL && delta->blobs.length % 2 == 0;
  for (gsize i = 0; ok && i < delta->blobs.length; i += 2)
    ok = is_pair (&delta->blobs.items[i], &delta->blobs.items[i + 1]);
  for (gsize i = 0; ok && i < manifest->blobs.length; i++)
    ok = check_blob (&manifest->blobs.items[i], NULL)
         && rw_names_check (&rw_blob_descriptor, &manifest->blobs.items[i], NULL);
  return ok || rw_fail (error, RW_ERROR_CORRUPT, "manifest: it is not laid out as a delta is");
}

static gboolean
is_revision (RwString id)
{
  return id.length == MODEL_ID_DIGITS && strspn (id.data, "0123456789abcdef") == id.length;
}

static gboolean
check_revisions (const RwManifest *manifest, GError **error)
{
  return ((!manifest->has.revision || is_revision (manifest->revision))
          && (manifest->delta == NULL || is_revision (manifest->delta->follows)))
         || rw_fail (error, RW_ERROR_CORRUPT, "manifest: a revision must be %d hexadecimal digits",
                     MODEL_ID_DIGITS);
}

static gboolean
check_manifest (const RwFileHead *head, const RwInputFile *file, GError **error)
{
  const RwManifest *manifest = head->manifest;
  if (!rw_input_file_check_size (file, manifest->file_bytes, error) || !check_part (manifest, error)
      || !check_revisions (manifest, error))
    return FALSE;

  gint64 end = (gint64) head->end;
  const RwBlobList *blobs = rw_format_list_blobs (manifest);
  for (gsize i = 0; i < blobs->length; i++)
    {
      const RwBlob *blob = &blobs->items[i];
      if (!rw_names_check (&rw_blob_descriptor, blob, error) || !check_blob (blob, error)
          || (rw_format_stores_blob (manifest, blob)
              && !check_place (blob, &end, manifest->file_bytes, error)))
        return rw_fail_in (error, "manifest: weight '%s': ", blob->name.data);
    }
  return check_delta (manifest, error);
}

gboolean
rw_format_read_head (const RwInputFile *file, RwArena *arena, RwFileHead *head, GError **error)
{
  Preamble preamble = { 0 };
  if (!read_preamble (file, &preamble, error))
    return FALSE;

  gsize size = preamble.manifest_bytes;
  g_autoptr (GBytes) bytes = rw_input_file_load (file, sizeof preamble, size, error);
  if (bytes == NULL)
    return FALSE;
  gconstpointer data = g_bytes_get_data (bytes, NULL);
  if (XXH3_64bits (data, size) != preamble.manifest_checksum)
    return rw_fail (error, RW_ERROR_CORRUPT,
                    "its manifest was altered: the checksum does not match");

  head->end = sizeof preamble + size;
  head->manifest = rw_manifest_decode (data, size, RW_PROTOCOL_COMPACT, NULL, arena, error);
  if (head->manifest == NULL)
    return rw_fail_in (error, "manifest: ");
  return check_manifest (head, file, error);
}

static GBytes *
encode_with_id (const RwManifest *manifest, const char *model_id, GError **error)
{
  RwManifest named = *manifest;
  named.model_id = rw_string (model_id);
  return rw_manifest_encode (&named, RW_PROTOCOL_COMPACT, error);
}

RwRevision
rw_format_get_revision (const RwManifest *manifest)
{
  RwRevision revision = { .number = manifest->revision_number };
  g_strlcpy (revision.id, (manifest->has.revision ? manifest->revision : manifest->model_id).data,
             sizeof revision.id);
  return revision;
}

gboolean
rw_format_hash (const RwManifest *manifest, RwRevision *hash, GError **error)
{
  g_autoptr (GBytes) nameless = encode_with_id (manifest, "", error);
  if (nameless == NULL)
    return FALSE;

  XXH128_hash_t id = XXH3_128bits (g_bytes_get_data (nameless, NULL), g_bytes_get_size (nameless));
  g_snprintf (hash->id, sizeof hash->id, "%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x",
              id.high64, id.low64);
  return TRUE;
}

static GBytes *
encode_with_new_id (const RwManifest *manifest, GError **error)
{
  RwRevision hash;
  return rw_format_hash (manifest, &hash, error) ? encode_with_id (manifest, hash.id, error) : NULL;
}

static guint32
choose_version (const RwManifest *manifest)
{
  if (manifest->has.revision)
    return 2;
  for (gsize i = 0; i < manifest->blobs.length; i++)
    if (manifest->blobs.items[i].has.block_rows)
      return 2;
  return 1;
}

GBytes *
rw_format_encode_head (const RwManifest *manifest, GError **error)
{
  g_autoptr (GBytes) encoded = manifest->part == RW_MODEL_PART_WHOLE && !manifest->has.revision
                                   ? encode_with_new_id (manifest, error)
                                   : rw_manifest_encode (manifest, RW_PROTOCOL_COMPACT, error);
  if (encoded == NULL)
    return NULL;
  gsize size;
  gconstpointer data = g_bytes_get_data (encoded, &size);
  if (size > RW_DEFAULT_MAX_BYTES)
    return rw_fail_null (error, RW_ERROR_LIMIT,
                         "a manifest of %zu bytes is past the limit of %zu MiB", size,
                         RW_DEFAULT_MAX_BYTES >> 20);

  Preamble preamble = { MAGIC, choose_version (manifest), size, XXH3_64bits (data, size) };
  GByteArray *head = g_byte_array_sized_new (sizeof preamble + size);
  g_byte_array_append (head, (const guint8 *) &preamble, sizeof preamble);
  g_byte_array_append (head, data, size);
  return g_byte_array_free_to_bytes (head);
}

/* Integers are varints, so the head is longest when those not yet known are at their largest. */
static gboolean
measure_longest_head (RwManifest *manifest, gint64 *size, GError **error)
{
  manifest->file_bytes = G_MAXINT64;
  const RwBlobList *blobs = rw_format_list_blobs (manifest);
  for (gsize i = 0; i < blobs->length; i++)
    {
      RwBlob *blob = &blobs->items[i];
      blob->has.offset = blob->has.checksum = rw_format_stores_blob (manifest, blob);
      blob->has.block_rows &= blob->has.offset;
      blob->offset = blob->checksum = G_MAXINT64;
    }

  g_autoptr (GBytes) head = rw_format_encode_head (manifest, error);
  if (head != NULL)
    *size = (gint64) g_bytes_get_size (head);
  return head != NULL;
}

static gint64
choose_alignment (const RwBlob *blob, const RwBlob *previous)
{
  if (blob->kind == RW_WEIGHT_KIND_PRELOAD)
    return BLOB_ALIGNMENT;
  if (blob->bytes >= LARGE_TABLE_ALIGNMENT)
    return LARGE_TABLE_ALIGNMENT;

  /* Tables share no page with what is read on opening. */
  return previous != NULL && previous->kind != RW_WEIGHT_KIND_PRELOAD ? BLOB_ALIGNMENT
                                                                      : FIRST_TABLE_ALIGNMENT;
}

void
rw_format_choose_blocks (RwBlob *blob)
{
  blob->block_rows = 1 << (g_bit_storage (MAX (BLOCK_BYTES / blob->row_stride, 1)) - 1);
  blob->has.block_rows = blob->kind != RW_WEIGHT_KIND_PRELOAD && blob->rows > blob->block_rows;
}

gboolean
rw_format_lay_out (RwManifest *manifest, GError **error)
{
  gint64 end;
  if (!measure_longest_head (manifest, &end, error))
    return FALSE;

  const RwBlobList *blobs = rw_format_list_blobs (manifest);
  for (gsize i = 0; i < blobs->length; i++)
    {
      RwBlob *blob = &blobs->items[i];
      if (!blob->has.offset)
        continue;

      /* No lookup reads a delta's own pages. */
      gint64 alignment = manifest->delta != NULL ? BLOB_ALIGNMENT
                                                 : choose_alignment (blob, i > 0 ? blob - 1 : NULL);
      blob->offset = (gint64) rw_round_up (end, alignment);
      end = (gint64) rw_blob_find_end (blob);
    }
  manifest->file_bytes = end;
  return TRUE;
}
