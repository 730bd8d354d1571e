/* Finding bags in a batch that nobody has checked, and reporting what is wrong with it. Pooling
 * only notices trouble; the functions here, which a sound batch hardly enters, then name it. */
#pragma once

#include "kernels/cuda/rw-access.cuh"

struct Bag
{
  uint64_t first;  /* its place among the ids */
  uint32_t length; /* of what can be pooled: nothing if it is broken, the head if it is long */
  bool is_broken, is_long;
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

/* @index counts through the bags of every key. */
RW_DEVICE Bag
find_bag (const RwCudaPool &job, const RwCudaPart &part, uint32_t index)
{
  uint64_t first = load_index (job.offsets, index), end = load_index (job.offsets, index + 1);
  if (first > end || end > job.n_ids || end - first > INT32_MAX)
    return Bag{ 0, 0, true, false };

  uint32_t length = end - first;
  bool is_long = part.position_weights != nullptr && length > part.n_positions;
  return Bag{ first, is_long ? part.n_positions : length, false, is_long };
}

/* Keeps an earlier launch's fault; else the one that the CPU would meet first, whichever thread
 * gets here first. A thread that is outranked leaves without the lock, so a batch full of faults
 * does not queue for it. */
RW_DEVICE void
report_fault (const RwCudaPool &job, const RwCudaPart &part, RwPoolFault fault, uint32_t place,
              uint64_t value)
{
  volatile RwCudaReport *report = job.report;
  uint64_t call = report->call;
  if (call != 0 && call != job.call)
    return;

  uint64_t stage = fault >= RW_POOL_FAULT_LONG_BAG;
  uint64_t rank = ~(stage << 63 | static_cast<uint64_t> (part.lookup) << 31 | place);
  while (report->rank < rank)
    if (atomicCAS (&job.report->lock, 0U, 1U) == 0)
      {
        __threadfence ();
        if (report->rank < rank)
          {
            report->call = job.call;
            report->fault = fault;
            report->lookup = part.lookup;
            report->place = place;
            report->value = static_cast<int64_t> (value);
            report->has_variable_stride = job.has_variable_stride;
            report->rank = rank;
          }
        __threadfence ();
        atomicExch (&job.report->lock, 0U);
      }
}

/* The checks that a lookup needs only once. */
RW_DEVICE void
audit_totals (const RwCudaPool &job, const RwCudaPart &part, RwCudaFeature feature)
{
  uint64_t end = load_index (job.offsets, job.n_bags);
  uint64_t n_ids = count_ids (job, feature.first_bag, feature.n_bags);
  bool is_bad_total = load_index (job.offsets, 0) != 0 || end != job.n_ids;

  if (is_bad_total || (n_ids <= job.n_ids && n_ids > part.max_ids))
    report_fault (job, part, is_bad_total ? RW_POOL_FAULT_BAD_TOTAL : RW_POOL_FAULT_TOO_MANY_IDS, 0,
                  is_bad_total ? end : n_ids);
}

/* Whether the ids that fall to @lane of a group show anything for audit_bag() to do. */
RW_DEVICE bool
is_suspect (const RwCudaPool &job, const RwCudaPart &part, Bag bag, uint32_t lane)
{
  bool found = bag.is_broken || bag.is_long;
  for (uint32_t i = lane; i < bag.length; i += part.lanes)
    found |= load_index (job.ids, bag.first + i) >= part.table.n_rows;
  return found;
}

/* Reports the first fault in one bag of a feature, or counts its bad ids and truncation. */
RW_DEVICE void
audit_bag (const RwCudaPool &job, const RwCudaPart &part, RwCudaFeature feature, uint32_t place)
{
  Bag bag = find_bag (job, part, feature.first_bag + place);
  if (bag.is_broken || (bag.is_long && !job.policy.truncate))
    return report_fault (job, part, bag.is_long ? RW_POOL_FAULT_LONG_BAG : RW_POOL_FAULT_BAD_BAG,
                         place, count_ids (job, feature.first_bag + place, 1));

  unsigned long long n_bad_ids = 0;
  for (uint32_t i = 0; i < bag.length; i++)
    {
      uint64_t id = load_index (job.ids, bag.first + i);
      if (id >= part.table.n_rows && job.policy.bad_ids == RW_POOL_BAD_ID_STOP)
        return report_fault (job, part, RW_POOL_FAULT_BAD_ID, place, id);
      n_bad_ids += id >= part.table.n_rows;
    }

  if (n_bad_ids > 0)
    atomicAdd (&job.report->n_bad_ids, n_bad_ids);
  if (bag.is_long)
    atomicAdd (&job.report->n_truncated_bags, 1ULL);
}
