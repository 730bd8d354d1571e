#include "runtime/shard/rw-router.h"

/* The ids that one lookup sends to one shard of its table. */
typedef struct
{
  const RwTableShard *shard;
  gint64 first_row;
  guint rank;
  gsize index; /* of its lookup in that rank's share */

  gsize n_ids;
  gsize first_offset, next_id, reply_at; /* places in the request and its reply */
  gint64 *offsets, *ids;
  float *weights; /* nullable */
} Bucket;

struct _RwRouter
{
  const RwBackendSetup *setup;
  guint n_ranks;
  RwRequest *heads; /* of each rank's request */

  Bucket *buckets;       /* of the whole plan: lookup by lookup, and shard by shard */
  gsize *first_buckets;  /* of each of its lookups, and the end */
  RwPooledBlock *blocks; /* room for one for each bucket */
};

/* One lookup's bags, and its buckets. */
typedef struct
{
  const RwPlanLookup *lookup;
  const RwFeatureBags *bags;
  RwIntegers ids;
  const float *id_weights, *position_weights; /* nullable */
  Bucket *buckets;
  gsize n_buckets;
  gboolean is_by_row; /* each bucket takes some of the ids; if not, each takes all */
} Route;

static const GArray *
get_shards (const RwShardLayout *layout, const RwPlanLookup *lookup)
{
  return ((const RwTableLayout *) g_hash_table_lookup (layout->by_weight, lookup->table))->shards;
}

/* A rank's share lists its lookups in this same order. The replicas are in every share, and each
 * rank reads its own. */
static void
list_buckets (RwRouter *self, const RwShardLayout *layout, guint own_rank)
{
  gsize next = 0, n_replicas = 0;
  for (gsize i = 0; i < self->setup->whole_plan->n_lookups; i++)
    {
      const GArray *shards = get_shards (layout, &self->setup->whole_plan->lookups[i]);
      for (guint j = 0; j < shards->len; j++, next++)
        {
          const RwTableShard *shard = &g_array_index (shards, RwTableShard, j);
          gboolean is_replica = shard->rank == RW_EVERY_RANK;
          guint rank = is_replica ? own_rank : shard->rank;
          self->buckets[next] = (Bucket){ shard, (gint64) shard->first_row, rank,
                                          .index = self->heads[rank].n_lookups + n_replicas };
          if (is_replica)
            n_replicas++;
          else
            self->heads[rank].n_lookups++;
        }
    }
  for (guint rank = 0; rank < self->n_ranks; rank++)
    self->heads[rank].n_lookups += n_replicas;
}

RwRouter *
rw_router_new (const RwBackendSetup *setup, const RwShardLayout *layout, guint rank, GError **error)
{
  const RwPlan *plan = setup->whole_plan;
  RwRouter *self = g_new (RwRouter, 1);
  *self = (RwRouter){
    .setup = setup,
    .n_ranks = layout->n_ranks,
    .heads = g_new0 (RwRequest, layout->n_ranks),
    .first_buckets = g_new0 (gsize, plan->n_lookups + 1),
  };
  for (gsize i = 0; i < plan->n_lookups; i++)
    self->first_buckets[i + 1]
        = self->first_buckets[i] + get_shards (layout, &plan->lookups[i])->len;

  gsize n_buckets = self->first_buckets[plan->n_lookups];
  if ((self->buckets = rw_try_allocate (n_buckets, sizeof (Bucket), error)) != NULL
      && (self->blocks = rw_try_allocate (n_buckets, sizeof (RwPooledBlock), error)) != NULL)
    list_buckets (self, layout, rank);
  else
    g_clear_pointer (&self, rw_router_free);
  return self;
}

void
rw_router_free (RwRouter *self)
{
  g_free (self->heads);
  g_free (self->buckets);
  g_free (self->blocks);
  g_free (self->first_buckets);
  g_free (self);
}

static Route
get_route (const RwRouter *self, const RwBags *bags, gsize index)
{
  const RwPlanLookup *lookup = &self->setup->plan->lookups[index];
  const RwWeight *positions = rw_table_store_get (self->setup->tables, lookup->position_weights);
  Bucket *buckets = &self->buckets[self->first_buckets[lookup->origin]];
  return (Route){
    .lookup = lookup,
    .bags = &bags->inputs[lookup->input],
    .ids = bags->ids,
    .id_weights = lookup->weighted ? bags->weights : NULL,
    .position_weights = positions != NULL ? (const float *) positions->rows.data : NULL,
    .buckets = buckets,
    .n_buckets = self->first_buckets[lookup->origin + 1] - self->first_buckets[lookup->origin],
    .is_by_row = buckets->shard->n_rows < lookup->table->rows.n_rows,
  };
}

/* A bad id becomes -1. That goes to the shard that has row 0, and is a bad id there too. */
static inline gint64
read_id (const Route *route, gsize place)
{
  gint64 id = rw_integers_get (route->ids, place);
  return (guint64) id < route->lookup->table->rows.n_rows ? id : -1;
}

/* A binary search with no branch on @id, which would be mispredicted half the time. */
static inline Bucket *
find_bucket (Bucket *buckets, gsize n_buckets, gint64 id)
{
  for (; n_buckets > 1; n_buckets -= n_buckets / 2)
    buckets += (buckets[n_buckets / 2].first_row <= id) * (n_buckets / 2);
  return buckets;
}

