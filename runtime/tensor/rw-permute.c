/* FBGEMM's pooled permutations, which name blocks by number. */
#include "runtime/base/rw-memory.h"
#include "runtime/tensor/rw-operands.h"
#include "runtime/wire/rw-fail.h"

#include <inttypes.h>
#include <recwire/rw-permute.h>
#include <stdlib.h>
#include <string.h>

static gboolean
check_offsets (RwIntegers offsets, gsize n_columns, GError **error)
{
  if (offsets.length == 0 || rw_integers_get (offsets, 0) != 0)
    return rw_fail (error, RW_ERROR_INVALID, "the offsets must start with 0");

  gsize fall = rw_integers_find_fall (offsets);
  if (fall < offsets.length)
    return rw_fail (error, RW_ERROR_INVALID, "offsets[%zu] falls from %" PRId64 " to %" PRId64,
                    fall, rw_integers_get (offsets, fall - 1), rw_integers_get (offsets, fall));

  gint64 end = rw_integers_get (offsets, offsets.length - 1);
  if (end != (gint64) n_columns)
    return rw_fail (error, RW_ERROR_SHAPE,
                    "the offsets end at %" PRId64 ", but the input has %zu columns", end,
                    n_columns);
  return TRUE;
}

static gboolean
check_range (RwIntegers permute, gsize n_blocks, GError **error)
{
  gsize place = rw_integers_find_outside (permute, n_blocks);
  if (place < permute.length)
    return rw_fail (error, RW_ERROR_INVALID,
                    "permute[%zu] is %" PRId64 ", but there are %zu blocks", place,
                    rw_integers_get (permute, place), n_blocks);
  return TRUE;
}

static gboolean
check_no_repeats (RwIntegers permute, gsize n_blocks, GError **error)
{
  g_autofree guint8 *is_taken = rw_try_allocate (n_blocks, 1, error);
  if (is_taken == NULL)
    return FALSE;

  memset (is_taken, FALSE, n_blocks);
  for (gsize i = 0; i < permute.length; i++)
    {
      gsize block = rw_integers_get (permute, i);
      if (is_taken[block])
        return rw_fail (error, RW_ERROR_INVALID,
                        "permute[%zu] repeats block %zu, which needs "
                        "permute_duplicate_pooled_embs",
                        i, block);
      is_taken[block] = TRUE;
    }
  return TRUE;
}

static gboolean
permute_blocks (const RwOperands *operands, RwIntegers offsets, RwIntegers permute, GError **error)
{
  g_autofree RwColumnCopy *copies = rw_try_allocate (permute.length, sizeof (RwColumnCopy), error);
  if (copies == NULL)
    return FALSE;

  gsize column = 0;
  for (gsize i = 0; i < permute.length; i++)
    {
      gsize block = rw_integers_get (permute, i), first = rw_integers_get (offsets, block);
      gsize width = rw_integers_get (offsets, block + 1) - first;
      copies[i] = (RwColumnCopy){ .input_column = first, .output_column = column, .width = width };
      if (!g_size_checked_add (&column, column, width))
        return rw_fail (error, RW_ERROR_LIMIT, "the sum of the blocks' widths overflows");
    }

  if (column != operands->outputs[0].n_columns)
    return rw_fail (error, RW_ERROR_SHAPE, "the blocks take %zu columns, but the output has %zu",
                    column, operands->outputs[0].n_columns);
  return rw_operands_copy (operands, copies, permute.length, error);
}

static gboolean
permute_pooled (const DLTensor *input, const DLTensor *offsets, const DLTensor *permute,
                const DLTensor *output, gboolean allow_repeats, const gpointer *stream,
                GError **error)
{
  g_auto (RwOperands) operands = { .stream = stream };
  if (!rw_operands_init (&operands, &input, 1, &output, 1, error)
      || !rw_tensor_check_integers (RW_HOST, offsets, "offsets", 1, error)
      || !rw_tensor_check_integers (RW_HOST, permute, "permute", 1, error))
    return FALSE;

  RwIntegers edges = rw_integers_from_tensor (offsets), order = rw_integers_from_tensor (permute);
  return check_offsets (edges, operands.inputs[0].n_columns, error)
         && check_range (order, edges.length - 1, error)
         && (allow_repeats || check_no_repeats (order, edges.length - 1, error))
         && permute_blocks (&operands, edges, order, error);
}

gboolean
rw_permute_pooled_embs (const DLTensor *input, const DLTensor *offsets, const DLTensor *permute,
                        const DLTensor *output, GError **error)
{
  return permute_pooled (input, offsets, permute, output, FALSE, NULL, error);
}

gboolean
rw_permute_duplicate_pooled_embs (const DLTensor *input, const DLTensor *offsets,
                                  const DLTensor *permute, const DLTensor *output, GError **error)
{
  return permute_pooled (input, offsets, permute, output, TRUE, NULL, error);
}

