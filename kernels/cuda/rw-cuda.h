/* What the CUDA kernels are launched with. C fills these structs, and CUDA C++ reads them.
 *
 * Each kernel takes one of them by value, and every pointer in one is to the GPU's memory. All
 * that changes from call to call travels this way, so a captured launch needs nothing of the host.
 */
#pragma once

#include "kernels/rw-id-slots.h"
#include "kernels/rw-pool.h"

/* X (name, the type of its argument) */
#define RW_CUDA_KERNELS(X)              \
  X (rw_cuda_pool, RwCudaPool)          \
  X (rw_cuda_remap, RwCudaPool)         \
  X (rw_cuda_set_slots, RwCudaSetSlots) \
  X (rw_cuda_permute, RwCudaPermute)    \
  X (rw_cuda_sum_lengths, RwCudaScan)   \
  X (rw_cuda_write_offsets, RwCudaScan) \
  X (rw_cuda_permute_kjt, RwCudaPermuteKjt)

/* The shapes in which lookups can be launched; all give the same bits. The first is the default.
 * X (name, the members of RwCudaShape) */
#define RW_CUDA_VARIANTS(X)             \
  X (standard, 40, 3072, 1024, 0, true) \
  X (plain, 1, 1, 0, 0, false)          \
  X (packed, 96, 1, 0, 0, true)         \
  X (spread, 20, 6144, 1024, 0, true)   \
  X (prefetching, 40, 3072, 1024, 4096, true)
#define RW_CUDA_VARIANT_VARIABLE "RECWIRE_CUDA_VARIANT"

typedef struct
{
  uint32_t ids_per_group;  /* a group of lanes gets bags until it has about this many ids, */
  uint32_t least_warps;    /* unless that would leave fewer warps than this */
  uint32_t small_grid;     /* with no more warps than this, each prefetches all that it can */
  uint32_t prefetch_bytes; /* and with more, this much of its rows */
  bool starts_long_first;
} RwCudaShape;

#define RW_CUDA_WARP 32
#define RW_CUDA_BLOCK 128 /* threads, in every kernel */
#define RW_CUDA_WARPS (RW_CUDA_BLOCK / RW_CUDA_WARP)

/* int32 or int64 */
typedef struct
{
  const void *data;
  bool is_64_bit;
} RwCudaIndices;

/* A table on a GPU. A row's values come first and are padded to whole pieces, so that any dim is
 * read with aligned vectors. Scale and bias follow: as fp32 for 8-bit codes, else as fp16.
 * One more row, of zeros, follows the last.
 *
 * A lane loads one piece. The row's quads of columns are dealt round its pieces in turn, so that
 * neighbouring lanes hold neighbouring quads, and each store fills whole sectors of the output. */
typedef struct
{
  const uint8_t *data;
  uint64_t n_rows;
  uint32_t dim, stride;
  uint32_t scale_at;  /* bytes into a row */
  RwRowFormat format; /* never INT8_FUSED, which differs from INT8 only in a file */
} RwCudaTable;

/* A piece is 16 bytes, unless they would hold more values than a lane has sums for. */
#define RW_CUDA_LANE_VALUES(bits) ((bits) < 8 ? 16 : 128 / (bits))
#define RW_CUDA_LANE_BYTES(bits) (RW_CUDA_LANE_VALUES (bits) * (bits) / 8)
#define RW_CUDA_QUAD 4

/* Lanes pass each other the numbers of rows in 32 bits, that of the row of zeros among them. */
#define RW_CUDA_MAX_ROWS UINT32_MAX

/* Pooling. A group of 4 to 32 lanes pools a bag. A part is as many of one lookup's columns as a
 * group holds, which are all of them unless its rows have more pieces than a warp has lanes. */
#define RW_CUDA_MIN_LANES 4

typedef struct
{
  uint64_t offset; /* bytes into a row of the output */
  uint32_t slot;
  RwRowFormat format;
} RwCudaDestination;

typedef enum
{
  RW_CUDA_SUM,
  RW_CUDA_WEIGHTED_SUM,
  RW_CUDA_MAX,
} RwCudaMode;

typedef struct
{
  RwCudaTable table;
  RwCudaDestination first_destination; /* a copy, which saves waiting for one more load */
  const RwCudaDestination *destinations;
  const float *position_weights; /* nullable */
  uint64_t max_ids;              /* of the feature, in a whole batch */
  uint32_t n_destinations, n_positions;
  uint32_t lookup, slot;
  uint32_t first_piece, n_pieces; /* of this part; of a whole row */
  uint32_t lanes_log2;
  uint32_t layer; /* that has its ids, counting from 1; 0 if they are read as they come */
  RwCudaMode mode;
  bool mean, is_partial; /* as in RwPoolLookup */
  bool is_sequence, has_padding;
  bool is_plain;  /* its one destination takes whole quads of fp32 */
  bool is_pinned; /* its rows are in the host's memory, and are not prefetched */
} RwCudaPart;

/* An input whose ids are mapped to rows, or lose their padding, before they are pooled. The new ids
 * keep their places, in a layer of the workspace that no other input of the feature has. */
typedef struct
{
  RwIdSlots map; /* its raw_ids are nullable */
  int64_t padding_id;
  uint32_t slot, layer;
  bool has_padding;
} RwCudaRemap;

/* Each array has all the layers, one after another. Only padding needs the last two. */
typedef struct
{
  int64_t *ids;
  float *weights; /* nullable */
  uint64_t *ends; /* of each bag, whose ids have closed up */
} RwCudaLayers;

