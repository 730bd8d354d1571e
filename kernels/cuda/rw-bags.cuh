/* Finding bags in a batch that nobody has checked, and reporting what is wrong with it. Pooling
 * only notices trouble; the functions here, which a sound batch hardly enters, then name it. */
#pragma once

#include "kernels/cuda/rw-access.cuh"

struct Bag
{
  uint64_t first;  /* its place among the ids */
  uint32_t length; /* of what can be pooled: nothing if it is broken, the head if it is long */
  bool is_broken, is_long;
  uint64_t given_length;
};

RW_DEVICE RwCudaSlot
get_slot (const RwCudaPool &job, uint32_t slot)
{
  if (job.stored_slots != nullptr)
    return job.stored_slots[slot];
  return job.slots[slot];
}

RW_DEVICE uint64_t
count_ids (const RwCudaPool &job, uint32_t first_bag, uint32_t n_bags)
{
  return load_index (job.offsets, first_bag + n_bags) - load_index (job.offsets, first_bag);
}

RW_DEVICE bool
is_sound (const RwCudaPool &job, uint64_t first, uint64_t end)
{
  return first <= end && end <= job.n_ids;
}

RW_DEVICE RwCudaIndices
find_ids (const RwCudaPool &job, const RwCudaPart &part)
{
  if (part.layer == 0)
    return job.ids;
  return RwCudaIndices{ job.layers.ids + (part.layer - 1) * job.n_ids, true };
}

/* Each id of a sequence is a bag. With a wrong number of them, audit_totals() speaks for all. */
RW_DEVICE Bag
find_in_sequence (const RwCudaPool &job, RwCudaFeature feature, uint32_t position)
{
  uint64_t first = load_index (job.offsets, feature.first_bag);
  uint64_t end = load_index (job.offsets, feature.first_bag + feature.n_bags);
  if (!is_sound (job, first, end) || end - first != feature.n_rows)
    return Bag{};
  return Bag{ first + position, 1, false, false, 1 };
}

/* @place counts through the feature's own bags. */
RW_DEVICE Bag
find_bag (const RwCudaPool &job, const RwCudaPart &part, RwCudaFeature feature, uint32_t place)
{
  if (part.is_sequence)
    return find_in_sequence (job, feature, place);

  uint32_t index = feature.first_bag + place;
  uint64_t first = load_index (job.offsets, index), end = load_index (job.offsets, index + 1);
  if (part.has_padding)
    end = load<uint64_t> (job.layers.ends, uint64_t{ part.layer - 1 } * job.n_bags + index);
  if (!is_sound (job, first, end) || end - first > INT32_MAX)
    return Bag{ 0, 0, true, false, end - first };

  uint32_t length = end - first;
  bool is_long = part.position_weights != nullptr && length > part.n_positions;
  return Bag{ first, is_long ? part.n_positions : length, false, is_long, length };
}

/* Keeps an earlier launch's fault; else the one that the CPU would meet first, whichever thread
 * gets here first. A thread that is outranked leaves without the lock, so a batch full of faults
 * does not queue for it. */
RW_DEVICE void
report_fault (const RwCudaPool &job, uint32_t lookup, RwPoolFault fault, uint32_t place,
              uint64_t value)
{
  volatile RwCudaReport *report = job.report;
  uint64_t call = report->call;
  if (call != 0 && call != job.call)
    return;

  uint64_t stage = fault >= RW_POOL_FAULT_LONG_BAG;
  uint64_t rank = ~(stage << 63 | static_cast<uint64_t> (lookup) << 31 | place);
  while (report->rank < rank)
    if (atomicCAS (&job.report->lock, 0U, 1U) == 0)
      {
        __threadfence ();
        if (report->rank < rank)
          {
            report->call = job.call;
            report->fault = fault;
            report->lookup = lookup;
            report->place = place;
            report->value = static_cast<int64_t> (value);
            report->has_variable_stride = job.has_variable_stride;
            report->rank = rank;
          }
        __threadfence ();
        atomicExch (&job.report->lock, 0U);
      }
}

/* Pooling does not see the bags of a sequence, or of a key that nothing reads. Yet a fall among
 * those can give one key the ids of another. This ranks after what a lookup says of the same fall.
 */
RW_DEVICE void
audit_offsets (const RwCudaPool &job)
{
  uint32_t step = job.n_audit_blocks * RW_CUDA_BLOCK, broken = UINT32_MAX;
#pragma unroll 4
  for (uint32_t bag = blockIdx.x * RW_CUDA_BLOCK + threadIdx.x; bag < job.n_bags; bag += step)
    if (!is_sound (job, load_index (job.offsets, bag), load_index (job.offsets, bag + 1)))
      broken = lesser (broken, bag);
  if (broken != UINT32_MAX)
    report_fault (job, UINT32_MAX, RW_POOL_FAULT_BAD_UNPOOLED_BAG, broken,
                  count_ids (job, broken, 1));
}

struct Finding
{
  RwPoolFault fault;
  uint64_t value;
};

/* The checks that a lookup needs only once. */
RW_DEVICE Finding
audit_totals (const RwCudaPool &job, const RwCudaPart &part, RwCudaFeature feature)
{
  uint64_t end = load_index (job.offsets, job.n_bags);
  uint64_t n_ids = count_ids (job, feature.first_bag, feature.n_bags);
  if (load_index (job.offsets, 0) != 0 || end != job.n_ids)
    return Finding{ RW_POOL_FAULT_BAD_TOTAL, end };
  if (n_ids <= job.n_ids && n_ids > part.max_ids)
    return Finding{ RW_POOL_FAULT_TOO_MANY_IDS, n_ids };
  if (!part.is_sequence)
    return Finding{};

  uint64_t first = load_index (job.offsets, feature.first_bag);
  if (!is_sound (job, first, first + n_ids))
    return Finding{ RW_POOL_FAULT_BAD_TOTAL, end };
  return Finding{ n_ids != feature.n_rows ? RW_POOL_FAULT_BAD_ROW_COUNT : RW_POOL_OK, n_ids };
}

/* Finds the first fault in one bag of a feature, or counts its bad ids and truncation. */
RW_DEVICE Finding
audit_bag (const RwCudaPool &job, const RwCudaPart &part, Bag bag)
{
  if (bag.is_broken || (bag.is_long && !job.policy.truncate))
    return Finding{ bag.is_long ? RW_POOL_FAULT_LONG_BAG : RW_POOL_FAULT_BAD_BAG,
                    bag.given_length };

  unsigned long long n_bad_ids = 0;
#pragma unroll 1
  for (uint32_t i = 0; i < bag.length; i++)
    {
      uint64_t id = load_index (find_ids (job, part), bag.first + i);
      if (id >= part.table.n_rows && job.policy.bad_ids == RW_POOL_BAD_ID_STOP)
        return Finding{ RW_POOL_FAULT_BAD_ID, id };
      n_bad_ids += id >= part.table.n_rows;
    }

  if (n_bad_ids > 0)
    atomicAdd (&job.report->n_bad_ids, n_bad_ids);
  if (bag.is_long)
    atomicAdd (&job.report->n_truncated_bags, 1ULL);
  return Finding{};
}
