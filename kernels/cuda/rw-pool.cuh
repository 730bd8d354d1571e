/* Lookups: a whole plan in one launch.
 *
 *   warp   one tile: a run of samples of one part of one lookup
 *   group  one bag at a time: its lanes fetch that many ids at once, and show them to each other
 *   lane   one piece of each row, and the sums of its columns
 *
 * The groups of a warp step together, to the end of their longest bag. Rows are added in the bag's
 * order, so results do not depend on the launch or on the GPU.
 *
 * The loops are compiled for each format and mode, and a warp branches once to its own. A model
 * that mixes them thus needs no more launches than one that does not.
 *
 * No load in those loops depends on a condition, since the compiler would then wait for each before
 * it issued the next. A lane with nothing to read reads the row of zeros, which stays cached. */
#pragma once

#include "kernels/cuda/rw-piece.cuh"
#include "kernels/cuda/rw-tile.cuh"

/* What one thread works on. */
struct Work
{
  const RwCudaPool &job;
  const RwCudaPart &part;
  Tile &tile;
  uint32_t lanes, n_groups;
  uint32_t lane, group;
};

/* An id as it was loaded. Nothing looks at it until it is needed, so nothing waits for it. */
struct Entry
{
  uint32_t low, high;
  float weight;
};

/* A lane past the end of the row goes through the motions on its part's first piece. */
RW_DEVICE bool
has_piece (const Work &work)
{
  return work.lane < work.tile.n_pieces_left;
}

/* A lane's piece of every row. */
template <typename P> struct Column
{
  const uint8_t *pieces, *pairs;
  uint32_t stride;

  __device__ __forceinline__ explicit Column (const Work &work)
  {
    const RwCudaPart &part = work.part;
    uint32_t piece = part.first_piece + (has_piece (work) ? work.lane : 0);
    pieces = part.table.data + piece * P::N_BYTES;
    stride = part.table.stride;
    pairs = part.table.data + part.table.scale_at;
  }

  __device__ __forceinline__ void
  read (P &piece, uint32_t row) const
  {
    piece.read (step_over (pieces, row, stride), step_over (pairs, row, stride));
  }
};

/* Past the end of the bag, it fetches the last id again. */
template <bool IS_WEIGHTED>
RW_DEVICE Entry
fetch_entry (const Tile &tile, uint32_t bag, uint32_t position)
{
  const Walk walk = tile.walks[bag];
  position = lesser (position, walk.length > 0 ? walk.length - 1 : 0);
  const uint32_t *id = walk.ids + (position << tile.has_high_words);
  return Entry{ load<uint32_t> (id), load<uint32_t> (id + tile.has_high_words),
                IS_WEIGHTED ? load<float> (walk.weights, position) : 1 };
}

/* Checks each lane's id, and shows it to the other lanes. One that is missing or skipped becomes
 * the row of zeros, with a weight of 0. */
template <bool IS_WEIGHTED>
RW_DEVICE void
post_entry (const Work &work, Entry entry, bool is_in_bag)
{
  Tile &tile = work.tile;
  const uint32_t own = get_lane_in_warp ();
  bool is_bad = entry.low >= tile.id_limit || entry.high * tile.has_high_words != 0;
  bool counts = is_in_bag && (!is_bad || work.job.policy.bad_ids == RW_POOL_BAD_ID_ROW0);
  if (is_in_bag && is_bad)
    tile.is_suspect[own] = true;

  __syncwarp ();
  tile.rows[own] = !counts ? tile.zero_row : is_bad ? 0 : entry.low;
  if (IS_WEIGHTED)
    tile.weights[own] = !counts ? 0 : tile.has_weights ? entry.weight : 1;
  __syncwarp ();
}

template <unsigned N_VALUES>
RW_DEVICE void
store_plainly (const Work &work, uint32_t bag, const float (&values)[N_VALUES])
{
  const Target target = work.tile.target;
  uint8_t *row = target.data + bag * target.stride;
  uint32_t quad = work.lane;
#pragma unroll
  for (unsigned i = 0; i < N_VALUES; i += RW_CUDA_QUAD, quad += target.n_pieces)
    if (i == 0 || quad < target.n_quads)
      store (row, quad, float4{ values[i], values[i + 1], values[i + 2], values[i + 3] });
}

/* Means, and any number of destinations, of any type and alignment. The values move down a quad at
 * each turn, so that one copy of the loop's body serves them all. */
