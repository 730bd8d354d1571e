/* A server of a remote part pools each bag once, and its blocks are placed here. A server of the
 * whole model is sent the inverse indices too, and gives the outputs themselves. */
#include "runtime/serve/rw-tcp-backend.h"

#include "runtime/cuda/rw-gpu-memory.h"
#include "runtime/serve/rw-packed-batch.h"

G_STATIC_ASSERT ((int) RW_BAD_ID_POLICY_ERROR == (int) RW_POOL_BAD_ID_STOP);
G_STATIC_ASSERT ((int) RW_BAD_ID_POLICY_SKIP == (int) RW_POOL_BAD_ID_SKIP);
G_STATIC_ASSERT ((int) RW_BAD_ID_POLICY_ROW0 == (int) RW_POOL_BAD_ID_ROW0);

typedef struct
{
  RwBackend parent;
  const RwPlan *plan;
  const RwServedPart *part;
  RwRemoteCall *call;
  RwLookupClient *client;
  RwArena *arena; /* holds the request */
  const RwPass *pass;
  RwPooledBlock *blocks;
  RwPlan *all_blocks; /* nullable: names the blocks, if the plan lacks some of them */
} TcpBackend;

static gboolean
gets_blocks (const TcpBackend *self)
{
  return !self->part->is_whole || self->call->wants_blocks;
}

static gsize
count_matrices (const TcpBackend *self)
{
  return gets_blocks (self) ? self->plan->n_lookups : self->plan->n_outputs;
}

/* The shape and type that the response's matrix @index must have. */
static RwMatrix
expect_matrix (const TcpBackend *self, gsize index)
{
  if (!gets_blocks (self))
    return self->pass->outputs[index];

  const RwPlanLookup *lookup = &self->plan->lookups[index];
  return (RwMatrix){ .n_rows = self->pass->bags->inputs[lookup->input].n_bags,
                     .n_columns = lookup->table->rows.dim,
                     .format = RW_ROW_FP32 };
}

/* Sizes past any message all count alike, so that sums cannot wrap. */
static gsize
measure_matrix (RwMatrix matrix)
{
  gsize row_bytes = rw_row_bytes (matrix.format, matrix.n_columns);
  return matrix.n_rows <= G_MAXUINT32 / row_bytes ? matrix.n_rows * row_bytes : G_MAXUINT32;
}

static const char *
get_revision (const RwLookupResponse *response)
{
  return response->revision.length > 0 ? response->revision.data : "";
}

static gboolean
is_from_our_part (const TcpBackend *self, const RwLookupResponse *response)
{
  const char *shard_id = response->has.shard_id ? response->shard_id.data : NULL;
  return g_str_equal (response->model_id.data, self->part->model_id)
         && g_strcmp0 (shard_id, self->part->shard_id) == 0
         && (response->part == RW_MODEL_PART_REMOTE) == gets_blocks (self);
}

static gboolean
check_response (const RwLookupResponse *response, gpointer backend, GError **error)
{
  const TcpBackend *self = backend;
  const RwRevision *wanted = &self->call->wanted;
  if (!is_from_our_part (self, response))
    return rw_fail (error, RW_ERROR_INVALID,
                    "it no longer serves what it did when the model was opened");
  if (response->revision.length >= sizeof wanted->id
      || (*wanted->id != '\0' && !g_str_equal (get_revision (response), wanted->id)))
    return rw_fail (error, RW_ERROR_MALFORMED, "it answered at a revision that was not asked for");
  if (response->outputs.length != count_matrices (self))
    return rw_fail (error, RW_ERROR_MALFORMED, "it sent %zu matrices, and not %zu",
                    response->outputs.length, count_matrices (self));

  for (gsize i = 0; i < response->outputs.length; i++)
    {
      const RwPackedMatrix *packed = &response->outputs.items[i];
      RwMatrix expected = expect_matrix (self, i);
      if ((RwRowFormat) packed->layout != expected.format
          || (guint64) packed->rows != expected.n_rows
          || (guint64) packed->columns != expected.n_columns
          || packed->data.length != measure_matrix (expected))
        return rw_fail (error, RW_ERROR_MALFORMED, "its matrix %zu is not %zu rows of %zu values",
                        i, expected.n_rows, expected.n_columns);
    }
  return TRUE;
}

static gboolean
list_wanted (const TcpBackend *self, RwStringList *names, GError **error)
{
  if (!RW_LIST_ALLOCATE (names, count_matrices (self), self->arena, error))
    return FALSE;
  for (gsize i = 0; i < names->length; i++)
    names->items[i] = rw_string (gets_blocks (self)
                                     ? self->all_blocks->outputs[self->plan->lookups[i].origin].name
                                     : self->plan->outputs[i].name);
  return TRUE;
}

