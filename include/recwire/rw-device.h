/* Where weights live. */
#pragma once

#include "device.rw.h"

G_BEGIN_DECLS

#define RW_DEVICE_ANY_ID (-1)

/* A device as TorchRec names it. Wherever one may be NULL, that means the recorded one. */
typedef struct
{
  RwDeviceType type;
  gint32 id; /* the 1 of "cuda:1", or RW_DEVICE_ANY_ID */
} RwDevice;

RW_AVAILABLE_IN_0_1 const RwDevice rw_device_cpu;
RW_AVAILABLE_IN_0_1 const RwDevice rw_device_meta;

/* Reads "cpu", "meta", "cuda" or "cuda:N". The device need not exist. */
RW_AVAILABLE_IN_0_1
gboolean rw_device_parse (const char *text, RwDevice *device, GError **error);

/* Returns: (transfer full): the form that rw_device_parse() reads. */
RW_AVAILABLE_IN_0_1
char *rw_device_to_string (const RwDevice *self);

G_END_DECLS
