/* The first step of a forward pass: matching a batch with a plan's features. */
#pragma once

#include "runtime/backend/rw-backend.h"
#include "runtime/base/rw-memory.h"

#include <recwire/rw-kjt.h>

typedef struct
{
  const RwPlan *plan;
  const RwPlanBounds *bounds;
  RwBags bags;       /* of the last batch */
  gsize *keys;       /* the place of each feature in that batch */
  RwScratch offsets; /* of a batch on the host */
} RwBinding;

/* @setup is borrowed. Clear @self after a failure too. */
gboolean rw_binding_init (RwBinding *self, const RwBackendSetup *setup, GError **error);
void rw_binding_clear (RwBinding *self);

/* Finds each feature's key, and checks the batch's size and weights. It reads no array. */
gboolean rw_binding_match_keys (RwBinding *self, const RwKeyedJaggedTensor *batch, GError **error);

/* Finishes the bags. On the host, it checks their boundaries and inverse indices too. */
gboolean rw_binding_find_bags (RwBinding *self, const RwKeyedJaggedTensor *batch, GError **error);

/* Stands in for both, for a batch of no samples. */
void rw_binding_unbind (RwBinding *self);

/* The shape and type that an output must have, once the bags are remapped. */
RwMatrix rw_binding_measure_output (const RwBinding *self, gsize index);
