/** Any Thrift IDL will do. The namespace gives the prefix of the C names. */
namespace c site

enum Source {
  DIRECT = 0,
  SEARCH = 1,
}

struct Visit {
  1: required i64 user
  2: list<string> pages
  3: Source source = Source.DIRECT
}
