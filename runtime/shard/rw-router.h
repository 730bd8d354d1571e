/* Sorting a batch's ids into a request for each holder. */
#pragma once

#include "runtime/shard/rw-checked-bags.h"

typedef struct _RwRouter RwRouter;

/* @partition is borrowed. */
RwRouter *rw_router_new (const RwPartition *partition, GError **error);
void rw_router_free (RwRouter *self);

/* Fills @sizes and @requests, which have a place for each holder. Every piece gets @n_bags bags,
 * the most of any lookup: where strides differ, the last ones are empty. */
gboolean rw_router_route (RwRouter *self, const RwLookupBags *lookups, gsize n_bags,
                          RwRequestSize *sizes, RwParcels *requests, GError **error);
