/** Which rank holds which part of each table: see docs/sharding.md. */
include "weights.thrift"

namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

enum Sharding {
  /** One rank holds the whole table. */
  table = 0,
  /** Each shard is a range of rows. */
  row = 1,
  /** Each shard is a range of every row's columns. */
  column = 2,
  /** Every rank holds the whole table, and pools its own batch from it. */
  replicated = 3,
}

/** From start up to, but without, stop. */
struct ShardRange {
  1: required i64 start
  2: required i64 stop
} (json.tuple)

struct Shard {
  1: required i32 rank
  /** Each of these is all of them if it is unset. */
  2: optional ShardRange rows
  3: optional ShardRange columns
}

struct ShardedTable {
  /** Its key in TorchRec's state_dict. */
  1: required string name
  /** The shape that the plan was made for. */
  2: required i64 rows
  3: required i32 dim
  4: required Sharding sharding
  /** How many rows a sample is expected to read. It changes only what is reported. */
  5: optional double lookups
  /** In any order. A replicated table has none. */
  6: optional list<Shard> shards
}

struct ShardPlan {
  1: required i32 ranks
  /** The most bytes of weights that a rank may hold. */
  2: optional i64 memory
  /** Every table that the model reads. */
  3: required list<ShardedTable> tables
}

/** Which server of a fleet a remote part is for: see docs/fleets.md. */
struct FleetShard {
  /** It holds what the plan gives this rank. */
  1: required i32 rank
  /** Tells it from every other shard, of this plan or another. Each lookup must name it. */
  2: required string id
  3: required ShardPlan plan
}

struct ShardDescription {
  1: required string table_name
  2: required Sharding sharding
  3: required ShardRange rows
  4: required ShardRange columns
  5: required weights.RowLayout layout
  6: required i64 bytes
  /** The rows, and their bytes, that it expects to read for a sample of any rank's batch. */
  7: required double lookups
  8: required double bytes_read
}

/** What one rank holds under a plan. */
struct RankDescription {
  1: required list<ShardDescription> shards
  /** Of its shards, and of the position weights and id maps, which every rank holds. */
  2: required i64 bytes
  3: required double lookups
  4: required double bytes_read
}

typedef list<RankDescription> RankDescriptions
