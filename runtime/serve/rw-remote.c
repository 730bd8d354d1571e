/* Opening a model whose tables servers hold: reading their addresses, and asking what they serve.
 */
#include "runtime/file/rw-open.h"
#include "runtime/rpc/rw-rpc-limits.h"
#include "runtime/serve/rw-remote-backend.h"
#include "runtime/shard/rw-shard-layout.h"
#include "runtime/wire/rw-text.h"

#define LONGEST_ID 64 /* characters */

/* How long a replica has to describe itself, once another has. */
#define BRIEF_TIMEOUT_MS 1000

typedef struct
{
  RwBackendFactory parent;
  RwRemoteOptions options;
  RwServers servers;
  RwShardLayout *layout;   /* nullable: a fleet's, as the first of its servers gave it */
  GPtrArray *table_shards; /* GHashTable: the tables of each share */
} Remote;

static RwBackend *
new_backend (const RwBackendFactory *factory, const RwBackendSetup *setup,
             G_GNUC_UNUSED GError **error)
{
  return rw_remote_backend_new (setup, &((const Remote *) factory)->servers);
}

static void
free_remote (RwBackendFactory *factory)
{
  Remote *self = (Remote *) factory;
  for (gsize i = 0; i < self->servers.n_parts; i++)
    {
      g_clear_pointer (&self->servers.parts[i].replicas, rw_replicas_free);
      g_free (self->servers.parts[i].shard_id);
      if (self->servers.shares != NULL)
        rw_plan_free (self->servers.shares[i]);
    }
  g_free (self->servers.parts);
  g_free (self->servers.shares);
  g_ptr_array_unref (self->table_shards);
  g_clear_pointer (&self->layout, rw_shard_layout_free);
  rw_tls_unref (self->options.tls);
  g_free (self);
}

static gboolean
read_addresses (Remote *self, const char *addresses, const char *model_id, GError **error)
{
  g_auto (GStrv) each = g_strsplit (addresses, ";", RW_MAX_RANKS + 1);
  self->servers.n_parts = MAX (g_strv_length (each), 1);
  self->servers.parts = g_new0 (RwServedPart, self->servers.n_parts);
  for (gsize i = 0; i < self->servers.n_parts; i++)
    {
      RwServedPart *part = &self->servers.parts[i];
      *part = (RwServedPart){ rw_replicas_new (each[i] != NULL ? each[i] : "", error),
                              &self->options, .model_id = model_id, .is_whole = TRUE };
      if (part->replicas == NULL)
        return FALSE;
    }
  return TRUE;
}

/* Sets @shard to the one that the server has of our model, if it has only one. */
static gboolean
check_model (const RwModel *model, const RwModelDescription *served, const RwFleetShard **shard,
             GError **error)
{
  const char *id = rw_model_get_id (model);
  gboolean is_current = served->has.model_id && g_str_equal (served->model_id.data, id);
  *shard = is_current ? served->shard : served->previous_shard;
  if (is_current
      || (served->has.previous_model_id && g_str_equal (served->previous_model_id.data, id)))
    return TRUE;

  g_autofree char *served_id
      = rw_text_escape (served->model_id.data, served->model_id.length, LONGEST_ID);
  return rw_fail (error, RW_ERROR_INVALID,
                  "mismatched pair: it serves the model %s, but the file's model id is %s",
                  served_id, id);
}

static gboolean
check_shard (Remote *self, const RwModel *model, gsize index, const RwFleetShard *shard,
             GError **error)
{
  gsize n_parts = self->servers.n_parts;
  if (shard == NULL)
    return (n_parts == 1 && self->layout == NULL)
           || rw_fail (error, RW_ERROR_INVALID,
                       "it serves all the tables, but is listed as shard %zu of %zu; put commas "
                       "between replicas",
                       index, n_parts);
  if ((gsize) shard->rank != index || (gsize) shard->plan->ranks != n_parts)
    return rw_fail (error, RW_ERROR_INVALID,
                    "it serves shard %d of %d, but is listed as shard %zu of %zu; list every shard "
                    "in order, with commas only between replicas",
                    shard->rank, shard->plan->ranks, index, n_parts);

  if (self->layout == NULL
      && (self->layout = rw_shard_layout_new (model, shard->plan, error)) == NULL)
    return rw_fail_in (error, "its shard plan is refused: ");
  g_autofree char *id = rw_shard_layout_name_rank (self->layout, index);
  return g_str_equal (shard->id.data, id)
         || rw_fail (error, RW_ERROR_INVALID,
                     "its shard was cut by another plan than those before it");
}

/* What a server turned out to be. */
typedef enum
{
  SUITABLE,
  SILENT,
  MISMATCHED, /* it may have been moved to another model before its replicas */
  MISPLACED,
} Finding;

