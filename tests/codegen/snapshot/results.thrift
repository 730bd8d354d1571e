/** What `recwire run` and `recwire bench --json` print. */
namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

/** A KeyedTensor. */
struct OutputValues {
  1: required list<string> keys
  2: required list<i64> length_per_key
  3: required list<list<double>> values
  /** Set if it is jagged: how many of the rows belong to each bag. */
  4: optional list<i64> lengths
}

struct RunResult {
  1: required map<string, OutputValues> outputs
}

typedef list<RunResult> RunResults

/** Batches of one kind, run one after another. Sizes are means. */
struct Measurement {
  1: required double samples
  2: required double ids
  3: required i64 calls
  4: required double samples_per_second
  5: required double p50_seconds
  6: required double p99_seconds
}

struct BenchResult {
  1: required string kernels
  2: required i32 threads
  3: required list<Measurement> measurements
}
