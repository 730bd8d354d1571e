/** What `recwire serve` speaks. For its transports and protocols, see docs/serving.md. */
include "description.thrift"
include "weights.thrift"

namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

enum IntegerType {
  INT32 = 0,
  INT64 = 1,
}

struct PackedIntegers {
  1: required IntegerType type
  /** Little-endian. */
  2: required binary data
}

/** TorchRec's KeyedJaggedTensor. Bags are key-major: all of the first key's come first. */
struct PackedBatch {
  1: required list<string> keys
  2: required PackedIntegers values
  /** Of each bag. A batch has lengths, offsets, or both. */
  3: optional PackedIntegers lengths
  /** The running sum of the lengths, from 0. */
  4: optional PackedIntegers offsets
  /** A little-endian float32 for each value. */
  5: optional binary weights
  /** How many bags each key has. Unset, the keys share the bags equally. */
  6: optional list<i32> stride_per_key
  /** Which bag each sample reads: a row for each of inverse_keys, and a column for each sample. */
  7: optional PackedIntegers inverse_indices
  8: optional list<string> inverse_keys
}

/** What to do with an id that is outside its table. */
enum BadIdPolicy {
  ERROR = 0,
  SKIP = 1,
  ROW0 = 2,
}

struct LookupRequest {
  1: required PackedBatch batch
  /** If set, no other model may answer. */
  2: optional string model_id
  /** These two replace the server's own choice, for this request. */
  3: optional BadIdPolicy bad_ids
  4: optional bool truncate
  /** Only these outputs, in this order. The batch then needs only the features that they read. */
  5: optional list<string> outputs
  /** How long the client will wait. If the request is still queued after that, it is dropped. */
  6: optional i32 timeout_ms
  /** The largest frame that the client reads. Unset, it is Apache Thrift's 16,384,000 bytes. */
  7: optional i32 max_frame_bytes
  /** If set, no other revision may answer. A server keeps a few from before its latest delta. */
  8: optional string revision
  /** The id of the fleet's shard that must answer. A server of a shard answers no other request. */
  20: optional string shard_id
  /** Asks a whole model for what its remote part would give. `outputs` then names blocks. */
  21: optional bool as_blocks
}

struct PackedMatrix {
  1: required string name
  /** FP32, FP16 or BF16. */
  2: required weights.RowLayout layout
  3: required i64 rows
  4: required i64 columns
  /** Row-major and little-endian, with no padding. */
  5: required binary data
  /** Set if it is jagged: how many of the rows belong to each bag. */
  6: optional PackedIntegers lengths
}

struct LookupResponse {
  /** Of the model that answered. */
  1: required string model_id
  /** A whole model's outputs, or a remote part's pooled blocks, in the order of describe(). */
  2: required list<PackedMatrix> outputs
  /** How many ids were skipped or read as row 0, and how many bags were cut. */
  3: i64 bad_ids
  4: i64 truncated_bags
  5: weights.ModelPart part
  /** Of every value in this response, and how many deltas lie between it and the export. */
  6: string revision
  7: i64 revision_number
  20: optional string shard_id
}

/** Those below 100 are the C library's codes. */
enum RefusalKind {
  MALFORMED = 1,
  INVALID = 2,
  LIMIT = 3,
  NOT_FOUND = 4,
  SHAPE = 5,
  UNSUPPORTED = 6,
  /** The server's copy of some rows is damaged. Another server's may be sound. */
  CORRUPT = 7,
  DEVICE = 8,
  BAD_ID = 9,
  NO_MEMORY = 10,
  /** The request's timeout_ms passed before the server could start on it. */
  TIMEOUT = 14,
  /** The server's queue or memory is full. Retry after a pause, or on another server. */
  BUSY = 16,
  /** The request names another model than the one that is served. */
  WRONG_MODEL = 100,
  /** The request names a revision that the server no longer has, or does not have yet. */
  WRONG_REVISION = 101,
}

exception Refusal {
  1: required RefusalKind kind
  2: required string message
}

struct Health {
  /** Of the model that new requests get. */
  1: required string model_id
  /** The server is finishing the requests that it has, and takes no more. */
  2: required bool is_draining
  /** Why the last reload kept the old model; unset if it swapped, or if there has been none. */
  3: optional string reload_error
  /** Of the model that new requests get. */
  4: string identity
  5: string revision
  6: i64 revision_number
  /** The model from before the last reload, while its grace period lasts. */
  7: optional string previous_model_id
  /** Why a file in the folder of deltas has not been applied; unset if all have. */
  8: optional string delta_error
}

/** Since the server started. */
struct Counters {
  1: i64 uptime_ms
  /** Lookups that were answered, and the ids in them. */
  2: i64 lookups
  3: i64 ids
  4: i64 bad_ids
  5: i64 truncated_bags
  /** Lookups that got a Refusal. */
  6: i64 refusals
  /** Frames that held no Thrift message, or were past the limit. */
  7: i64 bad_frames
  8: i64 open_connections
  9: i64 accepted_connections
  /** Closed at once, because the server was at its limit. */
  10: i64 refused_connections
  /** Closed for being idle, or too slow. */
  11: i64 timed_out_connections
  12: i64 reloads
  13: i64 failed_reloads
  /** Deltas that were applied while it served, and the times that delta_error became a new one. */
  14: i64 deltas
  15: i64 refused_deltas
  /** Connections that ended for a bad certificate, or for not speaking TLS. */
  16: i64 tls_failures
}

service LookupService {
  /** What `recwire inspect --json` prints. */
  description.ModelDescription describe()
  LookupResponse lookup(1: LookupRequest request) throws (1: Refusal refusal)
  Health health()
  Counters counters()
}
