#include "runtime/modules/rw-envelope.h"

#include "runtime/base/rw-names.h"
#include "runtime/modules/rw-module-private.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-json-parse.h"
#include "runtime/wire/rw-limits.h"
#include "runtime/wire/rw-text.h"
#include "runtime/wire/rw-value.h"

/* The envelopes' fields: 1 and 2 are a module's strings, 3 and 4 a set's maps. */
#define FIRST_SET_FIELD 3
#define LAST_SET_FIELD 4

/* Returns: the id of the envelope field that @bytes start with in @protocol, or 0. No JSON text
 * starts so, in UTF-8 or UTF-16. */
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

RwProtocol
rw_envelope_detect_protocol (RwBinary bytes)
{
  if (first_field_id (bytes, RW_PROTOCOL_BINARY) != 0)
    return RW_PROTOCOL_BINARY;
  return first_field_id (bytes, RW_PROTOCOL_COMPACT) != 0 ? RW_PROTOCOL_COMPACT : RW_PROTOCOL_JSON;
}

static gboolean
has_key_of (const cJSON *object, const RwDescriptor *type)
{
  for (const RwField *field = type->fields; field < type->fields + type->n_fields; field++)
    if (cJSON_GetObjectItemCaseSensitive (object, rw_field_get_json_name (field)) != NULL)
      return TRUE;
  return FALSE;
}

static cJSON *
parse_json (RwBinary bytes, GError **error)
{
  return rw_limits_check_size (bytes.length, RW_DEFAULT_MAX_BYTES, error)
             ? rw_json_parse (bytes.data, bytes.length, RW_JSON_ALLOW_NUL, error)
             : NULL;
}

gboolean
rw_envelope_detect_form (RwBinary bytes, RwConfigForm *form, GError **error)
{
  RwProtocol protocol = rw_envelope_detect_protocol (bytes);
  if (protocol != RW_PROTOCOL_JSON)
    {
      gboolean is_set = first_field_id (bytes, protocol) >= FIRST_SET_FIELD;
      *form = is_set ? RW_CONFIG_FORM_MODULE_SET : RW_CONFIG_FORM_MODULE;
      return TRUE;
    }

  g_autoptr (cJSON) object = parse_json (bytes, error);
  if (object == NULL)
    return FALSE;

  *form = has_key_of (object, &rw_module_envelope_descriptor)       ? RW_CONFIG_FORM_MODULE
          : has_key_of (object, &rw_module_set_envelope_descriptor) ? RW_CONFIG_FORM_MODULE_SET
                                                                    : RW_CONFIG_FORM_BARE;
  return TRUE;
}

static void
consider_keys (RwSuggestion *suggestion, const RwDescriptor *type)
{
  for (guint32 i = 0; i < type->n_fields; i++)
    rw_suggestion_consider (suggestion, rw_field_get_json_name (&type->fields[i]));
}

gboolean
rw_envelope_check_spelling (RwBinary bare, GError **error)
{
  g_autoptr (cJSON) object = parse_json (bare, error);
  if (object == NULL)
    return FALSE;

  for (const cJSON *member = cJSON_IsObject (object) ? object->child : NULL; member != NULL;
       member = member->next)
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

const RwModuleEnvelope *
rw_envelope_open (RwBinary bytes, RwArena *arena, GError **error)
{
  RwConfigForm form;
  if (!rw_envelope_detect_form (bytes, &form, error))
    return NULL;
  if (form == RW_CONFIG_FORM_MODULE_SET)
    return rw_fail_null (error, RW_ERROR_INVALID, "this is a set of modules, not one module");
  if (form == RW_CONFIG_FORM_BARE)
    return rw_copy (&rw_module_envelope_descriptor,
                    &(RwModuleEnvelope){ .type_name = rw_string (""), .metadata_dict = bytes },
                    arena, error);

  const RwModuleEnvelope *envelope = rw_module_envelope_decode (
      bytes.data, bytes.length, rw_envelope_detect_protocol (bytes), NULL, arena, error);
  if (envelope == NULL || !rw_names_check (&rw_module_envelope_descriptor, envelope, error))
    return NULL;
  if (envelope->type_name.length == 0)
    return rw_fail_null (error, RW_ERROR_INVALID, "the typename is empty");
  return envelope;
}

GBytes *
rw_envelope_seal (const RwModule *module, RwProtocol protocol, GError **error)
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
