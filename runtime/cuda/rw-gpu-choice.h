/* Which of this host's GPUs a model lands on. */
#pragma once

#include <recwire/rw-device.h>

/**
 * rw_gpu_choose:
 * @record: (nullable): a checked record of a GPU
 * @warning: (out) (transfer full): set if no GPU is like the recorded one
 *
 * Returns: (nullable): the usable GPU that is most like @record, or %NULL with @error set
 */
const RwGpuInfo *rw_gpu_choose (const RwDeviceRecord *record, char **warning, GError **error);
