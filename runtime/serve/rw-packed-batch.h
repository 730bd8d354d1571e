/* A batch as it travels: each array is one run of bytes. */
#pragma once

#include "lookup.rw.h"
#include "runtime/backend/rw-backend.h"

#include <recwire/rw-kjt.h>

/* Packs the features of @plan, and no other key. @bags are on the host.
 * Returns: (nullable): a struct in @arena that borrows from both. */
RwPackedBatch *rw_packed_batch_from_bags (const RwPlan *plan, const RwBags *bags,
                                          gboolean with_inverse_indices, RwArena *arena,
                                          GError **error);

/* Returns: (nullable): the lengths of the bags of some features on the host, in @arena. */
RwPackedIntegers *rw_pack_lengths (const RwFeatureBags *features, gsize n_features, RwArena *arena,
                                   GError **error);

/* Returns: (nullable): @packed as C strings, and then NULL. @what is what a message calls one. */
const char *const *rw_unpack_names (RwStringList packed, const char *what, RwArena *arena,
                                    GError **error);

/* Checks all of @self, which may come from anyone.
 * Returns: (transfer full) (nullable): a batch that borrows from it and from @arena. */
RwKeyedJaggedTensor *rw_packed_batch_to_kjt (const RwPackedBatch *self, RwArena *arena,
                                             GError **error);
