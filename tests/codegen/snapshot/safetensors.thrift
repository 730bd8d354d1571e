/** The JSON in safetensors files, which are not ours to define. */
include "envelope.thrift"

namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

struct SafetensorsEntry {
  1: required string dtype
  2: required list<i64> shape
  /** Begin and end, from the start of the data. */
  3: required list<i64> data_offsets
}

/** A header may also hold `__metadata__`, a map of strings. */
typedef map<string, SafetensorsEntry> SafetensorsHeader

/** The index of a sharded set. */
struct SafetensorsIndex {
  1: optional envelope.Embedded metadata
  /** The file that holds each tensor. */
  2: required map<string, string> weight_map
}
