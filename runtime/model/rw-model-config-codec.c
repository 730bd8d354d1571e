/* A model's config to bytes and back. */
#include "runtime/base/rw-memory.h"
#include "runtime/base/rw-names.h"
#include "runtime/model/rw-model-config-private.h"
#include "runtime/modules/rw-envelope.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-json-locate.h"
#include "runtime/wire/rw-value.h"

static gboolean
read_module (RwModelConfig *self, const char *path, RwBinary encoded, GError **error)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (encoded.data, encoded.length);
  g_autoptr (RwModule) module = rw_deserialize (bytes, &rw_device_meta, error);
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

/* Reads a faulty module again where it stands in @json, so that @error gives the file's line. */
static void
place_error (GBytes *json, const char *path, GError **error)
{
  RwBinary text = rw_binary_from_bytes (json);
  g_autoptr (GBytes) in_place
      = rw_json_isolate (text.data, text.length, (const char *const[]){ "modules", path, NULL });
  g_autoptr (RwModelConfig) scratch = rw_model_config_new ();
  GError *placed = NULL;
  if (in_place != NULL && !read_module (scratch, path, rw_binary_from_bytes (in_place), &placed))
    {
      g_clear_error (error);
      g_propagate_error (error, placed);
    }
}

/* @json is the text that @envelope came from, or NULL. */
static RwModelConfig *
read_module_set (const RwModuleSetEnvelope *envelope, GBytes *json, GError **error)
{
  if (!rw_names_check (&rw_module_set_envelope_descriptor, envelope, error))
    return NULL;

  g_autoptr (RwModelConfig) self = rw_model_config_new ();
  for (gsize i = 0; i < envelope->modules.length; i++)
    if (!read_module (self, envelope->modules.keys[i].data, envelope->modules.values[i], error))
      {
        if (json != NULL)
          place_error (json, envelope->modules.keys[i].data, error);
        return NULL;
      }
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

  RwBinary input = rw_binary_from_bytes (bytes);
  RwConfigForm form;
  if (!rw_envelope_detect_form (input, &form, error))
    return NULL;

  if (form != RW_CONFIG_FORM_MODULE_SET)
    {
      g_autoptr (RwModelConfig) self = rw_model_config_new ();
      return read_module (self, "", input, error) ? g_steal_pointer (&self) : NULL;
    }

  g_autoptr (RwArena) arena = rw_arena_new ();
  RwProtocol protocol = rw_envelope_detect_protocol (input);
  const RwModuleSetEnvelope *envelope
      = rw_module_set_envelope_decode (input.data, input.length, protocol, NULL, arena, error);
  if (envelope == NULL)
    return NULL;
  return read_module_set (envelope, protocol == RW_PROTOCOL_JSON ? bytes : NULL, error);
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
