/** A model's input. */
namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

/** Which stored bag each sample reads, so that samples can share bags. */
struct InverseIndices {
  1: required list<string> keys
  /** A row for each key, and a column for each sample. */
  2: required list<list<i32>> rows
} (json.tuple)

/** TorchRec's KeyedJaggedTensor. Bags are key-major: all of the first key's come first. */
struct Batch {
  1: required list<string> keys
  /** Of each bag. A batch has lengths, offsets, or both. */
  2: optional list<i32> lengths
  /** The running sum of the lengths, from 0. */
  3: optional list<i64> offsets
  4: required list<i64> values
  /** One for each value; they are rounded to float32. */
  5: optional list<double> weights
  /** A key has as many bags as its list adds up to. Unset, the keys share the bags equally. */
  6: optional list<list<i32>> stride_per_key_per_rank
  7: optional InverseIndices inverse_indices
}

/** In a batch file, it stands for one batch: those that a model takes side by side, joined by key. */
struct JoinedBatch {
  1: required list<Batch> join
}

typedef list<Batch> BatchList
