/* The second step of a forward pass: turning the features' bags into those that lookups read.
 *
 * Raw ids become rows, padding is dropped, and each id of a sequence becomes a bag of its own. So
 * the CPU's kernels know of none of the three; a GPU does this step for itself. Most plans have
 * none, and their bags pass through as they are. */
#pragma once

#include "runtime/backend/rw-backend.h"

typedef struct _RwRemapper RwRemapper;

/* @setup is borrowed. With @keeps_ids, only the sequences are remapped. */
RwRemapper *rw_remapper_new (const RwBackendSetup *setup, gboolean keeps_ids, GError **error);
void rw_remapper_free (RwRemapper *self);

/* Sets the inputs of @bags, and may point it at new ids and weights, which last until the next
 * call. Bags on a GPU are left as they are. */
gboolean rw_remapper_remap (RwRemapper *self, RwBags *bags, GError **error);

/* Says how many ids a sequence has whose bags are on a GPU. */
void rw_remapper_set_n_rows (RwRemapper *self, gsize input, gsize n_rows);
