#include "runtime/modules/rw-envelope.h"

#include "modules.rw.h"
#include "runtime/base/rw-names.h"
#include "runtime/modules/rw-module-private.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-json.h"
#include "runtime/wire/rw-limits.h"
#include "runtime/wire/rw-text.h"
#include "runtime/wire/rw-value.h"

/* The envelopes' fields: 1 and 2 are a module's strings, 3 and 4 a set's maps. */
#define FIRST_SET_FIELD 3
#define LAST_SET_FIELD 4

static RwSerializerFormat
format_of (RwProtocol protocol)
{
  return protocol == RW_PROTOCOL_JSON ? RW_SERIALIZER_FORMAT_JSON : RW_SERIALIZER_FORMAT_THRIFT;
}

/* Returns: the id of the envelope field that @bytes start with in @protocol, or 0. No JSON text
 * starts so. */
static int
first_field_id (RwBinary bytes, RwProtocol protocol)
{
  if (bytes.length < 3)
    return 0;

  gboolean is_binary = protocol == RW_PROTOCOL_BINARY;
  int type = is_binary ? bytes.data[0] : bytes.data[0] & 0x0f;
  int id = is_binary ? bytes.data[1] << 8 | bytes.data[2] : bytes.data[0] >> 4;
  int string_type = is_binary ? 11 : 8, map_type = is_binary ? 13 : 11;
  return id <= LAST_SET_FIELD && type == (id >= FIRST_SET_FIELD ? map_type : string_type) ? id : 0;
}

/* Returns: the id of the envelope field that @root starts with, if it is in Apache's JSON protocol,
 * or 0. No config in plain JSON has such a key. */
static int
first_json_field_id (const cJSON *root)
{
  gint64 id;
  return cJSON_IsObject (root) && cJSON_IsObject (root->child)
                 && g_ascii_string_to_signed (root->child->string, 10, 1, LAST_SET_FIELD, &id, NULL)
             ? (int) id
             : 0;
}

gboolean
rw_encoded_init (RwEncoded *self, RwBinary bytes, GError **error)
{
  *self = (RwEncoded){ .bytes = bytes, .protocol = RW_PROTOCOL_BINARY };
  for (; self->protocol != RW_PROTOCOL_JSON; self->protocol++)
    if ((self->first_id = first_field_id (bytes, self->protocol)) != 0)
      return TRUE;

  if (!rw_limits_check_size (bytes.length, RW_DEFAULT_MAX_BYTES, error)
      || (self->json = rw_json_parse (bytes.data, bytes.length, error)) == NULL)
    return FALSE;
  if ((self->first_id = first_json_field_id (self->json->root)) == 0)
    self->node = self->json->root;
  else
    {
      self->protocol = RW_PROTOCOL_APACHE_JSON;
      rw_encoded_clear (self);
    }
  return TRUE;
}

void
rw_encoded_clear (RwEncoded *self)
{
  g_clear_pointer (&self->json, rw_json_free);
}

gconstpointer
rw_encoded_decode (const RwEncoded *self, const RwDescriptor *type, RwArena *arena, GError **error)
{
  if (self->json != NULL)
    return rw_decode_json_node (type, self->json, self->node, arena, error);
  return rw_decode (type, self->bytes.data, self->bytes.length, self->protocol, NULL, arena, error);
}

static gboolean
has_key_of (const cJSON *object, const RwDescriptor *type)
{
  for (const RwField *field = type->fields; field < type->fields + type->n_fields; field++)
    if (cJSON_GetObjectItemCaseSensitive (object, rw_field_get_json_name (field)) != NULL)
      return TRUE;
  return FALSE;
}

gboolean
rw_encoded_is_set (const RwEncoded *self)
{
  if (self->json == NULL)
    return self->first_id >= FIRST_SET_FIELD;
  return !has_key_of (self->node, &rw_module_envelope_descriptor)
         && has_key_of (self->node, &rw_module_set_envelope_descriptor);
}

static void
consider_keys (RwSuggestion *suggestion, const RwDescriptor *type)
{
  for (guint32 i = 0; i < type->n_fields; i++)
    rw_suggestion_consider (suggestion, rw_field_get_json_name (&type->fields[i]));
}

/* Refuses a config that seems to have no envelope only because an envelope's key is misspelt. */
static gboolean
check_spelling (const cJSON *object, GError **error)
{
  if (object == NULL || !cJSON_IsObject (object))
    return TRUE;
  for (const cJSON *member = object->child; member != NULL; member = member->next)
    {
      RwSuggestion suggestion = { .word = member->string };
      consider_keys (&suggestion, &rw_module_envelope_descriptor);
      consider_keys (&suggestion, &rw_module_set_envelope_descriptor);
      if (suggestion.best != NULL)
        return rw_fail (error, RW_ERROR_MALFORMED, "unknown key '%s'; did you mean '%s'?",
                        member->string, suggestion.best);
    }
  return TRUE;
}

/* Sets @config to what the envelope holds. Returns: (nullable): the typename, in @arena. It is ""
 * for a module's fields alone, which was TorchRec's JSON until June 2024. */
