#include "tests/fuzz/servers.h"

#define FIXTURE "regroup-fp-ebc"

static RwHost *
new_host (const char *path)
{
  GError *error = NULL;
  g_autoptr (RwModel) model = rw_model_open (path, &rw_device_cpu, &error);
  EXPECT_OK (model, error);
  g_autoptr (RwServedModel) served = rw_served_model_new (model, &(RwContextOptions){ 0 }, &error);
  EXPECT_OK (served, error);
  return rw_host_new (served, FUZZ_MAX_FRAME_BYTES, FUZZ_MAX_FRAME_BYTES);
}

void
fuzz_start_hosts (RwHost *hosts[FUZZ_N_HOSTS])
{
  GError *error = NULL;
  hosts[0] = new_host (fuzz_export_fixture (FIXTURE));
  EXPECT_OK (rw_split_model_file (FIXTURE, FUZZ_COMPUTE_PART, "remote", NULL, NULL, &error), error);
  hosts[1] = new_host ("remote");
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
fuzz_answer (RwHost *host, RwBinary frame, GError **error)
{
  g_autoptr (RwSession) session = rw_session_new (host);
  RwMessagePieces pieces;
  return rw_session_answer (session, frame, &pieces, error) ? join (pieces) : NULL;
}
