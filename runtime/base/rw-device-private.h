/* Devices as names and as a file's records. Nothing here asks whether this host has them. */
#pragma once

#include <recwire/rw-device.h>

/* Checks the type and the id of a device that a caller or a file made. */
gboolean rw_device_check (const RwDevice *self, GError **error);

RwDeviceRecord rw_device_to_record (const RwDevice *self);

/* Fails if @record, which came from a file, contradicts itself. */
gboolean rw_device_from_record (const RwDeviceRecord *record, RwDevice *device, GError **error);
