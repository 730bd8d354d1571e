/* Timing a model's forward pass. */
#pragma once

#include "cli.h"
#include "results.rw.h"

/* Runs each of @batches once, and then times them in turn for about @seconds. Each is timed at
 * least once, or the percentiles would miss the end of a long list. */
gboolean measure_forward (const RwModel *model, RwContext *context, const GPtrArray *batches,
                          double seconds, RwMeasurement *measurement, GError **error);
