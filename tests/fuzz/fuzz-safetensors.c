/* Safetensors files, and the index of a sharded set. What exports must verify and run.
 *
 * An input is tried as it is. Then it is taken for a header alone, and given its length and data.
 * The bytes that held the length choose a fixture's model, a packing and a layout. */
#include "tests/fuzz/models.h"

#include <glob.h>

#define SHARDED FIXTURES "/models/ebc-sharded-weights/"

static GPtrArray *models;
static RwModel *sharded_model;

void
fuzz_set_up (void)
{
  glob_t found;
  EXPECT (glob (FIXTURES "/*/*/config.json", 0, NULL, &found) == 0);
  models = g_ptr_array_new ();
  for (gsize i = 0; i < found.gl_pathc; i++)
    g_ptr_array_add (models, fuzz_read_config (found.gl_pathv[i]));
  globfree (&found);

  sharded_model = fuzz_read_config (SHARDED "config.json");
  EXPECT (glob (SHARDED "*.safetensors", 0, NULL, &found) == 0);
  for (gsize i = 0; i < found.gl_pathc; i++)
    {
      g_autoptr (GBytes) shard = fuzz_read_file (found.gl_pathv[i]);
      fuzz_write_file (found.gl_pathv[i] + strlen (SHARDED), shard);
    }
  globfree (&found);
}

static void
check_export (const char *path, const RwModel *config, RwExportOptions options)
{
  GError *error = NULL;
  g_autoptr (RwWeightSource) source = rw_safetensors_open (path, &error);
  options.size = sizeof options;
  options.source = source;
  if (!SUCCEEDS (source && rw_model_export (config, "model", &options, &error), error))
    return;

  EXPECT_OK (rw_verify_model_file ("model", NULL, NULL, &error), error);
  g_autoptr (RwModel) model = rw_model_open ("model", &rw_device_cpu, &error);
  EXPECT_OK (model, error);
  fuzz_run (model, TRUE);
}

/* The largest number that ends a list: where a sound header's last tensor ends. */
static gsize
guess_data_bytes (const guint8 *header, gsize size)
{
  gsize largest = 0, number = 0;
  for (gsize i = 0; i < size; i++)
    {
      if (header[i] == ']')
        largest = MAX (largest, number);
      number = g_ascii_isdigit (header[i]) ? 10 * number + (header[i] - '0') : 0;
    }
  return MIN (largest, FUZZ_MAX_WEIGHT_BYTES);
}

static GBytes *
complete (const guint8 *input, gsize size)
{
  guint64 length = size - sizeof length;
  GByteArray *file = g_byte_array_append (g_byte_array_new (), input, size);
  memcpy (file->data, &length, sizeof length);
  fuzz_append_weights (file, size + guess_data_bytes (input + sizeof length, length));
  return g_byte_array_free_to_bytes (file);
}

void
fuzz_one (GBytes *input)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (input, &size);
  const char *name = size > 0 && data[0] == '{' ? "input.json" : "input";
  check_export (fuzz_write_file (name, input), sharded_model, (RwExportOptions){ 0 });
  if (size <= sizeof (guint64))
    return;

  g_autoptr (GBytes) file = complete (data, size);
  RwRowLayout layout = data[2] % 16 - 1; /* some are not layouts, and must be refused */
  check_export (fuzz_write_file ("input", file), models->pdata[data[0] % models->len],
                (RwExportOptions){ .packing = data[1] % 4, .layout = data[2] ? &layout : NULL });
}
