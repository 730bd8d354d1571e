/* One safetensors file: a length, a JSON header, and tensors that tile the rest exactly. */
#pragma once

#include "runtime/file/rw-input-file.h"
#include "runtime/wire/rw-json.h"
#include "safetensors.rw.h"

#include <recwire/rw-weight-source.h>

#define RW_SAFETENSORS_MAX_HEADER_BYTES 100000000

typedef struct
{
  char *path;
  RwInputFile *file;
  guint64 data_start;
  RwArena *arena;
  GHashTable *entries; /* name -> RwSafetensorsEntry; tied tensors share one */
} RwSafetensorsFile;

/* Reads and checks the header. Errors name the file. */
RwSafetensorsFile *rw_safetensors_file_open (const char *path, GError **error);
void rw_safetensors_file_close (RwSafetensorsFile *self);

/* Deletes the members of @object that are not @known, as the reference reader ignores them. */
void rw_safetensors_drop_unknown_keys (cJSON *object, const char *const *known);

/* Between the format's names and the types that weights can have. */
gboolean rw_safetensors_dtype_parse (const char *name, DLDataType *dtype);
const char *rw_safetensors_dtype_get_name (DLDataType dtype);

/* Returns: (nullable): a table whose keys name its tensors; NULL for a source of another kind. */
GHashTable *rw_safetensors_source_get_tensors (RwWeightSource *source);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RwSafetensorsFile, rw_safetensors_file_close)
