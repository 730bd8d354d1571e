/* Decides whether a model or a tensor goes on a GPU of this host, and on which. */
#pragma once

#include "runtime/base/rw-device-private.h"

/**
 * rw_device_choose:
 * @wanted: (nullable): the caller's device, which always wins
 * @recorded: (nullable): TorchRec's device string; NULL or "" if none was recorded
 * @chosen: (out): the device to use, which has an id if it is a GPU
 * @warning: (out) (transfer full): set if @wanted is of another type than @recorded, or if no GPU
 *   is like the recorded one
 *
 * Fails if the chosen device cannot be used: there is no silent fallback.
 */
gboolean rw_device_choose (const RwDevice *wanted, const char *recorded, RwDevice *chosen,
                           char **warning, GError **error);

/* As rw_device_choose(), for a model file's record. */
gboolean rw_device_choose_by_record (const RwDevice *wanted, const RwDeviceRecord *record,
                                     RwDevice *chosen, char **warning, GError **error);

/* Gives the GPU, or RW_HOST, that holds the elements of a tensor that a caller wants on a device.
 */
gboolean rw_device_choose_gpu (const RwDevice *wanted, int *gpu, GError **error);

/* As rw_device_to_record(), with the name and capability of a GPU that this host has. */
RwDeviceRecord rw_device_describe (const RwDevice *self);
