/* Where an export finds trained weights. */
#pragma once

#include "rw-version.h"

#include <dlpack/dlpack.h>
#include <glib.h>

G_BEGIN_DECLS

/* A tensor of a state_dict. */
typedef struct
{
  /* float32, float16, bfloat16, or uint8 for rows that are already packed. Packed rows that are
   * known to hold 4-bit or 2-bit codes are uint4 or uint2, and their dims still count bytes.
   * The vectors of an id map are int64. */
  DLDataType dtype;
  gsize n_dims;
  gint64 dims[2]; /* the first two */
} RwTensorInfo;

/**
 * RwWeightSource:
 *
 * A state_dict that can be read piece by piece. To make your own, put this first in a struct.
 * An export calls it from the calling thread alone, and does not keep it.
 */
typedef struct _RwWeightSource RwWeightSource;
struct _RwWeightSource
{
  gsize size;        /* ignored */
  const char *label; /* names the source in errors */

  /* Fails with RW_ERROR_NOT_FOUND if there is no such tensor. */
  gboolean (*describe) (RwWeightSource *self, const char *name, RwTensorInfo *info, GError **error);

  /* Copies whole rows of a described tensor, in row-major order; @offset and @size are bytes. */
  gboolean (*read) (RwWeightSource *self, const char *name, guint64 offset, gsize size,
                    gpointer buffer, GError **error);

  void (*free) (RwWeightSource *self); /* nullable */

  /* Every tensor's key, and then NULL. An export needs them to find weights behind a prefix or a
   * wrapper, and to notice sparse state that the model lacks. If NULL, it asks for exact names. */
  const char *const *keys;

  /* Nullable. Before a delta reads a table, this is told which rows, in rising order, it needs.
   * Reads may still cover others, whose values are then ignored. */
  gboolean (*expect_rows) (RwWeightSource *self, const char *name, const gint64 *rows, gsize n_rows,
                           GError **error);
};

/**
 * rw_safetensors_open:
 * @path: a safetensors file; the index of a sharded set, whose name ends in ".json"; or a folder
 *   that holds one of those
 *
 * Returns: (transfer full) (nullable): the source, or %NULL with @error set
 */
RW_AVAILABLE_IN_1_0
RwWeightSource *rw_safetensors_open (const char *path, GError **error);

/* Calls the source's own `free`, if it has one. */
RW_AVAILABLE_IN_1_0
void rw_weight_source_free (RwWeightSource *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwWeightSource, rw_weight_source_free)

G_END_DECLS
