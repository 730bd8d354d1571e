/** Generated with --lossless. */
namespace * half

struct Item {
  1: required i64 id
  2: string name
  3: i32 count = 7
  5: list<i32> sizes = [1]
  6: optional double price = 0.5
  7: Size size = { "width": 2 }
  8: optional list<bool> marks
  9: optional bool kept
}

struct Size {
  1: optional i32 width
  2: i32 height
} (json.tuple)

union Pick {
  1: i32 number
  3: string text
}

struct Basket {
  1: Pick pick
  2: i32 total
  3: optional list<Pick> picks
}

struct Nothing {}
