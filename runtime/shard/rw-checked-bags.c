#include "runtime/shard/rw-checked-bags.h"

#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/tensor/rw-tensor-private.h"

/* Where one lookup's arrays are written. */
typedef struct
{
  gint64 *offsets, *ids;
  float *weights;
} Room;

RwCheckedBags *
rw_checked_bags_new (const RwBinding *binding, const RwContextOptions *options)
{
  RwCheckedBags *self = g_new (RwCheckedBags, 1);
  *self = (RwCheckedBags){
    .binding = binding,
    .bad_ids = options->bad_ids,
    .truncate = options->truncate,
    .lookups = g_new0 (RwLookupBags, binding->plan->n_lookups),
  };
  return self;
}

void
rw_checked_bags_free (RwCheckedBags *self)
{
  g_free (self->given_offsets.data);
  g_free (self->offsets.data);
  g_free (self->ids.data);
  g_free (self->weights.data);
  g_free (self->lookups);
  g_free (self);
}

static gint64 *
get_given_offsets (const RwCheckedBags *self, gsize feature)
{
  return rw_binding_locate_offsets (self->binding, self->given_offsets.data, feature);
}

static gsize
count_given_ids (const RwCheckedBags *self, gsize feature)
{
  const gint64 *offsets = get_given_offsets (self, feature);
  return offsets[self->binding->features[feature].n_bags] - offsets[0];
}

static gboolean
find_bags (RwCheckedBags *self, GError **error)
{
  const RwBinding *binding = self->binding;
  return rw_scratch_reserve (&self->given_offsets, binding->most_bags + 1,
                             binding->plan->n_features * sizeof (gint64), error)
         && rw_binding_write_offsets (binding, self->given_offsets.data, error);
}

static gboolean
reserve (RwCheckedBags *self, GError **error)
{
  const RwPlan *plan = self->binding->plan;
  gsize n_ids = 0, n_weights = 0;
  for (const RwPlanLookup *lookup = plan->lookups; lookup < plan->lookups + plan->n_lookups;
       lookup++)
    {
      gsize count = count_given_ids (self, lookup->feature);
      if (!g_size_checked_add (&n_ids, n_ids, count))
        n_ids = G_MAXSIZE;
      n_weights += lookup->weighted || lookup->position_weights != NULL ? count : 0;
    }
  return rw_scratch_reserve (&self->offsets, self->binding->most_bags + 1,
                             plan->n_lookups * sizeof (gint64), error)
         && rw_scratch_reserve (&self->ids, n_ids, sizeof (gint64), error)
         && rw_scratch_reserve (&self->weights, n_weights, sizeof (float), error);
}

static gboolean
refuse (const RwCheckedBags *self, RwPoolFault fault, RwPoolPlace place, gint64 value,
        GError **error)
{
  return rw_binding_refuse_fault (self->binding, fault, place, value,
                                  rw_kjt_get_inverse_indices (self->binding->batch) != NULL, error);
}

/* Appends what is left of one bag to @room. */
static gboolean
check_bag (RwCheckedBags *self, RwPoolPlace place, Room room, GError **error)
{
  const RwKeyedJaggedTensor *batch = self->binding->batch;
  const RwPlanLookup *lookup = &self->binding->plan->lookups[place.lookup];
  const RwLookupBags *bags = &self->lookups[place.lookup];
  gint64 first = bags->given_offsets[place.bag], given = bags->given_offsets[place.bag + 1] - first;
  if (given > bags->longest && !self->truncate)
    return refuse (self, RW_POOL_FAULT_LONG_BAG, place, given, error);
  self->repairs.n_truncated_bags += given > bags->longest;

  RwIntegers ids = rw_integers_from_tensor (rw_kjt_get_values (batch));
  const float *weights
      = lookup->position_weights != NULL ? (const float *) lookup->position_weights->rows.data
        : lookup->weighted ? (const float *) rw_tensor_get_data (rw_kjt_get_weights (batch)) + first
                           : NULL;
  gint64 end = room.offsets[place.bag];
  for (gint64 i = 0; i < MIN (given, bags->longest); i++)
    {
      gint64 id = rw_integers_get (ids, first + i);
      if ((guint64) id >= lookup->table->rows.n_rows)
        {
          if (self->bad_ids == RW_BAD_IDS_ERROR)
            return refuse (self, RW_POOL_FAULT_BAD_ID, place, id, error);
          self->repairs.n_bad_ids++;
          if (self->bad_ids == RW_BAD_IDS_SKIP)
            continue;
          id = 0;
        }
      if (weights != NULL)
        room.weights[end] = weights[i];
      room.ids[end++] = id;
    }
  room.offsets[place.bag + 1] = end;
  return TRUE;
}

