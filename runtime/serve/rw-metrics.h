/* What a server measures beside its counters, and all of it in Prometheus's text format. */
#pragma once

#include "lookup.rw.h"
#include "runtime/rpc/rw-rpc-server.h"

#include <stdatomic.h>

#define RW_N_LATENCY_BOUNDS 19
#define RW_MAX_REFUSAL_KIND 127

/* Any threads may use these. All zeros is how they start. */

typedef struct
{
  _Atomic guint64 counts[RW_N_LATENCY_BOUNDS + 1];
  _Atomic guint64 total; /* microseconds */
} RwHistogram;

typedef struct
{
  RwHistogram waiting, lookups;
  _Atomic guint64 refusals[RW_MAX_REFUSAL_KIND + 1];
} RwMetrics;

void rw_histogram_add (RwHistogram *self, gint64 microseconds);

GString *rw_metrics_print (const RwMetrics *self, const RwCounters *counters,
                           const RwHealth *health, RwRpcLoad load);
