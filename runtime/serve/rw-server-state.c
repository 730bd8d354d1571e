#include "runtime/serve/rw-server-state.h"

#include "runtime/wire/rw-fail.h"

RwServerState *
rw_server_state_new (RwServedModel *model, gsize max_frame_bytes, gsize max_response_bytes)
{
  RwServerState *self = g_new (RwServerState, 1);
  *self = (RwServerState){
    .max_frame_bytes = max_frame_bytes,
    .max_response_bytes = max_response_bytes,
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .model = rw_served_model_ref (model),
    .start_time = g_get_monotonic_time (),
  };
  return self;
}

void
rw_server_state_free (RwServerState *self)
{
  rw_served_model_unref (self->model);
  g_clear_pointer (&self->previous, rw_served_model_unref);
  pthread_mutex_destroy (&self->lock);
  g_free (self->reload_error);
  g_free (self->delta_error);
  g_free (self);
}

RwServedModel *
rw_server_state_ref_model (RwServerState *self)
{
  pthread_mutex_lock (&self->lock);
  RwServedModel *model = rw_served_model_ref (self->model);
  pthread_mutex_unlock (&self->lock);
  return model;
}

static gboolean
has_id (const RwServedModel *model, RwString id)
{
  RwString own = model->description->model_id;
  return own.length == id.length && (id.length == 0 || memcmp (own.data, id.data, id.length) == 0);
}

RwServedModel *
rw_server_state_find_model (RwServerState *self, const RwLookupRequest *request, GError **error)
{
  RwServedModel *found = NULL;
  pthread_mutex_lock (&self->lock);
  if (!request->has.model_id || has_id (self->model, request->model_id))
    found = rw_served_model_ref (self->model);
  else if (self->previous != NULL && has_id (self->previous, request->model_id))
    found = rw_served_model_ref (self->previous);
  else
    rw_set_error (error, RW_REFUSAL_KIND_WRONG_MODEL,
                  "the request is for the model %s, but the server has %s", request->model_id.data,
                  self->model->description->model_id.data);
  pthread_mutex_unlock (&self->lock);
  return found;
}

static guint64
measure_copy (const RwServedModel *served)
{
  return served != NULL && served->model->load == RW_LOAD_HUGE_PAGES
             ? served->description->file_bytes
             : 0;
}

guint64
rw_server_state_measure_copies (RwServerState *self)
{
  pthread_mutex_lock (&self->lock);
  guint64 n_bytes = measure_copy (self->model) + measure_copy (self->previous);
  pthread_mutex_unlock (&self->lock);
  return n_bytes;
}

/* Unmapping large tables takes a while, so these two let go of a model after they unlock. */

gboolean
rw_server_state_swap_model (RwServerState *self, RwServedModel *model)
{
  pthread_mutex_lock (&self->lock);
  gboolean is_another = !has_id (self->model, model->description->model_id);
  G_GNUC_UNUSED g_autoptr (RwServedModel) unwanted = is_another ? self->previous : self->model;
  if (is_another)
    self->previous = self->model;
  self->model = rw_served_model_ref (model);
  g_clear_pointer (&self->reload_error, g_free);
  self->counters.reloads++;
  pthread_mutex_unlock (&self->lock);
  return is_another;
}

void
rw_server_state_drop_previous_model (RwServerState *self)
{
  pthread_mutex_lock (&self->lock);
  G_GNUC_UNUSED g_autoptr (RwServedModel) unwanted = g_steal_pointer (&self->previous);
  pthread_mutex_unlock (&self->lock);
}

void
rw_server_state_note_failed_reload (RwServerState *self, const GError *cause)
{
  pthread_mutex_lock (&self->lock);
  g_free (self->reload_error);
  self->reload_error = g_utf8_make_valid (cause->message, -1);
  self->counters.failed_reloads++;
  pthread_mutex_unlock (&self->lock);
}

gboolean
rw_server_state_set_delta_error (RwServerState *self, const GError *cause)
{
  char *message = cause != NULL ? g_utf8_make_valid (cause->message, -1) : NULL;
  pthread_mutex_lock (&self->lock);
  gboolean is_new = message != NULL && g_strcmp0 (message, self->delta_error) != 0;
  g_free (self->delta_error);
  self->delta_error = message;
  self->counters.refused_deltas += is_new;
  pthread_mutex_unlock (&self->lock);
  return is_new;
}

void
rw_server_state_start_draining (RwServerState *self)
{
  pthread_mutex_lock (&self->lock);
  self->is_draining = TRUE;
  pthread_mutex_unlock (&self->lock);
}

/* Every field is an i64, so a new counter is only an edit to the IDL. */
void
rw_server_state_count (RwServerState *self, RwCounters amounts)
{
  pthread_mutex_lock (&self->lock);
  for (guint32 i = 0; i < rw_counters_descriptor.n_fields; i++)
    {
      guint32 offset = rw_counters_descriptor.fields[i].offset;
      G_STRUCT_MEMBER (gint64, &self->counters, offset)
          += G_STRUCT_MEMBER (gint64, &amounts, offset);
    }
  pthread_mutex_unlock (&self->lock);
}

RwCounters
rw_server_state_get_counters (RwServerState *self)
{
  pthread_mutex_lock (&self->lock);
  RwCounters counters = self->counters;
  pthread_mutex_unlock (&self->lock);

  counters.uptime_ms = (g_get_monotonic_time () - self->start_time) / G_TIME_SPAN_MILLISECOND;
  return counters;
}

static RwString
get_previous_id (const RwServerState *self)
{
  return self->previous != NULL ? self->previous->description->model_id : rw_string ("");
}

RwModelDescription *
rw_server_state_describe (RwServerState *self, RwArena *arena, GError **error)
{
  pthread_mutex_lock (&self->lock);
  g_autoptr (RwServedModel) model = rw_served_model_ref (self->model);
  g_autoptr (RwServedModel) previous
      = self->previous != NULL ? rw_served_model_ref (self->previous) : NULL;
  RwString previous_id = get_previous_id (self);
  pthread_mutex_unlock (&self->lock);

  RwRevision revision = rw_model_get_revision (model->model);
  RwModelDescription borrowed = *model->description;
  borrowed.revision = rw_string (revision.id);
  borrowed.revision_number = revision.number;
  borrowed.previous_model_id = previous_id;
  borrowed.has.previous_model_id = previous != NULL;
  borrowed.previous_shard = previous != NULL ? previous->description->shard : NULL;
  return rw_copy (&rw_model_description_descriptor, &borrowed, arena, error);
}

RwHealth *
rw_server_state_get_health (RwServerState *self, RwArena *arena, GError **error)
{
  pthread_mutex_lock (&self->lock);
  RwRevision revision = rw_model_get_revision (self->model->model);
  RwHealth borrowed = {
    .identity = self->model->description->identity,
    .revision = rw_string (revision.id),
    .revision_number = revision.number,
    .previous_model_id = get_previous_id (self),
    .has.previous_model_id = self->previous != NULL,
    .model_id = self->model->description->model_id,
    .delta_error = rw_string (self->delta_error != NULL ? self->delta_error : ""),
    .has.delta_error = self->delta_error != NULL,
    .is_draining = self->is_draining,
    .reload_error = rw_string (self->reload_error != NULL ? self->reload_error : ""),
    .has.reload_error = self->reload_error != NULL,
  };
  RwHealth *health = rw_copy (&rw_health_descriptor, &borrowed, arena, error);
  pthread_mutex_unlock (&self->lock);
  return health;
}
