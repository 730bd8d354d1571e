#pragma once

#include "envelope.rw.h"
#include "runtime/plan/rw-plan-private.h"

#include <recwire/rw-model-config.h>

typedef struct
{
  char *path;
  RwModule *module;
  char **inputs; /* nullable */
} RwModelEntry;

struct _RwModelConfig
{
  gatomicrefcount references;
  GPtrArray *entries; /* RwModelEntry, in the order given */
  GHashTable *entries_by_path;
};

RwModelConfig *rw_model_config_from_envelope (const RwModuleSetEnvelope *envelope, GError **error);

/* Returns: (nullable): the envelope, in @arena, with each module encoded in @protocol. It borrows
 *   its paths from @self. */
RwModuleSetEnvelope *rw_model_config_to_envelope (const RwModelConfig *self, RwProtocol protocol,
                                                  RwArena *arena, GError **error);

/* Fills the slots of the modules in @config, which nobody else may hold, and lowers them. */
RwPlan *rw_wire_and_lower (RwModelConfig *config, GError **error);
