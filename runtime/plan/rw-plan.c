#include "runtime/plan/rw-plan-private.h"

RwPlan *
rw_plan_new (gsize max_lookups, gsize max_outputs)
{
  RwPlan *self = g_new (RwPlan, 1);
  *self = (RwPlan){
    .features = g_new (RwPlanFeature, max_lookups),
    .features_by_name = g_hash_table_new (g_str_hash, g_str_equal),
    .inputs = g_new (RwPlanInput, max_lookups),
    .lookups = g_new (RwPlanLookup, max_lookups),
    .outputs = g_new (RwPlanOutput, max_outputs),
  };
  return self;
}

void
rw_plan_free (RwPlan *self)
{
  for (gsize i = 0; i < self->n_features; i++)
    g_free (self->features[i].name);
  for (gsize i = 0; i < self->n_lookups; i++)
    g_array_unref (self->lookups[i].destinations);
  for (gsize i = 0; i < self->n_outputs; i++)
    {
      g_free (self->outputs[i].name);
      g_ptr_array_unref (self->outputs[i].keys);
      g_array_unref (self->outputs[i].length_per_key);
      g_array_unref (self->outputs[i].lookups);
    }
  g_hash_table_unref (self->features_by_name);
  g_free (self->features);
  g_free (self->inputs);
  g_free (self->lookups);
  g_free (self->outputs);
  g_free (self);
}

static RwPlanFeature *
ensure_feature (RwPlan *self, const char *name)
{
  RwPlanFeature *feature = g_hash_table_lookup (self->features_by_name, name);
  if (feature == NULL)
    {
      feature = &self->features[self->n_features++];
      *feature = (RwPlanFeature){ .name = g_strdup (name) };
      g_hash_table_insert (self->features_by_name, feature->name, feature);
    }
  return feature;
}

static gsize
ensure_input (RwPlan *self, RwPlanFeature *feature, const RwLookup *lookup)
{
  gboolean is_plain = lookup->id_map == NULL && !lookup->has_padding && !lookup->is_sequence;
  if (is_plain && feature->plain_input > 0)
    return feature->plain_input - 1;

  self->inputs[self->n_inputs++]
      = (RwPlanInput){ feature - self->features, lookup->id_map, lookup->has_padding,
                       lookup->padding_id, lookup->is_sequence };
  self->remaps_ids |= !is_plain;
  if (is_plain)
    feature->plain_input = self->n_inputs;
  return self->n_inputs - 1;
}

RwPlanLookup *
rw_plan_add_lookup (RwPlan *self, const RwLookup *lookup)
{
  RwPlanFeature *feature = ensure_feature (self, lookup->feature);
  feature->weighted |= lookup->weighted;
  feature->refuses_weights |= lookup->refuses_weights;
  feature->is_processed |= lookup->refuses_weights && lookup->position_weights != NULL;
  feature->is_pooled |= !lookup->is_sequence;
  self->pooled_width += lookup->is_sequence ? 0 : lookup->table->rows.dim;

  RwPlanLookup *added = &self->lookups[self->n_lookups++];
  *added = (RwPlanLookup){
    .feature = feature - self->features,
    .input = ensure_input (self, feature, lookup),
    .origin = added - self->lookups,
    .table = lookup->table,
    .position_weights = lookup->position_weights,
    .mean = lookup->mean,
    .weighted = lookup->weighted,
    .max = lookup->max,
    .destinations = g_array_new (FALSE, FALSE, sizeof (RwPlanDestination)),
  };
  return added;
}

RwPlanOutput *
rw_plan_add_output (RwPlan *self, const char *name, RwRowFormat format)
{
  RwPlanOutput *output = &self->outputs[self->n_outputs++];
  *output = (RwPlanOutput){
    .name = g_strdup (name),
    .format = format,
    .keys = g_ptr_array_new_with_free_func (g_free),
    .length_per_key = g_array_new (FALSE, FALSE, sizeof (gsize)),
    .lookups = g_array_new (FALSE, FALSE, sizeof (gsize)),
  };
  return output;
}

void
rw_plan_connect (RwPlan *self, RwPlanLookup *lookup, RwPlanOutput *output, const char *key)
{
  RwPlanDestination destination = { output - self->outputs, output->width };
  g_array_append_val (lookup->destinations, destination);
  self->n_destinations++;

  gsize dim = lookup->table->rows.dim, index = lookup - self->lookups;
  g_array_append_val (output->lookups, index);
  g_ptr_array_add (output->keys, g_strdup (key));
  g_array_append_val (output->length_per_key, dim);
  output->width += dim;
}
