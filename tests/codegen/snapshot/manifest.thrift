/** The head of a model file: see docs/file-format.md. */
include "batch.thrift"
include "device.thrift"
include "envelope.thrift"
include "shapes.thrift"
include "sharding.thrift"
include "weights.thrift"

namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

/** What the original model gave for one output. */
struct SampleOutput {
  /** FP32, FP16 or BF16. */
  1: required weights.RowLayout layout
  /** A row for each sample, with no padding. */
  2: required binary values
}

/** How far one weight is from the original model's. */
struct SampleWeight {
  /** The original's type, to which TorchRec rounds what it pools. */
  1: required weights.RowLayout original_layout
  /** No value has moved further than this by quantising or narrowing. */
  2: required double largest_error
}

/** A batch and the original model's outputs for it, which `recwire verify` replays. */
struct StoredSample {
  1: required batch.Batch input
  /** One for each of the model's outputs, in order. */
  2: required list<SampleOutput> outputs
  /** One for each of the manifest's blobs, in order. */
  3: required list<SampleWeight> blobs
}

/** The rows that take a model from one revision to the next. */
struct Delta {
  /** The revision that it applies to. The one that it makes is the manifest's. */
  1: required string follows
  /**
   * Two for each weight that changes, both with its name: the numbers of the rows, as rising INT64,
   * and then their new values.
   */
  2: required list<weights.Blob> blobs
}

struct Manifest {
  /**
   * XXH3-128, in hex, of this struct with an empty id: equal exports have equal ids. A part has the
   * id of its whole model, and applying a delta keeps it.
   */
  1: required string model_id
  /** A lone module has the empty path. */
  2: required envelope.ModuleSetEnvelope config
  3: required device.DeviceRecord recorded_device
  /** In file order: preload blobs, id maps, then tables. */
  4: required list<weights.Blob> blobs
  /** Whether every weight is stored. A compute part says no, and stores its preload blobs. */
  5: required bool has_weights
  6: required i64 file_bytes
  7: optional shapes.Bounds bounds
  8: list<shapes.Shape> bound_shapes
  9: map<string, string> metadata
  10: optional StoredSample sample
  /** Unset for a whole model. */
  11: optional weights.ModelPart part
  /** Names the values. Unset, it is the model id: no delta has changed them. */
  12: optional string revision
  /** How many deltas have been applied since the export. */
  13: optional i64 revision_number
  /** Set in a delta, which lists the weights of its model and stores none of them whole. */
  14: optional Delta delta
  /** Set in a remote part that was cut by a plan. Its tables' blobs are then their shards. */
  20: optional sharding.FleetShard shard
}
