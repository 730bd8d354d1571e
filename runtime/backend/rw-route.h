/* Sorting one lookup's ids by the shards of its table.
 *
 * Position weights become a weight for each id here, before an id leaves its place in the bag. */
#pragma once

#include "runtime/backend/rw-backend.h"

/* The bags that go to one shard, with ids that count from its first row. */
typedef struct
{
  gint64 first_row;
  gsize n_ids;
  gsize next_id; /* in @ids and @weights */
  gint64 *offsets, *ids;
  float *weights; /* nullable */
} RwBucket;

typedef struct
{
  const RwPlanLookup *lookup;
  const RwFeatureBags *bags;
  RwIntegers ids;
  const float *id_weights, *position_weights; /* nullable */
  guint64 n_rows;                             /* of the whole table */
  RwBucket *buckets;
  gsize n_buckets;
  gboolean is_by_row; /* each bucket takes some of the ids; if not, each takes all */
} RwRoute;

/* For the plan's lookup @index. The first rows of @buckets are all 0, or else rise from 0. */
RwRoute rw_route (const RwBackendSetup *setup, const RwBags *bags, gsize index, RwBucket *buckets,
                  gsize n_buckets);

/* Sets each bucket's n_ids. */
void rw_route_count_ids (RwRoute route);

/* Writes each bucket's offsets, and its ids and weights from its next_id on, which it advances. */
void rw_route_fill_buckets (RwRoute route);
