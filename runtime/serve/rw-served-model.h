/* One version of a server's model, and the pipelines that answer its lookups. Any threads may share
 * it. */
#pragma once

#include "lookup.rw.h"
#include "runtime/forward/rw-forward.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct
{
  atomic_uint references; /* GLib's own counts would hide from ThreadSanitizer */
  RwModel *model;
  RwPlan *blocks; /* nullable: for a whole model, the plan of its remote part */
  RwArena *arena;
  const RwModelDescription *description;
  RwContextOptions options;

  pthread_mutex_t lock;
  GPtrArray *idle; /* the pipelines that no request is using, so idle connections hold none */
} RwServedModel;

/* Fails if @model cannot run with @options. The one is referenced, and the other copied. */
RwServedModel *rw_served_model_new (RwModel *model, const RwContextOptions *options,
                                    GError **error);
RwServedModel *rw_served_model_ref (RwServedModel *self);
void rw_served_model_unref (RwServedModel *self);

/* Gives @size bytes for a response's pooled values, aligned as rw_try_allocate() does, or fails. */
typedef struct
{
  gpointer (*reserve) (gpointer user_data, gsize size, GError **error);
  gpointer user_data;
} RwValuesMemory;

/* Returns: (nullable): a response in @arena, which borrows from @self and has its pooled values in
 * @values. It is RW_ERROR_LIMIT, before any work, if those would take more than @max_bytes. */
RwLookupResponse *rw_served_model_look_up (RwServedModel *self, const RwLookupRequest *request,
                                           gsize max_bytes, const RwValuesMemory *values,
                                           RwArena *arena, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwServedModel, rw_served_model_unref)
