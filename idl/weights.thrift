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
}

enum WeightKind {
  /** Small, and read and checked when the file is opened. */
  PRELOAD = 0,
  /** An embedding table: last in the file, and mapped. */
  TABLE = 1,
}
