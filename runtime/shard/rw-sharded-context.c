/* The steps that all ranks take together. A rank that fails goes on exchanging until the next
 * agreement, so that none is left waiting, and all then return the same error. */
#include "runtime/forward/rw-context-setup.h"
#include "runtime/shard/rw-combiner.h"
#include "runtime/shard/rw-responder.h"
#include "runtime/shard/rw-router.h"
#include "runtime/tensor/rw-kjt-private.h"
#include "runtime/wire/rw-fail.h"

#include <xxhash.h>

/* What a rank has, which must suit the others'. */
typedef struct
{
  guint64 model, layout;
} Fingerprint;

/* A parcel whose size every rank knows beforehand. */
typedef union
{
  Fingerprint fingerprint;
  RwRequestSize size;
  guint8 unit[RW_PARCEL_UNIT];
} Note;

struct _RwShardedContext
{
  RwPeers *peers;
  RwModelShard *shard;
  RwPartition *partition;
  RwRepairs repairs;

  Note *sent_notes, *received_notes;
  gsize *note_starts;

  /* For this rank's batch: a size, a request and a reply for each holder. */
  RwPlanBounds *bounds;
  RwBinding *binding;
  RwCheckedBags *bags;
  RwRouter *router;
  RwResponder *local;
  RwCombiner *combiner;
  RwRequestSize *sizes;
  RwParcels requests, replies;

  /* For the other ranks' batches: the same for each rank. */
  RwResponder *for_peers;
  RwRequestSize *peer_sizes;
  RwParcels peer_requests, peer_replies;
};

/* A step has failed if it has set @failure. */
static gboolean
agree (RwShardedContext *self, GError **failure)
{
  return self->peers->agree (self->peers, *failure == NULL, failure);
}

/* Losing touch outweighs any earlier @failure. */
static gboolean
check_in_touch (GError *lost, GError **failure)
{
  if (lost == NULL)
    return TRUE;
  g_clear_error (failure);
  g_propagate_error (failure, lost);
  return FALSE;
}

static gboolean
exchange_notes (RwShardedContext *self, GError **failure)
{
  GError *lost = NULL;
  self->peers->exchange (self->peers, self->sent_notes, self->note_starts, self->received_notes,
                         self->note_starts, &lost);
  return check_in_touch (lost, failure);
}

static gboolean
exchange_parcels (RwShardedContext *self, const RwParcels *sent, RwParcels *received,
                  GError **failure)
{
  GError *lost = NULL;
  self->peers->exchange (self->peers, sent->scratch.data, sent->starts, received->scratch.data,
                         received->starts, &lost);
  return check_in_touch (lost, failure);
}

static gboolean
compare_with_first_rank (RwShardedContext *self, Fingerprint own, GError **error)
{
  const RwModelShard *shard = self->shard;
  Fingerprint first = self->received_notes[0].fingerprint;
  if (shard->layout->n_ranks != self->peers->n_ranks)
    return rw_fail (error, RW_ERROR_INVALID, "the plan is for %u rank%s, but %u %s running",
                    shard->layout->n_ranks, shard->layout->n_ranks > 1 ? "s" : "",
                    self->peers->n_ranks, self->peers->n_ranks > 1 ? "are" : "is");
  if (shard->rank != self->peers->rank)
    return rw_fail (error, RW_ERROR_INVALID, "it has opened the shards of rank %u", shard->rank);
  if (own.model != first.model)
    return rw_fail (error, RW_ERROR_INVALID, "its model, %s, is not the one that rank 0 has",
                    shard->model->manifest->model_id.data);
  if (own.layout != first.layout)
    return rw_fail (error, RW_ERROR_INVALID, "its shard plan is not the one that rank 0 has");
  return TRUE;
}

static gboolean
set_up (RwShardedContext *self, const RwContextOptions *given, GError **error)
{
  const RwModelShard *shard = self->shard;
  const RwPlan *plan = shard->model->plan;
  RwContextOptions options;
  if (!rw_context_options_read (shard->model, given, &options, error)
      || (self->bounds = rw_plan_bounds_new (plan, options.bounds, error)) == NULL
      || (self->partition = rw_partition_new (plan, shard->layout, shard->rank, error)) == NULL
      || (self->router = rw_router_new (self->partition, error)) == NULL)
    return FALSE;

  self->binding = rw_binding_new (plan, self->bounds, rw_model_shard_get_gpu (shard));
  self->bags = rw_checked_bags_new (self->binding, &options);
  self->combiner = rw_combiner_new (self->partition, self->binding);
  self->local = rw_responder_new (shard, self->partition, TRUE, options.n_threads, error);
  if (self->local != NULL)
    self->for_peers = rw_responder_new (shard, self->partition, FALSE, options.n_threads, error);
  return self->for_peers != NULL;
}

