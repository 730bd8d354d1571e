/* From modules by path to one plan. */
#pragma once

#include "runtime/model/rw-model-config-private.h"
#include "runtime/plan/rw-plan-private.h"

/* Fills the slots of the modules in @config, which nobody else may hold, and lowers them. */
RwPlan *rw_wire_and_lower (RwModelConfig *config, GError **error);
