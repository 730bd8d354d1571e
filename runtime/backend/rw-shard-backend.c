/* The back end of one server of a fleet. It is given whole bags, since position weights and means
 * depend on the ids that other shards hold, and pools the ids in its own rows. */
#include "runtime/backend/rw-route.h"
#include "runtime/base/rw-memory.h"

typedef struct
{
  RwScratch offsets, ids, weights;
} BagRoom;

typedef struct
{
  RwBackend parent;
  const RwBackendSetup *setup;
  RwPoolLookup *lookups;
  RwPoolReport report; /* of the whole bags */

  /* Each lookup is a plain sum to the local back end. */
  RwBackendSetup local_setup;
  RwBackend *local;
  RwPass local_pass;
  RwBags local_bags;
  RwFeatureBags *inputs;
  RwMatrix *sums;

  BagRoom kept, dropped;
  RwScratch pooled;
  RwPooledBlock *blocks;
} ShardBackend;

static gboolean
reserve_bags (BagRoom *self, gsize n_offsets, gsize n_ids, gboolean has_weights, GError **error)
{
  return rw_scratch_reserve (&self->offsets, n_offsets, sizeof (gint64), error)
         && rw_scratch_reserve (&self->ids, n_ids + 1, sizeof (gint64), error)
         && (!has_weights || rw_scratch_reserve (&self->weights, n_ids + 1, sizeof (float), error));
}

static void
clear_bags (BagRoom *self)
{
  g_free (self->offsets.data);
  g_free (self->ids.data);
  g_free (self->weights.data);
}

static gboolean
make_room (ShardBackend *self, const RwBags *bags, GError **error)
{
  const RwPlan *plan = self->setup->plan;
  gsize n_offsets = 0, n_ids = 0, most_offsets = 0, most_ids = 0;
  gboolean has_weights = FALSE;
  for (gsize i = 0; i < plan->n_lookups; i++)
    {
      const RwFeatureBags *input = &bags->inputs[plan->lookups[i].input];
      n_offsets += input->n_bags + 1;
      n_ids += rw_feature_bags_count_ids (input);
      most_offsets = MAX (most_offsets, input->n_bags + 1);
      most_ids = MAX (most_ids, rw_feature_bags_count_ids (input));
      self->blocks[i] = (RwPooledBlock){ i, .n_columns = plan->lookups[i].table->rows.dim };
      has_weights |= self->local_setup.plan->lookups[i].weighted;
    }
  return reserve_bags (&self->kept, n_offsets, n_ids, has_weights, error)
         && reserve_bags (&self->dropped, most_offsets, most_ids, has_weights, error)
         && rw_pooled_blocks_lay_out (plan, bags, self->blocks, plan->n_lookups, &self->pooled,
                                      error);
}

static RwBucket
make_bucket (const BagRoom *room, guint64 first_row)
{
  return (RwBucket){ (gint64) first_row, .offsets = room->offsets.data, .ids = room->ids.data,
                     .weights = room->weights.data };
}

/* The rows before the shard and those after it get a bucket each, which nothing reads. */
static void
keep_own_ids (ShardBackend *self, const RwBags *bags, gsize index, RwBucket *own)
{
  const RwWeight *shard = self->setup->plan->lookups[index].table;
  guint64 end = shard->first_row + shard->rows.n_rows;
  own->first_row = (gint64) shard->first_row;
  RwBucket buckets[] = { make_bucket (&self->dropped, 0), *own, make_bucket (&self->dropped, end) };

  gsize first = shard->first_row > 0 ? 0 : 1, stop = end < shard->whole->rows.n_rows ? 3 : 2;
  rw_route_fill_buckets (rw_route (self->setup, bags, index, &buckets[first], stop - first));
  own->next_id = buckets[1].next_id;
}

