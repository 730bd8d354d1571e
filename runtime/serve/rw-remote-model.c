/* A compute part's tables, as a lookup server gives them. */
#include "kernels/rw-rows.h"
#include "runtime/file/rw-open-without-tables.h"
#include "runtime/model/rw-remote-tables.h"
#include "runtime/serve/rw-client.h"
#include "runtime/serve/rw-packed-batch.h"
#include "runtime/wire/rw-fail.h"
#include "runtime/wire/rw-text.h"

#define DEFAULT_TIMEOUT_MS 10000
#define LONGEST_ID 64 /* characters */

G_STATIC_ASSERT ((int) RW_BAD_ID_POLICY_ERROR == (int) RW_BAD_IDS_ERROR);
G_STATIC_ASSERT ((int) RW_BAD_ID_POLICY_SKIP == (int) RW_BAD_IDS_SKIP);
G_STATIC_ASSERT ((int) RW_BAD_ID_POLICY_ROW0 == (int) RW_BAD_IDS_ROW0);

typedef struct
{
  RwRemoteTables parent;
  char *address, *model_id;
  RwRemoteOptions options;
} Tables;

typedef struct
{
  RwRemoteLink parent;
  const Tables *tables;
  RwClient *client;
  RwArena *arena;
  RwLookupRequest request; /* all but its batch */
} Link;

static gsize
measure_row (const RwRemoteMatrix *matrix)
{
  return rw_row_bytes ((RwRowFormat) matrix->layout, matrix->n_columns);
}

/* Returns: how many bytes the matrices take, or G_MAXSIZE if there is no such number. */
static gsize
measure_matrices (const RwRemoteCall *call)
{
  gsize total = 0, size;
  for (gsize i = 0; i < call->n_matrices; i++)
    if (!g_size_checked_mul (&size, call->matrices[i].n_rows, measure_row (&call->matrices[i]))
        || !g_size_checked_add (&total, total, size))
      return G_MAXSIZE;
  return total;
}

static gboolean
is_as_expected (const RwPackedMatrix *packed, const RwRemoteMatrix *expected)
{
  gsize size;
  return packed->layout == expected->layout && (guint64) packed->rows == expected->n_rows
         && (guint64) packed->columns == expected->n_columns
         && g_size_checked_mul (&size, expected->n_rows, measure_row (expected))
         && packed->data.length == size;
}

static gboolean
read_response (const Link *self, const RwLookupResponse *response, RwRemoteCall *call,
               GError **error)
{
  if (!g_str_equal (response->model_id.data, self->tables->model_id)
      || (response->part == RW_MODEL_PART_REMOTE) != self->tables->parent.gives_blocks)
    return rw_fail (error, RW_ERROR_INVALID,
                    "it no longer serves what it did when the model was opened");
  if (response->outputs.length != call->n_matrices)
    return rw_fail (error, RW_ERROR_MALFORMED, "it sent %zu matrices, and not %zu",
                    response->outputs.length, call->n_matrices);

  for (gsize i = 0; i < call->n_matrices; i++)
    {
      RwRemoteMatrix *matrix = &call->matrices[i];
      if (!is_as_expected (&response->outputs.items[i], matrix))
        return rw_fail (error, RW_ERROR_MALFORMED, "its matrix %zu is not %zu rows of %zu values",
                        i, matrix->n_rows, matrix->n_columns);
      matrix->data = response->outputs.items[i].data.data;
    }
  call->n_bad_ids = MAX (response->bad_ids, 0);
  call->n_truncated_bags = MAX (response->truncated_bags, 0);
  return TRUE;
}

static gboolean
look_up (RwRemoteLink *link, RwRemoteCall *call, GError **error)
{
  Link *self = (Link *) link;
  rw_arena_reset (self->arena);
  self->request.batch = rw_packed_batch_from_parts (call->batch, self->arena, error);
  if (self->request.batch == NULL)
    return FALSE;

  const RwLookupResponse *response
      = rw_client_look_up (self->client, &self->request, measure_matrices (call), error);
  return (response != NULL && read_response (self, response, call, error))
         || rw_fail_in (error, "%s: ", self->tables->address);
}

static void
free_link (RwRemoteLink *link)
{
  Link *self = (Link *) link;
  rw_client_free (self->client);
  rw_arena_free (self->arena);
  g_free (self);
}

/* The policies always go with the request, so a context acts as it would on the whole model. */
static RwRemoteLink *
new_link (const RwRemoteTables *remote_tables, const RwContextOptions *options)
{
  const Tables *tables = (const Tables *) remote_tables;
  Link *self = g_new (Link, 1);
  *self = (Link){
    .parent = { look_up, free_link },
    .tables = tables,
    .client = rw_client_new (tables->address, &tables->options),
    .arena = rw_arena_new (),
    .request = { .model_id = rw_string (tables->model_id),
                 .bad_ids = (RwBadIdPolicy) options->bad_ids,
                 .truncate = options->truncate,
                 .has = { .model_id = true, .bad_ids = true, .truncate = true } },
  };
  return &self->parent;
}

static void
free_tables (RwRemoteTables *tables)
{
  Tables *self = (Tables *) tables;
  g_free (self->address);
  g_free (self->model_id);
  g_free (self);
}

static gboolean
read_options (const RwRemoteOptions *given, RwRemoteOptions *options, GError **error)
{
  *options = given != NULL ? *given : (RwRemoteOptions){ 0 };
  if (options->protocol != RW_PROTOCOL_BINARY && options->protocol != RW_PROTOCOL_COMPACT)
    return rw_fail (error, RW_ERROR_UNSUPPORTED, "a server speaks the binary or compact protocol");
  if (options->timeout_ms == 0)
    options->timeout_ms = DEFAULT_TIMEOUT_MS;
  return TRUE;
}

static RwRemoteTables *
find_tables (const char *model_id, const char *address, const RwRemoteOptions *options,
             GError **error)
{
  g_autoptr (RwClient) client = rw_client_new (address, options);
  const RwModelDescription *served = rw_client_describe (client, error);
  if (served == NULL)
    return rw_fail_in_null (error, "%s: ", address);
  if (!g_str_equal (served->model_id.data, model_id))
    {
      g_autofree char *served_id
          = rw_text_escape (served->model_id.data, served->model_id.length, LONGEST_ID);
      return rw_fail_null (error, RW_ERROR_INVALID,
                           "mismatched pair: its model id is %s, but %s serves the model %s",
                           model_id, address, served_id);
    }

  Tables *self = g_new (Tables, 1);
  *self = (Tables){
    .parent = { served->part == RW_MODEL_PART_REMOTE, new_link, free_tables },
    .address = g_strdup (address),
    .model_id = g_strdup (model_id),
    .options = *options,
  };
  return &self->parent;
}

RwModel *
rw_model_open_remote (const char *path, const char *address, const RwRemoteOptions *options,
                      GError **error)
{
  g_return_val_if_fail (path != NULL && address != NULL, NULL);

  RwRemoteOptions checked;
  if (!read_options (options, &checked, error))
    return NULL;
  g_autoptr (RwModel) self = rw_model_open_without_tables (path, error);
  if (self == NULL)
    return NULL;

  RwRemoteTables *tables = find_tables (rw_model_get_id (self), address, &checked, error);
  if (tables == NULL)
    return rw_fail_in_null (error, "%s: ", path);
  rw_model_take_remote_tables (self, tables);
  return g_steal_pointer (&self);
}
