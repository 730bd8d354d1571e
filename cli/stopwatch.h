/* Timing a model's forward pass. */
#pragma once

#include "cli.h"
#include "results.rw.h"

/* Runs each of @batches once, and then all in turn for about @seconds. */
gboolean measure_forward (const RwModel *model, RwContext *context, const GPtrArray *batches,
                          double seconds, RwMeasurement *measurement, GError **error);
