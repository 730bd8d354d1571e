/* Devices as names and as a file's records. Nothing here asks whether this host has them. */
#pragma once

#include "runtime/base/rw-matrix.h"

#include <recwire/rw-device.h>

/* The GPU that a chosen device is, or RW_HOST. */
static inline int
rw_device_get_gpu (const RwDevice *self)
{
  return self->type == RW_DEVICE_TYPE_CUDA ? self->id : RW_HOST;
}

/* Checks the type and the id of a device that a caller or a file made. */
gboolean rw_device_check (const RwDevice *self, GError **error);

RwDeviceRecord rw_device_to_record (const RwDevice *self);

/* Fails if @record, which came from a file, contradicts itself. */
gboolean rw_device_from_record (const RwDeviceRecord *record, RwDevice *device, GError **error);
