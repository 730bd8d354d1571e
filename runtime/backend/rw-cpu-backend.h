/* The CPU back end. */
#pragma once

#include "runtime/backend/rw-backend.h"

RwBackend *rw_cpu_backend_new (const RwBackendSetup *setup, GError **error);

/* Gives the report that pooling @pass would, and reads no table. @lookups is room for the plan's.
 */
gboolean rw_cpu_check_ids (const RwBackendSetup *setup, const RwPass *pass, RwPoolLookup *lookups,
                           RwPoolReport *report, GError **error);
