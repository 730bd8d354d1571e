/* What a C program would write to export and to run a model, in a form that ctypes can call.
 * It uses the public API alone. A function that fails sets its GError. */
#include <recwire/recwire.h>

#include <string.h>

/* Every table is n_rows by dim floats, somewhere in the caller's memory. */
typedef struct
{
  RwWeightSource source;
  GHashTable *tables; /* by state_dict key */
  gint64 n_rows, dim;
} MemorySource;

gboolean bench_export (const char *config_json, const char *const *names, float *const *tables,
                       gint64 n_rows, gint64 dim, RwRowLayout layout, const char *path,
                       GError **error);
RwContext *bench_open (const char *path, guint n_threads, GError **error);
gboolean bench_forward (RwContext *context, const char *const *keys, gint64 n_keys,
                        const gint64 *ids, gint64 n_ids, const gint32 *lengths, float *output,
                        gint64 batch_size, gint64 width, GError **error);

static gboolean
describe_table (RwWeightSource *source, const char *name, RwTensorInfo *info, GError **error)
{
  MemorySource *self = (MemorySource *) source;

  if (!g_hash_table_contains (self->tables, name))
    {
      g_set_error (error, RW_ERROR, RW_ERROR_NOT_FOUND, "there is no tensor %s", name);
      return FALSE;
    }
  *info = (RwTensorInfo){ RW_DTYPE_FP32, 2, { self->n_rows, self->dim } };
  return TRUE;
}

static gboolean
read_table (RwWeightSource *source, const char *name, guint64 offset, gsize size, gpointer buffer,
            G_GNUC_UNUSED GError **error)
{
  const guint8 *table = g_hash_table_lookup (((MemorySource *) source)->tables, name);

  memcpy (buffer, table + offset, size);
  return TRUE;
}

/* @names ends with NULL. */
gboolean
bench_export (const char *config_json, const char *const *names, float *const *tables,
              gint64 n_rows, gint64 dim, RwRowLayout layout, const char *path, GError **error)
{
  g_autoptr (GBytes) json = g_bytes_new_static (config_json, strlen (config_json));
  g_autoptr (RwModelConfig) config = rw_model_config_parse (json, error);
  if (config == NULL)
    return FALSE;

  g_autoptr (RwModel) model = rw_model_new (config, NULL, error);
  if (model == NULL)
    return FALSE;

  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);
  for (gsize i = 0; names[i] != NULL; i++)
    g_hash_table_insert (by_name, (gpointer) names[i], tables[i]);

  MemorySource memory = {
    { sizeof (RwWeightSource), "memory", describe_table, read_table, NULL }, by_name, n_rows, dim
  };
  RwExportOptions options = { sizeof options, .source = &memory.source, .layout = &layout };
  return rw_model_export (model, path, &options, error);
}

RwContext *
bench_open (const char *path, guint n_threads, GError **error)
{
  g_autoptr (RwModel) model = rw_model_open (path, NULL, error);
  RwContextOptions options = { sizeof options, .n_threads = n_threads };

  return model != NULL ? rw_context_new (model, &options, error) : NULL;
}

/* All that a server does with a request's arrays. */
gboolean
bench_forward (RwContext *context, const char *const *keys, gint64 n_keys, const gint64 *ids,
               gint64 n_ids, const gint32 *lengths, float *output, gint64 batch_size, gint64 width,
               GError **error)
{
  RwKjtParts parts
      = { sizeof parts, .keys = keys, .n_keys = (gsize) n_keys, .values = RW_TENSOR (ids, n_ids),
          .lengths = RW_TENSOR (lengths, n_keys * batch_size) };
  g_autoptr (RwKeyedJaggedTensor) batch = rw_kjt_new (&parts, error);

  return batch != NULL
         && rw_context_forward (context, batch, RW_TENSOR (output, batch_size, width), 1, error);
}
