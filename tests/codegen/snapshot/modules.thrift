/**
 * The embedding modules. Those from TorchRec have its field names in its written order, so that
 * their JSON is TorchRec's own.
 */
namespace c_glib Recwire (c.prefix = "rw")
namespace cpp recwire
namespace java recwire

enum DataType {
  FP32 = 0,
  FP16 = 1,
  BF16 = 2,
  INT64 = 3,
  INT32 = 4,
  INT8 = 5,
  UINT8 = 6,
  INT4 = 7,
  INT2 = 8,
  NFP8 = 9,
}

enum Pooling {
  SUM = 0,
  MEAN = 1,
  /** TorchRec has it, but no pooled module takes it. */
  NONE = 2,
}

/** TorchRec's EmbeddingBagConfig. */
struct TableConfig {
  1: required i64 num_embeddings
  2: required i32 embedding_dim
  3: string name
  4: DataType data_type = DataType.FP32
  /** An empty list means one feature, named as the table is. */
  5: list<string> feature_names
  /** Initial weights are uniform; a bound left unset is sqrt(1 / num_embeddings) from zero. */
  6: optional double weight_init_max (json.null)
  7: optional double weight_init_min (json.null)
  8: bool need_pos = false
  9: Pooling pooling = Pooling.SUM
}

/** Pools each feature from its table, into one matrix in table order. */
struct EbcConfig {
  1: required list<TableConfig> tables
  /** False ignores a batch's weights. Unset, a batch that has any is refused. */
  2: optional bool is_weighted (json.null, c.set_if_true)
  3: optional string device (json.null)
} (
  recwire.module = "ebc",
  recwire.typename = "torchrec.modules.embedding_modules.EmbeddingBagCollection",
)

/** Learned weights for the places in one feature's bags. */
struct PwConfig {
  1: required i32 max_feature_length
} (
  recwire.module = "pw",
  recwire.typename = "torchrec.modules.feature_processor_.PositionWeightedModule",
)

/** Position weights for several features. */
struct PwcConfig {
  1: required map<string, i32> max_feature_lengths (json.pairs)
} (
  recwire.module = "pwc",
  recwire.typename = "torchrec.modules.feature_processor_.PositionWeightedModuleCollection",
)

/**
 * A weighted EBC behind position weights. Its children are `_embedding_bag_collection`, and either
 * a collection at `_feature_processors` or a module at each `_feature_processors.<feature>`.
 */
struct FpEbcConfig {
  1: required bool is_fp_collection
  /** The features that have a module each; empty with a collection. */
  2: list<string> features
} (
  recwire.module = "fp_ebc",
  recwire.typename = "torchrec.modules.fp_embedding_modules.FeatureProcessedEmbeddingBagCollection",
)

/** Rearranges other modules' pooled blocks into one matrix for each group. */
struct RegroupConfig {
  1: required list<list<string>> groups
  /** The name of each group. */
  2: required list<string> keys
  3: optional DataType emb_dtype (json.null)
} (
  recwire.module = "regroup",
  recwire.typename = "torchrec.modules.regroup.KTRegroupAsDict",
)

/** A TableConfig that says for itself whether its ids carry weights. */
struct PeaTableConfig {
  1: required i64 num_embeddings
  2: required i32 embedding_dim
  3: string name
  4: DataType data_type = DataType.FP32
  5: list<string> feature_names
  6: optional double weight_init_max (json.null)
  7: optional double weight_init_min (json.null)
  8: bool need_pos = false
  9: Pooling pooling = Pooling.SUM
  /** Unset in every table, a batch that has weights is refused. Otherwise unset is false. */
  10: optional bool is_weighted (json.null, c.set_if_true)
}

struct EmbeddingGroup {
  1: required string name
  /** A feature that several tables read is named `feature@table`. */
  2: required list<string> features
}

/** Position weights that replace the input weights of the features that they list. */
struct PwPeaConfig {
  1: required map<string, i32> max_feature_lengths (json.pairs)
} (
  recwire.module = "pw_pea",
  recwire.typename = "recwire.PositionWeightedModulePEA",
)

/** Pools tables into one matrix for each group. The original's schema is unpublished. */
struct PeaConfig {
  1: required list<PeaTableConfig> tables
  2: required list<EmbeddingGroup> embedding_groups
  3: optional PwPeaConfig feature_processor (json.null)
  4: optional string device (json.null)
} (
  recwire.module = "pea",
  recwire.typename = "recwire.PooledEmbeddingArch",
)

