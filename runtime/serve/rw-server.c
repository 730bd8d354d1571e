/* A server: its options, and its parts put together. */
#include "runtime/rpc/rw-rpc-limits.h"
#include "runtime/serve/rw-model-keeper.h"
#include "runtime/serve/rw-processor.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-server.h>

struct _RwServer
{
  RwModelKeeper *keeper;
  RwServerState *state;
  RwRpcServer *rpc;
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

RwServer *
rw_server_new (const char *path, const RwServerOptions *options, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (RwServer) self = g_new0 (RwServer, 1);
  RwServerOptions checked;
  if (!read_limits (options, &checked, error)
      || (self->keeper = rw_model_keeper_new (path, &checked, error)) == NULL)
    return NULL;

  /* An address that is taken is better found before minutes of loading. */
  RwRpcServerOptions rpc_options = {
    .address = checked.address,
    .limits.max_bytes = checked.max_frame_bytes,
    .max_connections = checked.max_connections,
    .idle_timeout_ms = checked.idle_timeout_ms,
    .drain_timeout_ms = checked.drain_timeout_ms,
  };
  self->rpc = rw_rpc_server_listen (&rpc_options, error);
  g_autoptr (RwServedModel) model
      = self->rpc != NULL ? rw_model_keeper_load (self->keeper, error) : NULL;
  if (model == NULL)
    return NULL;

  self->state = rw_server_state_new (model, checked.max_frame_bytes, checked.max_response_bytes);
  return rw_model_keeper_start (self->keeper, self->state, error)
                 && rw_rpc_server_start (self->rpc, &rw_lookup_processor, self->state, error)
             ? g_steal_pointer (&self)
             : NULL;
}

void
rw_server_free (RwServer *self)
{
  g_return_if_fail (self != NULL);

  if (self->state != NULL)
    rw_server_state_start_draining (self->state);
  g_clear_pointer (&self->keeper, rw_model_keeper_free);
  g_clear_pointer (&self->rpc, rw_rpc_server_free);
  g_clear_pointer (&self->state, rw_server_state_free);
  g_free (self);
}

gboolean
rw_server_reload (RwServer *self, GError **error)
{
  g_return_val_if_fail (self != NULL, FALSE);
  return rw_model_keeper_reload (self->keeper, error);
}

const char *
rw_server_get_address (const RwServer *self)
{
  g_return_val_if_fail (self != NULL, NULL);
  return rw_rpc_server_get_address (self->rpc);
}

RwModel *
rw_server_ref_model (RwServer *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  g_autoptr (RwServedModel) served = rw_server_state_ref_model (self->state);
  return rw_model_ref (served->model);
}
