#include "runtime/serve/rw-server-state.h"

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
  pthread_mutex_destroy (&self->lock);
  g_free (self->reload_error);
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

void
rw_server_state_swap_model (RwServerState *self, RwServedModel *model)
{
  pthread_mutex_lock (&self->lock);
  RwServedModel *old = self->model;
  self->model = rw_served_model_ref (model);
  g_clear_pointer (&self->reload_error, g_free);
  self->counters.reloads++;
  pthread_mutex_unlock (&self->lock);

  /* Unmapping large tables takes a while, so it is not done under the lock. */
  rw_served_model_unref (old);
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

RwHealth *
rw_server_state_get_health (RwServerState *self, RwArena *arena, GError **error)
{
  pthread_mutex_lock (&self->lock);
  RwHealth borrowed = {
    .model_id = self->model->description->model_id,
    .is_draining = self->is_draining,
    .reload_error = rw_string (self->reload_error != NULL ? self->reload_error : ""),
    .has.reload_error = self->reload_error != NULL,
  };
  RwHealth *health = rw_copy (&rw_health_descriptor, &borrowed, arena, error);
  pthread_mutex_unlock (&self->lock);
  return health;
}