static gboolean
join (RwShardedContext *self, const RwContextOptions *options, GError **failure)
{
  RwString model_id = self->shard->model->manifest->model_id;
  Fingerprint own = { XXH3_64bits (model_id.data, model_id.length),
                      rw_shard_layout_hash (self->shard->layout) };
  for (guint rank = 0; rank < self->peers->n_ranks; rank++)
    self->sent_notes[rank].fingerprint = own;
  if (!exchange_notes (self, failure))
    return FALSE;

  if (compare_with_first_rank (self, own, failure))
    set_up (self, options, failure);
  return agree (self, failure);
}

RwShardedContext *
rw_sharded_context_new (RwPeers *peers, RwModelShard *shard, const RwContextOptions *options,
                        GError **error)
{
  g_return_val_if_fail (peers != NULL && shard != NULL, NULL);

  gsize n_ranks = peers->n_ranks;
  g_autoptr (RwShardedContext) self = g_new (RwShardedContext, 1);
  *self = (RwShardedContext){
    .peers = peers,
    .shard = rw_model_shard_ref (shard),
    .sent_notes = g_new0 (Note, n_ranks),
    .received_notes = g_new0 (Note, n_ranks),
    .note_starts = g_new (gsize, n_ranks + 1),
    .sizes = g_new0 (RwRequestSize, n_ranks + 1),
    .peer_sizes = g_new0 (RwRequestSize, n_ranks),
  };
  for (gsize i = 0; i <= n_ranks; i++)
    self->note_starts[i] = i * sizeof (Note);
  rw_parcels_init (&self->requests, n_ranks + 1);
  rw_parcels_init (&self->replies, n_ranks + 1);
  rw_parcels_init (&self->peer_requests, n_ranks);
  rw_parcels_init (&self->peer_replies, n_ranks);

  GError *failure = NULL;
  if (join (self, options, &failure))
    return g_steal_pointer (&self);
  g_propagate_error (error, failure);
  return NULL;
}

void
rw_sharded_context_free (RwShardedContext *self)
{
  rw_parcels_clear (&self->requests);
  rw_parcels_clear (&self->replies);
  rw_parcels_clear (&self->peer_requests);
  rw_parcels_clear (&self->peer_replies);
  g_clear_pointer (&self->for_peers, rw_responder_free);
  g_clear_pointer (&self->local, rw_responder_free);
  g_clear_pointer (&self->combiner, rw_combiner_free);
  g_clear_pointer (&self->router, rw_router_free);
  g_clear_pointer (&self->bags, rw_checked_bags_free);
  g_clear_pointer (&self->binding, rw_binding_free);
  g_clear_pointer (&self->partition, rw_partition_free);
  g_free (self->bounds);
  g_free (self->sizes);
  g_free (self->peer_sizes);
  g_free (self->sent_notes);
  g_free (self->received_notes);
  g_free (self->note_starts);
  rw_model_shard_unref (self->shard);
  self->peers->free (self->peers);
  g_free (self);
}

static gboolean
write_requests (RwShardedContext *self, gboolean has_batch, GError **error)
{
  return (!has_batch || rw_checked_bags_read (self->bags, error))
         && rw_router_route (self->router, self->bags->lookups,
                             has_batch ? self->binding->most_bags : 0, self->sizes, &self->requests,
                             error)
         && rw_parcels_fit_replies (&self->replies, self->partition->holders, 1, self->sizes,
                                    error);
}

/* Tells each rank the size of what it will be asked, and makes room for what they will ask. */
static gboolean
announce (RwShardedContext *self, GError **failure)
{
  for (guint rank = 0; rank < self->peers->n_ranks; rank++)
    self->sent_notes[rank].size = *failure == NULL ? self->sizes[rank] : (RwRequestSize){ 0 };
  if (!exchange_notes (self, failure))
    return FALSE;

  const RwHolder *holder = rw_responder_get_holder (self->for_peers);
  for (guint rank = 0; rank < self->peers->n_ranks; rank++)
    self->peer_sizes[rank] = self->received_notes[rank].size;
  if (*failure == NULL
      && rw_parcels_fit_requests (&self->peer_requests, holder, 0, self->peer_sizes, failure))
    rw_parcels_fit_replies (&self->peer_replies, holder, 0, self->peer_sizes, failure);
  return agree (self, failure);
}

