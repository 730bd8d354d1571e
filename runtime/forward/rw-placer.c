#include "runtime/forward/rw-placer.h"

#include "runtime/backend/rw-thread-pool.h"
#include "runtime/base/rw-kernels.h"
#include "runtime/base/rw-memory.h"
#include "runtime/cuda/rw-gpu-memory.h"

#include <math.h>

/* Loops over this many values have a known length, and so are vectorised at -O2. */
#define RUN 16

struct _RwPlacer
{
  const RwBackendSetup *setup;
  RwMatrix *outputs;    /* on the host: the caller's, or stand-ins for those on a GPU */
  RwScratch *stand_ins; /* one for each output */

  /* What the threads share. */
  const RwCpuKernels *kernels;
  GArray *copies; /* RwBlockCopy */
  gsize n_rows, width, n_pieces;
};

RwPlacer *
rw_placer_new (const RwBackendSetup *setup)
{
  RwPlacer *self = g_new (RwPlacer, 1);
  *self = (RwPlacer){
    .setup = setup,
    .outputs = g_new (RwMatrix, setup->plan->n_outputs),
    .stand_ins = g_new0 (RwScratch, setup->plan->n_outputs),
    .copies = g_array_sized_new (FALSE, FALSE, sizeof (RwBlockCopy), setup->plan->n_destinations),
  };
  return self;
}

void
rw_placer_free (RwPlacer *self)
{
  for (gsize i = 0; i < self->setup->plan->n_outputs; i++)
    g_free (self->stand_ins[i].data);
  g_free (self->stand_ins);
  g_free (self->outputs);
  g_array_unref (self->copies);
  g_free (self);
}

static void
add (float *restrict sums, const float *restrict values, gsize length)
{
  for (; length >= RUN; length -= RUN, sums += RUN, values += RUN)
    for (gsize i = 0; i < RUN; i++)
      sums[i] += values[i];
  for (gsize i = 0; i < length; i++)
    sums[i] += values[i];
}

static void
divide (float *sums, float divisor, gsize length)
{
  for (; length >= RUN; length -= RUN, sums += RUN)
    for (gsize i = 0; i < RUN; i++)
      sums[i] /= divisor;
  for (gsize i = 0; i < length; i++)
    sums[i] /= divisor;
}

/* A partial block has minus infinity for a bag with no rows, which no table holds. */
static void
finish_largest (const RwPooledBlock *block, const RwPooledBlock *end, gsize n_values)
{
  float *largest = (float *) block->data;
  for (const RwPooledBlock *next = block + 1; next < end && next->is_partial; next++)
    for (gsize i = 0; i < n_values; i++)
      largest[i] = MAX (largest[i], ((const float *) next->data)[i]);
  for (gsize i = 0; i < n_values; i++)
    largest[i] = isinf (largest[i]) ? 0 : largest[i];
}

/* Finishes @block with the partial ones that follow it, in their order, so that a result does not
 * depend on who pooled them. */
static void
finish_sums (const RwPooledBlock *block, const RwPooledBlock *end, const RwPlanLookup *lookup,
             const RwFeatureBags *bags, gboolean is_divided)
{
  float *sums = (float *) block->data;
  for (const RwPooledBlock *next = block + 1; next < end && next->is_partial; next++)
    add (sums, (const float *) next->data, bags->n_bags * block->n_columns);

  for (gsize bag = 0; lookup->mean && !is_divided && bag < bags->n_bags; bag++)
    {
      gsize length = rw_feature_bags_get_length (bags, lookup, bag);
      if (length > 1)
        divide (sums + bag * block->n_columns, (float) length, block->n_columns);
    }
}

