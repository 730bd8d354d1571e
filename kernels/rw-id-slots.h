/* Finding a raw id's row in an id map. The host and the GPU both compile this, so they agree.
 * It comes in steps because the host takes groups of ids through each, to overlap their misses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define RW_ANYWHERE static __host__ __device__ __forceinline__
#else
#define RW_ANYWHERE static inline
#endif

/* The members are those of RwIdMap, which explains them. */
typedef struct
{
  const int64_t *raw_ids, *rows, *segments;
  uint64_t n_segments, ids_per_bucket, max_probe, n_reserved_slots;
  bool divides_ids;
} RwIdSlots;

/* Sorted slots, as MCH keeps them. */

/* As FBGEMM deals ids to ranks, which takes them as unsigned. */
RW_ANYWHERE const int64_t *
rw_id_find_segment (const RwIdSlots *self, uint64_t id)
{
  if (self->n_segments <= 1)
    return self->segments;

  uint64_t bucket = self->ids_per_bucket > 0 ? id / self->ids_per_bucket : self->n_segments;
  if (bucket >= self->n_segments)
    bucket = id % self->n_segments;
  return &self->segments[bucket];
}

/* Goes @half slots on, or as far as @last, if all those that it passes are below @id. No branch
 * depends on what is read. */
RW_ANYWHERE int64_t
rw_id_step_search (const int64_t *sorted, int64_t id, int64_t slot, int64_t half, int64_t last)
{
  int64_t next = slot + half < last ? slot + half : last;
  return slot + ((next - slot) & -(int64_t) (sorted[(next > 1 ? next : 1) - 1] < id));
}

/* An id that is not there takes the row with the number of its segment's @last slot. */
RW_ANYWHERE int64_t
rw_id_finish_search (const RwIdSlots *self, int64_t id, int64_t slot, int64_t last)
{
  return self->raw_ids[slot] == id ? self->rows[slot] : last;
}

/* Hashed slots, as HashZch keeps them. */

RW_ANYWHERE uint64_t
rw_id_rotate (uint64_t bits, int count)
{
  return bits << count | bits >> (64 - count);
}

RW_ANYWHERE uint64_t
rw_id_avalanche (uint64_t bits)
{
  bits = (bits ^ bits >> 33) * 0xff51afd7ed558ccdU;
  bits = (bits ^ bits >> 33) * 0xc4ceb9fe1a85ec53U;
  return bits ^ bits >> 33;
}

/* MurmurHash3 x64-128, with seed 0, of the id and eight zero bytes; the halves are XORed. */
RW_ANYWHERE uint64_t
rw_id_hash (uint64_t id)
{
  uint64_t low = rw_id_rotate (id * 0x87c37b91114253d5U, 31) * 0x4cf5ad432745937fU;
  low = rw_id_rotate (low, 27) * 5 + 0x52dce729;
  uint64_t high = (low * 5 + 0x38495ab5) ^ 16;
  low = (low ^ 16) + high;
  high = rw_id_avalanche (high + low);
  low = rw_id_avalanche (low) + high;
  return low ^ (high + low);
}

/* Where an id is looked for: the slots from @first that are not reserved, starting at @start. */
typedef struct
{
  int64_t key;
  uint64_t hash, first, n_slots, start;
} RwIdProbe;

/* Division rounds down, as PyTorch's does. Gives false for an id that has no bucket. */
RW_ANYWHERE bool
rw_id_start_probe (const RwIdSlots *self, int64_t id, RwIdProbe *probe)
{
  int64_t divisor = (int64_t) (self->ids_per_bucket > 0 ? self->ids_per_bucket : self->n_segments);
  int64_t quotient = id / divisor - (id % divisor < 0), remainder = id % divisor;
  remainder += remainder < 0 ? divisor : 0;
  uint64_t bucket = self->ids_per_bucket > 0 ? quotient : remainder;
  if (bucket >= self->n_segments)
    return false;

  probe->key = !self->divides_ids ? id : self->ids_per_bucket > 0 ? remainder : quotient;
  probe->hash = rw_id_hash (probe->key);
  probe->first = self->segments[bucket];
  probe->n_slots = self->segments[bucket + 1] - probe->first - self->n_reserved_slots;
  probe->start = probe->hash % probe->n_slots;
  return true;
}

/* An id that has no bucket becomes one that no table has. */
RW_ANYWHERE int64_t
rw_id_refuse (const RwIdSlots *self, int64_t id)
{
  return id >= 0 && id < self->segments[self->n_segments] ? -1 : id;
}

/* Returns: the place of @key among @n_slots slots, or that number. */
RW_ANYWHERE uint64_t
rw_id_find_key (const int64_t *slots, uint64_t n_slots, int64_t key)
{
#ifndef __CUDACC__
#pragma GCC unroll 8
#endif
  for (uint64_t i = 0; i < n_slots; i++)
    if (slots[i] == key)
      return i;
  return n_slots;
}

/* An empty slot does not end a probe, which wraps round its segment. Returns: the row. */
RW_ANYWHERE int64_t
rw_id_finish_probe (const RwIdSlots *self, const RwIdProbe *probe)
{
  const int64_t *slots = self->raw_ids + probe->first;
  uint64_t n_probes = self->max_probe < probe->n_slots ? self->max_probe : probe->n_slots;
  uint64_t n_left = probe->n_slots - probe->start;
  uint64_t n_before_end = n_probes < n_left ? n_probes : n_left;
  uint64_t i = rw_id_find_key (slots + probe->start, n_before_end, probe->key);
  if (i < n_before_end)
    return (int64_t) (probe->first + probe->start + i);

  i = rw_id_find_key (slots, n_probes - n_before_end, probe->key);
  if (i < n_probes - n_before_end)
    return (int64_t) (probe->first + i);
  if (self->n_reserved_slots > 0)
    return (int64_t) (probe->first + probe->n_slots + probe->hash % self->n_reserved_slots);
  return (int64_t) (probe->first + probe->start);
}