/* Asks whichever of @addresses answers first. */
static Finding
examine (Remote *self, const RwModel *model, gsize index, const char *addresses, guint timeout_ms,
         GError **error)
{
  RwRemoteOptions options = self->options;
  options.timeout_ms = timeout_ms;
  g_autoptr (RwReplicas) asked = rw_replicas_new (addresses, NULL);
  g_autoptr (RwLookupClient) client = rw_lookup_client_new (asked, &options);
  const RwModelDescription *served = rw_lookup_client_describe (client, error);
  if (served == NULL)
    return SILENT;

  const RwFleetShard *shard;
  Finding finding = !check_model (model, served, &shard, error)       ? MISMATCHED
                    : !check_shard (self, model, index, shard, error) ? MISPLACED
                                                                      : SUITABLE;
  if (finding == SUITABLE)
    self->servers.parts[index].is_whole &= served->part == RW_MODEL_PART_WHOLE;
  else
    rw_prefix_error (error, "%s: ", addresses);
  return finding;
}

/* Asks each replica, so that a wrong list is found before it matters. Those that cannot be used are
 * added to @faults. Returns: the finding for the shard as a whole. */
static Finding
survey_replicas (Remote *self, const RwModel *model, gsize index, GString *faults, GError **error)
{
  RwReplicas *replicas = self->servers.parts[index].replicas;
  guint timeout_ms = MIN (self->options.timeout_ms, BRIEF_TIMEOUT_MS);
  Finding best = MISMATCHED;
  for (RwReplica *replica = replicas->items; replica < replicas->items + replicas->length;
       replica++)
    {
      g_autoptr (GError) cause = NULL;
      Finding finding = examine (self, model, index, replica->address, timeout_ms, &cause);
      if (finding == MISPLACED)
        {
          g_propagate_error (error, g_steal_pointer (&cause));
          return MISPLACED;
        }
      if (finding == SUITABLE)
        best = SUITABLE;
      else
        {
          rw_replica_note_failure (replica);
          g_string_append_printf (faults, "%s%s", faults->len > 0 ? "; " : "", cause->message);
        }
    }
  return best;
}

/* One replica is enough, and only the first answer is worth the whole time-out. */
static gboolean
find_part (Remote *self, const RwModel *model, gsize index, GString *faults, GError **error)
{
  const RwReplicas *replicas = self->servers.parts[index].replicas;
  g_autoptr (GError) cause = NULL;
  Finding first
      = examine (self, model, index, replicas->addresses, self->options.timeout_ms, &cause);
  if (first == SILENT || replicas->length == 1)
    return first == SUITABLE || rw_fail (error, cause->code, "%s", cause->message);

  gsize n_before = faults->len;
  Finding each = survey_replicas (self, model, index, faults, error);
  return each != MISPLACED
         && (first == SUITABLE || each == SUITABLE
             || rw_fail (error, RW_ERROR_INVALID, "%s",
                         faults->str + n_before + (n_before > 0 ? strlen ("; ") : 0)));
}

static void
select_shares (Remote *self, const RwModel *model)
{
  RwServers *servers = &self->servers;
  servers->shares = g_new (RwPlan *, servers->n_parts);
  for (gsize i = 0; i < servers->n_parts; i++)
    {
      GHashTable *table_shards = rw_shard_layout_select (self->layout, i);
      g_ptr_array_add (self->table_shards, table_shards);
      servers->shares[i]
          = rw_plan_select (model->plan, &(RwSelection){ .table_shards = table_shards });
      servers->parts[i].shard_id = rw_shard_layout_name_rank (self->layout, i);

      g_autoptr (GList) lists = g_hash_table_get_values (table_shards);
      for (const GList *each = lists; each != NULL; each = each->next)
        servers->most_shards = MAX (servers->most_shards, ((const GPtrArray *) each->data)->len);
    }
}

static gboolean
find_servers (RwModel *model, const char *addresses, const RwRemoteOptions *options, GError **error)
{
  Remote *self = g_new (Remote, 1);
  *self = (Remote){
    .parent = { new_backend, free_remote },
    .options = *options,
    .servers.most_shards = 1,
    .table_shards = g_ptr_array_new_with_free_func ((GDestroyNotify) g_hash_table_unref),
  };
  rw_tls_ref (options->tls);
  model->remote_tables = &self->parent;

  g_autoptr (GString) faults = g_string_new (NULL);
  gboolean ok = read_addresses (self, addresses, rw_model_get_id (model), error);
  for (gsize i = 0; ok && i < self->servers.n_parts; i++)
    ok = find_part (self, model, i, faults, error);
  if (faults->len > 0)
    model->warning = g_strconcat ("not every replica can be used: ", faults->str, NULL);
  if (ok && self->layout != NULL)
    select_shares (self, model);
  return ok;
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
  RW_OR_DEFAULT (checked.timeout_ms, RW_DEFAULT_TIMEOUT_MS);

  g_autoptr (RwModel) self = rw_model_open_without_tables (path, error);
  if (self == NULL)
    return NULL;
  if (!find_servers (self, address, &checked, error))
    return rw_fail_in_null (error, "%s: ", path);
  rw_model_set_device (self, &rw_device_cpu);
  return g_steal_pointer (&self);
}