/* Where one call has a feature's bags. */
typedef struct
{
  uint32_t first_bag, n_bags;
  union
  {
    uint64_t first_inverse_index; /* or RW_CUDA_NO_INDICES */
    uint64_t n_rows;              /* that a sequence's outputs have */
  };
} RwCudaFeature;

#define RW_CUDA_NO_INDICES UINT64_MAX

typedef struct
{
  uint8_t *data;
  uint64_t stride;
} RwCudaOutput;

typedef union
{
  RwCudaFeature feature;
  RwCudaOutput output;
} RwCudaSlot;

/* As many as fit in a launch's 4 KB of arguments. */
#define RW_CUDA_MAX_SLOTS 240

/* A bag's place takes 31 of the bits by which faults are ranked. */
#define RW_CUDA_MAX_BAGS 0x7fffff00U

/* What the launches have met since it was last zeroed. */
typedef struct
{
  unsigned long long n_bad_ids, n_truncated_bags;
  uint64_t call; /* that met the fault below; 0 is none */
  uint64_t rank; /* of that fault within its call: higher is earlier */
  unsigned lock;

  RwPoolFault fault;
  uint32_t lookup, place; /* a bag, or the sample of a bad inverse index */
  int64_t value;          /* the id, index or count at fault */
  bool has_variable_stride;
} RwCudaReport;

/* Some parts' share of the grid. A warp takes a tile, which is a run of one part's samples. */
typedef struct
{
  uint32_t n_parts;
  uint32_t blocks_per_part; /* which cover the samples, and the bags of any one feature */
  uint32_t tile_size;       /* a power of two, up to 32; a tile still has a bag for each group */
  uint32_t prefetch_bytes;  /* of a tile's rows */
} RwCudaRegion;

/* Of each 32 pooled parts, this many can start first if their bags are long. */
#define RW_CUDA_EARLY_PARTS 4

/* The grid is the audit's blocks, and then the three regions in turn. The kernels trust no index
 * that they load. */
typedef struct
{
  const RwCudaPart *parts;
  RwCudaReport *report;
  uint32_t n_audit_blocks; /* which check every offset, if pooling does not read them all */
  RwCudaRegion early, pooled, sequences;
  uint32_t long_bag; /* a part may be early if its bags average more ids than this */

  /* For rw_cuda_remap, whose grid is this many blocks for each. */
  uint32_t blocks_per_remap;
  const RwCudaRemap *remaps;
  RwCudaLayers layers;

  RwCudaIndices ids, offsets;
  RwCudaIndices inverse_indices; /* its data is nullable */
  const float *weights;          /* nullable */
  uint64_t n_ids;
  uint32_t n_bags;
  uint32_t batch_size; /* under inverse indices; with none, a lookup gives a row for each bag */

  uint64_t call; /* tells this call's faults from those of the context's other calls; not 0 */
  RwPoolPolicy policy;
  bool has_variable_stride; /* only passed on to the report */

  const RwCudaSlot *stored_slots; /* nullable: stands in for @slots where those are too few */
  RwCudaSlot slots[RW_CUDA_MAX_SLOTS];
} RwCudaPool;

/* One block copies @slots to @target. */
typedef struct
{
  RwCudaSlot *target;
  uint32_t n_slots;
  RwCudaSlot slots[RW_CUDA_MAX_SLOTS];
} RwCudaSetSlots;

/* Permutation. A thread moves a unit, which is 16 bytes of a source row, for a band of rows. */
#define RW_CUDA_UNIT 16
#define RW_CUDA_BAND 4
#define RW_CUDA_MAX_MOVES 64

typedef struct
{
  const uint8_t *source;
  uint8_t *target;
  uint64_t source_stride, target_stride;
  uint64_t width;
  uint64_t first_unit; /* the units of the moves before it */
  RwRowFormat source_format, target_format;
} RwCudaMove;

/* The grid is blocks_per_band blocks for each band. */
typedef struct
{
  uint64_t n_rows, n_units;
  uint32_t blocks_per_band, n_moves;
  RwCudaMove moves[RW_CUDA_MAX_MOVES];
} RwCudaPermute;

/* Lengths to offsets. Each block takes a span of the lengths; the first kernel adds each span up,
 * and the second writes the offsets. A grid of one block needs only the second. */
#define RW_CUDA_MAX_SPANS 1024
#define RW_CUDA_SCAN_STEP ((uint64_t) RW_CUDA_BLOCK * 8)

typedef struct
{
  RwCudaIndices lengths;
  uint64_t n_lengths;
  uint64_t span;  /* a multiple of RW_CUDA_SCAN_STEP */
  uint64_t *sums; /* one for each block */
  uint64_t *offsets;
} RwCudaScan;

/* Permuting a KeyedJaggedTensor. Each row of the grid copies one key. */
#define RW_CUDA_MAX_KEYS 64

typedef struct
{
  uint64_t source_bag, target_bag, n_bags;
  uint64_t source_id, target_id, n_ids;
} RwCudaKeyCopy;

typedef struct
{
  RwCudaIndices ids, offsets;
  const float *weights; /* nullable */
  void *target_ids;
  uint64_t *target_offsets; /* the first is the caller's to zero */
  float *target_weights;
  RwCudaKeyCopy keys[RW_CUDA_MAX_KEYS];
} RwCudaPermuteKjt;