template <unsigned N_VALUES>
RW_DEVICE void
store_anyhow (const Work &work, uint32_t bag, float (&values)[N_VALUES])
{
  const RwCudaPart &part = work.part;
  const uint32_t length = work.tile.walks[bag].length;
#pragma unroll 1
  for (uint32_t column = (part.first_piece + work.lane) * RW_CUDA_QUAD; column < part.table.dim;
       column += part.n_pieces * RW_CUDA_QUAD)
    {
      if (part.mean && length > 1)
        {
#pragma unroll
          for (unsigned i = 0; i < RW_CUDA_QUAD; i++)
            values[i] /= static_cast<float> (length);
        }

#pragma unroll 1
      for (uint32_t i = 0; i < part.n_destinations; i++)
        {
          RwCudaDestination to = part.destinations[i];
          RwCudaOutput output = get_slot (work.job, to.slot).output;
          uint8_t *row = output.data + (work.tile.first_sample + bag) * output.stride + to.offset;
          store_quad (row + uint64_t{ column } * get_value_size (to.format), to.format, values,
                      part.table.dim - column);
        }

#pragma unroll
      for (unsigned i = RW_CUDA_QUAD; i < N_VALUES; i++)
        values[i - RW_CUDA_QUAD] = values[i];
    }
}

/* Adds the N rows that were posted from lane @first on; or fewer, if half of them would cover the
 * @count that are left. */
template <unsigned N, typename Result>
RW_DEVICE void
add_rows (const Tile &tile, const Column<typename Result::Row> &column, uint32_t first,
          uint32_t count, Result &result)
{
  if constexpr (N > 1)
    if (count <= N / 2)
      return add_rows<N / 2> (tile, column, first, count, result);

  typename Result::Row pieces[N];
#pragma unroll
  for (unsigned i = 0; i < N; i++)
    column.read (pieces[i], tile.rows[first + i]);

  /* The compiler interleaves loads with arithmetic that waits for them, unless a branch that it
   * cannot foresee lies between the two. */
  __syncwarp ();
  if (N > 2 && !__any_sync (WHOLE_WARP, count > 0))
    return;
#pragma unroll
  for (unsigned i = 0; i < N; i++)
    result.add (pieces[i], Result::IS_WEIGHTED ? tile.weights[first + i] : 1);
}

/* In each round, every group pools one bag. Ids are fetched a step ahead of their rows, from the
 * next round's bag if this one has no more. */
template <typename Result>
RW_DEVICE void
pool_bags (const Work &work)
{
  constexpr bool IS_WEIGHTED = Result::IS_WEIGHTED;
  const Tile &tile = work.tile;
  const Column<typename Result::Row> column (work);
  Entry next = fetch_entry<IS_WEIGHTED> (tile, work.group, work.lane);
#pragma unroll 1
  for (uint32_t round = 0, bag = work.group; round < tile.n_samples;
       round += work.n_groups, bag += work.n_groups)
    {
      Result result;
      uint32_t position = 0;
#pragma unroll 1
      do
        {
          post_entry<IS_WEIGHTED> (work, next, position + work.lane < tile.walks[bag].length);
          uint32_t n_left = tile.walks[round].longest - position;
          uint32_t count = lesser (n_left, work.lanes);
          position = n_left > count ? position + count : 0;
          next = fetch_entry<IS_WEIGHTED> (
              tile, (bag + (position > 0 ? 0 : work.n_groups)) % RW_CUDA_WARP,
              position + work.lane);

#pragma unroll 1
          for (uint32_t first = 0; first < count; first += Result::IN_FLIGHT)
            add_rows<Result::IN_FLIGHT> (tile, column, work.group * work.lanes + first,
                                         count - first, result);
          if (position % BIAS_RUN == 0)
            result.end_run ();
        }
      while (position > 0);

      result.end_bag (work.part);
      if (!has_piece (work) || bag >= tile.n_samples)
        continue;
      if (tile.target.data != nullptr && !work.part.mean)
        store_plainly (work, bag, result.values);
      else
        store_anyhow (work, bag, result.values);
    }
}

/* Bags of one id at most, which sequences are too, have nothing to add up. So the rows that a lane
 * has in flight are those of this many rounds. */
constexpr uint32_t ROUNDS_AT_ONCE = 4;
static_assert (ROUNDS_AT_ONCE <= RW_CUDA_MIN_LANES, "those rounds are within the tile");

template <typename P>
RW_DEVICE void
copy_rows (const Work &work)
{
  const Tile &tile = work.tile;
  const uint32_t own = get_lane_in_warp ();
  const Column<P> column (work);
  post_entry<true> (work, fetch_entry<true> (tile, own, 0), tile.walks[own].length > 0);
#pragma unroll 1
  for (uint32_t round = 0; round < tile.n_samples; round += ROUNDS_AT_ONCE * work.n_groups)
    {
      P pieces[ROUNDS_AT_ONCE];
      uint32_t bag = round + work.group;
#pragma unroll
      for (uint32_t i = 0; i < ROUNDS_AT_ONCE; i++)
        column.read (pieces[i], tile.rows[bag + i * work.n_groups]);
      __syncwarp ();
#pragma unroll
      for (uint32_t i = 0; i < ROUNDS_AT_ONCE; i++, bag += work.n_groups)
        {
          Sum<P, true> sum;
          sum.add (pieces[i], tile.weights[bag]);
          sum.end_run ();
          if (has_piece (work) && bag < tile.n_samples)
            store_plainly (work, bag, sum.values);
        }
    }
}

