/* Pooled lookup: a whole plan in one launch.
 *
 *   block  one part of one lookup, for one tile of samples
 *   group  one sample: its lanes fetch that many ids at once, and pass them round by shuffles
 *   lane   one piece of each row, and the sums of its columns; a wider row takes several passes
 *
 * The groups of a warp step together, to the end of its longest bag. Rows are added in the bag's
 * order, so results do not depend on the launch or on the GPU. */
#pragma once

#include "kernels/cuda/rw-bags.cuh"
#include "kernels/cuda/rw-piece.cuh"

/* What one thread works on. */
struct Work
{
  Bag bag;
  uint32_t sample, lane;
  uint32_t longest; /* bag in the warp */
  bool has_row;     /* in the outputs; a tile may reach past their end */
};

/* An id, ready to be pooled. */
struct Term
{
  uint64_t row_at; /* bytes into the table */
  float weight;
};

/* Sums of codes and of biases grow with opposite signs, so they are joined after this many rows,
 * before the cancellation costs precision. The CPU does the same, and gives the same bits. */
constexpr uint32_t BIAS_RUN = 32;

/* Stands in for an id that is missing or skipped. Loads that depend on no condition are all
 * issued before the first is waited for, and this row's come from the cache. */
RW_DEVICE Term
get_zero_term (const RwCudaTable &table)
{
  return Term{ table.n_rows * table.stride, 0 };
}

RW_DEVICE Term
fetch_term (const RwCudaPool &job, const RwCudaPart &part, Bag bag, uint32_t position,
            bool &met_bad_id)
{
  if (position >= bag.length)
    return get_zero_term (part.table);

  uint64_t id = load_index (job.ids, bag.first + position);
  float weight = part.position_weights != nullptr ? load<float> (part.position_weights, position)
                 : part.weighted                  ? load<float> (job.weights, bag.first + position)
                                                  : 1;
  if (id < part.table.n_rows)
    return Term{ id * part.table.stride, weight };

  met_bad_id = true;
  return job.policy.bad_ids == RW_POOL_BAD_ID_ROW0 ? Term{ 0, weight } : get_zero_term (part.table);
}

/* Adds the terms that the first @n_terms lanes of each group hold. */
template <typename P>
RW_DEVICE void
add_terms (const RwCudaPart &part, Term mine, uint32_t n_terms, uint32_t piece,
           float (&sums)[P::N_VALUES], float &biases)
{
  const RwCudaTable &table = part.table;
  const Term zero = get_zero_term (table);
  const int lanes = static_cast<int> (part.lanes);

#pragma unroll 1
  for (uint32_t first = 0; first < n_terms; first += P::IN_FLIGHT)
    {
      /* Past the end of a small group, a shuffle wraps round to a term that is already taken. */
      P pieces[P::IN_FLIGHT];
#pragma unroll
      for (uint32_t i = 0; i < P::IN_FLIGHT; i++)
        {
          uint64_t row_at = __shfl_sync (WHOLE_WARP, mine.row_at, first + i, lanes);
          row_at = i < RW_CUDA_MIN_LANES || i < part.lanes ? row_at : zero.row_at;
          pieces[i].read (table.data + row_at, piece, table.scale_at);
        }
#pragma unroll
      for (uint32_t i = 0; i < P::IN_FLIGHT; i++)
        {
          float weight = __shfl_sync (WHOLE_WARP, mine.weight, first + i, lanes);
          pieces[i].add_to (sums, biases, i < RW_CUDA_MIN_LANES || i < part.lanes ? weight : 0);
        }
    }
}

template <unsigned N_VALUES>
RW_DEVICE void
store_sums (const RwCudaPool &job, const RwCudaPart &part, uint32_t sample, uint32_t column,
            const float (&sums)[N_VALUES])
{
  const uint32_t n_left = part.table.dim - column;
#pragma unroll 1
  for (uint32_t i = 0; i < part.n_destinations; i++)
    {
      RwCudaDestination destination = part.destinations[i];
      RwCudaOutput output = get_slot (job, destination.slot).output;
      uint8_t *row = output.data + sample * output.stride + destination.offset;
      uint64_t value_size = get_value_size (destination.format);
#pragma unroll
      for (unsigned j = 0; j < N_VALUES; j += 4)
        if (j < n_left)
          store_quad (row + (column + j) * value_size, destination.format, sums + j, n_left - j);
    }
}

/* Each lane walks the whole bag for its own columns, and so needs no other lane. */
template <typename P>
RW_DEVICE bool
find_largest (const RwCudaPool &job, const RwCudaPart &part, const Work &work)
{
  bool met_bad_id = false;
#pragma unroll 1
  for (uint32_t piece = work.lane; piece * P::N_VALUES < part.table.dim; piece += part.lanes)
    {
      float largest[P::N_VALUES];
#pragma unroll
      for (float &value : largest)
        value = part.is_partial ? -INFINITY : 0;

      bool is_first = true;
#pragma unroll 1
      for (uint32_t position = 0; position < work.bag.length; position++)
        {
          Term term = fetch_term (job, part, work.bag, position, met_bad_id);
          if (term.weight == 0)
            continue;

          P row;
          float values[P::N_VALUES] = {}, bias = 0;
          row.read (part.table.data + term.row_at, piece, part.table.scale_at);
          row.add_to (values, bias, 1);
          P::join_biases (values, bias);
#pragma unroll
          for (unsigned i = 0; i < P::N_VALUES; i++)
            largest[i] = is_first ? values[i] : fmaxf (largest[i], values[i]);
          is_first = false;
        }
      if (work.has_row)
        store_sums (job, part, work.sample, piece * P::N_VALUES, largest);
    }
  return met_bad_id;
}

