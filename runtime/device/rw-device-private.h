/* The one place that decides which device is used. */
#pragma once

#include <recwire/rw-device.h>

/**
 * rw_device_choose:
 * @wanted: (nullable): the caller's device, which always wins
 * @recorded: (nullable): TorchRec's device string; NULL or "" if none was recorded
 * @warning: (out) (transfer full): set if @wanted is of another type than @recorded
 *
 * Fails if the chosen device cannot be used: there is no silent fallback.
 */
gboolean rw_device_choose (const RwDevice *wanted, const char *recorded, RwDevice *chosen,
                           char **warning, GError **error);

/* Checks a device that a caller or a file made. */
gboolean rw_device_check (const RwDevice *self, GError **error);

RwDeviceRecord rw_device_to_record (const RwDevice *self);
gboolean rw_device_from_record (const RwDeviceRecord *record, RwDevice *device, GError **error);
