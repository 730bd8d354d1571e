#include "runtime/shard/rw-responder.h"

#include "runtime/forward/rw-executor.h"

struct _RwResponder
{
  RwHolder holder;
  RwPlan *plan; /* a feature and a lookup for each piece, and one output: the reply */
  RwPlanBounds *bounds;
  RwBinding *binding;
  RwExecutor *executor; /* NULL if it has no pieces */
};

static void
add_piece (RwResponder *self, const RwPiece *piece, const RwWeight *part)
{
  char key[32];
  g_snprintf (key, sizeof key, "%zu", self->holder.n_pieces++);
  self->holder.width += part->rows.dim;
  self->holder.weighted |= piece->weighted;

  RwLookup lookup = { .feature = key, .table = part, .weighted = piece->weighted };
  rw_plan_connect (self->plan, rw_plan_add_lookup (self->plan, &lookup), self->plan->outputs, key);
}

static void
make_plan (RwResponder *self, const RwModelShard *shard, const RwPartition *partition,
           gboolean with_replicas)
{
  self->plan = rw_plan_new (partition->holders[partition->local].n_pieces, 1);
  rw_plan_add_output (self->plan, "reply", RW_ROW_FP32);

  const RwPiece *end = partition->pieces + partition->first_pieces[partition->plan->n_lookups];
  for (const RwPiece *piece = partition->pieces; piece < end; piece++)
    if (piece->holder == partition->local && (with_replicas || piece->slice->rank != RW_EVERY_RANK))
      add_piece (self, piece, g_hash_table_lookup (shard->parts, piece->slice));
}

RwResponder *
rw_responder_new (const RwModelShard *shard, const RwPartition *partition, gboolean with_replicas,
                  guint n_threads, GError **error)
{
  g_autoptr (RwResponder) self = g_new0 (RwResponder, 1);
  make_plan (self, shard, partition, with_replicas);
  if (self->holder.n_pieces == 0)
    return g_steal_pointer (&self);

  int gpu = rw_model_shard_get_gpu (shard);
  const RwContextOptions options = { sizeof options, .n_threads = n_threads };
  self->bounds = rw_plan_bounds_new (self->plan, NULL, NULL);
  self->binding = rw_binding_new (self->plan, self->bounds, gpu);
  self->executor = (gpu != RW_HOST ? rw_cuda_executor_new : rw_cpu_executor_new) (self->binding,
                                                                                  &options, error);
  return self->executor != NULL ? g_steal_pointer (&self) : NULL;
}

void
rw_responder_free (RwResponder *self)
{
  g_clear_pointer (&self->executor, rw_executor_free);
  g_clear_pointer (&self->binding, rw_binding_free);
  g_free (self->bounds);
  rw_plan_free (self->plan);
  g_free (self);
}

const RwHolder *
rw_responder_get_holder (const RwResponder *self)
{
  return &self->holder;
}

gboolean
rw_responder_answer (RwResponder *self, RwRequestSize size, gpointer request, float *reply,
                     GError **error)
{
  if (size.n_bags == 0)
    return TRUE;

  RwRequest arrays = rw_request_locate (request, &self->holder, size);
  RwKjtParts parts = {
    .size = sizeof parts,
    .keys = (const char *const *) self->plan->outputs->keys->pdata,
    .n_keys = self->holder.n_pieces,
    .values = RW_TENSOR (arrays.ids, size.n_ids),
    .offsets = RW_TENSOR (arrays.offsets, self->holder.n_pieces * size.n_bags + 1),
    .weights = arrays.weights != NULL ? RW_TENSOR (arrays.weights, size.n_ids) : NULL,
  };
  g_autoptr (RwKeyedJaggedTensor) batch = rw_kjt_new (&parts, error);
  RwRepairs none = { 0 };
  return batch != NULL && rw_binding_set_batch (self->binding, batch, error)
         && rw_binding_set_outputs (self->binding,
                                    RW_TENSOR (reply, size.n_bags, self->holder.width), 1, error)
         && self->executor->run (self->executor, &none, error);
}
