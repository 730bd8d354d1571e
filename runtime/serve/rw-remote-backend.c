#include "runtime/serve/rw-remote-backend.h"

#include "runtime/rpc/rw-connection.h"
#include "runtime/serve/rw-pieces.h"

typedef struct
{
  RwBackend parent;
  const RwBackendSetup *setup;
  const RwServers *servers;
  RwRemoteCall call;
  RwBackend *inner;
  RwPieces *pieces;
  RwOutcome outcome;
} RemoteBackend;

static gboolean
ask (RemoteBackend *self, const RwPass *pass, RwOutcome *outcome, GError **error)
{
  *outcome = (RwOutcome){ .has_variable_stride = pass->bags->has_variable_stride };
  return self->inner->submit (self->inner, pass, error)
         && self->inner->wait (self->inner, pass, outcome, error);
}

/* A server counts samples from the start of its piece. Where ids are rows as they come, the whole
 * batch's first fault can be found here instead. */
static gboolean
explain_bad_id (RemoteBackend *self, const RwPass *pass, gsize first_sample, GError **error)
{
  const RwPlan *plan = self->setup->plan;
  g_autofree RwPoolLookup *lookups = g_new (RwPoolLookup, plan->n_lookups);
  RwPoolReport report = { .fault = RW_POOL_OK };
  if (rw_plan_measure_remap (plan, self->setup->bounds).n_ids == 0)
    rw_cpu_check_ids (self->setup, pass, lookups, &report, NULL);
  if (report.fault == RW_POOL_OK)
    return rw_fail_in (error,
                       "in the piece of the batch that starts at sample %zu: ", first_sample);

  g_clear_error (error);
  self->outcome.report = report;
  return TRUE;
}

/* Each piece after the first names the revision that the first got. */
static gboolean
ask_in_pieces (RemoteBackend *self, const RwPass *pass, GError **error)
{
  RwPass piece = *pass;
  gsize first = 0;
  do
    {
      RwOutcome outcome;
      gsize stop = rw_pieces_cut (self->pieces, pass->bags, first, &piece.bags);
      if (!ask (self, &piece, &outcome, error))
        return (*error)->code == RW_ERROR_BAD_ID && explain_bad_id (self, pass, first, error);
      if (!rw_pieces_join (self->pieces, pass->bags, &outcome, first == 0, &self->outcome, error))
        return FALSE;
      self->call.wanted = self->call.oldest;
      first = stop;
    }
  while (first < pass->bags->most_bags && !self->call.is_mixed);
  return TRUE;
}

static gboolean
ask_for_revision (RemoteBackend *self, const RwPass *pass, RwRevision wanted, GError **error)
{
  self->call = (RwRemoteCall){ self->call.deadline, self->call.wants_blocks, .wanted = wanted };
  return self->call.wants_blocks ? ask_in_pieces (self, pass, error)
                                 : ask (self, pass, &self->outcome, error);
}

static gboolean
is_settled (const RemoteBackend *self)
{
  return !self->call.is_mixed && !self->call.lacks_wanted;
}

/* Servers take a delta at different moments. Those that are ahead still have the revision before,
 * unless they have restarted; and one that is behind may have a replica that is not. */
static gboolean
ask_until_agreed (RemoteBackend *self, const RwPass *pass, GError **error)
{
  for (guint n_rounds = 1;; n_rounds++)
    {
      gboolean ok = ask_for_revision (self, pass, (RwRevision){ "", 0 }, error);
      const RwRevision seen[] = { self->call.oldest, self->call.newest };
      for (gsize i = 0; i < G_N_ELEMENTS (seen) && !is_settled (self); i++)
        {
          g_clear_error (error);
          ok = ask_for_revision (self, pass, seen[i], error);
        }
      if (is_settled (self))
        return ok;

      gint64 pause = rw_choose_pause (n_rounds);
      g_clear_error (error);
      if (g_get_monotonic_time () + 2 * pause >= self->call.deadline)
        return rw_fail (error, RW_ERROR_TIMEOUT,
                        "timed out: the servers have no revision in common: they are at numbers "
                        "%" G_GINT64_FORMAT " (%s) to %" G_GINT64_FORMAT " (%s)",
                        seen[0].number, seen[0].id, seen[1].number, seen[1].id);
      g_usleep (pause);
    }
}

static gboolean
submit (RwBackend *backend, const RwPass *pass, GError **error)
{
  RemoteBackend *self = (RemoteBackend *) backend;
  const RwServedPart *part = self->servers->parts;
  self->call.deadline = rw_deadline_in (part->options->timeout_ms);
  self->call.wants_blocks = !rw_pieces_fit_in_one (self->pieces, pass, part->is_whole);

  GError *cause = NULL;
  if (ask_until_agreed (self, pass, &cause))
    return TRUE;
  g_propagate_error (error, cause);
  return FALSE;
}

static gboolean
wait_for (RwBackend *backend, G_GNUC_UNUSED const RwPass *pass, RwOutcome *outcome,
          G_GNUC_UNUSED GError **error)
{
  const RemoteBackend *self = (const RemoteBackend *) backend;
  *outcome = self->outcome;
  outcome->revision = &self->call.oldest;
  return TRUE;
}

static void
free_backend (RwBackend *backend)
{
  RemoteBackend *self = (RemoteBackend *) backend;
  rw_backend_free (self->inner);
  rw_pieces_free (self->pieces);
  g_free (self);
}

static RwBackend *
new_part (const RwBackendSetup *setup, gsize index, gpointer backend)
{
  RemoteBackend *self = backend;
  return rw_tcp_backend_new (setup, &self->servers->parts[index], &self->call);
}

RwBackend *
rw_remote_backend_new (const RwBackendSetup *setup, const RwServers *servers)
{
  RemoteBackend *self = g_new (RemoteBackend, 1);
  *self = (RemoteBackend){
    .parent = { "remote", FALSE, TRUE, submit, wait_for, free_backend },
    .setup = setup,
    .servers = servers,
    .pieces = rw_pieces_new (setup->plan, servers->most_shards),
  };
  self->inner = servers->shares != NULL ? rw_routed_backend_new (setup, servers->shares,
                                                                 servers->n_parts, new_part, self)
                                        : new_part (setup, 0, self);
  return &self->parent;
}
