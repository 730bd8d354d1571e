/** Where a model's weights live. */
namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

enum DeviceType {
  CPU = 0,
  CUDA = 1,
  /** Shapes only: no weight is allocated or read. */
  META = 2,
}

/** A GPU's compute capability: 9.0 for an H100. */
struct Capability {
  1: required i32 major
  2: required i32 minor
}

/** The device that a model was saved for. */
struct DeviceRecord {
  1: required DeviceType type
  /** The 1 of `cuda:1`. */
  2: optional i32 id
  /** These two describe a GPU, and are both set or both unset. */
  3: optional Capability capability
  4: optional string name
  /** For later keys. Readers keep those that they do not know. */
  5: optional map<string, string> properties
}
