/* Faults in the bridge to c_glib. */
#include "runtime/wire/rw-value.h"
#include "tests/faults/jobs.h"

#include <recwire/thrift.h>

static gboolean
read_through_bridge (GByteArray *result, int protocol, GError **error)
{
  const RwDescriptor *type = &rw_model_description_descriptor;
  g_autoptr (RwArena) arena = rw_arena_new ();
  gconstpointer value = rw_model_describe (given.on_meta, NULL, arena, error);
  g_autoptr (GBytes) bytes = value != NULL ? rw_encode (type, value, protocol, error) : NULL;
  if (bytes == NULL)
    return FALSE;

  g_autoptr (RwThriftBuffer) buffer = rw_thrift_buffer_new (bytes, 0);
  ThriftProtocol *reader = rw_thrift_protocol_new (buffer, protocol, NULL, error);
  if (reader == NULL)
    return FALSE;
  value = rw_thrift_read (type, reader, NULL, arena, error);
  gboolean ok = value != NULL && rw_thrift_write (type, value, reader, error);
  g_object_unref (reader);
  return ok && append_bytes (result, rw_thrift_buffer_take_output (buffer));
}

static void
bridging (void)
{
  fail_each_call (read_through_bridge, RW_PROTOCOL_BINARY, "g_try_realloc_n");
  fail_each_call (read_through_bridge, RW_PROTOCOL_COMPACT, "g_try_malloc");
}

RW_TEST_MAIN (RW_TEST (bridging))
