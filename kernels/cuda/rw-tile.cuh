/* What a warp does before and after it pools, whatever the format of the rows: it finds its tile
 * and that tile's bags, and in the end it reports what was wrong with them. */
#pragma once

#include "kernels/cuda/rw-bags.cuh"

/* A bag, as pooling walks it. Both arrays can be read even if it is empty or has no weights. */
struct Walk
{
  const uint32_t *ids;
  const float *weights;
  uint32_t length;
  uint32_t longest; /* of the bags that the warp's groups pool at the same time */
};

/* A plain destination, from the first sample of a tile and the first quad of its part. */
struct Target
{
  uint8_t *data; /* NULL if the part has no such destination, or if that is not aligned */
  uint64_t stride;
  uint32_t n_quads, n_pieces;
};

/* It lies in shared memory, which leaves the registers to rows in flight. */
struct Tile
{
  Walk walks[RW_CUDA_WARP]; /* one for each sample, and then empty ones */

  /* The ids that are being pooled, once checked. Each lane writes one, and its group reads it. */
  uint32_t rows[RW_CUDA_WARP];
  float weights[RW_CUDA_WARP];

  Target target;
  uint32_t first_sample, n_samples;
  uint32_t n_bags; /* that it audits, which have the numbers of its samples */
  uint32_t longest;
  uint32_t n_pieces_left; /* in a row, from the part's first */
  uint32_t zero_row;
  uint32_t id_limit;       /* the least low word of an id that is bad */
  uint32_t has_high_words; /* 1 or 0 */
  bool has_weights;
  bool is_suspect[RW_CUDA_WARP]; /* whether each lane has met something to audit */
};

constexpr uint32_t NO_PART = UINT32_MAX; /* for a block that has no work */

/* Where a warp is in the grid. */
struct Seat
{
  uint32_t part;
  uint32_t first_sample, tile_size, prefetch_bytes;
};

RW_DEVICE bool
has_long_bags (const RwCudaPool &job, uint32_t part)
{
  RwCudaFeature feature = get_slot (job, job.parts[part].slot).feature;
  return count_ids (job, feature.first_bag, feature.n_bags)
         > uint64_t{ job.long_bag } * feature.n_bags;
}

/* Long bags that started last, or shared a warp, would finish with most of the GPU idle, and only
 * the GPU knows their lengths. So the grid begins with room for a few parts in small tiles, and
 * every warp works out the same answer to which those are.
 * Returns: a bit for each of the 32 parts from @first that has long bags. */
RW_DEVICE uint32_t
find_long_parts (const RwCudaPool &job, uint32_t first)
{
  uint32_t part = first + get_lane_in_warp ();
  return __ballot_sync (WHOLE_WARP, part < job.pooled.n_parts && has_long_bags (job, part));
}

RW_DEVICE uint32_t
find_early_part (const RwCudaPool &job, uint32_t index)
{
  uint32_t first = index / RW_CUDA_EARLY_PARTS * RW_CUDA_WARP, left = find_long_parts (job, first);
#pragma unroll
  for (uint32_t i = 1; i < RW_CUDA_EARLY_PARTS; i++)
    left &= i <= index % RW_CUDA_EARLY_PARTS ? left - 1 : left;
  return left != 0 ? first + __ffs (static_cast<int> (left)) - 1 : NO_PART;
}

RW_DEVICE bool
is_early (const RwCudaPool &job, uint32_t part)
{
  uint32_t bit = part % RW_CUDA_WARP;
  return job.early.n_parts > 0 && has_long_bags (job, part)
         && __popc (find_long_parts (job, part - bit) & ((1U << bit) - 1)) < RW_CUDA_EARLY_PARTS;
}

/* It loads the whole part, which brings that to the L1 cache at once. Reading it member by member
 * would wait for each of its sectors in turn. */
RW_DEVICE uint32_t
count_groups (const RwCudaPart *part)
{
  constexpr uint32_t N_WORDS = sizeof (RwCudaPart) / sizeof (uint32_t);
  static_assert (N_WORDS <= RW_CUDA_WARP, "each lane loads one word");
  uint32_t word = load<uint32_t> (part, lesser (get_lane_in_warp (), N_WORDS - 1));
  return RW_CUDA_WARP >> __shfl_sync (
             WHOLE_WARP, word, offsetof (RwCudaPart, lanes_log2) / sizeof word, RW_CUDA_WARP);
}

