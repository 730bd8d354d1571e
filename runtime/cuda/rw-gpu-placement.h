/* Dividing weights between a GPU's memory and pinned host memory, which its kernels read too. */
#pragma once

#include "description.rw.h"
#include "runtime/plan/rw-plan-private.h"

#include <recwire/rw-device.h>

/* Returns: (nullable): where @weights are now. It borrows their names. */
RwGpuPlacement *rw_gpu_placement_new (const GPtrArray *weights, RwArena *arena, GError **error);

/* As rw_gpu_placement_new(), but where they would go. @plan reads them, or the tables that they are
 * shards of. @gpu_memory is as in RwOpenOptions, and @gpu is used only if that is 0. */
RwGpuPlacement *rw_gpu_placement_plan (const GPtrArray *weights, const RwPlan *plan, int gpu,
                                       guint64 gpu_memory, RwArena *arena, GError **error);

/* Marks those of @weights, which may be on `meta`, that rw_weights_place() is to pin. If it pins
 * any unasked, it adds that to @warning. */
gboolean rw_weights_divide (const GPtrArray *weights, const RwPlan *plan, const RwDevice *device,
                            guint64 gpu_memory, char **warning, GError **error);

/* The bytes of host memory that more tables may pin, beside this process's other models and the
 * machine's other processes. @root is as for rw_find_memory_limit(). */
guint64 rw_find_room_to_pin (const char *root);
