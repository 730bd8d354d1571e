/* Sub-plans: a remote part, a rank's share, or some of a model's outputs. */
#include "runtime/base/rw-names.h"
#include "runtime/plan/rw-plan-private.h"

static RwLookup
read_lookup (const RwPlan *plan, const RwPlanLookup *planned)
{
  const RwPlanInput *input = &plan->inputs[planned->input];
  return (RwLookup){
    .feature = plan->features[planned->feature].name,
    .table = planned->table,
    .position_weights = planned->position_weights,
    .mean = planned->mean,
    .weighted = planned->weighted,
    .refuses_weights = plan->features[planned->feature].refuses_weights,
    .max = planned->max,
    .is_sequence = input->is_sequence,
    .has_padding = input->has_padding,
    .padding_id = input->padding_id,
    .id_map = input->id_map,
  };
}

/* @names holds those of the blocks so far. A feature may read one table in two ways. */
static RwPlanLookup *
add_block (RwPlan *self, const RwLookup *lookup, GHashTable *names)
{
  g_autofree char *plain = g_strconcat (lookup->feature, "@", lookup->table->name, NULL);
  g_autofree char *numbered = g_strdup_printf ("%s#%zu", plain, self->n_outputs);
  RwPlanOutput *output = rw_plan_add_output (
      self, g_hash_table_contains (names, plain) ? numbered : plain, RW_ROW_FP32);
  g_hash_table_add (names, output->name);

  RwPlanLookup *added = rw_plan_add_lookup (self, lookup);
  rw_plan_connect (self, added, output, lookup->feature);
  return added;
}

static const GPtrArray *
find_shards (const RwSelection *selection, const RwWeight *table)
{
  static const GPtrArray none = { 0 };
  const GPtrArray *shards = selection->table_shards != NULL
                                ? g_hash_table_lookup (selection->table_shards, table)
                                : NULL;
  return shards != NULL ? shards : &none;
}

/* Each sum is sent other ids, so each reads a feature of its own. */
static RwPlanLookup *
add_sum (RwPlan *self, const RwLookup *whole, GHashTable *names)
{
  g_autofree char *feature = g_strdup_printf ("%s#%zu", whole->feature, self->n_features);
  RwLookup lookup = { .feature = feature,
                      .table = whole->table,
                      .weighted = whole->weighted || whole->position_weights != NULL,
                      .max = whole->max };
  RwPlanLookup *added = add_block (self, &lookup, names);
  added->is_partial = TRUE;
  return added;
}

static gboolean
makes_blocks (const RwSelection *selection)
{
  return selection->as_blocks || selection->as_sums || selection->table_shards != NULL;
}

static RwPlanLookup *
copy_lookup (RwPlan *self, const RwLookup *lookup, gsize origin, const RwSelection *selection,
             GHashTable *names)
{
  RwPlanLookup *copy = selection->as_sums         ? add_sum (self, lookup, names)
                       : makes_blocks (selection) ? add_block (self, lookup, names)
                                                  : rw_plan_add_lookup (self, lookup);
  copy->origin = origin;
  return copy;
}

static const RwPlanOutput *
get_output (const RwPlan *plan, const RwSelection *selection, gsize index)
{
  return &plan->outputs[selection->outputs != NULL ? selection->outputs[index] : index];
}

/* Sets @copies, which has a place for each lookup of @plan, for those that are @needed. */
static void
copy_lookups (RwPlan *self, const RwPlan *plan, const RwSelection *selection,
              const gboolean *needed, RwPlanLookup **copies)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  for (gsize i = 0; i < plan->n_lookups; i++)
    {
      RwLookup lookup = read_lookup (plan, &plan->lookups[i]);
      const GPtrArray *shards = find_shards (selection, lookup.table);
      if (needed[i] && selection->table_shards == NULL)
        copies[i] = copy_lookup (self, &lookup, i, selection, names);
      for (guint j = 0; needed[i] && j < shards->len; j++)
        {
          lookup.table = shards->pdata[j];
          copy_lookup (self, &lookup, i, selection, names);
        }
    }
}