RW_DEVICE Seat
find_seat (const RwCudaPool &job, uint32_t warp)
{
  uint32_t early_at = job.n_audit_blocks;
  uint32_t pooled_at = early_at + job.early.n_parts * job.early.blocks_per_part;
  uint32_t sequences_at = pooled_at + job.pooled.n_parts * job.pooled.blocks_per_part;
  bool in_early = blockIdx.x < pooled_at, in_sequences = blockIdx.x >= sequences_at;
  const RwCudaRegion region = in_early ? job.early : in_sequences ? job.sequences : job.pooled;
  uint32_t block = blockIdx.x - (in_early ? early_at : in_sequences ? sequences_at : pooled_at);
  uint32_t index = block / region.blocks_per_part;
  uint32_t tile = (block - index * region.blocks_per_part) * RW_CUDA_WARPS;

  uint32_t part = in_early                ? find_early_part (job, index)
                  : in_sequences          ? job.pooled.n_parts + index
                  : is_early (job, index) ? NO_PART
                                          : index;
  if (part == NO_PART)
    return Seat{ NO_PART, 0, 0, 0 };

  /* A part with narrow rows may need larger tiles than the rest, and so fewer of its warps. */
  uint32_t size = greater (count_groups (&job.parts[part]), region.tile_size);
  uint64_t first_sample = uint64_t{ tile + warp } * size;
  return Seat{ part, static_cast<uint32_t> (lesser<uint64_t> (first_sample, RW_CUDA_MAX_BAGS)),
               size, region.prefetch_bytes };
}

RW_DEVICE bool
is_expanded (const RwCudaPart &part, RwCudaFeature feature)
{
  return !part.is_sequence && feature.first_inverse_index != RW_CUDA_NO_INDICES;
}

RW_DEVICE uint32_t
count_bags (const RwCudaPart &part, RwCudaFeature feature)
{
  return part.is_sequence ? feature.n_rows : feature.n_bags;
}

/* How many of @total samples or bags fall to a warp. */
RW_DEVICE uint32_t
count_in_tile (Seat seat, uint32_t total)
{
  return total > seat.first_sample ? lesser (total - seat.first_sample, seat.tile_size) : 0;
}

/* The bag that a sample reads: its own, or the one that the inverse indices name. */
RW_DEVICE uint64_t
choose_bag (const RwCudaPool &job, const RwCudaPart &part, RwCudaFeature feature, uint32_t sample)
{
  return is_expanded (part, feature)
             ? load_index (job.inverse_indices, feature.first_inverse_index + sample)
             : sample;
}

RW_DEVICE Walk
plan_walk (const RwCudaPool &job, const RwCudaPart &part, Bag bag)
{
  RwCudaIndices ids = find_ids (job, part);
  const void *first_id = static_cast<const uint32_t *> (ids.data) + (bag.first << ids.is_64_bit);
  if (bag.length == 0)
    first_id = job.parts;

  const void *weights = part.position_weights != nullptr ? part.position_weights : first_id;
  if (bag.length > 0 && part.position_weights == nullptr && part.mode == RW_CUDA_WEIGHTED_SUM)
    weights
        = bag.first
          + (part.has_padding ? job.layers.weights + (part.layer - 1) * job.n_ids : job.weights);
  return Walk{ static_cast<const uint32_t *> (first_id), static_cast<const float *> (weights),
               bag.length, bag.length };
}

RW_DEVICE Target
find_target (const RwCudaPool &job, const RwCudaPart &part, uint32_t first_sample)
{
  RwCudaOutput output = get_slot (job, part.first_destination.slot).output;
  uint8_t *data = output.data + part.first_destination.offset;
  if (!part.is_plain || !is_aligned (data, sizeof (float4)) || output.stride % sizeof (float4) != 0)
    return Target{};
  return Target{ data + first_sample * output.stride + part.first_piece * sizeof (float4),
                 output.stride, part.table.dim / RW_CUDA_QUAD - part.first_piece, part.n_pieces };
}

/* Lane i brings the bag of the tile's sample i. */
RW_DEVICE void
fill_tile (Tile &tile, const RwCudaPool &job, Seat seat, RwCudaFeature feature, uint32_t n_samples,
           Bag bag)
{
  const RwCudaPart &part = job.parts[seat.part];
  uint32_t lane = get_lane_in_warp (), longest = bag.length;
  Walk walk = plan_walk (job, part, bag);
#pragma unroll
  for (uint32_t distance = 1; distance < RW_CUDA_WARP; distance *= 2)
    {
      longest = greater (longest, __shfl_xor_sync (WHOLE_WARP, longest, distance));
      walk.longest = distance << part.lanes_log2 < RW_CUDA_WARP ? longest : walk.longest;
    }
  tile.walks[lane] = walk;

  if (lane == 0)
    {
      tile.target = find_target (job, part, seat.first_sample);
      tile.first_sample = seat.first_sample;
      tile.n_samples = n_samples;
      tile.n_bags = count_in_tile (seat, count_bags (part, feature));
      tile.longest = longest;
      tile.n_pieces_left = part.n_pieces - part.first_piece;
      tile.zero_row = part.table.n_rows;
      tile.has_high_words = find_ids (job, part).is_64_bit;
      tile.id_limit = lesser (tile.zero_row, tile.has_high_words ? UINT32_MAX : 1U << 31);
      tile.has_weights = part.mode == RW_CUDA_WEIGHTED_SUM;
    }
  __syncwarp ();
}

