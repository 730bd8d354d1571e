/* Reading a delta file. The caller's errors name it. */
#pragma once

#include "runtime/file/rw-format.h"
#include "runtime/model/rw-model-private.h"

#include <recwire/rw-delta.h>

/* A delta that has been checked, as it bears on one model. */
typedef struct
{
  RwChange change; /* with a patch for each weight of the model */
  RwArena *arena;
  GBytes *image;
  const RwInputFile *uncopied; /* while it is being read into @image */
} RwModelDelta;

/* Fails unless @path holds a delta that follows @revision, which it then advances. For a model
 * that @is_live it is copied, so that the rows that were checked are the rows that are used, and at
 * a pace that spares lookups. Otherwise it is mapped. */
RwModelDelta *rw_model_delta_open (const RwModel *model, const char *path, gboolean is_live,
                                   RwRevision *revision, GError **error);
void rw_model_delta_free (RwModelDelta *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwModelDelta, rw_model_delta_free)

/* Opens a model whose rows will be read in order, however large it is. */
static inline RwModel *
rw_model_open_to_scan (const char *path, GError **error)
{
  return rw_model_open_with_options (
      path, &(RwOpenOptions){ .device = &rw_device_cpu, .load = RW_LOAD_MAP }, error);
}

/* Returns: (nullable): the manifest of the model file at @path. @file is nullable. */
const RwManifest *rw_read_manifest (const char *path, RwArena *arena, RwInputFile **file,
                                    GError **error);
