/* The functions behind every generated serializer. */
#include "runtime/modules/rw-envelope.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-json-locate.h"
#include "runtime/wire/rw-value.h"

gboolean
rw_serializer_has_type_name (const RwSerializerInterface *self, const char *name)
{
  const char *last_dot = strrchr (self->type_name, '.');
  return g_str_equal (name, self->type_name)
         || (last_dot != NULL && g_str_equal (name, last_dot + 1));
}

GBytes *
rw_serializer_default_serialize (const RwSerializerInterface *self, RwModule *module,
                                 GError **error)
{
  g_return_val_if_fail (self != NULL && module != NULL, NULL);

  if (rw_module_get_config (module, self->config_type) == NULL)
    return rw_fail_null (error, RW_ERROR_INVALID, "the serializer of %s cannot write a %s",
                         self->type_name, rw_module_get_type_name (module));

  gboolean is_json = self->format == RW_SERIALIZER_FORMAT_JSON;
  return rw_envelope_seal (module, is_json ? RW_PROTOCOL_JSON : RW_PROTOCOL_COMPACT, error);
}

RwModule *
rw_serializer_default_deserialize (const RwSerializerInterface *self, GBytes *bytes,
                                   const RwDevice *device, GError **error)
{
  g_return_val_if_fail (self != NULL && bytes != NULL, NULL);

  RwBinary input = rw_binary_from_bytes (bytes);
  RwProtocol protocol = rw_envelope_detect_protocol (input);
  if (rw_protocol_get_serializer_format (protocol) != self->format)
    return rw_fail_null (error, RW_ERROR_MALFORMED, "the bytes are not a module in %s",
                         self->format == RW_SERIALIZER_FORMAT_JSON ? "JSON" : "Thrift");

  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwModuleEnvelope *envelope = rw_envelope_open (input, arena, error);
  if (envelope == NULL)
    return NULL;
  if (envelope->type_name.length > 0
      && !rw_serializer_has_type_name (self, envelope->type_name.data))
    return rw_fail_null (error, RW_ERROR_INVALID, "the serializer of %s cannot read a %s",
                         self->type_name, envelope->type_name.data);

  RwBinary payload = envelope->metadata_dict;
  g_autoptr (GBytes) in_place = NULL;
  if (protocol == RW_PROTOCOL_JSON && envelope->type_name.length > 0)
    in_place = rw_json_isolate (input.data, input.length,
                                (const char *const[]){ "metadata_dict", NULL });
  if (in_place != NULL)
    payload = rw_binary_from_bytes (in_place); /* so that an error's line is that of the file */

  gconstpointer config
      = rw_decode (self->config_type, payload.data, payload.length, protocol, NULL, arena, error);
  return config != NULL ? rw_module_new (self, config, device, error) : NULL;
}
