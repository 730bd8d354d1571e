/* Turns a pass into a job for the CPU kernels, and runs it on threads. */
#include "runtime/backend/rw-backend.h"

#include "runtime/backend/rw-overlaid-pool.h"
#include "runtime/backend/rw-thread-pool.h"
#include "runtime/base/rw-kernels.h"
#include "runtime/base/rw-memory.h"
#include "runtime/wire/rw-fail.h"

typedef struct
{
  RwBackend parent;
  const RwBackendSetup *setup;
  const RwCpuKernels *kernels;

  const RwWeight *on_demand; /* nullable: one of the tables that are loaded so */
  RwPoolJob job;
  RwPoolLookup *lookups;
  RwPoolTarget *targets; /* one for each of the plan's destinations */

  gsize n_pieces;
  RwPoolPlace *piece_starts;
  RwPoolReport *piece_reports;

  /* Under inverse indices, each bag is pooled once, into a block for each lookup. */
  RwScratch pooled;
  RwPooledBlock *blocks;
  gsize n_blocks;

  RwScratch overlaid_ids;
} CpuBackend;

/* Points each of @lookups at its table and its bags. */
static RwPoolJob
make_job (const RwBackendSetup *setup, const RwPass *pass, RwPoolLookup *lookups)
{
  const RwBags *bags = pass->bags;
  for (gsize i = 0; i < setup->plan->n_lookups; i++)
    {
      const RwPlanLookup *planned = &setup->plan->lookups[i];
      const RwWeight *positions = rw_table_store_get (setup->tables, planned->position_weights);
      RwPoolLookup *lookup = &lookups[i];
      lookup->table = rw_table_store_get (setup->tables, planned->table)->rows;
      lookup->mean = planned->mean;
      lookup->max = planned->max;
      lookup->is_partial = planned->is_partial;
      lookup->n_bags = bags->inputs[planned->input].n_bags;
      lookup->offsets = bags->inputs[planned->input].offsets;
      lookup->id_weights = planned->weighted ? bags->weights : NULL;
      lookup->position_weights = positions != NULL ? (const float *) positions->rows.data : NULL;
      lookup->n_positions = positions != NULL ? positions->rows.dim : 0;
    }
  return (RwPoolJob){ lookups, setup->plan->n_lookups, bags->ids.data, bags->ids.is_64_bit,
                      pass->policy };
}

gboolean
rw_cpu_check_ids (const RwBackendSetup *setup, const RwPass *pass, RwPoolLookup *lookups,
                  RwPoolReport *report, GError **error)
{
  const RwCpuKernels *kernels = rw_choose_cpu_kernels (error);
  RwPoolJob job = make_job (setup, pass, lookups);
  for (gsize i = 0; i < job.n_lookups; i++)
    {
      const RwWeight *table = setup->plan->lookups[i].table;
      lookups[i].table.n_rows = rw_weight_get_whole (table)->rows.n_rows;
      if (table->first_row > 0 || table->first_column > 0)
        lookups[i].n_bags = 0;
    }
  if (kernels != NULL)
    kernels->check (&job, report);
  return kernels != NULL;
}

static void
aim (CpuBackend *self, const RwPass *pass)
{
  RwPoolTarget *target = self->targets;
  guint8 *block = self->pooled.data;
  self->n_blocks = 0;
  for (gsize i = 0; i < self->job.n_lookups; i++)
    {
      const RwPlanLookup *planned = &self->setup->plan->lookups[i];
      RwPoolLookup *lookup = &self->lookups[i];
      lookup->targets = target;
      if (pass->bags->inputs[planned->input].is_expanded)
        {
          gsize dim = lookup->table.dim;
          self->blocks[self->n_blocks++]
              = (RwPooledBlock){ .lookup = i, .n_columns = dim, .data = block };
          *target++ = (RwPoolTarget){ block, dim * sizeof (float), RW_ROW_FP32 };
          block += lookup->n_bags * dim * sizeof (float);
        }
      else
        for (guint j = 0; j < planned->destinations->len; j++)
          {
            RwPlanDestination place = g_array_index (planned->destinations, RwPlanDestination, j);
            *target++ = rw_pool_target_in (&pass->outputs[place.output], place.column);
          }
      lookup->n_targets = target - lookup->targets;
    }
}

/* Any batch reserves it, so that one with inverse indices allocates no more than one without. */
static gboolean
reserve_blocks (CpuBackend *self, gsize n_bags, GError **error)
{
  return rw_scratch_reserve (&self->pooled, n_bags,
                             self->setup->plan->pooled_width * sizeof (float), error)
         || rw_fail_in (error, "the workspace for %zu samples: ", n_bags);
}