static gboolean
answer_requests (RwShardedContext *self, GError **error)
{
  for (guint rank = 0; rank < self->peers->n_ranks; rank++)
    if (!rw_responder_answer (self->for_peers, self->peer_sizes[rank],
                              rw_parcels_get (&self->peer_requests, rank),
                              rw_parcels_get (&self->peer_replies, rank), error))
      return FALSE;

  gsize local = self->partition->local;
  return rw_responder_answer (self->local, self->sizes[local],
                              rw_parcels_get (&self->requests, local),
                              rw_parcels_get (&self->replies, local), error);
}

/* The binding holds this rank's batch and outputs, unless it has none or has already failed. */
static gboolean
take_steps (RwShardedContext *self, gboolean has_batch, GError **failure)
{
  if (*failure == NULL)
    write_requests (self, has_batch, failure);
  if (!announce (self, failure)
      || !exchange_parcels (self, &self->requests, &self->peer_requests, failure))
    return FALSE;

  answer_requests (self, failure);
  if (!exchange_parcels (self, &self->peer_replies, &self->replies, failure))
    return FALSE;

  if (*failure == NULL && has_batch)
    rw_combiner_combine (self->combiner, self->bags->lookups, &self->replies, failure);
  return agree (self, failure);
}

/* Takes @failure, which is nullable: what has gone wrong on this rank so far. */
static gboolean
run_together (RwShardedContext *self, gboolean has_batch, GError *failure, GError **error)
{
  if (!take_steps (self, has_batch, &failure))
    {
      g_propagate_error (error, failure);
      return FALSE;
    }
  if (has_batch)
    {
      self->repairs.n_bad_ids += self->bags->repairs.n_bad_ids;
      self->repairs.n_truncated_bags += self->bags->repairs.n_truncated_bags;
    }
  return TRUE;
}

/* Returns: (nullable): what the binding now holds: @batch, or its copy on the host. */
static RwKeyedJaggedTensor *
bind_batch (RwShardedContext *self, const RwKeyedJaggedTensor *batch, GError **error)
{
  /* The cast lets it take a reference, and nothing else changes. */
  g_autoptr (RwKeyedJaggedTensor) on_host
      = rw_kjt_to_device ((RwKeyedJaggedTensor *) batch, &rw_device_cpu, error);
  if (on_host == NULL || !rw_binding_set_batch (self->binding, on_host, error))
    return NULL;
  return g_steal_pointer (&on_host);
}

gboolean
rw_sharded_context_forward (RwShardedContext *self, const RwKeyedJaggedTensor *batch,
                            const DLTensor *outputs, gsize n_outputs, GError **error)
{
  g_return_val_if_fail (self != NULL && (batch == NULL || outputs != NULL), FALSE);

  GError *failure = NULL;
  g_autoptr (RwKeyedJaggedTensor) bound = batch != NULL ? bind_batch (self, batch, &failure) : NULL;
  if (bound != NULL)
    rw_binding_set_outputs (self->binding, outputs, n_outputs, &failure);
  return run_together (self, batch != NULL, failure, error);
}

GPtrArray *
rw_sharded_context_run (RwShardedContext *self, const RwKeyedJaggedTensor *batch, GError **error)
{
  g_return_val_if_fail (self != NULL, NULL);

  const RwModel *model = self->shard->model;
  GError *failure = NULL;
  g_autoptr (RwKeyedJaggedTensor) bound = batch != NULL ? bind_batch (self, batch, &failure) : NULL;
  g_autoptr (GPtrArray) outputs = NULL;
  if (batch == NULL)
    {
      self->binding->batch_size = 0;
      outputs = rw_binding_set_new_outputs (self->binding, model, &rw_device_cpu, &failure);
    }
  else if (bound != NULL)
    {
      const RwDevice *device
          = rw_kjt_get_gpu (batch) != RW_HOST ? &self->shard->device : &rw_device_cpu;
      outputs = rw_binding_set_new_outputs (self->binding, model, device, &failure);
    }
  return run_together (self, batch != NULL, failure, error) ? g_steal_pointer (&outputs) : NULL;
}

guint64
rw_sharded_context_get_n_bad_ids (const RwShardedContext *self)
{
  return self->repairs.n_bad_ids;
}

guint64
rw_sharded_context_get_n_truncated_bags (const RwShardedContext *self)
{
  return self->repairs.n_truncated_bags;
}