static void
copy_output (RwPlan *self, const RwPlanOutput *output, RwPlanLookup **copies)
{
  RwPlanOutput *copy = rw_plan_add_output (self, output->name, output->format);
  for (guint i = 0; i < output->keys->len; i++)
    rw_plan_connect (self, copies[g_array_index (output->lookups, gsize, i)], copy,
                     output->keys->pdata[i]);
}

RwPlan *
rw_plan_select (const RwPlan *plan, const RwSelection *selection)
{
  gsize n_outputs = selection->outputs != NULL ? selection->n_outputs : plan->n_outputs;
  g_autofree gboolean *needed = g_new0 (gboolean, plan->n_lookups);
  for (gsize i = 0; i < n_outputs; i++)
    {
      const GArray *lookups = get_output (plan, selection, i)->lookups;
      for (guint j = 0; j < lookups->len; j++)
        needed[g_array_index (lookups, gsize, j)] = TRUE;
    }

  gsize max_lookups = plan->n_lookups;
  for (gsize i = 0; i < plan->n_lookups; i++)
    max_lookups += find_shards (selection, plan->lookups[i].table)->len;
  RwPlan *self = rw_plan_new (max_lookups, MAX (max_lookups, n_outputs));
  self->gives_blocks = makes_blocks (selection) || plan->gives_blocks;
  self->is_selected = selection->outputs != NULL || selection->table_shards != NULL;

  g_autofree RwPlanLookup **copies = g_new0 (RwPlanLookup *, plan->n_lookups);
  copy_lookups (self, plan, selection, needed, copies);
  for (gsize i = 0; !makes_blocks (selection) && i < n_outputs; i++)
    copy_output (self, get_output (plan, selection, i), copies);
  return self;
}

/* Takes the outputs that @name stands for out of @unchosen, which has them all at first. */
static gboolean
choose_outputs (const RwPlan *plan, const char *name, GHashTable *unchosen, GArray *chosen,
                GError **error)
{
  const RwPlanOutput *exact = g_hash_table_lookup (unchosen, name);
  g_autofree char *prefix = g_strconcat (name, ".", NULL);
  guint n_before = chosen->len;
  for (gsize i = exact != NULL ? exact - plan->outputs : 0; i < plan->n_outputs; i++)
    {
      if ((exact != NULL || g_str_has_prefix (plan->outputs[i].name, prefix))
          && g_hash_table_remove (unchosen, plan->outputs[i].name))
        g_array_append_val (chosen, i);
      if (exact != NULL)
        break;
    }
  if (chosen->len > n_before)
    return TRUE;

  g_autofree char *hint = rw_names_hint (unchosen, name);
  return rw_fail (error, RW_ERROR_NOT_FOUND, "the model has no output '%s'%s%s", name,
                  n_before > 0 ? " that is not named already" : "", hint);
}

RwPlan *
rw_plan_select_named (const RwPlan *plan, const char *const *names, GError **error)
{
  if (*names == NULL)
    return rw_fail_null (error, RW_ERROR_INVALID, "the list of outputs is empty");

  g_autoptr (GHashTable) unchosen = g_hash_table_new (g_str_hash, g_str_equal);
  for (gsize i = 0; i < plan->n_outputs; i++)
    g_hash_table_insert (unchosen, plan->outputs[i].name, &plan->outputs[i]);

  g_autoptr (GArray) chosen = g_array_new (FALSE, FALSE, sizeof (gsize));
  for (; *names != NULL; names++)
    if (!choose_outputs (plan, *names, unchosen, chosen, error))
      return NULL;
  return rw_plan_select (plan,
                         &(RwSelection){ (const gsize *) chosen->data, .n_outputs = chosen->len });
}
