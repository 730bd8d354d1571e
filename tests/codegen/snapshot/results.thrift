/** What `recwire run` prints. */
namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

/** A KeyedTensor. */
struct OutputValues {
  1: required list<string> keys
  2: required list<i64> length_per_key
  3: required list<list<double>> values
}

struct RunResult {
  1: required map<string, OutputValues> outputs
}

typedef list<RunResult> RunResults
