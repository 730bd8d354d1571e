/* Running a file's sample, and judging each value by the size of the terms that it adds up. */
#include "kernels/cpu/rw-cpu.h"
#include "runtime/base/rw-memory.h"
#include "runtime/file/rw-format.h"
#include "runtime/forward/rw-forward.h"
#include "runtime/wire/rw-fail.h"

#include <math.h>

/* fp16's smallest step: below its normal range, rounding errors stop shrinking. */
#define FP16_STEP 0x1p-24

typedef struct
{
  const RwModel *model;
  const RwStoredSample *sample;
  const RwBags *bags;       /* as the lookups read them */
  const GPtrArray *outputs; /* RwKeyedTensor */
  float *ours, *theirs;     /* room for the widest row */
  RwReplayReport report;
} Replay;

/* One bag's tolerance is `fixed + magnitude * the relative precision`. */
typedef struct
{
  double fixed, magnitude;
} Allowance;

/* Room for rounding to @layout twice, on each side. */
static double
get_precision (RwRowLayout layout)
{
  return layout == RW_ROW_LAYOUT_FP16 ? 0x1p-9 : layout == RW_ROW_LAYOUT_BF16 ? 0x1p-6 : 0;
}

static double
get_id_weight (const Replay *self, const RwPlanLookup *lookup, gsize first_id, gsize position)
{
  if (lookup->position_weights != NULL)
    return ((const float *) lookup->position_weights->rows.data)[position];
  if (lookup->weighted)
    return self->bags->weights[first_id + position];
  return 1;
}

static gboolean
measure_bag (const Replay *self, const RwPlanLookup *lookup, const RwSampleWeight *table, gsize bag,
             Allowance *allowance, GError **error)
{
  const gint64 *offsets = self->bags->inputs[lookup->input].offsets;
  gsize first_id = offsets[bag], length = offsets[bag + 1] - first_id;

  *allowance = (Allowance){ 0 };
  for (gsize i = 0; i < length; i++)
    {
      guint64 id = rw_integers_get (self->bags->ids, first_id + i);
      if (!rw_weight_read_rows (lookup->table, id, 1, self->ours, error))
        return FALSE;

      float largest = 0;
      for (gsize column = 0; column < lookup->table->rows.dim; column++)
        largest = fmaxf (largest, fabsf (self->ours[column]));
      double weight = fabs (get_id_weight (self, lookup, first_id, i));
      weight /= lookup->mean ? (double) length : 1;
      allowance->fixed += weight * table->largest_error;
      allowance->magnitude += weight * (largest + table->largest_error);
    }

  double precision = (double) (length + 8) * 0x1p-21 + get_precision (table->original_layout);
  allowance->fixed += precision * allowance->magnitude;
  allowance->fixed += table->original_layout == RW_ROW_LAYOUT_FP16 ? FP16_STEP : 0;
  return TRUE;
}

static void
widen_block (const guint8 *matrix, RwRowFormat format, gsize first, gsize dim, float *values)
{
  RwRows block
      = { matrix + rw_row_bytes (format, first), 1, dim, rw_row_bytes (format, dim), format };
  rw_cpu_kernels_get ()->decode_rows (&block, values);
}

static gboolean
compare_block (Replay *self, const RwPlanDestination *place, gsize sample, gsize dim,
               Allowance allowance, GError **error)
{
  const RwPlanOutput *output = &self->model->whole_plan->outputs[place->output];
  const RwSampleOutput *stored = &self->sample->outputs.items[place->output];
  const DLTensor *computed = rw_keyed_tensor_get_values (self->outputs->pdata[place->output]);
  gsize first = sample * output->width + place->column;
  widen_block (computed->data, output->format, first, dim, self->ours);
  widen_block (stored->values.data, (RwRowFormat) stored->layout, first, dim, self->theirs);

  double precision
      = MAX (get_precision (stored->layout), get_precision ((RwRowLayout) output->format));
  double tolerance
      = allowance.fixed + (precision > 0 ? precision * allowance.magnitude + FP16_STEP : 0);
  for (gsize i = 0; i < dim; i++)
    {
      if (self->ours[i] == self->theirs[i])
        continue;
      double off_by = fabs ((double) self->ours[i] - self->theirs[i]);
      if (isnan (off_by) || off_by > tolerance)
        return rw_fail (error, RW_ERROR_INVALID,
                        "output '%s' has %.9g in row %zu, column %zu, but the original gave %.9g: "
                        "past the tolerance of %.3g",
                        output->name, self->ours[i], sample, place->column + i, self->theirs[i],
                        tolerance);
      self->report.largest_error = MAX (self->report.largest_error, off_by);
      self->report.largest_share = MAX (self->report.largest_share, off_by / tolerance);
    }
  return TRUE;
}

