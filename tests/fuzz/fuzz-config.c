/* Configs, in JSON and both Thrift protocols. One that is read survives each of them, and if it
 * makes a small model, that exports and runs. */
#include "tests/fuzz/models.h"

void
fuzz_set_up (void)
{
}

static void
check_round_trip (const RwModelConfig *config, RwProtocol protocol)
{
  GError *error = NULL;
  g_autoptr (GBytes) bytes = rw_model_config_serialize (config, protocol, &error);
  EXPECT_OK (bytes, error);
  g_autoptr (RwModelConfig) again = rw_model_config_parse (bytes, &error);
  EXPECT_OK (again, error);
  g_autoptr (GBytes) bytes_again = rw_model_config_serialize (again, protocol, &error);
  EXPECT_OK (bytes_again, error);
  EXPECT (g_bytes_equal (bytes, bytes_again));
}

static gboolean
is_small (const RwModel *model)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwBlobList *blobs = &fuzz_describe (model, arena)->blobs;
  gint64 room = FUZZ_MAX_WEIGHT_BYTES;
  for (gsize i = 0; room >= 0 && i < blobs->length; i++)
    room -= blobs->items[i].bytes;
  return room >= 0;
}

static void
check_export (const RwModel *on_meta)
{
  gboolean has_weights = is_small (on_meta);
  const RwExportOptions options = { sizeof options, .no_weights = !has_weights,
                                    .init_seed = has_weights ? &(guint64){ 1 } : NULL };
  GError *error = NULL;
  if (!SUCCEEDS (rw_model_export (on_meta, "model", &options, &error), error))
    return;

  g_autoptr (RwModel) model
      = rw_model_open ("model", has_weights ? &rw_device_cpu : &rw_device_meta, &error);
  EXPECT_OK (model, error);
  if (has_weights)
    fuzz_run (model, TRUE);
}

void
fuzz_one (GBytes *input)
{
  GError *error = NULL;
  g_autoptr (RwModelConfig) config = rw_model_config_parse (input, &error);
  if (!SUCCEEDS (config, error))
    return;
  for (RwProtocol protocol = RW_PROTOCOL_BINARY; protocol <= RW_PROTOCOL_JSON; protocol++)
    check_round_trip (config, protocol);

  g_autoptr (RwModel) model = rw_model_new (config, &rw_device_meta, &error);
  if (SUCCEEDS (model, error))
    check_export (model);
}
