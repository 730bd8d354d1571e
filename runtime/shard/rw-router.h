/* Sorting a batch's ids into a request for each rank, and finding their sums in the replies. */
#pragma once

#include "runtime/backend/rw-backend.h"
#include "runtime/shard/rw-request.h"
#include "runtime/shard/rw-shard-layout.h"

typedef struct _RwRouter RwRouter;

/* For the batches of @rank. @setup and @layout are borrowed. */
RwRouter *rw_router_new (const RwBackendSetup *setup, const RwShardLayout *layout, guint rank,
                         GError **error);
void rw_router_free (RwRouter *self);

/* Fills @sizes, which has a place for each rank. */
void rw_router_measure (RwRouter *self, const RwPass *pass, RwRequestSize *sizes);

/* Writes the requests that were measured, and points @outcome at the places of their replies. */
void rw_router_write (RwRouter *self, const RwPass *pass, const RwExchange *exchange,
                      RwOutcome *outcome);
