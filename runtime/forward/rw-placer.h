/* The last step of a forward pass: placing the blocks that a back end could not write in place. */
#pragma once

#include "runtime/backend/rw-backend.h"

typedef struct _RwPlacer RwPlacer;

/* @setup is borrowed. */
RwPlacer *rw_placer_new (const RwBackendSetup *setup);
void rw_placer_free (RwPlacer *self);

/* Adds up partial sums and divides means where they lie. One pass of copies then joins columns,
 * expands inverse indices, repeats blocks and narrows them. */
gboolean rw_placer_place (RwPlacer *self, const RwPass *pass, const RwOutcome *outcome,
                          GError **error);
