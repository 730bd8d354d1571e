/* Results as generated structs, which commands print as JSON. */
#pragma once

#include "cli.h"
#include "results.rw.h"

/* @result lives in @arena, and borrows names from @model. */
gboolean collect_result (const RwModel *model, const GPtrArray *outputs, RwArena *arena,
                         RwRunResult *result, GError **error);

/* Prints any generated value as one line. */
gboolean print_json (const RwDescriptor *type, gconstpointer value, GError **error);
