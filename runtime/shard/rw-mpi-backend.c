#include "runtime/shard/rw-mpi-backend.h"

#include "runtime/backend/rw-backend.h"
#include "runtime/shard/rw-router.h"
#include "runtime/wire/rw-fail.h"

/* How far this rank has come through a pass's collectives. */
typedef enum
{
  NOT_STARTED,
  STARTED,
  ENDED_EARLY, /* all ranks know of a failure, or they have lost touch */
} Stage;

typedef struct
{
  RwBackend parent;
  const RwBackendSetup *setup;
  RwPeers *peers;
  Stage stage;

  /* For this rank's batch. */
  RwPoolLookup *lookups;
  RwRouter *router;
  RwExchange asked;
  RwOutcome outcome;

  /* For the other ranks' batches, and for its own part of this one. */
  RwExchange answered;
  RwPlan *share;
  RwForward *share_forward; /* NULL if the share is empty */
  RwFeatureBags *share_bags;
  RwMatrix *share_blocks;
} MpiBackend;

static gboolean
fit_buffers (RwRankBuffers *self, const RwRequestSize *sizes, gboolean for_replies, guint n_ranks,
             GError **error)
{
  for (guint i = 0; i < n_ranks; i++)
    {
      guint64 end = self->starts[i] + (for_replies ? sizes[i].reply_bytes : sizes[i].request_bytes);
      if (end > RW_MAX_EXCHANGE_BYTES)
        return rw_fail (error, RW_ERROR_LIMIT,
                        "past the limit of 128 GiB that a rank exchanges at once; run smaller "
                        "batches");
      self->starts[i + 1] = rw_round_up (end, RW_EXCHANGE_UNIT);
    }
  return rw_scratch_reserve (&self->memory, self->starts[n_ranks], 1, error);
}

static gboolean
make_room (RwExchange *self, guint n_ranks, GError **error)
{
  if (!fit_buffers (&self->requests, self->sizes, FALSE, n_ranks, error))
    return rw_fail_in (error, "the ids to exchange: ");
  return fit_buffers (&self->replies, self->sizes, TRUE, n_ranks, error)
         || rw_fail_in (error, "the sums to exchange: ");
}

static gboolean
exchange (MpiBackend *self, const RwRankBuffers *sent, RwRankBuffers *received, GError **failure)
{
  return self->peers->exchange (self->peers, sent->memory.data, sent->starts, received->memory.data,
                                received->starts, failure);
}

/* Every rank first learns what it will be asked and makes room, and all agree to go on. */
static gboolean
send_requests (MpiBackend *self, GError **failure)
{
  RwPeers *peers = self->peers;
  self->stage = ENDED_EARLY;
  if (!peers->exchange (peers, self->asked.sizes, NULL, self->answered.sizes, NULL, failure))
    return FALSE;

  gboolean ok = *failure == NULL && make_room (&self->answered, peers->n_ranks, failure);
  if (!peers->agree (peers, ok, failure)
      || !exchange (self, &self->asked.requests, &self->answered.requests, failure))
    return FALSE;
  self->stage = STARTED;
  return TRUE;
}

/* The rank that asks has counted its bad ids already, so the counts here are dropped. */
static gboolean
answer (MpiBackend *self, RwRequest *request, guint8 *reply, GError **error)
{
  static const gint64 no_bags = 0;
  RwBags bags = {
    .gpu = RW_HOST,
    .ids = { rw_request_get_ids (request), request->n_ids, TRUE },
    .weights = rw_request_get_weights (request),
    .inputs = self->share_bags,
  };
  const gint64 *offsets = rw_request_get_offsets (request);
  for (gsize i = 0; i < self->share->n_lookups; i++)
    {
      gsize n_bags = rw_request_get_n_bags (request)[i], width = self->share->outputs[i].width;
      self->share_bags[i] = (RwFeatureBags){ n_bags, .offsets = n_bags > 0 ? offsets : &no_bags };
      self->share_blocks[i]
          = (RwMatrix){ reply, n_bags, width, width * sizeof (float), .format = RW_ROW_FP32 };
      offsets += n_bags > 0 ? n_bags + 1 : 0;
      reply += rw_reply_measure_block (n_bags, width);
    }

  RwPass pass = { &bags, self->share_blocks, .policy.bad_ids = request->bad_ids };
  return rw_forward_pass (self->share_forward, &pass, &(RwCounts){ 0 }, error);
}