static const char *
open_envelope (const RwEncoded *self, RwEncoded *config, RwArena *arena, GError **error)
{
  *config = *self;
  if (rw_encoded_is_set (self))
    return rw_fail_null (error, RW_ERROR_INVALID, "this is a set of modules, not one module");
  if (self->json != NULL && !has_key_of (self->node, &rw_module_envelope_descriptor))
    return "";

  const RwModuleEnvelope *envelope
      = rw_encoded_decode (self, &rw_module_envelope_descriptor, arena, error);
  if (envelope == NULL || !rw_names_check (&rw_module_envelope_descriptor, envelope, error))
    return NULL;
  if (envelope->type_name.length == 0)
    return rw_fail_null (error, RW_ERROR_INVALID, "the typename is empty");
  config->bytes = envelope->metadata_dict;
  config->node = cJSON_GetObjectItemCaseSensitive (self->node, "metadata_dict");
  return envelope->type_name.data;
}

static RwModule *
new_module (const RwSerializerInterface *serializer, const RwEncoded *encoded,
            const RwDevice *device, GError **error)
{
  g_autoptr (RwArena) arena = rw_arena_new ();
  gconstpointer config = rw_encoded_decode (encoded, serializer->config_type, arena, error);
  return config != NULL ? rw_module_new (serializer, config, device, error) : NULL;
}

RwModule *
rw_encoded_to_module (const RwEncoded *self, const RwDevice *device, GError **error)
{
  RwEncoded config;
  g_autoptr (RwArena) arena = rw_arena_new ();
  const char *type_name = open_envelope (self, &config, arena, error);
  if (type_name == NULL || (*type_name == '\0' && !check_spelling (self->node, error)))
    return NULL;

  /* While TorchRec wrote no envelope, it could serialize only an EBC. */
  const RwSerializerInterface *serializer
      = rw_serializer_find (*type_name != '\0' ? type_name : rw_ebc_json_serializer.type_name,
                            format_of (self->protocol), error);
  if (serializer == NULL)
    return NULL;
  if (serializer->deserialize == rw_serializer_default_deserialize)
    return new_module (serializer, &config, device, error);

  g_autoptr (GBytes) bytes = g_bytes_new (self->bytes.data, self->bytes.length);
  return serializer->deserialize (serializer, bytes, device, error);
}

RwModule *
rw_deserialize (GBytes *bytes, const RwDevice *device, GError **error)
{
  g_return_val_if_fail (bytes != NULL, NULL);

  g_auto (RwEncoded) input = { 0 };
  return rw_encoded_init (&input, rw_binary_from_bytes (bytes), error)
             ? rw_encoded_to_module (&input, device, error)
             : NULL;
}

RwModule *
rw_serializer_default_deserialize (const RwSerializerInterface *self, GBytes *bytes,
                                   const RwDevice *device, GError **error)
{
  g_return_val_if_fail (self != NULL && bytes != NULL, NULL);

  g_auto (RwEncoded) input = { 0 };
  if (!rw_encoded_init (&input, rw_binary_from_bytes (bytes), error))
    return NULL;
  if (format_of (input.protocol) != self->format)
    return rw_fail_null (error, RW_ERROR_MALFORMED, "the bytes are not a module in %s",
                         self->format == RW_SERIALIZER_FORMAT_JSON ? "JSON" : "Thrift");

  RwEncoded config;
  g_autoptr (RwArena) arena = rw_arena_new ();
  const char *type_name = open_envelope (&input, &config, arena, error);
  if (type_name == NULL)
    return NULL;
  if (*type_name != '\0' && !rw_serializer_has_type_name (self, type_name))
    return rw_fail_null (error, RW_ERROR_INVALID, "the serializer of %s cannot read a %s",
                         self->type_name, type_name);
  return new_module (self, &config, device, error);
}

static GBytes *
seal_envelope (const RwModule *module, RwProtocol protocol, GError **error)
{
  g_autoptr (GBytes) config
      = rw_encode (module->serializer->config_type, module->config, protocol, error);
  if (config == NULL)
    return NULL;

  RwModuleEnvelope envelope = {
    .type_name = rw_string (module->serializer->type_name),
    .metadata_dict = rw_binary_from_bytes (config),
  };
  return rw_module_envelope_encode (&envelope, protocol, error);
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
  return seal_envelope (module, is_json ? RW_PROTOCOL_JSON : RW_PROTOCOL_COMPACT, error);
}

GBytes *
rw_serialize (RwModule *module, RwProtocol protocol, GError **error)
{
  g_return_val_if_fail (module != NULL, NULL);

  /* Looked up in every protocol, so that whatever is written can be read back. */
  const RwSerializerInterface *serializer
      = rw_serializer_find (rw_module_get_type_name (module), format_of (protocol), error);
  if (serializer == NULL)
    return NULL;
  if (protocol == RW_PROTOCOL_BINARY || protocol == RW_PROTOCOL_APACHE_JSON)
    return seal_envelope (module, protocol, error);
  return serializer->serialize (serializer, module, error);
}
