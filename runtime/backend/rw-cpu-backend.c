/* The CPU back end: it turns a bound plan into a job for the kernels, and runs it on threads. */
#include "runtime/backend/rw-thread-pool.h"
#include "runtime/backend/rw-work-split.h"
#include "runtime/base/rw-kernels.h"
#include "runtime/base/rw-memory.h"
#include "runtime/forward/rw-executor.h"
#include "runtime/plan/rw-shapes.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

typedef struct
{
  RwExecutor parent;
  const RwBinding *binding;
  const RwCpuKernels *kernels;
  RwThreadPool *pool;
  guint n_threads;

  /* The workspace, with room for @max_bags bags of each feature. */
  gsize max_bags;
  gint64 *offsets;
  float *pooled;

  RwPoolJob job;
  RwPoolLookup *lookups;
  RwPoolTarget *targets; /* one for each of the plan's destinations */
  RwPoolPlace *piece_starts;
  RwPoolReport *piece_reports;

  /* With inverse indices, bags are pooled into the workspace, then copied to their samples. */
  RwBlockCopy *expansions; /* one for each of the plan's destinations */
  gsize n_expansion_pieces;
} RwCpuExecutor;

static gboolean
reserve_workspace (RwCpuExecutor *self, gsize n_bags, GError **error)
{
  if (self->offsets != NULL && n_bags <= self->max_bags)
    return TRUE;

  RwWorkspaceSize size;
  if (!rw_plan_measure_workspace (self->binding->plan, n_bags, &size, error))
    return FALSE;
  gint64 *workspace = rw_try_allocate (size.n_bytes, 1, error);
  if (workspace == NULL)
    return rw_fail_in (error, "the workspace for %zu samples: ", n_bags);

  g_free (self->offsets);
  self->offsets = workspace;
  self->pooled = (float *) (workspace + size.n_offsets);
  self->max_bags = n_bags;
  return TRUE;
}

/* The parts of a kernel's lookup that no batch changes. */
static RwPoolLookup
prepare_lookup (const RwPlanLookup *lookup)
{
  const RwWeight *positions = lookup->position_weights;
  return (RwPoolLookup){
    .table = lookup->table->rows,
    .mean = lookup->mean,
    .position_weights = positions != NULL ? (const float *) positions->rows.data : NULL,
    .n_positions = positions != NULL ? positions->rows.dim : 0,
  };
}

static RwPoolTarget
locate (const RwBinding *binding, RwPlanDestination destination)
{
  const RwMatrix *output = &binding->outputs[destination.output];
  gsize skipped
      = binding->batch_size > 0 ? destination.column * rw_matrix_get_value_size (output) : 0;
  return (RwPoolTarget){ output->data + skipped, output->stride, output->format };
}

/* Points each lookup at its bags, and straight at its places in the outputs. */
static void
fill_job (RwCpuExecutor *self)
{
  const RwBinding *binding = self->binding;
  const DLTensor *ids = rw_kjt_get_values (binding->batch);
  const DLTensor *weights = rw_kjt_get_weights (binding->batch);
  self->job.ids = rw_tensor_get_data (ids);
  self->job.ids_are_64_bit = ids->dtype.bits == 64;

  RwPoolTarget *target = self->targets;
  for (gsize i = 0; i < binding->plan->n_lookups; i++)
    {
      const RwPlanLookup *planned = &binding->plan->lookups[i];
      RwPoolLookup *lookup = &self->lookups[i];
      lookup->n_bags = binding->features[planned->feature].n_bags;
      lookup->offsets = rw_binding_locate_offsets (binding, self->offsets, planned->feature);
      lookup->id_weights = planned->weighted ? rw_tensor_get_data (weights) : NULL;
      lookup->targets = target;
      lookup->n_targets = planned->destinations->len;
      for (gsize j = 0; j < lookup->n_targets; j++)
        *target++ = locate (binding, g_array_index (planned->destinations, RwPlanDestination, j));
    }
}

/* Sends a lookup to @pooled instead, and turns each of its targets into a copy from there. */
static gboolean
redirect_lookup (RwCpuExecutor *self, gsize index, float *pooled, GError **error)
{
  const RwBinding *binding = self->binding;
  const RwBoundFeature *feature = &binding->features[binding->plan->lookups[index].feature];
  gconstpointer picks;
  gboolean are_64_bit;
  if (!rw_kjt_get_inverse_row (binding->batch, feature->inverse_key, feature->key, &picks,
                               &are_64_bit, error))
    return FALSE;

  RwPoolLookup *lookup = &self->lookups[index];
  RwPoolTarget workspace = { (guint8 *) pooled, lookup->table.dim * sizeof (float), RW_ROW_FP32 };
  gsize first = lookup->targets - self->targets;
  for (gsize i = first; i < first + lookup->n_targets; i++)
    self->expansions[i] = (RwBlockCopy){
      .source = workspace.base,
      .source_stride = workspace.stride,
      .source_format = workspace.format,
      .target = self->targets[i].base,
      .target_stride = self->targets[i].stride,
      .target_format = self->targets[i].format,
      .width = lookup->table.dim,
      .picks = picks,
      .picks_are_64_bit = are_64_bit,
    };
  self->targets[first] = workspace;
  lookup->n_targets = 1;
  return TRUE;
}

