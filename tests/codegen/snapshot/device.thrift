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

/** The device that a model was saved for. */
struct DeviceRecord {
  1: required DeviceType type
  /** The 1 of `cuda:1`. */
  2: optional i32 id
}