static void
list_copies (RwPlacer *self, const RwPooledBlock *block, RwIntegers inverse_row)
{
  const RwPlanLookup *lookup = &self->setup->plan->lookups[block->lookup];
  for (guint i = 0; i < lookup->destinations->len; i++)
    {
      RwPlanDestination place = g_array_index (lookup->destinations, RwPlanDestination, i);
      RwPoolTarget target
          = rw_pool_target_in (&self->outputs[place.output], place.column + block->first_column);
      RwBlockCopy copy = {
        .source = block->data,
        .source_stride = block->n_columns * sizeof (float),
        .source_format = RW_ROW_FP32,
        .target = target.base,
        .target_stride = target.stride,
        .target_format = target.format,
        .width = block->n_columns,
        .inverse_indices = inverse_row.data,
        .indices_are_64_bit = inverse_row.is_64_bit,
      };
      g_array_append_val (self->copies, copy);
      self->width += block->n_columns;
    }
}

static void
copy_piece (gsize piece, gpointer placer)
{
  RwPlacer *self = placer;
  self->kernels->permute ((const RwBlockCopy *) self->copies->data, self->copies->len,
                          self->n_rows * piece / self->n_pieces,
                          self->n_rows * (piece + 1) / self->n_pieces);
}

static void
make_copies (RwPlacer *self)
{
  RwThreadPool *threads = self->setup->threads;
  double n_bytes = (double) self->n_rows * (double) self->width * sizeof (float);
  self->n_pieces = rw_work_count_pieces (n_bytes, rw_thread_pool_get_n_threads (threads));
  if (self->copies->len > 0)
    rw_thread_pool_run (threads, self->n_pieces, copy_piece, self);
  g_array_set_size (self->copies, 0);
  self->width = 0;
}

/* Blocks that fill the same number of rows are copied together, a row at a time. */
static void
place_on_host (RwPlacer *self, const RwBags *bags, const RwOutcome *outcome)
{
  const RwPooledBlock *end = outcome->blocks + outcome->n_blocks;
  for (const RwPooledBlock *block = outcome->blocks; block < end; block++)
    {
      const RwPlanLookup *lookup = &self->setup->plan->lookups[block->lookup];
      const RwFeatureBags *input = &bags->inputs[lookup->input];
      if (block->is_partial || input->n_bags == 0)
        continue;

      /* A shard's largest values are left for whoever has those of the other shards. */
      if (outcome->are_sums && !lookup->max)
        finish_sums (block, end, lookup, input, outcome->are_divided);
      else if (outcome->are_sums && lookup->table->whole == NULL)
        finish_largest (block, end, input->n_bags * block->n_columns);

      gsize n_rows = input->is_expanded ? bags->batch_size : input->n_bags;
      if (n_rows != self->n_rows)
        make_copies (self);
      self->n_rows = n_rows;
      list_copies (self, block,
                   input->is_expanded ? rw_bags_get_inverse_row (bags, input) : (RwIntegers){ 0 });
    }
  make_copies (self);
}

static gboolean
find_room_on_host (RwPlacer *self, gsize index, const RwMatrix *output, GError **error)
{
  RwMatrix *on_host = &self->outputs[index];
  *on_host = *output;
  if (rw_matrix_get_gpu (output) == RW_HOST)
    return TRUE;

  on_host->device = rw_gpu_to_dl_device (RW_HOST);
  on_host->stride = rw_row_bytes (output->format, output->n_columns);
  if (!rw_scratch_reserve (&self->stand_ins[index], output->n_rows, on_host->stride, error))
    return FALSE;
  on_host->data = self->stand_ins[index].data;
  return TRUE;
}

gboolean
rw_placer_place (RwPlacer *self, const RwPass *pass, const RwOutcome *outcome, GError **error)
{
  gsize n_outputs = self->setup->plan->n_outputs;
  if (outcome->n_blocks == 0)
    return TRUE;
  if (self->kernels == NULL && (self->kernels = rw_choose_cpu_kernels (error)) == NULL)
    return FALSE;
  for (gsize i = 0; i < n_outputs; i++)
    if (!find_room_on_host (self, i, &pass->outputs[i], error))
      return FALSE;

  place_on_host (self, pass->bags, outcome);
  for (gsize i = 0; i < n_outputs; i++)
    if (rw_matrix_get_gpu (&pass->outputs[i]) != RW_HOST
        && !rw_gpu_copy_matrix (&pass->outputs[i], self->outputs[i].data, error))
      return FALSE;
  return TRUE;
}
