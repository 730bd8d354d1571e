/* Making a batch's outputs from its holders' replies. */
#pragma once

#include "runtime/shard/rw-checked-bags.h"

typedef struct _RwCombiner RwCombiner;

/* Both are borrowed. */
RwCombiner *rw_combiner_new (const RwPartition *partition, const RwBinding *binding);
void rw_combiner_free (RwCombiner *self);

/* Writes the outputs that the binding holds now. It works in @replies, and so spoils them. */
gboolean rw_combiner_combine (RwCombiner *self, const RwLookupBags *lookups, RwParcels *replies,
                              GError **error);
