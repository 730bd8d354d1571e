/** What a model holds, takes and gives: `recwire inspect --json` prints it. */
include "device.thrift"
include "shapes.thrift"
include "sharding.thrift"
include "weights.thrift"

namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

struct ModuleDescription {
  1: required string path
  2: required string type_name (json.name = "typename")
}

struct FeatureDescription {
  1: required string name
  /** Whether the batch must hold a weight for each of its ids. */
  2: required bool is_weighted
  /** Its ids are below this: the rows of the smallest table that it reads. Unset for raw ids. */
  3: optional i64 rows (json.null)
  /** The most ids in a bag, where it has position weights. */
  4: optional i64 max_length (json.null)
  /** Set if it has raw ids: the weight that holds those that its id map knows. */
  5: optional string id_map
}

struct OutputDescription {
  1: required string name
  2: required string dtype
  3: required list<string> keys
  4: required list<i64> length_per_key
  /** Set if it is jagged: it has a row for each id of this feature, and not for each sample. */
  5: optional string jagged_feature
}

/** The size of the batch that a file stores for `recwire verify`. */
struct SampleDescription {
  1: required i64 bags
  2: required i64 ids
}

struct DeltaDescription {
  /** The revision that it applies to. */
  1: required string follows
  /** What it holds of each weight that changes. */
  2: required list<weights.Blob> rows
}

struct WeightPlacement {
  1: required string name
  /** Its size in the layout that a GPU reads. */
  2: required i64 bytes
  /** Whether it is in pinned host memory, and not in the GPU's own. */
  3: required bool is_pinned
}

/** Where a GPU finds each weight. */
struct GpuPlacement {
  1: required list<WeightPlacement> weights
  2: required i64 gpu_bytes
  3: required i64 pinned_bytes
}

struct ModelDescription {
  /** These two are unset for a model that did not come from a file. */
  1: optional string model_id (json.null)
  2: optional i64 file_bytes (json.null)
  /** The recorded device, as TorchRec spells it. */
  3: required string device
  4: required list<ModuleDescription> modules
  5: required list<FeatureDescription> features
  6: required list<OutputDescription> outputs
  7: required list<weights.Blob> blobs
  8: optional shapes.Bounds bounds (json.null)
  9: required list<shapes.Shape> bound_shapes (json.name = "shapes")
  /** The workspace of one context, at the bounds. */
  10: optional i64 context_bytes (json.null)
  11: required map<string, string> metadata
  /** The whole record, where it describes a GPU. */
  12: optional device.DeviceRecord gpu
  /** Unset for a whole model. */
  13: optional weights.ModelPart part
  /** Unset where none is stored. */
  14: optional SampleDescription sample
  /** A hash of the features, the outputs and their columns. No value changes it. */
  15: optional string identity
  /** Names the values, and counts the deltas since the export. Unset with the model id. */
  16: optional string revision
  17: optional i64 revision_number
  /** From a server that has reloaded: the model that it still answers for, if a request asks. */
  18: optional string previous_model_id
  /** Set for a delta, whose revision is the one that it makes. */
  19: optional DeltaDescription delta
  /** Set for a remote part that was cut by a plan. */
  20: optional sharding.FleetShard shard
  /** The same, for the model of previous_model_id. */
  21: optional sharding.FleetShard previous_shard
  /** Set for a model that is open on a GPU, and by `recwire inspect --gpu-memory`. */
  22: optional GpuPlacement placement
}
