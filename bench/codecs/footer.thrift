/** The shape of a Parquet file's footer: many small structs, most of them nested. */
namespace * footer

enum Physical { BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTE_ARRAY }
enum Encoding { PLAIN = 0, RLE = 3, RLE_DICTIONARY = 8 }

struct Column {
  1: optional Physical physical
  3: optional i32 repetition
  4: required string name
  5: optional i32 n_children
}

struct Bounds {
  3: optional i64 n_nulls
  4: optional i64 n_distinct
  5: optional binary largest
  6: optional binary smallest
}

struct PageCount {
  1: required i32 page_kind
  2: required Encoding encoding
  3: required i32 n_pages
}

struct Layout {
  1: required Physical physical
  2: required list<Encoding> encodings
  3: required list<string> path
  4: required i32 compression
  5: required i64 n_values
  6: required i64 raw_size
  7: required i64 stored_size
  9: required i64 data_offset
  10: optional i64 index_offset
  11: optional i64 dictionary_offset
  12: optional Bounds bounds
  13: optional list<PageCount> page_counts
}

struct Chunk {
  1: optional string file_path
  2: required i64 offset
  3: optional Layout layout
}

struct RowGroup {
  1: required list<Chunk> chunks
  2: required i64 raw_size
  3: required i64 n_rows
}

struct File {
  1: required i32 version
  2: required list<Column> columns
  3: required i64 n_rows
  4: required list<RowGroup> row_groups
  6: optional string writer
}