static gboolean
compare_lookup (Replay *self, const RwPlanLookup *lookup, GError **error)
{
  const char *feature = self->model->whole_plan->features[lookup->feature].name;
  const RwFeatureBags *input = &self->bags->inputs[lookup->input];
  gsize n_rows = input->is_expanded ? self->bags->batch_size : input->n_bags;
  for (gsize sample = 0; sample < n_rows; sample++)
    {
      gsize bag
          = input->is_expanded
                ? (gsize) rw_integers_get (rw_bags_get_inverse_row (self->bags, input), sample)
                : sample;
      Allowance allowance;
      if (!measure_bag (self, lookup, &self->sample->blobs.items[lookup->table->place], bag,
                        &allowance, error))
        return FALSE;
      for (guint i = 0; i < lookup->destinations->len; i++)
        if (!compare_block (self, &g_array_index (lookup->destinations, RwPlanDestination, i),
                            sample, lookup->table->rows.dim, allowance, error))
          return rw_fail_in (error, "feature '%s': ", feature);
    }
  return TRUE;
}

static gboolean
compare_outputs (Replay *self, GError **error)
{
  const RwPlan *plan = self->model->whole_plan;
  gsize widest = 0;
  for (gsize i = 0; i < plan->n_lookups; i++)
    widest = MAX (widest, plan->lookups[i].table->rows.dim);
  g_autofree float *rows = rw_try_allocate (2 * widest, sizeof (float), error);
  if (rows == NULL)
    return FALSE;

  self->ours = rows;
  self->theirs = rows + widest;
  for (gsize i = 0; i < plan->n_lookups; i++)
    if (!compare_lookup (self, &plan->lookups[i], error))
      return FALSE;
  return TRUE;
}

/* The file's bounds are for serving, and may be smaller than the sample. */
static RwForward *
new_pipeline (RwModel *model, const RwKeyedJaggedTensor *batch, gsize batch_size, GError **error)
{
  gsize most_bags = batch_size;
  for (gsize key = 0; key < rw_kjt_get_n_keys (batch); key++)
    most_bags = MAX (most_bags, rw_kjt_get_stride (batch, key));

  RwContextOptions options = { .bounds = &(RwBounds){ .max_batch = (gint64) most_bags } };
  return rw_forward_new_for_model (model, model->whole_plan, &options, error);
}

static gboolean
replay_sample (RwModel *model, RwReplayReport *report, GError **error)
{
  Replay replay = { .model = model, .sample = model->manifest->sample };
  g_autoptr (RwKeyedJaggedTensor) batch = rw_sample_load (replay.sample, model, error);
  if (batch == NULL || !rw_kjt_get_batch_size (batch, &replay.report.batch_size, error))
    return FALSE;

  g_autoptr (RwForward) forward = new_pipeline (model, batch, replay.report.batch_size, error);
  if (forward == NULL)
    return FALSE;

  g_autoptr (GPtrArray) outputs
      = rw_forward_to_new_outputs (forward, batch, &(RwCounts){ 0 }, error);
  replay.bags = &forward->binding.bags;
  replay.outputs = outputs;
  if (outputs == NULL || !compare_outputs (&replay, error))
    return FALSE;

  *report = replay.report;
  return TRUE;
}

gboolean
rw_model_replay_sample (RwModel *self, RwReplayReport *report, GError **error)
{
  g_return_val_if_fail (self != NULL && report != NULL, FALSE);

  G_GNUC_UNUSED g_autoptr (RwChangeLock) lock = rw_table_store_stop_changes (&self->tables);
  if (!rw_model_has_sample (self))
    return rw_fail (error, RW_ERROR_NOT_FOUND, "the model has no sample to replay");
  return replay_sample (self, report, error) || rw_fail_in (error, "the stored sample: ");
}
