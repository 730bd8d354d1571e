/* The input and output matrices of a permutation or a regroup. Each of those operations comes down
 * to a list of blocks of columns to copy between them. */
#pragma once

#include "runtime/tensor/rw-tensor-private.h"

typedef struct
{
  gsize input, output;
  gsize input_column, output_column;
  gsize width;
} RwColumnCopy;

typedef struct
{
  RwMatrix *inputs, *outputs;
  gsize n_inputs, n_outputs;
  const gpointer *stream; /* nullable: where to queue the copies, instead of waiting for them */
} RwOperands;

/* Checks each tensor, that they share a device and a number of rows, and that no output shares
 * memory. @self starts zeroed but for its stream, and is cleared whether or not this fails. */
gboolean rw_operands_init (RwOperands *self, const DLTensor *const *inputs, gsize n_inputs,
                           const DLTensor *const *outputs, gsize n_outputs, GError **error);
void rw_operands_clear (RwOperands *self);

/* Makes all of @copies, which the caller knows to lie inside the matrices. If the types forbid
 * any of them, it makes none. */
gboolean rw_operands_copy (const RwOperands *self, const RwColumnCopy *copies, gsize n_copies,
                           GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RwOperands, rw_operands_clear)
