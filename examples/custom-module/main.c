/* Registers a module kind, takes it from JSON through Thrift and back on `meta` and on `cpu`, and
 * runs it. */
#include "shared.rw.h"

#include <recwire/recwire.h>
#include <stdio.h>

static const char config_json[]
    = "{\"typename\": \"acme.SharedEmbedding\", \"metadata_dict\": {\"num_embeddings\": 100, "
      "\"embedding_dim\": 2, \"features\": [\"clicked\", \"bought\"], \"device\": null}}";

static RwModule *
round_trip (const RwDevice *device, GError **error)
{
  g_autoptr (GBytes) json = g_bytes_new_static (config_json, strlen (config_json));
  g_autoptr (RwModule) first = rw_deserialize (json, &rw_device_meta, error);
  if (first == NULL)
    return NULL;

  const RwSerializerInterface *thrift = &acme_shared_embedding_thrift_serializer;
  g_autoptr (GBytes) bytes = thrift->serialize (thrift, first, error);
  g_autoptr (RwModule) second = bytes ? thrift->deserialize (thrift, bytes, device, error) : NULL;
  g_autoptr (GBytes) again = second ? rw_serialize (second, RW_PROTOCOL_JSON, error) : NULL;
  if (again == NULL)
    return NULL;

  float row[2];
  gboolean has_values = rw_weight_read_rows (rw_module_get_weight (second, 0), 0, 1, row, NULL);
  g_autofree char *name = rw_device_to_string (rw_module_get_device (second));
  printf ("%s: %s JSON, %s\n", name, g_bytes_equal (json, again) ? "the same" : "other",
          has_values ? "with weights" : "no weights");
  return g_steal_pointer (&second);
}

static gboolean
print_outputs (RwModel *model, GError **error)
{
  const gint32 ids[] = { 7, 8, 9, 7 }, lengths[] = { 3, 1 };
  RwKjtParts parts = {
    .keys = (const char *[]){ "clicked", "bought" },
    .n_keys = 2,
    .values = RW_TENSOR (ids, 4),
    .lengths = RW_TENSOR (lengths, 2),
  };
  g_autoptr (RwKeyedJaggedTensor) batch = rw_kjt_new (&parts, error);
  g_autoptr (RwContext) context = batch ? rw_context_new (model, NULL, error) : NULL;
  g_autoptr (GPtrArray) outputs = context ? rw_context_run (context, batch, error) : NULL;

  for (guint i = 0; outputs != NULL && i < outputs->len; i++)
    {
      const float *row = rw_keyed_tensor_get_values (outputs->pdata[i])->data;
      printf ("%s: %g %g\n", rw_model_get_output_name (model, i), row[0], row[1]);
    }
  return outputs != NULL;
}

static gboolean
demonstrate (GError **error)
{
  for (gsize i = 0; acme_shared_serializers[i] != NULL; i++)
    if (!rw_serializer_register (acme_shared_serializers[i], error))
      return FALSE;

  g_autoptr (RwModule) on_meta = round_trip (&rw_device_meta, error);
  g_autoptr (RwModule) on_cpu = on_meta ? round_trip (&rw_device_cpu, error) : NULL;
  g_autoptr (RwModelConfig) config = rw_model_config_new ();
  if (on_cpu == NULL || !rw_model_config_add_module (config, "", on_cpu, error))
    return FALSE;

  g_autoptr (RwModel) model = rw_model_new (config, NULL, error);
  return model != NULL && print_outputs (model, error);
}

int
main (void)
{
  g_autoptr (GError) error = NULL;
  if (demonstrate (&error))
    return 0;
  fprintf (stderr, "%s\n", error->message);
  return 1;
}
