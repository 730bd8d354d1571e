/* Opens the demo's model and pools one sample: lookup MODEL.rwm */
#include <recwire/recwire.h>
#include <stdio.h>

int
main (int argc, char **argv)
{
  const char *keys[] = { "user", "movie", "watched", "genres" };
  const gint32 lengths[] = { 1, 1, 3, 2 };
  const gint64 ids[] = { 3, 12, 2, 5, 17, 0, 4 };
  RwKjtParts parts = {
    .keys = keys,
    .n_keys = 4,
    .values = RW_TENSOR (ids, 7),
    .lengths = RW_TENSOR (lengths, 4),
  };
  float pooled[16];

  g_autoptr (GError) error = NULL;
  g_autoptr (RwModel) model = rw_model_open (argc > 1 ? argv[1] : "model.rwm", NULL, &error);
  g_autoptr (RwContext) context = model ? rw_context_new (model, NULL, &error) : NULL;
  g_autoptr (RwKeyedJaggedTensor) batch = context ? rw_kjt_new (&parts, &error) : NULL;
  if (batch == NULL || !rw_context_forward (context, batch, RW_TENSOR (pooled, 1, 16), 1, &error))
    {
      fprintf (stderr, "%s\n", error->message);
      return 1;
    }

  for (gsize i = 0; i < G_N_ELEMENTS (pooled); i++)
    printf ("%g\n", pooled[i]);
  return 0;
}
