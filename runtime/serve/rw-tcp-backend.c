/* The back end of a model whose tables a lookup server holds.
 *
 * A server of a remote part pools each bag once, and its blocks are placed here. A server of the
 * whole model is sent the inverse indices too, and gives the outputs themselves. */
#include "runtime/base/rw-memory.h"
#include "runtime/cuda/rw-gpu-memory.h"
#include "runtime/file/rw-open.h"
#include "runtime/rpc/rw-rpc-limits.h"
#include "runtime/serve/rw-lookup-client.h"
#include "runtime/serve/rw-packed-batch.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

#define LONGEST_ID 64 /* characters */

G_STATIC_ASSERT ((int) RW_BAD_ID_POLICY_ERROR == (int) RW_POOL_BAD_ID_STOP);
G_STATIC_ASSERT ((int) RW_BAD_ID_POLICY_SKIP == (int) RW_POOL_BAD_ID_SKIP);
G_STATIC_ASSERT ((int) RW_BAD_ID_POLICY_ROW0 == (int) RW_POOL_BAD_ID_ROW0);

typedef struct
{
  RwBackendFactory parent;
  char *address, *model_id;
  RwRemoteOptions options;
  gboolean gives_blocks;
} Server;

typedef struct
{
  RwBackend parent;
  const RwPlan *plan;
  const Server *server;
  RwLookupClient *client;
  RwArena *arena; /* holds the request */
  const RwLookupResponse *response;
  RwPooledBlock *blocks;
  GArray *wanted; /* nullable; RwString: the names of the matrices, if they are not all of them */
  RwPlan *all_blocks; /* nullable: holds some of those names */
} TcpBackend;

static gsize
count_matrices (const TcpBackend *self)
{
  return self->server->gives_blocks ? self->plan->n_lookups : self->plan->n_outputs;
}

