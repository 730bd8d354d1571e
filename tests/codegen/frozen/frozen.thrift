/**
 * frozen.rw.h and frozen.rw.c are what recwire-gen 1.0 made of this file. They stand for the code
 * that users have generated and kept: never regenerate or edit them.
 */
namespace c frozen

enum Kind { PLAIN, FANCY = -3 }

union Value {
  1: i64 number
  2: binary bytes
}

struct Span {
  1: i16 start
  2: i8 step = 1
} (json.tuple)

struct Record {
  1: required string name (json.name = "title")
  2: optional double weight (json.null)
  3: Kind kind = Kind.FANCY
  4: list<Value> values
  5: map<string, set<i32>> index (json.pairs)
  6: optional Span span
  7: bool flag = true
  8: optional uuid id
}

exception Missing {
  1: string name
}

service Store {
  i32 count(1: Record record) throws (1: Missing missing)
}
