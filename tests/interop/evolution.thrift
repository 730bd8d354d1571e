/** One record in two releases. The tests read each one's bytes as the other. */
namespace c_glib Evolution
namespace cpp evolution
namespace java evolution
namespace py evolution

enum OldState {
  ON = 1,
  OFF = 2,
}

union OldChoice {
  1: i32 number
}

struct OldPart {
  1: i32 size
}

struct OldRecord {
  1: required string name
  2: i32 retired
  3: list<OldPart> parts
  4: OldState state
  5: OldChoice choice
  40: i32 last
}

enum NewState {
  ON = 1,
  OFF = 2,
  STANDBY = 3,
}

union NewChoice {
  1: i32 number
  2: string text
}

struct NewPart {
  1: i32 size
  2: optional list<string> labels
}

/** Drops field 2, and adds one of every wire type between fields that both releases have. */
struct NewRecord {
  1: required string name
  3: list<NewPart> parts
  4: NewState state
  5: NewChoice choice
  6: bool enabled = true
  7: i64 quota = 100
  8: optional i8 tiny
  9: optional i16 small
  10: optional double ratio
  11: optional binary token
  12: optional set<string> roles
  13: optional map<string, list<bool>> switches
  30: optional NewPart spare
  40: i32 last
}