/* The ids from the start of the first of @n_bags lanes' bags to the end of the last. */
struct Span
{
  uint64_t first, end;
};

RW_DEVICE Span
span_bags (Bag bag, uint32_t n_bags)
{
  return Span{ __shfl_sync (WHOLE_WARP, bag.first, 0, RW_CUDA_WARP),
               __shfl_sync (WHOLE_WARP, bag.first + bag.length, n_bags - 1, RW_CUDA_WARP) };
}

/* Registers hold only a few rows in flight. A grid that is too small to make up for that asks the
 * cache for the rest, so that a long bag waits for memory once and not at every step. */
RW_DEVICE void
prefetch_rows (const RwCudaPool &job, const RwCudaPart &part, Span span, uint32_t n_bytes)
{
  constexpr uint32_t STEP = 64; /* what one access brings from the GPU's memory */
  constexpr uint32_t AT_ONCE = 4;
  const RwCudaTable table = part.table;
  const RwCudaIndices ids = find_ids (job, part);
  const uint64_t end = lesser (span.end, span.first + n_bytes / table.stride);
#pragma unroll 1
  for (uint64_t place = span.first + get_lane_in_warp (); place < end;
       place += uint64_t{ AT_ONCE } * RW_CUDA_WARP)
    {
      uint32_t rows[AT_ONCE];
#pragma unroll
      for (uint64_t i = 0; i < AT_ONCE; i++)
        rows[i] = load<uint32_t> (ids.data, lesser (place + i * RW_CUDA_WARP, end - 1)
                                                << ids.is_64_bit);
#pragma unroll 1
      for (uint32_t at = 0; at < table.stride + STEP - 1; at += STEP)
#pragma unroll
        for (uint64_t i = 0; i < AT_ONCE; i++)
          if (place + i * RW_CUDA_WARP < end && rows[i] < table.n_rows)
            prefetch (step_over (table.data, rows[i], table.stride)
                      + lesser (at, table.stride - 1));
    }
}

/* Whether this lane's share of @span has a bad id. */
RW_DEVICE bool
has_bad_id (const RwCudaPool &job, const RwCudaPart &part, Span span)
{
  bool found = false;
#pragma unroll 1
  for (uint64_t place = span.first + get_lane_in_warp (); place < span.end; place += RW_CUDA_WARP)
    found |= load_index (find_ids (job, part), place) >= part.table.n_rows;
  return found;
}

/* A bag is audited once, by the lane of its own number, however many samples read it. Under inverse
 * indices, pooling has therefore not seen the bags that are this warp's to audit. */
RW_DEVICE void
audit_tile (const RwCudaPool &job, const RwCudaPart &part, const Tile &tile, bool is_suspect)
{
  const RwCudaFeature feature = get_slot (job, part.slot).feature;
  uint32_t lane = get_lane_in_warp (), place = tile.first_sample + lane, n_bags = tile.n_bags;
  Bag bag = lane < n_bags ? find_bag (job, part, feature, place) : Bag{};
  if (is_expanded (part, feature) && n_bags > 0)
    is_suspect = has_bad_id (job, part, span_bags (bag, n_bags)) || bag.is_broken || bag.is_long;
  is_suspect = __any_sync (WHOLE_WARP, is_suspect);

  Finding finding = place == 0 ? audit_totals (job, part, feature) : Finding{};
  uint64_t chosen = lane < tile.n_samples ? choose_bag (job, part, feature, place) : 0;
  if (lane < tile.n_samples && chosen >= count_bags (part, feature) && finding.fault == RW_POOL_OK)
    finding = Finding{ RW_POOL_FAULT_BAD_INVERSE_INDEX, chosen };
  if (is_suspect && finding.fault == RW_POOL_OK)
    finding = audit_bag (job, part, bag);
  if (finding.fault != RW_POOL_OK)
    report_fault (job, part.lookup, finding.fault, place, finding.value);
}