/* The usual case, in whole arrays: no position weights, and no bad id. Returns whether it was. */
static gboolean
copy_good_bags (const RwCheckedBags *self, gsize index, Room room)
{
  const RwKeyedJaggedTensor *batch = self->binding->batch;
  const RwPlanLookup *lookup = &self->binding->plan->lookups[index];
  const RwLookupBags *bags = &self->lookups[index];
  if (lookup->position_weights != NULL)
    return FALSE;

  gint64 first = bags->given_offsets[0];
  gsize n_ids = count_given_ids (self, lookup->feature);
  RwIntegers ids = rw_integers_from_tensor (rw_kjt_get_values (batch));
  rw_integers_widen (rw_integers_slice (ids, first, n_ids), 0, room.ids);
  if (rw_integers_find_outside ((RwIntegers){ room.ids, n_ids, TRUE }, lookup->table->rows.n_rows)
      < n_ids)
    return FALSE;

  rw_integers_widen ((RwIntegers){ bags->given_offsets, bags->n_bags + 1, TRUE }, -first,
                     room.offsets);
  if (lookup->weighted)
    memcpy (room.weights, (const float *) rw_tensor_get_data (rw_kjt_get_weights (batch)) + first,
            n_ids * sizeof (float));
  return TRUE;
}

static gboolean
check_lookup (RwCheckedBags *self, gsize index, Room room, GError **error)
{
  const RwPlanLookup *lookup = &self->binding->plan->lookups[index];
  const RwBoundFeature *feature = &self->binding->features[lookup->feature];
  const RwWeight *positions = lookup->position_weights;
  RwLookupBags *bags = &self->lookups[index];
  *bags = (RwLookupBags){
    .n_bags = feature->n_bags,
    .offsets = room.offsets,
    .ids = room.ids,
    .weights = lookup->weighted || positions != NULL ? room.weights : NULL,
    .given_offsets = get_given_offsets (self, lookup->feature),
    .longest = positions != NULL ? (gint64) positions->rows.dim : G_MAXINT64,
  };
  if (feature->inverse_key != RW_NO_KEY
      && !rw_kjt_get_inverse_row (self->binding->batch, feature->inverse_key, feature->key,
                                  &bags->picks, &bags->picks_are_64_bit, error))
    return FALSE;
  if (copy_good_bags (self, index, room))
    return TRUE;

  room.offsets[0] = 0;
  for (gsize bag = 0; bag < bags->n_bags; bag++)
    if (!check_bag (self, (RwPoolPlace){ index, bag }, room, error))
      return FALSE;
  return TRUE;
}

gboolean
rw_checked_bags_read (RwCheckedBags *self, GError **error)
{
  self->repairs = (RwRepairs){ 0 };
  if (!find_bags (self, error) || !reserve (self, error))
    return FALSE;

  Room room = { self->offsets.data, self->ids.data, self->weights.data };
  for (gsize i = 0; i < self->binding->plan->n_lookups; i++)
    {
      if (!check_lookup (self, i, room, error))
        return FALSE;

      const RwLookupBags *bags = &self->lookups[i];
      room.offsets += bags->n_bags + 1;
      room.ids += bags->offsets[bags->n_bags];
      room.weights += bags->weights != NULL ? bags->offsets[bags->n_bags] : 0;
    }
  return TRUE;
}
