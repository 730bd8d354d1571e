/** The head of a model file: see docs/file-format.md. */
include "device.thrift"
include "envelope.thrift"
include "shapes.thrift"
include "weights.thrift"

namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

struct Manifest {
  /** XXH3-128, in hex, of this struct with an empty id: equal models have equal ids. */
  1: required string model_id
  /** A lone module has the empty path. */
  2: required envelope.ModuleSetEnvelope config
  3: required device.DeviceRecord recorded_device
  /** In file order: preload blobs, then tables. */
  4: required list<weights.Blob> blobs
  5: required bool has_weights
  6: required i64 file_bytes
  7: optional shapes.Bounds bounds
  8: list<shapes.Shape> bound_shapes
  9: map<string, string> metadata
}
