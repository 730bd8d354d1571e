/** What recwire-gen takes beyond everything.thrift, and what is awkward to say in C. */
namespace c extra
namespace * ignored

/** Text that must stay in its comment: /* ??/ and a last backslash \ */
const string AWKWARD = "*/ ??/ \\ \u00e9\ud83d\ude00 \x001 %s"
const binary BYTES = "\xff\x00\x80"
const i64 LOWEST = -9223372036854775808
const i32 LOWEST_32 = -2147483648
const double NEGATIVE_ZERO = -0.0
const double TENTH = 0.1
const double EARLY = LATE
const i32 LATE = 7
const uuid ID = "00112233-4455-6677-8899-aabbccddeeff"
const map<list<i32>, Choice> BY_LIST = {[1, 2]: {"number": 3}, []: {}}
const list<Item> ITEMS = [{"name": "a"}, {}]

enum Nothing {}
enum Level { low = -2147483648, veryHigh = 1, alias = 1 (c.name = "SAME") }

typedef binary (json.embedded) Embedded
typedef list<Item> Items
typedef set<uuid> UuidSet
typedef list<Level> LevelList

struct Item {
  1: string name
  2: uuid id = ID
}

/** Has the name that list<Item> would. */
struct ItemList {
  1: list<Item> items
  2: list<Items> pages
}

union Choice {
  1: i32 number
  2: string text = "none"
}

struct Pair {
  1: string name
  2: i32 size
} (json.tuple)

struct Annotated {
  1: string type_name (json.name = "type\"name")
  2: optional double limit (json.null)
  3: map<string, i32> sizes (json.pairs)
  4: Pair pair
  5: Embedded inner
  6: map<Pair, set<list<i8>>> by_pair
  7: optional Choice choice
  8: optional Nothing nothing
}

/** Names that C, C++, the C library or generated code already use. */
struct Keywords {
  1: i32 int
  2: optional i32 int_
  3: optional string class
  4: bool has
  5: byte errno
  6: i16 linux
  7: i32 NULL
  8: i32 EXTRA_LATE
  9: Item ExtraItem
  10: Item parent
  11: i32 gint32
  12: i32 list
  13: optional i32 _Bool
}

service Idle {}

service Awkward extends Idle {
  void delete(1: i32 error, 2: i32 args)
  i32 size()
  Item base()
  oneway void assert()
}
