/* Position weights: the id at place p of its bag is scaled by w[p]. */
#pragma once

#include "modules.rw.h"

#include <recwire/rw-module.h>

/* Declares `<owner>.position_weights.<feature>` for each feature. @owner may be "". */
gboolean rw_position_weights_declare (RwModule *module, const char *owner,
                                      const RwStringI32Map *max_feature_lengths, GError **error);

/* Returns: (nullable): what rw_position_weights_declare() declared for @feature. */
const RwWeight *rw_position_weights_find (const RwModule *module, const char *owner,
                                          const char *feature);