static void
count_run (Route route, gsize first, gsize length)
{
  for (gsize i = 0; !route.is_by_row && i < route.n_buckets; i++)
    route.buckets[i].n_ids += length;
  for (gsize i = first; route.is_by_row && i < first + length; i++)
    find_bucket (route.buckets, route.n_buckets, read_id (&route, i))->n_ids++;
}

static void
count_ids (Route route)
{
  for (gsize i = 0; i < route.n_buckets; i++)
    route.buckets[i].n_ids = 0;
  if (route.position_weights == NULL)
    count_run (route, route.bags->offsets[0], rw_feature_bags_count_ids (route.bags));
  for (gsize bag = 0; route.position_weights != NULL && bag < route.bags->n_bags; bag++)
    count_run (route, route.bags->offsets[bag],
               rw_feature_bags_get_length (route.bags, route.lookup, bag));
}

void
rw_router_measure (RwRouter *self, const RwPass *pass, RwRequestSize *sizes)
{
  memset (sizes, 0, self->n_ranks * sizeof *sizes);
  for (guint rank = 0; rank < self->n_ranks; rank++)
    self->heads[rank] = (RwRequest){ self->heads[rank].n_lookups, .bad_ids = pass->policy.bad_ids };

  for (gsize i = 0; i < self->setup->plan->n_lookups; i++)
    {
      Route route = get_route (self, pass->bags, i);
      count_ids (route);
      for (gsize j = 0; route.bags->n_bags > 0 && j < route.n_buckets; j++)
        {
          Bucket *bucket = &route.buckets[j];
          RwRequest *head = &self->heads[bucket->rank];
          bucket->first_offset = head->n_offsets;
          bucket->next_id = head->n_ids;
          bucket->reply_at = sizes[bucket->rank].reply_bytes;
          head->n_offsets += route.bags->n_bags + 1;
          head->n_ids += bucket->n_ids;
          head->has_weights |= route.id_weights != NULL || route.position_weights != NULL;
          sizes[bucket->rank].request_bytes = rw_request_measure (head);
          sizes[bucket->rank].reply_bytes
              += rw_reply_measure_block (route.bags->n_bags, bucket->shard->n_columns);
        }
    }
}

/* The usual case, in whole arrays. */
static void
copy_bags (Route route, Bucket *bucket)
{
  gint64 first = route.bags->offsets[0];
  rw_integers_widen ((RwIntegers){ route.bags->offsets, route.bags->n_bags + 1, TRUE },
                     (gint64) bucket->next_id - first, bucket->offsets);
  rw_integers_widen (rw_integers_slice (route.ids, first, bucket->n_ids), 0,
                     bucket->ids + bucket->next_id);
  if (route.id_weights != NULL)
    memcpy (bucket->weights + bucket->next_id, route.id_weights + first,
            bucket->n_ids * sizeof (float));
}

static void
scatter_bags (Route route, Bucket *buckets, gsize n_buckets)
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
          Bucket *bucket = find_bucket (buckets, n_buckets, id);
          gsize place = bucket->next_id++;
          bucket->ids[place] = id - bucket->first_row;
          if (weights != NULL)
            bucket->weights[place] = weights[i];
        }
      for (gsize i = 0; i < n_buckets; i++)
        buckets[i].offsets[bag + 1] = (gint64) buckets[i].next_id;
    }
}

static void
write_lookup (RwRouter *self, Route route, const RwExchange *exchange, RwOutcome *outcome)
{
  for (Bucket *bucket = route.buckets; bucket < route.buckets + route.n_buckets; bucket++)
    {
      RwRequest *request = rw_rank_buffers_get (&exchange->requests, bucket->rank);
      rw_request_get_n_bags (request)[bucket->index] = (gint64) route.bags->n_bags;
      bucket->offsets = rw_request_get_offsets (request) + bucket->first_offset;
      bucket->ids = rw_request_get_ids (request);
      bucket->weights = rw_request_get_weights (request);
      self->blocks[outcome->n_blocks++]
          = (RwPooledBlock){ route.lookup - self->setup->plan->lookups, bucket->shard->first_column,
                             bucket->shard->n_columns,
                             (guint8 *) rw_rank_buffers_get (&exchange->replies, bucket->rank)
                                 + bucket->reply_at,
                             .is_partial = bucket->first_row > 0 };

      if (!route.is_by_row && route.position_weights != NULL)
        scatter_bags (route, bucket, 1);
      else if (!route.is_by_row)
        copy_bags (route, bucket);
    }
  if (route.is_by_row)
    scatter_bags (route, route.buckets, route.n_buckets);
}

void
rw_router_write (RwRouter *self, const RwPass *pass, const RwExchange *exchange, RwOutcome *outcome)
{
  const RwPlan *plan = self->setup->plan;
  for (guint rank = 0; rank < self->n_ranks; rank++)
    if (exchange->sizes[rank].request_bytes > 0)
      {
        RwRequest *request = rw_rank_buffers_get (&exchange->requests, rank);
        *request = self->heads[rank];
        memset (rw_request_get_n_bags (request), 0, request->n_lookups * sizeof (gint64));
      }

  for (gsize i = 0; i < plan->n_lookups; i++)
    if (pass->bags->inputs[plan->lookups[i].input].n_bags > 0)
      write_lookup (self, get_route (self, pass->bags, i), exchange, outcome);

  outcome->blocks = self->blocks;
  outcome->are_sums = TRUE;
}
