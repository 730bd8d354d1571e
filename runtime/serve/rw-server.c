/* A server's options, and loading its file. */
#include "runtime/rpc/rw-rpc-limits.h"
#include "runtime/serve/rw-processor.h"
#include "runtime/wire/rw-fail.h"

#include <recwire/rw-server.h>
#include <sys/stat.h>

struct _RwServer
{
  char *path;
  RwOpenOptions open;
  RwDevice device;
  RwContextOptions context;
  RwArena *arena; /* holds the context's bounds */
  RwProgressFunc progress;
  gpointer user_data;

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

static gboolean
keep_loading_options (RwServer *self, const RwServerOptions *options, GError **error)
{
  self->open = options->open != NULL ? *options->open : (RwOpenOptions){ 0 };
  self->context = options->context != NULL ? *options->context : (RwContextOptions){ 0 };
  self->progress = options->progress;
  self->user_data = options->user_data;
  if (self->open.device != NULL)
    {
      self->device = *self->open.device;
      self->open.device = &self->device;
    }
  if (self->context.bounds == NULL)
    return TRUE;
  self->context.bounds = rw_copy (&rw_bounds_descriptor, self->context.bounds, self->arena, error);
  return self->context.bounds != NULL;
}

static gboolean
check_same_file (const char *path, const struct stat *before, GError **error)
{
  struct stat now;
  if (stat (path, &now) != 0 || now.st_dev != before->st_dev || now.st_ino != before->st_ino)
    return rw_fail (error, RW_ERROR_IO, "it was replaced while it was being checked");
  return TRUE;
}

/* The file has passed, so this costs little, and it spares the first requests the work. */
static gboolean
check_tables (const RwModel *model, GError **error)
{
  for (guint i = 0; i < model->tables.weights->len; i++)
    {
      const RwWeight *weight = model->tables.weights->pdata[i];
      if (!rw_weight_check_rows (weight, 0, weight->rows.n_rows, error))
        return FALSE;
    }
  return TRUE;
}

/* Opening comes first, since it finds most faults at once. */
static RwServedModel *
load (const RwServer *self, GError **error)
{
  struct stat before = { 0 };
  stat (self->path, &before);
  g_autoptr (RwModel) model = rw_model_open_with_options (self->path, &self->open, error);
  if (model == NULL)
    return NULL;
  g_autoptr (RwServedModel) served = rw_served_model_new (model, &self->context, error);
  if (served == NULL)
    return rw_fail_in_null (error, "%s: ", self->path);

  if (!rw_verify_model_file (self->path, self->progress, self->user_data, error))
    return NULL;
  RwReplayReport report = { 0 };
  if (!check_same_file (self->path, &before, error) || !check_tables (model, error)
      || (rw_model_has_sample (model) && !rw_model_replay_sample (model, &report, error)))
    return rw_fail_in_null (error, "%s: ", self->path);
  return g_steal_pointer (&served);
}

RwServer *
rw_server_new (const char *path, const RwServerOptions *options, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (RwServer) self = g_new (RwServer, 1);
  *self = (RwServer){ .path = g_strdup (path), .arena = rw_arena_new () };
  RwServerOptions checked;
  if (!read_limits (options, &checked, error) || !keep_loading_options (self, &checked, error))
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
  g_autoptr (RwServedModel) model = self->rpc != NULL ? load (self, error) : NULL;
  if (model == NULL)
    return NULL;

  self->state = rw_server_state_new (model, checked.max_frame_bytes, checked.max_response_bytes);
  return rw_rpc_server_start (self->rpc, &rw_lookup_processor, self->state, error)
             ? g_steal_pointer (&self)
             : NULL;
}

void
rw_server_free (RwServer *self)
{
  g_return_if_fail (self != NULL);

  if (self->state != NULL)
    rw_server_state_start_draining (self->state);
  g_clear_pointer (&self->rpc, rw_rpc_server_free);
  g_clear_pointer (&self->state, rw_server_state_free);
  rw_arena_free (self->arena);
  g_free (self->path);
  g_free (self);
}

/* Clients that expect outputs cannot use blocks, nor the other way round. */
static gboolean
check_same_part (RwServer *self, const RwServedModel *model, GError **error)
{
  g_autoptr (RwServedModel) old = rw_server_state_ref_model (self->state);
  if (model->description->part == old->description->part)
    return TRUE;

  gboolean is_whole = model->description->part == RW_MODEL_PART_WHOLE;
  return rw_fail (error, RW_ERROR_INVALID, "%s: it is %s, and cannot take the place of %s",
                  self->path, is_whole ? "a whole model" : "a remote part",
                  is_whole ? "a remote part" : "a whole model");
}

gboolean
rw_server_reload (RwServer *self, GError **error)
{
  g_return_val_if_fail (self != NULL, FALSE);

  g_autoptr (GError) cause = NULL;
  g_autoptr (RwServedModel) model = load (self, &cause);
  if (model != NULL && check_same_part (self, model, &cause))
    {
      rw_server_state_swap_model (self->state, model);
      return TRUE;
    }

  rw_server_state_note_failed_reload (self->state, cause);
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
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
