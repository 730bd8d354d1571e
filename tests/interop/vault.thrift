/** The service that recwire and Apache's libraries call on one another. test_calls.py runs it. */
include "../codegen/common.thrift"
include "../codegen/everything.thrift"

namespace cpp vault
namespace java vault
namespace py vault

struct Key {
  1: i32 number
} (python.immutable = "")

/** Every type, and a map with each kind of key that `everything` lacks. */
struct Sample {
  1: optional everything.Everything every
  2: optional list<double> reals
  3: optional list<i64> integers
  4: optional list<string> texts
  5: optional list<binary> blobs
  6: optional map<i8, bool> by_tiny
  7: optional map<binary, double> by_blob
  8: optional map<Key, Key> by_struct
  9: optional map<list<i32> (python.immutable = ""), string> by_list
  10: optional map<set<string> (python.immutable = ""), i64> by_set
  11: optional map<map<i16, bool> (python.immutable = ""), i16> by_map
}

/** Its `ping` gives "vault". Each server also has a plain Health, whose `ping` gives "health". */
service Vault extends common.Health {
  /** Refuses a sample without `every`, with the code 400. */
  void keep(1: Sample sample) throws (1: everything.Refusal refusal)

  /** Gives the sample that was kept, and forgets it. */
  Sample take()

  /** Throws Unavailable("zero") if `b` is zero. */
  double divide(1: double a, 2: double b)
    throws (1: everything.Refusal refusal, 2: common.Unavailable unavailable)

  oneway void note(1: string text)
  string lastNote()
}
