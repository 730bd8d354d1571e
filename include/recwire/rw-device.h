/* Where weights live: see docs/devices.md. */
#pragma once

#include "device.rw.h"

G_BEGIN_DECLS

#define RW_DEVICE_ANY_ID (-1)

/* A device as TorchRec names it. Where one is nullable, NULL means the recorded one. */
typedef struct
{
  RwDeviceType type;
  gint32 id; /* the 1 of "cuda:1", or RW_DEVICE_ANY_ID */
} RwDevice;

/* The two that need no id. */
RW_AVAILABLE_IN_1_0 const RwDevice rw_device_cpu;
RW_AVAILABLE_IN_1_0 const RwDevice rw_device_meta;

/* Reads "cpu", "meta", "cuda" or "cuda:N", or fails with %RW_ERROR_DEVICE. It need not exist. */
RW_AVAILABLE_IN_1_0
gboolean rw_device_parse (const char *text, RwDevice *device, GError **error);

/* Returns: (transfer full): the form that rw_device_parse() reads. */
RW_AVAILABLE_IN_1_0
char *rw_device_to_string (const RwDevice *self);

/* One of this host's GPUs. */
typedef struct
{
  gint32 id; /* the 1 of "cuda:1" */
  const char *name;
  RwCapability capability;
  guint64 n_bytes;
  const char *problem; /* nullable: why recwire cannot use it */
} RwGpuInfo;

/**
 * rw_get_n_gpus:
 *
 * The first call loads NVIDIA's driver and asks it; none allocates on a GPU. It is safe on any
 * thread.
 *
 * Returns: how many GPUs there are, usable or not, or 0 with the reason as %RW_ERROR_DEVICE
 */
RW_AVAILABLE_IN_1_0
gsize rw_get_n_gpus (GError **error);

/* Returns: (transfer none) (nullable): that GPU, for the rest of the process, if there is one. */
RW_AVAILABLE_IN_1_0
const RwGpuInfo *rw_get_gpu_info (gint32 id);

G_END_DECLS
