#include "runtime/shard/rw-partition.h"

#include "runtime/base/rw-memory.h"

static const GArray *
get_slices (const RwShardLayout *layout, const RwPlanLookup *lookup)
{
  return ((const RwTableLayout *) g_hash_table_lookup (layout->by_weight, lookup->table))->slices;
}

static RwPiece
add_piece (RwPartition *self, const RwPlanLookup *lookup, const RwSlice *slice, guint rank)
{
  gsize index = rw_slice_is_on (slice, rank) ? self->local : slice->rank;
  RwHolder *holder = &self->holders[index];
  RwPiece piece = {
    .slice = slice,
    .weighted = lookup->weighted || lookup->position_weights != NULL,
    .holder = index,
    .index = holder->n_pieces++,
    .column = holder->width,
  };
  holder->width += slice->n_columns;
  holder->weighted |= piece.weighted;
  return piece;
}

RwPartition *
rw_partition_new (const RwPlan *plan, const RwShardLayout *layout, guint rank, GError **error)
{
  g_autofree gsize *first_pieces = g_new0 (gsize, plan->n_lookups + 1);
  for (gsize i = 0; i < plan->n_lookups; i++)
    first_pieces[i + 1] = first_pieces[i] + get_slices (layout, &plan->lookups[i])->len;
  RwPiece *piece = rw_try_allocate (first_pieces[plan->n_lookups], sizeof *piece, error);
  if (piece == NULL)
    return NULL;

  RwPartition *self = g_new (RwPartition, 1);
  *self = (RwPartition){
    .plan = plan,
    .holders = g_new0 (RwHolder, layout->n_ranks + 1),
    .n_holders = layout->n_ranks + 1,
    .local = layout->n_ranks,
    .pieces = piece,
    .first_pieces = g_steal_pointer (&first_pieces),
  };
  for (gsize i = 0; i < plan->n_lookups; i++)
    {
      const GArray *slices = get_slices (layout, &plan->lookups[i]);
      for (guint j = 0; j < slices->len; j++)
        *piece++ = add_piece (self, &plan->lookups[i], &g_array_index (slices, RwSlice, j), rank);
    }
  return self;
}

void
rw_partition_free (RwPartition *self)
{
  g_free (self->holders);
  g_free (self->pieces);
  g_free (self->first_pieces);
  g_free (self);
}
