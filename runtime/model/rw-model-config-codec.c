/* A model's config to bytes and back. */
#include "runtime/base/rw-memory.h"
#include "runtime/base/rw-names.h"
#include "runtime/model/rw-model-config-private.h"
#include "runtime/modules/rw-envelope.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-value.h"

static gboolean
read_module (RwModelConfig *self, const char *path, const RwEncoded *encoded, GError **error)
{
  g_autoptr (RwModule) module = rw_encoded_to_module (encoded, &rw_device_meta, error);
  if (module == NULL)
    return rw_fail_in_module (error, path);
  return rw_model_config_add_module (self, path, module, error);
}

static gboolean
read_inputs (RwModelConfig *self, const char *path, const RwStringList *inputs, GError **error)
{
  const RwModelEntry *entry = g_hash_table_lookup (self->entries_by_path, path);
  if (entry != NULL && entry->inputs != NULL)
    return rw_fail (error, RW_ERROR_INVALID, "inputs: '%s' is given twice", path);

  g_autofree const char **paths = g_new0 (const char *, inputs->length + 1);
  for (gsize i = 0; i < inputs->length; i++)
    paths[i] = inputs->items[i].data;
  return rw_model_config_set_inputs (self, path, paths, error) || rw_fail_in (error, "inputs: ");
}

/* @member is the module's entry in @json, as a key and a value or as a pair. Both are nullable. */
static gboolean
read_member (RwModelConfig *self, const char *path, RwBinary bytes, RwJson *json,
             const cJSON *member, GError **error)
{
  if (member != NULL)
    {
      const cJSON *node = member->string != NULL ? member : member->child->next;
      return read_module (self, path, &(RwEncoded){ bytes, RW_PROTOCOL_JSON, json, node, 0 },
                          error);
    }
  g_auto (RwEncoded) encoded = { 0 };
  return rw_encoded_init (&encoded, bytes, error) ? read_module (self, path, &encoded, error)
                                                  : rw_fail_in_module (error, path);
}

/* @json is what @envelope came from, or NULL. */
static RwModelConfig *
read_module_set (const RwModuleSetEnvelope *envelope, RwJson *json, GError **error)
{
  if (!rw_names_check (&rw_module_set_envelope_descriptor, envelope, error))
    return NULL;

  g_autoptr (RwModelConfig) self = rw_model_config_new ();
  const cJSON *member
      = json != NULL ? cJSON_GetObjectItemCaseSensitive (json->root, "modules")->child : NULL;
  for (gsize i = 0; i < envelope->modules.length;
       i++, member = member != NULL ? member->next : NULL)
    if (!read_member (self, envelope->modules.keys[i].data, envelope->modules.values[i], json,
                      member, error))
      return NULL;
  for (gsize i = 0; envelope->has.inputs && i < envelope->inputs.length; i++)
    if (!read_inputs (self, envelope->inputs.keys[i].data, &envelope->inputs.values[i], error))
      return NULL;
  return g_steal_pointer (&self);
}

RwModelConfig *
rw_model_config_from_envelope (const RwModuleSetEnvelope *envelope, GError **error)
{
  return read_module_set (envelope, NULL, error);
}

RwModelConfig *
rw_model_config_parse (GBytes *bytes, GError **error)
{
  g_return_val_if_fail (bytes != NULL, NULL);

  g_auto (RwEncoded) input = { 0 };
  if (!rw_encoded_init (&input, rw_binary_from_bytes (bytes), error))
    return NULL;
  if (!rw_encoded_is_set (&input))
    {
      g_autoptr (RwModelConfig) self = rw_model_config_new ();
      return read_module (self, "", &input, error) ? g_steal_pointer (&self) : NULL;
    }

  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwModuleSetEnvelope *envelope
      = rw_encoded_decode (&input, &rw_module_set_envelope_descriptor, arena, error);
  return envelope != NULL ? read_module_set (envelope, input.json, error) : NULL;
}

static gboolean
write_module (const RwModelEntry *entry, RwProtocol protocol, RwArena *arena, RwBinary *encoded,
              GError **error)
{
  g_autoptr (GBytes) bytes = rw_serialize (entry->module, protocol, error);
  if (bytes == NULL)
    return rw_fail_in_module (error, entry->path);

  RwBinary borrowed = rw_binary_from_bytes (bytes);
  const RwBinary *copy = rw_copy (&rw_binary_descriptor, &borrowed, arena, error);
  if (copy != NULL)
    *encoded = *copy;
  return copy != NULL;
}

static gboolean
append_inputs (const RwModelEntry *entry, RwArena *arena, RwStringStringListMap *inputs,
               GError **error)
{
  inputs->keys[inputs->length] = rw_string (entry->path);
  RwStringList *paths = &inputs->values[inputs->length++];
  if (!RW_LIST_ALLOCATE (paths, g_strv_length (entry->inputs), arena, error))
    return FALSE;
  for (gsize i = 0; i < paths->length; i++)
    paths->items[i] = rw_string (entry->inputs[i]);
  return TRUE;
}

RwModuleSetEnvelope *
rw_model_config_to_envelope (const RwModelConfig *self, RwProtocol protocol, RwArena *arena,
                             GError **error)
{
  RwModuleSetEnvelope *envelope = rw_arena_alloc (arena, 1, sizeof *envelope, error);
  if (envelope == NULL || !RW_MAP_ALLOCATE (&envelope->modules, self->entries->len, arena, error)
      || !RW_MAP_ALLOCATE (&envelope->inputs, self->entries->len, arena, error))
    return NULL;
  envelope->inputs.length = 0;

  for (guint i = 0; i < self->entries->len; i++)
    {
      const RwModelEntry *entry = self->entries->pdata[i];
      envelope->modules.keys[i] = rw_string (entry->path);
      if (!write_module (entry, protocol, arena, &envelope->modules.values[i], error)
          || (entry->inputs != NULL && !append_inputs (entry, arena, &envelope->inputs, error)))
        return NULL;
    }
  envelope->has.inputs = envelope->inputs.length > 0;
  return envelope;
}

GBytes *
rw_model_config_serialize (const RwModelConfig *self, RwProtocol protocol, GError **error)
{
  g_return_val_if_fail (self != NULL, NULL);

  const RwModelEntry *root = g_hash_table_lookup (self->entries_by_path, "");
  if (root != NULL && root->inputs == NULL && self->entries->len == 1)
    return rw_serialize (root->module, protocol, error);

  g_autoptr (RwArena) arena = rw_arena_new ();
  const RwModuleSetEnvelope *envelope = rw_model_config_to_envelope (self, protocol, arena, error);
  return envelope != NULL ? rw_module_set_envelope_encode (envelope, protocol, error) : NULL;
}
