/* The CUDA back end, and putting tables on a GPU in the layout that its kernels read. */
#pragma once

#include "runtime/backend/rw-backend.h"

#include <recwire/rw-device.h>

RwBackend *rw_cuda_backend_new (const RwBackendSetup *setup, GError **error);

/* Leaves each of @weights, which have their storage, with a copy for @device if that is a GPU, and
 * for no other. The copy is in pinned host memory if the weight is marked so. */
gboolean rw_weights_place (const GPtrArray *weights, const RwDevice *device, GError **error);

/* Returns: the bytes that such a copy takes. */
guint64 rw_weight_measure_for_gpu (const RwWeight *weight);