/* The shape and type that the response's matrix @index must have. */
static RwMatrix
expect_matrix (const TcpBackend *self, const RwPass *pass, gsize index)
{
  if (!self->server->gives_blocks)
    return pass->outputs[index];

  const RwPlanLookup *lookup = &self->plan->lookups[index];
  return (RwMatrix){ .n_rows = pass->bags->inputs[lookup->input].n_bags,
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

static gboolean
check_response (const TcpBackend *self, const RwPass *pass, GError **error)
{
  const RwLookupResponse *response = self->response;
  if (!g_str_equal (response->model_id.data, self->server->model_id)
      || (response->part == RW_MODEL_PART_REMOTE) != self->server->gives_blocks)
    return rw_fail (error, RW_ERROR_INVALID,
                    "it no longer serves what it did when the model was opened");
  if (response->outputs.length != count_matrices (self))
    return rw_fail (error, RW_ERROR_MALFORMED, "it sent %zu matrices, and not %zu",
                    response->outputs.length, count_matrices (self));

  for (gsize i = 0; i < response->outputs.length; i++)
    {
      const RwPackedMatrix *packed = &response->outputs.items[i];
      RwMatrix expected = expect_matrix (self, pass, i);
      if ((RwRowFormat) packed->layout != expected.format
          || (guint64) packed->rows != expected.n_rows
          || (guint64) packed->columns != expected.n_columns
          || packed->data.length != measure_matrix (expected))
        return rw_fail (error, RW_ERROR_MALFORMED, "its matrix %zu is not %zu rows of %zu values",
                        i, expected.n_rows, expected.n_columns);
    }
  return TRUE;
}

/* The policy always goes with the request, so a context acts as it would on the whole model. */
static gboolean
submit (RwBackend *backend, const RwPass *pass, GError **error)
{
  TcpBackend *self = (TcpBackend *) backend;
  rw_arena_reset (self->arena);
  RwLookupRequest request = {
    .batch = rw_packed_batch_from_bags (self->plan, pass->bags, !self->server->gives_blocks,
                                        self->arena, error),
    .model_id = rw_string (self->server->model_id),
    .bad_ids = (RwBadIdPolicy) pass->policy.bad_ids,
    .truncate = pass->policy.truncate,
    .has = { .model_id = true, .bad_ids = true, .truncate = true },
  };
  if (request.batch == NULL)
    return FALSE;
  request.has.outputs = self->wanted != NULL;
  if (self->wanted != NULL)
    request.outputs = (RwStringList){ (RwString *) self->wanted->data, self->wanted->len };

  gsize n_bytes = 0;
  for (gsize i = 0; i < count_matrices (self); i++)
    n_bytes += measure_matrix (expect_matrix (self, pass, i));
  self->response = rw_lookup_client_look_up (self->client, &request, n_bytes, error);
  return (self->response != NULL && check_response (self, pass, error))
         || rw_fail_in (error, "%s: ", self->server->address);
}

static gboolean
wait_for (RwBackend *backend, const RwPass *pass, RwOutcome *outcome, GError **error)
{
  TcpBackend *self = (TcpBackend *) backend;
  outcome->report.n_bad_ids = MAX (self->response->bad_ids, 0);
  outcome->report.n_truncated_bags = MAX (self->response->truncated_bags, 0);
  outcome->blocks = self->blocks;
  for (gsize i = 0; i < self->response->outputs.length; i++)
    {
      const RwPackedMatrix *matrix = &self->response->outputs.items[i];
      if (self->server->gives_blocks)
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
  g_clear_pointer (&self->wanted, g_array_unref);
  g_clear_pointer (&self->all_blocks, rw_plan_free);
  g_free (self->blocks);
  g_free (self);
}

static void
list_wanted (TcpBackend *self, const RwPlan *whole)
{
  self->wanted = g_array_new (FALSE, FALSE, sizeof (RwString));
  if (self->server->gives_blocks)
    self->all_blocks = rw_plan_select (whole, &(RwSelection){ .as_blocks = TRUE });
  for (gsize i = 0; i < count_matrices (self); i++)
    {
      const RwPlanOutput *output = self->all_blocks != NULL
                                       ? &self->all_blocks->outputs[self->plan->lookups[i].origin]
                                       : &self->plan->outputs[i];
      RwString name = rw_string (output->name);
      g_array_append_val (self->wanted, name);
    }
}

static RwBackend *
new_backend (const RwBackendFactory *factory, const RwBackendSetup *setup,
             G_GNUC_UNUSED GError **error)
{
  const Server *server = (const Server *) factory;
  TcpBackend *self = g_new (TcpBackend, 1);
  *self = (TcpBackend){
    .parent = { "remote", FALSE, TRUE, submit, wait_for, free_backend },
    .plan = setup->plan,
    .server = server,
    .client = rw_lookup_client_new (server->address, &server->options),
    .arena = rw_arena_new (),
    .blocks = g_new (RwPooledBlock, setup->plan->n_lookups),
  };
  if (setup->plan->is_selected)
    list_wanted (self, setup->whole_plan);
  return &self->parent;
}

static void
free_server (RwBackendFactory *factory)
{
  Server *self = (Server *) factory;
  g_free (self->address);
  g_free (self->model_id);
  rw_tls_unref (self->options.tls);
  g_free (self);
}

static RwBackendFactory *
find_server (const char *model_id, const char *address, const RwRemoteOptions *options,
             GError **error)
{
  g_autoptr (RwLookupClient) client = rw_lookup_client_new (address, options);
  const RwModelDescription *served = rw_lookup_client_describe (client, error);
  if (served == NULL)
    return rw_fail_in_null (error, "%s: ", address);
  if (!g_str_equal (served->model_id.data, model_id)
      && !(served->has.previous_model_id && g_str_equal (served->previous_model_id.data, model_id)))
    {
      g_autofree char *served_id
          = rw_text_escape (served->model_id.data, served->model_id.length, LONGEST_ID);
      return rw_fail_null (error, RW_ERROR_INVALID,
                           "mismatched pair: its model id is %s, but %s serves the model %s",
                           model_id, address, served_id);
    }

  Server *self = g_new (Server, 1);
  *self = (Server){
    .parent = { new_backend, free_server },
    .address = g_strdup (address),
    .model_id = g_strdup (model_id),
    .options = *options,
    .gives_blocks = served->part == RW_MODEL_PART_REMOTE,
  };
  rw_tls_ref (options->tls);
  return &self->parent;
}

RwModel *
rw_model_open_remote (const char *path, const char *address, const RwRemoteOptions *options,
                      GError **error)
{
  g_return_val_if_fail (path != NULL && address != NULL, NULL);

  RwRemoteOptions checked = options != NULL ? *options : (RwRemoteOptions){ 0 };
  if (checked.protocol != RW_PROTOCOL_BINARY && checked.protocol != RW_PROTOCOL_COMPACT)
    return rw_fail_null (error, RW_ERROR_UNSUPPORTED,
                         "a server speaks the binary or compact protocol");
  if (checked.timeout_ms == 0)
    checked.timeout_ms = RW_DEFAULT_TIMEOUT_MS;

  g_autoptr (RwModel) self = rw_model_open_without_tables (path, error);
  if (self == NULL)
    return NULL;
  self->remote_tables = find_server (rw_model_get_id (self), address, &checked, error);
  if (self->remote_tables == NULL)
    return rw_fail_in_null (error, "%s: ", path);
  rw_model_set_device (self, &rw_device_cpu);
  return g_steal_pointer (&self);
}
