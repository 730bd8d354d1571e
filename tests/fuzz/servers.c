#include "tests/fuzz/servers.h"

#define FIXTURE "regroup-fp-ebc"

static RwServerState *
new_server (const char *path)
{
  GError *error = NULL;
  g_autoptr (RwModel) model = rw_model_open (path, &rw_device_cpu, &error);
  EXPECT_OK (model, error);
  g_autoptr (RwServedModel) served = rw_served_model_new (model, &(RwContextOptions){ 0 }, &error);
  EXPECT_OK (served, error);
  return rw_server_state_new (served, FUZZ_MAX_FRAME_BYTES, FUZZ_MAX_FRAME_BYTES);
}

void
fuzz_start_servers (RwServerState *servers[FUZZ_N_SERVERS])
{
  GError *error = NULL;
  servers[0] = new_server (fuzz_export_fixture (FIXTURE));
  EXPECT_OK (rw_split_model_file (FIXTURE, FUZZ_COMPUTE_PART, "remote", NULL, NULL, &error), error);
  servers[1] = new_server ("remote");
}

static GBytes *
join (RwMessagePieces pieces)
{
  GByteArray *whole = g_byte_array_new ();
  for (gsize i = 0; i < pieces.length; i++)
    g_byte_array_append (whole, pieces.items[i].data, pieces.items[i].length);
  return g_byte_array_free_to_bytes (whole);
}

GBytes *
fuzz_answer (RwServerState *server, RwBinary frame, GError **error)
{
  g_autoptr (RwLookupProcessor) processor = rw_lookup_processor.open (server);
  RwMessagePieces pieces;
  return rw_lookup_processor.answer (processor, &(RwRpcRequest){ .message = frame }, &pieces, error)
             ? join (pieces)
             : NULL;
}
