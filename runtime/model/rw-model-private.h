#pragma once

#include "manifest.rw.h"
#include "runtime/backend/rw-backend.h"
#include "runtime/model/rw-model-config-private.h"

#include <recwire/rw-archive.h>
#include <recwire/rw-model.h>

struct _RwModel
{
  gatomicrefcount references;
  RwModelConfig *config; /* copies of the modules, which only this model holds */
  RwPlan *whole_plan;    /* what the modules lower to */
  RwPlan *plan;          /* what a context runs: the same, but in a remote part */
  RwTableStore tables;   /* the modules' weights */

  char *identity;
  RwDevice device;
  RwLoad load;           /* as it was chosen, if the tables came from a file */
  char *recorded_device; /* nullable */
  char *warning;

  /* Both are NULL unless it came from a file. */
  RwArena *manifest_arena;
  const RwManifest *manifest;

  /* Nullable: in a fleet's shard, maps each table to a GPtrArray that owns its shards here. Those
   * take the tables' places in the store. */
  GHashTable *table_shards;

  /* Nullable: the server that has its tables. */
  RwBackendFactory *remote_tables;
};

/* A model whose weights the caller will bind, before it calls rw_model_set_device(). */
RwModel *rw_model_new_on_meta (const RwModelConfig *config, GError **error);

/* For what needs every row. */
gboolean rw_model_check_is_no_shard (const RwModel *self, GError **error);

/* Says that the model and its modules are on @device. */
void rw_model_set_device (RwModel *self, const RwDevice *device);

/* Lists the weights as they are laid out now, with no offsets. It borrows their names. */
gboolean rw_model_list_blobs (const RwModel *self, RwArena *arena, RwBlobList *blobs,
                              GError **error);

RwKeyedTensor *rw_plan_output_new_tensor (const RwPlanOutput *output, gsize n_rows,
                                          const RwDevice *device, GError **error);
