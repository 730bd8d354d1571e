/* Apache's c_glib in the cross-language tests. It links nothing of recwire's. */
#include "recwire_envelope_types.h"
#include "tests/interop/c-glib-cases.h"
#include "tests/interop/peer-main.h"

#include <thrift/c_glib/protocol/thrift_binary_protocol.h>
#include <thrift/c_glib/protocol/thrift_compact_protocol.h>
#include <thrift/c_glib/transport/thrift_memory_buffer.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ThriftProtocol, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ThriftStruct, g_object_unref)

static ThriftProtocol *
new_protocol (RwProtocol format)
{
  g_autoptr (GObject) buffer = g_object_new (THRIFT_TYPE_MEMORY_BUFFER, NULL);
  return g_object_new (format == RW_PROTOCOL_COMPACT ? THRIFT_TYPE_COMPACT_PROTOCOL
                                                     : THRIFT_TYPE_BINARY_PROTOCOL,
                       "transport", buffer, NULL);
}

static GBytes *
encode (ThriftStruct *value, RwProtocol format, GError **error)
{
  g_autoptr (ThriftProtocol) protocol = new_protocol (format);
  if (thrift_struct_write (value, protocol, error) < 0)
    return NULL;
  const GByteArray *written = THRIFT_MEMORY_BUFFER (protocol->transport)->buf;
  return g_bytes_new (written->data, written->len);
}

static ThriftStruct *
decode (GType type, RwProtocol format, gconstpointer data, gsize size, GError **error)
{
  g_autoptr (ThriftProtocol) protocol = new_protocol (format);
  g_autoptr (ThriftStruct) value = g_object_new (type, NULL);
  if (!thrift_transport_write (protocol->transport, (gpointer) data, size, error)
      || thrift_struct_read (value, protocol, error) < 0)
    return NULL;
  return g_steal_pointer (&value);
}

/* The case that @name is, or wraps. Only an envelope has a @type_name. */
static const CGlibCase *
find_content (const char *name, const char **type_name)
{
  *type_name = NULL;
  if (!g_str_has_suffix (name, "-envelope"))
    return find_c_glib_case (name);

  gboolean is_ebc = g_str_has_prefix (name, "ebc");
  *type_name = is_ebc ? "torchrec.modules.embedding_modules.EmbeddingBagCollection"
                      : "recwire.PooledEmbeddingArch";
  return find_c_glib_case (is_ebc ? "ebc" : "pea");
}

GBytes *
write_case (const char *name, RwProtocol protocol, GError **error)
{
  const char *type_name;
  g_autoptr (ThriftStruct) value = build_c_glib_case (find_content (name, &type_name));
  GBytes *content = encode (value, protocol, error);
  if (content == NULL || type_name == NULL)
    return content;

  g_autoptr (ThriftStruct) envelope
      = g_object_new (RECWIRE_TYPE_MODULE_ENVELOPE, "type_name", type_name, NULL);
  RECWIRE_MODULE_ENVELOPE (envelope)->metadata_dict = g_bytes_unref_to_array (content);
  return encode (envelope, protocol, error);
}

gboolean
check_case (const char *name, RwProtocol protocol, GBytes *bytes, GError **error)
{
  const char *type_name;
  const CGlibCase *content = find_content (name, &type_name);
  gsize size;
  gconstpointer data = g_bytes_get_data (bytes, &size);

  g_autoptr (ThriftStruct) outer = NULL;
  if (type_name != NULL)
    {
      outer = decode (RECWIRE_TYPE_MODULE_ENVELOPE, protocol, data, size, error);
      const RecwireModuleEnvelope *envelope = (RecwireModuleEnvelope *) outer;
      if (envelope == NULL || !is_text (envelope->type_name, type_name))
        return FALSE;
      data = envelope->metadata_dict->data;
      size = envelope->metadata_dict->len;
    }

  g_autoptr (ThriftStruct) value = decode (content->get_type (), protocol, data, size, error);
  return value != NULL && content->check (value);
}
