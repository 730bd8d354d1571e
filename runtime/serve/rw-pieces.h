/* Cutting a batch into pieces whose requests and replies each fit in a frame, and joining their
 * blocks. No bag is cut, so the results are those of the whole batch. */
#pragma once

#include "runtime/backend/rw-backend.h"

typedef struct _RwPieces RwPieces;

/* @plan is borrowed. A reply may have up to @n_copies blocks for each of its lookups. */
RwPieces *rw_pieces_new (const RwPlan *plan, guint n_copies);
void rw_pieces_free (RwPieces *self);

/* @as_outputs is for a server that is sent the inverse indices, and gives the outputs. */
gboolean rw_pieces_fit_in_one (const RwPieces *self, const RwPass *pass, gboolean as_outputs);

/* Sets @piece to as many of @bags as fit, and at least one, from @first on. Places count in the
 * feature that has most bags, and each other gives the same share of its own. It lasts until the
 * next call. Returns: where it stops. */
gsize rw_pieces_cut (RwPieces *self, const RwBags *bags, gsize first, const RwBags **piece);

/* Adds the @outcome of the last piece to @joined, whose blocks last until the next first piece. */
gboolean rw_pieces_join (RwPieces *self, const RwBags *bags, const RwOutcome *outcome,
                         gboolean is_first, RwOutcome *joined, GError **error);
