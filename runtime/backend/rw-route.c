#include "runtime/backend/rw-route.h"

RwRoute
rw_route (const RwBackendSetup *setup, const RwBags *bags, gsize index, RwBucket *buckets,
          gsize n_buckets)
{
  const RwPlanLookup *lookup = &setup->plan->lookups[index];
  const RwWeight *positions = rw_table_store_get (setup->tables, lookup->position_weights);
  return (RwRoute){
    .lookup = lookup,
    .bags = &bags->inputs[lookup->input],
    .ids = bags->ids,
    .id_weights = lookup->weighted ? bags->weights : NULL,
    .position_weights = positions != NULL ? (const float *) positions->rows.data : NULL,
    .n_rows = rw_weight_get_whole (lookup->table)->rows.n_rows,
    .buckets = buckets,
    .n_buckets = n_buckets,
    .is_by_row = buckets[n_buckets - 1].first_row > 0,
  };
}

/* A bad id becomes -1. That goes to the shard that has row 0, and is a bad id there too. */
static inline gint64
read_id (const RwRoute *route, gsize place)
{
  gint64 id = rw_integers_get (route->ids, place);
  return (guint64) id < route->n_rows ? id : -1;
}

/* A binary search with no branch on @id, which would be mispredicted half the time. */
static inline RwBucket *
find_bucket (RwBucket *buckets, gsize n_buckets, gint64 id)
{
  for (; n_buckets > 1; n_buckets -= n_buckets / 2)
    buckets += (buckets[n_buckets / 2].first_row <= id) * (n_buckets / 2);
  return buckets;
}

static void
count_run (RwRoute route, gsize first, gsize length)
{
  for (gsize i = 0; !route.is_by_row && i < route.n_buckets; i++)
    route.buckets[i].n_ids += length;
  for (gsize i = first; route.is_by_row && i < first + length; i++)
    find_bucket (route.buckets, route.n_buckets, read_id (&route, i))->n_ids++;
}

void
rw_route_count_ids (RwRoute route)
{
  for (gsize i = 0; i < route.n_buckets; i++)
    route.buckets[i].n_ids = 0;
  if (route.position_weights == NULL)
    count_run (route, route.bags->offsets[0], rw_feature_bags_count_ids (route.bags));
  for (gsize bag = 0; route.position_weights != NULL && bag < route.bags->n_bags; bag++)
    count_run (route, route.bags->offsets[bag],
               rw_feature_bags_get_length (route.bags, route.lookup, bag));
}

/* The usual case, in whole arrays. */
static void
copy_bags (RwRoute route, RwBucket *bucket)
{
  gint64 first = route.bags->offsets[0];
  gsize n_ids = rw_feature_bags_count_ids (route.bags);
  rw_integers_widen ((RwIntegers){ route.bags->offsets, route.bags->n_bags + 1, TRUE },
                     (gint64) bucket->next_id - first, bucket->offsets);
  rw_integers_widen (rw_integers_slice (route.ids, first, n_ids), 0, bucket->ids + bucket->next_id);
  if (route.id_weights != NULL)
    memcpy (bucket->weights + bucket->next_id, route.id_weights + first, n_ids * sizeof (float));
  bucket->next_id += n_ids;
}

static void
scatter_bags (RwRoute route, RwBucket *buckets, gsize n_buckets)
{
  for (gsize i = 0; i < n_buckets; i++)
    buckets[i].offsets[0] = (gint64) buckets[i].next_id;

  for (gsize bag = 0; bag < route.bags->n_bags; bag++)
    {
      gsize first = route.bags->offsets[bag];
      gsize length = rw_feature_bags_get_length (route.bags, route.lookup, bag);
      const float *weights = route.id_weights ? route.id_weights + first : route.position_weights;
      for (gsize i = 0; i < length; i++)
        {
          gint64 id = read_id (&route, first + i);
          RwBucket *bucket = find_bucket (buckets, n_buckets, id);
          gsize place = bucket->next_id++;
          bucket->ids[place] = id - bucket->first_row;
          if (weights != NULL)
            bucket->weights[place] = weights[i];
        }
      for (gsize i = 0; i < n_buckets; i++)
        buckets[i].offsets[bag + 1] = (gint64) buckets[i].next_id;
    }
}

void
rw_route_fill_buckets (RwRoute route)
{
  if (route.is_by_row)
    scatter_bags (route, route.buckets, route.n_buckets);
  for (gsize i = 0; !route.is_by_row && i < route.n_buckets; i++)
    if (route.position_weights != NULL)
      scatter_bags (route, &route.buckets[i], 1);
    else
      copy_bags (route, &route.buckets[i]);
}
