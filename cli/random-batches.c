#include "running.h"

#define IDS_IN_ROTATION (8 << 20)
#define MAX_BATCHES 4096
#define MAX_IDS (1 << 27)

/* What all the batches have in common. Each holds a reference. */
typedef struct
{
  gsize batch_size, n_ids;
  const char **keys;
  gint64 *bag_lengths; /* by feature */
  gint32 *lengths;
  float *weights;
  gint64 *ids; /* of every batch */
} Arrays;

static void
clear_arrays (gpointer data)
{
  Arrays *arrays = data;
  g_free (arrays->keys);
  g_free (arrays->bag_lengths);
  g_free (arrays->lengths);
  g_free (arrays->weights);
  g_free (arrays->ids);
}

static void
release_arrays (gpointer arrays)
{
  g_rc_box_release_full (arrays, clear_arrays);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Arrays, release_arrays)

static gint64
get_most_ids (const RwBounds *bounds, const char *feature)
{
  for (gsize i = 0; bounds != NULL && i < bounds->max_ids_by_feature.length; i++)
    if (g_str_equal (bounds->max_ids_by_feature.keys[i].data, feature))
      return bounds->max_ids_by_feature.values[i];
  return bounds != NULL && bounds->has.max_ids ? bounds->max_ids : G_MAXINT64;
}

static gboolean
choose_lengths (Arrays *arrays, const RwModelDescription *model, gint64 wanted, GError **error)
{
  arrays->keys = g_new (const char *, model->features.length);
  arrays->bag_lengths = g_new (gint64, model->features.length);
  for (gsize i = 0; i < model->features.length; i++)
    {
      const RwFeatureDescription *feature = &model->features.items[i];
      gint64 length = MIN (wanted, get_most_ids (model->bounds, feature->name.data));
      arrays->keys[i] = feature->name.data;
      arrays->bag_lengths[i] = feature->has.max_length ? MIN (length, feature->max_length) : length;

      /* Both factors are below 2^31, and the sum so far is at most MAX_IDS. */
      arrays->n_ids += arrays->batch_size * arrays->bag_lengths[i];
      if (arrays->n_ids > MAX_IDS)
        return usage_error (error, "--batch and --ids ask for more than %d ids a batch", MAX_IDS);
    }
  return TRUE;
}

static gboolean
allocate (Arrays *arrays, gsize n_features, gsize n_batches, GError **error)
{
  arrays->lengths = g_try_new (gint32, n_features * arrays->batch_size);
  arrays->weights = g_try_new (float, arrays->n_ids);
  arrays->ids = g_try_new (gint64, n_batches * arrays->n_ids);
  if (arrays->lengths == NULL || arrays->weights == NULL || arrays->ids == NULL)
    {
      g_set_error (error, RW_ERROR, RW_ERROR_NO_MEMORY, "no memory for batches of %zu ids",
                   arrays->n_ids);
      return FALSE;
    }

  for (gsize i = 0; i < n_features * arrays->batch_size; i++)
    arrays->lengths[i] = (gint32) arrays->bag_lengths[i / arrays->batch_size];
  for (gsize i = 0; i < arrays->n_ids; i++)
    arrays->weights[i] = 0.5F;
  return TRUE;
}

static RwKeyedJaggedTensor *
draw_batch (Arrays *arrays, const RwFeatureDescriptionList *features, gint64 *ids, GRand *random,
            GError **error)
{
  gint64 *id = ids;
  for (gsize i = 0; i < features->length; i++)
    for (gint64 *end = id + arrays->batch_size * arrays->bag_lengths[i]; id < end; id++)
      *id = (gint64) (g_rand_double (random) * (double) features->items[i].rows);

  RwKjtParts parts = {
    .size = sizeof parts,
    .keys = arrays->keys,
    .n_keys = features->length,
    .values = RW_TENSOR (ids, (gint64) arrays->n_ids),
    .weights = RW_TENSOR (arrays->weights, (gint64) arrays->n_ids),
    .lengths = RW_TENSOR (arrays->lengths, (gint64) (features->length * arrays->batch_size)),
    .owner = g_rc_box_acquire (arrays),
    .release = release_arrays,
  };
  return rw_kjt_new (&parts, error);
}

GPtrArray *
make_random_batches (const RwModelDescription *model, gsize batch_size, gsize bag_length,
                     GError **error)
{
  g_autoptr (Arrays) arrays = g_rc_box_new0 (Arrays);
  arrays->batch_size = batch_size;
  if (!choose_lengths (arrays, model, (gint64) bag_length, error))
    return NULL;

  gsize n_batches = CLAMP (IDS_IN_ROTATION / MAX (arrays->n_ids, 1), 1, MAX_BATCHES);
  if (!allocate (arrays, model->features.length, n_batches, error))
    return NULL;

  g_autoptr (GRand) random = g_rand_new_with_seed (0);
  g_autoptr (GPtrArray) batches = g_ptr_array_new_full (n_batches, (GDestroyNotify) rw_kjt_unref);
  for (gsize i = 0; i < n_batches; i++)
    {
      gint64 *ids = arrays->ids + i * arrays->n_ids;
      RwKeyedJaggedTensor *batch = draw_batch (arrays, &model->features, ids, random, error);
      if (batch == NULL)
        return NULL;
      g_ptr_array_add (batches, batch);
    }
  return g_steal_pointer (&batches);
}
