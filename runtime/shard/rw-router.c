#include "runtime/shard/rw-router.h"

#include "runtime/backend/rw-route.h"

/* Where a bucket lies in a rank's request, and its sums in the reply. */
typedef struct
{
  const RwTableShard *shard;
  guint rank;
  gsize index; /* of its lookup in that rank's share */
  gsize first_offset, reply_at;
} Address;

struct _RwRouter
{
  const RwBackendSetup *setup;
  guint n_ranks;
  RwRequest *heads; /* of each rank's request */

  RwBucket *buckets;     /* of the whole plan: lookup by lookup, and shard by shard */
  Address *addresses;    /* one for each bucket */
  gsize *first_buckets;  /* of each of its lookups, and the end */
  RwPooledBlock *blocks; /* room for one for each bucket */
};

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
          self->buckets[next] = (RwBucket){ .first_row = (gint64) shard->first_row };
          self->addresses[next]
              = (Address){ shard, rank, .index = self->heads[rank].n_lookups + n_replicas };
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
  if ((self->buckets = rw_try_allocate (n_buckets, sizeof (RwBucket), error)) != NULL
      && (self->addresses = rw_try_allocate (n_buckets, sizeof (Address), error)) != NULL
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
  g_free (self->addresses);
  g_free (self->blocks);
  g_free (self->first_buckets);
  g_free (self);
}

static RwRoute
get_route (const RwRouter *self, const RwBags *bags, gsize index)
{
  const gsize *first = &self->first_buckets[self->setup->plan->lookups[index].origin];
  return rw_route (self->setup, bags, index, &self->buckets[first[0]], first[1] - first[0]);
}

void
rw_router_measure (RwRouter *self, const RwPass *pass, RwRequestSize *sizes)
{
  memset (sizes, 0, self->n_ranks * sizeof *sizes);
  for (guint rank = 0; rank < self->n_ranks; rank++)
    self->heads[rank] = (RwRequest){ self->heads[rank].n_lookups, .bad_ids = pass->policy.bad_ids };

  for (gsize i = 0; i < self->setup->plan->n_lookups; i++)
    {
      RwRoute route = get_route (self, pass->bags, i);
      rw_route_count_ids (route);
      for (gsize j = 0; route.bags->n_bags > 0 && j < route.n_buckets; j++)
        {
          RwBucket *bucket = &route.buckets[j];
          Address *to = &self->addresses[bucket - self->buckets];
          RwRequest *head = &self->heads[to->rank];
          to->first_offset = head->n_offsets;
          to->reply_at = sizes[to->rank].reply_bytes;
          bucket->next_id = head->n_ids;
          head->n_offsets += route.bags->n_bags + 1;
          head->n_ids += bucket->n_ids;
          head->has_weights |= route.id_weights != NULL || route.position_weights != NULL;
          sizes[to->rank].request_bytes = rw_request_measure (head);
          sizes[to->rank].reply_bytes
              += rw_reply_measure_block (route.bags->n_bags, to->shard->n_columns);
        }
    }
}

static void
write_lookup (RwRouter *self, RwRoute route, const RwExchange *exchange, RwOutcome *outcome)
{
  for (RwBucket *bucket = route.buckets; bucket < route.buckets + route.n_buckets; bucket++)
    {
      const Address *to = &self->addresses[bucket - self->buckets];
      RwRequest *request = rw_rank_buffers_get (&exchange->requests, to->rank);
      rw_request_get_n_bags (request)[to->index] = (gint64) route.bags->n_bags;
      bucket->offsets = rw_request_get_offsets (request) + to->first_offset;
      bucket->ids = rw_request_get_ids (request);
      bucket->weights = rw_request_get_weights (request);
      self->blocks[outcome->n_blocks++] = (RwPooledBlock){
        route.lookup - self->setup->plan->lookups, to->shard->first_column, to->shard->n_columns,
        (guint8 *) rw_rank_buffers_get (&exchange->replies, to->rank) + to->reply_at,
        .is_partial = bucket->first_row > 0
      };
    }
  rw_route_fill_buckets (route);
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
