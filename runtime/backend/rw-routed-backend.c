/* Several back ends, each with some shards of the tables. It submits to all, and then waits for
 * all. */
#include "runtime/backend/rw-backend.h"

typedef struct
{
  RwBackendSetup setup;
  RwPlan *selected;   /* nullable: the plan in @setup, if that is not all of its share */
  RwBackend *backend; /* NULL if it has nothing to do */
  GArray *lookups;    /* gsize: the place of each of its lookups in the routed plan */
  gsize *places;      /* and that of each one's block among all */

  RwBags bags;
  RwFeatureBags *features, *inputs;
  RwPass pass;
} Part;

typedef struct
{
  RwBackend parent;
  const RwPlan *plan;
  Part *parts;
  gsize n_parts;

  RwPooledBlock *blocks; /* lookup by lookup, and shard by shard, as the placer takes them */
  gsize n_blocks;
  RwScratch values;
} RoutedBackend;

static void
select_bags (const RoutedBackend *self, Part *part, const RwPass *pass)
{
  for (guint i = 0; i < part->lookups->len; i++)
    {
      const RwPlanLookup *own = &part->setup.plan->lookups[i];
      const RwPlanLookup *routed = &self->plan->lookups[g_array_index (part->lookups, gsize, i)];
      part->features[own->feature] = pass->bags->features[routed->feature];
      part->inputs[own->input] = pass->bags->inputs[routed->input];
    }
  part->bags = *pass->bags;
  part->bags.features = part->features;
  part->bags.inputs = part->inputs;
  part->pass = (RwPass){ &part->bags, .policy = pass->policy };
}

static gboolean
submit (RwBackend *backend, const RwPass *pass, GError **error)
{
  RoutedBackend *self = (RoutedBackend *) backend;
  if (!rw_pooled_blocks_lay_out (self->plan, pass->bags, self->blocks, self->n_blocks,
                                 &self->values, error))
    return FALSE;

  for (Part *part = self->parts; part < self->parts + self->n_parts; part++)
    {
      select_bags (self, part, pass);
      if (part->backend != NULL && !part->backend->submit (part->backend, &part->pass, error))
        return FALSE;
    }
  return TRUE;
}

/* The blocks are copied, since sums are added up in place and a reply's floats are not aligned. */
static gboolean
wait_for_part (RoutedBackend *self, Part *part, RwOutcome *outcome, GError **error)
{
  RwOutcome own = { 0 };
  if (!part->backend->wait (part->backend, &part->pass, &own, error))
    return FALSE;

  outcome->report.n_bad_ids += own.report.n_bad_ids;
  outcome->report.n_truncated_bags += own.report.n_truncated_bags;
  for (const RwPooledBlock *block = own.blocks; block < own.blocks + own.n_blocks; block++)
    {
      gsize n_rows = part->inputs[part->setup.plan->lookups[block->lookup].input].n_bags;
      if (n_rows > 0)
        memcpy ((guint8 *) self->blocks[part->places[block->lookup]].data, block->data,
                n_rows * block->n_columns * sizeof (float));
    }
  return TRUE;
}

/* After a failure it still hears the others out, so that they keep their connections. */
static gboolean
wait_for (RwBackend *backend, G_GNUC_UNUSED const RwPass *pass, RwOutcome *outcome, GError **error)
{
  RoutedBackend *self = (RoutedBackend *) backend;
  gboolean ok = TRUE;
  for (Part *part = self->parts; part < self->parts + self->n_parts; part++)
    if (part->backend != NULL)
      ok &= wait_for_part (self, part, outcome, ok ? error : NULL);

  outcome->blocks = self->blocks;
  outcome->n_blocks = self->n_blocks;
  outcome->are_sums = outcome->are_divided = TRUE;
  return ok;
}

static void
free_backend (RwBackend *backend)
{
  RoutedBackend *self = (RoutedBackend *) backend;
  for (Part *part = self->parts; part < self->parts + self->n_parts; part++)
    {
      g_clear_pointer (&part->backend, rw_backend_free);
      g_clear_pointer (&part->selected, rw_plan_free);
      g_array_unref (part->lookups);
      g_free (part->places);
      g_free (part->features);
      g_free (part->inputs);
    }
  g_free (self->parts);
  g_free (self->blocks);
  g_free (self->values.data);
  g_free (self);
}

/* What becomes of one lookup of the whole plan. */
typedef struct
{
  gboolean is_wanted;
  gsize place;     /* in the routed plan */
  gsize n_holders; /* of its whole table */
} Demand;

