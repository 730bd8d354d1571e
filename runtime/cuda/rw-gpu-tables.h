/* Putting tables on a GPU, in the layout that its kernels read. */
#pragma once

#include "runtime/cuda/rw-gpu-memory.h"

#include <recwire/rw-device.h>

/* Leaves each of @weights, which have their storage, with a copy on @device if that is a GPU, and
 * on no other. */
gboolean rw_weights_place (const GPtrArray *weights, const RwDevice *device, GError **error);
