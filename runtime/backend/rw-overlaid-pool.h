/* Pooling on the CPU at a revision whose rows are not all in the tables. */
#pragma once

#include "runtime/backend/rw-backend.h"
#include "runtime/base/rw-kernels.h"

/* Does @job, which has a lookup for each in the plan of @setup, on the snapshot in @setup. @ids is
 * room to work in. */
gboolean rw_pool_overlaid (const RwBackendSetup *setup, const RwCpuKernels *kernels,
                           const RwPoolJob *job, RwScratch *ids, RwPoolReport *report,
                           GError **error);
