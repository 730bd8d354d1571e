/* The pipeline's public face. */
#include "runtime/forward/rw-forward.h"

struct _RwContext
{
  gatomicrefcount references;
  RwModel *model;
  RwForward *forward;
  RwCounts counts;
};

RwContext *
rw_context_new (RwModel *model, const RwContextOptions *options, GError **error)
{
  g_return_val_if_fail (model != NULL, NULL);

  RwForward *forward = rw_forward_new_for_model (model, model->plan, options, error);
  if (forward == NULL)
    return NULL;

  RwContext *self = g_new (RwContext, 1);
  *self = (RwContext){ .model = rw_model_ref (model), .forward = forward };
  g_atomic_ref_count_init (&self->references);
  return self;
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

  rw_forward_free (self->forward);
  rw_model_unref (self->model);
  g_free (self);
}

gboolean
rw_context_forward (RwContext *self, const RwKeyedJaggedTensor *batch, const DLTensor *outputs,
                    gsize n_outputs, GError **error)
{
  g_return_val_if_fail (self != NULL && batch != NULL && outputs != NULL, FALSE);

  RwGivenOutputs given = { outputs, n_outputs };
  RwForwardCall call = { batch, rw_use_given_outputs, &given, .policy = self->forward->policy };
  return rw_forward (self->forward, &call, &self->counts, error);
}

gboolean
rw_context_forward_on_stream (RwContext *self, const RwKeyedJaggedTensor *batch,
                              const DLTensor *outputs, gsize n_outputs, gpointer stream,
                              GError **error)
{
  g_return_val_if_fail (self != NULL && batch != NULL && outputs != NULL, FALSE);

  RwGivenOutputs given = { outputs, n_outputs };
  RwForwardCall call
      = { batch, rw_use_given_outputs, &given, self->forward->policy, TRUE, stream, NULL };
  return rw_forward (self->forward, &call, &self->counts, error);
}

gboolean
rw_context_wait (RwContext *self, gpointer stream, GError **error)
{
  g_return_val_if_fail (self != NULL, FALSE);
  return rw_forward_wait (self->forward, stream, &self->counts, error);
}

GPtrArray *
rw_context_run (RwContext *self, const RwKeyedJaggedTensor *batch, GError **error)
{
  g_return_val_if_fail (self != NULL && batch != NULL, NULL);
  return rw_forward_to_new_outputs (self->forward, batch, &self->counts, error);
}

RwRevision
rw_context_get_revision (const RwContext *self)
{
  return self->forward->snapshot.revision;
}

guint64
rw_context_get_n_bad_ids (const RwContext *self)
{
  return self->counts.n_bad_ids;
}

guint64
rw_context_get_n_truncated_bags (const RwContext *self)
{
  return self->counts.n_truncated_bags;
}

const char *
rw_context_get_kernel_name (const RwContext *self)
{
  return self->forward->backend->name;
}

gsize
rw_context_get_n_outputs (const RwContext *self)
{
  return self->forward->setup.plan->n_outputs;
}

const char *
rw_context_get_output_name (const RwContext *self, gsize index)
{
  g_return_val_if_fail (index < rw_context_get_n_outputs (self), NULL);
  return self->forward->setup.plan->outputs[index].name;
}

const char *
rw_context_get_jagged_feature (const RwContext *self, gsize index)
{
  g_return_val_if_fail (index < rw_context_get_n_outputs (self), NULL);
  const RwPlan *plan = self->forward->setup.plan;
  const RwPlanInput *sequence = rw_plan_find_sequence (plan, &plan->outputs[index]);
  return sequence != NULL ? plan->features[sequence->feature].name : NULL;
}

gboolean
rw_context_find_batch_size (RwContext *self, const RwKeyedJaggedTensor *batch, gsize *batch_size,
                            GError **error)
{
  g_return_val_if_fail (self != NULL && batch != NULL && batch_size != NULL, FALSE);

  if (!rw_binding_match_keys (&self->forward->binding, batch, error))
    return FALSE;
  *batch_size = self->forward->binding.bags.batch_size;
  return TRUE;
}

gboolean
rw_context_reads_feature (const RwContext *self, const char *feature)
{
  return g_hash_table_contains (self->forward->setup.plan->features_by_name, feature);
}