/** Gives a row for each id, in an output for each feature. It ignores its tables' pooling. */
struct EcConfig {
  1: required list<TableConfig> tables
  2: optional string device (json.null)
} (
  recwire.module = "ec",
  recwire.typename = "torchrec.modules.embedding_modules.EmbeddingCollection",
)

/** PyTorch's nn.Embedding: a row for each id of the feature that its path names. */
struct EmbeddingConfig {
  1: required i64 num_embeddings
  2: required i32 embedding_dim
  3: DataType data_type = DataType.FP32
  /** It changes no result: the padding id gives its stored row. */
  4: optional i64 padding_idx (json.null)
  5: optional string device (json.null)
} (
  recwire.module = "embedding",
  recwire.typename = "torch.nn.modules.sparse.Embedding",
)

enum BagMode {
  sum = 0,
  mean = 1,
  max = 2,
}

/** PyTorch's nn.EmbeddingBag: it pools the feature that its path names. */
struct EmbeddingBagConfig {
  1: required i64 num_embeddings
  2: required i32 embedding_dim
  3: DataType data_type = DataType.FP32
  4: BagMode mode = BagMode.mean
  /** This id is left out of its bag, and out of a mean's count. */
  5: optional i64 padding_idx (json.null)
  /** Whether it is called with per_sample_weights. Unset, a sum refuses a batch that has weights. */
  6: optional bool is_weighted (json.null, c.set_if_true)
  7: optional string device (json.null)
} (
  recwire.module = "embedding_bag",
  recwire.typename = "torch.nn.modules.sparse.EmbeddingBag",
)

/** An id map that keeps its raw ids sorted. An id that it lacks reads its segment's last row. */
struct MchConfig {
  1: required i64 zch_size
  /** The segments share this many raw ids in equal runs. Any other id is dealt round them. */
  2: i64 input_hash_size = 9223372036854775807
  /** The first slot of each rank that trained it, and then zch_size; empty if it was not sharded. */
  3: list<i64> output_segments
  /** These two change no result. The policy is the name of its class in TorchRec. */
  5: string eviction_policy = "LFU_EvictionPolicy"
  6: i64 eviction_interval = 1
} (
  recwire.module = "mch",
  recwire.typename = "torchrec.modules.mc_modules.MCHManagedCollisionModule",
)

/** An id map that hashes. An id that it lacks reads the row at which its probe started. */
struct HashZchConfig {
  1: required i64 zch_size
  2: required i64 total_num_buckets
  3: i64 max_probe = 128
  /** The buckets share this many raw ids in equal runs; with 0, ids are dealt round them. */
  4: i64 input_hash_size = 0
  /** The first slot of each bucket, and then zch_size; empty if they are equal in size. */
  5: list<i64> output_segments
  6: bool inference_dispatch_div_train_world_size = false
  /** With opt-in, an id that it lacks reads one of this many rows at the end of its bucket. */
  7: i64 reserved_slots_per_bucket = 0
} (
  recwire.module = "hash_zch",
  recwire.typename = "torchrec.modules.hash_mc_modules.HashZchManagedCollisionModule",
)

/**
 * An EBC that takes raw ids. Its children are `_embedding_module`, and an id map at each
 * `_managed_collision_collection._managed_collision_modules.<name>`.
 */
struct McEbcConfig {
  /** The maps' names. The first maps the ids of the first table, whatever that is called. */
  1: required list<string> managed_collision_modules
} (
  recwire.module = "mc_ebc",
  recwire.typename = "torchrec.modules.mc_embedding_modules.ManagedCollisionEmbeddingBagCollection",
)

/** An EmbeddingCollection that takes raw ids, with children like those of McEbcConfig. */
struct McEcConfig {
  1: required list<string> managed_collision_modules
} (
  recwire.module = "mc_ec",
  recwire.typename = "torchrec.modules.mc_embedding_modules.ManagedCollisionEmbeddingCollection",
)

/** An EBC that holds fp32 rows, whatever its tables' data_type. Its optimiser is left out. */
struct FusedEbcConfig {
  /** Tables of one pooling and data_type must be next to one another. */
  1: required list<TableConfig> tables
  /** As in EbcConfig. */
  2: optional bool is_weighted (json.null)
  3: optional string device (json.null)
} (
  recwire.module = "fused_ebc",
  recwire.typename = "torchrec.modules.fused_embedding_modules.FusedEmbeddingBagCollection",
)

/** Position weights for the weighted modules that list it as their input. */
struct PwProcessorConfig {
  1: required map<string, i32> max_feature_lengths (json.pairs)
} (
  recwire.module = "pw_processor",
  recwire.typename = "torchrec.modules.feature_processor.PositionWeightedProcessor",
)
