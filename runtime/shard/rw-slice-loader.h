/* Bringing one slice of a table from a model file into memory. */
#pragma once

#include "runtime/file/rw-input-file.h"
#include "runtime/shard/rw-shard-layout.h"

/* Returns: (nullable): a table of just @slice, under the whole table's name. That table starts at
 * @offset in @file. */
RwWeight *rw_slice_load (const RwSlice *slice, const RwInputFile *file, guint64 offset, RwLoad load,
                         GError **error);