static gboolean
is_whole_table (const RwWeight *shard)
{
  return shard->rows.n_rows == shard->whole->rows.n_rows
         && shard->rows.dim == shard->whole->rows.dim;
}

static Demand *
list_demands (const RwBackendSetup *setup, RwPlan *const *shares, gsize n_shares)
{
  Demand *demands = g_new0 (Demand, setup->whole_plan->n_lookups);
  for (gsize i = 0; i < setup->plan->n_lookups; i++)
    demands[setup->plan->lookups[i].origin] = (Demand){ TRUE, .place = i };
  for (gsize i = 0; i < n_shares; i++)
    for (gsize j = 0; j < shares[i]->n_lookups; j++)
      demands[shares[i]->lookups[j].origin].n_holders
          += is_whole_table (shares[i]->lookups[j].table);
  return demands;
}

/* The lookups of tables that every part holds are dealt out among them. */
static void
select_part (RoutedBackend *self, Part *part, const RwPlan *share, const Demand *demands)
{
  g_autoptr (GArray) chosen = g_array_new (FALSE, TRUE, sizeof (gsize));
  part->lookups = g_array_new (FALSE, FALSE, sizeof (gsize));
  for (gsize i = 0; i < share->n_lookups; i++)
    {
      gsize origin = share->lookups[i].origin;
      if (demands[origin].is_wanted
          && (demands[origin].n_holders < 2 || part == &self->parts[origin % self->n_parts]))
        {
          g_array_append_val (chosen, i);
          g_array_append_val (part->lookups, demands[origin].place);
        }
    }

  if (chosen->len > 0 && chosen->len < share->n_lookups)
    part->selected = rw_plan_select (
        share, &(RwSelection){ (const gsize *) chosen->data, .n_outputs = chosen->len });
  part->setup
      = (RwBackendSetup){ part->selected != NULL ? part->selected : share, share, .gpu = RW_HOST };
  part->places = g_new (gsize, chosen->len);
  part->features = g_new (RwFeatureBags, part->setup.plan->n_features);
  part->inputs = g_new (RwFeatureBags, part->setup.plan->n_inputs);
}

typedef struct
{
  gsize lookup;
  const RwWeight *shard;
  gsize *place;
} Source;

/* A table is cut one way only, so one of a shard's two starts is 0. */
static int
compare_sources (gconstpointer first, gconstpointer second)
{
  const Source *a = first, *b = second;
  if (a->lookup != b->lookup)
    return a->lookup < b->lookup ? -1 : 1;
  return a->shard->first_row + a->shard->first_column < b->shard->first_row + b->shard->first_column
             ? -1
             : 1;
}

static void
list_blocks (RoutedBackend *self)
{
  g_autoptr (GArray) sources = g_array_new (FALSE, FALSE, sizeof (Source));
  for (Part *part = self->parts; part < self->parts + self->n_parts; part++)
    for (guint i = 0; i < part->lookups->len; i++)
      {
        Source source = { g_array_index (part->lookups, gsize, i),
                          part->setup.plan->lookups[i].table, &part->places[i] };
        g_array_append_val (sources, source);
      }
  g_array_sort (sources, compare_sources);

  self->n_blocks = sources->len;
  self->blocks = g_new (RwPooledBlock, self->n_blocks);
  for (gsize i = 0; i < self->n_blocks; i++)
    {
      const Source *source = &g_array_index (sources, Source, i);
      *source->place = i;
      self->blocks[i]
          = (RwPooledBlock){ source->lookup, source->shard->first_column, source->shard->rows.dim,
                             .is_partial = source->shard->first_row > 0 };
    }
}

RwBackend *
rw_routed_backend_new (const RwBackendSetup *setup, RwPlan *const *shares, gsize n_shares,
                       RwNewPartFunc new_part, gpointer user_data)
{
  RoutedBackend *self = g_new (RoutedBackend, 1);
  *self = (RoutedBackend){
    .parent = { "routed", FALSE, TRUE, submit, wait_for, free_backend },
    .plan = setup->plan,
    .parts = g_new0 (Part, n_shares),
    .n_parts = n_shares,
  };

  g_autofree Demand *demands = list_demands (setup, shares, n_shares);
  for (gsize i = 0; i < n_shares; i++)
    {
      Part *part = &self->parts[i];
      select_part (self, part, shares[i], demands);
      if (part->lookups->len > 0)
        part->backend = new_part (&part->setup, i, user_data);
    }
  list_blocks (self);
  return &self->parent;
}
