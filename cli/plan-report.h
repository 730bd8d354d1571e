#pragma once

#include "cli.h"

/* Lists each rank's shards if the plan is small or with @each_rank, and otherwise sums them up. */
void print_plan (const RwShardPlan *plan, const RwRankDescriptions *ranks, gboolean each_rank);
