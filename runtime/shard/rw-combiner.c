/* Row-wise sums are added up and means divided where they lie. One pass of block copies then joins
 * columns, expands inverse indices, regroups and narrows. */
#include "runtime/shard/rw-combiner.h"

#include "runtime/base/rw-kernels.h"

/* Loops over this many values have a known length, and so are vectorised at -O2. */
#define RUN 16

struct _RwCombiner
{
  const RwPartition *partition;
  const RwBinding *binding;
  GArray *copies;       /* RwBlockCopy */
  RwMatrix *outputs;    /* on the host: the caller's, or stand-ins for those on a GPU */
  RwScratch *stand_ins; /* one for each output */
};

/* One piece's sums. */
typedef struct
{
  float *data;
  gsize stride, width; /* in floats */
} Block;

RwCombiner *
rw_combiner_new (const RwPartition *partition, const RwBinding *binding)
{
  RwCombiner *self = g_new (RwCombiner, 1);
  *self = (RwCombiner){
    .partition = partition,
    .binding = binding,
    .copies = g_array_new (FALSE, FALSE, sizeof (RwBlockCopy)),
    .outputs = g_new (RwMatrix, partition->plan->n_outputs),
    .stand_ins = g_new0 (RwScratch, partition->plan->n_outputs),
  };
  return self;
}

void
rw_combiner_free (RwCombiner *self)
{
  for (gsize i = 0; i < self->partition->plan->n_outputs; i++)
    g_free (self->stand_ins[i].data);
  g_free (self->stand_ins);
  g_free (self->outputs);
  g_array_unref (self->copies);
  g_free (self);
}

static Block
find_block (const RwCombiner *self, const RwPiece *piece, const RwParcels *replies)
{
  return (Block){ (float *) rw_parcels_get (replies, piece->holder) + piece->column,
                  self->partition->holders[piece->holder].width, piece->slice->n_columns };
}

static void
add_row (float *restrict sums, const float *restrict values, gsize width)
{
  for (; width >= RUN; width -= RUN, sums += RUN, values += RUN)
    for (gsize i = 0; i < RUN; i++)
      sums[i] += values[i];
  for (gsize i = 0; i < width; i++)
    sums[i] += values[i];
}

static void
divide_row (float *sums, float divisor, gsize width)
{
  for (; width >= RUN; width -= RUN, sums += RUN)
    for (gsize i = 0; i < RUN; i++)
      sums[i] /= divisor;
  for (gsize i = 0; i < width; i++)
    sums[i] /= divisor;
}

static void
add_block (Block sums, Block partial, gsize n_bags)
{
  for (gsize bag = 0; bag < n_bags; bag++)
    add_row (sums.data + bag * sums.stride, partial.data + bag * partial.stride, sums.width);
}

static void
take_means (Block sums, const RwLookupBags *bags)
{
  for (gsize bag = 0; bag < bags->n_bags; bag++)
    {
      gint64 length = rw_lookup_bags_get_length (bags, bag);
      if (length > 1)
        divide_row (sums.data + bag * sums.stride, (float) length, sums.width);
    }
}

static void
plan_copies (RwCombiner *self, const RwPlanLookup *lookup, const RwLookupBags *bags, Block block,
             gsize first_column)
{
  for (guint i = 0; i < lookup->destinations->len; i++)
    {
      RwPlanDestination place = g_array_index (lookup->destinations, RwPlanDestination, i);
      const RwMatrix *output = &self->outputs[place.output];
      RwBlockCopy copy = {
        .source = (const guint8 *) block.data,
        .source_stride = block.stride * sizeof (float),
        .source_format = RW_ROW_FP32,
        .target = output->data + (place.column + first_column) * rw_matrix_get_value_size (output),
        .target_stride = output->stride,
        .target_format = output->format,
        .width = block.width,
        .picks = bags->picks,
        .picks_are_64_bit = bags->picks_are_64_bit,
      };
      g_array_append_val (self->copies, copy);
    }
}

static void
finish_lookup (RwCombiner *self, gsize index, const RwLookupBags *bags, RwParcels *replies)
{
  const RwPlanLookup *lookup = &self->partition->plan->lookups[index];
  gsize n_pieces;
  const RwPiece *pieces = rw_partition_get_pieces (self->partition, index, &n_pieces);

  /* In the order of the rows, so that a result does not depend on which rank holds them. */
  if (rw_pieces_are_by_row (pieces))
    {
      for (gsize i = 1; i < n_pieces; i++)
        add_block (find_block (self, pieces, replies), find_block (self, &pieces[i], replies),
                   bags->n_bags);
      n_pieces = 1;
    }

  for (gsize i = 0; i < n_pieces; i++)
    {
      Block block = find_block (self, &pieces[i], replies);
      if (lookup->mean)
        take_means (block, bags);
      plan_copies (self, lookup, bags, block, pieces[i].slice->first_column);
    }
}

static gboolean
place_output (RwCombiner *self, gsize index, GError **error)
{
  RwMatrix *output = &self->outputs[index];
  *output = self->binding->outputs[index];
  if (rw_matrix_get_gpu (output) == RW_HOST)
    return TRUE;

  output->stride = output->n_columns * rw_matrix_get_value_size (output);
  if (!rw_scratch_reserve (&self->stand_ins[index], output->n_rows, output->stride, error))
    return FALSE;
  output->data = self->stand_ins[index].data;
  return TRUE;
}

/* What lies between an output's rows is not ours to write. */
static gboolean
deliver_output (const RwMatrix *stand_in, const RwMatrix *output, GError **error)
{
  int gpu = rw_matrix_get_gpu (output);
  gsize rows_at_once = output->stride == stand_in->stride ? output->n_rows : 1;
  for (gsize row = 0; gpu != RW_HOST && row < output->n_rows; row += rows_at_once)
    if (!rw_gpu_copy (output->data + row * output->stride, gpu,
                      stand_in->data + row * stand_in->stride, RW_HOST,
                      rows_at_once * stand_in->stride, error))
      return FALSE;
  return TRUE;
}

gboolean
rw_combiner_combine (RwCombiner *self, const RwLookupBags *lookups, RwParcels *replies,
                     GError **error)
{
  const RwBinding *binding = self->binding;
  const RwCpuKernels *kernels = rw_choose_cpu_kernels (error);
  if (kernels == NULL || binding->batch_size == 0)
    return kernels != NULL;
  for (gsize i = 0; i < binding->plan->n_outputs; i++)
    if (!place_output (self, i, error))
      return FALSE;

  g_array_set_size (self->copies, 0);
  for (gsize i = 0; i < binding->plan->n_lookups; i++)
    finish_lookup (self, i, &lookups[i], replies);
  kernels->permute ((const RwBlockCopy *) self->copies->data, self->copies->len, 0,
                    binding->batch_size);

  for (gsize i = 0; i < binding->plan->n_outputs; i++)
    if (!deliver_output (&self->outputs[i], &binding->outputs[i], error))
      return FALSE;
  return TRUE;
}
