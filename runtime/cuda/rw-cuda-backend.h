/* The CUDA back end, and putting tables on a GPU in the layout that its kernels read. */
#pragma once

#include "runtime/backend/rw-backend.h"

#include <recwire/rw-device.h>

RwBackend *rw_cuda_backend_new (const RwBackendSetup *setup, GError **error);

/* Leaves each of @weights, which have their storage, with a copy on @device if that is a GPU, and
 * on no other. Id maps stay on the host. */
gboolean rw_weights_place (const GPtrArray *weights, const RwDevice *device, GError **error);
