/* The plan's lookups, cut into pieces by a layout, as one rank sees them. */
#pragma once

#include "runtime/shard/rw-shard-layout.h"

/* One lookup on one slice of its table: a plain sum, with a weight for each id or with none. The
 * rank that has the batch does all the rest. */
typedef struct
{
  const RwSlice *slice;
  gboolean weighted;
  gsize holder;
  gsize index;  /* among its holder's pieces */
  gsize column; /* of its sums, in its holder's reply */
} RwPiece;

/* Where requests go: to another rank, or to this one. */
typedef struct
{
  gsize n_pieces;
  gsize width;       /* of its reply: the columns of its pieces, added up */
  gboolean weighted; /* some piece is */
} RwHolder;

typedef struct
{
  const RwPlan *plan;

  /* A holder for each rank, then one more, @local, for this rank's own slices and the replicas.
   * So the holder of this rank's own number is empty, and nothing is ever sent to it. */
  RwHolder *holders;
  gsize n_holders, local;

  RwPiece *pieces;     /* lookup by lookup, and slice by slice */
  gsize *first_pieces; /* of each lookup, and the end */
} RwPartition;

/* @plan and @layout are borrowed. */
RwPartition *rw_partition_new (const RwPlan *plan, const RwShardLayout *layout, guint rank,
                               GError **error);
void rw_partition_free (RwPartition *self);

static inline const RwPiece *
rw_partition_get_pieces (const RwPartition *self, gsize lookup, gsize *n_pieces)
{
  *n_pieces = self->first_pieces[lookup + 1] - self->first_pieces[lookup];
  return self->pieces + self->first_pieces[lookup];
}

/* Whether each of a lookup's @pieces takes only some of its ids. If not, each takes them all. */
static inline gboolean
rw_pieces_are_by_row (const RwPiece *pieces)
{
  return pieces->slice->n_rows < pieces->slice->table->rows.n_rows;
}
