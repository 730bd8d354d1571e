#include "tests/fuzz/models.h"

RwModel *
fuzz_read_config (const char *path)
{
  GError *error = NULL;
  g_autoptr (GBytes) json = fuzz_read_file (path);
  g_autoptr (RwModelConfig) config = rw_model_config_parse (json, &error);
  EXPECT_OK (config, error);
  RwModel *model = rw_model_new (config, &rw_device_meta, &error);
  EXPECT_OK (model, error);
  return model;
}

const char *
fuzz_export_fixture (const char *name)
{
  g_autofree char *config = g_strdup_printf (FIXTURES "/models/%s/config.json", name);
  g_autoptr (RwModel) model = fuzz_read_config (config);
  const RwExportOptions options = { sizeof options, .init_seed = &(guint64){ 1 } };
  GError *error = NULL;
  const char *path = strchr (name, '/') != NULL ? strrchr (name, '/') + 1 : name;
  EXPECT_OK (rw_model_export (model, path, &options, &error), error);
  return path;
}

RwModel *
fuzz_open_fixture (const char *name)
{
  GError *error = NULL;
  RwModel *model = rw_model_open (fuzz_export_fixture (name), &rw_device_cpu, &error);
  EXPECT_OK (model, error);
  return model;
}

const RwModelDescription *
fuzz_describe (const RwModel *model, RwArena *arena)
{
  GError *error = NULL;
  const RwModelDescription *description = rw_model_describe (model, NULL, arena, &error);
  EXPECT_OK (description, error);
  g_autoptr (GBytes) json = rw_model_description_encode (description, RW_PROTOCOL_JSON, &error);
  EXPECT_OK (json, error);
  return description;
}

/* Two samples, with one id in each bag. */
static RwKeyedJaggedTensor *
new_batch (const RwFeatureDescriptionList *features, RwArena *arena)
{
  gsize n_bags = 2 * features->length;
  const char **keys = rw_arena_alloc (arena, features->length, sizeof *keys, NULL);
  gint64 *ids = rw_arena_alloc (arena, n_bags, sizeof *ids, NULL);
  gint32 *lengths = rw_arena_alloc (arena, n_bags, sizeof *lengths, NULL);
  float *weights = rw_arena_alloc (arena, n_bags, sizeof *weights, NULL);
  for (gsize bag = 0; bag < n_bags; bag++)
    {
      keys[bag / 2] = features->items[bag / 2].name.data;
      ids[bag] = bag % 2 == 0 ? 0 : features->items[bag / 2].rows - 1;
      lengths[bag] = 1;
      weights[bag] = 1;
    }

  const RwKjtParts parts = {
    .size = sizeof parts,
    .keys = keys,
    .n_keys = features->length,
    .values = RW_TENSOR (ids, n_bags),
    .lengths = RW_TENSOR (lengths, n_bags),
    .weights = RW_TENSOR (weights, n_bags),
  };
  GError *error = NULL;
  RwKeyedJaggedTensor *batch = rw_kjt_new (&parts, &error);
  EXPECT_OK (batch, error);
  return batch;
}

void
fuzz_run (RwModel *model, gboolean is_intact)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwFeatureDescriptionList *features = &fuzz_describe (model, arena)->features;
  g_autoptr (RwKeyedJaggedTensor) batch = new_batch (features, arena);

  /* The stored bounds may ask for more memory than there is, or for a smaller batch. */
  GError *error = NULL;
  g_autoptr (RwContext) stored = rw_context_new (model, NULL, &error);
  if (SUCCEEDS (stored, error))
    {
      g_autoptr (GPtrArray) outputs = rw_context_run (stored, batch, &error);
      MAY_FAIL (outputs, error);
    }

  /* A raw id may have no bucket, and a map may give any row. */
  RwContextOptions options = { sizeof options, .bounds = &(RwBounds){ .max_batch = 2 } };
  for (gsize i = 0; i < features->length; i++)
    if (features->items[i].has.id_map)
      options.bad_ids = RW_BAD_IDS_SKIP;
  g_autoptr (RwContext) context = rw_context_new (model, &options, &error);
  EXPECT_OK (context, error);
  g_autoptr (GPtrArray) outputs = rw_context_run (context, batch, &error);
  if (!is_intact && g_error_matches (error, RW_ERROR, RW_ERROR_CORRUPT))
    {
      g_error_free (error);
      return;
    }
  EXPECT_OK (outputs, error);
  EXPECT (outputs->len == rw_model_get_n_outputs (model));
}

void
fuzz_append_weights (GByteArray *file, gsize size)
{
  gsize start = file->len;
  g_byte_array_set_size (file, MAX (start, size));
  for (gsize i = start; i < size; i++)
    file->data[i] = i % 59;
}
