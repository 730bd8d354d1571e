/** A uuid in each place that it can stand. Apache Thrift 0.17 cannot read this file. */
struct Uuids {
  1: optional uuid one
  2: optional list<uuid> many
  3: optional map<uuid, uuid> pairs
}

struct Unaware {
  4: i8 after
}
