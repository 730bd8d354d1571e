/* Model files. An input is tried as it is. Then its manifest is given the weights that it calls for
 * and true checksums, which no mutation would hit upon. */
#include "runtime/file/rw-format.h"
#include "tests/fuzz/models.h"
#include <xxhash.h>

#define PREAMBLE_BYTES 24
#define LENGTH_OFFSET 12
#define CHECKSUM_OFFSET 16

void
fuzz_set_up (void)
{
}

/* Pads @file up to each blob, appends its bytes, and records their checksum. */
static void
append_blobs (GByteArray *file, RwManifest *manifest)
{
  for (gsize i = 0; i < manifest->blobs.length; i++)
    {
      RwBlob *blob = &manifest->blobs.items[i];
      if (blob->offset < file->len || blob->bytes < 0
          || blob->bytes > manifest->file_bytes - blob->offset)
        continue;
      gsize end = file->len;
      fuzz_append_weights (file, blob->offset + blob->bytes);
      memset (file->data + end, 0, blob->offset - end);
      blob->checksum = (gint64) XXH3_64bits (file->data + blob->offset, blob->bytes);
    }
}

/* Returns: (nullable): a file of the input's magic, version and manifest. */
static GBytes *
seal (const guint8 *input, gsize size)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  RwManifest *manifest = rw_manifest_decode (input + PREAMBLE_BYTES, size - PREAMBLE_BYTES,
                                             RW_PROTOCOL_COMPACT, NULL, arena, NULL);
  if (manifest == NULL || (guint64) manifest->file_bytes > FUZZ_MAX_WEIGHT_BYTES)
    return NULL;

  GByteArray *file = g_byte_array_append (g_byte_array_new (), input, PREAMBLE_BYTES);
  append_blobs (file, manifest);
  GError *error = NULL;
  g_autoptr (GBytes) encoded = rw_manifest_encode (manifest, RW_PROTOCOL_COMPACT, &error);
  EXPECT_OK (encoded, error);

  guint32 length = g_bytes_get_size (encoded);
  guint64 checksum = XXH3_64bits (g_bytes_get_data (encoded, NULL), length);
  fuzz_append_weights (file, MAX (manifest->file_bytes, PREAMBLE_BYTES + length));
  memcpy (file->data + LENGTH_OFFSET, &length, sizeof length);
  memcpy (file->data + CHECKSUM_OFFSET, &checksum, sizeof checksum);
  memcpy (file->data + PREAMBLE_BYTES, g_bytes_get_data (encoded, NULL), length);
  return g_byte_array_free_to_bytes (file);
}

/* Whatever is written from a file can be read again. */
static void
check_rewriting (RwModel *model, const char *path, gsize choice)
{
  GError *error = NULL;
  if (choice == 0 && SUCCEEDS (rw_model_export (model, "copy", NULL, &error), error))
    EXPECT_OK (rw_verify_model_file ("copy", NULL, NULL, &error), error);
  if (choice == 1 && SUCCEEDS (rw_model_save_weights (model, "weights", NULL, &error), error))
    {
      g_autoptr (RwWeightSource) source = rw_safetensors_open ("weights", &error);
      EXPECT_OK (source, error);
    }
  if (choice == 2 && SUCCEEDS (rw_split_model_file (path, "a", "b", NULL, NULL, &error), error))
    EXPECT_OK (rw_verify_model_file ("a", NULL, NULL, &error)
                   && rw_verify_model_file ("b", NULL, NULL, &error),
               error);
}

static void
check_file (GBytes *contents, gsize choice)
{
  const char *path = fuzz_write_file ("input", contents);
  GError *error = NULL;
  g_autoptr (RwModel) on_meta = rw_model_open (path, &rw_device_meta, &error);
  if (!SUCCEEDS (on_meta, error))
    return;
  g_autoptr (RwArena) arena = rw_arena_new ();
  fuzz_describe (on_meta, arena);
  gboolean is_intact = SUCCEEDS (rw_verify_model_file (path, NULL, NULL, &error), error);

  g_autoptr (RwModel) model = rw_model_open (path, &rw_device_cpu, &error);
  if (!SUCCEEDS (model, error))
    return;
  fuzz_run (model, is_intact);
  RwReplayReport report = { .size = sizeof report };
  MAY_FAIL (rw_model_replay_sample (model, &report, &error), error);
  check_rewriting (model, path, choice);
}

void
fuzz_one (GBytes *input)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (input, &size);
  gsize choice = size > CHECKSUM_OFFSET ? data[CHECKSUM_OFFSET] % 8 : 0;
  check_file (input, choice);

  g_autoptr (GBytes) sealed = size > PREAMBLE_BYTES ? seal (data, size) : NULL;
  if (sealed != NULL)
    check_file (sealed, choice);
}
