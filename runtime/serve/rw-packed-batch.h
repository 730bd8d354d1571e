/* A batch as it travels: each array is one run of bytes. */
#pragma once

#include "lookup.rw.h"

#include <recwire/rw-kjt.h>

/* Returns: (nullable): a struct in @arena that borrows from @parts, whose tensors are compact. */
RwPackedBatch *rw_packed_batch_from_parts (const RwKjtParts *parts, RwArena *arena, GError **error);

/* Checks all of @self, which may come from anyone.
 * Returns: (transfer full) (nullable): a batch that borrows from it and from @arena. */
RwKeyedJaggedTensor *rw_packed_batch_to_kjt (const RwPackedBatch *self, RwArena *arena,
                                             GError **error);
