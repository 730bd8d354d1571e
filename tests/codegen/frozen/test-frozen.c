/* Code that release 1.0 generated must keep building and running against today's library. */
#include "frozen.rw.h"
#include "tests/support/rw-test.h"

static const char record_json[]
    = "{\"title\": \"r\", \"weight\": null, \"kind\": \"FANCY\", \"values\": [{\"number\": -1}, "
      "{\"bytes\": \"/w==\"}], \"index\": [[\"k\", [3]]], \"span\": [2, 1], \"flag\": true, "
      "\"id\": \"01000000-0000-0000-0000-000000000000\"}";

/* One field to a line, as the compact protocol's specification spells them. */
static const char record_compact[] = "\x18\x01r"
                                     "\x25\x05"
                                     "\x19\x2c\x16\x01\x00\x28\x01\xff\x00"
                                     "\x1b\x01\x8a\x01k\x15\x06"
                                     "\x1c\x14\x04\x13\x01\x00"
                                     "\x11"
                                     "\x1d\x01\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
                                     "\x00";

static void
check_encoding (const FrozenRecord *record, RwProtocol protocol, const char *expected, gsize size)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes = frozen_record_encode (record, protocol, &error);
  REQUIRE_OK (bytes, error);
  REQUIRE (g_bytes_get_size (bytes) == size);
  CHECK (memcmp (g_bytes_get_data (bytes, NULL), expected, size) == 0);
}

static void
it_writes_the_same_bytes (void)
{
  FrozenValue values[] = {
    { .number = -1, .has.number = true },
    { .bytes = { (const guint8 *) "\xff", 1 }, .has.bytes = true },
  };
  FrozenRecord record;
  frozen_record_init (&record);
  record.name = rw_string ("r");
  record.values = (FrozenValueList){ values, 2 };
  record.index = (RwStringI32SetMap){ &(RwString){ "k", 1 }, &(RwI32Set){ &(gint32){ 3 }, 1 }, 1 };
  record.span = &(FrozenSpan){ 2, 1 };
  record.id.bytes[0] = 1;
  record.has.id = true;

  check_encoding (&record, RW_PROTOCOL_COMPACT, record_compact, sizeof record_compact - 1);
  check_encoding (&record, RW_PROTOCOL_JSON, record_json, sizeof record_json - 1);
}

static void
it_reads_them_back (void)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GError) error = NULL;
  const FrozenRecord *record = frozen_record_decode (record_compact, sizeof record_compact - 1,
                                                     RW_PROTOCOL_COMPACT, NULL, arena, &error);
  REQUIRE_OK (record, error);
  CHECK_INT (record->index.values[0].items[0], 3);
  check_encoding (record, RW_PROTOCOL_JSON, record_json, sizeof record_json - 1);
}

static gboolean
count (G_GNUC_UNUSED gpointer user_data, const FrozenStoreCountArgs *args,
       FrozenStoreCountResult *result, G_GNUC_UNUSED RwArena *arena, G_GNUC_UNUSED GError **error)
{
  result->success = (gint32) args->record->name.length;
  return TRUE;
}

static GBytes *
exchange (GBytes *request, G_GNUC_UNUSED gboolean is_oneway, gpointer handler, GError **error)
{
  return frozen_store_dispatch (handler, NULL, g_bytes_get_data (request, NULL),
                                g_bytes_get_size (request), RW_PROTOCOL_BINARY, NULL, error);
}

static void
its_service_answers (void)
{
  FrozenStoreHandler handler = { sizeof handler, count };
  g_autoptr (RwServiceClient) client
      = rw_service_client_new (RW_PROTOCOL_BINARY, NULL, exchange, &handler, NULL);
  g_autoptr (RwArena) arena = rw_arena_new ();
  g_autoptr (GError) error = NULL;
  FrozenStoreCountArgs args = { &(FrozenRecord){ .name = rw_string ("four") } };
  FrozenStoreCountResult result;

  REQUIRE_OK (frozen_store_call_count (client, &args, &result, arena, &error), error);
  CHECK_INT (result.success, 4);
}

RW_TEST_MAIN (RW_TEST (it_writes_the_same_bytes), RW_TEST (it_reads_them_back),
              RW_TEST (its_service_answers))
