/** What everything.thrift includes. */
namespace c_glib Common
namespace cpp common
namespace java common
namespace py common

const i32 ORIGIN_X = -3

enum Unit {
  METRE = 1,
  FOOT = 2,
}

typedef list<string> Tags

struct Point {
  1: i32 x = ORIGIN_X
  2: i32 y
}

exception Unavailable {
  1: string reason
}

service Health {
  string ping()
}
