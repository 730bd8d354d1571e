/* What all of a server's sessions share: its model, its limits and its counters. It knows nothing
 * of sockets or files, and any threads may use it. */
#pragma once

#include "lookup.rw.h"
#include "runtime/serve/rw-served-model.h"

typedef struct
{
  gsize max_frame_bytes, max_response_bytes;

  /* Not a GMutex, which ThreadSanitizer misreads. It is never held for long. */
  pthread_mutex_t lock;
  RwServedModel *model;
  char *reload_error; /* nullable */
  gboolean is_draining;
  RwCounters counters;
  gint64 start_time;
} RwHost;

/* @model is referenced. */
RwHost *rw_host_new (RwServedModel *model, gsize max_frame_bytes, gsize max_response_bytes);
void rw_host_free (RwHost *self);

/* Returns: (transfer full): the model that new requests get. */
RwServedModel *rw_host_ref_model (RwHost *self);

/* Requests that are under way finish on the old model, and the last of them frees it. */
void rw_host_swap_model (RwHost *self, RwServedModel *model);
void rw_host_note_failed_reload (RwHost *self, const GError *cause);
void rw_host_start_draining (RwHost *self);

/* Adds each of @amounts to its counter: `rw_host_count (host, (RwCounters){ .lookups = 1 })`. */
void rw_host_count (RwHost *self, RwCounters amounts);

RwCounters rw_host_get_counters (RwHost *self);

/* Returns: (nullable): a struct that @arena owns. */
RwHealth *rw_host_get_health (RwHost *self, RwArena *arena, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwHost, rw_host_free)
