#include "running.h"

#define IDS_IN_ROTATION (8 << 20)
#define MAX_BATCHES 4096
#define MAX_IDS (1 << 27)
#define MAX_KNOWN_IDS (1 << 20)

static gint64
get_most_ids (const RwBounds *bounds, const char *feature)
{
  for (gsize i = 0; bounds != NULL && i < bounds->max_ids_by_feature.length; i++)
    if (g_str_equal (bounds->max_ids_by_feature.keys[i].data, feature))
      return bounds->max_ids_by_feature.values[i];
  return bounds != NULL && bounds->has.max_ids ? bounds->max_ids : G_MAXINT64;
}

/* What all the batches have in common. */
typedef struct
{
  gsize batch_size, n_ids;
  const char **keys;
  gint64 *bag_lengths;  /* by feature */
  RwI64List *known_ids; /* by feature, for those with raw ids */
  gint32 *lengths;
  float *weights;
} Shape;

static gboolean
choose_shape (Shape *shape, const RwModelDescription *model, gint64 wanted, RwArena *arena,
              GError **error)
{
  gsize n_features = model->features.length;
  if (!ALLOCATE (shape->keys, n_features) || !ALLOCATE (shape->bag_lengths, n_features))
    return FALSE;
  for (gsize i = 0; i < n_features; i++)
    {
      const RwFeatureDescription *feature = &model->features.items[i];
      gint64 length = MIN (wanted, get_most_ids (model->bounds, feature->name.data));
      shape->keys[i] = feature->name.data;
      shape->bag_lengths[i] = feature->has.max_length ? MIN (length, feature->max_length) : length;

      /* Both factors are below 2^31, and the sum so far is at most MAX_IDS. */
      shape->n_ids += shape->batch_size * shape->bag_lengths[i];
      if (shape->n_ids > MAX_IDS)
        return usage_error (error, "--batch and --ids ask for more than %d ids a batch", MAX_IDS);
    }

  if (!ALLOCATE (shape->lengths, n_features * shape->batch_size)
      || !ALLOCATE (shape->weights, shape->n_ids))
    return FALSE;
  for (gsize i = 0; i < n_features * shape->batch_size; i++)
    shape->lengths[i] = (gint32) shape->bag_lengths[i / shape->batch_size];
  for (gsize i = 0; i < shape->n_ids; i++)
    shape->weights[i] = 1; /* which every feature takes */
  return TRUE;
}

/* The ids in evenly spread slots of an id map, or a lone 0 if those are all empty. An id that the
 * map lacked would be a miss, and misses may all read one row. */
static gboolean
list_known_ids (const RwWeight *map, RwI64List *known, RwArena *arena, GError **error)
{
  guint64 n_slots = rw_weight_get_n_rows (map), step = n_slots / MAX_KNOWN_IDS + 1;
  if (!ALLOCATE (known->items, n_slots / step + 1))
    return FALSE;
  for (guint64 slot = 0; slot < n_slots; slot += step)
    {
      gint64 id;
      if (!rw_weight_read_ids (map, slot, 1, &id, error))
        return FALSE;
      if (id != -1 && id != G_MAXINT64) /* HashZch's empty slot, and MCH's */
        known->items[known->length++] = id;
    }
  known->length = MAX (known->length, 1);
  return TRUE;
}

static gboolean
find_known_ids (Shape *shape, const RwModel *model, const RwFeatureDescriptionList *features,
                RwArena *arena, GError **error)
{
  if (!ALLOCATE (shape->known_ids, features->length))
    return FALSE;
  for (gsize i = 0; i < features->length; i++)
    {
      if (!features->items[i].has.id_map)
        continue;
      const RwWeight *map = rw_model_find_weight (model, features->items[i].id_map.data, error);
      if (map == NULL || !list_known_ids (map, &shape->known_ids[i], arena, error))
        return FALSE;
    }
  return TRUE;
}

static gint64
draw_id (const RwFeatureDescription *feature, const RwI64List *known, GRand *random)
{
  if (known->length > 0)
    return known->items[g_rand_int_range (random, 0, (gint32) known->length)];
  return (gint64) (g_rand_double (random) * (double) feature->rows);
}

static RwKeyedJaggedTensor *
draw_batch (const Shape *shape, const RwFeatureDescriptionList *features, gint64 *ids,
            GRand *random, GError **error)
{
  gint64 *id = ids;
  for (gsize i = 0; i < features->length; i++)
    for (gint64 *end = id + shape->batch_size * shape->bag_lengths[i]; id < end; id++)
      *id = draw_id (&features->items[i], &shape->known_ids[i], random);

  RwKjtParts parts = {
    .keys = shape->keys,
    .n_keys = features->length,
    .values = RW_TENSOR (ids, (gint64) shape->n_ids),
    .weights = RW_TENSOR (shape->weights, (gint64) shape->n_ids),
    .lengths = RW_TENSOR (shape->lengths, (gint64) (features->length * shape->batch_size)),
  };
  return rw_kjt_new (&parts, error);
}

static void
drop_unread_features (RwFeatureDescriptionList *features, const RwContext *context)
{
  gsize n_kept = 0;
  for (gsize i = 0; i < features->length; i++)
    if (rw_context_reads_feature (context, features->items[i].name.data))
      features->items[n_kept++] = features->items[i];
  features->length = n_kept;
}

GPtrArray *
make_random_batches (const RwModel *model, const RwContext *context, gsize batch_size,
                     gsize bag_length, RwArena *arena, GError **error)
{
  RwModelDescription *description = rw_model_describe (model, NULL, arena, error);
  if (description == NULL)
    return NULL;
  drop_unread_features (&description->features, context);

  Shape shape = { .batch_size = batch_size };
  if (!choose_shape (&shape, description, (gint64) bag_length, arena, error)
      || !find_known_ids (&shape, model, &description->features, arena, error))
    return NULL;

  gint64 *ids;
  gsize n_batches = CLAMP (IDS_IN_ROTATION / MAX (shape.n_ids, 1), 1, MAX_BATCHES);
  if (!ALLOCATE (ids, n_batches * shape.n_ids))
    return NULL;

  g_autoptr (GRand) random = g_rand_new_with_seed (0);
  g_autoptr (GPtrArray) batches = g_ptr_array_new_full (n_batches, (GDestroyNotify) rw_kjt_unref);
  for (gsize i = 0; i < n_batches; i++, ids += shape.n_ids)
    {
      RwKeyedJaggedTensor *batch = draw_batch (&shape, &description->features, ids, random, error);
      if (batch == NULL)
        return NULL;
      g_ptr_array_add (batches, batch);
    }
  return g_steal_pointer (&batches);
}
