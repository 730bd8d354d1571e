/** What says which module a config belongs to, and how modules make a model. */
namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

/** A value encoded in the same protocol as the struct that holds it. */
typedef binary (json.embedded) Embedded

/** One module, as a serializer writes it. */
struct ModuleEnvelope {
  1: required string type_name (json.name = "typename")
  /** The struct that `type_name` names: see modules.thrift. */
  2: required Embedded metadata_dict
}

/** Several modules. Its ids follow ModuleEnvelope's, so the first field tells the two apart. */
struct ModuleSetEnvelope {
  /** Each ModuleEnvelope, by its path in the TorchRec model. */
  3: required map<string, Embedded> modules
  /**
   * The modules that each regroup reads; all pooled outputs for one that is not listed. Any other
   * module may have one input, which is the processor that its batch goes through.
   */
  4: optional map<string, list<string>> inputs
}
