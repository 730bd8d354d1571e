/**
 * Every construct that Apache Thrift 0.17 also takes, for Python, C++ and Java.
 * extras.thrift has the rest.
 */
include "common.thrift"
cpp_include "<cstdint>"

namespace c_glib Every
namespace cpp everything
namespace java everything
namespace py everything

/** Values are declared, implicit, hexadecimal and negative. */
enum Colour {
  /** The first. */
  RED,
  GREEN = 5 (label = "green"),
  BLUE,
  INFRARED = -2,
  WHITE = 0x7fffffff,
}

typedef i64 Timestamp
typedef Timestamp Deadline
typedef map<string, list<double>> Series
typedef common.Point Position

const bool ENABLED = true
const i8 SMALLEST = -128
const i16 PORT = 0x2382
const i32 ANSWER = 42
const i64 BIG = 9007199254740993
const double RATIO = 2.5e-3
const double WHOLE = 3
const string GREETING = 'say "héllo"\n'
const binary MAGIC = "RW"
const Colour FAVOURITE = Colour.BLUE
const list<i32> PRIMES = [2, 3, 5, ANSWER]
const set<string> ROLES = ["admin"]
const map<Colour, list<string>> NAMES = {Colour.RED: ["red", "rot"], Colour.BLUE: []}
const common.Point CORNER = {"x": 1, "y": 2}

struct Empty {}

/** One field of each base type. */
struct Scalars {
  1: bool flag
  2: i8 tiny
  3: i16 small
  4: i32 medium
  5: i64 large
  6: double real
  7: string text
  8: binary data
  9: Colour colour
  10: Deadline deadline
}

struct Containers {
  1: list<bool> flags
  2: list<i8> tinies
  3: list<i16> smalls
  4: list<i32> mediums
  5: list<i64> larges
  6: list<double> reals
  7: list<binary> blobs
  8: set<string> words
  9: list<set<i32>> groups
  10: map<string, i32> counts
  11: map<i64, common.Point> points
  12: map<Colour, list<Colour>> mixes
  13: map<bool, map<i16, string>> nested
  14: map<double, binary> by_real
  15: Series series
  16: common.Tags tags
  17: list<Empty> empties
}

/** Requiredness and defaults. */
struct Defaults {
  1: required i32 id
  2: optional string nickname
  3: optional i32 retries = 3
  4: bool active = true
  5: double ratio = RATIO
  6: string greeting = GREETING
  7: Colour colour = Colour.GREEN
  8: list<i32> primes = [2, 3, 5]
  9: map<string, i64> limits = {"depth": 64}
  10: Position position = {"y": 7}
  11: common.Unit unit = common.Unit.FOOT
}

/** Ids that are out of order, and far enough apart to need compact's long form. */
struct Sparse {
  300: optional bool far
  1: optional bool near
  32767: optional i32 last
  17: optional Empty nothing
}

/** Numbered -1 and -2. */
struct Implicit {
  string first
  i32 second
  1: i32 explicit_one
}

union Shape {
  1: double radius
  2: common.Point corner
  3: list<common.Point> outline
  4: string label
}

/** Recursive, directly and through a struct that is declared later. */
struct Tree {
  1: string name
  2: list<Tree> children
  3: optional Tree & twin
  4: list<Leaf> leaves
}

struct Leaf {
  1: i32 weight
}

exception Refusal {
  1: i32 code
  2: string why
} (severity = "high")

struct Everything {
  1: required Scalars scalars
  2: optional Containers containers
  3: optional Defaults defaults
  4: optional Sparse sparse
  5: optional Implicit implicit_ids
  6: list<Shape> shapes
  7: optional Tree tree
  8: optional Refusal refusal
}

/** Each kind of function. */
service Calculator extends common.Health {
  /** Adds two numbers. */
  i32 add(1: i32 a, 2: i32 b = 10),
  double divide(1: double a, 2: double b) throws (1: Refusal refusal, 2: common.Unavailable down),
  Everything echo(1: required Everything value);
  list<string> split(1: string text)
  void reset() throws (1: Refusal refusal)
  oneway void note(1: string text)
}
