/* What ranks send each other, and the buffers that hold it.
 *
 * A request has bags for each lookup of the share that its receiver selected. The reply is a block
 * for each of those lookups, end to end. */
#pragma once

#include "kernels/rw-pool.h"
#include "runtime/base/rw-memory.h"
#include "runtime/shard/rw-peers.h"

/* Goes ahead of a request, so that its receiver can make room. Zeros mean that none follows. */
typedef union
{
  struct
  {
    guint64 request_bytes, reply_bytes;
  };
  guint8 unit[RW_EXCHANGE_UNIT];
} RwRequestSize;

/* Four arrays follow it: each lookup's number of bags, the offsets of each lookup that has any, the
 * ids, and any weights. */
typedef struct
{
  guint64 n_lookups, n_offsets, n_ids;
  RwPoolBadIdRule bad_ids;
  gboolean has_weights;
} RwRequest;

static inline gint64 *
rw_request_get_n_bags (RwRequest *self)
{
  return (gint64 *) (self + 1);
}

static inline gint64 *
rw_request_get_offsets (RwRequest *self)
{
  return rw_request_get_n_bags (self) + self->n_lookups;
}

static inline gint64 *
rw_request_get_ids (RwRequest *self)
{
  return rw_request_get_offsets (self) + self->n_offsets;
}

/* Returns: (nullable): they are unset in lookups that are not weighted. */
static inline float *
rw_request_get_weights (RwRequest *self)
{
  return self->has_weights ? (float *) (rw_request_get_ids (self) + self->n_ids) : NULL;
}

static inline guint64
rw_request_measure (const RwRequest *self)
{
  return sizeof *self + (self->n_lookups + self->n_offsets + self->n_ids) * sizeof (gint64)
         + (self->has_weights ? self->n_ids * sizeof (float) : 0);
}

/* The room for a block in a reply. Sizes past the limit all count alike, so sums cannot wrap. */
static inline guint64
rw_reply_measure_block (guint64 n_bags, guint64 n_columns)
{
  guint64 n_values = MIN (n_bags, RW_MAX_EXCHANGE_BYTES / n_columns) * n_columns;
  return rw_round_up (n_values * sizeof (float), RW_BUFFER_ALIGNMENT);
}

/* A buffer for each rank, end to end. */
typedef struct
{
  RwScratch memory;
  gsize *starts; /* and the end */
} RwRankBuffers;

static inline gpointer
rw_rank_buffers_get (const RwRankBuffers *self, gsize rank)
{
  return (guint8 *) self->memory.data + self->starts[rank];
}

/* The requests between this rank and each other one, in one direction, and their replies. */
typedef struct
{
  RwRequestSize *sizes;
  RwRankBuffers requests, replies;
} RwExchange;