static void
route (ShardBackend *self, const RwBags *bags)
{
  const RwPlan *plan = self->setup->plan;
  RwBucket own = make_bucket (&self->kept, 0);
  for (gsize i = 0; i < plan->n_lookups; i++)
    {
      const RwFeatureBags *input = &bags->inputs[plan->lookups[i].input];
      gsize width = plan->lookups[i].table->rows.dim;
      keep_own_ids (self, bags, i, &own);
      self->inputs[i] = (RwFeatureBags){ input->n_bags, .offsets = own.offsets };
      self->sums[i] = (RwMatrix){ (guint8 *) self->blocks[i].data, input->n_bags, width,
                                  width * sizeof (float), .format = RW_ROW_FP32 };
      own.offsets += input->n_bags + 1;
    }
  self->local_bags
      = (RwBags){ RW_HOST, { own.ids, own.next_id, TRUE }, own.weights, .inputs = self->inputs };
}

static gboolean
submit (RwBackend *backend, const RwPass *pass, GError **error)
{
  ShardBackend *self = (ShardBackend *) backend;
  self->report = (RwPoolReport){ .fault = RW_POOL_OK };
  if (!rw_cpu_check_ids (self->setup, pass, self->lookups, &self->report, error))
    return FALSE;
  if (self->report.fault != RW_POOL_OK)
    return TRUE;
  if (!make_room (self, pass->bags, error))
    return FALSE;

  /* Any bad id that is left is for the table's first shard to refuse. */
  gboolean reads_row_0 = pass->policy.bad_ids == RW_POOL_BAD_ID_ROW0;
  route (self, pass->bags);
  self->local_pass
      = (RwPass){ &self->local_bags, self->sums,
                  .policy.bad_ids = reads_row_0 ? RW_POOL_BAD_ID_ROW0 : RW_POOL_BAD_ID_SKIP };
  return self->local->submit (self->local, &self->local_pass, error);
}

static gboolean
wait_for (RwBackend *backend, G_GNUC_UNUSED const RwPass *pass, RwOutcome *outcome, GError **error)
{
  ShardBackend *self = (ShardBackend *) backend;
  RwOutcome local = { 0 };
  if (self->report.fault == RW_POOL_OK
      && !self->local->wait (self->local, &self->local_pass, &local, error))
    return FALSE;

  outcome->report = local.report.fault != RW_POOL_OK ? local.report : self->report;
  outcome->blocks = self->blocks;
  outcome->n_blocks = self->setup->plan->n_lookups;
  outcome->are_sums = TRUE;
  return TRUE;
}

static void
free_backend (RwBackend *backend)
{
  ShardBackend *self = (ShardBackend *) backend;
  g_clear_pointer (&self->local, rw_backend_free);
  rw_plan_free ((RwPlan *) self->local_setup.plan);
  g_free ((gpointer) self->local_setup.bounds);
  clear_bags (&self->kept);
  clear_bags (&self->dropped);
  g_free (self->pooled.data);
  g_free (self->lookups);
  g_free (self->inputs);
  g_free (self->sums);
  g_free (self->blocks);
  g_free (self);
}

RwBackend *
rw_shard_backend_new (const RwBackendSetup *setup,
                      RwBackend *(*new_local) (const RwBackendSetup *, GError **), GError **error)
{
  gsize n_lookups = setup->plan->n_lookups;
  ShardBackend *self = g_new (ShardBackend, 1);
  *self = (ShardBackend){
    .parent = { NULL, FALSE, FALSE, submit, wait_for, free_backend },
    .setup = setup,
    .lookups = g_new (RwPoolLookup, n_lookups),
    .local_setup = *setup,
    .inputs = g_new (RwFeatureBags, n_lookups),
    .sums = g_new (RwMatrix, n_lookups),
    .blocks = g_new (RwPooledBlock, n_lookups),
  };
  g_autoptr (RwBackend) backend = &self->parent;

  RwBackendSetup *local = &self->local_setup;
  local->plan = local->whole_plan = rw_plan_select (setup->plan, &(RwSelection){ .as_sums = TRUE });
  local->bounds = rw_plan_bounds_new (local->plan, NULL, NULL);
  if ((self->local = new_local (local, error)) == NULL)
    return NULL;
  backend->name = self->local->name;
  return g_steal_pointer (&backend);
}
