#include "runtime/backend/rw-backend.h"

static gsize
measure_block (const RwPlan *plan, const RwBags *bags, const RwPooledBlock *block)
{
  gsize n_rows = bags->inputs[plan->lookups[block->lookup].input].n_bags;
  return rw_round_up (n_rows * block->n_columns * sizeof (float), RW_BUFFER_ALIGNMENT);
}

gboolean
rw_pooled_blocks_lay_out (const RwPlan *plan, const RwBags *bags, RwPooledBlock *blocks,
                          gsize n_blocks, RwScratch *values, GError **error)
{
  gsize size = 1; /* so that even empty blocks have an address */
  for (gsize i = 0; i < n_blocks; i++)
    size += measure_block (plan, bags, &blocks[i]);
  if (!rw_scratch_reserve (values, size, 1, error))
    return rw_fail_in (error, "the pooled blocks: ");

  const guint8 *next = values->data;
  for (gsize i = 0; i < n_blocks; next += measure_block (plan, bags, &blocks[i++]))
    blocks[i].data = next;
  return TRUE;
}
