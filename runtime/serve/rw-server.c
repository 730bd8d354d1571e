/* A server: its options, and its parts put together. */
#include "runtime/base/rw-memory-limit.h"
#include "runtime/rpc/rw-rpc-limits.h"
#include "runtime/serve/rw-model-keeper.h"
#include "runtime/serve/rw-processor.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-server.h>
#include <sched.h>

/* With the loop's thread and a few others, the process stays under 40. */
#define MOST_DEFAULT_WORKERS 32

struct _RwServer
{
  RwModelKeeper *keeper;
  RwServerState *state;
  RwRpcServer *rpc;
  char *path;
  RwTls *tls; /* nullable */
};

static gboolean
read_limits (const RwServerOptions *given, RwServerOptions *options, GError **error)
{
  *options = given != NULL ? *given : (RwServerOptions){ 0 };
  if (MAX (options->max_frame_bytes, options->max_response_bytes) > RW_MAX_MESSAGE_BYTES)
    return rw_fail (error, RW_ERROR_LIMIT, "a frame or a response may be allowed 1 GiB at most");

  RW_OR_DEFAULT (options->max_frame_bytes, RW_DEFAULT_MESSAGE_BYTES);
  RW_OR_DEFAULT (options->max_response_bytes, RW_DEFAULT_MESSAGE_BYTES);
  return TRUE;
}

/* Two let a short lookup pass a long one, even on one processor. */
static guint
choose_workers (const RwContextOptions *context)
{
  cpu_set_t allowed;
  guint n_processors = sched_getaffinity (0, sizeof allowed, &allowed) == 0
                           ? (guint) CPU_COUNT (&allowed)
                           : MOST_DEFAULT_WORKERS;
  guint n_threads = context != NULL ? MAX (context->n_threads, 1) : 1;
  return CLAMP (n_processors / n_threads, 2, MOST_DEFAULT_WORKERS);
}

static RwRpcServer *
claim_addresses (const RwServerOptions *options, GError **error)
{
  RwRpcServerOptions rpc_options = {
    .address = options->address,
    .limits.max_bytes = options->max_frame_bytes,
    .limits.max_memory = options->max_frame_bytes + options->max_response_bytes,
    .max_connections = options->max_connections,
    .idle_timeout_ms = options->idle_timeout_ms,
    .drain_timeout_ms = options->drain_timeout_ms,
    .tls = options->tls,
    .insecure = options->insecure,
    .n_workers = options->n_workers > 0 ? options->n_workers : choose_workers (options->context),
    .max_queue = options->max_queue,
    .max_memory_bytes = options->max_memory_bytes,
    .log = options->log,
    .log_data = options->log_data,
  };
  return rw_rpc_server_listen (&rpc_options, options->http_address, rw_find_memory_limit ("/"),
                               error);
}

static void
log_model (RwServer *self)
{
  g_autoptr (RwModel) model = rw_server_ref_model (self);
  if (rw_model_get_warning (model) != NULL)
    rw_rpc_server_log (self->rpc, "warning", "device", "message", rw_model_get_warning (model));

  g_autofree char *device = rw_device_to_string (rw_model_get_device (model));
  g_autofree char *message = g_strdup_printf (
      "serving %s on %s%s", self->path, device,
      rw_model_get_load (model) == RW_LOAD_ON_DEMAND ? ", loaded on demand" : "");
  rw_rpc_server_log (self->rpc, "info", "serving", "message", message, "model_id",
                     rw_model_get_id (model), "revision", rw_model_get_revision (model).id);
}

RwServer *
rw_server_new (const char *path, const RwServerOptions *options, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (RwServer) self = g_new0 (RwServer, 1);
  RwServerOptions checked;
  if (!read_limits (options, &checked, error)
      || (self->keeper = rw_model_keeper_new (path, &checked, error)) == NULL)
    return NULL;

  self->path = g_strdup (path);
  self->tls = rw_tls_ref (checked.tls);

  /* An address that is taken is better found before minutes of loading. */
  self->rpc = claim_addresses (&checked, error);
  g_autoptr (RwServedModel) model
      = self->rpc != NULL ? rw_model_keeper_load (self->keeper, error) : NULL;
  if (model == NULL)
    return NULL;

  self->state = rw_server_state_new (model, checked.max_frame_bytes, checked.max_response_bytes);
  if (!rw_model_keeper_start (self->keeper, self->state, self->rpc, error))
    return NULL;
  log_model (self);
  rw_rpc_server_start (self->rpc, &rw_lookup_processor, self->state);
  return g_steal_pointer (&self);
}

void
rw_server_free (RwServer *self)
{
  g_return_if_fail (self != NULL);

  if (self->state != NULL)
    {
      rw_server_state_start_draining (self->state);
      rw_rpc_server_write_log (self->rpc, "info", "draining", (const char *[]){ NULL });
    }
  g_clear_pointer (&self->keeper, rw_model_keeper_free);
  g_clear_pointer (&self->rpc, rw_rpc_server_free);
  g_clear_pointer (&self->state, rw_server_state_free);
  rw_tls_unref (self->tls);
  g_free (self->path);
  g_free (self);
}

gboolean
rw_server_reload (RwServer *self, GError **error)
{
  g_return_val_if_fail (self != NULL, FALSE);

  g_autoptr (GError) cause = NULL;
  if (self->tls != NULL && !rw_tls_reload (self->tls, &cause))
    rw_rpc_server_log (self->rpc, "error", "certificates_kept", "message", cause->message);
  g_clear_error (&cause);

  if (rw_model_keeper_reload (self->keeper, &cause))
    {
      log_model (self);
      return TRUE;
    }
  g_autofree char *message = g_strconcat ("keeping the old model: ", cause->message, NULL);
  rw_rpc_server_log (self->rpc, "error", "reload_failed", "message", message);
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

const char *
rw_server_get_address (const RwServer *self)
{
  g_return_val_if_fail (self != NULL, NULL);
  return rw_rpc_server_get_address (self->rpc);
}

const char *
rw_server_get_http_address (const RwServer *self)
{
  g_return_val_if_fail (self != NULL, NULL);
  return rw_rpc_server_get_http_address (self->rpc);
}

RwModel *
rw_server_ref_model (RwServer *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  g_autoptr (RwServedModel) served = rw_server_state_ref_model (self->state);
  return rw_model_ref (served->model);
}