/* Quantised rows are scaled in any case, so they would gain little from loops without weights. */
template <typename P>
RW_DEVICE void
pool_in_mode (const Work &work)
{
  const Tile &tile = work.tile;
  if (work.part.mode == RW_CUDA_MAX)
    pool_bags<Largest<P>> (work);
  else if (tile.longest <= 1 && tile.target.data != nullptr
           && tile.n_samples > ROUNDS_AT_ONCE / 2 * work.n_groups)
    copy_rows<P> (work);
  else if (P::IS_QUANTISED || tile.has_weights)
    pool_bags<Sum<P, true>> (work);
  else
    pool_bags<Sum<P, false>> (work);
}

/* X (format, the bits of a value) */
#define RW_CUDA_FORMATS(X) \
  X (FP32, 32) X (FP16, 16) X (BF16, 16) X (INT8, 8) X (INT4, 4) X (INT2, 2)

RW_DEVICE void
pool_tile (const RwCudaPool &job, const RwCudaPart &part, Tile &tile)
{
  const uint32_t own = get_lane_in_warp (), lanes = 1U << part.lanes_log2;
  const uint32_t n_groups = RW_CUDA_WARP >> part.lanes_log2, group = own >> part.lanes_log2;
  const Work work = { job, part, tile, lanes, n_groups, own & (lanes - 1), group };
  switch (part.table.format)
    {
#define POOL_IN_FORMAT(format, bits)                     \
  case RW_ROW_##format:                                  \
    pool_in_mode<Piece<RW_ROW_##format, (bits)>> (work); \
    break;
      RW_CUDA_FORMATS (POOL_IN_FORMAT)
    default:
      break;
    }
}

/* Eight blocks on a multiprocessor leave each thread 64 registers, which are enough only as sm_90
 * is compiled. Seven leave it 72. */
#if __CUDA_ARCH__ == 900
#define RW_CUDA_RESIDENT_BLOCKS 8
#else
#define RW_CUDA_RESIDENT_BLOCKS 7
#endif

RW_KERNEL
__launch_bounds__ (RW_CUDA_BLOCK, RW_CUDA_RESIDENT_BLOCKS)
    rw_cuda_pool (const __grid_constant__ RwCudaPool job)
{
  if (blockIdx.x < job.n_audit_blocks)
    return audit_offsets (job);

  __shared__ Tile tiles[RW_CUDA_WARPS];
  const uint32_t warp = share (threadIdx.x / RW_CUDA_WARP);
  Tile &tile = tiles[warp];
  const Seat seat = find_seat (job, warp);
  if (seat.part == NO_PART)
    return;

  const RwCudaPart &part = job.parts[seat.part];
  const RwCudaFeature feature = get_slot (job, part.slot).feature;

  const bool expands = is_expanded (part, feature);
  const uint32_t lane = get_lane_in_warp ();
  const uint32_t n_samples
      = count_in_tile (seat, expands ? job.batch_size : count_bags (part, feature));
  uint64_t place
      = lane < n_samples ? choose_bag (job, part, feature, seat.first_sample + lane) : UINT64_MAX;
  Bag bag = place < count_bags (part, feature) ? find_bag (job, part, feature, place) : Bag{};
  fill_tile (tile, job, seat, feature, n_samples, bag);

  const bool is_first_part = part.first_piece == 0;
  if (seat.prefetch_bytes > 0 && n_samples > 0 && is_first_part && !part.is_pinned && !expands)
    prefetch_rows (job, part, span_bags (bag, n_samples), seat.prefetch_bytes);

  tile.is_suspect[lane] = bag.is_broken || bag.is_long || expands;
  pool_tile (job, part, tile);
  bool is_suspect = __any_sync (WHOLE_WARP, tile.is_suspect[get_lane_in_warp ()]);
  if ((is_suspect || tile.first_sample == 0) && part.first_piece == 0)
    audit_tile (job, part, tile, is_suspect);
}

RW_KERNEL
rw_cuda_set_slots (const __grid_constant__ RwCudaSetSlots job)
{
  for (uint32_t i = threadIdx.x; i < job.n_slots; i += RW_CUDA_BLOCK)
    job.target[i] = job.slots[i];
}
