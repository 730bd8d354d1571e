/* What a safetensors source can tell beyond an RwWeightSource's calls. */
#pragma once

#include <recwire/rw-weight-source.h>

/* Returns: (nullable): a table whose keys name its tensors; NULL for a source of another kind. */
GHashTable *rw_safetensors_source_get_tensors (RwWeightSource *source);
