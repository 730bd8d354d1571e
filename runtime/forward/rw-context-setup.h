/* What every kind of context does before it runs a batch. */
#pragma once

#include "runtime/forward/rw-binding.h"

#include <recwire/rw-context.h>

/* Checks @given, which is nullable, and fills in the defaults. */
gboolean rw_context_options_read (const RwModel *model, const RwContextOptions *given,
                                  RwContextOptions *options, GError **error);

/* Makes the outputs of @model on @device, for the batch that @self holds, and binds them.
 * Returns: (nullable) (element-type RwKeyedTensor) */
GPtrArray *rw_binding_set_new_outputs (RwBinding *self, const RwModel *model,
                                       const RwDevice *device, GError **error);
