/* first-lookup M.rwm KEY...: pools row 7 of each key, and prints the sum and its own memory. */
#include <recwire/recwire.h>

#include <stdio.h>

#define MAX_KEYS 64

static gboolean
look_up (const char *path, const char *const *keys, gint64 n_keys, GError **error)
{
  gint64 ids[MAX_KEYS], lengths[MAX_KEYS];
  for (gint64 i = 0; i < n_keys; i++)
    {
      ids[i] = 7;
      lengths[i] = 1;
    }
  RwKjtParts parts = { sizeof parts, .keys = keys, .n_keys = (gsize) n_keys,
                       .values = RW_TENSOR (ids, n_keys), .lengths = RW_TENSOR (lengths, n_keys) };

  g_autoptr (RwModel) model = rw_model_open (path, NULL, error);
  g_autoptr (RwContext) context = model != NULL ? rw_context_new (model, NULL, error) : NULL;
  g_autoptr (RwKeyedJaggedTensor) batch = context != NULL ? rw_kjt_new (&parts, error) : NULL;
  g_autoptr (GPtrArray) outputs = batch != NULL ? rw_context_run (context, batch, error) : NULL;
  g_autofree char *status = NULL;
  if (outputs == NULL || !g_file_get_contents ("/proc/self/status", &status, NULL, error))
    return FALSE;

  const DLTensor *pooled = rw_keyed_tensor_get_values (outputs->pdata[0]);
  double sum = 0;
  for (gint64 i = 0; i < pooled->shape[1]; i++)
    sum += ((const float *) pooled->data)[i];
  printf ("%.17g\n%s", sum, status);
  return fflush (stdout) == 0;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  if (argc > 2 && argc - 2 <= MAX_KEYS
      && look_up (argv[1], (const char *const *) argv + 2, argc - 2, &error))
    return 0;

  fprintf (stderr, "%s\n", error != NULL ? error->message : "usage: first-lookup M.rwm KEY...");
  return 1;
}
