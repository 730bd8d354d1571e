/* The usual pipeline on the MPI back end, with the steps that make its calls collective. */
#include "runtime/base/rw-device-private.h"
#include "runtime/shard/rw-mpi-backend.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

#include <xxhash.h>

struct _RwShardedContext
{
  RwPeers *peers;
  RwModelShard *shard;
  RwForward *forward;
  RwCounts counts;
  gpointer abandoned; /* nullable: the buffer of a failed exchange */
};

/* What a rank has, which must suit the others'. */
typedef union
{
  struct
  {
    guint64 model, layout;
  };
  guint8 unit[RW_EXCHANGE_UNIT];
} Fingerprint;

static gboolean
compare_with_first_rank (RwShardedContext *self, Fingerprint own, Fingerprint first, GError **error)
{
  const RwModelShard *shard = self->shard;
  if (shard->layout->n_ranks != self->peers->n_ranks)
    return rw_fail (error, RW_ERROR_INVALID, "the plan is for %u rank%s, but %u %s running",
                    shard->layout->n_ranks, shard->layout->n_ranks > 1 ? "s" : "",
                    self->peers->n_ranks, self->peers->n_ranks > 1 ? "are" : "is");
  if (shard->rank != self->peers->rank)
    return rw_fail (error, RW_ERROR_INVALID, "it has opened the shards of rank %u", shard->rank);
  if (own.model != first.model)
    return rw_fail (error, RW_ERROR_INVALID, "its model, %s, is not the one that rank 0 has",
                    rw_model_get_revision (shard->model).id);
  if (own.layout != first.layout)
    return rw_fail (error, RW_ERROR_INVALID, "its shard plan is not the one that rank 0 has");
  return TRUE;
}

/* The threads go to answering requests, where the work is. */
static gboolean
set_up (RwShardedContext *self, const RwContextOptions *given, GError **error)
{
  const RwModel *model = self->shard->model;
  RwContextOptions options;
  if (!rw_context_options_read (model, given, &options, error))
    return FALSE;

  RwMpiBackendFactory factory
      = { { .new_backend = rw_mpi_backend_new }, self->peers, self->shard, options.n_threads };
  options.n_threads = 1;
  self->forward
      = rw_forward_new (model->plan, &model->tables, rw_device_get_gpu (&self->shard->device),
                        &factory.parent, &options, error);
  return self->forward != NULL;
}

static gboolean
join (RwShardedContext *self, const RwContextOptions *options, GError **failure)
{
  RwPeers *peers = self->peers;
  RwRevision revision = rw_model_get_revision (self->shard->model);
  Fingerprint own = { .unit = { 0 } };
  own.model = XXH3_64bits (revision.id, strlen (revision.id));
  own.layout = rw_shard_layout_hash (self->shard->layout);

  g_autofree Fingerprint *sent = g_new (Fingerprint, 2 * (gsize) peers->n_ranks);
  Fingerprint *received = sent + peers->n_ranks;
  for (guint rank = 0; rank < peers->n_ranks; rank++)
    sent[rank] = received[rank] = own;
  if (!peers->exchange (peers, sent, NULL, received, NULL, failure))
    {
      self->abandoned = g_steal_pointer (&sent);
      return FALSE;
    }

  gboolean ok = compare_with_first_rank (self, own, received[0], failure)
                && set_up (self, options, failure);
  return peers->agree (peers, ok, failure);
}

RwShardedContext *
rw_sharded_context_new (RwPeers *peers, RwModelShard *shard, const RwContextOptions *options,
                        GError **error)
{
  g_return_val_if_fail (peers != NULL && shard != NULL, NULL);

  g_autoptr (RwShardedContext) self = g_new (RwShardedContext, 1);
  *self = (RwShardedContext){ .peers = peers, .shard = rw_model_shard_ref (shard) };
  GError *failure = NULL;
  if (join (self, options, &failure))
    return g_steal_pointer (&self);
  g_propagate_error (error, failure);
  return NULL;
}

void
rw_sharded_context_free (RwShardedContext *self)
{
  if (self->peers->check_in_touch (NULL))
    {
      g_clear_pointer (&self->forward, rw_forward_free);
      g_free (self->abandoned);
    }
  rw_model_shard_unref (self->shard);
  self->peers->free (self->peers);
  g_free (self);
}

/* Ids are routed on the host. The cast lets it take a reference, and nothing else changes. */
static void
forward_from_host (RwShardedContext *self, RwForwardCall call, RwCounts *counts, GError **error)
{
  g_autoptr (RwKeyedJaggedTensor) on_host
      = rw_kjt_to_device ((RwKeyedJaggedTensor *) call.batch, &rw_device_cpu, error);
  call.batch = on_host;
  call.policy = self->forward->policy;
  if (on_host != NULL)
    rw_forward (self->forward, &call, counts, error);
}

/* Takes @failure, which is nullable: what has gone wrong on this rank so far. */
static gboolean
run_together (RwShardedContext *self, RwForwardCall call, GError *failure, GError **error)
{
  RwCounts counts = self->counts;
  gboolean is_in_touch = self->peers->check_in_touch (&failure);
  if (is_in_touch && call.batch != NULL)
    forward_from_host (self, call, &counts, &failure);
  if (!is_in_touch || !rw_mpi_backend_finish (self->forward->backend, &failure))
    {
      g_propagate_error (error, failure);
      return FALSE;
    }
  self->counts = counts;
  return TRUE;
}

gboolean
rw_sharded_context_forward (RwShardedContext *self, const RwKeyedJaggedTensor *batch,
                            const DLTensor *outputs, gsize n_outputs, GError **error)
{
  g_return_val_if_fail (self != NULL && (batch == NULL || outputs != NULL), FALSE);

  RwGivenOutputs given = { outputs, n_outputs };
  return run_together (self, (RwForwardCall){ batch, rw_use_given_outputs, .user_data = &given },
                       NULL, error);
}

GPtrArray *
rw_sharded_context_run (RwShardedContext *self, const RwKeyedJaggedTensor *batch, GError **error)
{
  g_return_val_if_fail (self != NULL, NULL);

  RwNewOutputs made = { .on_gpu = batch != NULL && rw_kjt_get_gpu (batch) != RW_HOST };
  RwForwardCall call = { batch, rw_make_new_outputs, .user_data = &made };
  GError *failure = NULL;
  if (batch == NULL)
    rw_forward_nothing (self->forward, &call, &failure);
  if (!run_together (self, call, failure, error))
    g_clear_pointer (&made.tensors, g_ptr_array_unref);
  return made.tensors;
}

guint64
rw_sharded_context_get_n_bad_ids (const RwShardedContext *self)
{
  return self->counts.n_bad_ids;
}

guint64
rw_sharded_context_get_n_truncated_bags (const RwShardedContext *self)
{
  return self->counts.n_truncated_bags;
}

const char *
rw_sharded_context_get_output_name (const RwShardedContext *self, gsize index)
{
  g_return_val_if_fail (index < self->forward->setup.plan->n_outputs, NULL);
  return self->forward->setup.plan->outputs[index].name;
}