static gboolean
redirect_job (RwCpuExecutor *self, GError **error)
{
  float *pooled = self->pooled;
  for (gsize i = 0; i < self->job.n_lookups; i++)
    {
      if (!redirect_lookup (self, i, pooled, error))
        return FALSE;
      pooled += self->lookups[i].n_bags * self->lookups[i].table.dim;
    }
  return TRUE;
}

static gboolean
refuse_fault (const RwCpuExecutor *self, const RwPoolReport *report, GError **error)
{
  const gint64 *bag = self->lookups[report->place.lookup].offsets + report->place.bag;
  gint64 value = report->fault == RW_POOL_FAULT_BAD_ID ? report->id : bag[1] - bag[0];
  return rw_binding_refuse_fault (self->binding, report->fault, report->place, value,
                                  rw_kjt_get_inverse_indices (self->binding->batch) != NULL, error);
}

static void
pool_piece (gsize piece, gpointer executor)
{
  RwCpuExecutor *self = executor;
  RwPoolReport report = { 0 };
  self->kernels->pool (&self->job, self->piece_starts[piece], self->piece_starts[piece + 1],
                       &report);
  self->piece_reports[piece] = report;
}

static gboolean
pool (RwCpuExecutor *self, RwRepairs *repairs, GError **error)
{
  gsize n_pieces = rw_work_split (&self->job, self->n_threads, self->piece_starts);
  rw_thread_pool_run (self->pool, n_pieces, pool_piece, self);

  /* In order, so that the fault that is reported does not depend on the threads. */
  RwRepairs total = *repairs;
  for (const RwPoolReport *report = self->piece_reports; report < self->piece_reports + n_pieces;
       report++)
    {
      if (report->fault != RW_POOL_OK)
        return refuse_fault (self, report, error);
      total.n_bad_ids += report->n_bad_ids;
      total.n_truncated_bags += report->n_truncated_bags;
    }
  *repairs = total;
  return TRUE;
}

static void
expand_piece (gsize piece, gpointer executor)
{
  RwCpuExecutor *self = executor;
  gsize n_rows = self->binding->batch_size, n_pieces = self->n_expansion_pieces;
  self->kernels->permute (self->expansions, self->binding->plan->n_destinations,
                          n_rows * piece / n_pieces, n_rows * (piece + 1) / n_pieces);
}

static void
expand (RwCpuExecutor *self)
{
  const RwBinding *binding = self->binding;
  double n_bytes
      = (double) binding->batch_size * (double) binding->plan->pooled_width * sizeof (float);
  self->n_expansion_pieces = rw_work_count_pieces (n_bytes, self->n_threads);
  rw_thread_pool_run (self->pool, self->n_expansion_pieces, expand_piece, self);
}

static gboolean
run (RwExecutor *executor, RwRepairs *repairs, GError **error)
{
  RwCpuExecutor *self = (RwCpuExecutor *) executor;
  if (!reserve_workspace (self, self->binding->most_bags, error)
      || !rw_binding_write_offsets (self->binding, self->offsets, error))
    return FALSE;

  fill_job (self);
  if (rw_kjt_get_inverse_indices (self->binding->batch) == NULL)
    return pool (self, repairs, error);

  if (!redirect_job (self, error) || !pool (self, repairs, error))
    return FALSE;
  expand (self);
  return TRUE;
}

static void
free_executor (RwExecutor *executor)
{
  RwCpuExecutor *self = (RwCpuExecutor *) executor;
  g_clear_pointer (&self->pool, rw_thread_pool_free);
  g_free (self->offsets);
  g_free (self->lookups);
  g_free (self->targets);
  g_free (self->piece_starts);
  g_free (self->piece_reports);
  g_free (self->expansions);
  g_free (self);
}

RwExecutor *
rw_cpu_executor_new (const RwBinding *binding, const RwContextOptions *options, GError **error)
{
  const RwCpuKernels *kernels = rw_choose_cpu_kernels (error);
  if (kernels == NULL)
    return NULL;

  const RwPlan *plan = binding->plan;
  gsize max_pieces = (gsize) RW_PIECES_PER_THREAD * options->n_threads;

  RwCpuExecutor *self = g_new (RwCpuExecutor, 1);
  *self = (RwCpuExecutor){
    .parent = { .kernel_name = kernels->name, .run = run, .free = free_executor },
    .binding = binding,
    .kernels = kernels,
    .n_threads = options->n_threads,
    .lookups = g_new (RwPoolLookup, plan->n_lookups),
    .targets = g_new (RwPoolTarget, plan->n_destinations),
    .piece_starts = g_new (RwPoolPlace, max_pieces + 1),
    .piece_reports = g_new (RwPoolReport, max_pieces),
    .expansions = g_new (RwBlockCopy, plan->n_destinations),
  };
  self->job = (RwPoolJob){
    .lookups = self->lookups,
    .n_lookups = plan->n_lookups,
    .bad_ids = rw_bad_ids_to_rule (options->bad_ids),
    .truncate = options->truncate,
  };
  for (gsize i = 0; i < plan->n_lookups; i++)
    self->lookups[i] = prepare_lookup (&plan->lookups[i]);

  g_autoptr (RwExecutor) executor = &self->parent;
  if (!reserve_workspace (self, MAX (binding->bounds->max_batch, 0), error))
    return NULL;
  self->pool = rw_thread_pool_new (options->n_threads, error);
  return self->pool != NULL ? g_steal_pointer (&executor) : NULL;
}