/* Checks the rows that the work from @begin to @end will read, or only requests them. */
static RwPoolReport
check_rows (const CpuBackend *self, RwPoolPlace begin, RwPoolPlace end, gboolean only_requests)
{
  for (; begin.lookup < self->job.n_lookups && begin.lookup <= end.lookup;
       begin.lookup++, begin.bag = 0)
    {
      const RwPoolLookup *lookup = &self->lookups[begin.lookup];
      gint64 first = lookup->offsets[begin.bag];
      gint64 stop = lookup->offsets[begin.lookup == end.lookup ? end.bag : lookup->n_bags];
      RwIntegers ids = { self->job.ids, stop, self->job.ids_are_64_bit };
      const RwWeight *table = rw_table_store_get (self->setup->tables,
                                                  self->setup->plan->lookups[begin.lookup].table);
      ids = rw_integers_slice (ids, first, stop - first);
      if (only_requests)
        rw_checks_request_ids (table->checks, ids);
      else if (!rw_checks_pass_ids (table->checks, ids))
        return (RwPoolReport){ RW_POOL_FAULT_ALTERED_ROWS, .place = begin };
    }
  return (RwPoolReport){ .fault = RW_POOL_OK };
}

static void
pool_piece (gsize piece, gpointer backend)
{
  CpuBackend *self = backend;
  RwPoolPlace begin = self->piece_starts[piece], end = self->piece_starts[piece + 1];
  if (self->on_demand != NULL)
    check_rows (self, begin, end, TRUE);
  RwPoolReport report = check_rows (self, begin, end, FALSE);
  if (report.fault == RW_POOL_OK)
    self->kernels->pool (&self->job, begin, end, &report);
  self->piece_reports[piece] = report;
}

static gboolean
check_file (const CpuBackend *self, GError **error)
{
  return self->on_demand == NULL || rw_weight_check_file (self->on_demand, error);
}

static gboolean
submit (RwBackend *backend, const RwPass *pass, GError **error)
{
  CpuBackend *self = (CpuBackend *) backend;
  if (!check_file (self, error) || !reserve_blocks (self, pass->bags->most_bags, error))
    return FALSE;

  self->job = make_job (self->setup, pass, self->lookups);
  aim (self, pass);
  if (self->setup->tables->n_overlays > 0)
    {
      self->n_pieces = 1;
      return rw_pool_overlaid (self->setup, self->kernels, &self->job, &self->overlaid_ids,
                               self->piece_reports, error);
    }

  RwThreadPool *threads = self->setup->threads;
  self->n_pieces
      = rw_work_split (&self->job, rw_thread_pool_get_n_threads (threads), self->piece_starts);
  rw_thread_pool_run (threads, self->n_pieces, pool_piece, self);
  return check_file (self, error);
}

static gboolean
wait_for (RwBackend *backend, G_GNUC_UNUSED const RwPass *pass, RwOutcome *outcome,
          G_GNUC_UNUSED GError **error)
{
  CpuBackend *self = (CpuBackend *) backend;
  outcome->blocks = self->blocks;
  outcome->n_blocks = self->n_blocks;

  /* In order, so that the fault that is reported does not depend on the threads. */
  RwPoolReport *total = &outcome->report;
  for (gsize i = 0; i < self->n_pieces && total->fault == RW_POOL_OK; i++)
    {
      RwPoolReport report = self->piece_reports[i];
      report.n_bad_ids += total->n_bad_ids;
      report.n_truncated_bags += total->n_truncated_bags;
      *total = report;
    }
  return TRUE;
}

static void
free_backend (RwBackend *backend)
{
  CpuBackend *self = (CpuBackend *) backend;
  g_free (self->pooled.data);
  g_free (self->overlaid_ids.data);
  g_free (self->blocks);
  g_free (self->lookups);
  g_free (self->targets);
  g_free (self->piece_starts);
  g_free (self->piece_reports);
  g_free (self);
}

static const RwWeight *
find_table_on_demand (const RwBackendSetup *setup)
{
  for (gsize i = 0; i < setup->plan->n_lookups; i++)
    {
      const RwWeight *table = rw_table_store_get (setup->tables, setup->plan->lookups[i].table);
      if (rw_checks_are_on_demand (table->checks))
        return table;
    }
  return NULL;
}

RwBackend *
rw_cpu_backend_new (const RwBackendSetup *setup, GError **error)
{
  const RwCpuKernels *kernels = rw_choose_cpu_kernels (error);
  if (kernels == NULL)
    return NULL;

  gsize max_pieces = (gsize) RW_PIECES_PER_THREAD * rw_thread_pool_get_n_threads (setup->threads);
  CpuBackend *self = g_new (CpuBackend, 1);
  *self = (CpuBackend){
    .parent = { kernels->name, FALSE, FALSE, submit, wait_for, free_backend },
    .setup = setup,
    .kernels = kernels,
    .on_demand = find_table_on_demand (setup),
    .lookups = g_new (RwPoolLookup, setup->plan->n_lookups),
    .targets = g_new (RwPoolTarget, setup->plan->n_destinations),
    .piece_starts = g_new (RwPoolPlace, max_pieces + 1),
    .piece_reports = g_new (RwPoolReport, max_pieces),
    .blocks = g_new (RwPooledBlock, setup->plan->n_lookups),
  };
  g_autoptr (RwBackend) backend = &self->parent;
  return reserve_blocks (self, MAX (setup->bounds->max_batch, 0), error)
             ? g_steal_pointer (&backend)
             : NULL;
}
