/** What the codecs' fuzzers decode: every construct that the tests' schemas have. */
include "../codegen/everything.thrift"
include "../codegen/extras.thrift"
include "../wire/samples.thrift"

struct Any {
  1: optional everything.Everything everything
  2: optional extras.Annotated extras
  3: optional samples.All all
  4: optional samples.Annotated annotated
  5: optional samples.Tree tree
  6: optional samples.Model model
  7: optional samples.Documents documents
  8: optional extras.ItemList items
}
