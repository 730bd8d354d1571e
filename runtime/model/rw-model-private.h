#pragma once

#include "manifest.rw.h"
#include "runtime/model/rw-model-config-private.h"
#include "runtime/model/rw-remote-tables.h"
#include "runtime/plan/rw-plan-private.h"

#include <recwire/rw-model.h>

struct _RwModel
{
  gatomicrefcount references;
  RwModelConfig *config; /* copies of the modules, which only this model holds */
  RwPlan *plan;
  GPtrArray *weights; /* borrowed from the modules, in file order: vectors, then tables */

  RwDevice device;
  char *recorded_device; /* nullable */
  char *warning;

  /* Both are NULL unless it came from a file. */
  RwArena *manifest_arena;
  const RwManifest *manifest;

  /* Nullable: the server that has its tables. */
  RwRemoteTables *remote_tables;

  /* Set in a remote part alone, which has a plan of its own and borrows all else from this. */
  RwModel *whole;
};

/* The model with the outputs that its modules give, even if @self is a remote part. */
static inline RwModel *
rw_model_get_whole (const RwModel *self)
{
  return self->whole != NULL ? self->whole : (RwModel *) self;
}

/* Makes a model that has the weights of @whole, and gives its pooled blocks. */
RwModel *rw_model_new_remote_part (RwModel *whole);

/* A model whose weights the caller will bind, before it calls rw_model_set_device(). */
RwModel *rw_model_new_on_meta (const RwModelConfig *config, GError **error);

/* Says that the model and its modules are on @device. */
void rw_model_set_device (RwModel *self, const RwDevice *device);

/* Lists the weights as they are laid out now, with no offsets. It borrows their names. */
gboolean rw_model_list_blobs (const RwModel *self, RwArena *arena, RwBlobList *blobs,
                              GError **error);
