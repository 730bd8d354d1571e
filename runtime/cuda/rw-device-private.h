/* The one place that decides which device is used. */
#pragma once

#include <recwire/rw-device.h>

/**
 * rw_device_choose:
 * @wanted: (nullable): the caller's device, which always wins
 * @recorded: (nullable): TorchRec's device string; NULL or "" if none was recorded
 * @chosen: (out): a GPU always has its id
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

/* Checks that a caller's device can be used, and gives "cuda" the id of a GPU. */
gboolean rw_device_resolve (const RwDevice *self, RwDevice *resolved, GError **error);

/* Checks a device that a caller or a file made. */
gboolean rw_device_check (const RwDevice *self, GError **error);

RwDeviceRecord rw_device_to_record (const RwDevice *self);

/* As rw_device_to_record(), with the name and capability of a GPU that this host has. */
RwDeviceRecord rw_device_describe (const RwDevice *self);

gboolean rw_device_from_record (const RwDeviceRecord *record, RwDevice *device, GError **error);
