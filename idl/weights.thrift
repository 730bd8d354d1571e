/** How weights are stored. */
namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

/**
 * The bytes of one row, little-endian. A quantised value is scale * code + bias, and lower
 * columns take the lower bits of a byte.
 */
enum RowLayout {
  FP32 = 0,
  FP16 = 1,
  BF16 = 2,
  /** fp16 scale, fp16 bias, codes: FBGEMM's table-batched row. */
  INT8 = 3,
  INT4 = 4,
  INT2 = 5,
  /** Codes, fp32 scale, fp32 bias: FBGEMM's fused 8-bit row. */
  INT8_FUSED = 6,
  /** One integer: a slot of an id map. No table has it. */
  INT64 = 7,
}

enum WeightKind {
  /** Small, and read and checked when the file is opened. */
  preload = 0,
  /** An embedding table: last in the file, and mapped. */
  table = 1,
  /** A vector of an id map: before the tables, and mapped as they are. */
  id_map = 2,
}

/** What a file holds of its model. `recwire split` makes the two parts. */
enum ModelPart {
  whole = 0,
  /** Modules, shapes and preload blobs: it expands inverse indices and regroups. */
  compute = 1,
  /** Every weight: it gives a block of pooled bags for each lookup. */
  remote = 2,
  /** The rows that changed between two revisions. `recwire delta` makes one. */
  delta = 3,
}

/** One weight of a model. */
struct Blob {
  /** Its key in TorchRec's state_dict. */
  1: required string name
  2: required WeightKind kind
  /** A preload blob is one fp32 row. */
  3: required i64 rows
  4: required i32 dim
  5: required RowLayout layout
  /** Bytes from one row to the next. */
  6: required i64 row_stride
  /** rows * row_stride */
  7: required i64 bytes
  /** From the start of the file; unset where the weights are not stored. */
  8: optional i64 offset (json.null)
  /** XXH3-64 of its bytes. */
  9: optional i64 checksum (json.null)
  /** Format 2: a power of two. A checksum for each block of this many rows follows the rows. */
  10: optional i32 block_rows
  /** Where a shard starts in the table of this name. */
  20: optional i64 first_row
  21: optional i32 first_column
}