/* Returns: whether this lane met a bad id. */
template <typename P>
RW_DEVICE bool
pool_bag (const RwCudaPool &job, const RwCudaPart &part, const Work &work)
{
  if (part.max)
    return find_largest<P> (job, part, work);

  bool met_bad_id = false;
#pragma unroll 1
  for (uint32_t pass = 0; pass * P::N_VALUES < part.table.dim; pass += part.lanes)
    {
      /* A lane past the row's end goes through the motions on its first piece. */
      uint32_t column = (pass + work.lane) * P::N_VALUES;
      uint32_t piece = column < part.table.dim ? pass + work.lane : 0;
      float sums[P::N_VALUES] = {}, biases = 0;
#pragma unroll 1
      for (uint32_t first = 0; first < work.longest; first += part.lanes)
        {
          add_terms<P> (part, fetch_term (job, part, work.bag, first + work.lane, met_bad_id),
                        lesser (work.longest - first, part.lanes), piece, sums, biases);
          if ((first + part.lanes) % BIAS_RUN == 0 || first + part.lanes >= work.longest)
            P::join_biases (sums, biases);
        }

      if (part.mean && work.bag.length > 1)
#pragma unroll
        for (float &sum : sums)
          sum /= static_cast<float> (work.bag.length);
      if (work.has_row && column < part.table.dim)
        store_sums (job, part, work.sample, column, sums);
    }
  return met_bad_id;
}

RW_DEVICE bool
pool_in_format (const RwCudaPool &job, const RwCudaPart &part, const Work &work)
{
  switch (part.table.format)
    {
    case RW_ROW_FP32:
      return pool_bag<Piece<RW_ROW_FP32, 32>> (job, part, work);
    case RW_ROW_FP16:
      return pool_bag<Piece<RW_ROW_FP16, 16>> (job, part, work);
    case RW_ROW_BF16:
      return pool_bag<Piece<RW_ROW_BF16, 16>> (job, part, work);
    case RW_ROW_INT4:
      return pool_bag<Piece<RW_ROW_INT4, 4>> (job, part, work);
    case RW_ROW_INT2:
      return pool_bag<Piece<RW_ROW_INT2, 2>> (job, part, work);
    default:
      return pool_bag<Piece<RW_ROW_INT8, 8>> (job, part, work);
    }
}

/* The bag that a sample reads: its own, or the one that the inverse indices name. */
RW_DEVICE Bag
choose_bag (const RwCudaPool &job, const RwCudaPart &part, RwCudaFeature feature, uint32_t sample)
{
  uint64_t bag = sample;
  if (feature.first_inverse_index != RW_CUDA_NO_INDICES)
    bag = load_index (job.inverse_indices, feature.first_inverse_index + sample);
  if (bag < feature.n_bags)
    return find_bag (job, part, feature.first_bag + bag);

  report_fault (job, part, RW_POOL_FAULT_BAD_INVERSE_INDEX, sample, bag);
  return Bag{};
}

RW_DEVICE uint32_t
find_longest_in_warp (uint32_t length, uint32_t lanes)
{
  for (uint32_t distance = lanes; distance < RW_CUDA_WARP; distance *= 2)
    {
      uint32_t other = __shfl_xor_sync (WHOLE_WARP, length, distance);
      length = other > length ? other : length;
    }
  return length;
}

RW_KERNEL
__launch_bounds__ (RW_CUDA_BLOCK, 5) rw_cuda_pool (const __grid_constant__ RwCudaPool job)
{
  const RwCudaPart part = job.parts[blockIdx.x / job.n_tiles];
  const RwCudaFeature feature = get_slot (job, part.slot).feature;

  Work work;
  work.lane = threadIdx.x % part.lanes;
  work.sample
      = blockIdx.x % job.n_tiles * RW_CUDA_TILE + part.first_sample + threadIdx.x / part.lanes;
  bool has_inverse_indices = feature.first_inverse_index != RW_CUDA_NO_INDICES;
  work.has_row = work.sample < (has_inverse_indices ? job.batch_size : feature.n_bags);
  work.bag = work.has_row ? choose_bag (job, part, feature, work.sample) : Bag{};
  work.longest = find_longest_in_warp (work.bag.length, part.lanes);
  bool needs_audit = pool_in_format (job, part, work) || work.bag.is_broken || work.bag.is_long;

  /* A bag is audited once, by the group of its own number, however many samples read it. */
  bool owns_bag = work.sample < feature.n_bags;
  if (has_inverse_indices)
    needs_audit = owns_bag
                  && is_suspect (job, part, find_bag (job, part, feature.first_bag + work.sample),
                                 work.lane);
  if (__any_sync (WHOLE_WARP, needs_audit) && owns_bag && work.lane == 0)
    audit_bag (job, part, feature, work.sample);
  if (work.sample == 0 && work.lane == 0)
    audit_totals (job, part, feature);
}

RW_KERNEL
rw_cuda_set_slots (const __grid_constant__ RwCudaSetSlots job)
{
  for (uint32_t i = threadIdx.x; i < job.n_slots; i += RW_CUDA_BLOCK)
    job.target[i] = job.slots[i];
}
