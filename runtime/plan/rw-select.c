/* Sub-plans: a remote part, a rank's share, or some of a model's outputs. */
#include "runtime/plan/rw-plan-private.h"

static RwLookup
read_lookup (const RwPlan *plan, const RwPlanLookup *planned)
{
  return (RwLookup){
    .feature = plan->features[planned->feature].name,
    .table = planned->table,
    .position_weights = planned->position_weights,
    .mean = planned->mean,
    .weighted = planned->weighted,
    .refuses_weights = plan->features[planned->feature].refuses_weights,
  };
}

static void
add_block (RwPlan *self, const RwLookup *lookup)
{
  g_autofree char *name = g_strconcat (lookup->feature, "@", lookup->table->name, NULL);
  rw_plan_connect (self, rw_plan_add_lookup (self, lookup),
                   rw_plan_add_output (self, name, RW_ROW_FP32), lookup->feature);
}

static guint
count_shards (const RwSelection *selection, const RwWeight *table)
{
  const GPtrArray *shards = g_hash_table_lookup (selection->table_shards, table);
  return shards != NULL ? shards->len : 0;
}

/* Each shard is sent other ids, so each reads a feature of its own. */
static void
add_shards (RwPlan *self, const RwLookup *whole, const RwSelection *selection)
{
  const GPtrArray *shards = g_hash_table_lookup (selection->table_shards, whole->table);
  for (guint i = 0; shards != NULL && i < shards->len; i++)
    {
      g_autofree char *feature = g_strdup_printf ("%s#%zu", whole->feature, self->n_features);
      add_block (self, &(RwLookup){ .feature = feature,
                                    .table = shards->pdata[i],
                                    .weighted = whole->weighted || whole->position_weights });
    }
}

/* @copies has a place for each of the lookups of @plan, which is NULL until that one is needed. */
static void
select_output (RwPlan *self, const RwPlan *plan, const RwPlanOutput *output,
               const RwSelection *selection, RwPlanLookup **copies)
{
  RwPlanOutput *copy
      = self->gives_blocks ? NULL : rw_plan_add_output (self, output->name, output->format);
  for (guint i = 0; i < output->keys->len; i++)
    {
      gsize index = g_array_index (output->lookups, gsize, i);
      RwLookup lookup = read_lookup (plan, &plan->lookups[index]);
      if (copies[index] == NULL)
        {
          copies[index] = &self->lookups[self->n_lookups];
          if (selection->table_shards != NULL)
            add_shards (self, &lookup, selection);
          else if (self->gives_blocks)
            add_block (self, &lookup);
          else
            rw_plan_add_lookup (self, &lookup);
        }
      if (copy != NULL)
        rw_plan_connect (self, copies[index], copy, output->keys->pdata[i]);
    }
}

RwPlan *
rw_plan_select (const RwPlan *plan, const RwSelection *selection)
{
  gsize n_outputs = selection->outputs != NULL ? selection->n_outputs : plan->n_outputs;
  gsize max_lookups = plan->n_lookups;
  for (gsize i = 0; selection->table_shards != NULL && i < plan->n_lookups; i++)
    max_lookups += count_shards (selection, plan->lookups[i].table);

  RwPlan *self = rw_plan_new (max_lookups, MAX (max_lookups, n_outputs));
  self->gives_blocks = selection->as_blocks || selection->table_shards != NULL;
  g_autofree RwPlanLookup **copies = g_new0 (RwPlanLookup *, plan->n_lookups);
  for (gsize i = 0; i < n_outputs; i++)
    select_output (self, plan, &plan->outputs[selection->outputs ? selection->outputs[i] : i],
                   selection, copies);
  return self;
}
