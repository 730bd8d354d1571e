/** The largest shape that each tensor of a model takes, given limits on a batch. */
namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

/** What a dimension grows with. The numbers are Caffe2's. */
enum DimType {
  UNKNOWN = 0,
  CONSTANT = 1,
  /** max_batch */
  BATCH = 2,
  /** max_batch * the feature's own limit */
  BATCH_OF_FEATURE_MAX = 3,
  /** max_batch * max_ids */
  BATCH_OF_FEATURE_MAX_DEFAULT = 4,
  /** The feature's own limit. */
  FEATURE_MAX = 5,
  /** max_ids */
  FEATURE_MAX_DEFAULT = 6,
}

/** Limits on a batch. A feature may hold max_batch times its limit, spread over bags in any way. */
struct Bounds {
  /** Samples in a batch. */
  1: required i64 max_batch
  /** Ids a sample, for each feature with no limit of its own; unset for any number. */
  2: optional i64 max_ids (json.null)
  3: map<string, i64> max_ids_by_feature
}

enum ShapeRole {
  input = 0,
  weight = 1,
  intermediate = 2,
  output = 3,
}

struct Shape {
  1: required string name
  2: required ShapeRole role
  /** As NumPy and PyTorch name it. */
  3: required string dtype
  /** -1 where there is no bound. */
  4: required list<i64> dims
  5: required list<DimType> dim_types
}
