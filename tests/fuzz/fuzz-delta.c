/* Deltas. An input is tried as it is, and then with true checksums and the revision of the model,
 * which no mutation would hit upon. */
#include "runtime/file/rw-format.h"
#include "tests/fuzz/models.h"

#include <xxhash.h>

#define PREAMBLE_BYTES 24

static const char *model_path;

void
fuzz_set_up (void)
{
  model_path = fuzz_export_fixture ("fp-ebc-per-feature");
}

/* Returns: (nullable): the input, with a new head over its start. */
static GBytes *
seal (const guint8 *input, gsize size, const char *follows)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  gsize n_read;
  RwManifest *manifest
      = rw_decode_prefix (&rw_manifest_descriptor, input + PREAMBLE_BYTES, size - PREAMBLE_BYTES,
                          RW_PROTOCOL_COMPACT, NULL, arena, &n_read, NULL);
  if (manifest == NULL || manifest->delta == NULL)
    return NULL;

  manifest->file_bytes = (gint64) size;
  manifest->delta->follows = rw_string (follows);
  for (gsize i = 0; i < manifest->delta->blobs.length; i++)
    {
      RwBlob *blob = &manifest->delta->blobs.items[i];
      if ((guint64) blob->offset <= size && (guint64) blob->bytes <= size - blob->offset)
        blob->checksum = (gint64) XXH3_64bits (input + blob->offset, blob->bytes);
    }

  g_autoptr (GBytes) head = rw_format_encode_head (manifest, NULL);
  if (head == NULL || g_bytes_get_size (head) > size)
    return NULL;
  guint8 *file = g_memdup2 (input, size);
  memcpy (file, g_bytes_get_data (head, NULL), g_bytes_get_size (head));
  return g_bytes_new_take (file, size);
}

static void
check_delta (GBytes *contents, RwModel *model)
{
  const char *path = fuzz_write_file ("input", contents);
  GError *error = NULL;
  g_autoptr (RwModel) on_meta = rw_model_open (path, &rw_device_meta, &error);
  g_autoptr (RwArena) arena = rw_arena_new ();
  if (SUCCEEDS (on_meta, error))
    fuzz_describe (on_meta, arena);
  MAY_FAIL (rw_verify_model_file (path, NULL, NULL, &error), error);

  gint64 number = rw_model_get_revision (model).number;
  gboolean is_taken = SUCCEEDS (rw_model_apply_delta (model, path, &error), error);
  EXPECT (rw_model_get_revision (model).number == number + is_taken);
  fuzz_run (model, TRUE);
  if (is_taken && SUCCEEDS (rw_apply_deltas (model_path, path, "next", NULL, NULL, &error), error))
    EXPECT_OK (rw_verify_model_file ("next", NULL, NULL, &error), error);
}

void
fuzz_one (GBytes *input)
{
  GError *error = NULL;
  g_autoptr (RwModel) model
      = rw_model_open_with_options (model_path, &(RwOpenOptions){ .takes_deltas = TRUE }, &error);
  EXPECT_OK (model, error);
  check_delta (input, model);

  gsize size;
  const guint8 *data = g_bytes_get_data (input, &size);
  g_autoptr (GBytes) sealed
      = size > PREAMBLE_BYTES ? seal (data, size, rw_model_get_revision (model).id) : NULL;
  if (sealed != NULL)
    check_delta (sealed, model);
}
