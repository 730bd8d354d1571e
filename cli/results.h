/* A model's outputs as the generated struct that `recwire run` prints. */
#pragma once

#include "cli.h"
#include "results.rw.h"

/* @result lives in @arena, and borrows names from @model. */
gboolean collect_result (const RwModel *model, const GPtrArray *outputs, RwArena *arena,
                         RwRunResult *result, GError **error);
