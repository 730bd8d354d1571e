/** A module kind of our own. Its fields and both of its serializers are generated from this. */
namespace c acme

/** One table that several features share, each with an output of its own. */
struct SharedEmbeddingConfig {
  1: required i64 num_embeddings
  2: required i32 embedding_dim
  3: required list<string> features
  /** recwire takes a string field of this name to be the recorded device. */
  4: optional string device (json.null)
} (
  recwire.module = "shared_embedding",
  recwire.typename = "acme.SharedEmbedding",
)
