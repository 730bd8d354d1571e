#pragma once

#include "runtime/file/rw-lease.h"
#include "runtime/shard/rw-shard-layout.h"

struct _RwModelShard
{
  gatomicrefcount references;
  RwModel *model; /* on `meta`, though its position weights have their values */
  RwShardLayout *layout;
  guint rank;
  RwDevice device;

  RwTableStore tables;      /* this rank's shards */
  GHashTable *table_shards; /* maps the model's tables to a GPtrArray of those, and owns them */
};

/* Returns: (nullable): a table of just @shard, under the whole table's name. @blob is that table in
 * @file. */
RwWeight *rw_table_shard_load (const RwTableShard *shard, const RwInputFile *file, RwLease *lease,
                               const RwBlob *blob, RwLoad load, GError **error);

/* Gives @weight, a vector of an id map, the whole of @blob. */
gboolean rw_id_vector_map (RwWeight *weight, const RwInputFile *file, RwLease *lease,
                           const RwBlob *blob, RwLoad load, GError **error);
