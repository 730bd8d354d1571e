/* A forward pass, from top to bottom: bind, remap ids, submit, wait, place. */
#include "runtime/forward/rw-forward.h"

#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

#include <inttypes.h>

static gboolean
check_has_streams (const RwForward *self, GError **error)
{
  return self->backend->has_streams
         || rw_fail (error, RW_ERROR_DEVICE, "the model is on the CPU, which has no streams");
}

static gboolean
bind_batch (RwForward *self, const RwForwardCall *call, GError **error)
{
  const RwKeyedJaggedTensor *batch = call->batch;
  int gpu = rw_kjt_get_gpu (batch);
  if (call->is_on_stream && !check_has_streams (self, error))
    return FALSE;
  if (gpu != RW_HOST && !self->backend->has_streams)
    return rw_fail (error, RW_ERROR_DEVICE,
                    "a model on the CPU needs the batch in CPU memory, not on cuda:%d; "
                    "rw_kjt_to_device() moves it",
                    gpu);
  return rw_binding_match_keys (&self->binding, batch, error)
         && rw_binding_find_bags (&self->binding, batch, error);
}

static gboolean
bind_outputs (RwForward *self, const RwForwardCall *call, GError **error)
{
  for (gsize i = 0; i < self->setup.plan->n_outputs; i++)
    self->outputs[i] = rw_binding_measure_output (&self->binding, i);
  return call->find_outputs (self, self->outputs, call->user_data, error);
}

static gboolean
refuse_fault (const RwForward *self, const RwOutcome *outcome, GError **error)
{
  gsize bag = outcome->report.place.bag;
  gint64 value = outcome->report.value;
  if (outcome->report.fault == RW_POOL_FAULT_BAD_UNPOOLED_BAG)
    return rw_fail (error, RW_ERROR_INVALID,
                    "bag %zu, counting through all the keys: its length of %" PRId64
                    " is negative, or leaves the values",
                    bag, value);

  const RwPlan *plan = self->setup.plan;
  const RwPlanLookup *lookup = &plan->lookups[outcome->report.place.lookup];
  const char *feature = plan->features[lookup->feature].name;

  /* Where strides vary, one bag stands for any number of samples. */
  const char *unit = outcome->has_variable_stride ? "bag" : "sample";
  if (plan->inputs[lookup->input].is_sequence)
    unit = "position";
  switch (outcome->report.fault)
    {
    case RW_POOL_FAULT_BAD_TOTAL:
      return rw_fail (error, RW_ERROR_INVALID,
                      "the offsets, which end at %" PRId64
                      ", do not run from 0 to the number of values",
                      value);
    case RW_POOL_FAULT_BAD_BAG:
      return rw_fail (error, RW_ERROR_INVALID,
                      "key '%s', bag %zu: its length of %" PRId64
                      " is negative, 2^31 or more, or leaves the values",
                      feature, bag, value);
    case RW_POOL_FAULT_BAD_INVERSE_INDEX:
      return rw_fail (error, RW_ERROR_INVALID,
                      "key '%s', sample %zu: the inverse index %" PRId64
                      " is outside the key's stride",
                      feature, bag, value);
    case RW_POOL_FAULT_TOO_MANY_IDS:
      return rw_plan_bounds_check_n_ids (self->setup.bounds, plan, lookup->feature, value, error);
    case RW_POOL_FAULT_BAD_ROW_COUNT:
      return rw_fail (error, RW_ERROR_SHAPE,
                      "feature '%s' has %" PRId64
                      " ids, but the buffer of its output does not have a row for each",
                      feature, value);
    case RW_POOL_FAULT_ALTERED_ROWS:
      return rw_refuse_altered_weight (lookup->table->name, error);
    case RW_POOL_FAULT_LONG_BAG:
      return rw_fail (error, RW_ERROR_BAD_ID,
                      "feature '%s', %s %zu: its %" PRId64
                      " ids are more than the %zu position weights of '%s'",
                      feature, unit, bag, value, lookup->position_weights->rows.dim,
                      lookup->position_weights->name);
    default:
      return rw_fail (error, RW_ERROR_BAD_ID,
                      "feature '%s', %s %zu: id %" PRId64 " is outside '%s', which has %" PRIu64
                      " rows",
                      feature, unit, bag, value, lookup->table->name,
                      rw_weight_get_whole (lookup->table)->rows.n_rows);
    }
}

static gboolean
wait_and_place (RwForward *self, const RwPass *pass, RwCounts *counts, GError **error)
{
  RwOutcome outcome = { .has_variable_stride = pass->bags->has_variable_stride };
  if (!self->backend->wait (self->backend, pass, &outcome, error))
    return FALSE;
  if (outcome.report.fault != RW_POOL_OK)
    return refuse_fault (self, &outcome, error);
  if (!rw_placer_place (self->placer, pass, &outcome, error))
    return FALSE;

  if (outcome.revision != NULL)
    self->snapshot.revision = *outcome.revision;
  counts->n_bad_ids += outcome.report.n_bad_ids;
  counts->n_truncated_bags += outcome.report.n_truncated_bags;
  return TRUE;
}

gboolean
rw_forward_pass (RwForward *self, const RwPass *pass, RwCounts *counts, GError **error)
{
  return self->backend->submit (self->backend, pass, error)
         && (pass->is_on_stream || wait_and_place (self, pass, counts, error));
}

static gboolean
check_revision (const RwRevision *held, const char *wanted, GError **error)
{
  return wanted == NULL || g_str_equal (held->id, wanted)
         || rw_fail (error, RW_ERROR_NOT_FOUND,
                     "the revision %s was asked for, but the latest is %s", wanted, held->id);
}

gboolean
rw_forward (RwForward *self, const RwForwardCall *call, RwCounts *counts, GError **error)
{
  RwBags *bags = &self->binding.bags;
  RwPass pass = { bags, self->outputs, call->policy, call->is_on_stream, call->stream };
  rw_table_store_hold (self->store, call->revision, &self->snapshot);
  gboolean ok = check_revision (&self->snapshot.revision, call->revision, error)
                && bind_batch (self, call, error) && rw_remapper_remap (self->remapper, bags, error)
                && (bags->gpu == RW_HOST || rw_forward_count_sequences (self, call, error))
                && bind_outputs (self, call, error) && rw_forward_pass (self, &pass, counts, error);
  rw_table_store_release (self->store, &self->snapshot);
  return ok;
}

gboolean
rw_forward_nothing (RwForward *self, const RwForwardCall *call, GError **error)
{
  rw_binding_unbind (&self->binding);
  return rw_remapper_remap (self->remapper, &self->binding.bags, error)
         && bind_outputs (self, call, error);
}

gboolean
rw_forward_wait (RwForward *self, gpointer stream, RwCounts *counts, GError **error)
{
  RwPass pass = { &self->binding.bags, .is_on_stream = TRUE, .stream = stream };
  return check_has_streams (self, error) && wait_and_place (self, &pass, counts, error);
}
