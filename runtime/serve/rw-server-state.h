/* What all of a server's connections share: its model, its limits and its counters. It knows
 * nothing of sockets or files, and any threads may use it. */
#pragma once

#include "lookup.rw.h"
#include "runtime/serve/rw-metrics.h"
#include "runtime/serve/rw-served-model.h"

typedef struct
{
  gsize max_frame_bytes, max_response_bytes;
  RwMetrics metrics;

  /* Not a GMutex, which ThreadSanitizer misreads. It is never held for long. */
  pthread_mutex_t lock;
  RwServedModel *model;
  RwServedModel *previous;          /* nullable: from before a reload, for requests that name it */
  char *reload_error, *delta_error; /* nullable */
  gboolean is_draining;
  RwCounters counters;
  gint64 start_time;
} RwServerState;

/* @model is referenced. */
RwServerState *rw_server_state_new (RwServedModel *model, gsize max_frame_bytes,
                                    gsize max_response_bytes);
void rw_server_state_free (RwServerState *self);

/* Returns: (transfer full): the model that new requests get. */
RwServedModel *rw_server_state_ref_model (RwServerState *self);

/* Returns: (transfer full) (nullable): the model that @request names, or else the current one. The
 * error's code is a kind of Refusal. */
RwServedModel *rw_server_state_find_model (RwServerState *self, const RwLookupRequest *request,
                                           GError **error);

/* Requests that are under way finish on the old model. Returns: whether it had another id, and so
 * is now the previous one. */
gboolean rw_server_state_swap_model (RwServerState *self, RwServedModel *model);
void rw_server_state_drop_previous_model (RwServerState *self);

/* The bytes of tables that its models have copied into memory. */
guint64 rw_server_state_measure_copies (RwServerState *self);
void rw_server_state_note_failed_reload (RwServerState *self, const GError *cause);

/* @cause is NULL if every delta has been applied. Returns: whether it is a new one. */
gboolean rw_server_state_set_delta_error (RwServerState *self, const GError *cause);
void rw_server_state_start_draining (RwServerState *self);

/* Adds each of @amounts to its counter: `rw_server_state_count (state, (RwCounters){ .lookups = 1
 * })`. */
void rw_server_state_count (RwServerState *self, RwCounters amounts);

RwCounters rw_server_state_get_counters (RwServerState *self);

/* Each returns: (nullable): a struct that @arena owns. */
RwModelDescription *rw_server_state_describe (RwServerState *self, RwArena *arena, GError **error);
RwHealth *rw_server_state_get_health (RwServerState *self, RwArena *arena, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwServerState, rw_server_state_free)
