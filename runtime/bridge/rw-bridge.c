#include "runtime/bridge/rw-bridge.h"

#include "runtime/wire/rw-thrift-reader.h"

#include <thrift/c_glib/protocol/thrift_compact_protocol.h>

gboolean
rw_bridge_find_kind (gboolean compact, guint code, RwKind *kind, RwFault *fault)
{
  if (!rw_wire_code_find_kind (compact, code, kind))
    return rw_fault (fault, RW_ERROR_MALFORMED, RW_UNKNOWN_CODE, code);
  return *kind != RW_KIND_UUID || rw_fault (fault, RW_ERROR_UNSUPPORTED, RW_NO_UUID);
}

static gboolean
check_supported (const RwDescriptor *type, GHashTable *visited, RwFault *fault)
{
  if (type->kind == RW_KIND_UUID)
    return rw_fault (fault, RW_ERROR_UNSUPPORTED, RW_NO_UUID);
  if (type->flags & RW_DESCRIPTOR_LOSSLESS)
    return rw_fault (fault, RW_ERROR_UNSUPPORTED,
                     "%s is lossless, and a c_glib protocol would drop what it keeps", type->name);
  if (!rw_kind_is_nested (type->kind) || !g_hash_table_add (visited, (gpointer) type))
    return TRUE;

  if (type->kind == RW_KIND_MAP && !check_supported (type->key, visited, fault))
    return rw_fault_in (fault, "[].key");
  if (!rw_kind_has_fields (type->kind))
    return check_supported (type->element, visited, fault) || rw_fault_in (fault, "[]");

  for (guint32 i = 0; i < type->n_fields; i++)
    if (!check_supported (type->fields[i].type, visited, fault))
      return rw_fault_in (fault, ".%s", type->fields[i].name);
  return TRUE;
}

gboolean
rw_bridge_check_type (const RwDescriptor *type, GError **error)
{
  g_autoptr (GHashTable) visited = g_hash_table_new (NULL, NULL);
  RwFault fault = { 0 };
  if (check_supported (type, visited, &fault))
    return TRUE;
  rw_fault_propagate (&fault, error);
  return FALSE;
}

static RwError
classify (const GError *error)
{
  if (g_error_matches (error, THRIFT_PROTOCOL_ERROR, THRIFT_PROTOCOL_ERROR_SIZE_LIMIT)
      || g_error_matches (error, THRIFT_PROTOCOL_ERROR, THRIFT_PROTOCOL_ERROR_DEPTH_LIMIT)
      || g_error_matches (error, THRIFT_TRANSPORT_ERROR,
                          THRIFT_TRANSPORT_ERROR_MAX_MESSAGE_SIZE_REACHED))
    return RW_ERROR_LIMIT;
  return error->domain == THRIFT_PROTOCOL_ERROR ? RW_ERROR_MALFORMED : RW_ERROR_IO;
}

gboolean
rw_bridge_check_call (gint32 result, RwFault *fault)
{
  /* Some of c_glib's calls fail without an error, and some set one but go on. */
  if (fault->cause == NULL)
    return result >= 0 || rw_fault (fault, RW_ERROR_IO, "the protocol failed, and gave no reason");

  if (fault->cause->domain != RW_ERROR)
    {
      g_autoptr (GError) foreign = g_steal_pointer (&fault->cause);
      rw_fault_set (fault, classify (foreign), "%s", foreign->message);
    }
  return FALSE;
}

guint
rw_bridge_count_open_structs (ThriftProtocol *protocol)
{
  return THRIFT_IS_COMPACT_PROTOCOL (protocol)
             ? THRIFT_COMPACT_PROTOCOL (protocol)->_last_field.length
             : 0;
}

void
rw_bridge_drop_open_structs (ThriftProtocol *protocol, guint n_kept)
{
  while (rw_bridge_count_open_structs (protocol) > n_kept)
    g_queue_pop_tail (&THRIFT_COMPACT_PROTOCOL (protocol)->_last_field);
}
