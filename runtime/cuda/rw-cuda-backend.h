/* The CUDA back end. */
#pragma once

#include "runtime/backend/rw-backend.h"

RwBackend *rw_cuda_backend_new (const RwBackendSetup *setup, GError **error);