gboolean
rw_permute_duplicate_pooled_embs_on_stream (const DLTensor *input, const DLTensor *offsets,
                                            const DLTensor *permute, const DLTensor *output,
                                            gpointer stream, GError **error)
{
  return permute_pooled (input, offsets, permute, output, TRUE, &stream, error);
}

/* Checks one end of a block: that the matrix is there, and that it has those columns. */
static gboolean
check_end (const char *side, const RwMatrix *matrices, gsize n_matrices, gint64 matrix,
           gint64 column, gint64 width, GError **error)
{
  if ((guint64) matrix >= n_matrices)
    return rw_fail (error, RW_ERROR_INVALID, "there is no %s %" PRId64 " among the %zu given", side,
                    matrix, n_matrices);

  gsize n_columns = matrices[matrix].n_columns;
  if ((guint64) column > n_columns || (guint64) width > n_columns - column)
    return rw_fail (error, RW_ERROR_INVALID,
                    "%" PRId64 " columns from column %" PRId64
                    " do not fit in the %zu of %s %" PRId64,
                    width, column, n_columns, side, matrix);
  return TRUE;
}

static gboolean
read_copy (const RwOperands *operands, RwIntegers row, RwColumnCopy *copy, GError **error)
{
  gint64 input = rw_integers_get (row, 0), output = rw_integers_get (row, 1);
  gint64 input_column = rw_integers_get (row, 2), output_column = rw_integers_get (row, 3);
  gint64 width = rw_integers_get (row, 4);
  *copy = (RwColumnCopy){ input, output, input_column, output_column, width };
  return check_end ("input", operands->inputs, operands->n_inputs, input, input_column, width,
                    error)
         && check_end ("output", operands->outputs, operands->n_outputs, output, output_column,
                       width, error);
}

static int
compare_targets (const void *first, const void *second)
{
  const RwColumnCopy *a = first, *b = second;
  if (a->output != b->output)
    return a->output < b->output ? -1 : 1;
  return (a->output_column > b->output_column) - (a->output_column < b->output_column);
}

/* Sorts @copies by where they land, so that any two which collide are neighbours. */
static gboolean
check_no_collisions (RwColumnCopy *copies, gsize n_copies, GError **error)
{
  qsort (copies, n_copies, sizeof (RwColumnCopy), compare_targets);
  const RwColumnCopy *before = NULL;
  for (const RwColumnCopy *copy = copies; copy < copies + n_copies; copy++)
    {
      if (copy->width == 0)
        continue;
      if (before != NULL && before->output == copy->output
          && before->output_column + before->width > copy->output_column)
        return rw_fail (error, RW_ERROR_INVALID, "two blocks land on column %zu of output %zu",
                        copy->output_column, copy->output);
      before = copy;
    }
  return TRUE;
}

static gboolean
permute_multi (const DLTensor *const *inputs, gsize n_inputs, const DLTensor *permutes,
               const DLTensor *const *outputs, gsize n_outputs, const gpointer *stream,
               GError **error)
{
  g_return_val_if_fail (inputs != NULL || n_inputs == 0, FALSE);
  g_return_val_if_fail (outputs != NULL || n_outputs == 0, FALSE);

  g_auto (RwOperands) operands = { .stream = stream };
  if (!rw_operands_init (&operands, inputs, n_inputs, outputs, n_outputs, error)
      || !rw_tensor_check_integers (RW_HOST, permutes, "permutes", 2, error))
    return FALSE;

  gsize n_copies = permutes->shape[0], row_length = permutes->shape[1];
  if (row_length != 5 && row_length != 6)
    return rw_fail (error, RW_ERROR_SHAPE, "permutes must have 5 or 6 columns, not %zu",
                    row_length);

  g_autofree RwColumnCopy *copies = rw_try_allocate (n_copies, sizeof (RwColumnCopy), error);
  if (copies == NULL)
    return FALSE;

  RwIntegers rows = rw_integers_from_tensor (permutes);
  for (gsize i = 0; i < n_copies; i++)
    if (!read_copy (&operands, rw_integers_slice (rows, i * row_length, row_length), &copies[i],
                    error))
      return rw_fail_in (error, "permutes[%zu]: ", i);
  return check_no_collisions (copies, n_copies, error)
         && rw_operands_copy (&operands, copies, n_copies, error);
}

gboolean
rw_permute_multi_embedding (const DLTensor *const *inputs, gsize n_inputs, const DLTensor *permutes,
                            const DLTensor *const *outputs, gsize n_outputs, GError **error)
{
  return permute_multi (inputs, n_inputs, permutes, outputs, n_outputs, NULL, error);
}

gboolean
rw_permute_multi_embedding_on_stream (const DLTensor *const *inputs, gsize n_inputs,
                                      const DLTensor *permutes, const DLTensor *const *outputs,
                                      gsize n_outputs, gpointer stream, GError **error)
{
  return permute_multi (inputs, n_inputs, permutes, outputs, n_outputs, &stream, error);
}
