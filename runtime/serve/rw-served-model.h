/* One version of a server's model, with contexts to lend. Any threads may share it. */
#pragma once

#include <pthread.h>
#include <recwire/recwire.h>
#include <stdatomic.h>

typedef struct
{
  DLDataType dtype;
  RwRowLayout layout;
  gsize width, row_bytes;
} RwServedOutput;

/* A context, and the policies that it was made with. */
typedef struct
{
  RwContext *context;
  RwBadIds bad_ids;
  gboolean truncate;
} RwLoan;

typedef struct
{
  atomic_uint references; /* GLib's own counts would hide from ThreadSanitizer */
  RwModel *model;
  RwArena *arena;
  const RwModelDescription *description;
  RwServedOutput *outputs; /* as the description lists them */
  gsize row_bytes;         /* of all outputs */
  RwContextOptions options;

  pthread_mutex_t lock;
  GArray *idle; /* RwLoan: as many as have been needed at once, so idle connections hold none */
} RwServedModel;

/* Fails if @model cannot run with @options. The one is referenced, and the other copied. */
RwServedModel *rw_served_model_new (RwModel *model, const RwContextOptions *options,
                                    GError **error);
RwServedModel *rw_served_model_ref (RwServedModel *self);
void rw_served_model_unref (RwServedModel *self);

/* Sets the context of @loan, for the policies that it names. */
gboolean rw_served_model_borrow (RwServedModel *self, RwLoan *loan, GError **error);
void rw_served_model_give_back (RwServedModel *self, RwLoan loan);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwServedModel, rw_served_model_unref)
