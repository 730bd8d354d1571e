/* Building a pipeline: its options, its workspace and its back end. */
#include "runtime/backend/rw-backend.h"
#include "runtime/base/rw-device-private.h"
#include "runtime/cuda/rw-cuda-backend.h"
#include "runtime/forward/rw-forward.h"
#include "runtime/wire/rw-fail.h"

G_STATIC_ASSERT ((int) RW_BAD_IDS_ERROR == (int) RW_POOL_BAD_ID_STOP);
G_STATIC_ASSERT ((int) RW_BAD_IDS_SKIP == (int) RW_POOL_BAD_ID_SKIP);
G_STATIC_ASSERT ((int) RW_BAD_IDS_ROW0 == (int) RW_POOL_BAD_ID_ROW0);

gboolean
rw_policy_init (RwPoolPolicy *policy, RwBadIds bad_ids, gboolean truncate, GError **error)
{
  *policy = (RwPoolPolicy){ (RwPoolBadIdRule) bad_ids, truncate };
  return (guint) bad_ids <= RW_BAD_IDS_ROW0
         || rw_fail (error, RW_ERROR_INVALID, "%d is not an RwBadIds", (int) bad_ids);
}

gboolean
rw_context_options_read (const RwModel *model, const RwContextOptions *given,
                         RwContextOptions *options, GError **error)
{
  *options = given != NULL ? *given : (RwContextOptions){ 0 };
  if (options->n_threads > RW_MAX_THREADS)
    return rw_fail (error, RW_ERROR_LIMIT, "%u threads are past the limit of %d",
                    options->n_threads, RW_MAX_THREADS);
  if (options->bounds == NULL)
    options->bounds = rw_model_get_bounds (model);
  return TRUE;
}

static RwBackend *
new_local_backend (const RwBackendSetup *setup, GError **error)
{
  return setup->gpu != RW_HOST ? rw_cuda_backend_new (setup, error)
                               : rw_cpu_backend_new (setup, error);
}

static RwBackend *
new_backend (const RwBackendSetup *setup, const RwBackendFactory *factory, GError **error)
{
  if (factory != NULL)
    return factory->new_backend (factory, setup, error);
  if (setup->plan->lookups[0].table->whole != NULL)
    return rw_shard_backend_new (setup, new_local_backend, error);
  return new_local_backend (setup, error);
}

/* The bounds are checked against the whole plan, of whose features a selection may lack some. */
static gboolean
choose_plan (RwForward *self, const RwPlan *whole, const RwContextOptions *options, GError **error)
{
  g_autofree RwPlanBounds *bounds = rw_plan_bounds_new (whole, options->bounds, error);
  if (bounds == NULL
      || (options->outputs != NULL
          && (self->selected = rw_plan_select_named (whole, options->outputs, error)) == NULL))
    return FALSE;

  self->setup.whole_plan = whole;
  self->setup.plan = self->selected != NULL ? self->selected : whole;
  self->setup.bounds = rw_plan_bounds_new (self->setup.plan, options->bounds, error);
  return self->setup.bounds != NULL;
}

RwForward *
rw_forward_new (const RwPlan *plan, const RwTableStore *tables, int gpu,
                const RwBackendFactory *factory, const RwContextOptions *options, GError **error)
{
  g_autoptr (RwForward) self = g_new (RwForward, 1);
  *self = (RwForward){ .setup = { .tables = &self->snapshot, .gpu = gpu },
                       .store = tables,
                       .snapshot = *tables };

  guint n_threads = gpu == RW_HOST || plan->remaps_ids ? MAX (options->n_threads, 1) : 1;
  if (!rw_policy_init (&self->policy, options->bad_ids, options->truncate, error)
      || !choose_plan (self, plan, options, error)
      || (self->setup.threads = rw_thread_pool_new (n_threads, error)) == NULL
      || !rw_binding_init (&self->binding, &self->setup, error)
      || (self->backend = new_backend (&self->setup, factory, error)) == NULL)
    return NULL;

  self->outputs = g_new (RwMatrix, self->setup.plan->n_outputs);
  self->placer = rw_placer_new (&self->setup);
  self->remapper = rw_remapper_new (&self->setup, self->backend->takes_raw_ids, error);
  return self->remapper != NULL ? g_steal_pointer (&self) : NULL;
}

static gboolean
check_runnable (const RwModel *model, GError **error)
{
  if (model->device.type == RW_DEVICE_TYPE_META)
    return rw_fail (error, RW_ERROR_DEVICE, "a model on meta has no weights, and so cannot run%s",
                    model->manifest != NULL && model->manifest->has_weights
                        ? "; its file has them, so ask for the device cpu, or cuda"
                        : "");
  if (model->plan->n_outputs == 0)
    return rw_fail (error, RW_ERROR_INVALID, "the model has no outputs, and so cannot run");
  return TRUE;
}

RwForward *
rw_forward_new_for_model (const RwModel *model, const RwPlan *plan, const RwContextOptions *options,
                          GError **error)
{
  RwContextOptions checked;
  if (!check_runnable (model, error) || !rw_context_options_read (model, options, &checked, error))
    return NULL;
  return rw_forward_new (plan, &model->tables, rw_device_get_gpu (&model->device),
                         model->remote_tables, &checked, error);
}

void
rw_forward_free (RwForward *self)
{
  g_clear_pointer (&self->backend, rw_backend_free);
  g_clear_pointer (&self->setup.threads, rw_thread_pool_free);
  rw_binding_clear (&self->binding);
  g_clear_pointer (&self->remapper, rw_remapper_free);
  g_clear_pointer (&self->placer, rw_placer_free);
  g_clear_pointer (&self->selected, rw_plan_free);
  g_free ((gpointer) self->setup.bounds);
  g_free (self->outputs);
  g_free (self);
}
