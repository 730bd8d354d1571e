/** Types for the codecs' tests. */
namespace * samples (c.prefix = "sample")

enum Colour {
  RED = 1,
  GREEN = 2,
  INFRARED = -1,
}

typedef binary (json.embedded) Embedded

/** To this struct every field is unknown. */
struct Empty {}

struct Pair {
  1: optional i32 a
  2: optional i32 b
}

/** One optional field of each kind. */
struct All {
  1: optional bool flag
  2: optional i8 tiny
  3: optional i16 small
  4: optional i32 medium
  5: optional i64 large
  6: optional double real
  7: optional string text
  8: optional binary bytes
  9: optional uuid id
  10: optional Colour colour
  11: optional list<bool> flags
  12: optional set<i16> smalls
  13: optional map<string, i32> counts
  14: optional Pair pair
  15: optional list<i64> larges
  20: optional bool far
  21: optional list<double> reals
  22: optional map<i32, string> names
}

struct Nested {
  1: Pair inner
  2: i32 after
}

struct Shuffled {
  40: i8 high
  i8 negative
  1: i8 low
}

struct Table {
  1: required i32 rows
  2: string name
  3: Colour colour = Colour.GREEN
  4: list<string> tags = ["x"]
}

struct Model {
  1: required list<Table> tables
  2: optional map<string, Table> spares
}

struct Holder {
  1: required Table table
}

union Choice {
  1: i32 number
  2: string text
  3: Pair pair
}

union Outer {
  1: Choice inner
}

struct Choices {
  1: Choice spare
  2: required Choice needed
  3: optional list<Choice> many
  4: optional Outer outer
}

struct Tree {
  1: optional Tree only
  2: list<Tree> children
}

struct Point {
  1: required i32 x
  2: optional i32 y
  3: optional string label
} (json.tuple)

struct Annotated {
  1: required string type_name (json.name = "typename")
  2: optional double bound (json.null)
  3: optional map<string, i32> lengths (json.pairs)
  4: optional Point point
  5: optional Embedded inner
}

struct Wrapper {
  1: Embedded bare
  2: Embedded preset = "[]"
}

typedef list<All> Alls
typedef list<Colour> Colours
typedef list<double> Reals
typedef list<i64> Larges
typedef list<string> Texts
typedef map<string, Embedded> Documents