/* The policy always goes with the request, so a context acts as it would on the whole model. */
static gboolean
make_request (const TcpBackend *self, RwLookupRequest *request, GError **error)
{
  const char *shard_id = self->part->shard_id, *revision = self->call->wanted.id;
  *request = (RwLookupRequest){
    .batch = rw_packed_batch_from_bags (self->plan, self->pass->bags, !gets_blocks (self),
                                        self->arena, error),
    .model_id = rw_string (self->part->model_id),
    .shard_id = rw_string (shard_id != NULL ? shard_id : ""),
    .revision = rw_string (revision),
    .as_blocks = true,
    .bad_ids = (RwBadIdPolicy) self->pass->policy.bad_ids,
    .truncate = self->pass->policy.truncate,
    .max_frame_bytes = G_MAXINT32, /* for one sample that is too large to cut */
    .has = { .model_id = true,
             .shard_id = shard_id != NULL,
             .revision = *revision != '\0',
             .as_blocks = gets_blocks (self),
             .bad_ids = true,
             .truncate = true,
             .max_frame_bytes = true,
             .outputs = self->all_blocks != NULL },
  };
  return request->batch != NULL
         && (!request->has.outputs || list_wanted (self, &request->outputs, error));
}

static gboolean
submit (RwBackend *backend, const RwPass *pass, GError **error)
{
  TcpBackend *self = (TcpBackend *) backend;
  RwLookupCall call
      = { .deadline = self->call->deadline, .check = check_response, .user_data = self };
  self->pass = pass;
  rw_arena_reset (self->arena);
  if (!make_request (self, &call.request, error))
    return FALSE;

  for (gsize i = 0; i < count_matrices (self); i++)
    call.n_bytes += measure_matrix (expect_matrix (self, i));
  rw_lookup_client_start (self->client, &call);
  return TRUE;
}

static void
note_revision (RwRemoteCall *call, const RwLookupResponse *response)
{
  RwRevision revision = { .number = response->revision_number };
  g_strlcpy (revision.id, get_revision (response), sizeof revision.id);
  if (call->n_responses++ == 0)
    call->oldest = call->newest = revision;
  else if (!g_str_equal (revision.id, call->oldest.id))
    {
      call->is_mixed = TRUE;
      if (revision.number < call->oldest.number)
        call->oldest = revision;
      else if (revision.number >= call->newest.number)
        call->newest = revision;
    }
}

static gboolean
wait_for (RwBackend *backend, const RwPass *pass, RwOutcome *outcome, GError **error)
{
  TcpBackend *self = (TcpBackend *) backend;
  const RwLookupResponse *response
      = rw_lookup_client_finish (self->client, &self->call->lacks_wanted, error);
  if (response == NULL)
    return FALSE;

  note_revision (self->call, response);
  outcome->report.n_bad_ids = MAX (response->bad_ids, 0);
  outcome->report.n_truncated_bags = MAX (response->truncated_bags, 0);
  outcome->blocks = self->blocks;
  for (gsize i = 0; i < response->outputs.length; i++)
    {
      const RwPackedMatrix *matrix = &response->outputs.items[i];
      if (gets_blocks (self))
        self->blocks[outcome->n_blocks++] = (RwPooledBlock){ .lookup = i,
                                                             .n_columns = matrix->columns,
                                                             .data = matrix->data.data };
      else if (!rw_gpu_copy_matrix (&pass->outputs[i], matrix->data.data, error))
        return FALSE;
    }
  return TRUE;
}

static void
free_backend (RwBackend *backend)
{
  TcpBackend *self = (TcpBackend *) backend;
  rw_lookup_client_free (self->client);
  rw_arena_free (self->arena);
  g_clear_pointer (&self->all_blocks, rw_plan_free);
  g_free (self->blocks);
  g_free (self);
}

RwBackend *
rw_tcp_backend_new (const RwBackendSetup *setup, const RwServedPart *part, RwRemoteCall *call)
{
  TcpBackend *self = g_new (TcpBackend, 1);
  *self = (TcpBackend){
    .parent = { "tcp", FALSE, TRUE, submit, wait_for, free_backend },
    .plan = setup->plan,
    .part = part,
    .call = call,
    .client = rw_lookup_client_new (part->replicas, part->options),
    .arena = rw_arena_new (),
    .blocks = g_new (RwPooledBlock, setup->plan->n_lookups),
  };
  if (setup->plan != setup->whole_plan)
    self->all_blocks = rw_plan_select (setup->whole_plan, &(RwSelection){ .as_blocks = TRUE });
  return &self->parent;
}
