#pragma once

#include "runtime/shard/rw-shard-layout.h"

struct _RwModelShard
{
  gatomicrefcount references;
  RwModel *model; /* on `meta`, though its position weights have their values */
  RwShardLayout *layout;
  guint rank;
  RwDevice device;
  GHashTable *parts; /* each RwSlice that is on this rank, to the RwWeight that holds it */
};

/* The GPU that holds it, or RW_HOST. */
static inline int
rw_model_shard_get_gpu (const RwModelShard *self)
{
  return self->device.type == RW_DEVICE_TYPE_CUDA ? self->device.id : RW_HOST;
}