/* A rank's request to itself stays where it was written. Replies go out after a failure too. */
static gboolean
send_replies (MpiBackend *self, GError **failure)
{
  for (guint rank = 0; *failure == NULL && rank < self->peers->n_ranks; rank++)
    {
      const RwExchange *from = rank == self->peers->rank ? &self->asked : &self->answered;
      if (from->sizes[rank].request_bytes > 0)
        answer (self, rw_rank_buffers_get (&from->requests, rank),
                rw_rank_buffers_get (&from->replies, rank), failure);
    }

  if (!exchange (self, &self->answered.replies, &self->asked.replies, failure))
    self->stage = ENDED_EARLY;
  return *failure == NULL;
}

/* Bad ids and long bags are met here, on the rank that has the batch, so that errors and counts are
 * those of the whole model. */
static gboolean
submit (RwBackend *backend, const RwPass *pass, GError **failure)
{
  MpiBackend *self = (MpiBackend *) backend;
  self->outcome = (RwOutcome){ .has_variable_stride = pass->bags->has_variable_stride };
  if (!rw_cpu_check_ids (self->setup, pass, self->lookups, &self->outcome.report, failure))
    return FALSE;
  if (self->outcome.report.fault != RW_POOL_OK)
    return TRUE;

  rw_router_measure (self->router, pass, self->asked.sizes);
  if (!make_room (&self->asked, self->peers->n_ranks, failure))
    return FALSE;
  rw_router_write (self->router, pass, &self->asked, &self->outcome);
  return send_requests (self, failure);
}

static gboolean
wait_for (RwBackend *backend, G_GNUC_UNUSED const RwPass *pass, RwOutcome *outcome,
          GError **failure)
{
  MpiBackend *self = (MpiBackend *) backend;
  *outcome = self->outcome;
  return self->stage == NOT_STARTED || send_replies (self, failure);
}

gboolean
rw_mpi_backend_finish (RwBackend *backend, GError **failure)
{
  MpiBackend *self = (MpiBackend *) backend;
  if (self->stage == NOT_STARTED)
    {
      memset (self->asked.sizes, 0, self->peers->n_ranks * sizeof (RwRequestSize));
      if (*failure == NULL)
        make_room (&self->asked, self->peers->n_ranks, failure);
      if (send_requests (self, failure))
        send_replies (self, failure);
    }

  gboolean ok
      = self->stage == STARTED && self->peers->agree (self->peers, *failure == NULL, failure);
  self->stage = NOT_STARTED;
  return ok;
}

static RwExchange
new_exchange (guint n_ranks)
{
  return (RwExchange){
    .sizes = g_new0 (RwRequestSize, n_ranks),
    .requests.starts = g_new0 (gsize, n_ranks + 1),
    .replies.starts = g_new0 (gsize, n_ranks + 1),
  };
}

static void
clear_exchange (RwExchange *self)
{
  g_free (self->sizes);
  g_free (self->requests.starts);
  g_free (self->requests.memory.data);
  g_free (self->replies.starts);
  g_free (self->replies.memory.data);
}

static void
free_backend (RwBackend *backend)
{
  MpiBackend *self = (MpiBackend *) backend;
  clear_exchange (&self->asked);
  clear_exchange (&self->answered);
  g_clear_pointer (&self->router, rw_router_free);
  g_clear_pointer (&self->share_forward, rw_forward_free);
  rw_plan_free (self->share);
  g_free (self->share_bags);
  g_free (self->share_blocks);
  g_free (self->lookups);
  g_free (self);
}

RwBackend *
rw_mpi_backend_new (const RwBackendFactory *factory, const RwBackendSetup *setup, GError **error)
{
  const RwMpiBackendFactory *rank = (const RwMpiBackendFactory *) factory;
  const RwModelShard *shard = rank->shard;
  RwPlan *share = rw_plan_select (
      setup->whole_plan, &(RwSelection){ .table_shards = shard->table_shards, .as_sums = TRUE });

  MpiBackend *self = g_new (MpiBackend, 1);
  *self = (MpiBackend){
    .parent = { "mpi", FALSE, FALSE, submit, wait_for, free_backend },
    .setup = setup,
    .peers = rank->peers,
    .lookups = g_new (RwPoolLookup, setup->plan->n_lookups),
    .router = rw_router_new (setup, shard->layout, shard->rank, error),
    .asked = new_exchange (rank->peers->n_ranks),
    .answered = new_exchange (rank->peers->n_ranks),
    .share = share,
    .share_bags = g_new (RwFeatureBags, share->n_lookups),
    .share_blocks = g_new (RwMatrix, share->n_lookups),
  };
  g_autoptr (RwBackend) backend = &self->parent;
  if (self->router == NULL)
    return NULL;

  const RwContextOptions options = { .n_threads = rank->n_threads };
  if (share->n_lookups > 0)
    self->share_forward = rw_forward_new (share, &shard->tables, setup->gpu, NULL, &options, error);
  return share->n_lookups == 0 || self->share_forward != NULL ? g_steal_pointer (&backend) : NULL;
}
