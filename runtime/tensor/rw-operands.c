#include "runtime/tensor/rw-operands.h"

#include "runtime/base/rw-kernels.h"
#include "runtime/base/rw-memory.h"
#include "runtime/cuda/rw-gpu-arrays.h"
#include "runtime/wire/rw-fail.h"

#include <stdlib.h>

/* The outputs follow the inputs in one array, and a place counts through both. */
static const char *
get_side (const RwOperands *self, gsize place)
{
  return place < self->n_inputs ? "input" : "output";
}

static gsize
get_number (const RwOperands *self, gsize place)
{
  return place < self->n_inputs ? place : place - self->n_inputs;
}

static gboolean
add_matrix (RwOperands *self, gsize place, const DLTensor *tensor, GError **error)
{
  RwMatrix *all = self->inputs;
  const char *side = get_side (self, place);
  gsize number = get_number (self, place);
  int gpu = place > 0 ? rw_matrix_get_gpu (&all[0]) : rw_tensor_get_gpu (tensor);
  if (!rw_matrix_from_tensor (gpu, tensor, "the matrix", &all[place], error))
    return rw_fail_in (error, "%s %zu: ", side, number);

  if (all[place].n_rows != all[0].n_rows)
    return rw_fail (error, RW_ERROR_SHAPE, "%s %zu has %zu rows, but %s 0 has %zu", side, number,
                    all[place].n_rows, get_side (self, 0), all[0].n_rows);

  for (gsize other = 0; place >= self->n_inputs && other < place; other++)
    if (rw_matrix_overlaps (&all[place], &all[other]))
      return rw_fail (error, RW_ERROR_INVALID, "output %zu overlaps %s %zu in memory", number,
                      get_side (self, other), get_number (self, other));
  return TRUE;
}

gboolean
rw_operands_init (RwOperands *self, const DLTensor *const *inputs, gsize n_inputs,
                  const DLTensor *const *outputs, gsize n_outputs, GError **error)
{
  RwMatrix *all = rw_try_allocate (n_inputs + n_outputs, sizeof (RwMatrix), error);
  if (all == NULL)
    return FALSE;

  *self = (RwOperands){ all, all + n_inputs, n_inputs, n_outputs, self->stream };
  for (gsize place = 0; place < n_inputs + n_outputs; place++)
    if (!add_matrix (self, place, place < n_inputs ? inputs[place] : outputs[place - n_inputs],
                     error))
      return FALSE;
  return TRUE;
}

void
rw_operands_clear (RwOperands *self)
{
  g_clear_pointer (&self->inputs, g_free);
}

static gboolean
check_types (const RwOperands *self, RwColumnCopy copy, GError **error)
{
  RwRowFormat from = self->inputs[copy.input].format, to = self->outputs[copy.output].format;
  if (from == to || from == RW_ROW_FP32)
    return TRUE;
  return rw_fail (error, RW_ERROR_SHAPE, "input %zu is %s, but output %zu is %s", copy.input,
                  rw_row_format_get_name (from), copy.output, rw_row_format_get_name (to));
}

static gboolean
continues (RwColumnCopy before, RwColumnCopy copy)
{
  return copy.input == before.input && copy.input_column == before.input_column + before.width
         && copy.output == before.output
         && copy.output_column == before.output_column + before.width;
}

static RwBlockCopy
make_block (const RwOperands *self, RwColumnCopy copy)
{
  const RwMatrix *input = &self->inputs[copy.input], *output = &self->outputs[copy.output];
  return (RwBlockCopy){
    .source = input->data + copy.input_column * rw_matrix_get_value_size (input),
    .source_stride = input->stride,
    .source_format = input->format,
    .target = output->data + copy.output_column * rw_matrix_get_value_size (output),
    .target_stride = output->stride,
    .target_format = output->format,
    .width = copy.width,
  };
}

static int
compare_sources (const void *a, const void *b)
{
  guintptr first = (guintptr) ((const RwBlockCopy *) a)->source;
  guintptr second = (guintptr) ((const RwBlockCopy *) b)->source;
  return (first > second) - (first < second);
}

static gboolean
copy_blocks (const RwOperands *self, RwBlockCopy *blocks, gsize n_blocks, GError **error)
{
  gsize n_rows = self->inputs[0].n_rows;
  int gpu = rw_matrix_get_gpu (&self->inputs[0]);
  if (gpu != RW_HOST)
    return rw_gpu_copy_blocks (gpu, blocks, n_blocks, n_rows, self->stream, error);

  const RwCpuKernels *kernels = rw_choose_cpu_kernels (error);
  if (kernels == NULL)
    return FALSE;

  /* Memory is much faster to read in order, and the order of writes hardly matters. */
  qsort (blocks, n_blocks, sizeof *blocks, compare_sources);
  kernels->permute (blocks, n_blocks, 0, n_rows);
  return TRUE;
}

gboolean
rw_operands_copy (const RwOperands *self, const RwColumnCopy *copies, gsize n_copies,
                  GError **error)
{
  for (gsize i = 0; i < n_copies; i++)
    if (!check_types (self, copies[i], error))
      return FALSE;
  if (n_copies == 0 || self->inputs[0].n_rows == 0)
    return TRUE;

  g_autofree RwBlockCopy *blocks = rw_try_allocate (n_copies, sizeof (RwBlockCopy), error);
  if (blocks == NULL)
    return FALSE;

  /* Neighbours that stay neighbours go as one wider block. */
  gsize n_blocks = 0;
  for (gsize i = 0; i < n_copies;)
    {
      RwColumnCopy run = copies[i++];
      while (i < n_copies && continues (run, copies[i]))
        run.width += copies[i++].width;
      if (run.width > 0)
        blocks[n_blocks++] = make_block (self, run);
    }

  return n_blocks == 0 || copy_blocks (self, blocks, n_blocks, error);
}
