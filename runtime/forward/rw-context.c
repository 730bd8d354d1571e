#include "runtime/forward/rw-context-setup.h"
#include "runtime/forward/rw-executor.h"
#include "runtime/model/rw-model-private.h"
#include "runtime/tensor/rw-kjt-private.h"

struct _RwContext
{
  gatomicrefcount references;
  RwModel *model;
  RwPlanBounds *bounds;
  RwBinding *binding;
  RwExecutor *executor;
  RwRepairs repairs;
};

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

static RwExecutor *
new_executor (const RwModel *model, const RwBinding *binding, const RwContextOptions *options,
              GError **error)
{
  if (model->remote_tables != NULL)
    return rw_remote_executor_new (binding, model->remote_tables, options);
  if (binding->gpu != RW_HOST)
    return rw_cuda_executor_new (binding, options, error);
  return rw_cpu_executor_new (binding, options, error);
}

RwContext *
rw_context_new (RwModel *model, const RwContextOptions *options, GError **error)
{
  g_return_val_if_fail (model != NULL, NULL);

  RwContextOptions checked;
  if (!check_runnable (model, error) || !rw_context_options_read (model, options, &checked, error))
    return NULL;

  g_autoptr (RwContext) self = g_new0 (RwContext, 1);
  g_atomic_ref_count_init (&self->references);
  self->model = rw_model_ref (model);
  self->bounds = rw_plan_bounds_new (model->plan, checked.bounds, error);
  if (self->bounds == NULL)
    return NULL;

  gboolean is_on_gpu = model->device.type == RW_DEVICE_TYPE_CUDA;
  self->binding
      = rw_binding_new (model->plan, self->bounds, is_on_gpu ? model->device.id : RW_HOST);
  self->executor = new_executor (model, self->binding, &checked, error);
  return self->executor != NULL ? g_steal_pointer (&self) : NULL;
}

RwContext *
rw_context_ref (RwContext *self)
{
  g_atomic_ref_count_inc (&self->references);
  return self;
}

void
rw_context_unref (RwContext *self)
{
  if (!g_atomic_ref_count_dec (&self->references))
    return;

  g_clear_pointer (&self->executor, rw_executor_free);
  g_clear_pointer (&self->binding, rw_binding_free);
  g_free (self->bounds);
  rw_model_unref (self->model);
  g_free (self);
}

gboolean
rw_context_forward (RwContext *self, const RwKeyedJaggedTensor *batch, const DLTensor *outputs,
                    gsize n_outputs, GError **error)
{
  g_return_val_if_fail (self != NULL && batch != NULL && outputs != NULL, FALSE);

  return rw_binding_set_batch (self->binding, batch, error)
         && rw_binding_set_outputs (self->binding, outputs, n_outputs, error)
         && self->executor->run (self->executor, &self->repairs, error);
}

static gboolean
check_has_streams (const RwContext *self, GError **error)
{
  return self->executor->enqueue != NULL
         || rw_fail (error, RW_ERROR_DEVICE, "the model is on the CPU, which has no streams");
}

gboolean
rw_context_forward_on_stream (RwContext *self, const RwKeyedJaggedTensor *batch,
                              const DLTensor *outputs, gsize n_outputs, gpointer stream,
                              GError **error)
{
  g_return_val_if_fail (self != NULL && batch != NULL && outputs != NULL, FALSE);

  return check_has_streams (self, error) && rw_binding_set_batch (self->binding, batch, error)
         && rw_binding_set_outputs (self->binding, outputs, n_outputs, error)
         && self->executor->enqueue (self->executor, stream, error);
}

gboolean
rw_context_wait (RwContext *self, gpointer stream, GError **error)
{
  g_return_val_if_fail (self != NULL, FALSE);

  return check_has_streams (self, error)
         && self->executor->wait (self->executor, stream, &self->repairs, error);
}

GPtrArray *
rw_context_run (RwContext *self, const RwKeyedJaggedTensor *batch, GError **error)
{
  g_return_val_if_fail (self != NULL && batch != NULL, NULL);

  if (!rw_binding_set_batch (self->binding, batch, error))
    return NULL;

  const RwDevice *device
      = rw_kjt_get_gpu (batch) != RW_HOST ? &self->model->device : &rw_device_cpu;
  g_autoptr (GPtrArray) outputs
      = rw_binding_set_new_outputs (self->binding, self->model, device, error);
  if (outputs == NULL || !self->executor->run (self->executor, &self->repairs, error))
    return NULL;
  return g_steal_pointer (&outputs);
}

guint64
rw_context_get_n_bad_ids (const RwContext *self)
{
  return self->repairs.n_bad_ids;
}

guint64
rw_context_get_n_truncated_bags (const RwContext *self)
{
  return self->repairs.n_truncated_bags;
}

const char *
rw_context_get_kernel_name (const RwContext *self)
{
  return self->executor->kernel_name;
}
